"""A few conflicts that give a bound by themselves, for a certificate.

This is constraint generation: while some subset that costs less than the bound hits all the conflicts so
far, add the smallest ones that it misses.
"""

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.exact.portfolio import Portfolio
from reducts.exact.state import KEEP, PAIRS, state_of_sets
from reducts.problem.statement import Problem
from reducts.relations.bits import to_flags
from reducts.relations.relation import Subset
from reducts.support.threads import workers
from reducts.verify import VerificationError

type Sets = NDArray[np.bool_]  # conflicts by attributes

_GROWTH = 8  # Each round adds one conflict, and one more for every 8 that are held already.
_MOST_ENTRIES = 400_000  # of all conflicts together; the file then has a few megabytes
_MOST_THINNED = 200  # With up to so many conflicts, each one that the bound can spare is dropped.
_PAIRS_AT_FIRST = 1 << 22  # of rows, whose smallest conflicts are tried before any others are gathered
_SCANS_A_GATHERING = 16  # Gathering conflicts takes about as long as so many scans of the rows.


def witnesses(problem: Problem, bound: int) -> tuple[Sets, int]:
    """Conflicts, and what they are proven to give: `bound`, unless that takes too many or too long."""
    search = _CheaperSearch(problem, bound)
    held, proven = _generate(problem, search, model.CERTIFYING)
    if proven < bound:
        proven = max(proven, search.run(held, search.effort + model.THINNING, to_the_optimum=True)[1])
    if proven >= bound and len(held) <= _MOST_THINNED:
        until = search.effort + model.THINNING
        for line in reversed(range(len(held))):
            fewer = np.delete(held, line, axis=0)
            if search.effort < until and search.run(fewer, until)[1] >= bound:
                held = fewer
    return held[held.sum(axis=1).argsort(kind="stable")], min(proven, bound)


def pairs_behind(problem: Problem, bound: int, effort: int) -> list[tuple[int, int]] | None:
    """Pairs of rows whose conflicts give the whole bound, or None if finding them takes more effort."""
    search = _CheaperSearch(problem, bound)
    held, proven = _generate(problem, search, effort)
    if proven < bound or len(held) * model.scan_effort(problem.rows) > effort:
        return None
    return [pair for conflict in held if (pair := problem.rows.clash(~conflict))]


def _generate(problem: Problem, search: _CheaperSearch, effort: int) -> tuple[Sets, int]:
    """Add conflicts until nothing below the bound hits them all, or the effort is spent."""
    rows = problem.rows
    held, proven = np.zeros((0, rows.width), np.bool_), search.given_cost
    smallest = to_flags(rows.conflicts(search.given, _PAIRS_AT_FIRST, 16 * KEEP), rows.width)
    while True:
        cheaper, shown = search.run(held, until=effort)
        proven = max(proven, shown)
        if cheaper is None or held.sum() > _MOST_ENTRIES:
            return held, proven
        missed = smallest[~smallest[:, cheaper].any(axis=1)]
        if not len(missed):
            missed = to_flags(rows.conflicts(cheaper, 64 * PAIRS, 4 * KEEP), rows.width)
            search.effort += _SCANS_A_GATHERING * model.scan_effort(rows)
        if not len(missed):
            raise VerificationError("a valid subset costs less than its lower bound")
        held = np.concatenate((held, missed[: 1 + len(held) // _GROWTH]))


class _CheaperSearch:
    """Searches for a hitting set that costs less than the bound, which share one count of effort."""

    def __init__(self, problem: Problem, bound: int) -> None:
        self._costs, self._bound, self.effort = problem.costs, bound, 0
        self.given = problem.required | (problem.costs == 0)  # No conflict holds one of these.
        self.given_cost = int(problem.costs @ self.given)

    def run(self, sets: Sets, until: int, to_the_optimum: bool = False) -> tuple[Subset | None, int]:
        """Such a subset if one is found in time, and a proven bound on the cost of any hitting set."""
        target, subset = self._bound - self.given_cost, self.given.copy()
        if not len(sets):
            return subset if target > 0 else None, self.given_cost
        used = np.flatnonzero(sets.any(axis=0))
        state = state_of_sets(sets[:, used], self._costs[used], seed=0, seconds_left=lambda: np.inf)
        self.effort += model.SETTING_UP + 10 * sets.size
        portfolio = Portfolio(state)
        try:
            while state.bound < min(target, state.cost) and self.effort + state.effort < until:
                if state.cost < target and not to_the_optimum:
                    break
                portfolio.advance(quota=1 << 60, n_jobs=workers())
        finally:
            portfolio.close()
        self.effort += state.effort
        subset[used] = state.best
        is_found = state.cost < target and self.effort < until
        return subset if is_found else None, self.given_cost + state.bound
