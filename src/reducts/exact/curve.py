"""Approximate subsets: the most of a measure that each size or cost keeps, and the least that keeps enough.

This is no hitting-set problem. Its bounds rest on the fact that adding attributes never lowers the measure.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import ceil

from reducts.exact import solver
from reducts.exact.approximate import LimitReached, ParetoFront
from reducts.exact.effort import DEFAULT_EFFORT, next_limit
from reducts.exact.state import is_proven
from reducts.problem.statement import Outcome, Problem
from reducts.relations.measures import DecidedRows, Measure
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_EFFORT = DEFAULT_EFFORT // 3  # of one thread, after the search for a reduct has had its share
_SKETCHED_COSTS = 16


def solve(problem: Problem, meter: Meter) -> Outcome:
    """The cheapest subset that keeps enough; failing that within `max_size`, the best of that size."""
    requirement, vote = problem.requirement, problem.requirement.vote
    max_size, wanted = requirement.max_size, None
    if vote:
        wanted = vote.full - requirement.allowed_errors
        if max_size is None and vote.needs_a_reduct(wanted):
            return solver.solve(problem, meter)
    elif requirement.epsilon is not None:
        wanted = ceil((1 - Fraction(str(requirement.epsilon))) * problem.rows.full_positive)
    curve = Curve(problem, meter)
    if wanted is not None:
        outcome = curve.cheapest_keeping(wanted)
        if max_size is None or outcome.subset.sum() <= max_size:
            return outcome
    assert max_size is not None
    return curve.best_of_size(max_size)


class Curve:
    """A search that starts from a subset that loses nothing, and shares its budget among its steps.

    For decided rows that subset is a short reduct. Votes suit noisy tables, whose reducts are long and
    hard to prove, so there it is only a greedy choice.
    """

    def __init__(
        self, problem: Problem, meter: Meter, reduct: Outcome | None = None, effort: int = _EFFORT
    ) -> None:
        required, max_size, table = problem.required, problem.requirement.max_size, problem.binned.table
        if max_size is not None and required.sum() > max_size:
            raise InputError(
                f"{keyword('max_size')} is {max_size}, but {required.sum()} columns are required"
            )
        self.problem, self.meter, self.effort = problem, meter, effort
        self.measure: Measure = problem.requirement.vote or DecidedRows(
            problem.rows, problem.binned.codes, table.decisions if table.has_target else None
        )
        self._growth = self.measure.grow(required, problem.costs)
        if problem.requirement.vote:
            reduct = Outcome(required.copy(), "effort")
            reduct.subset[self._growth] = True
        self.reduct = reduct or solver.solve(problem, meter, share=1 / 3)
        self.least, self.stop_reason = int(problem.costs @ required), self.reduct.stop_reason
        self.front = ParetoFront(problem, self.measure, meter)
        self.front.record(required, int(self.measure.kept(required[None])[0]))
        self.front.record(self.reduct.subset, self.measure.full)

    def _attempt(self, step: Callable[[], None], parts: int) -> bool:
        """Run a step on one part in `parts` of the remaining budget. Returns whether it finished."""
        front, meter, time_limit = self.front, self.meter, self.meter.budget.time_limit
        if self.stop_reason == "interrupted":
            return False
        if time_limit is None:
            front.effort_limit = front.effort + (self.effort - front.effort) / parts
        else:
            front.time_limit = meter.seconds + (time_limit - meter.seconds) / parts
        try:
            step()
        except LimitReached as spent:
            self.stop_reason = spent.args[0]
        except KeyboardInterrupt:
            self.stop_reason = "interrupted"
        else:
            return True
        return False

    def _sketch(self, wanted: int) -> None:
        """Find a first subset at each cost, by forward selection and then backward elimination."""
        front = self.front
        front.grow(self._growth, wanted)
        is_vote = self.problem.requirement.vote is not None
        front.eliminate(front.within(front.cheapest(wanted))[1] if is_vote else self.reduct.subset)

    def proven_sizes(self, largest: int, wanted: int) -> list[int]:
        """Search each size up to the largest, or until enough is kept. Returns those that are proven."""
        self._attempt(partial(self._sketch, wanted), 2)
        # At the length of a subset that loses nothing, there is nothing left to gain.
        enough = self.front.cheapest(wanted)
        stop = enough + (wanted < self.measure.full or not self.measure.is_monotone)
        sizes = range(self.least, min(largest + 1, stop))
        for size in sizes:
            self._attempt(partial(self.front.polish, size), 2 * (sizes.stop - size) + 2)
        # The search is cheapest at both ends, and what it saves there goes to the middle.
        order = sorted(sizes, key=lambda size: min(size - sizes.start, self.problem.rows.width - size))
        return [
            s for i, s in enumerate(order) if self._attempt(partial(self.front.exhaust, s), len(order) - i)
        ]

    def proven_cost(self, wanted: int) -> int:
        """Search rising costs until enough is kept. Returns the highest up to which all are proven."""
        front, proven = self.front, self.least - 1
        self._attempt(partial(self._sketch, wanted), 3)
        span = front.cheapest(wanted) - self.least
        for limit in sorted({self.least + span * step // _SKETCHED_COSTS for step in range(_SKETCHED_COSTS)}):
            self._attempt(partial(front.polish, limit), 2 * _SKETCHED_COSTS)
        while proven < front.cheapest(wanted):
            limit = max(proven + 1, next(cost for cost in front.steps() if cost > proven) - 1)
            if not self._attempt(partial(front.exhaust, limit), 1):
                break
            # A search finds only the best subset within its limit. A new step may hide cheaper ones.
            if limit == proven + 1 or not any(proven < cost <= limit for cost in front.steps()):
                proven = limit
        return proven

    def best_of_size(self, size: int) -> Outcome:
        if self.reduct.subset.sum() <= size and not self.problem.requirement.vote:
            return self.reduct
        front = self.front
        self._attempt(partial(self._sketch, self.measure.full), 3)
        self._attempt(partial(front.polish, size), 2)
        proven = self._attempt(partial(front.exhaust, size), 1)
        outcome = self._shorten(front.within(size)[0])
        return outcome if proven else replace(outcome, optimal=False, stop_reason=self.stop_reason)

    def cheapest_keeping(self, wanted: int) -> Outcome:
        if wanted == self.measure.full and not self.problem.requirement.vote:
            return self.reduct
        front, before = self.front, None
        self._attempt(partial(self._sketch, wanted), 3)
        while self.least < (cost := front.cheapest(wanted)) != before:
            before = cost
            self._attempt(partial(front.polish, cost), 6)
            self._attempt(partial(front.polish, cost - 1), 3)
        return self._shorten(wanted)

    def _shorten(self, wanted: int) -> Outcome:
        """Rule out ever higher costs, until one keeps what is wanted or the budget is spent."""
        front, bound = self.front, self.least
        while bound < (cost := front.cheapest(wanted)):
            self.meter.report(self.problem.amount(cost), self.problem.amount(bound))
            limit = min(cost - 1, next_limit(self.problem.costs, bound))
            if not self._attempt(partial(front.exhaust, limit, wanted), 1):
                break
            if front.cheapest(wanted) > limit:
                bound = limit + 1
        cost = front.cheapest(wanted)
        reason = "proven" if is_proven(cost, bound) else self.stop_reason
        return Outcome(front.within(cost)[1], reason, bound, core=self.reduct.core)
