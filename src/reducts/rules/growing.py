"""Growing a rule for one class: add the test with most FOIL gain until no other class is left.

The gain is that of Quinlan's "Learning Logical Definitions from Relations", on weighted rows. A test is
taken even if it gains nothing, since the first of two tests that matter only together gains nothing.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reducts.kernels.jit import inlined, kernel
from reducts.predict.coded import Coded, Lines
from reducts.rules.sample import Test
from reducts.support.arrays import Flags, Integers, Matrix, Reals

_ROUGH_LEVELS = 32  # of an ordered attribute, while the attributes are compared
_ROUGH_ROWS = 2048  # of the class and of the others, likewise
_TIE = 1e-9  # A smaller lead is rounding, and the earlier test stays.


class Grower:
    """Finds tests on some attributes. A rough look picks the attribute, and an exact one its bound."""

    def __init__(self, coded: Coded, attributes: Integers | None = None) -> None:
        self._coded = coded
        self._attributes = np.arange(len(coded.lines)) if attributes is None else attributes
        levels = np.where(coded.ordered, coded.known, 0).clip(_ROUGH_LEVELS)
        self._rough = np.ceil(np.log2(levels / _ROUGH_LEVELS)).astype(np.int64)
        self._exact = np.zeros_like(self._rough)
        self._tally = np.zeros((coded.known.max() + 1, 2))

    def tests(self, wanted: Flags, weights: Reals, rows: Integers) -> Iterator[Test]:
        """One test after another, until the rows that pass are all wanted or all alike."""
        while not wanted[rows].all() and (test := self.best(wanted, weights, rows)):
            yield test
            codes = self._coded.lines[test.attribute].take(rows)
            rows = rows.compress(test.passes(codes, int(self._coded.known[test.attribute])))

    def best(self, wanted: Flags, weights: Reals, rows: Integers) -> Test | None:
        """The test with most gain, of those that keep some wanted rows and not all rows."""
        given = rows, weights[rows], wanted[rows]
        rough = self._scan(self._attributes, self._rough, *_thinned(*given))
        attributes = np.array([rough.attribute]) if rough else self._attributes
        return self._scan(attributes, self._exact, *given)

    def _scan(self, attributes: Integers, shifts: Integers, *given: Any) -> Test | None:
        coded = self._coded
        columns = coded.lines, coded.known, coded.ordered, coded.discrete, shifts
        best = Test(*_best_test(columns, attributes, *given, self._tally))
        return best if best.attribute >= 0 else None


def _thinned(rows: Integers, weights: Reals, wanted: Flags) -> tuple[Integers, Reals, Flags]:
    """A systematic sample of many rows, in proportion to their weights, which keeps each side's total."""
    if len(rows) <= 2 * _ROUGH_ROWS:
        return rows, weights, wanted
    thinned = np.zeros(len(rows))
    for side in np.flatnonzero(wanted), np.flatnonzero(~wanted):
        if len(side):
            running = weights[side].cumsum()
            stride = running[-1] / _ROUGH_ROWS
            np.add.at(thinned, side[running.searchsorted((np.arange(_ROUGH_ROWS) + 0.5) * stride)], stride)
    kept = np.flatnonzero(thinned > 0)
    return rows[kept], thinned[kept], wanted[kept]


@kernel
def _best_test(
    columns: tuple[Lines, Integers, Flags, Flags, Integers],
    attributes: Integers,
    rows: Integers,
    weights: Reals,
    wanted: Flags,
    tally: Matrix[np.float64],
) -> Any:
    """The fields of the best `Test`, on codes shifted right. Its attribute is -1 if no test splits the rows.

    Weights are above zero. `tally` has the weight of other and of wanted rows by code, and is all zeros
    before and after each attribute.
    """
    lines, known, ordered, discrete, shifts = columns
    right = size = 0.0
    for place in range(len(rows)):
        right += weights[place] * wanted[place]
        size += weights[place]
    whole = (right, size)
    best = (-np.inf, (-1, 0, 0, False))
    for attribute in attributes:
        line, shift = lines[attribute], np.uint64(shifts[attribute])
        offset = -known[attribute] % (1 << shifts[attribute])  # It gives the missing code a level of its own.
        missing = (known[attribute] + offset) >> shifts[attribute]
        for place in range(len(rows)):
            level = np.uint64(line[np.uint64(rows[place])] + offset) >> shift
            tally[level, np.uint8(wanted[place])] += weights[place]
        gaps = _take(tally, missing)
        present, below, previous = _less(whole, gaps), (0.0, 0.0), -1
        for code in range(missing):
            here = _take(tally, code)
            if not here[1]:
                continue
            if ordered[attribute] and previous >= 0:
                cut = (previous + code + 1) // 2
                best = _better(best, below, whole, (attribute, 0, cut - 1, False))
                best = _better(best, _less(present, below), whole, (attribute, cut, missing - 1, False))
            if discrete[attribute] and not shift:
                best = _better(best, here, whole, (attribute, code, code, False))
            if not ordered[attribute]:
                best = _better(best, _less(present, here), whole, (attribute, code, code, True))
            below, previous = (below[0] + here[0], below[1] + here[1]), code
        best = _better(best, gaps, whole, (attribute, missing, missing, False))
        best = _better(best, present, whole, (attribute, missing, missing, True))
    return best[1]


@inlined
def _take(tally: Reals, code: int) -> tuple[float, float]:
    """Clear a code's tally, and give the weight of its wanted rows and that of all its rows."""
    other, right = tally[code, 0], tally[code, 1]
    tally[code, 0] = tally[code, 1] = 0
    return right, right + other


@inlined
def _less(whole: tuple[float, float], part: tuple[float, float]) -> tuple[float, float]:
    return whole[0] - part[0], whole[1] - part[1]


@inlined
def _better(best: Any, part: tuple[float, float], whole: tuple[float, float], test: Any) -> Any:
    right, size = part
    if right <= _TIE * whole[0] or size >= (1 - _TIE) * whole[1]:
        return best
    lift = right * whole[1] / (size * whole[0])
    if right * (lift - 1) <= best[0]:  # It bounds the gain, and spares most logarithms.
        return best
    gain = right * np.log(lift)
    return (gain, test) if gain > best[0] + _TIE else best
