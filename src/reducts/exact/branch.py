"""Branch and bound for a hitting set within a cost limit.

A node is two bit sets: the attributes chosen, and those still allowed. The search takes a stack of
nodes and hands back what it has not explored, so it can be paused, shared out and given new conflicts.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.relations.conflicts import to_bits
from reducts.relations.relation import Conflicts
from reducts.support.jit import count_bits, inlined, kernel, lowest_bit

Nodes = NDArray[np.uint64]  # nodes by (chosen, allowed) by words
Words = NDArray[np.uint64]
Costs = NDArray[np.int64]

_CHUNK = 32  # conflicts that one vector loop intersects
_ENOUGH = 16.0  # Near the leaves a few open conflicts prune as well as all of them; see `enough`.


class Explored(NamedTuple):
    nodes: Nodes  # still to explore, the next one last
    found: bool  # the last node hits every conflict
    effort: int
    visited: int


@lru_cache(64)
def root(width: int) -> Nodes:
    """A stack of the one node that allows everything. Searches only read it."""
    flags = np.zeros((1, 2, width), np.bool_)
    flags[0, 1] = True
    return to_bits(flags)


def explore(
    conflicts: Conflicts, costs: Costs, nodes: Nodes, limit: int, effort: int, visits: int
) -> Explored:
    """Search until a hitting set is found or either quota is spent. Costs ascend, from 1 at least."""
    words = conflicts.shape[1]
    # None compiles a version for a single word, in which all loops over words vanish.
    return Explored(
        *_explore(conflicts.reshape(-1), costs, nodes, limit, effort, visits, None if words == 1 else words)
    )


@inlined
def _may_finish(lists: Words, begin: int, end: int, allowed: Words, at: int, pick: int, words: int) -> bool:
    """Whether `pick`, alone or with one more allowed attribute, could hit all the listed conflicts."""
    home, bit = np.uint64(pick >> 6), np.uint64(1) << np.uint64(pick & 63)
    for word in range(words):
        common = allowed[at + word]
        for chunk in range(begin, end, _CHUNK * words):
            # A length that the compiler cannot foresee makes it vectorise this loop, not unroll it.
            for index in range(_CHUNK + (begin < 0)):
                line = np.uint64(chunk + index * words)
                holder = lists[line + home if words > 1 else line]
                common &= ~np.uint64(0) if holder & bit else lists[line + np.uint64(word)]
            if not common:
                break
        if common:
            return True
    return False


@inlined
def _dual_ascent(
    lists: Words, begin: int, end: int, words: int, small: int, costs: Costs, slack: Costs, spent: Words
) -> int:
    """A bound on the cost of hitting the listed conflicts: each takes what its attributes have left.

    With equal costs this counts disjoint conflicts. Using attribute a costs `slack[a]` beyond the bound.
    """
    for attribute in range(len(costs)):
        slack[attribute] = costs[attribute]
    for word in range(words):
        spent[word] = 0
    bound = 0
    for largest in (small, small + small // 2 + 1, len(costs)):
        for line in range(begin, end, words):
            size, blocked = 0, np.uint64(0)
            for word in range(words):
                size += count_bits(lists[line + word])
                blocked |= lists[line + word] & spent[word]
            if blocked or size > largest:
                continue
            price = costs[-1]
            for paying in range(2):
                for word in range(words):
                    members = lists[line + word]
                    while members:
                        member = np.uint64(64 * word + lowest_bit(members))
                        members &= members - np.uint64(1)
                        price = price if paying or price < slack[member] else slack[member]
                        slack[member] -= price * paying
                        spent[word] |= np.uint64(slack[member] == 0) << (member & np.uint64(63))
            bound += price
    return bound


@kernel
def _explore(
    conflicts: Words, costs: Costs, nodes: Nodes, limit: int, effort: int, visits: int, wide: int | None
) -> tuple[Nodes, bool, int, int]:
    words, one = 1 if wide is None else wide, np.uint64(1)
    cheapest, dearest, width = costs[0], costs[-1], len(costs)
    levels = 3 + (width if width < limit // cheapest else limit // cheapest if limit > 0 else 0)
    # Level 0 lists all conflicts, and each deeper one those still open, cut down to what is allowed.
    padding = (_CHUNK + 1) * words
    room = len(conflicts) * levels
    lists = np.empty((room if room < 1 << 22 else (1 << 22) + len(conflicts)) + padding * levels, np.uint64)
    members_in_all = 0
    for index in range(len(conflicts)):
        lists[index] = conflicts[index]
        members_in_all += count_bits(conflicts[index])
    # Each choice leaves a share of the conflicts open, so each level up needs that many times more.
    enough, wanted = np.zeros(levels, np.int64), _ENOUGH
    for picks in range(levels):
        enough[picks] = wanted if wanted < len(conflicts) else len(conflicts) + 1
        wanted *= 1.2 + members_in_all / (len(conflicts) // words * width - members_in_all + 1)
    begins, ends, partial = np.zeros(levels, np.int64), np.zeros(levels, np.int64), np.zeros(levels, np.int64)
    budgets, slack, spent = np.zeros(levels, np.int64), np.zeros(width, np.int64), np.zeros(words, np.uint64)
    chosen, allowed = np.zeros(levels * words, np.uint64), np.zeros(levels * words, np.uint64)
    untried = np.zeros(levels * words, np.uint64)
    ends[0], enough[0] = len(conflicts), 1

    waiting, level, found, work, visited = len(nodes), 0, False, len(conflicts), 0
    while level or waiting:
        at = level * words
        if not level:
            waiting -= 1
            budgets[1] = limit
            for word in range(words):
                members = chosen[words + word] = nodes[waiting, 0, word]
                allowed[words + word] = nodes[waiting, 1, word]
                while members:
                    budgets[1] -= costs[64 * word + lowest_bit(members)]
                    members &= members - one
            if budgets[1] < 0:
                continue
        else:
            home = 0
            while home < words and not untried[at + home]:
                home += 1
            if home == words:
                level -= 1
                continue
            pick = 64 * home + lowest_bit(untried[at + home])
            bit = one << np.uint64(pick & 63)
            untried[at + home] ^= bit
            budgets[level + 1] = budgets[level] - costs[pick]
            visited, work = visited + 1, work + (8 if wide is None else 300 + 40 * words)
            hopeful = budgets[level + 1] >= 2 * cheapest or _may_finish(
                lists, begins[level], ends[level], allowed, at, pick, words
            )
            allowed[at + home] ^= bit  # Later siblings do without it: no set is reached twice.
            if not hopeful and visited < visits:
                continue
            for word in range(words):
                chosen[at + words + word], allowed[at + words + word] = chosen[at + word], allowed[at + word]
            chosen[at + words + home] |= bit
        level, at = level + 1, at + words
        budget = budgets[level]
        if visited >= visits or (level > 1 and work >= effort):
            break

        unaffordable = width - 1
        while unaffordable >= 0 and costs[unaffordable] > budget:
            allowed[at + (unaffordable >> 6)] &= ~(one << np.uint64(unaffordable & 63))
            unaffordable -= 1
        begin = end = ends[level - 1] + _CHUNK * words
        full, last = (
            begin + enough[budget // cheapest if budget < levels * cheapest else levels - 1] * words,
            len(lists) - padding * (levels - level) + words,
        )
        full = full if full < last else last
        for source in range(level - 1, -1, -1):  # A partial list that runs dry is refilled from above.
            line, source_end = begins[source], ends[source]
            while line < source_end and end < full:
                hit = np.uint64(0)
                for word in range(words):
                    members = lists[np.uint64(line + word)]
                    hit |= members & chosen[np.uint64(at + word)]
                    lists[np.uint64(end + word)] = members & allowed[np.uint64(at + word)]
                line, end = line + words, end + words * (hit == 0)
            work += 30 + line - begins[source]
            partial[level] = partial[source] or line < source_end
            if end > begin or not partial[level]:
                break
        if end == begin:
            found = True
            break
        begins[level], ends[level] = begin, end
        for index in range(_CHUNK * words):
            lists[np.uint64(end + index)] = ~np.uint64(0)

        tightest, options = 1 << 62, 0
        for index in range((end - begin) // words):
            size = 0
            for word in range(words):
                size += count_bits(lists[np.uint64(begin + index * words + word)])
            tightest = tightest if tightest < size << 32 | index else size << 32 | index
        small, line = tightest >> 32, begin + (tightest & 0xFFFFFFFF) * words
        for word in range(words):
            for member_line in range(begin, end if budget < 2 * cheapest else begin, words):
                allowed[at + word] &= lists[member_line + word]  # The last choice must hit them all.
            options += count_bits(allowed[at + word])
        if (
            small and budget >= 2 * cheapest and budget / dearest * small * small <= 4 * options
        ):  # Large conflicts are seldom disjoint.
            spare = budget - _dual_ascent(lists, begin, end, words, small, costs, slack, spent)
            work += 3 * (end - begin) + 4 * width
            for attribute in range(width if spare < dearest else 0):
                allowed[at + (attribute >> 6)] &= ~(
                    np.uint64(slack[attribute] > spare) << np.uint64(attribute & 63)
                )
        for word in range(words):
            untried[at + word] = lists[line + word] & allowed[at + word]

    left, count = np.empty((waiting + level, 2, words), np.uint64), 0
    for index in range(waiting + level):
        depth = index - waiting + 1
        is_open = depth < 1 or depth == level
        for word in range(words):
            left[count, 0, word] = nodes[index, 0, word] if depth < 1 else chosen[depth * words + word]
            left[count, 1, word] = nodes[index, 1, word] if depth < 1 else allowed[depth * words + word]
            is_open = is_open or untried[depth * words + word] != 0
        count += is_open
    return left[:count], found, work, visited
