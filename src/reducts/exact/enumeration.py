"""All reducts, in batches.

At first each candidate is tried on the rows, which supply the conflicts that it misses. Once that has
cost as much as comparing all pairs of rows would, the pairs are compared and no more tries are needed.
"""

import sys
from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from reducts.exact import branch, solver
from reducts.exact.branch import ALLOWED
from reducts.exact.effort import LISTING_PER_PAIR, LISTING_PER_ROW, LISTING_SLICE, scan_effort
from reducts.exact.state import KEEP, PAIRS
from reducts.exact.transversals import Transversals
from reducts.problem.statement import Problem
from reducts.relations.bits import smallest, to_flags
from reducts.relations.equality.partitions import Partitions
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Conflicts, Relation, Subset
from reducts.support.budget import Meter

type Batches = Generator[NDArray[np.bool_], None, str]  # returns why it stopped

_BATCH_CELLS = 1 << 18
_MOST_CONFLICTS = 1 << 16
_SETTING_UP_TRIALS = 200_000  # effort


def shortest(problem: Problem, meter: Meter, max_size: int) -> Batches:
    """The reducts of the least length, starting with the one that proves it."""
    first = solver.solve(problem, meter)
    if first.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if first.lower_bound > max_size:
        return "finished"
    if first.stop_reason != "proven":
        return first.stop_reason
    yield first.subset[None]
    others = reducts(problem, meter, first.lower_bound)
    while True:
        try:
            batch = next(others)
        except StopIteration as stop:
            return str(stop.value)
        yield batch[(batch != first.subset).any(axis=1)]


def reducts(problem: Problem, meter: Meter, max_size: int) -> Batches:
    """Every reduct of at most `max_size` attributes."""
    return Listing(problem.rows, problem.required).reducts(meter, max_size)


class Listing:
    """The reducts of a relation, without the `barred` attribute. What one search learns, the next keeps."""

    def __init__(self, rows: Relation, required: Subset, barred: int | None = None) -> None:
        self._rows, self._required = rows, required
        self._root = branch.root(rows.width).copy()
        if barred is not None:
            self._root[0, ALLOWED, barred // 64] ^= np.uint64(1 << barred % 64)
        self._pool: Conflicts = np.empty((0, self._root.shape[2]), np.uint64)
        self._has_all_conflicts = False
        self._left_for_trials = rows.size**2 / 2 * LISTING_PER_PAIR * self._root.shape[2] - _SETTING_UP_TRIALS

    def reducts(self, meter: Meter, max_size: int) -> Batches:
        rows, required = self._rows, self._required
        if (room := max_size - int(required.sum())) < 0:
            return "finished"
        self._compare_all_pairs_if_due()
        partitions = None
        if isinstance(rows, Rows) and not self._has_all_conflicts:
            partitions = rows.partitions(required)
            if not len(self._pool):
                self._pool = self._first_conflicts(partitions)
        elif not len(self._pool) and not self._has_all_conflicts:
            self._pool = rows.conflicts(required, 64 * PAIRS, 4 * KEEP)
        if not len(self._pool):
            yield required[None]
            return "finished"
        search = Transversals(self._root, rows.width, room)
        search.use(self._pool, partitions)
        while len(search.nodes):
            if reason := meter.stop_reason():
                return reason
            if self._compare_all_pairs_if_due():
                search.use(self._pool)
            elif partitions and partitions.is_wasteful and not self._has_all_conflicts:
                search.use(self._pool, partitions := None)
            is_checked = self._has_all_conflicts or partitions is not None
            most = 1 + _BATCH_CELLS // rows.width if is_checked else 1
            rows_split = search.rows_split
            found, visited = search.advance(most, LISTING_SLICE, meter.evaluations_left)
            meter.evaluations += visited
            self._left_for_trials -= LISTING_PER_ROW * (search.rows_split - rows_split)
            self._pool, batch = search.conflicts, to_flags(found, rows.width) | required
            if len(batch) and not is_checked:
                self._left_for_trials -= 2 * scan_effort(rows)
                if len(missed := rows.conflicts(batch[0], 4 * PAIRS, 2 * KEEP)):
                    search.use(smallest(np.concatenate((self._pool, missed)), len(self._pool) + len(missed)))
                    continue
            if len(batch) == most:
                search.nodes = search.nodes[:-1]
            yield batch
        return "finished"

    def _compare_all_pairs_if_due(self) -> bool:
        if self._left_for_trials > 0:
            return False
        self._left_for_trials = np.inf
        if (everything := self._rows.all_conflicts(self._required, _MOST_CONFLICTS)) is not None:
            self._pool, self._has_all_conflicts = everything, True
        return self._has_all_conflicts

    def _first_conflicts(self, partitions: Partitions) -> Conflicts:
        """Those that a short search meets. It is not kept, since it began by branching on large ones."""
        scout = Transversals(self._root, self._rows.width, self._rows.width)
        scout.use(self._pool, partitions)
        while len(scout.nodes) and not len(scout.advance(1, LISTING_SLICE, sys.maxsize)[0]):
            pass
        return smallest(scout.conflicts, len(scout.conflicts))
