"""A whole table seen through a working set of its rows.

Held rows carry the labels that the whole table gives them. So what they rule out is ruled out, and the
table is only asked about a subset that they accept. It answers with the rows that the subset confuses.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from reducts.relations.relation import Attributes, Conflicts, Relation, Subset, dearest_first, subset_of
from reducts.relations.rows import Rows

MOST_CELLS, MOST_ROWS = 32_000_000, 1_000_000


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
