"""The kernel that lists minimal hitting sets, after Murakami and Uno's MMCS.

Nodes are those of `branch`. A set grows only while each member alone hits some conflict. A child may
use its earlier siblings but no later one; in that order conflicts can be added along the way without
losing an answer, as Birnick and others show for HPIValid.
"""

import numpy as np

from reducts.exact.branch import Nodes
from reducts.relations.conflicts import to_bits, to_flags
from reducts.relations.relation import Conflicts
from reducts.support.jit import count_bits, inlined, kernel, lowest_bit


class Transversals:
    """A depth-first listing that can be paused, and given more conflicts."""

    def __init__(self, nodes: Nodes, width: int, max_size: int) -> None:
        self.nodes, self._width, self._max_size = nodes, width, max_size

    def use(self, conflicts: Conflicts) -> None:
        self._conflicts = conflicts
        self._holders = to_bits(to_flags(conflicts, self._width).T)  # for each attribute, its conflicts

    def advance(self, most: int, effort: int, visits: int) -> tuple[Conflicts, int]:
        """Up to `most` more sets, and the nodes visited. The last set's own node comes next until dropped."""
        words = self._conflicts.shape[1]
        found = np.empty((most, words), np.uint64)
        quotas = self._max_size, effort, visits
        self.nodes, count, visited = _advance(
            self._conflicts, self._holders, self.nodes, found, quotas, None if words == 1 else words
        )
        return found[:count], visited


@kernel
def _advance(
    conflicts: Conflicts,
    holders: Conflicts,
    nodes: Nodes,
    found: Conflicts,
    quotas: tuple[int, int, int],
    wide: int | None,
) -> tuple[Nodes, int, int]:
    words, one = 1 if wide is None else wide, np.uint64(1)
    (max_size, effort, visits), (width, parts) = quotas, holders.shape
    levels = 2 + min(max_size, width, len(conflicts))
    # By the number of members: the conflicts that no member hits, and those that exactly one does.
    unhit, once = np.empty((levels, parts), np.uint64), np.empty((levels, parts), np.uint64)
    allowed, untried = np.empty((levels, words), np.uint64), np.empty((levels, words), np.uint64)
    members, chosen = np.empty(levels, np.uint64), np.zeros(words, np.uint64)
    packed, common = np.zeros(words, np.uint64), np.zeros(words, np.uint64)
    for part in range(parts):
        unhit[0, part], once[0, part] = ~np.uint64(0) >> np.uint64(max(0, 64 * part + 64 - len(conflicts))), 0

    waiting, size, floor, count, work, visited, fresh = len(nodes), -1, 0, 0, 0, 0, False
    while size >= 0 or waiting:
        if size < 0:  # Take up a waiting node, by choosing its members again one at a time.
            waiting, size, floor = waiting - 1, 0, 0
            for word in range(words):
                chosen[word], untried[0, word] = 0, nodes[waiting, 0, word]
                allowed[0, word] = nodes[waiting, 1, word]
                floor += count_bits(untried[0, word])
            fresh = floor == 0
        if fresh:
            fresh, tightest, best, disjoint, room = False, width + 1, -1, 0, max_size - size
            for word in range(words):
                packed[word], common[word] = 0, allowed[size, word]
            for part in range(parts):
                listed = unhit[size, part]
                while listed and tightest:
                    place, options, overlap = lowest_bit(listed), 0, np.uint64(0)
                    index = np.uint64(64 * part + place)
                    listed, work = listed & listed - one, work + words
                    for word in range(words):
                        options += count_bits(conflicts[index, word] & allowed[size, word])
                        overlap |= conflicts[index, word] & packed[word]
                        common[word] &= conflicts[index, word]
                    if options < tightest:
                        tightest, best = options, 64 * part + place
                    if room < width and not overlap:
                        disjoint += 1
                        for word in range(words):
                            packed[word] |= conflicts[index, word] & allowed[size, word]
            if best < 0:
                for word in range(words):
                    found[count, word] = chosen[word]
                count += 1
                if count == len(found):
                    break
            for word in range(words):
                branches = common[word] if room == 1 else conflicts[best, word] & allowed[size, word]
                untried[size, word] = branches if best >= 0 and disjoint <= room else np.uint64(0)
                allowed[size, word] &= ~untried[size, word]
            if work >= effort or visited >= visits:
                break

        home = 0
        while home < words and not untried[size, home]:
            home += 1
        if home == words:
            size = size - 1 if size > floor else -1
            if size >= 0:
                chosen[members[size] >> np.uint64(6)] ^= one << (members[size] & np.uint64(63))
            continue
        pick = np.uint64(64 * home + lowest_bit(untried[size, home]))
        bit, minimal = one << (pick & np.uint64(63)), size + 1 < levels
        untried[size, home] ^= bit
        for member in members[:size]:
            part = 0
            while part < parts and not once[size, part] & holders[member, part] & ~holders[pick, part]:
                part += 1
            if part == parts:
                minimal = False
                break
        visited, work = visited + (size >= floor), work + 10 + parts
        if minimal:
            alone = np.uint64(0)
            for part in range(parts):
                unhit[size + 1, part] = unhit[size, part] & ~holders[pick, part]
                once[size + 1, part] = (
                    once[size, part] & ~holders[pick, part] | unhit[size, part] & holders[pick, part]
                )
                alone |= unhit[size, part] & holders[pick, part]
            minimal = alone != 0
        if minimal:
            for word in range(words):
                allowed[size + 1, word], untried[size + 1, word] = allowed[size, word], untried[size, word]
            allowed[size, home] |= bit
            members[size], size = pick, size + 1
            chosen[home] |= bit
            fresh = size >= floor
        elif size < floor:
            size = -1
        else:
            allowed[size, home] |= bit

    path = members[: max(size, 0)], allowed[: size + 1], untried[: size + 1]
    return _unexplored(nodes[:waiting], path, floor, count == len(found)), count, visited


@inlined
def _unexplored(
    waiting: Nodes, path: tuple[Conflicts, Conflicts, Conflicts], floor: int, on_answer: bool
) -> Nodes:
    """The waiting nodes, then the untried children of each level from the floor down, the next one last."""
    (members, allowed, untried), words, one = path, waiting.shape[2], np.uint64(1)
    total, chosen = len(waiting) + 1, np.zeros(words, np.uint64)
    for level in range(floor, len(allowed) - on_answer):
        for word in range(words):
            total += count_bits(untried[level, word])
    left, total = np.empty((total, 2, words), np.uint64), len(waiting)
    for index in range(len(waiting)):
        for word in range(words):
            left[index, 0, word], left[index, 1, word] = waiting[index, 0, word], waiting[index, 1, word]
    for level in range(len(allowed)):
        if level:
            chosen[members[level - 1] >> np.uint64(6)] |= one << (members[level - 1] & np.uint64(63))
        if on_answer and level == len(members):
            for word in range(words):
                left[total, 0, word], left[total, 1, word] = chosen[word], allowed[level, word]
            return left[: total + 1]
        for child in range(64 * words - 1 if level >= floor else -1, -1, -1):
            home, bit = child >> 6, one << np.uint64(child & 63)
            if untried[level, home] & bit:
                untried[level, home] ^= bit
                for word in range(words):
                    left[total, 0, word] = chosen[word]
                    left[total, 1, word] = allowed[level, word] | untried[level, word]
                left[total, 0, home] |= bit
                total += 1
    return left[:total]
