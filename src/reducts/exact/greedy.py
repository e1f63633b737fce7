"""The first answer: a greedy reduct, and the bound that its core gives."""

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import kernel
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

    cost, bound = _cost_and_bound(costs, subset, core | required)
    return Outcome(subset, "proven" if bound == cost else "finished", bound, core=core)


@kernel
def _cost_and_bound(costs: NDArray[np.int64], reduct: Subset, certain: Subset) -> tuple[int, int]:
    """Every answer holds the certain attributes. If they are not valid alone, it needs at least one more."""
    cost, certain_cost, cheapest_other, needs_more = 0, 0, 1 << 62, False
    for attribute in range(len(costs)):
        cost += costs[attribute] * reduct[attribute]
        if certain[attribute]:
            certain_cost += costs[attribute]
        else:
            needs_more |= reduct[attribute]
            cheapest_other = cheapest_other if cheapest_other < costs[attribute] else costs[attribute]
    return cost, certain_cost + cheapest_other if needs_more else cost


def prune(problem: Problem, subset: Subset, order: Attributes) -> Subset:
    """Drop what a valid subset can spare, the dearest first."""
    return problem.rows.prune(subset, dearest_first(order, problem.costs))
