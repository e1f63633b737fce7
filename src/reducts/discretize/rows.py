"""The rows on which cuts are chosen. They never depend on the attributes, and their seed is fixed."""

import numpy as np
from numpy.typing import NDArray


def sample_rows(rows: int, size: int) -> NDArray[np.intp]:
    """So many rows, in order, or all if there are no more."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def sample_by_class(decisions: NDArray[np.int32], size: int) -> NDArray[np.intp]:
    """About so many rows, taken as evenly from the classes as they allow, so that a rare one is seen."""
    if len(decisions) <= size:
        return np.arange(len(decisions))
    counts = np.bincount(decisions)
    rising = np.sort(counts)
    # If the smallest classes are taken whole, each of the others may have this many.
    allowances = (size - (rising.cumsum() - rising)) / np.arange(len(rising), 0, -1)
    allowance = allowances[(allowances < rising).argmax()]
    shares = (allowance / np.maximum(counts, 1)).astype(np.float32)
    return np.flatnonzero(np.random.default_rng(0).random(len(decisions), np.float32) < shares[decisions])
