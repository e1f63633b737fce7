"""Tests on codes, as conditions in the user's own names and values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reducts.discretize.intervals import cut_below
from reducts.predict.coded import Coded
from reducts.rules.rule import Condition
from reducts.rules.sample import Test
from reducts.schema.table import Column


def conditions_of(tests: list[Test], coded: Coded, columns: Sequence[Column]) -> list[Condition]:
    """One condition for each attribute that is tested. `columns` are those of the attributes of `coded`."""
    by_attribute: dict[int, list[Test]] = {}
    for test in tests:
        by_attribute.setdefault(test.attribute, []).append(test)
    return [
        _condition(columns[attribute], own, int(coded.known[attribute]), bool(coded.discrete[attribute]))
        for attribute, own in by_attribute.items()
    ]


def _condition(column: Column, tests: list[Test], missing: int, discrete: bool) -> Condition:
    """The one condition that passes the same codes as all the tests."""
    if any(test.low == missing and not test.negated for test in tests):
        return Condition(column.name, "missing")
    if column.numeric:  # Its only negated test is that for a known cell.
        spans = [(test.low, test.high + 1) for test in tests if not test.negated]
        lows, highs = zip((0, missing), *spans, strict=True)
        return _interval(column, max(lows), min(highs), missing, discrete)
    allowed = np.all([test.passes(np.arange(missing), missing) for test in tests], axis=0)
    if allowed.all():
        return Condition(column.name, "known")
    operator, listed = ("in", allowed) if 2 * allowed.sum() <= missing else ("not in", ~allowed)
    return Condition(column.name, operator, tuple(column.values[c] for c in np.flatnonzero(listed).tolist()))


def _interval(column: Column, low: int, high: int, missing: int, discrete: bool) -> Condition:
    """The codes from `low` to below `high`."""
    name, raw = column.name, column.cuts is None

    def bound(code: int) -> Any:
        return cut_below(column.known, code) if column.cuts is None else column.cuts[code - 1]

    if (low, high) == (0, missing):
        return Condition(name, "known")
    if raw and discrete and high - low == 1:
        return Condition(name, "in", (column.values[low],))
    if low == 0:
        return Condition(name, "<", (bound(high),))
    if high == missing:
        return Condition(name, ">=", (bound(low),))
    if raw and column.known.dtype.kind in "iu" and bound(high) - bound(low) == 1:
        return Condition(name, "in", (column.values[low],))
    return Condition(name, "between", (bound(low), bound(high)))
