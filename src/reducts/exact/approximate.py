"""Subsets that keep as much of the positive region as they can for their cost.

This is no hitting-set problem. The bound is that adding attributes never shrinks the positive region.
"""

import numpy as np
from numpy.typing import NDArray

from reducts.problem.statement import Problem
from reducts.relations.relation import Attributes, Subset, without
from reducts.support.budget import Meter

_EFFORT_A_SLICE = 30_000_000


class Spent(Exception):
    """A limit was reached; the argument names it."""


class Front:
    """The best subset seen at each cost. Every subset that is scored counts towards it."""

    def __init__(self, problem: Problem, meter: Meter) -> None:
        self.problem, self.meter = problem, meter
        self.effort, self.effort_limit, self.time_limit = 0, np.inf, np.inf
        self._scan_effort = 300 + 3 * problem.rows.width + 2 * problem.rows.effort_a_row * problem.rows.size
        self._best: dict[int, tuple[int, Subset]] = {}

    def within(self, limit: int) -> tuple[int, Subset]:
        """The most rows kept within a cost, and the cheapest subset that keeps them."""
        return self._best[max((c for c in self._best if c <= limit), key=lambda c: (self._best[c][0], -c))]

    def cheapest(self, wanted: int) -> int:
        """The least cost seen that keeps the wanted number of rows."""
        return min(cost for cost, (kept, _) in self._best.items() if kept >= wanted)

    def record(self, subset: Subset, kept: int) -> None:
        cost = int(self.problem.costs @ subset)
        if cost not in self._best or kept > self._best[cost][0]:
            self._best[cost] = kept, subset.copy()

    def score(self, base: Subset, flips: Attributes) -> NDArray[np.int64]:
        """The rows kept by `base` with each of the attributes, in turn, added or removed."""
        step, scores = 1 + _EFFORT_A_SLICE // self._scan_effort, np.empty(len(flips), np.int64)
        for begin in range(0, len(flips), step):
            some = flips[begin : begin + step]
            self._charge(len(some))
            subsets = base[None].repeat(len(some), axis=0)
            subsets[np.arange(len(some)), some] ^= True
            kept = scores[begin : begin + step] = self.problem.rows.positive_counts(subsets)
            most = -1
            for index in np.lexsort((-kept, subsets @ self.problem.costs)).tolist():
                if kept[index] > most:
                    most = int(kept[index])
                    self.record(subsets[index], most)
        return scores

    def _charge(self, evaluations: int) -> None:
        if evaluations > self.meter.evaluations_left:
            raise Spent("max_evaluations")
        if self.meter.seconds >= self.time_limit:
            raise Spent("time_limit")
        if self.effort >= self.effort_limit:
            raise Spent("effort")
        self.meter.evaluations += evaluations
        self.effort += 12_000 + evaluations * self._scan_effort

    def sketch(self, reduct: Subset) -> None:
        """First subsets at all costs: the steps of greedy growth, then a reduct taken apart."""
        problem, subset = self.problem, self.problem.required.copy()
        for attribute in problem.rows.grow(subset, problem.costs):
            self.score(subset, np.array([attribute]))
            subset[attribute] = True
        subset = reduct.copy()
        while len(members := (subset & ~problem.required).nonzero()[0]):
            losses = problem.rows.full_positive - self.score(subset, members)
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
        """Find the best subset within the limit, unless even that keeps fewer rows than wanted."""
        costs, required = self.problem.costs, self.problem.required
        pending = [(required, (~required).nonzero()[0])]
        floor = max(wanted - 1, self.within(limit)[0])
        while pending:
            chosen, allowed = pending.pop()
            budget = limit - int(costs @ chosen)
            allowed = allowed[costs[allowed] <= budget]
            if not len(allowed):
                continue
            everything = chosen.copy()
            everything[allowed] = True
            self._charge(1)
            if (ceiling := self.problem.rows.positive(everything)) <= floor:
                continue
            if costs[allowed].sum() <= budget:
                self.record(everything, ceiling)
                floor = ceiling
            elif len(allowed) == 1 or 2 * costs[allowed].min() > budget:
                floor = max(floor, int(self.score(chosen, allowed).max()))
            else:
                if chosen is required and len(allowed) == np.count_nonzero(~required & (costs <= budget)):
                    # The most missed come first, so that doing without them soon lowers the ceiling.
                    alone, all_but = self.score(chosen, allowed), self.score(everything, allowed)
                    allowed = allowed[np.lexsort((-alone, ~self.within(limit)[1][allowed], all_but))]
                floor = max(floor, int(self.score(chosen, allowed[:1])[0]))
                child = chosen.copy()
                child[allowed[0]] = True
                pending += [(chosen, allowed[1:]), (child, allowed[1:])]
