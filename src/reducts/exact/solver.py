"""The exact method: a greedy reduct, then a search that lowers the best cost and raises the bound.

The bound comes from the conflicts known so far. When a subset hits all of those and still confuses
two rows, their conflict joins the pool.
"""

from math import inf

from reducts.exact import greedy
from reducts.exact.effort import DEFAULT_EFFORT
from reducts.exact.portfolio import Portfolio
from reducts.exact.state import State
from reducts.problem.statement import Outcome, Problem
from reducts.relations.relation import Subset
from reducts.support.budget import Meter


def solve(problem: Problem, meter: Meter, share: float = 1) -> Outcome:
    """Search until the proof, or until a share of the effort or of the time limit is spent."""
    first = greedy.solve(problem, meter)
    if first.stop_reason == "proven":
        return first
    assert first.core is not None
    search = ExactSearch(problem, meter, first.subset, first.lower_bound, first.core, share)
    try:
        reason = search.run()
    except KeyboardInterrupt:
        reason = "interrupted"
    return Outcome(search.state.best, reason, search.state.bound, core=first.core)


class ExactSearch:
    """Rounds of work on a problem, within the limits of a meter."""

    def __init__(
        self, problem: Problem, meter: Meter, best: Subset, bound: int, core: Subset, share: float
    ) -> None:
        self.problem, self.meter, self.share = problem, meter, share
        self.state = State(
            problem.rows, problem.costs, problem.required, core, best, bound, meter.seed, self._seconds_left
        )

    def run(self) -> str:
        """Returns why the search stopped."""
        state, meter, amount = self.state, self.meter, self.problem.amount
        portfolio = Portfolio(state)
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
