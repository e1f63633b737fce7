"""The default binning: the cuts that the decision supports."""
