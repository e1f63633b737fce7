"""The rows that a driver returns, as a Polars frame. No number is rounded on the way."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any

lazy import polars as pl

from reducts.formats.paths import usable_memory
from reducts.schema.numbers import LONGEST_EXACT
from reducts.schema.source import check_size, distinct_names
from reducts.schema.spelling import as_text
from reducts.support.errors import InputError
from reducts.support.notes import keyword

BATCH = 10_000  # rows fetched at a time

_PLAIN = {bool, int, float, str, date, datetime, timedelta}
_BYTES_A_CELL = 64  # as a Python object, and then in the frame


def frame_of(names: Iterable[str], batches: Iterable[Sequence[Sequence[Any]]]) -> pl.DataFrame:
    columns: dict[str, list[Any]] = {name: [] for name in distinct_names(names)}
    height, memory = 0, usable_memory()
    for rows in batches:
        height += len(rows)
        check_size(height, len(columns))
        if height * len(columns) * _BYTES_A_CELL > memory:
            raise InputError(f"the table does not fit in memory; {keyword('query')} can take a part of it")
        for cells, more in zip(columns.values(), zip(*rows, strict=True), strict=True):
            cells += more
    return pl.DataFrame({name: _series(cells) for name, cells in columns.items()})


def _series(cells: list[Any]) -> pl.Series:
    """In the cells' own type if they share one, else as text. SQLite allows any mix in one column."""
    kinds = set(map(type, cells)) - {NoneType}
    if len(kinds) == 1 and kinds <= _PLAIN:
        with suppress(OverflowError, TypeError):  # Some integers are too long.
            return pl.Series(cells)
    elif kinds and kinds <= {int, float, Decimal} and all(map(_is_exact_as_float, set(cells) - {None})):
        return pl.Series([None if cell is None else float(cell) for cell in cells], dtype=pl.Float64)
    return pl.Series([None if cell is None else _text(cell) for cell in cells], dtype=pl.String)


def _is_exact_as_float(number: float | Decimal) -> bool:
    if isinstance(number, Decimal):
        return Decimal(repr(float(number))) == number
    return isinstance(number, float) or abs(number) < LONGEST_EXACT


def _text(cell: Any) -> str:
    match cell:
        case bytes() | memoryview():
            return f"\\x{cell.hex()}"
        case dict() | list():
            return json.dumps(cell, sort_keys=True, ensure_ascii=False, default=str)
        case Decimal():  # 1.50 equals 1.5.
            digits = f"{cell:f}"
            return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    return as_text(cell)
