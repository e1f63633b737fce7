"""Readers of text: delimited, with a header that declares types, or in records."""
