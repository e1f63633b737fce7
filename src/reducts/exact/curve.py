"""Approximate subsets: the most of a measure that each size or cost keeps, and the least that keeps enough.

This is no hitting-set problem. Its bounds rest on the fact that adding attributes never lowers the measure.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import ceil, comb

import numpy as np
from numpy.typing import NDArray

from reducts.exact import solver
from reducts.exact.effort import DEFAULT_EFFORT, next_limit
from reducts.exact.state import is_proven
from reducts.problem.statement import Outcome, Problem
from reducts.relations.measures import DecidedRows, Measure
from reducts.relations.refining import MOST_DEPTH, Refiner
from reducts.relations.relation import Attributes, Subset, without
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_EFFORT = DEFAULT_EFFORT // 3  # of one thread, after the search for a reduct has had its share
_SKETCHED_COSTS = 16

_EFFORT_PER_SLICE = 30_000_000
_EFFORT_PER_CALL = 12_000  # of the Python around a kernel
_CEILINGS_WORTH = 16  # A subtree is scored whole if that is no more work than 16 upper bounds.
_WORTH_A_REFINER = 2_000_000  # effort of scoring by hashing, past which a refiner is built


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


class LimitReached(Exception):
    """A limit was reached; the argument names it."""


class ParetoFront:
    """The best subset seen at each cost. Every subset that is scored counts towards it."""

    def __init__(self, problem: Problem, measure: Measure, meter: Meter) -> None:
        self.problem, self.measure, self.meter = problem, measure, meter
        self.effort, self.effort_limit, self.time_limit = 0, np.inf, np.inf
        self._best: dict[int, tuple[int, Subset]] = {}

    def within(self, limit: int) -> tuple[int, Subset]:
        """The most that is kept within a cost, and the cheapest subset that keeps it."""
        return self._best[max((c for c in self._best if c <= limit), key=lambda c: (self._best[c][0], -c))]

    def cheapest(self, wanted: int) -> int:
        """The least cost seen that keeps the wanted amount."""
        return min(cost for cost, (kept, _) in self._best.items() if kept >= wanted)

    def steps(self) -> list[int]:
        """The costs at which more is kept than at any lower one."""
        steps: list[int] = []
        for cost in sorted(self._best):
            if not steps or self._best[cost][0] > self._best[steps[-1]][0]:
                steps.append(cost)
        return steps

    def record(self, subset: Subset, kept: int) -> None:
        cost = int(self.problem.costs @ subset)
        if cost not in self._best or kept > self._best[cost][0]:
            self._best[cost] = kept, subset.copy()

    def score(self, base: Subset, flips: Attributes) -> NDArray[np.int64]:
        """What `base` keeps with each of the attributes, in turn, added or removed."""
        if len(flips) > 2 and not base[flips].any() and (refiner := self._refiner(len(flips))):
            self._charge(len(flips), 0)
            losses, effort = refiner.losses(base.nonzero()[0])
            self.effort += effort
            return self._record_flips(base, flips, self.measure.total - losses[flips])
        step, scores = 1 + _EFFORT_PER_SLICE // self.measure.effort, np.empty(len(flips), np.int64)
        for begin in range(0, len(flips), step):
            some = flips[begin : begin + step]
            self._charge(len(some), len(some) * self.measure.effort)
            subsets = base[None].repeat(len(some), axis=0)
            subsets[np.arange(len(some)), some] ^= True
            scores[begin : begin + step] = self._record_flips(base, some, self.measure.kept(subsets))
        return scores

    def _record_flips(self, base: Subset, flips: Attributes, kept: NDArray[np.int64]) -> NDArray[np.int64]:
        most, costs = -1, self.problem.costs[flips]
        for index in np.lexsort((-kept, np.where(base[flips], -costs, costs))).tolist():
            if kept[index] > most:
                most, subset = int(kept[index]), base.copy()
                subset[flips[index]] ^= True
                self.record(subset, most)
        return kept

    def _refiner(self, subsets: int) -> Refiner | None:
        """None while scoring is still cheap, since building one takes longer than a small search."""
        return (
            self.measure.refiner if self.effort + subsets * self.measure.effort > _WORTH_A_REFINER else None
        )

    def _charge(self, evaluations: int, effort: int) -> None:
        if evaluations > self.meter.evaluations_left:
            raise LimitReached("max_evaluations")
        if self.meter.seconds >= self.time_limit:
            raise LimitReached("time_limit")
        if self.effort >= self.effort_limit:
            raise LimitReached("effort")
        self.meter.evaluations += evaluations
        self.effort += _EFFORT_PER_CALL + effort

    def grow(self, order: Attributes, wanted: int) -> None:
        """Score the steps of a greedy growth, until one keeps the wanted amount."""
        subset = self.problem.required.copy()
        for attribute in order:
            if self.score(subset, np.array([attribute]))[0] >= wanted:
                return
            subset[attribute] = True

    def eliminate(self, subset: Subset) -> None:
        """Backward elimination: each step drops the member that loses least for its cost."""
        problem, subset = self.problem, subset.copy()
        while len(members := (subset & ~problem.required).nonzero()[0]):
            losses = self.measure.full - self.score(subset, members)
            subset[members[(losses / (problem.costs[members] + 1e-3)).argmin()]] = False

    def polish(self, limit: int) -> None:
        """Add to the best subset within the limit, or swap a member, for as long as that helps."""
        costs, before = self.problem.costs, -1
        while (best := self.within(limit))[0] > before:
            before, subset = best
            members = (subset & ~self.problem.required).nonzero()[0].tolist()
            for base in (subset, *(without(subset, member) for member in members)):
                self.score(base, (~subset & (costs <= limit - costs @ base)).nonzero()[0])

    def exhaust(self, limit: int, wanted: int = 0) -> None:
        """Find the best subset within the limit, unless even that keeps less than wanted.

        Branch and bound. A node has chosen some attributes, and may add any that come later in a fixed
        order. What all those keep together is its ceiling, an upper bound for every subset below it. A node
        is pruned unless its ceiling is above `floor`, the best score so far.
        """
        costs, required, measure = self.problem.costs, self.problem.required, self.measure
        floor = max(wanted - 1, self.within(limit)[0])
        if measure.is_monotone and floor >= measure.full:
            return
        if not len(order := self._most_missed_first(limit)):
            return
        refiner = measure.refiner if self._refiner(_subsets(len(order), self._depth(order, limit))) else None
        refiner = refiner and refiner.reordered(np.append(order, required.nonzero()[0]))
        pending = [(required, order, False)]  # The flag says that the ceiling is known to be above the floor.
        while pending:
            chosen, allowed, passed_bound = pending.pop()
            budget = limit - int(costs @ chosen)
            if not (affordable := costs[allowed] <= budget).all():
                allowed, passed_bound = allowed[affordable], False
            if not len(allowed):
                continue
            if measure.is_monotone and not (passed_bound and costs[allowed].sum() > budget):
                ceiling = self._ceiling(chosen, allowed)
                if ceiling <= floor or costs[allowed].sum() <= budget:
                    floor = max(floor, ceiling)
                    continue
            depth = self._depth(allowed, budget)
            if refiner and self._is_small(refiner, len(allowed), depth):
                floor = self._extend(refiner, chosen, allowed, budget, floor)
            elif depth == 1:
                floor = max(floor, int(self.score(chosen, allowed).max()))
            else:
                if not measure.is_monotone or costs[allowed[0]] + costs[allowed[1:]].min() > budget:
                    floor = max(floor, int(self.score(chosen, allowed[:1])[0]))
                child = chosen.copy()
                child[allowed[0]] = True
                pending += [(chosen, allowed[1:], False), (child, allowed[1:], True)]

    def _depth(self, allowed: Attributes, budget: int) -> int:
        """The most attributes that the budget buys."""
        return int(np.sort(self.problem.costs[allowed]).cumsum().searchsorted(budget, side="right"))

    def _most_missed_first(self, limit: int) -> Attributes:
        """The affordable attributes, most important first: leaving those out lowers the ceiling soonest."""
        costs, required = self.problem.costs, self.problem.required
        budget = limit - int(costs @ required)
        allowed = (~required & (costs <= budget)).nonzero()[0]
        if not self.measure.is_monotone or self._depth(allowed, budget) < 2:
            return allowed
        everything = required.copy()
        everything[allowed] = True
        alone, all_but = self.score(required, allowed), self.score(everything, allowed)
        return allowed[np.lexsort((-alone, ~self.within(limit)[1][allowed], all_but))]

    def _ceiling(self, chosen: Subset, allowed: Attributes) -> int:
        everything = chosen.copy()
        everything[allowed] = True
        self._charge(1, self.measure.effort)
        ceiling = int(self.measure.kept(everything[None])[0])
        self.record(everything, ceiling)
        return ceiling

    def _is_small(self, refiner: Refiner, allowed: int, depth: int) -> bool:
        if depth > MOST_DEPTH or _subsets(allowed, depth) > self.meter.evaluations_left:
            return False
        ceiling = 4 * _EFFORT_PER_CALL + self.measure.effort
        return _subsets(allowed, depth - 1) * refiner.effort_per_node <= _CEILINGS_WORTH * ceiling

    def _extend(self, refiner: Refiner, chosen: Subset, allowed: Attributes, budget: int, floor: int) -> int:
        """Score a whole subtree. Returns the new floor."""
        order, total = refiner.order, self.measure.total
        costs = np.where(chosen[order], budget + 1, self.problem.costs[order])
        first = int((order == allowed[0]).argmax())
        self._charge(1, 0)
        picks, loss, effort, scored = refiner.best_extension(
            chosen[order].nonzero()[0], first, costs, budget, total - floor - 1
        )
        self.effort, self.meter.evaluations = self.effort + effort, self.meter.evaluations + scored - 1
        if not len(picks):
            return floor
        best = chosen.copy()
        best[order[picks]] = True
        self.record(best, total - loss)
        return total - loss


def _subsets(attributes: int, most: int) -> int:
    """How many subsets of 1 to `most` attributes there are; past `MOST_DEPTH`, a lower bound."""
    return sum(comb(attributes, size) for size in range(1, min(most, MOST_DEPTH) + 1))
