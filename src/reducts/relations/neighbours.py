"""Finding the close pairs of opposed rows, without holding or comparing all pairs.

The rows are split on one column after another until they fit a tile, as in a k-d tree. An asker follows
them into each part that may still hold a close row.
"""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.relations.intervals import Intervals, Likeness, intervals_of
from reducts.relations.relation import subset_of
from reducts.relations.rows import Rows
from reducts.relations.tiles import Closeness, Tile, compare, tabulate
from reducts.support.arrays import Codes, Flags, Positions

_TILE = 4096  # rows, at most
_MOST_TABULATED = 1 << 23  # cells of a tile; further columns are left to the verification of each pair
_EFFORT_A_TILE = 400  # of one asker
_MANY_WILDCARDS = 0.1  # of the cells
_BATCH = 1 << 15  # pairs handed over at a time, about
_FIRST_SAMPLE = 1024  # rows among which pairs are looked for first
_WORTH_HASHING = 64  # columns of a single tile
_SPLIT_SAMPLE = 128  # rows by which a column to split on is chosen


class _Node(NamedTuple):
    rows: Positions
    askers: Positions
    apart: NDArray[np.uint64]  # for each asker, the units known to tell it from all these rows, modulo 64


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
        self.effort_a_row = _EFFORT_A_TILE * (1 + (tiles if has_wildcards else isqrt(2 * tiles)))

    def opposed_closely(self, close: Closeness, askers: Positions) -> Flags:
        """For each merged row, whether it is an asker that is close to an opposed row."""
        found = np.zeros(self.size, np.bool_)
        narrowed = self._narrowed(self.cells, close, self.indices, askers)
        for rows, waiting in _tiles(self.cells, close, *narrowed, both_ways=True, leave=found):
            for pairs in _compare(self.cells, close, rows, waiting, self.everyone, True, 1):
                found[pairs[:, 0]] = True
        return found

    def neighbourhoods(self, close: Closeness, askers: Positions) -> Iterator[Positions]:
        """Batches of the askers paired with every other close row, whatever its outcome."""
        cells = self.cells._replace(outcome_low=self.indices, outcome_high=self.indices)
        narrowed = self._narrowed(cells, close, self.indices, askers)
        for rows, waiting in _tiles(cells, close, *narrowed, both_ways=True):
            yield from _compare(cells, close, rows, waiting, self.everyone, True, len(rows))

    def pairs(self, close: Closeness, is_anchor: Flags, step: int = 1, most: int = 0) -> Iterator[Positions]:
        """Batches of close, opposed pairs that hold an anchor, each pair once, among every `step`th row.

        With `most`, each row takes only its share of so many pairs from a tile.
        """
        sample = np.ascontiguousarray(self.indices[::step])
        narrowed = self._narrowed(self.cells, close, sample, sample)
        for rows, askers in _tiles(self.cells, close, *narrowed, both_ways=False):
            most_each = min(len(rows), 1 + most // len(askers)) if most else len(rows)
            yield from _compare(self.cells, close, rows, askers, is_anchor, False, most_each)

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
        self, cells: Intervals, close: Closeness, rows: Positions, askers: Positions
    ) -> tuple[Positions, Positions]:
        """The rows and the askers in the blocks that hold an asker and two outcomes.

        Rows that are alike on all columns are equal on the exact ones, and hashing finds those blocks far
        sooner than a wide tile, or many tiles, are tabulated.
        """
        if close.distance > 1 or (len(close.columns) < _WORTH_HASHING and len(rows) <= _TILE):
            return rows, askers
        if not (exact := subset_of(close.columns, self.width) & self._is_exact).any():
            return rows, askers
        blocks, outcomes = self._equal.blocks(exact)[self.first], cells.outcome_low[rows]
        lowest, highest = np.full(self.size, outcomes.max()), np.zeros(self.size, outcomes.dtype)
        np.minimum.at(lowest, blocks[rows], outcomes)
        np.maximum.at(highest, blocks[rows], outcomes)
        has_an_asker = np.bincount(blocks[askers], minlength=self.size) > 0
        is_open = ((lowest < highest) & has_an_asker)[blocks]
        return rows[is_open[rows]], askers[is_open[askers]]


def _compare(
    cells: Intervals,
    close: Closeness,
    rows: Positions,
    askers: Positions,
    is_anchor: Flags,
    both_ways: bool,
    most_each: int,
) -> Iterator[Positions]:
    tile = Tile(rows, *tabulate(cells, close.columns[: _MOST_TABULATED // len(rows)], rows, is_anchor))
    while len(askers):
        pairs = np.empty((min(len(askers) * most_each, _BATCH + most_each), 2), np.int32)
        done, count = compare(cells, close, tile, askers, is_anchor, both_ways, most_each, pairs)
        askers = askers[done:]
        if count:
            yield pairs[:count]


def _tiles(
    cells: Intervals,
    close: Closeness,
    rows: Positions,
    askers: Positions,
    both_ways: bool,
    leave: Flags | None = None,
) -> Iterator[tuple[Positions, Positions]]:
    """Parts of the rows, each with the askers that may be close to one. Those flagged in `leave` drop out."""
    pending = [_Node(rows, askers, np.zeros(len(askers), np.uint64))] if len(askers) else []
    while pending:
        rows, askers, apart = pending.pop()
        opposed = cells.outcome_high[askers] < cells.outcome_low[rows[-1]]
        if both_ways:
            opposed |= cells.outcome_low[askers] > cells.outcome_high[rows[0]]
        if leave is not None:
            opposed &= ~leave[askers]
        if not len(askers := askers[opposed]):
            continue
        if len(rows) <= _TILE:
            yield rows, askers
        else:
            pending += _split(cells, close, _Node(rows, askers, apart[opposed]))


def _split(cells: Intervals, close: Closeness, node: _Node) -> list[_Node]:
    """The rows below and above a cut, and those with a wildcard; failing that, two halves by outcome."""
    rows, askers, apart = node
    if (best := _best_cut(cells, close, node)) is None:
        return [_Node(half, askers, apart) for half in np.array_split(rows, 2)]
    place, cut = best
    lows, highs = cells.low[:, close.columns[place]], cells.high[:, close.columns[place]]
    low, high, asker_low, asker_high = lows[rows], highs[rows], lows[askers], highs[askers]
    wild, unit = high == cells.top, np.uint64(1 << int(close.units[place]) % 64)
    parts = [_Node(rows[wild], askers, apart)] if wild.any() else []
    for side in (~wild & (low <= cut), low > cut):
        side = side.nonzero()[0]
        misses = (asker_low > high[side].max()) | (asker_high < low[side].min())
        known = apart | misses * unit
        near = (np.bitwise_count(known) < min(close.distance, 65)).nonzero()[0]
        parts.append(_Node(rows[side], askers[near], known[near]))
    return parts


def _best_cut(cells: Intervals, close: Closeness, node: _Node) -> tuple[int, int] | None:
    """The place of the column whose mean parts most askers from most rows, by a sample, and that mean."""
    if not len(close.columns):
        return None
    rows = node.rows[:: 1 + len(node.rows) // _SPLIT_SAMPLE, None]
    some = slice(None, None, 1 + len(node.askers) // _SPLIT_SAMPLE)
    low, high = cells.low[rows, close.columns], cells.high[rows, close.columns]
    known = high != cells.top
    cuts = low.sum(axis=0) // np.maximum(1, known.sum(axis=0, dtype=np.uint64))
    left, right = known & (low <= cuts), low > cuts

    askers = node.askers[some, None]
    news = node.apart[some, None] >> (close.units % 64).astype(np.uint64) & 1 == 0
    above_left = news & (cells.low[askers, close.columns] > (high * left).max(axis=0))
    below_right = news & (cells.high[askers, close.columns] <= cuts)
    parted = left.sum(axis=0) * above_left.sum(axis=0) + right.sum(axis=0) * below_right.sum(axis=0)
    parted *= right.any(axis=0)
    place = int(parted.argmax())
    return (place, int(cuts[place])) if parted[place] else None
