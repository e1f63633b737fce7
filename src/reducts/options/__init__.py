"""Every option, declared once. Nothing here imports NumPy, so that `reducts --help` is quick."""
