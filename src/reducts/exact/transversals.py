"""Listing minimal hitting sets, while the rows supply the conflicts that are not known yet."""

from typing import NamedTuple

import numpy as np

from reducts.exact import effort as model
from reducts.exact.branch import ALLOWED, CHOSEN, Nodes
from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ALL, ONE, bit_of, smallest, transposed
from reducts.relations.equality.partitions import CLOCK, MOST_MISSED, Partitions, missed_by, no_partitions
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Matrix, Words

_NONE = -1
_NO_PARTITIONS = no_partitions()
_LEAST_SPARE = 4 * MOST_MISSED  # lines for new conflicts, which fill up before the old ones are sifted


class _Path(NamedTuple):
    """The sets from the empty one down to the current one. Each has a line, by its number of members.

    Invariant: every member of the current set alone hits some conflict, so the set is minimal once it
    hits them all.
    """

    conflicts: Conflicts
    occurrences: Words  # for each attribute, its conflicts
    unhit: Words  # the conflicts that no member hits
    once: Words  # and those that exactly one does
    allowed: Words
    untried: Words  # the attributes left to branch on
    members: Words  # in the order of their choice
    chosen: Words  # the same as one bit set
    packed: Words  # scratch: the attributes of some disjoint conflicts
    common: Words  # scratch: the attributes in all unhit conflicts


class Transversals:
    """A depth-first listing of minimal hitting sets, after Murakami and Uno's MMCS, which can be paused.

    Nodes are those of `branch`. A set grows only while each member alone hits some conflict. A child may
    use its earlier siblings but no later one; in that order conflicts can be added along the way without
    losing an answer, as Birnick and others show for HPIValid.
    """

    def __init__(self, nodes: Nodes, width: int, max_size: int) -> None:
        self.nodes, self._width, self._max_size = nodes, width, max_size

    def use(self, conflicts: Conflicts, partitions: Partitions | None = None) -> None:
        """Go on with these conflicts. With `partitions`, each set is tried on them, which may add more."""
        partitions = partitions or _NO_PARTITIONS
        spare = _LEAST_SPARE + len(conflicts) // 8 if partitions.sizes[0] else 0
        self._conflicts = np.concatenate((conflicts, np.zeros((spare, conflicts.shape[1]), np.uint64)))
        self._known, self._partitions = len(conflicts), partitions
        self._occurrences = transposed(self._conflicts, self._width)

    @property
    def conflicts(self) -> Conflicts:
        return self._conflicts[: self._known]

    @property
    def rows_split(self) -> int:
        return int(self._partitions.counts[CLOCK])

    def advance(self, most: int, effort: int, visits: int) -> tuple[Conflicts, int]:
        """Up to `most` more sets, and the number of nodes visited.

        If there are `most`, the last set stays on top of the stack, so that new conflicts can still extend
        it. The caller pops it once it is accepted.
        """
        if self._partitions.sizes[0] and self._known + MOST_MISSED > len(self._conflicts):
            self.use(smallest(self.conflicts, self._known), self._partitions)
        words = self._conflicts.shape[1]
        found = np.empty((most, words), np.uint64)
        quotas = self._max_size, effort, visits
        pool = self._conflicts, self._occurrences, self._known
        self.nodes, count, visited, self._known = _advance(
            pool, self._partitions, self.nodes, found, quotas, None if words == 1 else words
        )
        return found[:count], visited


@kernel
def _advance(
    pool: tuple[Conflicts, Matrix[np.uint64], int],
    partitions: Partitions,
    nodes: Nodes,
    found: Conflicts,
    quotas: tuple[int, int, int],
    wide: int | None,
) -> tuple[Nodes, int, int, int]:
    """A waiting node is taken up by choosing its members again, one at a time, up to the size `floor`.

    The pool has the conflicts, their occurrence lists and the number of lines in use, which is returned last.
    """
    (conflicts, occurrences, known), has_rows = pool, partitions.sizes[0] > 0
    words, (max_size, effort, visits) = 1 if wide is None else wide, quotas
    path = _empty_path(conflicts, occurrences, known, max_size, words)
    waiting, size, floor, is_new = len(nodes), _NONE, 0, False
    count = work = visited = 0
    while size != _NONE or waiting:
        if size == _NONE:
            waiting, size = waiting - 1, 0
            floor = _take_up(path, nodes, waiting, words)
            is_new = floor == 0
        if is_new:
            unhit, is_new = _plan_branches(path, size, max_size - size, words), False
            work += unhit * words
            if not unhit and has_rows:
                before = partitions.counts[CLOCK]
                missed = missed_by(partitions, path.chosen, path.members[:size])
                work += model.LISTING_PER_ROW * (partitions.counts[CLOCK] - before)
                if len(missed):
                    _learn(path, size, missed, known)
                    known += len(missed)
                    unhit = _plan_branches(path, size, max_size - size, words)
                    work += effort * (known + MOST_MISSED > len(conflicts))  # The caller makes room.
            if not unhit:
                for word in range(words):
                    found[count, word] = path.chosen[word]
                count += 1
            if count == len(found) or work >= effort or visited >= visits:
                break

        pick = _next_pick(path, size, words)
        if pick == _NONE:
            size = size - 1 if size > floor else _NONE
            if size != _NONE:
                path.chosen[path.members[size] >> np.uint64(6)] ^= bit_of(np.int64(path.members[size]))
            continue
        visited, work = visited + (size >= floor), work + model.NARROW_NODE + occurrences.shape[1]
        is_minimal = _keeps_members_needed(path, size, pick) and _choose(path, size, pick, words)
        path.allowed[size, pick >> 6] |= bit_of(pick)  # Later siblings may use it.
        if is_minimal:
            size += 1
            is_new = size >= floor
        elif size < floor:
            size = _NONE
    return _unexplored(path, nodes[:waiting], size, floor, count == len(found)), count, visited, known


@inlined
def _empty_path(conflicts: Conflicts, occurrences: Words, known: int, max_size: int, words: int) -> _Path:
    width, parts = occurrences.shape
    levels = 2 + min(max_size, width, len(conflicts))
    unhit, once = np.empty((levels, parts), np.uint64), np.empty((levels, parts), np.uint64)
    for part in range(parts):
        unused = max(0, 64 * part + 64 - known)
        unhit[0, part], once[0, part] = ALL >> np.uint64(unused) if unused < 64 else np.uint64(0), 0
    return _Path(
        conflicts=conflicts,
        occurrences=occurrences,
        unhit=unhit,
        once=once,
        allowed=np.empty((levels, words), np.uint64),
        untried=np.empty((levels, words), np.uint64),
        members=np.empty(levels, np.uint64),
        chosen=np.zeros(words, np.uint64),
        packed=np.zeros(words, np.uint64),
        common=np.zeros(words, np.uint64),
    )


@step
def _take_up(path: _Path, nodes: Nodes, node: int, words: int) -> int:
    """Start from the empty set, with the node's members to try. Returns their number."""
    size = 0
    for word in range(words):
        path.chosen[word], path.untried[0, word] = 0, nodes[node, CHOSEN, word]
        path.allowed[0, word] = nodes[node, ALLOWED, word]
        size += count_bits(nodes[node, CHOSEN, word])
    return size


@step
def _plan_branches(path: _Path, size: int, room: int, words: int) -> int:
    """Branch on the shortest unhit conflict, with `room` for so many more members.

    Disjoint conflicts need a member each, and a last member must lie in all. Returns the number of
    unhit conflicts looked at, which is 0 just when the set hits them all.
    """
    conflicts, allowed, width = path.conflicts, path.allowed, len(path.occurrences)
    shortest, least, disjoint, seen = 0, width + 1, 0, 0
    for word in range(words):
        path.packed[word], path.common[word] = 0, allowed[size, word]
    for part in range(path.unhit.shape[1]):
        listed = path.unhit[size, part]
        while listed and least:
            place, options, overlap = 64 * part + lowest_bit(listed), 0, np.uint64(0)
            conflict, listed, seen = np.uint64(place), listed & listed - ONE, seen + 1
            for word in range(words):
                options += count_bits(conflicts[conflict, word] & allowed[size, word])
                overlap |= conflicts[conflict, word] & path.packed[word]
                path.common[word] &= conflicts[conflict, word]
            if options < least:
                shortest, least = place, options
            if room < width and not overlap:
                disjoint += 1
                for word in range(words):
                    path.packed[word] |= conflicts[conflict, word] & allowed[size, word]
    for word in range(words):
        path.untried[size, word] = 0
        if seen and disjoint <= room:
            members = conflicts[shortest, word] & allowed[size, word]
            path.untried[size, word] = path.common[word] if room == 1 else members
            allowed[size, word] &= ~path.untried[size, word]
    return seen


@step
def _learn(path: _Path, size: int, missed: Conflicts, known: int) -> None:
    """Add conflicts that the current set misses, and so does each set above it."""
    for index in range(len(missed)):
        line = known + index
        for level in range(size + 1):
            path.unhit[level, line >> 6] |= bit_of(line)
        for word in range(missed.shape[1]):
            members = path.conflicts[line, word] = missed[index, word]
            while members:
                path.occurrences[64 * word + lowest_bit(members), line >> 6] |= bit_of(line)
                members &= members - ONE


@step
def _next_pick(path: _Path, size: int, words: int) -> int:
    for word in range(words):
        untried = path.untried[np.uint64(size), word]
        if untried:
            path.untried[np.uint64(size), word] = untried & untried - ONE
            return 64 * word + lowest_bit(untried)
    return _NONE


@step
def _keeps_members_needed(path: _Path, size: int, pick: int) -> bool:
    """Whether there is room for the pick, and each member alone hits a conflict that the pick does not."""
    occurrences, level, newcomer = path.occurrences, np.uint64(size), np.uint64(pick)
    parts = occurrences.shape[1]
    for index in range(size):
        member, part = path.members[index], 0
        while part < parts and not (
            path.once[level, part] & occurrences[member, part] & ~occurrences[newcomer, part]
        ):
            part += 1
        if part == parts:
            return False
    return size + 1 < len(path.members)


@step
def _choose(path: _Path, size: int, pick: int, words: int) -> bool:
    """Make the next level the set with the pick, unless that hits no conflict of its own."""
    level, below, alone = np.uint64(size), np.uint64(size + 1), np.uint64(0)
    for part in range(path.occurrences.shape[1]):
        hit, unhit = path.occurrences[np.uint64(pick), part], path.unhit[level, part]
        path.unhit[below, part] = unhit & ~hit
        path.once[below, part] = path.once[level, part] & ~hit | unhit & hit
        alone |= unhit & hit
    if not alone:
        return False
    for word in range(words):
        path.allowed[below, word], path.untried[below, word] = (
            path.allowed[level, word],
            path.untried[level, word],
        )
    path.members[level] = pick
    path.chosen[pick >> 6] |= bit_of(pick)
    return True


@inlined
def _unexplored(path: _Path, waiting: Nodes, size: int, floor: int, is_answer: bool) -> Nodes:
    """The waiting nodes, then the untried children of each level from the floor down, the next one last.

    If the current set is an answer, it comes last itself, since new conflicts may still refute it.
    """
    allowed, untried, words = path.allowed, path.untried, waiting.shape[2]
    total, chosen = len(waiting) + 1, np.zeros(words, np.uint64)
    for level in range(floor, size + 1):
        for word in range(words):
            total += count_bits(untried[level, word])
    left, total = np.empty((total, 2, words), np.uint64), len(waiting)
    for node in range(len(waiting)):
        for word in range(words):
            left[node, CHOSEN, word] = waiting[node, CHOSEN, word]
            left[node, ALLOWED, word] = waiting[node, ALLOWED, word]
    for level in range(size + 1):
        if level:
            chosen[path.members[level - 1] >> np.uint64(6)] |= bit_of(np.int64(path.members[level - 1]))
        for child in range(64 * words - 1 if level >= floor else -1, -1, -1):
            if untried[level, child >> 6] & bit_of(child):
                untried[level, child >> 6] ^= bit_of(child)
                for word in range(words):
                    left[total, CHOSEN, word] = chosen[word]
                    left[total, ALLOWED, word] = allowed[level, word] | untried[level, word]
                left[total, CHOSEN, child >> 6] |= bit_of(child)
                total += 1
    if is_answer:
        for word in range(words):
            left[total, CHOSEN, word], left[total, ALLOWED, word] = chosen[word], allowed[size, word]
    return left[: total + is_answer]
