"""Shrinking a multicover without changing its least cost."""

import numpy as np
from numpy.typing import NDArray

from reducts.exact.multicover_tree import MulticoverProblem
from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import kernel
from reducts.relations.bits import renumbered, sizes_of, to_bits, to_flags, transposed
from reducts.relations.conflicts import smallest
from reducts.relations.relation import Attributes, Conflicts, Subset
from reducts.support.arrays import Integers, Matrix, Words


class SimplifiedMulticover:
    """A smaller problem with the same least cost, from conflicts that each need `distance` hits.

    An attribute is dropped when enough others that cost no more lie in all its conflicts: a solution either
    has room for one of them in its place, or has them all and can do without it. A conflict that is left
    with no more members than it needs forces them.
    """

    def __init__(self, conflicts: Conflicts, distance: int, costs: NDArray[np.int64], forced: Subset) -> None:
        self.forced, self.attributes = forced.copy(), np.arange(len(costs))
        while True:
            width, taken = len(self.attributes), to_bits(self.forced[self.attributes])
            needs = distance - sizes_of(conflicts & taken)
            conflicts, needs = conflicts[needs > 0], needs[needs > 0]
            sizes = sizes_of(conflicts)
            if len(tight := conflicts[sizes == distance]):
                self.forced[self.attributes[to_flags(np.bitwise_or.reduce(tight), width)]] = True
                continue
            occurrences = transposed(conflicts, width)
            kept = _undominated(conflicts & ~taken, occurrences, needs, costs[self.attributes], taken)
            if kept.all():
                break
            self.attributes = self.attributes[kept]
            conflicts = smallest(transposed(occurrences[kept], len(conflicts)), len(conflicts))

        self.forced_cost = int(costs @ self.forced)
        left = (~self.forced[self.attributes]).nonzero()[0]
        left = left[np.lexsort((-sizes_of(occurrences)[left], costs[self.attributes[left]]))]
        self.attributes, order = self.attributes[left], sizes.argsort(kind="stable")
        conflicts = renumbered(conflicts[order], left)
        self.cover = MulticoverProblem(
            conflicts, needs[order], costs[self.attributes], transposed(conflicts, len(left))
        )

    def subset(self, picks: Attributes) -> Subset:
        """The attributes that a solution of `cover` stands for, forced ones included."""
        subset = self.forced.copy()
        subset[self.attributes[picks]] = True
        return subset


@kernel
def _undominated(
    conflicts: Conflicts, occurrences: Matrix[np.uint64], needs: Integers, costs: Integers, taken: Words
) -> NDArray[np.bool_]:
    """The attributes to keep. A dropped one dominates no other, so enough of several equal ones stay."""
    words, one = conflicts.shape[1], np.uint64(1)
    kept, alive, common = np.ones(len(costs), np.bool_), ~taken, np.empty(words, np.uint64)
    for attribute in range(len(costs) - 1, -1, -1):
        home, bit = attribute >> 6, one << np.uint64(attribute & 63)
        if taken[home] & bit:
            continue
        alive[home] ^= bit
        for word in range(words):
            common[word] = alive[word]
        most_needed, dominators = 0, len(costs)
        for part in range(occurrences.shape[1]):
            listed = occurrences[attribute, part]
            while listed and dominators >= most_needed:
                conflict, dominators = np.uint64(64 * part + lowest_bit(listed)), 0
                listed, most_needed = listed & listed - one, max(most_needed, needs[conflict])
                for word in range(words):
                    common[word] &= conflicts[conflict, word]
                    dominators += count_bits(common[word])
        for word in range(words if dominators >= most_needed else 0):
            while common[word] and most_needed:
                most_needed -= costs[64 * word + lowest_bit(common[word])] <= costs[attribute]
                common[word] &= common[word] - one
        kept[attribute] = most_needed > 0
        alive[home] |= bit * np.uint64(kept[attribute])
    return kept
