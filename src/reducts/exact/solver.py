"""The exact method: a greedy reduct, then a search that lowers the best cost and raises the bound.

The bound comes from the conflicts known so far. When a subset hits all of those and still confuses
two rows, their conflict joins the pool. Work is counted, never timed, in units of under a nanosecond,
and shared out in fixed tasks, so a seed gives one answer on any number of threads.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import call

import numpy as np

from reducts.exact import branch, greedy, tasks
from reducts.exact.effort import DEFAULT_EFFORT, next_limit
from reducts.exact.simplify import Simplified
from reducts.exact.tasks import Report
from reducts.exact.walker import Walker
from reducts.problem.statement import Outcome, Problem
from reducts.relations.conflicts import smallest
from reducts.relations.relation import Conflicts, Subset
from reducts.support.budget import Meter
from reducts.support.threads import in_background, in_threads

_BOLD = 1_000_000  # effort on the tree during which it goes straight for the proof
_ALONE = 4_000_000  # effort on the tree before the search is shared out
_TREE_TRIAL = 200_000_000  # effort on the tree before a deep one is given up for HiGHS
_DEEP, _SMALL = 12, 12  # attributes to choose; attributes in a typical small conflict
_LANES, _WALKERS = 6, 2
_WORTH_SHARING = 1000  # evaluations left; fewer go to a single task on the tree
_FIRST_HARVEST = 8  # scans of the rows that the search costs before more conflicts are gathered
_FIRST_PAIRS, _FIRST_KEEP = 1 << 15, 256  # for the first pool
_MOST_PAIRS, _MOST_CONFLICTS, _MOST_WORDS = 1 << 27, 1 << 15, 1 << 18  # for the pool

Task = Callable[[], Report]


def solve(problem: Problem, meter: Meter, share: float = 1) -> Outcome:
    """Search until the proof, or until a share of the effort or of the time limit is spent."""
    first = greedy.solve(problem, meter)
    if first.stop_reason == "proven":
        return first
    assert first.core is not None
    search = Search(problem, meter, first.subset, first.lower_bound, first.core, share)
    try:
        reason = search.run()
    except KeyboardInterrupt:
        reason = "interrupted"
    finally:
        search.close()
    return replace(first, subset=search.best, stop_reason=reason, lower_bound=search.bound)


class Search:
    """The best subset and the bound, which close in on each other."""

    def __init__(
        self, problem: Problem, meter: Meter, best: Subset, bound: int, core: Subset, share: float
    ) -> None:
        self.problem, self.rows, self.meter, self.share = problem, problem.rows, meter, share
        self.best, self.cost, self.bound = best, int(problem.costs @ best), bound
        self.fixed = core | problem.required | (problem.costs == 0)
        self.pool = self.rows.conflicts(self.fixed, _FIRST_PAIRS, _FIRST_KEEP)
        self.learnt: list[Conflicts] = []  # from subsets that failed; the rest of the pool is replaceable
        self.effort, self.branching = 0, 0
        self.next_harvest = _FIRST_HARVEST * tasks.scan_effort(self.rows)
        self.closed = False

    def run(self) -> str:
        while not (reason := self.stop_reason()):
            if self.effort >= self.next_harvest:
                self.harvest()
            small = Simplified(self.pool, self.problem.costs, self.fixed)
            self.bound = max(self.bound, small.forced_cost)
            if not len(small.conflicts) and self.bound < self.cost:
                self.merge([tasks.check(self.rows, small.forced, Report(evaluations=1))])
            elif self.suits_a_programme(small):
                self.solve_programme()
            else:
                self.search_tree(small)
        return reason

    def stop_reason(self) -> str | None:
        if self.bound > self.cost:
            raise RuntimeError(f"internal error: the bound {self.bound} is above the cost {self.cost}")
        if self.bound == self.cost:
            return "proven"
        if self.meter.budget.time_limit is None and self.effort >= DEFAULT_EFFORT * self.share:
            return "effort"
        return self.meter.stop_reason(self.share)

    def close(self) -> None:
        self.closed = True

    def harvest(self) -> None:
        """Spend a share of the effort so far on better conflicts."""
        pairs, everything = 2 * self.effort // self.rows.effort_a_row, min(self.rows.size**2, _MOST_PAIRS)
        most = min(_MOST_CONFLICTS, _MOST_WORDS // self.pool.shape[1] + tasks.KEEP)
        keep = min(max(4 * tasks.KEEP, self.effort // 2000), most)
        found = self.rows.conflicts(self.fixed, min(pairs, everything), keep)
        pool = np.concatenate((found, *self.learnt))
        self.pool = smallest(pool, len(pool))
        exhausted = pairs >= everything and (len(found) < keep or keep == most)
        self.next_harvest = 1 << 62 if exhausted else 6 * self.effort

    def search_tree(self, small: Simplified) -> None:
        """Rule out rising costs, or at first all at once, until it pays to start afresh from the pool."""
        rebuilding = 30_000 + 200 * self.pool.size
        self.effort += rebuilding
        young_until = self.effort + 2 * rebuilding + tasks.scan_effort(self.rows)
        bold = self.branching < _BOLD
        nodes = branch.root(len(small.costs))
        limit = self.cost if bold else next_limit(self.problem.costs, self.bound)
        while not (self.stop_reason() or self.effort >= self.next_harvest or self.suits_a_programme(small)):
            if bold and self.branching >= _BOLD:
                return
            limit = min(limit, self.cost - 1)
            reports = self.perform(self.tree_tasks(small, nodes, limit))
            nodes = np.concatenate([report.nodes for report in reports if report.nodes is not None])
            if not len(nodes):
                self.bound = limit + 1
                nodes, limit = branch.root(len(small.costs)), next_limit(self.problem.costs, self.bound)
            if (fresh := self.merge(reports)) is not None:
                # Only small conflicts are likely to force or drop attributes.
                promising = self.effort < young_until and np.bitwise_count(fresh[0]).sum() <= 3
                if promising or not small.extend(fresh):
                    return

    def tree_tasks(self, small: Simplified, nodes: branch.Nodes, limit: int) -> list[Task]:
        descend, left = partial(tasks.descend, self.rows, small, limit), self.meter.evaluations_left
        if self.branching < _ALONE or left < _WORTH_SHARING:
            return [partial(descend, nodes, min(_BOLD, self.next_harvest), left)]
        effort, quota = min(tasks.SLICE, self.branching // (2 * _LANES)), left // (_LANES + _WALKERS)
        # Walking matters less once the proof is at its last step.
        walks = self.walks(effort // 5 if limit == self.cost - 1 else 3 * effort, quota)
        lanes = min(_LANES, len(nodes))
        return walks + [partial(descend, nodes[lane::lanes].copy(), effort, quota) for lane in range(lanes)]

    def suits_a_programme(self, small: Simplified) -> bool:
        if self.branching < _TREE_TRIAL or self.meter.evaluations_left < _WORTH_SHARING:
            return False
        depth = np.count_nonzero(self.best) - np.count_nonzero(small.forced)
        sizes = np.bitwise_count(small.conflicts[: 8 * depth]).sum(axis=1)
        return bool(depth >= _DEEP and len(sizes) and np.median(sizes) <= _SMALL)

    def solve_programme(self) -> None:
        from reducts.exact.programme import Programme

        programme = Programme(self.problem, self.fixed, self.cost, self.seconds_left)
        while not self.stop_reason() and self.meter.evaluations_left >= _WORTH_SHARING:
            if self.effort >= self.next_harvest:
                self.harvest()
            effort = min(self.effort, DEFAULT_EFFORT // 12)
            quota = self.meter.evaluations_left // (_WALKERS + 1)
            advance = partial(programme.advance, self.pool, self.best | self.fixed, 2 * effort, quota)
            self.merge(self.perform([advance, *self.walks(effort // _WALKERS, quota)], slow=True))

    def walks(self, effort: int, quota: int) -> list[Task]:
        return [
            partial(tasks.wander, self.rows, w, self.cost - 1, effort, quota, self.seconds_left)
            for w in self.walkers
        ]

    @cached_property
    def walkers(self) -> list[Walker]:
        generators = np.random.default_rng(self.meter.seed).spawn(_WALKERS)
        walkers = [Walker(self.best | self.fixed, self.fixed, self.problem.costs, rng) for rng in generators]
        for walker in walkers:
            walker.learn(self.pool[:1024])
        return walkers

    def seconds_left(self) -> float:
        """How long a running task may go on."""
        if self.closed:
            return 0
        limit = self.meter.budget.time_limit
        return np.inf if limit is None else max(0, self.share * limit - self.meter.seconds)

    def perform(self, pending: Sequence[Task], slow: bool = False) -> list[Report]:
        """A slow task never runs on the calling thread, which must stay free for Ctrl-C."""
        everything = partial(in_threads, call, pending, self.meter.workers)
        return in_background(everything) if slow else everything()

    def merge(self, reports: list[Report]) -> Conflicts | None:
        """Take in the reports in order, and return their new conflicts."""
        fresh = []
        for report in reports:
            self.effort += report.effort
            self.branching += report.branching
            self.meter.evaluations += report.evaluations
            self.bound = max(self.bound, report.bound)
            fresh += report.conflicts
            if report.valid is not None:
                self.offer(report.valid)
        self.meter.report(self.problem.amount(self.cost), self.problem.amount(self.bound))
        if not fresh:
            return None
        self.learnt.append(np.concatenate(fresh))
        self.pool = np.concatenate((self.pool, self.learnt[-1]))
        return self.learnt[-1]

    def offer(self, valid: Subset) -> None:
        costs = self.problem.costs
        if (cost := costs @ valid) < self.cost:
            if cost > self.bound or not costs.all():
                valid = greedy.prune(self.problem, valid, (valid & ~self.problem.required).nonzero()[0])
            self.best, self.cost = valid, int(costs @ valid)
