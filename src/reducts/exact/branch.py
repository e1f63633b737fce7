"""Branch and bound for a hitting set within a cost limit, on bit sets.

A node is two sets: the attributes chosen, and those still allowed. It stands for every set between the
chosen ones and the union of the two. The search takes a stack of nodes and hands back what it has not
explored, so it can be paused, shared out and given new conflicts.

Invariant: if a given node stands for a hitting set within the limit, then so does one handed back.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from reducts.exact import effort as model
from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ALL, ONE, bit_of, to_bits
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Cube, Integers, Words

type Nodes = Cube[np.uint64]  # nodes by (CHOSEN, ALLOWED) by words

CHOSEN, ALLOWED = 0, 1

_CHUNK = 32  # conflicts that one vector loop intersects
_LISTED_AT_PER_LEAF = 16.0  # Near the leaves a few open conflicts prune as well as all of them.
_MOST_LISTED_WORDS = 1 << 22  # at all levels together
_NO_PICK = -1


class Explored(NamedTuple):
    nodes: Nodes  # still to explore, the next one last
    found: bool  # the last node hits every conflict
    effort: int
    visited: int


class _Path(NamedTuple):
    """The nodes from the one taken up, at level 1, down to the current one. Bit sets lie end to end."""

    costs: Integers
    chosen: Words
    allowed: Words
    untried: Words  # the attributes that a level has yet to branch on
    budgets: Integers  # the limit, less the cost of the chosen ones
    lists: Words  # all conflicts at level 0; below that, open ones cut down to what is allowed
    begins: Integers  # where each level's list lies
    ends: Integers
    partial: Integers  # whether a level's list leaves out open conflicts
    enough: Integers  # for each number of picks left, how many conflicts are worth listing
    slack: Integers  # for `_dual_ascent`: what is left of each attribute's price
    spent: Words  # for `_dual_ascent`: the attributes whose slack is 0


@lru_cache(64)
def root(width: int) -> Nodes:
    """A stack of the one node that allows everything. Searches only read it."""
    flags = np.zeros((1, 2, width), np.bool_)
    flags[0, ALLOWED] = True
    return to_bits(flags)


def explore(
    conflicts: Conflicts, costs: Integers, nodes: Nodes, limit: int, effort: int, visits: int
) -> Explored:
    """Search until a hitting set is found, or `effort` or `visits` is spent. Costs ascend from 1 or more."""
    words = conflicts.shape[1]
    wide = None if words == 1 else words  # None selects a version compiled for one word, without loops.
    return Explored(*_explore(conflicts.reshape(-1), costs, nodes, limit, effort, visits, wide))


@kernel
def _explore(
    conflicts: Words, costs: Integers, nodes: Nodes, limit: int, effort: int, visits: int, wide: int | None
) -> tuple[Nodes, bool, int, int]:
    words = 1 if wide is None else wide
    effort_per_node = (
        model.NARROW_NODE if wide is None else model.WIDE_NODE + model.WIDE_NODE_PER_WORD * words
    )
    path, cheapest = _empty_path(conflicts, costs, limit, words), costs[0]
    waiting, level, found, work, visited = len(nodes), 0, False, len(conflicts), 0
    while level or waiting:
        if not level:
            waiting -= 1
            if not _take_up(path, nodes, waiting, limit, words):
                continue
        else:
            pick = _next_pick(path, level, words)
            if pick == _NO_PICK:
                level -= 1
                continue
            visited, work = visited + 1, work + effort_per_node
            budget = path.budgets[level] - costs[pick]
            is_feasible = budget >= 2 * cheapest or _may_finish(path, level, pick, words)
            path.allowed[level * words + (pick >> 6)] ^= bit_of(pick)  # No set is reached twice.
            if not is_feasible and visited < visits:
                continue
            _choose(path, level, pick, budget, words)
        level += 1
        if visited >= visits or (level > 1 and work >= effort):
            break
        _disallow_unaffordable(path, level, words)
        work += _list_open_conflicts(path, level, words)
        if path.ends[level] == path.begins[level]:
            found = True
            break
        work += _plan_branches(path, level, words)
    return _unexplored(path, nodes, waiting, level, words), found, work, visited


@inlined
def _empty_path(conflicts: Words, costs: Integers, limit: int, words: int) -> _Path:
    width, most_picks = len(costs), limit // costs[0] if limit > 0 else 0
    levels = 3 + (width if width < most_picks else most_picks)
    room = len(conflicts) * levels
    if room > _MOST_LISTED_WORDS:
        room = _MOST_LISTED_WORDS + len(conflicts)
    lists, members = np.empty(room + (_CHUNK + 1) * words * levels, np.uint64), 0
    for index in range(len(conflicts)):
        lists[index] = conflicts[index]
        members += count_bits(conflicts[index])
    # Each pick leaves a share of the conflicts open, so each further pick needs that many times more.
    growth = 1.2 + members / (len(conflicts) // words * width - members + 1)
    enough, wanted = np.zeros(levels, np.int64), _LISTED_AT_PER_LEAF
    for picks in range(levels):
        enough[picks] = wanted if wanted < len(conflicts) else len(conflicts) + 1
        wanted *= growth
    enough[0] = 1
    ends = np.zeros(levels, np.int64)
    ends[0] = len(conflicts)
    return _Path(
        costs=costs,
        chosen=np.zeros(levels * words, np.uint64),
        allowed=np.zeros(levels * words, np.uint64),
        untried=np.zeros(levels * words, np.uint64),
        budgets=np.zeros(levels, np.int64),
        lists=lists,
        begins=np.zeros(levels, np.int64),
        ends=ends,
        partial=np.zeros(levels, np.int64),
        enough=enough,
        slack=np.zeros(width, np.int64),
        spent=np.zeros(words, np.uint64),
    )


@step
def _take_up(path: _Path, nodes: Nodes, node: int, limit: int, words: int) -> bool:
    """Put a waiting node at level 1. Returns whether it is within the limit."""
    budget = limit
    for word in range(words):
        members = path.chosen[words + word] = nodes[node, CHOSEN, word]
        path.allowed[words + word] = nodes[node, ALLOWED, word]
        while members:
            budget -= path.costs[64 * word + lowest_bit(members)]
            members &= members - ONE
    path.budgets[1] = budget
    return budget >= 0


@step
def _next_pick(path: _Path, level: int, words: int) -> int:
    for word in range(words):
        untried = path.untried[np.uint64(level * words + word)]
        if untried:
            path.untried[np.uint64(level * words + word)] = untried & untried - ONE
            return 64 * word + lowest_bit(untried)
    return _NO_PICK


@step
def _may_finish(path: _Path, level: int, pick: int, words: int) -> bool:
    """Whether `pick`, alone or with one more allowed attribute, could hit all the listed conflicts."""
    lists, begin, home, bit = path.lists, path.begins[level], np.uint64(pick >> 6), bit_of(pick)
    for word in range(words):
        common = path.allowed[level * words + word]
        for chunk in range(begin, path.ends[level], _CHUNK * words):
            # `begin < 0` is never true. It hides the length, so that LLVM vectorises instead of unrolling.
            for index in range(_CHUNK + (begin < 0)):
                line = np.uint64(chunk + index * words)
                is_hit = lists[line + home if words > 1 else line] & bit
                common &= ALL if is_hit else lists[line + np.uint64(word)]
            if not common:
                break
        if common:
            return True
    return False


@step
def _choose(path: _Path, level: int, pick: int, budget: int, words: int) -> None:
    """Make the next level the child that adds `pick`."""
    at, below = level * words, (level + 1) * words
    for word in range(words):
        path.chosen[below + word] = path.chosen[at + word]
        path.allowed[below + word] = path.allowed[at + word]
    path.chosen[below + (pick >> 6)] |= bit_of(pick)
    path.budgets[level + 1] = budget


@step
def _disallow_unaffordable(path: _Path, level: int, words: int) -> None:
    dearest = len(path.costs) - 1
    while dearest >= 0 and path.costs[dearest] > path.budgets[level]:
        path.allowed[level * words + (dearest >> 6)] &= ~bit_of(dearest)
        dearest -= 1


@step
def _list_open_conflicts(path: _Path, level: int, words: int) -> int:
    """List enough of the conflicts that no chosen attribute hits. Returns the effort.

    Any part of them prunes soundly. The list is empty only if none is open, because a partial list that
    runs dry is refilled from the levels above.
    """
    lists, at, levels, work = path.lists, level * words, len(path.enough), 0
    budget, cheapest = path.budgets[level], path.costs[0]
    begin = end = path.ends[level - 1] + _CHUNK * words
    full = begin + path.enough[budget // cheapest if budget < levels * cheapest else levels - 1] * words
    last = len(lists) - (_CHUNK + 1) * words * (levels - level) + words  # Each deeper level has room for one.
    full = full if full < last else last
    for source in range(level - 1, -1, -1):
        line, source_end = path.begins[source], path.ends[source]
        while line < source_end and end < full:
            hit = np.uint64(0)
            for word in range(words):
                members = lists[np.uint64(line + word)]
                hit |= members & path.chosen[np.uint64(at + word)]
                lists[np.uint64(end + word)] = members & path.allowed[np.uint64(at + word)]
            line, end = line + words, end + words * (hit == 0)
        work += model.LOOP_START + line - path.begins[source]
        path.partial[level] = path.partial[source] or line < source_end
        if end > begin or not path.partial[level]:
            break
    path.begins[level], path.ends[level] = begin, end
    for index in range(_CHUNK * words):  # `_may_finish` reads whole chunks.
        lists[np.uint64(end + index)] = ALL
    return work


@step
def _plan_branches(path: _Path, level: int, words: int) -> int:
    """Every hitting set hits the shortest open conflict, so branch on its members. Returns the effort."""
    at, begin, end, budget = level * words, path.begins[level], path.ends[level], path.budgets[level]
    shortest, size = _shortest_conflict(path.lists, begin, end, words)
    options, work = 0, 0
    for word in range(words):
        options += count_bits(path.allowed[at + word])
    if budget < 2 * path.costs[0]:  # The last pick must hit them all.
        for word in range(words):
            for line in range(begin, end, words):
                path.allowed[at + word] &= path.lists[line + word]
    elif size and budget / path.costs[-1] * size * size <= 4 * options:
        # The bound is only worth its time for small conflicts, since large ones are seldom disjoint.
        spare = budget - _dual_ascent(path, begin, end, size, words)
        work = 3 * (end - begin) + 4 * len(path.costs)
        if spare < path.costs[-1]:
            for attribute in range(len(path.costs)):
                too_dear = np.uint64(path.slack[attribute] > spare)
                path.allowed[at + (attribute >> 6)] &= ~(too_dear << np.uint64(attribute & 63))
    for word in range(words):
        path.untried[at + word] = path.lists[shortest + word] & path.allowed[at + word]
    return work


@step
def _shortest_conflict(lists: Words, begin: int, end: int, words: int) -> tuple[int, int]:
    """Its position and its size. Both are packed into one number, so that the loop can be vectorised."""
    least = 1 << 62
    for index in range((end - begin) // words):
        size = 0
        for word in range(words):
            size += count_bits(lists[np.uint64(begin + index * words + word)])
        both = size << 32 | index
        least = least if least < both else both
    return begin + (least & 0xFFFFFFFF) * words, least >> 32


@step
def _dual_ascent(path: _Path, begin: int, end: int, shortest: int, words: int) -> int:
    """A bound on the cost of hitting the listed conflicts, taking short ones first.

    Each conflict takes the same amount from the price of all its members, and no price goes below zero.
    So a hitting set costs the sum of the amounts, plus the `slack` of each member, or more.
    """
    for attribute in range(len(path.costs)):
        path.slack[attribute] = path.costs[attribute]
    for word in range(words):
        path.spent[word] = 0
    bound = 0
    for largest in (shortest, shortest + shortest // 2 + 1, len(path.costs)):
        for line in range(begin, end, words):
            size, blocked = 0, np.uint64(0)
            for word in range(words):
                size += count_bits(path.lists[line + word])
                blocked |= path.lists[line + word] & path.spent[word]
            if not blocked and size <= largest:
                bound += _take_from_members(path, line, words)
    return bound


@step
def _take_from_members(path: _Path, line: int, words: int) -> int:
    """Take from each member of a conflict the least slack that any of them has. Returns that amount."""
    slack, amount = path.slack, path.costs[-1]
    for word in range(words):
        members = path.lists[line + word]
        while members:
            left = slack[np.uint64(64 * word + lowest_bit(members))]
            amount = amount if amount < left else left
            members &= members - ONE
    for word in range(words):
        members = path.lists[line + word]
        while members:
            place = np.uint64(lowest_bit(members))
            slack[np.uint64(64 * word) + place] -= amount
            path.spent[word] |= np.uint64(slack[np.uint64(64 * word) + place] == 0) << place
            members &= members - ONE
    return amount


@inlined
def _unexplored(path: _Path, nodes: Nodes, waiting: int, level: int, words: int) -> Nodes:
    """The nodes still waiting, then each level with branches to try, then the current node."""
    left, count = np.empty((waiting + level, 2, words), np.uint64), waiting
    for node in range(waiting):
        for word in range(words):
            left[node, CHOSEN, word] = nodes[node, CHOSEN, word]
            left[node, ALLOWED, word] = nodes[node, ALLOWED, word]
    for depth in range(1, level + 1):
        is_open = depth == level
        for word in range(words):
            left[count, CHOSEN, word] = path.chosen[depth * words + word]
            left[count, ALLOWED, word] = path.allowed[depth * words + word]
            is_open = is_open or path.untried[depth * words + word] != 0
        count += is_open
    return left[:count]
