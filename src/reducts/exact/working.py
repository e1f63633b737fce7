"""The exact method on a working set: search the held rows, let the table judge the best, and repeat."""

from copy import copy
from dataclasses import replace

from reducts.exact import greedy
from reducts.exact.effort import DEFAULT_EFFORT, FETCH_PER_CELL
from reducts.exact.solver import ExactSearch
from reducts.exact.state import is_proven
from reducts.problem.statement import Outcome, Problem
from reducts.relations.relation import Subset
from reducts.relations.working import WorkingSet
from reducts.support.budget import Meter

_MOST_FETCHES, _LEAST_FETCHES = 200, 12  # A fetch is so charged that the default effort allows this many.


def solve(problem: Problem, working: WorkingSet, meter: Meter, prove: bool) -> Outcome:
    """Search the held rows, verify the best subset on the whole table, and repeat.

    `problem.rows` is the working set, or its columns in groups. The answer holds on the whole table.
    """
    outcome = replace(greedy.solve(problem, meter), core=None)
    if not prove or outcome.stop_reason == "proven":
        return outcome
    best, bound, searched, fetches = outcome.subset, outcome.lower_bound, 0, working.fetches
    fetch = FETCH_PER_CELL * working.total * working.width
    fetch = min(max(fetch, DEFAULT_EFFORT // _MOST_FETCHES), DEFAULT_EFFORT // _LEAST_FETCHES)
    try:
        while True:
            spent = searched + fetch * (working.fetches - fetches)
            if reason := _stop_reason(meter, int(problem.costs @ best), bound, spent):
                break
            with working.alone():
                attempt = _Attempt(problem, meter, best, bound, fetch, allowed=DEFAULT_EFFORT - spent)
                try:
                    attempt.run()
                finally:
                    bound, searched = attempt.state.bound, searched + attempt.state.effort
                    meter.evaluations = attempt.meter.evaluations
            if attempt.state.best is not best:
                best = _verified(problem, working, attempt.state.best, best)
    except KeyboardInterrupt:
        reason = "interrupted"
    return replace(outcome, subset=best, lower_bound=bound, stop_reason=reason)


def _stop_reason(meter: Meter, cost: int, bound: int, spent: int) -> str | None:
    if is_proven(cost, bound):
        return "proven"
    if meter.budget.time_limit is None and spent >= DEFAULT_EFFORT:
        return "effort"
    return meter.stop_reason()


def _verified(problem: Problem, working: WorkingSet, candidate: Subset, best: Subset) -> Subset:
    """The candidate if the table accepts it, else its repair if that looks better than the best."""
    rows, costs = problem.rows, problem.costs
    if rows.is_valid(candidate):
        return candidate
    repaired = candidate.copy()
    with working.alone():
        repaired[rows.grow(candidate, costs)] = True
    if costs @ repaired < costs @ best and rows.is_valid(repaired):
        return greedy.prune(problem, repaired, (repaired & ~problem.required).nonzero()[0])
    return best


class _Attempt(ExactSearch):
    """A search of the held rows. Once it has a better subset, it stops at the effort `patience`."""

    def __init__(
        self, problem: Problem, meter: Meter, best: Subset, bound: int, patience: int, allowed: int
    ) -> None:
        self.verified, self.patience, self.allowed = int(problem.costs @ best), patience, allowed
        shown, own = problem.amount(self.verified), copy(meter)  # Progress shows verified answers only.
        own.budget = replace(meter.budget, progress=lambda now: meter.report(shown, now.lower_bound))
        super().__init__(problem, own, best, bound, problem.rows.core(best), 1)

    def stop_reason(self) -> str | None:
        if self.state.cost < self.verified and self.state.effort >= self.patience:
            return "candidate"
        if self.meter.budget.time_limit is None and self.state.effort >= self.allowed:
            return "effort"
        return super().stop_reason()
