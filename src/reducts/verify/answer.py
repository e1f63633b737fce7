"""The check of an answer. An *item* is what is selected and paid for: a group, or a column on its own."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reducts.verify import VerificationError
from reducts.verify.rows import CodedRows, Integers


class Checker:
    """Two rows are *opposed* if the ranges from `low` to `high` of their outcomes do not meet.

    A row is *decided* if some column tells it from each opposed row. Opposed rows of which one is decided
    (with `every_pair`, any) must differ in `distance` selected items, or in all the items that they can.
    """

    def __init__(
        self, table: CodedRows, low: Integers, high: Integers, items: list[list[int]], distance: int
    ) -> None:
        self.table, self.items, self.distance = table, items, distance
        self.low, self.high = low.copy(), high.copy()
        self.binding = np.ones(len(low), np.bool_)  # rows that must be told from each opposed row

    def confirm_valid(self, selected: list[int], every_pair: bool) -> None:
        """This also finds the decided rows, so it comes before `conflicts`."""
        table, rows, everything = self.table, np.arange(len(self.low)), range(self.table.codes.shape[1])
        if self.distance == 1:  # Most rows are settled here, and never compared in pairs.
            rows = rows[self._is_mixed(rows, table.blocks(rows, table.exact(self._columns(selected))))]
        twins = table.blocks(rows, everything)
        _, first, copies = np.unique(twins << 32 | self.low[rows], return_index=True, return_inverse=True)
        distinct, undecided = np.sort(rows[first]), np.zeros(len(self.low), np.bool_)
        undecided[rows] = self._is_mixed(rows, twins)
        if table.tolerances or table.wildcards:
            for pairs in self._close(distinct, [*dict.fromkeys([*self._columns(selected), *everything])]):
                undecided[pairs] = True
            undecided[rows] = undecided[rows[first]][copies]
        self.binding = ~undecided | every_pair
        # A pair that differs in fewer than `distance` items is alike in the whole of one of so many parts.
        for part in range(min(self.distance, len(selected) + 1)):
            for pairs in self._close(distinct, self._columns(selected[part :: self.distance])):
                pairs = pairs[:, self.binding[pairs].any(axis=0)]
                pairs = pairs[:, self._differ(pairs, selected).sum(axis=1) < self.distance]
                if self._differ(pairs, sorted(set(range(len(self.items))) - set(selected))).any():
                    raise VerificationError("its columns confuse two rows that must be told apart")
        # From here on an undecided row stands for its twins too, and is opposed to whatever they are.
        some, (low, high) = undecided[rows], self._extremes(rows, twins)
        self.low[rows[some]], self.high[rows[some]] = low[some], high[some]

    def conflicts(self, pairs: Integers) -> NDArray[np.bool_]:
        """Pairs by items: which tell each pair apart. The pairs may come from anywhere, so are checked."""
        if not (self._are_opposed(pairs) & self.binding[pairs].any(axis=0)).all():
            raise VerificationError("it rests on two rows that need not be told apart")
        return self._differ(pairs, list(range(len(self.items))))

    def confirm_needed(self, selected: list[int], required: list[int], pairs: Integers) -> None:
        """Each selected item must be required, or be one that some of the pairs cannot do without."""
        hits = self.conflicts(pairs)[:, selected]
        if not (hits[hits.sum(axis=1) <= self.distance].any(axis=0) | np.isin(selected, required)).all():
            raise VerificationError("it holds a spare column or group")

    def _columns(self, items: list[int]) -> list[int]:
        return [column for item in items for column in self.items[item]]

    def _differ(self, pairs: Integers, items: list[int]) -> NDArray[np.bool_]:
        starts = np.cumsum([0, *(len(self.items[item]) for item in items)])[:-1]
        return np.logical_or.reduceat(self.table.differ(pairs, self._columns(items)), starts, axis=1)

    def _are_opposed(self, pairs: Integers) -> NDArray[np.bool_]:
        return (self.low[pairs] > self.high[pairs[::-1]]).any(axis=0)

    def _extremes(self, rows: Integers, block: Integers) -> tuple[Integers, Integers]:
        """For each row, the highest `low` and the lowest `high` of its block."""
        low, high = np.full((2, 2 * len(rows)), [[0], [np.iinfo(self.low.dtype).max]], self.low.dtype)
        np.maximum.at(low, block, self.low[rows])
        np.minimum.at(high, block, self.high[rows])
        return low[block], high[block]

    def _is_mixed(self, rows: Integers, block: Integers) -> NDArray[np.bool_]:
        """Whether each row's block holds a row that is opposed to it."""
        low, high = self._extremes(rows, block)
        return (low > self.high[rows]) | (high < self.low[rows])

    def _close(self, rows: Integers, columns: list[int]) -> Iterator[Integers]:
        """Batches of the opposed pairs that are alike in all these columns, from blocks that bind."""
        block = self.table.blocks(rows, self.table.exact(columns))
        matters = self._is_mixed(rows, block) & np.isin(block, block[self.binding[rows]])
        for pairs in self.table.near(rows[matters], block[matters], columns):
            pairs, done = pairs[:, self._are_opposed(pairs)], 0
            while done < len(columns) and pairs.size:  # The first few columns rule out most pairs.
                pairs = pairs[:, ~self.table.differ(pairs, columns[done : 2 * done + 2]).any(axis=1)]
                done = 2 * done + 2
            if pairs.size:
                yield pairs
