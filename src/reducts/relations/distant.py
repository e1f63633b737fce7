"""Spares: each pair that must be told apart differs in `distance` members, or in all that it can.

A conflict that lacks d hits is satisfied exactly when each part of it that lacks d − 1 of its other members
is hit. Those parts are ordinary conflicts, so every search for plain reducts is sound on this relation.
The multicover stage proves a minimum from the conflicts themselves, which is far quicker.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reducts.relations.bits import sizes_of, smallest, to_bits, to_flags
from reducts.relations.grouped import Grouping
from reducts.relations.intervals import Closeness
from reducts.relations.relation import Conflicts, Subset
from reducts.relations.tolerant import MOST_LISTED_PAIRS, TolerantRows
from reducts.support.arrays import Positions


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
