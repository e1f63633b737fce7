"""Branch and bound for a multicover: each conflict needs a number of hits, within a cost limit.

A node holds the attributes still allowed and, for each d, the conflicts that lack more than d hits. It
branches on the members of one conflict, and each branch does without the members tried before it, so no
subset is reached twice. The whole path lives in arrays, and the search resumes where it paused.
"""

from typing import NamedTuple

import numpy as np

from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import kernel, step
from reducts.relations.bits import to_bits
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Cube, Integers, Matrix, Words

_LOOKED_AT = 12  # To bound a node and choose its branches, 12 open conflicts are read for each pick left.
_FOUND, _PRUNED, _OPEN = 0, 1, 2


class MulticoverProblem(NamedTuple):
    """Conflicts, smallest first, over attributes whose costs are positive and sorted."""

    conflicts: Conflicts
    needs: Integers  # for each conflict, the hits that it needs: at least 1
    costs: Integers
    occurrences: Matrix[np.uint64]  # for each attribute, its conflicts


class _Path(NamedTuple):
    """The nodes from the root down, by level."""

    lacking: Cube[np.uint64]  # by level and d, the conflicts that lack more than d hits; the last is empty
    allowed: Matrix[np.uint64]
    untried: Matrix[np.uint64]  # the members of the node's conflict that are still to be branched on
    branches: Integers  # how many of those can still leave the conflict enough members
    spent: Integers
    picks: Integers  # the attribute that led to the level
    used: Words  # scratch: the attributes that the bound has counted


class MulticoverTree:
    """One search. Its limit may fall between calls, but never rise."""

    def __init__(self, cover: MulticoverProblem, limit: int) -> None:
        self.cover, self.level, width = cover, 0, len(cover.costs)
        levels = 2 + int(np.searchsorted(cover.costs.cumsum(), limit, side="right"))
        root = to_bits(cover.needs > np.arange(cover.needs.max() + 1)[:, None])
        allowed, untried = np.zeros((2, levels, cover.conflicts.shape[1]), np.uint64)
        branches, spent, picks = np.zeros((3, levels), np.int64)
        lacking = np.zeros((levels, *root.shape), np.uint64)
        lacking[0], allowed[0], branches[0] = root, to_bits(np.ones(width, np.bool_)), -1
        self._path = _Path(lacking, allowed, untried, branches, spent, picks, allowed[0].copy())

    @property
    def exhausted(self) -> bool:
        return self.level < 0

    def explore(self, limit: int, effort: int, visits: int) -> tuple[Integers | None, int, int]:
        """The next multicover within the limit, if one turns up; the effort spent and the nodes visited."""
        self.level, found, effort, visits = _explore(
            self.cover, self._path, self.level, limit, effort, visits
        )
        return self._path.picks[1 : self.level + 1].copy() if found else None, effort, visits


@kernel
def _explore(
    cover: MulticoverProblem, path: _Path, level: int, limit: int, effort: int, visits: int
) -> tuple[int, bool, int, int]:
    """A node whose `branches` is -1 is yet to be examined. Returns the level, which is -1 at the end."""
    work = visited = 0
    node_effort = 40 + path.lacking[0].size // 2 + 4 * path.allowed.shape[1]
    while level >= 0 and work < effort and visited < visits:
        if path.branches[level] < 0:
            path.branches[level] = 0
            verdict, read = _examine(cover, path, level, limit - path.spent[level])
            work, visited = work + node_effort + read * (4 + path.allowed.shape[1]), visited + 1
            if verdict == _FOUND:
                return level, True, work, visited
        if path.branches[level] and path.spent[level] < limit:
            _descend(cover, path, level)
            level += 1
        else:
            level -= 1
    return level, False, work, visited


@step
def _descend(cover: MulticoverProblem, path: _Path, level: int) -> None:
    """Make the next child of a node."""
    lacking, allowed, untried, home = path.lacking, path.allowed, path.untried, 0
    while not untried[level, home]:
        home += 1
    place = lowest_bit(untried[level, home])
    pick, bit = 64 * home + place, np.uint64(1) << np.uint64(place)
    untried[level, home] ^= bit
    allowed[level, home] ^= bit
    path.branches[level] -= 1
    path.branches[level + 1], path.picks[level + 1] = -1, pick
    path.spent[level + 1] = path.spent[level] + cover.costs[pick]
    parent, child = np.uint64(level), np.uint64(level + 1)
    for word in range(allowed.shape[1]):
        allowed[child, word] = allowed[parent, word]
    for hits in range(lacking.shape[1] - 1):
        for word in range(lacking.shape[2]):
            missed = lacking[parent, hits, word] & ~cover.occurrences[np.uint64(pick), word]
            lacking[child, hits, word] = missed | lacking[parent, np.uint64(hits + 1), word]


@step
def _examine(cover: MulticoverProblem, path: _Path, level: int, budget: int) -> tuple[int, int]:
    """Narrow a new node and set up its branches, unless it is hopeless. Also returns the conflicts read."""
    if budget < 0:
        return _PRUNED, 0
    most_lacked = _most_lacked(path.lacking, level)
    if not most_lacked:
        return _FOUND, 0
    choices, read = budget // cover.costs[0], 0
    if most_lacked > choices:
        return _PRUNED, 0
    dearest = len(cover.costs) - 1
    while cover.costs[dearest] > budget:
        path.allowed[level, dearest >> 6] &= ~(np.uint64(1) << np.uint64(dearest & 63))
        dearest -= 1
    if most_lacked == choices:
        enough, read = _allow_only_common_members(cover, path, level, choices)
        if not enough:
            return _PRUNED, read
    conflict, need, more = _bound_and_choose(cover, path, level, most_lacked, budget)
    if conflict < 0:
        return _PRUNED, read + 3 * more
    size = 0
    for word in range(path.allowed.shape[1]):
        path.untried[level, word] = cover.conflicts[conflict, word] & path.allowed[level, word]
        size += count_bits(path.untried[level, word])
    path.branches[level] = max(0, size - need + 1)
    return _OPEN, read + 3 * more


@step
def _most_lacked(lacking: Words, level: int) -> int:
    for hits in range(lacking.shape[1] - 1, 0, -1):
        some = np.uint64(0)
        for word in range(lacking.shape[2]):
            some |= lacking[np.uint64(level), np.uint64(hits - 1), word]
        if some:
            return hits
    return 0


@step
def _allow_only_common_members(
    cover: MulticoverProblem, path: _Path, level: int, choices: int
) -> tuple[bool, int]:
    """A conflict that lacks as many hits as there are choices left must hold every one of them."""
    allowed, read = path.allowed, 0
    for part in range(path.lacking.shape[2]):
        listed = path.lacking[level, choices - 1, part]
        while listed:
            conflict, size = np.uint64(64 * part + lowest_bit(listed)), 0
            listed, read = listed & listed - np.uint64(1), read + 1
            for word in range(allowed.shape[1]):
                allowed[np.uint64(level), word] &= cover.conflicts[conflict, word]
                size += count_bits(allowed[np.uint64(level), word])
            if size < choices:
                return False, read
    return True, read


@step
def _bound_and_choose(
    cover: MulticoverProblem, path: _Path, level: int, most_lacked: int, budget: int
) -> tuple[int, int, int]:
    """The open conflict with the fewest branches and its need, or -1 if the budget cannot suffice.

    The bound charges each conflict for the hits that it needs beyond all its members that were counted
    before, at the cost of its cheapest others. No attribute is thus charged twice.
    """
    allowed, used, words = path.allowed, path.used, path.allowed.shape[1]
    for word in range(words):
        used[word] = 0
    best, best_need, fewest, bound, read = -1, 0, 1 << 62, 0, 0
    most_read = _LOOKED_AT * min(budget // cover.costs[0], len(cover.costs))
    for need in range(most_lacked, 0, -1):
        for part in range(path.lacking.shape[2]):
            listed = path.lacking[level, need - 1, part] & ~path.lacking[level, need, part]
            while listed and read < most_read:
                conflict, size, counted = 64 * part + lowest_bit(listed), 0, 0
                listed, read = listed & listed - np.uint64(1), read + 1
                for word in range(words):
                    members = cover.conflicts[np.uint64(conflict), word] & allowed[np.uint64(level), word]
                    size, counted = size + count_bits(members), counted + count_bits(members & used[word])
                if counted < need <= size:
                    bound += _charge(cover, path, level, conflict, need - counted)
                if size < need or bound > budget:
                    return -1, 0, read
                # A conflict that needs more hits narrows the search again at the next level.
                if (size - need + 1) * 64 // need < fewest:
                    best, best_need, fewest = conflict, need, (size - need + 1) * 64 // need
    for word in range(words if bound + cover.costs[0] > budget else 0):
        allowed[level, word] &= used[word]
    return best, best_need, read


@step
def _charge(cover: MulticoverProblem, path: _Path, level: int, conflict: int, hits: int) -> int:
    """The cost of a conflict's `hits` cheapest unused members. Marks all its members as used."""
    cost = 0
    for word in range(len(path.used)):
        fresh = cover.conflicts[conflict, word] & path.allowed[level, word] & ~path.used[word]
        path.used[word] |= fresh
        while fresh and hits:
            cost, hits = cost + cover.costs[64 * word + lowest_bit(fresh)], hits - 1
            fresh &= fresh - np.uint64(1)
    return cost
