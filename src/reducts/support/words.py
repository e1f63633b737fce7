"""Counts and lists as they stand in a sentence."""

from collections.abc import Iterable


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
