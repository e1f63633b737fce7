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
from reducts.relations.bits import renumbered, to_bits
from reducts.relations.relation import Conflicts, Subset

_WORDS_SEARCHED = 1 << 16  # This much of the pool is searched for a missed conflict before the rows are.
_LEAST_ADDED, _GROWTH = 2, 16  # After a miss 2 conflicts are added, and one more for each 16 held.


class ConstraintGeneration(Stage):
    """The branching tree on as few conflicts as will rule out a cost: one joins when a subset has missed it.

    Among a few dozen conflicts most attributes are dominated, so the tree is tiny. That wins by far where a
    few close rows make the bound, as in a panel of markers. `Tree`'s invariant holds for the held conflicts.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._version = self._limit = -1

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        if self._version != self.state.version:
            self._version, self._view = self.state.version, self.state.narrowed()
            self._hold(self._view.conflicts[:0])
        return [partial(self._advance, slots * effort, slots * quota)]

    def _advance(self, effort: int, quota: int) -> Report:
        state, report = self.state, Report()
        while report.effort < effort and report.evaluations < quota and report.valid is None:
            if (bound := max(state.bound, report.bound)) >= state.cost:
                break
            if self._limit < bound:
                self._nodes, self._limit = branch.root(len(self._small.costs)), state.next_limit(bound)
            self._limit = min(self._limit, state.cost - 1)
            explored, subset = self._small.explore(
                self._nodes,
                self._limit - self._view.forced_cost,
                effort - report.effort,
                quota - report.evaluations,
            )
            report.effort += model.CALL + explored.effort
            report.evaluations += max(1, explored.visited)
            self._nodes = explored.nodes
            if subset is not None:
                self._refute(subset, report)
            elif not len(explored.nodes):
                report.bound = self._limit + 1
        return report

    def _refute(self, chosen: Subset, report: Report) -> None:
        """Hold the smallest conflicts that a choice misses, or report it as valid."""
        view, held = self._view, self._held
        searched = view.conflicts[: 1 + _WORDS_SEARCHED // held.shape[1]]
        missed = searched[~(searched & to_bits(chosen)).any(axis=1)]
        if not len(missed):
            if self.state.check(view.subset(chosen), report).valid is not None:
                return
            missed = renumbered(report.conflicts.pop(), view.attributes)
        self._hold(np.concatenate((held, missed[: _LEAST_ADDED + len(held) // _GROWTH])))
        report.effort += model.SEARCHING_PER_WORD * searched.size + model.simplifying_effort(held)

    def _hold(self, conflicts: Conflicts) -> None:
        costs = self._view.costs
        self._held, self._limit = conflicts, -1
        self._small = Simplified(conflicts, costs, np.zeros(len(costs), np.bool_))
