"""The exact method: a greedy reduct, then a search that lowers the best cost and raises the bound.

The bound comes from the conflicts known so far. When a subset hits all of those and still confuses
two rows, their conflict joins the pool.
"""

from math import inf

from reducts.exact import greedy
from reducts.exact.effort import DEFAULT_EFFORT
from reducts.exact.portfolio import Portfolio, SingleStage
from reducts.exact.stages.stage import Stage
from reducts.exact.state import State
from reducts.problem.statement import Outcome, Problem
from reducts.relations.distant import DistantRows
from reducts.relations.relation import Subset
from reducts.support.budget import Meter
lazy from reducts.exact.stages.multicover import Multicover

# Under a distance, the multicover stage proves far sooner than the others, so it has this share of the
# budget to itself. The others get the rest, since their local search may still lower the cost.
_MULTICOVER_SHARE = 2 / 3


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
