"""Incomplete tables, in which a missing cell matches any value.

A row's tolerance class holds the rows that match it. Classes overlap, so there are no blocks and no
shared label: a conflict pairs a row of the positive region with any row of another decision, over the
cells that both of them know.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from reducts.relations.blocks import Indices
from reducts.relations.conflicts import smallest, to_bits, to_flags
from reducts.relations.greedy import Codes
from reducts.relations.matching import Cells, Groups, add_matches, matching_groups, note_opponents
from reducts.relations.relation import Attributes, Conflicts, Relation, Subset, subset_of
from reducts.relations.rows import Rows

Sizes = NDArray[np.int64]  # candidates by rows

_CELLS_A_SLICE = 1 << 21
_WORDS_A_SLICE = 1 << 17
_GREEDY_SAMPLE, _SHORTLIST = 1024, 32
_SCATTER = 0.6180339887498949  # Its multiples spread evenly, and fall in step with no group's size.


class WildcardRows(Relation):
    """Rows that agree on all attributes and on the decision, merged.

    `missing_codes` holds the code of a missing cell for each attribute, or None.
    """

    effort_a_row = 200

    def __init__(
        self, codes: Codes, decisions: NDArray[np.int32], missing_codes: Sequence[int | None]
    ) -> None:
        self._rows, self.width = Rows(codes, decisions), codes.shape[1]
        classes = int(decisions.max()) + 1
        _, self._first, self._merged, self.weights = np.unique_all(
            self._rows.merged.astype(np.int64) * classes + decisions
        )
        self.size = len(self._first)
        self.indices = np.arange(self.size, dtype=np.int32)
        self._decisions = decisions[self._first].astype(np.int32)

        # Two more columns: a constant one, which stands for no candidate, and the decision.
        self.no_candidate, self._target = np.array([self.width]), self.width + 1
        kind = np.promote_types(codes.dtype, np.min_scalar_type(classes - 1))
        columns = np.zeros((self.width + 2, self.size), kind)
        columns[: self.width], columns[self._target] = codes[self._first].T, self._decisions
        spare = max(self.size, int(columns.max()) + 1)
        missing = np.array([spare if code is None else code for code in (*missing_codes, None, None)])
        self._cells = Cells(columns, missing.clip(max=spare), self._decisions, spare)

        gaps = columns[: self.width] == missing[: self.width, None]
        self._known, counts = to_bits(~gaps.T), np.count_nonzero(gaps, axis=1)
        self._complete = counts == 0
        self._incomplete = counts.argsort(kind="stable")[np.count_nonzero(self._complete) :]
        self._decided = self.indices[self._opponents(np.ones(self.width, np.bool_), self.indices) < 0]
        self.full_positive = int(self.weights[self._decided].sum())

    def positive(self, subset: Subset) -> int:
        return self.full_positive - int(self.weights[self.undecided(subset, self._decided)].sum())

    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        return (self._opponents(subset, self.indices) < 0)[self._merged]

    def clash(self, subset: Subset) -> tuple[int, int] | None:
        for groups in self._groups(subset, self._decided, first_only=True):
            askers, others = self._one_opponent_each(groups)
            return int(self._first[askers[0]]), int(self._first[others[0]])
        return None

    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        found = np.empty((0, self._known.shape[1]), np.uint64)
        step = 1 + _WORDS_A_SLICE // found.shape[1]
        for groups in self._groups(subset, self._decided):
            sampled = _spread_pairs(groups, pairs)
            pairs -= sampled.shape[1]
            opposed = sampled[:, self._decisions[sampled[0]] != self._decisions[sampled[1]]]
            if not opposed.size:
                opposed = np.array(self._one_opponent_each(groups))
            for begin in range(0, opposed.shape[1], step):
                differing = self._differing(*opposed[:, begin : begin + step])
                found = smallest(np.concatenate((found, differing)), keep)
            if pairs <= 0:
                break
        return found

    def grow(self, start: Subset, costs: NDArray[np.int64]) -> Attributes:
        subset, added, prices = start.copy(), [], np.maximum(costs, 1e-9)
        while len(conflicts := self.conflicts(subset, _GREEDY_SAMPLE, _GREEDY_SAMPLE)):
            # Entropy can stand still or rise, so it only chooses among attributes that part opposed rows.
            hits = to_flags(conflicts, self.width).sum(axis=0)
            candidates = np.argsort(-hits / prices, kind="stable")[: min(_SHORTLIST, np.count_nonzero(hits))]
            askers = self.undecided(subset, self._decided[:: 1 + len(self._decided) // _GREEDY_SAMPLE].copy())
            sizes = self.class_sizes(subset, askers, np.append(candidates, self.no_candidate))
            entropy = np.hstack([np.log(total / alike) @ self.weights[askers] for total, alike in sizes])
            added.append(candidates[((entropy[-1] - entropy[:-1]) / prices[candidates]).argmax()])
            subset[added[-1]] = True
        return np.array(added, np.int64)

    def core(self, valid: Subset) -> Subset:
        core, pending = np.zeros(self.width, np.bool_), [(np.flatnonzero(valid), self._decided)]
        while pending:
            # A row that is decided without all of these attributes is decided without any one of them.
            members, askers = pending.pop()
            askers = self.undecided(~subset_of(members, self.width), askers)
            if len(askers) and len(members) > 1:
                pending += [(half, askers) for half in np.array_split(members, 2)]
            elif len(askers):
                core[members] = True
        return core

    def undecided(self, subset: Subset, askers: Indices) -> Indices:
        """Those of the merged rows `askers` whose tolerance class holds more than one decision."""
        return askers[self._opponents(subset, askers)[askers] >= 0]

    def class_sizes(
        self, subset: Subset, askers: Indices, candidates: Attributes
    ) -> Iterator[tuple[Sizes, Sizes]]:
        """The sizes of the askers' tolerance classes, and of the parts that share their decision.

        Each line is for the subset with one candidate added; the lines come a few at a time.
        """
        columns, missing, _, spare = self._cells
        places, tally = np.empty(self.size, np.int32), np.zeros(spare + 1, np.int64)
        places[askers] = self.indices[: len(askers)]
        step = 1 + _CELLS_A_SLICE // (len(askers) + 1)
        for begin in range(0, len(candidates), step):
            some = candidates[begin : begin + step].tolist()
            sizes = np.zeros((2, len(some), len(askers)), np.int64)
            for lines, also in zip(sizes, ((), (self._target,)), strict=True):
                for members, cuts in self._groups(subset, askers, also=also, mixed_only=False):
                    for a, sums in zip(some, lines, strict=True):
                        add_matches(members, cuts, columns[a], missing[a], self.weights, places, tally, sums)
            yield sizes[0], sizes[1]

    def _groups(
        self,
        subset: Subset,
        askers: Indices,
        also: tuple[int, ...] = (),
        mixed_only: bool = True,
        first_only: bool = False,
    ) -> Iterator[Groups]:
        """Hashing settles the complete columns at once; the others follow, the fullest first."""
        blocks = self._rows.blocks(subset & self._complete)[self._first]
        order = np.array([*also, *self._incomplete[subset[self._incomplete]].tolist()], np.int64)
        return matching_groups(self._cells, blocks, order, askers, mixed_only, first_only)

    def _opponents(self, subset: Subset, askers: Indices) -> Indices:
        """By merged row: for an asker, a row of another decision that matches it; otherwise -1."""
        opponents = np.full(self.size, -1, np.int32)
        for groups in self._groups(subset, askers):
            note_opponents(*groups, self._decisions, opponents)
        return opponents

    def _one_opponent_each(self, groups: Groups) -> tuple[Indices, Indices]:
        opponents = np.full(self.size, -1, np.int32)
        note_opponents(*groups, self._decisions, opponents)
        askers = self.indices[opponents >= 0]
        return askers, opponents[askers]

    def _differing(self, ones: Indices, others: Indices) -> Conflicts:
        planes, owners, *_ = self._rows.packed
        one, other = (planes[self._rows.merged[self._first[rows]]] for rows in (ones, others))
        differing = np.zeros((len(ones), self._known.shape[1]), np.uint64)
        for owner, plane in zip(owners, (one ^ other).T, strict=True):
            differing[:, owner] |= plane
        return differing & self._known[ones] & self._known[others]


def _spread_pairs(groups: Groups, most: int) -> Indices:
    """Two lines of rows: all the matching pairs in the groups, or `most` from all over them."""
    members, cuts = groups
    lengths = np.diff(cuts)
    counts = lengths[::2] * lengths[1::2]
    ends = counts.cumsum()
    ranks = np.arange(min(most, ends[-1]))
    if most < ends[-1]:
        ranks = (ranks * _SCATTER % 1 * ends[-1]).astype(np.int64)
    group = ends.searchsorted(ranks, side="right")
    asker, other = np.divmod(ranks - (ends - counts)[group], lengths[1::2][group])
    return members[np.array([cuts[2 * group] + asker, cuts[2 * group + 1] + other])]
