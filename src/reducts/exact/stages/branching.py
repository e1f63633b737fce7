"""The stages that run the branching tree. `Branching` opens every search, and alone proves most tables."""

from functools import partial
from math import comb, inf

import numpy as np

from reducts.exact import branch
from reducts.exact import effort as model
from reducts.exact.simplify import Simplified
from reducts.exact.stages.stage import Stage, Task, Tree
from reducts.exact.state import KEEP, Report, State
from reducts.relations.bits import renumbered, to_bits
from reducts.relations.relation import Conflicts, Subset

_MOST_WORDS = 1 << 18  # The tree uses only this much of the pool, since the larger conflicts seldom prune.
_NEGLIGIBLE = 10**9  # Ruling out less than one in this many of the subsets left counts as no progress.
_MOST_PICKS = 16  # A deeper tree is pruned too unevenly for a forecast.
_ROUNDS_REMEMBERED = 16
_TINY = 3  # Only a conflict of so few attributes is likely to force or drop any.

_WORDS_SEARCHED = 1 << 16  # This much of the pool is searched for a missed conflict before the rows are.
_LEAST_ADDED, _GROWTH = 2, 16  # After a miss 2 conflicts are added, and one more for each 16 held.


class Branching(Tree):
    """Branch and bound on the simplified pool.

    It first tries a direct proof, which rules out all lower costs in one pass. If that takes long, it rules
    out one cost after another from the bound up, so that a search that is stopped still has a good bound.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.explored = 0  # effort within the kernel
        self._efforts: list[int] = []  # of this round's tasks
        self._unreported = 0  # effort of simplifying, which the next report is charged
        self._is_direct = True
        self._simplify()

    def root(self) -> branch.Nodes:
        return branch.root(len(self._small.costs))

    def restart(self, limit: int) -> None:
        super().restart(limit)
        self._history = [(self.explored, self.nodes)]  # the stack after recent rounds of this pass

    def effort_to_the_proof(self) -> float:
        """A forecast, from the rate at which the stack has lately come to stand for fewer subsets."""
        state, (then, earlier) = self.state, self._history[(len(self._history) - 1) // 2]
        if self.limit < state.cost - 1 or not len(self.nodes):
            return inf
        picks = int(state.best.sum() - self._small.forced.sum()) - 1
        if picks > _MOST_PICKS:
            return inf
        before, left = _subsets_under(earlier, picks), _subsets_under(self.nodes, picks)
        if before - left <= left // _NEGLIGIBLE:
            return inf
        return (self.explored - then) * left // (before - left)

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        state = self.state
        if self._version != state.version or not self._catch_up():
            self._simplify()
        if self._is_direct and self.explored >= model.DIRECT_PROOF:
            self._is_direct = False
            self.restart(state.next_limit(state.bound))
        return super().tasks(slots, effort, quota)

    def descend(self, nodes: branch.Nodes, effort: int, quota: int) -> Report:
        explored, subset = self._small.explore(nodes, self.limit, effort, quota)
        report = Report(model.CALL + explored.effort, max(1, explored.visited), nodes=explored.nodes)
        self._efforts.append(explored.effort)
        return report if subset is None else self.state.check(subset, report)

    def conclude(self, reports: list[Report]) -> None:
        super().conclude(reports)
        reports[0].bound = max(reports[0].bound, self._small.forced_cost)
        reports[0].effort += self._unreported
        self.explored += sum(self._efforts)
        self._unreported, self._efforts = 0, []
        self._history = [*self._history[-_ROUNDS_REMEMBERED:], (self.explored, self.nodes)]

    def _simplify(self) -> None:
        state = self.state
        pool, most = state.pool, _MOST_WORDS // state.pool.shape[1] + KEEP
        if len(pool) > most and not state.is_complete:
            pool = np.concatenate((pool[:most], *state.learnt))
        self._small = Simplified(pool, state.costs, state.fixed)
        self._version, self._seen = state.version, len(state.pool)
        self._unreported = model.simplifying_effort(pool)
        # Until this effort, so little work would be lost that a tiny new conflict is worth a restart.
        self._cheap_restart_until = state.effort + 3 * self._unreported + model.scan_effort(state.rows)
        self._is_direct = self.explored < model.DIRECT_PROOF
        self.restart(state.cost if self._is_direct else state.next_limit(state.bound))

    def _catch_up(self) -> bool:
        """Take in the pool's new conflicts. Returns False if it is better, or necessary, to start afresh."""
        pool, seen = self.state.pool, self._seen
        if seen == len(pool):
            return True
        self._seen = len(pool)
        if self.state.effort < self._cheap_restart_until and np.bitwise_count(pool[seen]).sum() <= _TINY:
            return False
        return self._small.extend(pool[seen:])


def _subsets_under(nodes: branch.Nodes, picks: int) -> int:
    """How many sets of so many attributes the nodes stand for."""
    sizes = np.bitwise_count(nodes).sum(axis=2).tolist()
    return sum(comb(allowed, picks - chosen) for chosen, allowed in sizes if chosen <= picks)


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
