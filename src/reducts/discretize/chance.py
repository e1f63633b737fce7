"""How unlikely it is that a table is decided by luck. Odds are natural logarithms."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

ODDS = 14.0  # Beyond chance is what shuffled decisions would give less than once in a million times.


def agreement(blocks: NDArray[Any], decisions: NDArray[Any]) -> float:
    """The odds against every block's having a single decision, if these were dealt at random."""
    counts = np.bincount(decisions)
    shares = np.log(counts[counts > 0] / len(decisions))
    sizes, repeats = np.unique_counts(np.bincount(blocks))
    return -float(repeats @ np.logaddexp.reduce(np.maximum(sizes, 1)[:, None] * shares, axis=1))
