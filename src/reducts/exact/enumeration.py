"""All reducts, in batches.

At first each candidate is tried on the rows, which supply the conflicts that it misses. Once that has
cost as much as comparing all pairs of rows would, the pairs are compared and no more tries are needed.
"""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from reducts.exact import branch, solver
from reducts.exact.effort import LISTING_PER_PAIR, LISTING_SLICE, scan_effort
from reducts.exact.state import KEEP, PAIRS
from reducts.exact.transversals import Transversals
from reducts.problem.statement import Problem
from reducts.relations.bits import to_flags
from reducts.relations.conflicts import smallest
from reducts.relations.relation import Subset
from reducts.support.budget import Meter

type Batches = Generator[NDArray[np.bool_], None, str]  # returns why it stopped

_BATCH_CELLS = 1 << 18
_MOST_CONFLICTS = 1 << 16


def shortest(problem: Problem, meter: Meter, max_size: int) -> Batches:
    """The reducts of the least length, starting with the one that proves it."""
    first = solver.solve(problem, meter)
    if first.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if first.lower_bound > max_size:
        return "finished"
    if first.stop_reason != "proven":
        return first.stop_reason
    yield first.subset[None]
    others = reducts(problem, meter, first.lower_bound)
    while True:
        try:
            batch = next(others)
        except StopIteration as stop:
            return str(stop.value)
        yield batch[(batch != first.subset).any(axis=1)]


def reducts(problem: Problem, meter: Meter, max_size: int) -> Batches:
    """Every reduct of at most `max_size` attributes."""
    rows, required = problem.rows, problem.required
    if (room := max_size - int(required.sum())) < 0:
        return "finished"
    search = Transversals(branch.root(rows.width), rows.width, room)
    pool, complete = rows.conflicts(required, 64 * PAIRS, 4 * KEEP), False
    spent_on_trials, all_pairs_effort = 200_000.0, rows.size**2 / 2 * LISTING_PER_PAIR * pool.shape[1]
    if not len(pool):
        yield required[None]
        return "finished"
    search.use(pool)
    while len(search.nodes):
        if reason := meter.stop_reason():
            return reason
        if spent_on_trials >= all_pairs_effort:
            all_pairs_effort = np.inf
            if (everything := rows.all_conflicts(required, _MOST_CONFLICTS)) is not None:
                search.use(everything)
                complete = True
        most = 1 + _BATCH_CELLS // rows.width if complete else 1
        found, visited = search.advance(most, LISTING_SLICE, meter.evaluations_left)
        meter.evaluations += visited
        batch: Subset = to_flags(found, rows.width) | required
        if len(batch) and not complete:
            spent_on_trials += 2 * scan_effort(rows)
            if len(missed := rows.conflicts(batch[0], 4 * PAIRS, 2 * KEEP)):
                pool = smallest(np.concatenate((pool, missed)), len(pool) + len(missed))
                search.use(pool)
                continue
        if len(batch) == most:
            search.nodes = search.nodes[:-1]
        yield batch
    return "finished"
