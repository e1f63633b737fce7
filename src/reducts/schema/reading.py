"""Cells to values, by the type of their column. Each cell is read by itself, and never changes another."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import compress
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema import numbers
from reducts.schema.column_type import ColumnType
from reducts.schema.dates import parse_dates
from reducts.schema.numbers import LONGEST_EXACT, Number
from reducts.schema.spelling import Marks, as_text, folded, tidied
from reducts.support.arrays import Flags

type _Parsed = tuple[NDArray[Any], Flags]  # the values of the readable cells, and which cells those are

_NOT_PLAIN = re.compile(r"[^0-9eE+.\n-]")
_TRUTHS = frozendict({"true": True, "false": False, "1": True, "0": False})
_ARRAY_KINDS = frozendict(number="iuf", date="M", boolean="b")
_USUAL_MARKS = Marks()


@dataclass(frozen=True, eq=False)
class Readings:
    """What some cells hold. Each is either readable, missing or unreadable."""

    values: NDArray[Any]  # of the readable cells, in their order
    readable: Flags
    missing: Flags

    @property
    def unreadable(self) -> Flags:
        return ~(self.readable | self.missing)


def read_cells(cells: Sequence[Any] | NDArray[Any], column: ColumnType) -> Readings:
    """Read texts or Python values, or an array of numbers or dates."""
    marks = Marks(column.marks)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in _ARRAY_KINDS.get(column.kind, ""):
        missing = cells != cells
        return _unmarked(Readings(cells[~missing], ~missing, missing), marks)
    if isinstance(cells, np.ndarray):
        cells = (cells.astype("datetime64[us]") if cells.dtype.kind == "M" else cells).tolist()
    texts = tidied(cells)
    missing = _are_missing(texts, column, marks)
    present = (~missing).tolist()
    reader = {"number": _numbers, "date": _dates, "boolean": _truths, "text": _texts}[column.kind]
    values, understood = reader(list(compress(cells, present)), list(compress(texts, present)), column)
    readable = ~missing
    readable[~missing] = understood
    return _unmarked(Readings(values, readable, missing), marks)


def _are_missing(texts: list[str], column: ColumnType, marks: Marks) -> Flags:
    exact = marks.anywhere.union(column.also_missing)
    if column.kind == "text":
        return np.fromiter(map(exact.__contains__, texts), bool, len(texts))
    words = _USUAL_MARKS.among_numbers | {"?"} if column.lenient else marks.among_numbers
    return np.array([text in exact or text.lower() in words for text in texts], bool)


def _unmarked(cells: Readings, marks: Marks) -> Readings:
    """A mark such as -999 stands for a missing cell however it is written."""
    if not marks.numbers or cells.values.dtype.kind not in "iuf":
        return cells
    marked = np.zeros(len(cells.readable), bool)
    marked[cells.readable] = are_marked(cells.values, marks)
    return Readings(cells.values[~marked[cells.readable]], cells.readable & ~marked, cells.missing | marked)


def are_marked(values: NDArray[Any], marks: Marks) -> Flags:
    # A float32 -99.9 is not the float64 of the same name.
    return np.isin(values, np.array(marks.numbers, values.dtype if values.dtype.kind == "f" else None))


def _texts(cells: list[Any], texts: list[str], column: ColumnType) -> _Parsed:
    if column.lenient or column.any_case:
        texts = [folded(text, column.any_case) for text in texts]
    return np.array(texts, object), np.ones(len(texts), bool)


def _truths(cells: list[Any], texts: list[str], column: ColumnType) -> _Parsed:
    truths = [_TRUTHS.get(text.lower()) for text in texts]
    return np.array([truth for truth in truths if truth is not None], bool), _are_given(truths)


def _are_given(values: list[Any]) -> Flags:
    return np.array([value is not None for value in values], bool)


def _dates(cells: list[Any], texts: list[str], column: ColumnType) -> _Parsed:
    typed = np.array([isinstance(cell, date | np.datetime64) for cell in cells], bool)
    moments = np.empty(len(cells), "datetime64[us]")
    moments[typed] = np.array([_in_utc(cell) for cell in compress(cells, typed)], "datetime64[us]")
    moments[~typed] = parse_dates(list(compress(texts, ~typed)), column.notation, lenient=column.lenient)
    return moments[~np.isnat(moments)], ~np.isnat(moments)


def _in_utc(moment: Any) -> Any:
    has_zone = isinstance(moment, datetime) and moment.tzinfo
    return moment.astimezone(UTC).replace(tzinfo=None) if has_zone else moment


def _numbers(cells: list[Any], texts: list[str], column: ColumnType) -> _Parsed:
    found: list[Any] | None = _plain_numbers(texts, column) if set(map(type, cells)) == {str} else None
    if found is None:
        found = [_number(cell, text, column) for cell, text in zip(cells, texts, strict=True)]
    values = np.array([number for number in found if number is not None])
    if values.dtype.kind == "O" or (values.dtype.kind == "f" and (np.abs(values) >= LONGEST_EXACT).any()):
        # These share no type of array with the others, and as floats they would merge.
        found = [None if type(n) is int and abs(n) > LONGEST_EXACT else n for n in found]
        values = np.array([number for number in found if number is not None])
    return values, _are_given(found)


def _plain_numbers(texts: list[str], column: ColumnType) -> list[Number] | None:
    """The common case, at ten times the speed: nothing but what Python reads as numbers."""
    joined = "\n".join(texts)
    if _NOT_PLAIN.search(joined) or (column.notation == "," and "." in joined):
        return None
    if not column.lenient and (column.declared == "nominal" or numbers.is_zero_padded([joined])):
        return None
    with suppress(ValueError):
        if not re.search("[.eE]", joined):
            return list(map(int, texts))
        floats: list[Number] = list(map(float, texts))
        return floats if max(map(abs, floats)) < LONGEST_EXACT else None
    return None


def _number(cell: Any, text: str, column: ColumnType) -> Number | None:
    if isinstance(cell, Integral | np.bool_):
        return int(cell)
    if isinstance(cell, Decimal) and cell.is_finite() and cell == cell.to_integral_value():
        return int(cell)
    if isinstance(cell, Real | Decimal):
        return float(cell)
    return _lenient_number(text, column) if column.lenient else _strict_number(text, column)


def _strict_number(text: str, column: ColumnType) -> Number | None:
    if numbers.is_zero_padded([text]) or not _fits(numbers.sign_in(text), column):
        return None
    number = numbers.parse_number(text, column.notation or ".")
    # Among names, 1.10 is not 1.1.
    return None if column.declared == "nominal" and as_text(number) != text else number


def _lenient_number(text: str, column: ColumnType) -> Number | None:
    digits, unit, side = numbers.split_quantity(text)
    if not _fits(unit, column):
        return None
    point = "," if column.notation == "," and (column.grouped or "," in digits) else "."
    number = numbers.parse_number(digits, point)
    if number is None:
        number = numbers.parse_number(digits, numbers.other_mark(point))
    if number is None or not side or abs(number) > LONGEST_EXACT:
        return number
    return numbers.just_beyond(number, side)


def _fits(unit: str, column: ColumnType) -> bool:
    return column.unit is None or not unit or numbers.unit_key(unit) == numbers.unit_key(column.unit)
