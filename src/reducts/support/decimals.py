"""Floating-point numbers as the decimals that they stand for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.support.arrays import Reals


def widened(values: NDArray[Any]) -> Reals:
    """In double precision, where a float32 36.6 is 36.6 and not 36.599998.

    Each narrow float becomes the shortest decimal that rounds to it. Going through text is far slower.
    """
    wide = values.astype(np.float64)
    if values.dtype.kind != "f" or values.itemsize >= 8:
        return wide
    cells, narrow = wide.reshape(-1), values.reshape(-1)
    left = np.flatnonzero(np.isfinite(cells) & (cells != 0))
    for digits in range(np.finfo(values.dtype).precision, 10):
        places = digits - 1 - np.floor(np.log10(abs(cells[left])))
        up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)  # Only these are exact.
        rounded = np.rint(cells[left] * up / down) * down / up
        with np.errstate(over="ignore"):
            fits = rounded.astype(values.dtype) == narrow[left]
        cells[left[fits]], left = rounded[fits], left[~fits]
    return cells.reshape(values.shape)
