"""One schema for Parquet files whose columns or types differ, in which no value changes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from reducts.support.errors import InputError


def united_schema(scans: Sequence[pl.LazyFrame], schemas: Sequence[pl.Schema]) -> dict[str, Any]:
    """Every column of any file, in the order of their first appearance, with a type for all its values."""
    if not set(schemas[0]).intersection(*schemas):
        raise InputError("the Parquet files have no column in common; choose some with a pattern")
    dtypes: dict[str, dict[Any, None]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            dtypes.setdefault(name, {})[dtype] = None
    united = {}
    for name, found in dtypes.items():
        typed = [dtype for dtype in found if dtype != pl.Null] or [pl.Null()]
        united[name] = typed[0] if len(typed) == 1 else _roomiest(name, typed, scans)
    return united


def as_type(cells: pl.Expr, dtype: Any, wanted: Any) -> pl.Expr:
    if dtype == wanted:
        return cells
    if dtype == pl.Float32:  # By way of its digits, 0.1 stays the 0.1 of the other files.
        cells = cells.cast(pl.String)
    return cells.cast(wanted)


def _roomiest(name: str, dtypes: list[Any], scans: Sequence[pl.LazyFrame]) -> Any:
    if any(dtype.base_type() in (pl.String, pl.Categorical, pl.Enum) for dtype in dtypes):
        candidates: list[Any] = [pl.String]
    elif all(dtype.is_numeric() or dtype == pl.Boolean for dtype in dtypes):
        candidates = [pl.Int64] if all(dtype.is_integer() for dtype in dtypes) else [pl.Float64]
        candidates += dtypes
    elif all(dtype in (pl.Date, pl.Datetime) for dtype in dtypes):
        candidates = [dtype for dtype in dtypes if dtype == pl.Datetime]
    else:
        candidates = dtypes if len({dtype.base_type() for dtype in dtypes}) == 1 else []
    for candidate in candidates:
        if all(_holds(candidate, scan, name) for scan in scans):
            return candidate
    found = " and ".join(map(str, dtypes))
    raise InputError(f"the files give column {name!r} the types {found}, and none holds all its values")


def _holds(candidate: Any, scan: pl.LazyFrame, name: str) -> bool:
    """Whether a file's values all come back from this type."""
    schema = scan.collect_schema()
    if schema.get(name) in (None, pl.Null, candidate):
        return True
    cells, dtype = pl.nth(schema.names().index(name)), schema[name]
    if candidate == pl.String:
        return not (dtype.is_nested() or dtype in (pl.Binary, pl.Duration))
    with suppress(pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError):
        returned = as_type(cells, dtype, candidate).cast(dtype)
        return bool(scan.select(returned.eq_missing(cells).all()).collect(engine="streaming").item())
    return False
