"""The sizes of tolerance classes in an incomplete table, for entropies, without comparing all pairs.

A missing cell matches any value, and a row's tolerance class holds the rows that match it.

Two lists of rows, the queries and the others, are split on one column after another. Queries with a value
go on with the others that have it, queries with any value go on with the others that lack one, and
queries without one go on with everybody. Each matching pair therefore ends in exactly one group.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reducts.relations.matching import ColumnCodes, add_matches, add_pairs, matching_groups
from reducts.relations.relation import Attributes, Subset
from reducts.relations.tolerant import IncompleteRows, alike_on
from reducts.support.arrays import Codes, Positions

type Sizes = NDArray[np.int64]  # candidates by rows

_CELLS_PER_SLICE = 1 << 21
_PROBES = 16  # queries by which the size of a class is estimated
_PAIRS_PER_MEMBER = 4  # Counting four pairs takes as long as counting one member of a group.


class WildcardRows(IncompleteRows):
    """Incomplete rows that also count their tolerance classes."""

    def __init__(
        self,
        codes: Codes,
        decisions: Positions,
        missing_codes: Sequence[int | None],
        every_pair: bool = False,
    ) -> None:
        super().__init__(codes, decisions, missing_codes, every_pair)
        self.indices, self.weights = self.neighbours.indices, self.neighbours.weights
        self.no_candidate = np.array([self.width])

    @cached_property
    def _cells(self) -> ColumnCodes:
        """With two more columns: a constant one, which stands for no candidate, and the decision."""
        low, high, decisions, _, top = self.neighbours.cells
        missing = max(self.size, int(low.max()) + 1, int(decisions[-1]) + 1)
        columns = np.zeros((self.width + 2, self.size), np.uint32)
        columns[: self.width], columns[-1] = np.where(high == top, np.uint32(missing), low).T, decisions
        return ColumnCodes(columns, missing)

    @cached_property
    def _missing_shares(self) -> NDArray[np.float64]:
        return (self._cells.columns[: self.width] == self._cells.missing).mean(axis=1)

    def undecided(self, subset: Subset, queries: Positions) -> Positions:
        """Those of the ascending merged rows `queries` whose tolerance class holds more than one decision."""
        return queries[self.neighbours.opposed_closely(alike_on(subset), queries)[queries]]

    def class_sizes(
        self, subset: Subset, queries: Positions, candidates: Attributes
    ) -> Iterator[tuple[Sizes, Sizes]]:
        """The sizes of the queries' tolerance classes, and of the parts that share their decision.

        Each line is for the subset with one candidate added; the lines come a few at a time.
        """
        count = self._count_by_pairs if self._has_small_classes(subset, queries) else self._count_by_groups
        places = np.empty(self.size, np.int32)
        places[queries] = self.indices[: len(queries)]
        step = 1 + _CELLS_PER_SLICE // (len(queries) + 1)
        for begin in range(0, len(candidates), step):
            some = candidates[begin : begin + step]
            sizes = np.zeros((2, len(some), len(queries)), np.int64)
            count(subset, queries, some, places, sizes)
            yield sizes[0], sizes[1]

    def _has_small_classes(self, subset: Subset, queries: Positions) -> bool:
        """Groups cost nothing for each pair, but each incomplete column nearly doubles their members."""
        shares = self._missing_shares[subset]
        if not shares.any():
            return False
        probes = queries[:: 1 + len(queries) // _PROBES].copy()
        pairs = sum(map(len, self.neighbours.neighbourhoods(alike_on(subset), probes)))
        doublings = np.log2(2 - shares[shares > 0]).sum()
        return bool(np.log2((1 + pairs) / (1 + len(probes)) / _PAIRS_PER_MEMBER) < doublings)

    def _count_by_pairs(
        self, subset: Subset, queries: Positions, candidates: Attributes, places: Positions, sizes: Sizes
    ) -> None:
        sizes += self.weights[queries]  # A row matches itself.
        for pairs in self.neighbours.neighbourhoods(alike_on(subset), queries):
            add_pairs(self._cells, pairs, candidates, self.weights, places, sizes)

    def _count_by_groups(
        self, subset: Subset, queries: Positions, candidates: Attributes, places: Positions, sizes: Sizes
    ) -> None:
        """Hashing settles the complete columns at once; the others follow, the fullest first."""
        cells, shares = self._cells, self._missing_shares
        blocks = self.equal.blocks(subset & (shares == 0))[self.neighbours.first]
        order = shares.argsort(kind="stable")
        order, tally = order[(subset & (shares > 0))[order]], np.zeros(cells.missing + 1, np.int64)
        for lines, columns in zip(sizes, (order, np.append(self.width + 1, order)), strict=True):
            for groups in matching_groups(cells, blocks, columns, queries):
                for candidate, sums in zip(candidates.tolist(), lines, strict=True):
                    add_matches(groups, cells, candidate, self.weights, places, tally, sums)
