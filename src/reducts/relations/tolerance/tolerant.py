"""Rows under a tolerance: near values, or a wildcard and any value, tell nothing apart.

Being alike is then not transitive, so there are no blocks and no shared label. A row is decided when some
column tells it from each opposed row, and a conflict pairs a decided row with any opposed one.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import kernel
from reducts.relations.bits import sizes_of, smallest, to_bits, to_flags
from reducts.relations.equality.rows import Rows
from reducts.relations.grouped import Grouping
from reducts.relations.relation import Attributes, Conflicts, Relation, Subset, without
from reducts.relations.tolerance.intervals import Closeness, Likeness, differences
from reducts.relations.tolerance.neighbours import Neighbours
from reducts.support.arrays import Codes, Flags, Positions

NO_COLUMNS = np.empty(0, np.int64)
_GREEDY_PAIRS = 2048
_THIN_SAMPLE = 32  # pairs; a sample that has shrunk to so few is drawn again
_TIGHT_PAIRS = 1 << 14  # pairs searched for members that a subset cannot spare
_TIGHT_ROWS = 1 << 15  # In a taller table, that search first uses a sample of the rows.
_TESTED_SINGLY = 4  # Testing so few members one by one is quicker than that search on all rows.
_LEAST_PILE = 1 << 14  # conflicts gathered before the smallest are picked out
_WORDS_PER_SLICE = 1 << 17
MOST_LISTED_PAIRS = 1 << 28  # With more pairs of rows, all conflicts are never listed.


def alike_on(subset: Subset) -> Closeness:
    columns = subset.nonzero()[0]
    return Closeness(columns, columns, 1, NO_COLUMNS)


class TolerantRows(Relation):
    """With `every_pair`, any two opposed rows that some column tells apart must stay so, decided or not.

    `equal` is `Rows` of the same codes and decisions, if the caller has it.
    """

    distance = 1  # how many members must tell a pair apart, if so many can

    def __init__(
        self,
        codes: Codes,
        decisions: Positions,
        likeness: Likeness,
        every_pair: bool = False,
        equal: Rows | None = None,
    ) -> None:
        self.equal = equal or Rows(codes, decisions)
        consistent = self.equal.weights[self.equal.merged] > 0
        if every_pair:  # Equal rows become one, since nothing can tell them apart.
            decisions = np.where(consistent, decisions, decisions.max() + 1 + self.equal.merged)
        self.neighbours = Neighbours(codes, decisions.astype(np.int32), likeness, self.equal)
        self.size, self.width = self.neighbours.size, self.neighbours.width
        self.effort_per_row, self.effort_per_pair = self.neighbours.effort_per_row, 30 + self.width
        self.decided = consistent[self.neighbours.first] | (likeness.outcome is not None)
        if likeness.reaches or likeness.wildcards or likeness.outcome is not None:
            everything, queries = (
                alike_on(np.ones(self.width, np.bool_)),
                self.neighbours.indices[self.decided],
            )
            self.decided &= ~self.neighbours.opposed_closely(everything, queries)
        self.full_positive = int(self.neighbours.weights @ self.decided)
        self.anchors = self.neighbours.everyone if every_pair else self.decided

    @property
    def opposed_pairs(self) -> int:
        cells = self.neighbours.cells
        return int((self.size - cells.outcome_low.searchsorted(cells.outcome_high, side="right")).sum())

    def positive(self, subset: Subset) -> int:
        return int(self.neighbours.weights @ self._decided_by(subset))

    def positive_region(self, subset: Subset) -> Flags:
        return self._decided_by(subset)[self.neighbours.merged]

    def _decided_by(self, subset: Subset) -> Flags:
        if subset.all():
            return self.decided
        queries = self.neighbours.indices[self.decided]
        return self.decided & ~self.neighbours.opposed_closely(alike_on(self.attributes(subset)), queries)

    def attributes(self, subset: Subset) -> Subset:
        """The table's attributes behind a subset."""
        return subset

    def closeness(self, subset: Subset, distance: int, elsewhere: Subset) -> Closeness:
        """Pairs that fewer than `distance` members tell apart, though a member of `elsewhere` does."""
        columns = subset.nonzero()[0]
        return Closeness(columns, columns, distance, elsewhere.nonzero()[0])

    def differences(self, pairs: Positions) -> Conflicts:
        return differences(self.neighbours.cells, pairs)

    def _confused(self, subset: Subset, most: int) -> Iterable[Positions]:
        """About `most` of the pairs that the subset tells apart less well than it must."""
        if subset.all():
            return ()
        return self.neighbours.some_pairs(self.closeness(subset, self.distance, ~subset), self.anchors, most)

    def _missed(self, subset: Subset, most: int) -> Iterator[Conflicts]:
        step = 1 + 64 * _WORDS_PER_SLICE // self.width
        for pairs in self._confused(subset, most):
            for begin in range(0, len(pairs), step):
                yield self.differences(pairs[begin : begin + step])

    def clash(self, subset: Subset) -> tuple[int, int] | None:
        for pairs in self._confused(subset, 1):
            one, other = pairs[0] if self.anchors[pairs[0, 0]] else pairs[0, ::-1]
            return int(self.neighbours.first[one]), int(self.neighbours.first[other])
        return None

    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        return self._sift(self._missed(subset, pairs), keep)

    def _sift(self, batches: Iterable[Conflicts], keep: int) -> Conflicts:
        """The `keep` smallest conflicts, without those that contain another."""
        pile, count, limit = [np.empty((0, (self.width + 63) // 64), np.uint64)], 0, None
        for batch in batches:
            pile.append(batch if limit is None else batch[sizes_of(batch) < limit])
            count += len(pile[-1])
            if count > max(_LEAST_PILE, 2 * keep):
                pile, count = [smallest(np.concatenate(pile), keep)], 0
                limit = sizes_of(pile[0][-1:])[0] if len(pile[0]) == keep else None
        return smallest(np.concatenate(pile), keep)

    def all_conflicts(self, subset: Subset, most: int) -> Conflicts | None:
        if self.size**2 > MOST_LISTED_PAIRS:
            return None
        found = self._sift(self._missed(subset, self.size**2), most)
        return found if len(found) < most else None

    def grow(self, start: Subset, costs: NDArray[np.int64]) -> Attributes:
        subset = start | self._surely_core[0]
        added = (subset & ~start).nonzero()[0].tolist()
        while missed := list(self._missed(subset, _GREEDY_PAIRS)):
            sample = np.concatenate(missed)
            leave = _THIN_SAMPLE if len(sample) > 8 * _THIN_SAMPLE else 0
            more = _cover(sample, to_bits(subset), self.distance, costs, leave)
            subset[more] = True
            added += more.tolist()
        return np.array(added, np.int64)

    def _tight(self, subset: Subset, step: int = 1) -> tuple[Subset, bool]:
        """Members of a valid subset that some pair cannot spare, and whether those are all of them.

        It looks among every `step`th row.
        """
        members = to_bits(subset)
        needed, count = np.zeros_like(members), 0
        if subset.any():
            close = self.closeness(subset, self.distance + 1, subset)
            for pairs in self.neighbours.pairs(close, self.anchors, step):
                needed |= np.bitwise_or.reduce(self.differences(pairs)) & members
                if (count := count + len(pairs)) > _TIGHT_PAIRS or (needed == members).all():
                    break
        is_whole = (step == 1 and count <= _TIGHT_PAIRS) or bool((needed == members).all())
        return to_flags(needed, self.width), is_whole

    @cached_property
    def _surely_core(self) -> tuple[Subset, bool]:
        return self._tight(np.ones(self.width, np.bool_), 1 + self.size // _TIGHT_ROWS)

    @cached_property
    def _core_by_all_rows(self) -> tuple[Subset, bool]:
        return self._tight(np.ones(self.width, np.bool_))

    def prune(self, subset: Subset, order: Attributes) -> Subset:
        if len(order) > 2:
            needed, is_whole = self._tight(subset)
            order = order[~needed[order]]
            if is_whole and len(order):  # Then the first of the others can go untested.
                subset, order = without(subset, order[0]), order[1:]
        return super().prune(subset, order)

    def core(self, valid: Subset) -> Subset:
        core, is_whole = self._surely_core
        if not is_whole and self.size >= _TIGHT_ROWS and (valid & ~core).sum() > _TESTED_SINGLY:
            core, is_whole = self._core_by_all_rows
        return core.copy() if is_whole else core | super().core(valid & ~core)


class IncompleteRows(TolerantRows):
    """A missing cell matches any value. `missing_codes` has the code of one for each attribute, or None."""

    def __init__(
        self,
        codes: Codes,
        decisions: Positions,
        missing_codes: Sequence[int | None],
        every_pair: bool = False,
    ) -> None:
        super().__init__(codes, decisions, Likeness(wildcards=missing_codes), every_pair)


@kernel
def _cover(
    conflicts: Conflicts, chosen: NDArray[np.uint64], distance: int, costs: NDArray[np.int64], leave: int
) -> Attributes:
    """Greedy additions, until at most `leave` conflicts lack hits. Small conflicts weigh more.

    `gains[a]` is always the weight of the conflicts that hold attribute a and still lack a hit.
    """
    (total, words), one = conflicts.shape, np.uint64(1)
    needs, weights = np.empty(total, np.int64), np.empty(total, np.int64)
    gains, added = np.zeros(len(costs), np.int64), np.empty(len(costs), np.int64)
    for index in range(total):
        size = hits = 0
        for word in range(words):
            size += count_bits(conflicts[index, word])
            hits += count_bits(conflicts[index, word] & chosen[word])
        needs[index], weights[index] = min(distance, size) - hits, (1 << 30) // (size - hits)
        for word in range(words):
            members = conflicts[index, word] & ~chosen[word]
            while members:
                gains[64 * word + lowest_bit(members)] += weights[index]
                members &= members - one

    count, lacking = 0, total
    while lacking > leave:
        best = 0
        for attribute in range(len(costs)):
            if gains[attribute] * (costs[best] + 1e-3) > gains[best] * (costs[attribute] + 1e-3):
                best = attribute
        added[count], gains[best], count = best, 0, count + 1
        for index in range(total):
            if needs[index] and conflicts[index, best >> 6] >> np.uint64(best & 63) & one:
                needs[index] -= 1
                lacking -= needs[index] == 0
                for word in range(0 if needs[index] else words):
                    members = conflicts[index, word]
                    while members:
                        gains[64 * word + lowest_bit(members)] -= weights[index]
                        members &= members - one
    return added[:count]


class DistantRows(TolerantRows):
    """Each pair that `rows` must tell apart has to differ in `distance` members, or in all that it can.

    With a grouping, the members of a subset are groups, and those are counted.

    A conflict that lacks d hits is satisfied exactly when each part of it that lacks d − 1 of its other
    members is hit. Those parts are ordinary conflicts, so every search for plain reducts is sound on this
    relation. The multicover stage proves a minimum from the whole conflicts, which is far quicker.
    """

    def __init__(self, rows: TolerantRows, distance: int, grouping: Grouping | None = None) -> None:
        self.neighbours, self.decided, self.anchors = rows.neighbours, rows.decided, rows.anchors
        self.size, self.full_positive, self.grouping = rows.size, rows.full_positive, grouping
        self.width = grouping.size if grouping else rows.width
        self.distance = min(distance, self.width + 1)  # Any larger distance has the same answer.
        self.effort_per_row, self.effort_per_pair = rows.effort_per_row * self.distance, rows.effort_per_pair

    def attributes(self, subset: Subset) -> Subset:
        return self.grouping.attributes(subset) if self.grouping else subset

    def closeness(self, subset: Subset, distance: int, elsewhere: Subset) -> Closeness:
        if not self.grouping:
            return super().closeness(subset, distance, elsewhere)
        return Closeness(*self.grouping.members(subset), distance, self.grouping.members(elsewhere)[0])

    def differences(self, pairs: Positions) -> Conflicts:
        found = super().differences(pairs)
        return self.grouping.regroup(found) if self.grouping else found

    def unprotected(self) -> Iterator[Positions]:
        """Batches of the pairs of merged rows that even all members tell apart fewer times than asked."""
        everything = np.ones(self.width, np.bool_)
        return self.neighbours.pairs(self.closeness(everything, self.distance, everything), self.anchors)

    def shortfalls(self, subset: Subset, pairs: int, keep: int) -> tuple[Subset, Conflicts]:
        """The forced members and the `keep` smallest conflicts that a subset lacks, in about `pairs` pairs.

        A conflict of at most `distance` members forces them all. Its supersets may still lack hits, so only
        a larger conflict makes its supersets redundant. Each larger one needs `distance` hits.
        """
        forced = np.zeros((self.width + 63) // 64, np.uint64)

        def larger() -> Iterator[Conflicts]:
            for batch in self._missed(subset, pairs):
                small = sizes_of(batch) <= self.distance
                np.bitwise_or(forced, np.bitwise_or.reduce(batch[small]), out=forced)
                yield batch[~small]

        conflicts = self._sift(larger(), keep)
        return to_flags(forced, self.width) & ~subset, conflicts

    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        return smallest(self._parts(subset, *self.shortfalls(subset, pairs, keep), 4 * keep)[0], keep)

    def all_conflicts(self, subset: Subset, most: int) -> Conflicts | None:
        if self.size**2 > MOST_LISTED_PAIRS:
            return None
        forced, conflicts = self.shortfalls(subset, self.size**2, most)
        parts, is_whole = self._parts(subset, forced, conflicts, most)
        return smallest(parts, len(parts)) if is_whole and len(conflicts) < most else None

    def _parts(
        self, subset: Subset, forced: Subset, conflicts: Conflicts, most: int
    ) -> tuple[Conflicts, bool]:
        """About `most` ordinary conflicts that the subset misses, and whether they say all that these do."""
        alone = _singletons(forced.nonzero()[0], self.width)
        taken = to_bits(subset | forced)
        needs = self.distance - sizes_of(conflicts & taken)
        parts, needs = conflicts[needs > 0] & ~taken, needs[needs > 0]
        found, dropped, is_whole = [alone], np.full(len(parts), -1), True
        while len(parts):
            found.append(parts[needs == 1])
            parts, needs, dropped = parts[needs > 1], needs[needs > 1], dropped[needs > 1]
            # Members go in rising order, so that each part arises once. The first part always has a next.
            room = 1 + np.searchsorted(sizes_of(parts).cumsum(), most)
            is_whole &= bool(room >= len(parts))
            lines, members = to_flags(parts[:room], self.width).nonzero()
            lines, members = lines[members > dropped[lines]], members[members > dropped[lines]]
            parts, needs, dropped = parts[lines] ^ _singletons(members, self.width), needs[lines] - 1, members
        return np.concatenate(found), is_whole


def _singletons(members: NDArray[np.int64], width: int) -> Conflicts:
    bits = np.zeros((len(members), (width + 63) // 64), np.uint64)
    bits[np.arange(len(members)), members >> 6] = np.uint64(1) << (members & 63).astype(np.uint64)
    return bits
