"""Work on large arrays in pieces that suit the cache, and on all cores."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.support.threads import in_threads

PIECE = 1 << 19  # cells that stay in the processor's cache


def threads_for(cells: int) -> int | None:
    """One thread for little work, and otherwise as many as the call may use."""
    return 1 if cells <= 4 * PIECE else None


def by_rows(job: Callable[[slice], Any], shape: tuple[int, ...]) -> list[Any]:
    """Run a job on one band of rows after another."""
    step = max(64, PIECE // max(1, shape[1]))
    return in_threads(
        job, (slice(i, i + step) for i in range(0, shape[0], step)), threads_for(shape[0] * shape[1])
    )


def column_extremes(block: NDArray[Any], extreme: np.ufunc) -> NDArray[Any]:
    """The least or greatest cell of each column."""
    height, width = block.shape
    fold = 2048 // max(1, width)  # NumPy reduces long rows many times faster than short ones
    if not block.flags.c_contiguous or fold < 2 or height < 8 * fold:
        return extreme.reduce(block)
    whole = height - height % fold
    folded = extreme.reduce(block[:whole].reshape(-1, fold * width)).reshape(fold, width)
    return extreme.reduce(np.concatenate([folded, block[whole:]]))


def as_slice(indexes: NDArray[np.intp]) -> Any:
    """A slice if the indexes are consecutive, which spares a copy."""
    return (
        slice(indexes[0], indexes[-1] + 1) if len(indexes) == 1 or (np.diff(indexes) == 1).all() else indexes
    )


def take_columns(block: NDArray[Any], chosen: NDArray[np.intp]) -> NDArray[Any]:
    return block[:, as_slice(chosen)]
