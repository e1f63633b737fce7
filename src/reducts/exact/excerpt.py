"""The branching tree on as few conflicts as will rule out a cost.

Among a few dozen conflicts most attributes are dominated, so the tree is tiny. Where a few close rows make
the bound, as in a panel of markers, that wins by far. A conflict joins only when a subset has missed it.
"""

from functools import partial

import numpy as np

from reducts.exact import branch
from reducts.exact import effort as model
from reducts.exact.simplify import Simplified
from reducts.exact.stage import Stage, Task
from reducts.exact.state import Report, State
from reducts.relations.bits import to_bits
from reducts.relations.relation import Subset

_WORDS_SEARCHED = 1 << 16  # of the pool, for a missed conflict, before the rows are asked
_LEAST_ADDED, _GROWTH = 2, 16  # At a miss, so many conflicts join, and one more for each so many held.


class Excerpt(Stage):
    """Invariant: that of `Tree`, for the held conflicts."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.held = state.pool[:0]
        self._edition = self._limit = -1

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        return [partial(self._advance, slots * effort, slots * quota)]

    def _advance(self, effort: int, quota: int) -> Report:
        state, report = self.state, Report()
        if self._edition != state.edition:
            self._edition, self.held = state.edition, state.open_part(self.held)
            self._simplify(report)
        while report.effort < effort and report.evaluations < quota and report.valid is None:
            if (bound := max(state.bound, report.bound)) >= state.cost:
                break
            if self._limit < bound:
                self._nodes, self._limit = branch.root(len(self._small.costs)), state.next_limit(bound)
            self._limit = min(self._limit, state.cost - 1)
            explored, subset = self._small.explore(
                self._nodes, self._limit, effort - report.effort, quota - report.evaluations
            )
            report.effort += model.CALL + explored.effort
            report.evaluations += max(1, explored.visited)
            self._nodes = explored.nodes
            if subset is not None:
                self._refute(subset, report)
            elif not len(explored.nodes):
                report.bound = self._limit + 1
        return report

    def _refute(self, subset: Subset, report: Report) -> None:
        """Hold the smallest conflicts that the subset misses, or report it as valid."""
        state = self.state
        searched = state.pool[: 1 + _WORDS_SEARCHED // state.pool.shape[1]]
        missed = searched[~(searched & to_bits(subset)).any(axis=1)]
        report.effort += 3 * searched.size
        if not len(missed):
            if state.check(subset, report).valid is not None:
                return
            missed = report.conflicts.pop()
        self.held = np.concatenate((self.held, missed[: _LEAST_ADDED + len(self.held) // _GROWTH]))
        self._simplify(report)

    def _simplify(self, report: Report) -> None:
        self._small, self._limit = Simplified(self.held, self.state.costs, self.state.fixed), -1
        report.effort += model.simplifying_effort(self.held)
