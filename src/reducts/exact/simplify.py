"""Shrinking a hitting-set problem without changing its least cost."""

import numpy as np

from reducts.exact import branch
from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import kernel, step
from reducts.relations.bits import (
    ALL,
    ONE,
    bit_of,
    is_inside,
    renumbered,
    size_of,
    smallest,
    to_flags,
    transposed,
)
from reducts.relations.relation import Attributes, Conflicts, Subset
from reducts.support.arrays import Integers, Words

_UNUSED = -1  # in place of the dominator of an attribute that lies in no conflict
_CONFLICTS_INTERSECTED = 12  # to find an attribute's rivals: the attributes that may dominate it
_RIVALS_TRIED = 512  # Giving up only keeps an attribute that could have been dropped.


class Narrowed:
    """Conflicts over the attributes still in question, which are numbered afresh from 0."""

    def __init__(self, conflicts: Conflicts, costs: Integers, forced: Subset, attributes: Attributes) -> None:
        self.forced, self.forced_cost = forced, int(costs @ forced)
        self.attributes, self.costs = attributes, costs[attributes]
        self.conflicts = renumbered(conflicts, attributes)

    def subset(self, chosen: Subset) -> Subset:
        """The table's attributes that a choice among these stands for, forced ones included."""
        subset = self.forced.copy()
        subset[self.attributes] = chosen
        return subset

    def subset_of_bits(self, chosen: Words) -> Subset:
        return self.subset(to_flags(chosen, len(self.attributes)))


class Simplified(Narrowed):
    """The attributes that are neither dominated nor forced: cheap and frequent ones first.

    An attribute is dominated when one that costs no more lies in all its conflicts, so that an answer
    can take that one instead. It is forced when it is all that is left of a conflict.
    """

    def __init__(self, conflicts: Conflicts, costs: Integers, forced: Subset) -> None:
        forced = forced.copy()
        self._dominators = np.arange(len(costs))  # An attribute that is kept is its own dominator.
        changed = True
        while changed:
            conflicts, counts, changed = _drop_and_force(conflicts, costs, forced, self._dominators)
        left = counts.nonzero()[0]
        super().__init__(conflicts, costs, forced, left[np.lexsort((-counts[left], costs[left]))])

    def explore(
        self, nodes: branch.Nodes, limit: int, effort: int, visits: int
    ) -> tuple[branch.Explored, Subset | None]:
        """`branch.explore`, with the limit and any hitting set found in terms of the table's attributes."""
        if limit < self.forced_cost:
            return branch.Explored(nodes[:0], False, 0, 0), None
        if not len(self.conflicts):
            return branch.Explored(nodes, True, 0, 0), self.forced
        explored = branch.explore(self.conflicts, self.costs, nodes, limit - self.forced_cost, effort, visits)
        return explored, self.subset_of_bits(explored.nodes[-1, branch.CHOSEN]) if explored.found else None

    def extend(self, conflicts: Conflicts) -> bool:
        """Take in more conflicts, unless one of them shows that an attribute was wrongly dropped."""
        extended, is_sound = _extended(
            self.conflicts, conflicts, self.attributes, self.forced, self._dominators
        )
        if is_sound:
            self.conflicts = extended
        return bool(is_sound)


@kernel
def _extended(
    old: Conflicts, new: Conflicts, attributes: Attributes, forced: Subset, dominators: Attributes
) -> tuple[Conflicts, bool]:
    """The old conflicts and the unhit new ones, renumbered; and whether each dominator still dominates."""
    numbers = np.zeros(len(forced), np.int64)
    for number in range(len(attributes)):
        numbers[attributes[number]] = number
    both, count = np.zeros((len(old) + len(new), old.shape[1]), np.uint64), len(old)
    for line in range(len(old)):
        for word in range(old.shape[1]):
            both[line, word] = old[line, word]
    for line in range(len(new)):
        if _holds_any(new, line, forced):
            continue
        for word in range(new.shape[1]):
            listed = new[line, word]
            while listed:
                member = 64 * word + lowest_bit(listed)
                listed, dominator = listed & listed - ONE, dominators[member]
                if dominator == _UNUSED or not new[line, dominator >> 6] & bit_of(dominator):
                    return old, False
                if dominator == member:
                    both[count, numbers[member] >> 6] |= bit_of(numbers[member])
        count += 1
    return both[:count], True


@step
def _holds_any(conflicts: Conflicts, line: int, flags: Subset) -> bool:
    found = False
    for word in range(conflicts.shape[1]):
        listed = conflicts[line, word]
        while listed:
            found, listed = found | flags[64 * word + lowest_bit(listed)], listed & listed - ONE
    return found


@kernel
def _drop_and_force(
    conflicts: Conflicts, costs: Integers, forced: Subset, dominators: Attributes
) -> tuple[Conflicts, Integers, bool]:
    """One pass. Returns the conflicts left, how many held each attribute, and whether anything changed."""
    (total, words), width = conflicts.shape, len(costs)
    occurrences, counts = transposed(conflicts, width), np.empty(width, np.int64)
    alive, rivals = np.empty(words, np.uint64), np.empty(words, np.uint64)
    for word in range(words):
        alive[word] = ALL
    for attribute in range(width):
        counts[attribute] = size_of(occurrences, attribute)

    dropped = False
    for attribute in range(width):
        if not counts[attribute]:
            if dominators[attribute] == attribute:
                dominators[attribute] = _UNUSED
        elif not forced[attribute]:
            _find_rivals(conflicts, occurrences, attribute, alive, rivals)
            dominators[attribute] = _dominator(occurrences, counts, costs, attribute, rivals)
            if dominators[attribute] != attribute:
                # It dominates no other from now on, so of several equal attributes the last stays.
                alive[attribute >> 6] ^= bit_of(attribute)
                dropped = True

    left, hit = np.empty((total, words), np.uint64), np.zeros(occurrences.shape[1], np.uint64)
    _force_lone_members(conflicts, alive, forced)
    count = _copy_unhit(conflicts, occurrences, alive, forced, hit, left)
    if not dropped and count == total:
        return conflicts, counts, False
    return smallest(left[:count], count), counts, True


@step
def _find_rivals(
    conflicts: Conflicts, occurrences: Words, attribute: int, alive: Words, rivals: Words
) -> None:
    """A dominator lies in all conflicts of the attribute, and so in the first few, which are the smallest."""
    for word in range(len(rivals)):
        rivals[word] = alive[word]
    rivals[attribute >> 6] ^= bit_of(attribute)
    intersected = 0
    for part in range(occurrences.shape[1]):
        listed = occurrences[attribute, part]
        while listed:
            conflict, any_rival = np.uint64(64 * part + lowest_bit(listed)), np.uint64(0)
            listed &= listed - ONE
            for word in range(len(rivals)):
                rivals[word] &= conflicts[conflict, word]
                any_rival |= rivals[word]
            intersected += 1
            if not any_rival or intersected == _CONFLICTS_INTERSECTED:
                return


@step
def _dominator(occurrences: Words, counts: Integers, costs: Integers, attribute: int, rivals: Words) -> int:
    """A rival that dominates the attribute, or else the attribute itself."""
    tried = 0
    for word in range(len(rivals)):
        listed = rivals[word]
        while listed and tried < _RIVALS_TRIED:
            rival = 64 * word + lowest_bit(listed)
            listed &= listed - ONE
            if costs[rival] <= costs[attribute] and counts[rival] >= counts[attribute]:
                if is_inside(occurrences, attribute, rival):
                    return rival
                tried += 1
    return attribute


@step
def _force_lone_members(conflicts: Conflicts, alive: Words, forced: Subset) -> None:
    for conflict in range(len(conflicts)):
        size, last = 0, 0
        for word in range(len(alive)):
            members = conflicts[conflict, word] & alive[word]
            if members:
                size, last = size + count_bits(members), 64 * word + lowest_bit(members)
        forced[last] |= size == 1


@step
def _copy_unhit(
    conflicts: Conflicts, occurrences: Words, alive: Words, forced: Subset, hit: Words, left: Conflicts
) -> int:
    """Copy the conflicts that hold no forced attribute, less the dropped ones. Returns how many."""
    for attribute in range(len(forced)):
        if forced[attribute]:
            for part in range(len(hit)):
                hit[part] |= occurrences[attribute, part]
    count = 0
    for conflict in range(len(conflicts)):
        if not hit[conflict >> 6] & bit_of(conflict):
            for word in range(len(alive)):
                left[count, word] = conflicts[conflict, word] & alive[word]
            count += 1
    return count
