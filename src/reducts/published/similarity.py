"""Tolerance on real values: two rows are alike when the product of their similarities reaches a threshold.

A number's similarity is 1 − |difference| / range, and a name's is 1 or 0. Hashing settles the columns on
which only equal values can be alike, and a k-d tree the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import kernel, step
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Attributes, Subset
from reducts.support.arrays import Codes, Flags, Matrix, Reals

type Points = Matrix[np.float64]
type Columns = NDArray[np.int64]

_LEAF = 32  # rows, at most
_SPLIT_COLUMNS = 16
_SLICE = 1 << 22  # comparisons, after which the kernel returns to Python


class _KdTree(NamedTuple):
    """Column 0 of a point is its decision, the subset's columns end before `fixed`, and candidates follow."""

    points: Points
    edges: Columns  # of the leaves
    low: Points  # the corners of each node's box
    high: Points
    fixed: int
    threshold: float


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

    def decided(self, subset: Subset, queries: Flags) -> Iterator[tuple[NDArray[np.int64], Flags]]:
        """Some queries at a time, and whether every row alike to each has its decision.

        Queries that hashing finds to be decided do not come up.
        """
        for rows, freed, _ in self.try_adding(subset, queries, np.empty(0, np.int64)):
            yield rows, freed[:, -1]

    def try_adding(
        self, subset: Subset, queries: Flags, candidates: Attributes
    ) -> Iterator[tuple[NDArray[np.int64], Flags, Points]]:
        """Some queries at a time, whether each is decided with each candidate added, and how far each
        candidate takes them from a first opponent. A last column is for adding nothing."""
        rows = np.flatnonzero(~self._rows.positive_region(subset & self._crisp))
        if not queries[rows].any():
            return
        fuzzy = np.flatnonzero(subset & ~self._crisp)
        columns, fixed = np.append(fuzzy, candidates), 2 + len(fuzzy)
        points = np.zeros((len(rows), len(columns) + 3))
        points[:, 0] = self._decisions[rows]
        points[:, 1] = self._rows.blocks(subset & self._crisp)[rows] * (points[:, 0].max() + 1)
        points[:, 2:-1] = self._places[self._codes[rows].take(columns, axis=1) + self._offsets[columns]]
        order, edges = _sort_into_leaves(points[:, :_SPLIT_COLUMNS])
        rows, points = rows[order], points[order]
        low, high = _boxes(np.minimum, points, edges), _boxes(np.maximum, points, edges)
        tree = _KdTree(points, edges, low, high, fixed, self._threshold)

        waiting = np.flatnonzero(queries[rows])
        while len(waiting):
            freed = np.zeros(
                (min(len(waiting), 1 + _SLICE // points.shape[1]), len(candidates) + 1), np.bool_
            )
            distances = np.zeros(len(candidates) + 1)
            done = _look_for_opponents(tree, waiting, freed, distances)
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


@step
def _similarity(value: float, low: float, high: float) -> float:
    """The most that a value can have with any in a range. Comparisons with NaN are false, which gives 1."""
    gap = low - value if value < low else value - high if value > high else 0.0
    return 1.0 - gap if gap < 1.0 else 0.0


@step
def _product(tree: _KdTree, query: int, low: Points, high: Points, line: int) -> float:
    """The most similarity on the subset between a query and an opposed point in a box.

    A box of the query's own decision gives 0. The product only falls, so it stops below the threshold.
    """
    points = tree.points
    product = 0.0 if low[line, 0] == high[line, 0] == points[query, 0] else 1.0
    for column in range(1, tree.fixed):
        if product < tree.threshold:
            break
        product *= _similarity(points[query, column], low[line, column], high[line, column])
    return product


@step
def _may_hold_opponent(tree: _KdTree, query: int, node: int, alive: Columns, count: int) -> bool:
    """Whether a node's box comes close enough under the subset and one of the living candidates."""
    bound = _product(tree, query, tree.low, tree.high, node)
    for index in range(count if bound >= tree.threshold else 0):
        column = alive[index]
        further = _similarity(tree.points[query, column], tree.low[node, column], tree.high[node, column])
        if bound * further >= tree.threshold:
            return True
    return False


@step
def _drop_failing(tree: _KdTree, query: int, other: int, product: float, alive: Columns, count: int) -> int:
    """Keep the candidates that part the query from an opponent. Returns how many are left."""
    points, kept = tree.points, 0
    for index in range(count):
        column = alive[kept] = alive[index]
        similarity = _similarity(points[query, column], points[other, column], points[other, column])
        kept += product * similarity < tree.threshold
    return kept


@step
def _add_distances(tree: _KdTree, query: int, other: int, distances: Points) -> None:
    for candidate in range(len(distances)):
        value, opposite = (
            tree.points[query, tree.fixed + candidate],
            tree.points[other, tree.fixed + candidate],
        )
        distances[candidate] += 1.0 - _similarity(value, opposite, opposite)


@kernel
def _look_for_opponents(tree: _KdTree, queries: Columns, freed: Matrix[np.bool_], distances: Reals) -> int:
    """Flag the candidates that free each query of all opponents. Returns how many queries are done.

    `alive[:count]` are the candidates that have parted the query from every opponent met so far. A node
    is skipped only if none of them could fail in it.
    """
    leaves, work = len(tree.edges) - 1, 0
    stack, alive = np.empty(64, np.int64), np.empty(freed.shape[1], np.int64)
    for done in range(len(freed)):
        if work > _SLICE:
            return done
        query, count, has_met = queries[done], len(alive), False
        for candidate in range(count):
            alive[candidate] = tree.fixed + candidate
        top = stack[0] = 1
        while top and count:
            top -= 1
            node, work = stack[top], work + tree.fixed
            if not _may_hold_opponent(tree, query, node, alive, count):
                continue
            if node < leaves:
                stack[top], stack[top + 1], top = 2 * node + 1, 2 * node, top + 2
                continue
            for other in range(tree.edges[node - leaves], tree.edges[node - leaves + 1]):
                product, work = _product(tree, query, tree.points, tree.points, other), work + tree.fixed
                if product >= tree.threshold:
                    if not has_met:
                        _add_distances(tree, query, other, distances)
                    work, has_met = work + count, True
                    count = _drop_failing(tree, query, other, product, alive, count)
        for index in range(count):
            freed[done, alive[index] - tree.fixed] = True
    return len(freed)
