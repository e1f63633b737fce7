"""Rows that are confused when their codes are equal, and so fall into blocks."""
