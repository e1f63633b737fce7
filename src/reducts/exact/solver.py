"""The exact method: a greedy reduct, then a search that lowers the best cost and raises the bound.

The bound comes from the conflicts known so far. When a subset hits all of those and still confuses
two rows, their conflict joins the pool.
"""

from copy import copy
from dataclasses import replace
from math import inf

from reducts.exact import greedy
from reducts.exact.effort import DEFAULT_EFFORT, FETCH_PER_CELL
from reducts.exact.portfolio import Portfolio, SingleStage
from reducts.exact.stages.stage import Stage
from reducts.exact.state import State, is_proven
from reducts.problem.statement import Outcome, Problem
from reducts.relations.relation import Subset
from reducts.relations.tolerance.tolerant import DistantRows
from reducts.relations.working import WorkingSet
from reducts.support.budget import Meter
lazy from reducts.exact.stages.multicover import Multicover

# Under a distance, the multicover stage proves far sooner than the others, so it has this share of the
# budget to itself. The others get the rest, since their local search may still lower the cost.
_MULTICOVER_SHARE = 2 / 3

_MOST_FETCHES, _LEAST_FETCHES = 200, 12  # A fetch is so charged that the default effort allows this many.


def solve(problem: Problem, meter: Meter, share: float = 1) -> Outcome:
    """Search until the proof, or until a share of the effort or of the time limit is spent."""
    outcome = greedy.solve(problem, meter)
    if outcome.stop_reason == "proven":
        return outcome
    if isinstance(problem.rows, DistantRows):
        outcome = _improve(problem, meter, outcome, _MULTICOVER_SHARE * share, only=Multicover)
        if outcome.stop_reason not in ("effort", "time_limit"):
            return outcome
        if outcome.stop_reason == "effort":  # The next search counts its effort from 0, but not its time.
            share *= 1 - _MULTICOVER_SHARE
    return _improve(problem, meter, outcome, share)


def _improve(
    problem: Problem, meter: Meter, start: Outcome, share: float, only: type[Stage] | None = None
) -> Outcome:
    assert start.core is not None
    search = ExactSearch(problem, meter, start.subset, start.lower_bound, start.core, share)
    try:
        reason = search.run(only)
    except KeyboardInterrupt:
        reason = "interrupted"
    return Outcome(search.state.best, reason, search.state.bound, core=start.core)


class ExactSearch:
    """Rounds of work on a problem, within the limits of a meter."""

    def __init__(
        self, problem: Problem, meter: Meter, best: Subset, bound: int, core: Subset, share: float
    ) -> None:
        self.problem, self.meter, self.share = problem, meter, share
        self.state = State(
            problem.rows, problem.costs, problem.required, core, best, bound, meter.seed, self._seconds_left
        )

    def run(self, only: type[Stage] | None = None) -> str:
        """Work with the portfolio of stages, or with `only` one stage. Returns why the search stopped."""
        state, meter, amount = self.state, self.meter, self.problem.amount
        portfolio = SingleStage(only(state)) if only else Portfolio(state)
        try:
            while not (reason := self.stop_reason()):
                meter.evaluations += portfolio.advance(meter.evaluations_left, meter.budget.n_jobs)
                meter.report(amount(state.cost), amount(state.bound))
        finally:
            portfolio.close()
        return reason

    def stop_reason(self) -> str | None:
        if self.state.is_proven:
            return "proven"
        if self.meter.budget.time_limit is None and self.state.effort >= DEFAULT_EFFORT * self.share:
            return "effort"
        return self.meter.stop_reason(self.share)

    def _seconds_left(self) -> float:
        limit = self.meter.budget.time_limit
        return inf if limit is None else max(0, self.share * limit - self.meter.seconds)


def solve_on_working_set(problem: Problem, working: WorkingSet, meter: Meter, prove: bool) -> Outcome:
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
