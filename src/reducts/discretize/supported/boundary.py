"""How briefly some columns describe the decision, by a line or a curve through each block that is mixed.

Lengths are in nats, so that a saving is also the odds against its coming by chance.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reducts.discretize.chance import ODDS
from reducts.support.arrays import Indices, Matrix, Reals

_STEPS = 60  # of a fit. To give up early can only make an exact set look inexact.
_RIDGE = 1e-14  # for terms that repeat each other
_SETTLED = 1e-6  # of the margin
_FIRST_LOOK = 100  # rows of each class, which are enough to refuse most blocks
_KEPT = 1000  # rows of each class, to follow a curve from block to block


class _Pair(NamedTuple):
    """The rows of two classes within one block."""

    classes: tuple[int, int]
    one: Indices
    other: Indices

    @property
    def size(self) -> int:
        return len(self.one) + len(self.other)

    @property
    def shuffles(self) -> float:
        """The length of saying which rows have which class, one by one."""
        return _choices(self.size, len(self.one))

    def joined(self, pair: _Pair) -> _Pair:
        few, more = self.thinned(_KEPT), pair.thinned(_KEPT)
        return _Pair(self.classes, np.append(few.one, more.one), np.append(few.other, more.other))

    def thinned(self, most: int) -> _Pair:
        return _Pair(self.classes, *(rows[:: math.ceil(len(rows) / most)] for rows in (self.one, self.other)))


@dataclass(frozen=True, eq=False)
class Boundary:
    """`blocks` numbers the rows from 0 by the bins of some columns; `points` has their measured values."""

    blocks: Indices
    points: Matrix[np.float64]
    decisions: Indices

    def is_exact(self) -> bool:
        """Whether a few curves part the classes in every block, as they hardly ever would shuffled ones.

        A block goes on with an earlier block's curve if it can. `saved` is the length of the classes row by
        row, less that of the curves so far.
        """
        pairs = list(self._pairs())
        if (saved := sum(pair.shuffles for pair in pairs)) <= ODDS:
            return False
        curves: list[_Pair] = []  # the rows that each curve parts so far
        for place, pair in enumerate(pairs):
            degree = next((degree for degree in (1, 2) if self._parts(pair, degree)), None)
            if degree is None:
                return False
            alike = [at for at, curve in enumerate(curves) if curve.classes == pair.classes]
            at = next((at for at in alike if self._parts(curves[at].joined(pair), 2)), None)
            own = min(self._curves(pair, degree), pair.shuffles)
            if at is not None:
                before, curves[at] = curves[at], curves[at].joined(pair)
                saved -= min(own, max(0, self._curves(curves[at], 2) - self._curves(before, 2)))
            elif own < pair.shuffles or (degree == 1 and not alike):
                curves.append(pair)
                saved -= own
            # A stray row is easily parted from its own block. So a few rows must go on from a larger block.
            elif len(alike) > 1 and self._continues(pair, pairs[:place]):
                saved -= own
            else:
                return False
        return saved > ODDS and not self._nearly_one(curves)

    def length(self) -> float:
        """Of the class of each block, of the boundaries, and of the rows that lie on the wrong side."""
        length = (int(self.blocks.max()) + 1) * math.log(int(self.decisions.max()) + 2)
        return length + sum(self._length(pair) + math.log(pair.size) for pair in self._pairs())

    def _length(self, pair: _Pair) -> float:
        """Row by row, or by a line or a curve with its wrong rows, whichever is briefest."""
        shortest = pair.shuffles
        for degree in 1, 2:
            if (curves := self._curves(pair, degree)) < shortest:
                wrong = _misfits(self.points[pair.one], self.points[pair.other], degree)
                shortest = min(shortest, curves + _choices(pair.size, wrong))
        return shortest

    def _pairs(self) -> Iterator[_Pair]:
        """The largest first, since they are the likeliest to fail."""
        classes = int(self.decisions.max()) + 1
        keys = self.blocks * classes + self.decisions
        order = keys.argsort(kind="stable")
        edges = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
        block_of, class_of = np.divmod(keys[order[edges[:-1]]], classes)
        by_block: dict[int, list[tuple[int, Indices]]] = {}
        for cell in np.flatnonzero(np.bincount(block_of)[block_of] > 1).tolist():
            rows = order[edges[cell] : edges[cell + 1]]
            by_block.setdefault(block_of[cell], []).append((class_of[cell], rows))
        pairs = (
            _Pair((first, second), one, other)
            for cells in by_block.values()
            for (first, one), (second, other) in combinations(cells, 2)
        )
        return iter(sorted(pairs, key=lambda pair: -pair.shuffles))

    def _curves(self, pair: _Pair, degree: int) -> float:
        """The log of the number of ways in which such a curve can part so many points (Cover, 1965)."""
        terms = math.comb(self.points.shape[1] + degree, degree)
        return math.log(2 * sum(math.comb(pair.size - 1, i) for i in range(terms)))

    def _nearly_one(self, curves: list[_Pair]) -> bool:
        """Whether one curve and a few wrong rows are briefer than several curves, which then follow noise."""
        for classes in {curve.classes for curve in curves}:
            if len(alike := [curve for curve in curves if curve.classes == classes]) > 1:
                whole = reduce(_Pair.joined, alike)
                if self._length(whole) < sum(
                    self._curves(curve, 2) for curve in alike
                ) + ODDS and not self._parts(whole, 2):
                    return True
        return False

    def _continues(self, pair: _Pair, others: list[_Pair]) -> bool:
        telling = (other for other in others if other.shuffles > self._curves(other, 2))
        return any(self._parts(other.joined(pair), 2) for other in telling if other.classes == pair.classes)

    def _parts(self, pair: _Pair, degree: int) -> bool:
        looks = [pair.thinned(_FIRST_LOOK), pair] if pair.size > 4 * _FIRST_LOOK else [pair]
        return not any(_misfits(self.points[one], self.points[other], degree) for _, one, other in looks)


def _choices(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


def _misfits(one: Matrix[np.float64], other: Matrix[np.float64], degree: int) -> int:
    """The points left on the wrong side of a polynomial that is fitted to part two sets.

    Newton's method minimises the squared shortfalls from a margin of 1. Their least sum is 0 just where
    the sets can be parted, so the fit then ends with no point on the wrong side.
    """
    points = np.vstack([one, other])
    points -= points.mean(axis=0)
    spreads = abs(points).max(axis=0)
    terms = np.column_stack([np.ones(len(points)), points / np.where(spreads > 0, spreads, 1)])
    if degree == 2:
        first, second = np.triu_indices(terms.shape[1])
        terms = terms[:, first] * terms[:, second]
    terms[len(one) :] *= -1
    gaps, ridge = np.ones(len(terms)), _RIDGE * np.eye(terms.shape[1])  # A gap is 1 less a point's margin.
    for _ in range(_STEPS):
        near = terms[short := gaps > 0]
        step = terms @ np.linalg.solve(near.T @ near + len(near) * ridge, gaps[short] @ near)
        if abs(step[short]).max() < _SETTLED:
            break
        gaps -= _best_share(gaps, step) * step
        if gaps.max() < 1 - _SETTLED:
            break
    return int(np.count_nonzero(gaps >= 1 - _SETTLED))


def _best_share(gaps: Reals, step: Reals) -> float:
    """How much of a step leaves the least sum of squared gaps. That is a parabola, piece by piece."""
    short = gaps > 0
    changing = np.flatnonzero(short != (gaps > step))
    changing = changing[(gaps[changing] / step[changing]).argsort()]
    signed = -abs(step[changing])  # The gaps that the step closes leave the sums, and the others join them.
    slopes = np.append(gaps[short] @ step[short], signed * gaps[changing]).cumsum()
    bends = np.append(step[short] @ step[short], signed * step[changing]).cumsum()
    ends = np.append(gaps[changing] / step[changing], 1)
    (passed,) = np.nonzero(slopes < ends * bends)
    return float(slopes[passed[0]] / bends[passed[0]]) if len(passed) else 1.0
