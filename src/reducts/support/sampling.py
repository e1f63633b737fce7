"""Sampling a long table so that its rare classes keep their rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.support.arrays import Reals


def class_chances(labels: NDArray[Any], most: int) -> Reals:
    """For each class, the chance with which to draw its rows so that about `most` rows are drawn in all.

    Every class is cut down to the same cap, and one that is smaller keeps all its rows.
    """
    counts = np.bincount(labels)
    rising = np.sort(counts)
    # If the k smallest classes are taken whole, the others share what is left. The best k gives the cap.
    cap = ((most - rising.cumsum() + rising) / np.arange(len(counts), 0, -1)).max()
    return (cap / counts.clip(1)).clip(max=1)
