"""Shrinking a hitting-set problem without changing its least cost."""

import numpy as np
from numpy.typing import NDArray

from reducts.relations.conflicts import smallest, to_bits, to_flags
from reducts.relations.relation import Conflicts, Subset
from reducts.support.jit import count_bits, kernel, lowest_bit

_RIVALS_TRIED = 128


class Simplified:
    """Conflicts over the attributes still in question, which are renumbered: cheap and frequent first.

    An attribute is dropped when one that costs no more lies in all its conflicts, and forced when it
    is all that is left of a conflict.
    """

    def __init__(self, conflicts: Conflicts, costs: NDArray[np.int64], forced: Subset) -> None:
        self.forced = forced.copy()
        self._stand_ins = np.arange(len(costs))  # itself while in question; -1 if in no conflict
        changed = True
        while changed:
            conflicts, counts, changed = _drop_and_force(conflicts, costs, self.forced, self._stand_ins)
            if changed:
                conflicts = smallest(conflicts, len(conflicts))
        self.forced_cost = int(costs @ self.forced)
        left = counts.nonzero()[0]
        self.attributes = left[np.lexsort((-counts[left], costs[left]))]
        self.costs = costs[self.attributes]
        self.conflicts = self._renumber(to_flags(conflicts, len(costs)))

    def _renumber(self, flags: NDArray[np.bool_]) -> Conflicts:
        return to_bits(flags.take(self.attributes, axis=-1))

    def subset(self, chosen: Conflicts) -> Subset:
        """The table's attributes that a renumbered choice stands for, forced ones included."""
        subset = self.forced.copy()
        subset[self.attributes] = to_flags(chosen, len(self.attributes))
        return subset

    def extend(self, conflicts: Conflicts) -> bool:
        """Take in more conflicts, unless one of them shows that an attribute was wrongly dropped."""
        flags = to_flags(conflicts, len(self.forced))
        if (flags & ~(flags[:, self._stand_ins] & (self._stand_ins >= 0))).any():
            return False
        self.conflicts = np.concatenate((self.conflicts, self._renumber(flags[~(flags @ self.forced)])))
        return True


@kernel
def _drop_and_force(
    conflicts: Conflicts, costs: NDArray[np.int64], forced: Subset, stand_ins: NDArray[np.int64]
) -> tuple[Conflicts, NDArray[np.int64], bool]:
    """One pass. Returns the conflicts left, how many held each attribute, and whether anything changed."""
    (total, words), width, one = conflicts.shape, len(costs), np.uint64(1)
    holders = np.zeros((width, (total + 63) // 64), np.uint64)  # for each attribute, its conflicts
    counts, earliest = np.zeros(width, np.int64), np.zeros(width, np.int64)
    for index in range(total - 1, -1, -1):
        for word in range(words):
            members = conflicts[index, word]
            while members:
                member = 64 * word + lowest_bit(members)
                members &= members - one
                holders[member, index >> 6] |= one << np.uint64(index & 63)
                counts[member] += 1
                earliest[member] = index

    alive, changed = np.zeros(words, np.uint64), False
    for word in range(words):
        alive[word] = ~np.uint64(0)
    for attribute in range(width):
        if not counts[attribute] and stand_ins[attribute] == attribute:
            stand_ins[attribute] = -1
        tried = 0
        for word in range(words if counts[attribute] and not forced[attribute] else 0):
            rivals = conflicts[earliest[attribute], word] & alive[word]
            while rivals and tried < _RIVALS_TRIED:
                rival, tried = 64 * word + lowest_bit(rivals), tried + 1
                rivals &= rivals - one
                if rival == attribute or costs[rival] > costs[attribute] or counts[rival] < counts[attribute]:
                    continue
                part = 0
                while part < holders.shape[1] and not holders[attribute, part] & ~holders[rival, part]:
                    part += 1
                if part == holders.shape[1]:
                    stand_ins[attribute], tried, changed = rival, _RIVALS_TRIED, True
                    alive[attribute >> 6] ^= one << np.uint64(attribute & 63)

    left = np.empty((total, words), np.uint64)
    for index in range(total):
        size, last = 0, 0
        for word in range(words):
            left[index, word] = conflicts[index, word] & alive[word]
            size += count_bits(left[index, word])
            last = 64 * word + lowest_bit(left[index, word]) if left[index, word] else last
        forced[last] |= size == 1
    hit, count = np.zeros(holders.shape[1], np.uint64), 0
    for attribute in range(width):
        for part in range(len(hit) if forced[attribute] else 0):
            hit[part] |= holders[attribute, part]
    for index in range(total):
        for word in range(words):
            left[count, word] = left[index, word]
        count += not hit[index >> 6] >> np.uint64(index & 63) & one
    return left[:count], counts, changed or count < total
