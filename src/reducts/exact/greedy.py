"""The first answer: a greedy reduct, and the bound that its core gives."""

import numpy as np

from reducts.problem.statement import Outcome, Problem
from reducts.relations.relation import Attributes, Subset, dearest_first
from reducts.support.budget import Meter


def solve(problem: Problem, meter: Meter) -> Outcome:
    rows, costs, required = problem.rows, problem.costs, problem.required
    added = rows.grow(required, costs)
    grown = required.copy()
    grown[added] = True
    core = rows.core(grown)
    doubtful = added[:-1]  # The last one added was needed by a superset of the rest.
    doubtful = doubtful[~core[doubtful]]
    subset = prune(problem, grown, doubtful) if len(doubtful) else grown
    meter.evaluations += min(3 * len(added), meter.evaluations_left)

    certain = core | required
    cost = bound = int(costs @ subset)
    if np.count_nonzero(subset) > np.count_nonzero(certain):
        bound = int(costs @ certain) + int(costs[~certain].min())
    return Outcome(subset, "proven" if bound == cost else "finished", bound, core=core)


def prune(problem: Problem, subset: Subset, order: Attributes) -> Subset:
    """Drop what a valid subset can spare, the dearest first."""
    return problem.rows.prune(subset, dearest_first(order, problem.costs))
