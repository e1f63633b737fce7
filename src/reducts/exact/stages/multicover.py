"""The stage for a distance, under which each conflict needs several hits: a set multicover problem.

It keeps a pool of its own, of whole conflicts. The bound comes from those, and a subset that satisfies
them is tried on the rows, which supply the conflicts that it misses.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.exact.stages.multicover_tree import MulticoverProblem, MulticoverTree
from reducts.exact.stages.stage import Stage, Task
from reducts.exact.state import Report, State
from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import kernel
from reducts.relations.bits import renumbered, sizes_of, smallest, to_bits, to_flags, transposed
from reducts.relations.relation import Attributes, Conflicts, Subset
from reducts.relations.tolerance.tolerant import DistantRows
from reducts.support.arrays import Integers, Matrix, Words
lazy from reducts.exact.stages.cutting_planes import IntegerProgramme

_DIRECT_PROOF = 100_000_000  # effort during which the tree tries to rule out all lower costs at once
_DIRECT_PROOF_SCANS = 10  # scans of the rows, whose effort is added to that
_DEEP = 12  # From so many attributes to choose, HiGHS bounds better than the tree.
_LARGE_POOL = 1 << 16  # words; on a larger pool, a deep tree is not even tried
_LEAST_ADDED, _GROWTH = 8, 16  # HiGHS gets 8 more conflicts after a miss, and one more for each 16 it has.
_FIRST_PAIRS, _MOST_PAIRS = 1 << 15, 1 << 26  # pairs of rows compared for the pool
_POOL_WORDS, _MOST_POOL = 1 << 20, 1 << 13  # limits on one sample, in words and in conflicts
_PAIRS, _KEEP = 2048, 256  # pairs compared, and conflicts kept, to refute one subset
_EFFORT_PER_POOL_WORD = 1000  # of simplifying


class Multicover(Stage):
    """Proves short answers by branch and bound, and long ones by constraint generation with HiGHS.

    A run is one tree or one integer programme. It lasts for several rounds, and only one is open at a time.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state)
        assert isinstance(state.rows, DistantRows)
        self._rows = state.rows
        # The core takes in every conflict that forces its members, so all others need `distance` hits.
        self._pool = self._given_to_highs = state.pool[:0]
        self._pairs_compared = 0
        self._direct_until = _DIRECT_PROOF + _DIRECT_PROOF_SCANS * model.scan_effort(state.rows)
        self._highs_can_prove = True
        self._tree: MulticoverTree | None = None
        self._programme: IntegerProgramme | None = None

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        return [partial(self._advance, slots * effort, slots * quota)]

    def close(self) -> None:
        if self._programme:
            self._programme.close()

    def _advance(self, effort: int, quota: int) -> Report:
        report = Report()
        if self._programme:
            self._advance_programme(self._programme, effort, report)
        elif self._tree:
            self._advance_tree(self._tree, effort, quota, report)
        else:
            self._sample_if_due(report)
            if self._suits_highs():
                self._start_programme(report)
            else:
                self._start_tree(report)
        return report

    def _sample_if_due(self, report: Report) -> None:
        """Compare more pairs for the pool, whenever the search has come to cost more than that."""
        rows = self._rows
        pairs = min(max(_FIRST_PAIRS, self.state.effort // (2 * rows.effort_per_pair)), _MOST_PAIRS)
        if pairs > 4 * self._pairs_compared and self._pairs_compared < rows.size**2:
            keep = min(pairs // 8, _MOST_POOL, _KEEP + _POOL_WORDS // self._pool.shape[1])
            self._learn(self.state.fixed, pairs, keep, report)
            self._pool, self._pairs_compared = self._pool[sizes_of(self._pool).argsort(kind="stable")], pairs

    def _suits_highs(self) -> bool:
        state = self.state
        is_deep = np.count_nonzero(state.best & ~state.fixed) >= _DEEP
        tree_gave_up = state.effort >= self._direct_until or self._pool.size > _LARGE_POOL
        return bool(is_deep and tree_gave_up and self._highs_can_prove)

    def _simplify(self, conflicts: Conflicts, report: Report) -> bool:
        """Set up the problem of the next run. Returns whether any conflict is left open."""
        self._small = SimplifiedMulticover(conflicts, self._rows.distance, self.state.costs, self.state.fixed)
        report.effort += _EFFORT_PER_POOL_WORD * (100 + conflicts.size)
        report.bound = self._small.forced_cost
        return len(self._small.cover.needs) > 0

    def _start_tree(self, report: Report) -> None:
        if self._simplify(self._pool, report):
            self._is_direct = self.state.effort + report.effort < self._direct_until
            self._restart_tree(max(self.state.bound, report.bound))
        else:
            report.evaluations += 1
            self._check(self._small.forced, report)

    def _restart_tree(self, bound: int) -> None:
        state = self.state
        self._limit = state.cost - 1 if self._is_direct else model.next_limit(state.costs, bound)
        self._tree = MulticoverTree(self._small.cover, self._limit - self._small.forced_cost)

    def _advance_tree(self, tree: MulticoverTree, effort: int, quota: int, report: Report) -> None:
        """An exhausted tree rules out its limit. One that lacks a conflict of the pool is given up."""
        state, small = self.state, self._small
        limit = min(self._limit, state.cost - 1)
        picks, report.effort, report.evaluations = tree.explore(limit - small.forced_cost, effort, quota)
        is_outdated = picks is not None and not self._check(small.subset(picks), report)
        if tree.exhausted:
            report.bound = limit + 1
            if report.bound < state.cost:
                self._restart_tree(report.bound)
        elif is_outdated or (self._is_direct and state.effort + report.effort >= self._direct_until):
            self._tree = None

    def _start_programme(self, report: Report) -> None:
        """HiGHS gets few conflicts, since among those most attributes are dominated."""
        state, is_open = self.state, self._simplify(self._given_to_highs, report)
        self._solution = self._small.forced
        report.evaluations += 1
        if is_open:
            conflicts, needs, costs, _ = self._small.cover
            self._programme = IntegerProgramme(
                conflicts, costs, state.cost, demands=needs, seconds=state.seconds_left()
            )
        else:
            self._add_constraints(report)

    def _advance_programme(self, programme: IntegerProgramme, effort: int, report: Report) -> None:
        bound, chosen, report.effort = programme.advance(effort)
        report.bound = self._small.forced_cost + bound
        if chosen is not None:
            self._solution = self._small.subset(chosen.nonzero()[0])
        if programme.is_finished:
            self.close()
            self._programme = None
            self._add_constraints(report)
        elif chosen is not None and self._is_promising(self._solution):
            self._check(self._solution, report)  # A limit may end the search before HiGHS finishes.

    def _is_promising(self, subset: Subset) -> bool:
        return bool(self.state.costs @ subset < self.state.cost) and not len(self._missed_by(subset))

    def _add_constraints(self, report: Report) -> None:
        """Give the next programme some conflicts that the solution of this one misses."""
        if report.bound >= self.state.cost:
            return
        if not len(self._missed_by(self._solution)):
            # If a valid optimum leaves a gap, the prices are too fine for HiGHS, and the tree takes over.
            self._highs_can_prove = not self._check(self._solution, report)
        added = self._missed_by(self._solution)[: _LEAST_ADDED + len(self._given_to_highs) // _GROWTH]
        self._given_to_highs = np.concatenate((self._given_to_highs, added))

    def _missed_by(self, subset: Subset) -> Conflicts:
        return self._pool[sizes_of(self._pool & to_bits(subset)) < self._rows.distance]

    def _check(self, subset: Subset, report: Report) -> bool:
        """Try a subset that satisfies the pool on the rows. Returns whether it is valid."""
        if is_valid := not self._learn(subset, _PAIRS, _KEEP, report):
            report.valid = subset
        return is_valid

    def _learn(self, subset: Subset, pairs: int, keep: int, report: Report) -> bool:
        """Add to the pool the conflicts that the subset misses. Returns whether there are any."""
        missed = self._rows.shortfalls(subset, pairs, keep)[1]
        report.effort += model.scan_effort(self._rows)
        self._pool = np.concatenate((self._pool, missed))
        return len(missed) > 0


class SimplifiedMulticover:
    """A smaller problem with the same least cost, from conflicts that each need `distance` hits.

    An attribute is dropped when enough others that cost no more lie in all its conflicts: a solution either
    has room for one of them in its place, or has them all and can do without it. A conflict that is left
    with no more members than it needs forces them.
    """

    def __init__(self, conflicts: Conflicts, distance: int, costs: NDArray[np.int64], forced: Subset) -> None:
        self.forced, self.attributes = forced.copy(), np.arange(len(costs))
        while True:
            width, taken = len(self.attributes), to_bits(self.forced[self.attributes])
            needs = distance - sizes_of(conflicts & taken)
            conflicts, needs = conflicts[needs > 0], needs[needs > 0]
            sizes = sizes_of(conflicts)
            if len(tight := conflicts[sizes == distance]):
                self.forced[self.attributes[to_flags(np.bitwise_or.reduce(tight), width)]] = True
                continue
            occurrences = transposed(conflicts, width)
            kept = _undominated(conflicts & ~taken, occurrences, needs, costs[self.attributes], taken)
            if kept.all():
                break
            self.attributes = self.attributes[kept]
            conflicts = smallest(transposed(occurrences[kept], len(conflicts)), len(conflicts))

        self.forced_cost = int(costs @ self.forced)
        left = (~self.forced[self.attributes]).nonzero()[0]
        left = left[np.lexsort((-sizes_of(occurrences)[left], costs[self.attributes[left]]))]
        self.attributes, order = self.attributes[left], sizes.argsort(kind="stable")
        conflicts = renumbered(conflicts[order], left)
        self.cover = MulticoverProblem(
            conflicts, needs[order], costs[self.attributes], transposed(conflicts, len(left))
        )

    def subset(self, picks: Attributes) -> Subset:
        """The attributes that a solution of `cover` stands for, forced ones included."""
        subset = self.forced.copy()
        subset[self.attributes[picks]] = True
        return subset


@kernel
def _undominated(
    conflicts: Conflicts, occurrences: Matrix[np.uint64], needs: Integers, costs: Integers, taken: Words
) -> NDArray[np.bool_]:
    """The attributes to keep. A dropped one dominates no other, so enough of several equal ones stay."""
    words, one = conflicts.shape[1], np.uint64(1)
    kept, alive, common = np.ones(len(costs), np.bool_), ~taken, np.empty(words, np.uint64)
    for attribute in range(len(costs) - 1, -1, -1):
        home, bit = attribute >> 6, one << np.uint64(attribute & 63)
        if taken[home] & bit:
            continue
        alive[home] ^= bit
        for word in range(words):
            common[word] = alive[word]
        most_needed, dominators = 0, len(costs)
        for part in range(occurrences.shape[1]):
            listed = occurrences[attribute, part]
            while listed and dominators >= most_needed:
                conflict, dominators = np.uint64(64 * part + lowest_bit(listed)), 0
                listed, most_needed = listed & listed - one, max(most_needed, needs[conflict])
                for word in range(words):
                    common[word] &= conflicts[conflict, word]
                    dominators += count_bits(common[word])
        for word in range(words if dominators >= most_needed else 0):
            while common[word] and most_needed:
                most_needed -= costs[64 * word + lowest_bit(common[word])] <= costs[attribute]
                common[word] &= common[word] - one
        kept[attribute] = most_needed > 0
        alive[home] |= bit * np.uint64(kept[attribute])
    return kept
