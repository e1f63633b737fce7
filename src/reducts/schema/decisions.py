"""One decision from none, one or several columns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reducts.schema.table import Column, Part


def combine(parts: Sequence[Part], rows: int) -> tuple[NDArray[np.int32], Column]:
    """The code of each row's decision, and what the codes stand for."""
    if not parts:
        return np.arange(rows, dtype=np.int32), Column(
            "row", -1, range(rows), kind="number", declared="nominal"
        )
    if len(parts) == 1:
        return parts[0][0].astype(np.int32), parts[0][1]
    decisions = np.zeros(rows, np.int64)
    for codes, column in parts:
        _, first, decisions = np.unique(
            decisions * len(column.values) + codes, return_index=True, return_inverse=True
        )
    values = zip(
        *([column.values[code] for code in codes[first].tolist()] for codes, column in parts), strict=True
    )
    name = ", ".join(column.name for _, column in parts)
    return decisions.astype(np.int32), Column(name, -1, list(values), declared="nominal")
