"""Cuts that are easy to read, the intervals between them, and the rows on which cuts are chosen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.column_type import ColumnType
from reducts.schema.inference import infer
from reducts.schema.numbers import simplest
from reducts.schema.table import Column, one_or_several
from reducts.support.errors import InputError
from reducts.support.sampling import class_chances

_HUGE = 1e300  # Rounding such numbers could overflow.


def cut_below(known: NDArray[Any], code: int) -> Any:
    """A round value above that of the code before, and not above that of this one."""
    if known.dtype.kind == "M":
        return _moment_between(known[code - 1], known[code])
    low, high = known.item(code - 1), known.item(code)
    if isinstance(low, int) and high - low == 1:
        return high
    return round_within(low, high)


def round_within(low: float, high: float) -> int | float:
    """The number with the fewest digits in the middle half of a gap."""
    if high == math.inf and low < _HUGE:
        return 0 if low == -math.inf else round_within(low, max(low, 0) * 3 + 2)
    if max(-low, high) >= _HUGE:
        return high
    gap = high - low
    middle = low + gap // 2 if isinstance(gap, int) else low + gap / 2
    coarsest = -math.floor(math.log10(gap)) - 1
    for digits in range(coarsest, coarsest + 3):
        cut = round(middle, digits)
        if abs(cut - middle) <= gap / 4 and low < cut <= high:
            return int(cut) if cut == int(cut) and abs(cut) < 2**53 else cut
    return high


def _moment_between(low: np.datetime64, high: np.datetime64) -> Any:
    middle = high - (high - low) // 2
    return next(
        cut for unit in ("D", "m", "s", "us") if (cut := middle.astype(f"datetime64[{unit}]")) > low
    ).item()


def given_cuts(column: Column, given: Any) -> list[Any]:
    """A user's cuts as values of the column's kind."""
    cuts = infer(one_or_several(given), ColumnType(marks=(), notation="."))
    if cuts.type.kind != column.kind or (cuts.lookup == len(cuts.known)).any() or np.isinf(cuts.known).any():
        raise InputError(f"the cuts of {column.name!r} must be {column.kind}s, not {given!r}")
    return [simplest(cuts.known[i : i + 1]).item() for i in range(len(cuts.known))]


def _comparable(known: NDArray[Any], cuts: Sequence[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    if known.dtype.kind == "M":
        return known.astype("datetime64[us]"), np.array(cuts, "datetime64[us]")
    # A float32 0.7 lies below 0.7, and should still count as on the cut.
    return known, np.array(cuts, known.dtype if known.dtype == np.float32 else None)


def first_codes(known: NDArray[Any], cuts: Sequence[Any]) -> list[int]:
    """For each cut, the first code that is not below it."""
    values, bounds = _comparable(known, cuts)
    return values.searchsorted(bounds).tolist()


def bins_of(known: NDArray[Any], cuts: Sequence[Any]) -> NDArray[np.intp]:
    values, bounds = _comparable(known, cuts)
    return bounds.searchsorted(values, side="right")


def in_intervals(column: Column, cuts: Sequence[Any]) -> Column:
    """The column whose values are the intervals between the cuts."""
    labels: list[Any] = [f"[{low}, {high})" for low, high in pairwise(["-inf", *cuts, "inf"])]
    labels[0] = "(" + labels[0][1:]
    known = column.known
    edges = [0, *first_codes(known, cuts), len(known)]
    middles = [min((begin + end) // 2, len(known) - 1) for begin, end in pairwise(edges)]
    missing = None if column.missing is None else len(labels)
    return replace(
        column,
        values=labels + [None] * (missing is not None),
        missing=missing,
        cuts=tuple(cuts),
        centres=tuple(known[middles].astype(np.float64).tolist()),
    )


def sample_rows(rows: int, size: int) -> NDArray[np.intp]:
    """So many rows, in order, or all if there are no more. The fixed seed gives a table one binning."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def sample_by_class(decisions: NDArray[np.int32], size: int) -> NDArray[np.intp]:
    """About so many rows, taken as evenly from the classes as they allow, so that a rare one is seen."""
    if len(decisions) <= size:
        return np.arange(len(decisions))
    shares = class_chances(decisions, size).astype(np.float32)
    return np.flatnonzero(np.random.default_rng(0).random(len(decisions), np.float32) < shares[decisions])
