"""The exact method under a distance: each conflict needs several hits.

As in `solver`, the bound comes from the conflicts known so far, and a subset that satisfies those is tried
on the rows, which supply the conflicts that it misses. Work is counted, so the answer is repeatable.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np

from reducts.exact import greedy
from reducts.exact.effort import DEFAULT_EFFORT, next_limit, scan_effort
from reducts.exact.multicover_core import Reduced
from reducts.exact.multicover_tree import Tree
from reducts.exact.solver import ExactSearch
from reducts.exact.state import is_proven
from reducts.problem.statement import Outcome, Problem
from reducts.relations.bits import sizes_of, to_bits
from reducts.relations.distant import DistantRows
from reducts.relations.relation import Conflicts, Subset
from reducts.support.budget import Meter
lazy from reducts.exact.integer_programme import IntegerProgramme

_SLICE = 10_000_000  # effort between looks at the limits
_BOLD = 100_000_000  # effort during which the tree goes straight for the proof
_BOLD_SCANS = 10  # of the rows, which are added to that
_OWN_SHARE = 2 / 3  # of the budget
_DEEP = 12  # attributes to choose, from which on HiGHS bounds better than the tree
_LARGE_POOL = 1 << 16  # words, past which a deep tree is not even tried
_PROGRAMME_SLICE = 100_000_000
_LEAST_ADDED, _GROWTH = 8, 16  # So many conflicts join the excerpt, and one more for each so many in it.
_FIRST_PAIRS, _MOST_PAIRS = 1 << 15, 1 << 26  # that are compared for the pool
_POOL_WORDS, _MOST_POOL = 1 << 20, 1 << 13
_PAIRS, _KEEP = 2048, 256  # for the conflicts that refute one subset
_EFFORT_A_POOL_WORD = 1000


def solve(problem: Problem, meter: Meter, share: float = 1) -> Outcome:
    """Search until the proof, or until a share of the effort or of the time limit is spent."""
    first = greedy.solve(problem, meter)
    if first.stop_reason == "proven":
        return first
    search = _Search(problem, meter, first, _OWN_SHARE * share)
    try:
        if (reason := search.run()) in ("effort", "time_limit"):
            reason = search.hand_over(share if reason == "time_limit" else share - search.share)
    except KeyboardInterrupt:
        reason = "interrupted"
    return replace(first, subset=search.best, stop_reason=reason, lower_bound=search.bound)


class _Search:
    """The best subset and the bound, which close in on each other."""

    def __init__(self, problem: Problem, meter: Meter, first: Outcome, share: float) -> None:
        assert isinstance(problem.rows, DistantRows) and first.core is not None
        self.problem, self.rows, self.meter, self.share = problem, problem.rows, meter, share
        self.best, self.cost, self.bound = first.subset, int(problem.costs @ first.subset), first.lower_bound
        # The core holds every conflict that forces its members, so all others need `distance` hits.
        self.core, self.fixed = first.core, first.core | problem.required | (problem.costs == 0)
        self.pool = self.excerpt = np.empty((0, (self.rows.width + 63) // 64), np.uint64)
        self.trusts_programme = True
        self.effort = self.compared = 0
        self.bold_until = _BOLD + _BOLD_SCANS * scan_effort(self.rows)

    def run(self) -> str:
        while not (reason := self.stop_reason()):
            self.harvest()
            if self.suits_a_programme():
                self.solve_excerpt()
            elif not len((reduced := self.reduce(self.pool)).cover.needs):
                self.meter.evaluations += 1
                self.judge(reduced.forced)
            elif self.effort < self.bold_until:
                self.search_boldly(reduced)
            else:
                self.raise_bound(reduced)
        return reason

    def hand_over(self, share: float) -> str:
        """Let the search for plain reducts go on, since its local search may still lower the cost."""
        plain = ExactSearch(self.problem, self.meter, self.best, self.bound, self.core, share)
        try:
            return plain.run()
        finally:
            self.best, self.cost, self.bound = plain.state.best, plain.state.cost, plain.state.bound

    def reduce(self, conflicts: Conflicts) -> Reduced:
        reduced = Reduced(conflicts, self.rows.distance, self.problem.costs, self.fixed)
        self.effort += _EFFORT_A_POOL_WORD * (100 + conflicts.size)
        self.bound = max(self.bound, reduced.forced_cost)
        return reduced

    def suits_a_programme(self) -> bool:
        is_deep = np.count_nonzero(self.best & ~self.fixed) >= _DEEP
        tree_gave_up = self.effort >= self.bold_until or self.pool.size > _LARGE_POOL
        return bool(is_deep and tree_gave_up and self.trusts_programme)

    def solve_excerpt(self) -> None:
        """Solve a few conflicts with HiGHS, and add some that the solution misses.

        Among few conflicts most attributes are dominated, so the programme is small.
        """
        reduced = self.reduce(self.excerpt)
        self.meter.evaluations += 1
        subset = self.solve_programme(reduced) if len(reduced.cover.needs) else reduced.forced
        if self.bound >= self.cost:
            return
        if not len(self.missed_by(subset)):
            # A valid solution that leaves a gap means that the prices are too fine for HiGHS.
            self.trusts_programme = not self.judge(subset)
        added = self.missed_by(subset)[: _LEAST_ADDED + len(self.excerpt) // _GROWTH]
        self.excerpt = np.concatenate((self.excerpt, added))

    def solve_programme(self, reduced: Reduced) -> Subset:
        """Raise the bound. Returns the best solution found, or failing that the forced attributes."""
        conflicts, needs, costs, _ = reduced.cover
        subset, seconds = reduced.forced, self.seconds_left()
        with closing(
            IntegerProgramme(conflicts, costs, self.cost, demands=needs, seconds=seconds)
        ) as programme:
            while not (programme.is_finished or self.stop_reason()):
                bound, chosen, effort = programme.advance(_PROGRAMME_SLICE)
                self.effort += effort
                self.bound = max(self.bound, reduced.forced_cost + bound)
                subset = subset if chosen is None else reduced.subset(chosen.nonzero()[0])
                self.report()
        return subset

    def missed_by(self, subset: Subset) -> Conflicts:
        return self.pool[sizes_of(self.pool & to_bits(subset)) < self.rows.distance]

    def seconds_left(self) -> float:
        limit = self.meter.budget.time_limit
        return np.inf if limit is None else max(0, self.share * limit - self.meter.seconds)

    def report(self) -> None:
        self.meter.report(self.problem.amount(self.cost), self.problem.amount(self.bound))

    def stop_reason(self) -> str | None:
        if is_proven(self.cost, self.bound):
            return "proven"
        if self.meter.budget.time_limit is None and self.effort >= DEFAULT_EFFORT * self.share:
            return "effort"
        return self.meter.stop_reason(self.share)

    def harvest(self) -> None:
        """Compare more pairs for the pool, whenever the search has come to cost more than that."""
        pairs = min(max(_FIRST_PAIRS, self.effort // (2 * self.rows.effort_a_pair)), _MOST_PAIRS)
        if pairs > 4 * self.compared and self.compared < self.rows.size**2:
            keep = min(pairs // 8, _MOST_POOL, _KEEP + _POOL_WORDS // self.pool.shape[1])
            self.learn(self.fixed, pairs, keep)
            self.pool, self.compared = self.pool[sizes_of(self.pool).argsort(kind="stable")], pairs

    def learn(self, subset: Subset, pairs: int, keep: int) -> bool:
        """Add to the pool what the subset misses, and say whether it misses any."""
        missed = self.rows.shortfalls(subset, pairs, keep)[1]
        self.effort += scan_effort(self.rows)
        self.pool = np.concatenate((self.pool, missed))
        return len(missed) > 0

    def judge(self, subset: Subset) -> bool:
        """Whether a subset that satisfies the pool is valid. If so it may become the best."""
        if self.learn(subset, _PAIRS, _KEEP):
            return False
        costs = self.problem.costs
        if costs @ subset < self.cost:
            if costs @ subset > self.bound or not costs.all():
                subset = greedy.prune(self.problem, subset, (subset & ~self.problem.required).nonzero()[0])
            self.best, self.cost = subset, int(costs @ subset)
        return True

    def search_boldly(self, reduced: Reduced) -> None:
        """Look for anything cheaper than the best, which is the quickest way to an easy proof."""
        tree = Tree(reduced.cover, self.cost - 1 - reduced.forced_cost)
        while self.effort < self.bold_until and not self.stop_reason():
            if not self.explore(tree, reduced, self.cost - 1):
                return

    def raise_bound(self, reduced: Reduced) -> None:
        """Rule out rising costs, until the pool changes."""
        while not self.stop_reason():
            limit = next_limit(self.problem.costs, self.bound)
            tree = Tree(reduced.cover, limit - reduced.forced_cost)
            while not (tree.exhausted or self.stop_reason()):
                if not self.explore(tree, reduced, min(limit, self.cost - 1)):
                    return

    def explore(self, tree: Tree, reduced: Reduced, limit: int) -> bool:
        """One slice of a tree. Returns false if the pool has changed, which outdates the tree."""
        picks, effort, visits = tree.explore(limit - reduced.forced_cost, _SLICE, self.meter.evaluations_left)
        self.effort += effort
        self.meter.evaluations += visits
        if tree.exhausted:
            self.bound = max(self.bound, limit + 1)
        is_current = picks is None or self.judge(reduced.subset(picks))
        self.report()
        return is_current
