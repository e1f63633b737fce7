"""What columns mean: their cells, their kinds and their codes."""
