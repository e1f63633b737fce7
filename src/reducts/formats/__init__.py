"""Files and frames to cells, and back."""
