"""Finding the close pairs of opposed rows, without holding or comparing all pairs.

The rows are split on one column after another until they fit a tile, as in a k-d tree. A query is a row
whose close rows are wanted. It descends into each part that may still hold one. An anchor is a row that must
be told from every opposed row.
"""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.relations.equality.rows import Rows
from reducts.relations.relation import subset_of
from reducts.relations.tolerance.intervals import (
    Closeness,
    Intervals,
    Likeness,
    Tile,
    compare,
    intervals_of,
    tabulate,
)
from reducts.support.arrays import Codes, Flags, Positions

_TILE = 4096  # rows, at most
_MOST_TABULATED = 1 << 23  # cells of a tile; further columns are left to the verification of each pair
_EFFORT_PER_TILE = 400  # of comparing one query with a tile
_MANY_WILDCARDS = 0.1  # as a share of the cells
_BATCH = 1 << 15  # pairs handed over at a time, about
_FIRST_SAMPLE = 1024  # rows among which pairs are looked for first
_WORTH_HASHING = 64  # With this many columns, hashing first pays even for a single tile.
_SPLIT_SAMPLE = 128  # rows by which a column to split on is chosen


class _Node(NamedTuple):
    rows: Positions
    queries: Positions
    apart: NDArray[np.uint64]  # for each query, the items known to tell it from all these rows, modulo 64


class Neighbours:
    """Rows that agree on all attributes and on the outcome, merged, in order of outcome."""

    def __init__(self, codes: Codes, outcomes: Positions, likeness: Likeness, equal: Rows) -> None:
        keys = outcomes.astype(np.int64) * equal.size + equal.merged
        _, self.first, self.merged, self.weights = np.unique_all(keys)
        self.size, self.width = len(self.first), codes.shape[1]
        self.indices = np.arange(self.size, dtype=np.int32)
        self.cells = intervals_of(codes.take(self.first, axis=0), outcomes[self.first], likeness)
        self._equal = equal
        self.everyone = np.ones(self.size, np.bool_)
        tiles = self.size // _TILE  # A row visits nearly all of them if cuts cannot part wildcards.
        has_wildcards = tiles > 0 and (self.cells.high == self.cells.top).mean() > _MANY_WILDCARDS
        self.effort_per_row = _EFFORT_PER_TILE * (1 + (tiles if has_wildcards else isqrt(2 * tiles)))

    def opposed_closely(self, close: Closeness, queries: Positions) -> Flags:
        """For each merged row, whether it is a query that is close to an opposed row."""
        found = np.zeros(self.size, np.bool_)
        narrowed = self._narrowed(self.cells, close, self.indices, queries)
        for rows, waiting in _tiles(self.cells, close, *narrowed, both_ways=True, leave=found):
            for pairs in _compare(self.cells, close, rows, waiting, self.everyone, True, 1):
                found[pairs[:, 0]] = True
        return found

    def neighbourhoods(self, close: Closeness, queries: Positions) -> Iterator[Positions]:
        """Batches of the queries paired with every other close row, whatever its outcome."""
        cells = self.cells._replace(outcome_low=self.indices, outcome_high=self.indices)
        narrowed = self._narrowed(cells, close, self.indices, queries)
        for rows, waiting in _tiles(cells, close, *narrowed, both_ways=True):
            yield from _compare(cells, close, rows, waiting, self.everyone, True, len(rows))

    def pairs(self, close: Closeness, is_anchor: Flags, step: int = 1, most: int = 0) -> Iterator[Positions]:
        """Batches of close, opposed pairs that hold an anchor, each pair once, among every `step`th row.

        With `most`, each row takes only its share of so many pairs from a tile.
        """
        sample = np.ascontiguousarray(self.indices[::step])
        narrowed = self._narrowed(self.cells, close, sample, sample)
        for rows, queries in _tiles(self.cells, close, *narrowed, both_ways=False):
            most_each = min(len(rows), 1 + most // len(queries)) if most else len(rows)
            yield from _compare(self.cells, close, rows, queries, is_anchor, False, most_each)

    def some_pairs(self, close: Closeness, is_anchor: Flags, most: int) -> Iterator[Positions]:
        """About `most` of those pairs, from all over the table; none only if there are none.

        While close pairs abound, a small sample of the rows holds enough of them.
        """
        step, count = max(1, self.size // max(_FIRST_SAMPLE, 2 * isqrt(most))), 0
        while True:
            for pairs in self.pairs(close, is_anchor, step, most):
                yield pairs
                count += len(pairs)
                if count >= most:
                    return
            if step == 1 or 8 * count >= most:
                return
            step = max(1, step // 4)

    @cached_property
    def _is_exact(self) -> Flags:
        """For each column, whether only equal cells are alike."""
        return (self.cells.low == self.cells.high).all(axis=0)

    def _narrowed(
        self, cells: Intervals, close: Closeness, rows: Positions, queries: Positions
    ) -> tuple[Positions, Positions]:
        """The rows and the queries in the blocks that hold a query and two outcomes.

        Rows that are alike on all columns are equal on the exact ones, and hashing finds those blocks far
        sooner than a wide tile, or many tiles, are tabulated.
        """
        if close.distance > 1 or (len(close.columns) < _WORTH_HASHING and len(rows) <= _TILE):
            return rows, queries
        if not (exact := subset_of(close.columns, self.width) & self._is_exact).any():
            return rows, queries
        blocks, outcomes = self._equal.blocks(exact)[self.first], cells.outcome_low[rows]
        lowest, highest = np.full(self.size, outcomes.max()), np.zeros(self.size, outcomes.dtype)
        np.minimum.at(lowest, blocks[rows], outcomes)
        np.maximum.at(highest, blocks[rows], outcomes)
        has_query = np.bincount(blocks[queries], minlength=self.size) > 0
        is_open = ((lowest < highest) & has_query)[blocks]
        return rows[is_open[rows]], queries[is_open[queries]]


def _compare(
    cells: Intervals,
    close: Closeness,
    rows: Positions,
    queries: Positions,
    is_anchor: Flags,
    both_ways: bool,
    most_each: int,
) -> Iterator[Positions]:
    tile = Tile(rows, *tabulate(cells, close.columns[: _MOST_TABULATED // len(rows)], rows, is_anchor))
    while len(queries):
        pairs = np.empty((min(len(queries) * most_each, _BATCH + most_each), 2), np.int32)
        done, count = compare(cells, close, tile, queries, is_anchor, both_ways, most_each, pairs)
        queries = queries[done:]
        if count:
            yield pairs[:count]


def _tiles(
    cells: Intervals,
    close: Closeness,
    rows: Positions,
    queries: Positions,
    both_ways: bool,
    leave: Flags | None = None,
) -> Iterator[tuple[Positions, Positions]]:
    """Parts of the rows, each with the queries that may be close to one, less those flagged in `leave`."""
    pending = [_Node(rows, queries, np.zeros(len(queries), np.uint64))] if len(queries) else []
    while pending:
        rows, queries, apart = pending.pop()
        opposed = cells.outcome_high[queries] < cells.outcome_low[rows[-1]]
        if both_ways:
            opposed |= cells.outcome_low[queries] > cells.outcome_high[rows[0]]
        if leave is not None:
            opposed &= ~leave[queries]
        if not len(queries := queries[opposed]):
            continue
        if len(rows) <= _TILE:
            yield rows, queries
        else:
            pending += _split(cells, close, _Node(rows, queries, apart[opposed]))


def _split(cells: Intervals, close: Closeness, node: _Node) -> list[_Node]:
    """The rows below and above a cut, and those with a wildcard; failing that, two halves by outcome."""
    rows, queries, apart = node
    if (best := _best_cut(cells, close, node)) is None:
        return [_Node(half, queries, apart) for half in np.array_split(rows, 2)]
    place, cut = best
    lows, highs = cells.low[:, close.columns[place]], cells.high[:, close.columns[place]]
    low, high, query_low, query_high = lows[rows], highs[rows], lows[queries], highs[queries]
    wild, item = high == cells.top, np.uint64(1 << int(close.items[place]) % 64)
    parts = [_Node(rows[wild], queries, apart)] if wild.any() else []
    for side in (~wild & (low <= cut), low > cut):
        side = side.nonzero()[0]
        misses = (query_low > high[side].max()) | (query_high < low[side].min())
        known = apart | misses * item
        near = (np.bitwise_count(known) < min(close.distance, 65)).nonzero()[0]
        parts.append(_Node(rows[side], queries[near], known[near]))
    return parts


def _best_cut(cells: Intervals, close: Closeness, node: _Node) -> tuple[int, int] | None:
    """The place of the column whose mean parts most queries from most rows, by a sample, and that mean."""
    if not len(close.columns):
        return None
    rows = node.rows[:: 1 + len(node.rows) // _SPLIT_SAMPLE, None]
    some = slice(None, None, 1 + len(node.queries) // _SPLIT_SAMPLE)
    low, high = cells.low[rows, close.columns], cells.high[rows, close.columns]
    known = high != cells.top
    cuts = low.sum(axis=0) // np.maximum(1, known.sum(axis=0, dtype=np.uint64))
    left, right = known & (low <= cuts), low > cuts

    queries = node.queries[some, None]
    is_new = node.apart[some, None] >> (close.items % 64).astype(np.uint64) & 1 == 0
    above_left = is_new & (cells.low[queries, close.columns] > (high * left).max(axis=0))
    below_right = is_new & (cells.high[queries, close.columns] <= cuts)
    parted = left.sum(axis=0) * above_left.sum(axis=0) + right.sum(axis=0) * below_right.sum(axis=0)
    parted *= right.any(axis=0)
    place = int(parted.argmax())
    return (place, int(cuts[place])) if parted[place] else None
