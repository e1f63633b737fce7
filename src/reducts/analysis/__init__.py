"""The further questions about an answer."""
