"""Tolerance on real values: two rows are alike when the product of their similarities reaches a threshold.

A number's similarity is 1 − |difference| / range, and a name's is 1 or 0. Hashing settles the columns on
which only equal values can be alike, and a k-d tree the rest.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.relations.greedy import Codes
from reducts.relations.relation import Attributes, Subset
from reducts.relations.rows import Rows
from reducts.support.jit import inlined, kernel

Points = NDArray[np.float64]
Flags = NDArray[np.bool_]

_LEAF = 32  # rows, at most
_SPLIT_COLUMNS = 16
_SLICE = 1 << 22  # comparisons, after which the kernel returns to Python


class SimilarRows:
    """`places[a][code]` puts each value on a line, where a distance of 1 or more means no similarity.

    NaN is similar to everything.
    """

    def __init__(
        self, codes: Codes, decisions: NDArray[np.int32], places: list[Points], threshold: float
    ) -> None:
        self._codes, self._decisions, self._rows = codes, decisions, Rows(codes, decisions)
        self._threshold = threshold - 1e-9  # A difference of exactly a tenth must not hang on rounding.
        self._places = np.concatenate(places)
        self._offsets = np.cumsum([0, *map(len, places[:-1])])
        self._crisp = np.array([(1 - np.diff(np.sort(line)) < self._threshold).all() for line in places])

    def decided(self, subset: Subset, askers: Flags) -> Iterator[tuple[NDArray[np.int64], Flags]]:
        """Some askers at a time, and whether every row alike to each has its decision.

        Askers that hashing finds to be decided do not come up.
        """
        for rows, freed, _ in self.try_adding(subset, askers, np.empty(0, np.int64)):
            yield rows, freed[:, -1]

    def try_adding(
        self, subset: Subset, askers: Flags, candidates: Attributes
    ) -> Iterator[tuple[NDArray[np.int64], Flags, Points]]:
        """Some askers at a time, whether each is decided with each candidate added, and how far each
        candidate takes them from a first opponent. A last column is for adding nothing."""
        rows = np.flatnonzero(~self._rows.positive_region(subset & self._crisp))
        if not askers[rows].any():
            return
        fuzzy = np.flatnonzero(subset & ~self._crisp)
        columns, fixed = np.append(fuzzy, candidates), 2 + len(fuzzy)
        points = np.zeros((len(rows), len(columns) + 3))
        points[:, 0] = self._decisions[rows]
        points[:, 1] = self._rows.blocks(subset & self._crisp)[rows] * (points[:, 0].max() + 1)
        points[:, 2:-1] = self._places[self._codes[rows].take(columns, axis=1) + self._offsets[columns]]
        order, edges = _sort_into_leaves(points[:, :_SPLIT_COLUMNS])
        rows, points = rows[order], points[order]
        tree = (points, edges, _boxes(np.minimum, points, edges), _boxes(np.maximum, points, edges))

        waiting = np.flatnonzero(askers[rows])
        while len(waiting):
            freed = np.zeros(
                (min(len(waiting), 1 + _SLICE // points.shape[1]), len(candidates) + 1), np.bool_
            )
            distances = np.zeros(len(candidates) + 1)
            done = _look_for_opponents(*tree, fixed, self._threshold, waiting, freed, distances)
            yield rows[waiting[:done]], freed[:done], distances
            waiting = waiting[done:]


def _sort_into_leaves(points: Points) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Halve every run of rows along its widest column. Returns their order and the leaves' edges."""
    order, leaves = np.arange(len(points)), 1
    while True:
        edges = np.arange(leaves + 1) * len(points) // leaves
        if len(points) <= leaves * _LEAF:
            return order, edges
        known = np.nan_to_num(points[order], copy=False)
        low, high = np.minimum.reduceat(known, edges[:-1]), np.maximum.reduceat(known, edges[:-1])
        leaf, widest = np.repeat(np.arange(leaves), np.diff(edges)), (high - low).argmax(axis=1)
        keys = known[np.arange(len(order)), widest[leaf]]
        order, leaves = order[(leaf * (np.ptp(keys) + 1) + keys).argsort()], 2 * leaves


def _boxes(extreme: np.ufunc, points: Points, edges: NDArray[np.int64]) -> Points:
    """One corner of each node's box. Node 1 is the root, and node i has the children 2i and 2i + 1."""
    levels = [extreme.reduceat(points, edges[:-1])]
    while len(levels[-1]) > 1:
        levels.append(extreme(levels[-1][::2], levels[-1][1::2]))
    return np.concatenate([levels[-1], *levels[::-1]])


@inlined
def _similarity(value: float, low: float, high: float) -> float:
    """The most that a value can have with any in a range. Comparisons with NaN are false, which gives 1."""
    gap = low - value if value < low else value - high if value > high else 0.0
    return 1.0 - gap if gap < 1.0 else 0.0


@kernel
def _look_for_opponents(
    points: Any,
    edges: Any,
    low: Any,
    high: Any,
    fixed: int,
    threshold: float,
    askers: Any,
    freed: Any,
    distances: Any,
) -> int:
    """Column 0 is the decision, and the subset's end before `fixed`. Returns how many askers are done."""
    leaves, work = len(edges) - 1, 0
    stack, alive = np.empty(64, np.int64), np.empty(freed.shape[1], np.int64)
    for done in range(len(freed)):
        if work > _SLICE:
            return done
        x, count, top, stack[0], met = askers[done], len(alive), 1, 1, False
        for i in range(count):  # The candidates that have parted x from every opponent so far.
            alive[i] = fixed + i
        while top and count:
            top -= 1
            node, work = stack[top], work + fixed
            bound = 0.0 if low[node, 0] == high[node, 0] == points[x, 0] else 1.0
            for a in range(1, fixed):
                if bound < threshold:
                    break
                bound *= _similarity(points[x, a], low[node, a], high[node, a])
            reached = False
            for i in range(count if bound >= threshold else 0):
                a = alive[i]
                if bound * _similarity(points[x, a], low[node, a], high[node, a]) >= threshold:
                    reached = True
                    break
            if reached and node < leaves:
                stack[top], stack[top + 1], top = 2 * node + 1, 2 * node, top + 2
            elif reached:
                for y in range(edges[node - leaves], edges[node - leaves + 1]):
                    product = 0.0 if points[x, 0] == points[y, 0] else 1.0
                    for a in range(1, fixed):
                        if product < threshold:
                            break
                        product *= _similarity(points[x, a], points[y, a], points[y, a])
                    work += fixed
                    if product < threshold:
                        continue
                    before, count, work = count, 0, work + count
                    for i in range(before):
                        a = alive[count] = alive[i]
                        similarity = _similarity(points[x, a], points[y, a], points[y, a])
                        count += product * similarity < threshold
                        distances[a - fixed] += 0.0 if met else 1.0 - similarity
                    met = True
        for i in range(count):
            freed[done, alive[i] - fixed] = True
    return len(freed)
