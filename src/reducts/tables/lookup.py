"""Any cells in the codes of a learnt column."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import bins_of
from reducts.schema.numbers import any_number
from reducts.schema.reading import read_cells
from reducts.schema.spelling import as_text, folded
from reducts.schema.table import Column
from reducts.support.arrays import Flags


@dataclass(frozen=True, eq=False)
class Lookup:
    """For each cell, its code and what became of it."""

    codes: NDArray[np.uint32]  # Unseen values get codes past `len(column.values)`, equal ones the same.
    missing: Flags
    unreadable: Flags  # These have the code of a missing cell: `len(column.values)` where there was none.
    unseen: Flags


def look_up(cells: Sequence[Any] | NDArray[Any], column: Column) -> Lookup:
    """Read cells as the column's own were read, and find their values or their bins."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufM" and column.cuts is None:
        distinct, ids = np.unique(cells, return_inverse=True)
        found = _look_up(distinct, column)
        return Lookup(found.codes[ids], found.missing[ids], found.unreadable[ids], found.unseen[ids])
    return _look_up(cells, column)


def _look_up(cells: Any, column: Column) -> Lookup:
    read = read_cells(cells, column)
    count = len(column.values)
    codes = np.full(len(read.readable), count if column.missing is None else column.missing, np.uint32)
    if column.cuts is not None:
        codes[read.readable] = bins_of(read.values, column.cuts)
    else:
        code_of = _codes_by_value(column)
        if column.kind == "text":
            code_of = _numbers_as_texts(cells, column) | code_of
        numbering = defaultdict(itertools.count(count + 1).__next__, code_of)
        codes[read.readable] = np.fromiter(map(numbering.__getitem__, _comparable(read.values)), np.uint32)
    return Lookup(codes, read.missing, read.unreadable, codes > count)


def _comparable(values: NDArray[Any]) -> list[Any]:
    """Python values that are equal where the cells mean the same."""
    if values.dtype.kind == "M":
        return values.astype("datetime64[us]").tolist()
    if values.dtype == np.float32:  # A float32 0.1 stands for 0.1.
        return values.astype(str).astype(np.float64).tolist()
    return values.tolist()


def _codes_by_value(column: Column) -> dict[Any, int]:
    if column.kind == "date":
        known = _comparable(column.known.astype("datetime64[us]"))
    elif isinstance(column.values, list | tuple):  # NumPy would round long integers beside fractions.
        known = list(column.values[: column.missing])
    else:
        known = _comparable(column.known)
    if column.kind == "text" and (column.lenient or column.any_case):
        known = [folded(text, column.any_case) for text in known]
    return dict(zip(known, range(len(known)), strict=True))


def _numbers_as_texts(cells: Any, column: Column) -> dict[str, int]:
    """A frame may hold the number 7 where a file had the text 007 or 7.0."""
    typed = [
        cell for cell in np.asarray(cells, object).tolist() if type(cell) in (int, float) and cell == cell
    ]
    if not typed:
        return {}
    code_of = {any_number(text): code for code, text in enumerate(column.known.tolist())}
    return {as_text(cell): code_of[cell] for cell in typed if cell in code_of}
