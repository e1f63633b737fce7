"""A table's values as a matrix, for the methods that work on real numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reducts.schema.table import Column, DecisionTable


def real_values(table: DecisionTable, attributes: Sequence[int] | None = None) -> NDArray[np.float64]:
    """Rows by attributes. A category is its code, and a missing cell is NaN."""
    attributes = range(table.codes.shape[1]) if attributes is None else attributes
    values = np.empty((len(table.codes), len(attributes)))
    for place, attribute in enumerate(attributes):
        values[:, place] = _by_code(table.columns[attribute])[table.codes[:, attribute]]
    return values


def _by_code(column: Column) -> NDArray[np.float64]:
    if column.numeric:
        return column.numbers
    codes = np.arange(len(column.values), dtype=np.float64)
    if column.missing is not None:
        codes[column.missing] = np.nan
    return codes
