"""Majority votes under a tolerance or with wildcards, where each row has its own set of alike rows.

A further attribute can take a row's supporters away and leave its opponents, so errors may rise as well as
fall. A proof must then score every cheaper subset, and each score compares all pairs of rows.
"""

import numpy as np

from reducts.kernels.jit import kernel
from reducts.relations.grouped import GroupedRows
from reducts.relations.intervals import Ends
from reducts.relations.measures import Vote, WeighedRows
from reducts.relations.relation import Attributes, Relation, Subset
from reducts.relations.tolerant import TolerantRows
from reducts.support.arrays import Flags, Integers

MOST_ROWS = 20_000  # distinct rows that a `NeighbourVote` accepts
_COLUMNS_PER_SUBSET = 5  # a typical size, to estimate the effort of a score


class NeighbourVote(Vote):
    """Votes under a tolerance or with wildcards, where each row has its own set of alike rows.

    A further attribute can take a row's supporters away and leave its opponents, so errors may rise as well
    as fall. A proof must then score every cheaper subset, and each score compares all pairs of rows.

    `rows` must merge and order the rows as `weighed` does.
    """

    is_monotone = False

    def __init__(self, weighed: WeighedRows, rows: TolerantRows) -> None:
        super().__init__(weighed)
        self._relation: Relation = GroupedRows(rows, weighed.grouping) if weighed.grouping else rows
        cells = rows.neighbours.cells
        self._low, self._high = np.ascontiguousarray(cells.low.T), np.ascontiguousarray(cells.high.T)
        self._starts = np.flatnonzero(np.diff(weighed.classes, prepend=-1, append=-1))
        self.effort = 10_000 + rows.size * (200 + rows.size * _COLUMNS_PER_SUBSET // 8)
        self.full = int(weighed.weights @ self._right(np.ones(rows.width, np.bool_)))

    def kept(self, subsets: Flags) -> Integers:
        weighed = self._rows
        subsets = weighed.grouping.attributes(subsets) if weighed.grouping else subsets
        return np.array([weighed.weights @ self._right(subset) for subset in subsets], np.int64)

    def grow(self, start: Subset, costs: Integers) -> Attributes:
        """Those that keep the decided rows, then all others, since the undecided rows vote too."""
        first, rest = self._relation.grow(start, costs), ~start
        rest[first] = False
        return np.append(first, rest.nonzero()[0])

    def wrong(self, attributes: Subset) -> Flags:
        return ~self._right(attributes)[self._rows.merged]

    def _right(self, attributes: Subset) -> Flags:
        return _win(self._low, self._high, attributes.nonzero()[0], self._starts, self._rows.weights)


@kernel
def _win(low: Ends, high: Ends, attributes: Attributes, starts: Integers, weights: Integers) -> Flags:
    """Whether each row's class wins among its alike rows, the first in a tie. `starts` bounds each class."""
    size = len(weights)
    right, alike = np.empty(size, np.bool_), np.empty(size, np.bool_)
    for row in range(size):
        for other in range(size):
            alike[other] = True
        for attribute in attributes:
            column, lowest, highest = np.uint64(attribute), low[attribute, row], high[attribute, row]
            voters = 0
            for other in range(size):
                alike[other] &= (low[column, other] <= highest) & (high[column, other] >= lowest)
                voters += alike[other]
            if voters == 1:  # Only the row itself is left.
                break
        heaviest = -1
        for label in range(len(starts) - 1):
            weight = 0
            for member in range(np.uint64(starts[label]), np.uint64(starts[label + 1])):
                weight += weights[member] if alike[member] else 0
            if weight > heaviest:
                heaviest, right[row] = weight, starts[label] <= row < starts[label + 1]
    return right
