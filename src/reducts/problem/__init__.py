"""Which pairs of rows must be told apart, what counts as enough, and at what cost."""
