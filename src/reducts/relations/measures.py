"""How much of a table a subset keeps, where it need not keep all: decided rows, or rows voted right."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from reducts.kernels.jit import kernel
from reducts.relations.equality import blocks
from reducts.relations.equality.rows import Rows
from reducts.relations.grouped import GroupedRows, Grouping
from reducts.relations.refining import Refiner
from reducts.relations.relation import Attributes, Relation, Subset
from reducts.relations.tolerance.intervals import Ends
from reducts.relations.tolerance.tolerant import TolerantRows
from reducts.support.arrays import Codes, Flags, Integers, Matrix, Positions

MOST_ROWS = 20_000  # distinct rows that a `NeighbourVote` accepts
_COLUMNS_PER_SUBSET = 5  # a typical size, to estimate the effort of a score


class Measure(ABC):
    """A whole-numbered score of subsets, whose members are groups if there is a grouping."""

    total: int  # the weight of all rows
    full: int  # what all attributes keep
    effort: int  # of scoring one subset
    is_monotone = True  # no attribute ever lowers the score

    @abstractmethod
    def kept(self, subsets: Flags) -> Integers:
        """The score of each line of a matrix."""

    @abstractmethod
    def grow(self, start: Subset, costs: Integers) -> Attributes:
        """Attributes with which `start` keeps as much as all do, in the order of a greedy choice."""

    @cached_property
    def refiner(self) -> Refiner | None:
        """The quicker way to score many extensions of one subset, where there is one."""
        return None


class WeighedRows:
    """Rows that agree on all attributes and on the class, merged, in order of class."""

    def __init__(
        self,
        codes: Codes,
        decisions: Positions,
        equal: Rows,
        weights: Integers | None,
        grouping: Grouping | None,
    ) -> None:
        self.codes, self.equal, self.grouping = codes, equal, grouping
        keys = decisions.astype(np.int64) * equal.size + equal.merged
        _, self.first, self.merged, self.weights = np.unique_all(keys)
        self.classes = decisions[self.first].astype(np.int32)
        if weights is not None:
            self.weights[:] = 0
            np.add.at(self.weights, self.merged, weights)

    def refiner(self, by_majority: bool) -> Refiner | None:
        codes = self.codes.take(self.first, axis=0)
        if self.grouping:
            codes = np.column_stack([_combined(codes, group) for group in self.grouping.groups])
        return Refiner.if_faster(codes, self.classes, self.weights, by_majority)


def _combined(codes: Codes, attributes: list[int]) -> Codes:
    """One code for each combination of values that occurs."""
    combined = codes[:, attributes[0]].astype(np.int64)
    for attribute in attributes[1:]:
        combined = np.unique_inverse(combined << 32 | codes[:, attribute]).inverse_indices
    return combined.astype(np.uint32)


class DecidedRows(Measure):
    """The size of the positive region. `codes` and `decisions` are those of the relation."""

    def __init__(self, rows: Relation, codes: Codes, decisions: Positions | None) -> None:
        self._rows, self._codes, self._decisions = rows, codes, decisions
        self.total, self.full = len(codes), rows.full_positive
        self.effort = 300 + 3 * rows.width + 2 * rows.effort_per_row * rows.size

    def kept(self, subsets: Flags) -> Integers:
        return self._rows.positive_counts(subsets)

    def grow(self, start: Subset, costs: Integers) -> Attributes:
        return self._rows.grow(start, costs)

    @cached_property
    def refiner(self) -> Refiner | None:
        rows, grouping = self._rows, None
        if isinstance(rows, GroupedRows):
            grouping, rows = rows.grouping, rows.rows
        if not isinstance(rows, Rows) or self._decisions is None:
            return None
        return WeighedRows(self._codes, self._decisions, rows, None, grouping).refiner(by_majority=False)


class Vote(Measure):
    """The weight of the rows whose class wins the vote among the rows that are alike to them."""

    def __init__(self, rows: WeighedRows) -> None:
        self._rows, self.total = rows, int(rows.weights.sum())

    def weight_of(self, flags: Flags) -> int:
        """The weight of the flagged input rows. Equal rows of one class must have the same flag."""
        return int(self._rows.weights @ flags[self._rows.first])

    @abstractmethod
    def wrong(self, attributes: Subset) -> Flags:
        """For each input row, whether it loses its vote. Of tied classes, the first wins."""

    def needs_a_reduct(self, wanted: int) -> bool:
        """Whether a subset keeps so much exactly when it decides every row."""
        return False


class BlockVote(Vote):
    """Votes within blocks. Splitting a block never adds errors, since each part could keep its winner."""

    def __init__(self, rows: WeighedRows) -> None:
        super().__init__(rows)
        equal = rows.equal
        self._members = equal.merged[rows.first]
        self.effort = 600 + 3 * equal.width + len(rows.first) * (12 + equal.width // 32)
        self._winners = self._winners_by(equal.merged)
        self.full = int(rows.weights @ (self._winners[rows.first] == rows.classes))

    def kept(self, subsets: Flags) -> Integers:
        rows = self._rows
        subsets = np.ascontiguousarray(rows.grouping.attributes(subsets) if rows.grouping else subsets)
        return _majorities(rows.equal.packed, subsets, self._members, rows.classes, rows.weights)

    def grow(self, start: Subset, costs: Integers) -> Attributes:
        """Blocks that have the same winner can be merged without an error more."""
        rows = self._rows
        agreed: Relation = (
            rows.equal if len(rows.first) == rows.equal.size else Rows(rows.codes, self._winners)
        )
        return (GroupedRows(agreed, rows.grouping) if rows.grouping else agreed).grow(start, costs)

    def wrong(self, attributes: Subset) -> Flags:
        rows = self._rows
        return self._winners_by(rows.equal.blocks(attributes)) != rows.classes[rows.merged]

    def needs_a_reduct(self, wanted: int) -> bool:
        return self.full == self.total and self.total - wanted < int(self._rows.weights.min())

    def _winners_by(self, partition: Positions) -> Positions:
        """For each input row, the heaviest class of its block."""
        rows = self._rows
        return _winners(partition[rows.first], rows.classes, rows.weights)[partition]

    @cached_property
    def refiner(self) -> Refiner | None:
        return self._rows.refiner(by_majority=True)


@kernel
def _winners(partition: Positions, classes: Positions, weights: Integers) -> Positions:
    """Each block's heaviest class. Rows come in order of class, so one tally for each block is enough."""
    latest, winners = np.full(len(partition), -1, np.int32), np.empty(len(partition), np.int32)
    tally, heaviest = np.zeros(len(partition), np.int64), np.full(len(partition), -1, np.int64)
    for row in range(len(partition)):
        block = partition[row]
        tally[block] = weights[row] + (tally[block] if latest[block] == classes[row] else 0)
        latest[block] = classes[row]
        if tally[block] > heaviest[block]:
            heaviest[block], winners[block] = tally[block], classes[row]
    return winners


@kernel
def _majorities(
    packed: blocks.Packed,
    subsets: Matrix[np.bool_],
    members: Positions,
    classes: Positions,
    weights: Integers,
) -> Integers:
    """For each subset, the summed weight of each block's heaviest class. Rows come in order of class.

    Up to each row, `tally` holds the weight of its class in its block, and `heaviest` that of any class.
    """
    totals = np.zeros(len(subsets), np.int64)
    tally, heaviest = np.empty(len(members), np.int64), np.empty(len(members), np.int64)
    for index in range(len(subsets)):
        previous, total = blocks.link(packed, subsets[index], members, np.int64(-1))[0], 0
        for row in range(len(members)):
            tally[row] = heaviest[row] = 0
            before = np.uint32(row if previous[row] < 0 else previous[row])
            so_far = heaviest[before]
            tally[row] = weights[row] + tally[before] * (classes[before] == classes[row])
            heaviest[row] = max(so_far, tally[row])
            total += heaviest[row] - so_far
        totals[index] = total
    return totals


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
