"""Which pairs of rows a subset confuses, on integer codes."""
