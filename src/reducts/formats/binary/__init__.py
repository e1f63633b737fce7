"""Readers of binary files: workbooks, and files whose columns have types."""
