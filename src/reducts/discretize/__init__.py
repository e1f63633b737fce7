"""Cuts and intervals for measurements."""
