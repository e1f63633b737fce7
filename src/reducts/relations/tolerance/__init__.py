"""Rows that are confused when their cells are alike: under tolerances, wildcards and distances."""
