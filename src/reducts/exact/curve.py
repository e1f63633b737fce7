"""The two approximate questions: the most that each size keeps, and the least that keeps enough."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from reducts.exact import solver
from reducts.exact.approximate import Front, Spent
from reducts.problem.statement import Outcome, Problem
from reducts.support.budget import Meter

_EFFORT = solver.DEFAULT_EFFORT // 3  # of one thread, after the search for a reduct has had its share


class Curve:
    """A search that starts from a short reduct, and shares the rest of its budget among its steps."""

    def __init__(
        self, problem: Problem, meter: Meter, reduct: Outcome | None = None, effort: int = _EFFORT
    ) -> None:
        self.problem, self.meter, self.front, self.effort = problem, meter, Front(problem, meter), effort
        self.reduct = reduct or solver.solve(problem, meter, share=1 / 3)
        self.least = int(problem.costs @ problem.required)
        self.front.record(problem.required, problem.rows.positive(problem.required))
        self.front.record(self.reduct.subset, problem.rows.full_positive)
        self.stop_reason = self.reduct.stop_reason

    def _attempt(self, step: Callable[[], None], sharers: int) -> bool:
        """Whether the step ends within an equal share of what is left."""
        front, meter, time_limit = self.front, self.meter, self.meter.budget.time_limit
        if self.stop_reason == "interrupted":
            return False
        if time_limit is None:
            front.effort_limit = front.effort + (self.effort - front.effort) / sharers
        else:
            front.time_limit = meter.seconds + (time_limit - meter.seconds) / sharers
        try:
            step()
        except Spent as spent:
            self.stop_reason = spent.args[0]
        except KeyboardInterrupt:
            self.stop_reason = "interrupted"
        else:
            return True
        return False

    def proven_sizes(self, largest: int) -> list[int]:
        """Search each size up to the largest. Returns those whose best subset is proven."""
        sizes = range(self.least, min(largest + 1, int(self.reduct.subset.sum())))
        self._attempt(partial(self.front.sketch, self.reduct.subset), 2)
        for size in sizes:
            self._attempt(partial(self.front.polish, size), 2 * (sizes.stop - size) + 2)
        # The search is cheapest at both ends, and what it saves there goes to the middle.
        order = sorted(sizes, key=lambda size: min(size - sizes.start, self.problem.rows.width - size))
        return [
            s for i, s in enumerate(order) if self._attempt(partial(self.front.exhaust, s), len(order) - i)
        ]

    def best_of_size(self, size: int) -> Outcome:
        if self.reduct.subset.sum() <= size:
            return self.reduct
        front = self.front
        self._attempt(partial(front.sketch, self.reduct.subset), 3)
        self._attempt(partial(front.polish, size), 2)
        proven = self._attempt(partial(front.exhaust, size), 1)
        outcome = self._shorten(front.within(size)[0])
        return outcome if proven else replace(outcome, optimal=False, stop_reason=self.stop_reason)

    def cheapest_keeping(self, wanted: int) -> Outcome:
        if wanted == self.problem.rows.full_positive:
            return self.reduct
        front, before = self.front, None
        self._attempt(partial(front.sketch, self.reduct.subset), 3)
        while self.least < (cost := front.cheapest(wanted)) != before:
            before = cost
            self._attempt(partial(front.polish, cost - 1), 3)
        return self._shorten(wanted)

    def _shorten(self, wanted: int) -> Outcome:
        """Rule out ever higher costs, until one keeps the wanted rows or the budget is spent."""
        front, bound = self.front, self.least
        while bound < (cost := front.cheapest(wanted)):
            self.meter.report(self.problem.amount(cost), self.problem.amount(bound))
            limit = min(cost - 1, self.problem.next_limit(bound))
            if not self._attempt(partial(front.exhaust, limit, wanted), 1):
                break
            if front.cheapest(wanted) > limit:
                bound = limit + 1
        cost = front.cheapest(wanted)
        reason = "proven" if bound >= cost else self.stop_reason
        return Outcome(front.within(cost)[1], reason, min(bound, cost), core=self.reduct.core)
