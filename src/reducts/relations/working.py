"""A whole table seen through a working set of its rows.

Held rows carry the labels that the whole table gives them. So what they rule out is ruled out, and the
table is only asked about a subset that they accept. It answers with the rows that the subset confuses.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from reducts.relations.equality import blocks
from reducts.relations.equality.blocks import pack
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Attributes, Conflicts, Relation, Subset, dearest_first, subset_of
from reducts.support.arrays import Codes, Positions

MOST_CELLS, MOST_ROWS = 32_000_000, 1_000_000

_TALL = 3  # A table in memory gets a working set if it has this many times the rows of one.
_ROWS_PER_COLUMN = 50  # With fewer, reducts may be so long that verifying them costs more than it saves.


def capacity(width: int) -> int:
    """The rows of the first working set. Greedy growth needs many to see through a deep interaction."""
    return min(MOST_ROWS, MOST_CELLS // max(1, width))


class WorkingSet(Relation):
    """The first fetch also counts the contradicted rows. Until then, the labels held are a guess."""

    held: Rows
    total: int  # rows in the whole table

    def __init__(self, width: int) -> None:
        self.width, self.size = width, capacity(width)
        self.fetches, self.most_fetched = 0, max(2, self.size // 4)
        self._contradicted: int | None = None
        self._settled: list[Subset] = []  # Every row that these, or supersets, confuse is held.

    @abstractmethod
    def _fetch(self, subset: Subset) -> bool:
        """Add rows that the subset confuses to `held`, and say whether those were all of them."""

    def _hold(self, rows: Rows) -> None:
        self.held, self.size = rows, rows.size

    def _is_settled(self, subset: Subset) -> bool:
        return any((subset >= settled).all() for settled in self._settled)

    def _inspect(self, subset: Subset) -> None:
        if not self._is_settled(subset):
            self.fetches += 1
            if self._fetch(subset):
                self._settled.append(subset.copy())

    def _settle_labels(self, start: Subset) -> int:
        """Contradicted rows lie in mixed blocks, so they are cheapest to find under a nearly valid subset."""
        if self._contradicted is None:
            subset = start.copy()
            subset[self.held.grow(start, np.ones(self.width, np.int64))] = True
            self._inspect(subset)
        assert self._contradicted is not None
        return self._contradicted

    @property
    def full_positive(self) -> int:  # type: ignore[override]
        contradicted = self._settle_labels(np.zeros(self.width, np.bool_))
        return self.total - contradicted

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Answer for the held rows only. Nothing changes then, so several threads may ask."""
        settled, self._settled = self._settled, [np.zeros(self.width, np.bool_)]
        try:
            yield
        finally:
            self._settled = settled

    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        """One flag for each held row."""
        return self.held.positive_region(subset)

    def clash(self, subset: Subset) -> tuple[int, int] | None:
        """Two held rows that the subset confuses, after a fetch if none were held."""
        self._settle_labels(subset)
        before = self.held
        if pair := before.clash(subset):
            return pair
        self._inspect(subset)
        return None if self.held is before else self.held.clash(subset)

    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        if not len(found := self.held.conflicts(subset, pairs, keep)):
            before = self.held
            self._inspect(subset)
            if self.held is not before:
                return self.held.conflicts(subset, pairs, keep)
        return found

    def grow(self, start: Subset, costs: NDArray[np.int64]) -> Attributes:
        """A rejected candidate is extended, not replaced: that must end, and often needs no second fetch."""
        subset, added = start.copy(), np.empty(0, np.int64)
        while True:
            more = self.held.grow(subset, costs)
            subset[more] = True
            subset = self.held.prune(subset, dearest_first(more[:-1], costs))
            added, before = np.append(added, more[subset[more]]), self.held
            self._inspect(subset)
            if self.held is before:
                return added[self.prune(subset, dearest_first(added, costs))[added]]

    def prune(self, subset: Subset, order: Attributes) -> Subset:
        while True:
            kept = self.held.prune(subset, order)
            if (kept == subset).all():
                return kept
            if not self._is_settled(kept):
                self._inspect(self._thinned(kept, order))
            if self.is_valid(kept):
                return kept

    def _thinned(self, subset: Subset, order: Attributes) -> Subset:
        """A part of the subset that should still confuse few enough rows for one fetch.

        Fetching those settles every superset of that part, and so saves a fetch for each.
        """
        # A pair is held about as often as the square of the share of the rows that are.
        allowed = self.most_fetched / 2 * min(1, self.held.size / self.total) ** 2
        thin = subset.copy()
        for member in order[subset[order]]:
            thin[member] = False
            thin[member] = self.held.full_positive - self.held.positive(thin) > allowed
        return thin

    def core(self, valid: Subset) -> Subset:
        """The part of the core that the held rows show."""
        return self.held.core(valid)

    def whole_core(self, valid: Subset) -> Subset:
        """Members are tried together: if the table can spare them all, it can spare each."""
        core = self.held.core(valid)
        pending = [(valid & ~core).nonzero()[0]]
        while pending:
            members = pending.pop()
            if len(members) and not self.is_valid(~subset_of(members, self.width)):
                if len(members) == 1:
                    core[members] = True
                else:
                    pending += np.array_split(members, 2)
        return core


class TallRows(WorkingSet):
    """A table in memory with millions of rows. Searching a sample, and scanning all rows only to verify its
    answers, is two to three times as fast as searching them all.
    """

    def __init__(self, codes: Codes, decisions: NDArray[np.int32], drawn: Positions, held: Rows) -> None:
        super().__init__(codes.shape[1])
        self.total, self._codes, self._drawn = len(codes), codes, drawn
        self._hold(held)
        planes, owners, _ = pack(np.ascontiguousarray(codes))
        self._packed = blocks.Packed(planes, owners, decisions.astype(np.int32), blocks.HASH_FACTOR)
        self._everything = np.arange(self.total, dtype=np.int32)

    @classmethod
    def if_faster(cls, codes: Codes, decisions: NDArray[np.int32], seed: int) -> TallRows | None:
        """None for a table that is short or wide, or would be short once its equal rows were merged."""
        most = capacity(codes.shape[1])
        if len(codes) < max(_TALL * most, _ROWS_PER_COLUMN * codes.shape[1]):
            return None
        starts = np.linspace(0, len(codes), most + 1).astype(np.int32)
        drawn = np.random.default_rng(seed).integers(starts[:-1], starts[1:], dtype=np.int32)
        held = Rows(codes.take(drawn, axis=0), decisions[drawn])
        return cls(codes, decisions, drawn, held) if held.size > 0.8 * most else None

    def positive(self, subset: Subset) -> int:
        return int(self.positive_region(subset).sum())

    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        """One flag for each row of the whole table."""
        self._settle_labels(subset)
        decided = self._packed.labels >= 0
        decided[self._in_mixed_blocks(subset, self._everything)] = False
        return decided

    def _fetch(self, subset: Subset) -> bool:
        confused, labels = self._in_mixed_blocks(subset, self._everything), self._packed.labels
        if self._contradicted is None:
            contradicted = self._in_mixed_blocks(np.ones(self.width, np.bool_), confused)
            labels[contradicted], self._contradicted = -1, len(contradicted)
            if self._contradicted:
                self._add(contradicted[: capacity(self.width) // 2])
                confused = self._in_mixed_blocks(subset, confused)
        is_complete = len(confused) <= self.most_fetched
        if len(confused):
            self._add(confused if is_complete else self._sample_of(subset, confused))
        return is_complete

    def _sample_of(self, subset: Subset, confused: Positions) -> Positions:
        """Some of the confused rows: pairs that clash, and others too, since a huge block may clash once."""
        previous, labels = blocks.link(self._packed, subset, confused, -1)[0], self._packed.labels[confused]
        clashing = ((previous >= 0) & (labels != labels[previous])).nonzero()[0]
        clashing = clashing[:: 1 + 4 * len(clashing) // self.most_fetched]
        others = confused[:: 1 + 2 * len(confused) // self.most_fetched]
        return np.concatenate((confused[clashing], confused[previous[clashing]], others))

    def _add(self, rows: Positions) -> None:
        self._drawn = np.concatenate((self._drawn, rows))
        self._hold(Rows(self._codes.take(self._drawn, axis=0), self._packed.labels[self._drawn] + 1))

    def _in_mixed_blocks(self, subset: Subset, rows: Positions) -> Positions:
        previous, clashes = blocks.link(self._packed, subset, rows, -1)
        return rows[blocks.in_mixed_block(previous, self._packed.labels, rows)] if clashes else rows[:0]
