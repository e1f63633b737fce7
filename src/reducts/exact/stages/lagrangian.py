"""The stage of the linear relaxation: first over the whole pool, then at each node of a tree."""

from functools import partial

import numpy as np

from reducts.exact import branch
from reducts.exact import effort as model
from reducts.exact.stages import relaxation
from reducts.exact.stages.stage import Task, Tree
from reducts.exact.state import Report, State
from reducts.relations.bits import renumbered, sizes_of, to_bits
from reducts.relations.relation import Conflicts

# A look is one search of the pool for conflicts that the fractional solution covers badly.
_SWEEPS = 12  # passes over the multipliers between two looks
_BATCH = 400  # conflicts taken in at a look
_FEW_ENTRIES, _MOST_ENTRIES = 60_000, 600_000  # A pool this small is held whole; more is never held.
_MISSED, _NEARLY_MISSED = 0.99, 1.3  # A conflict covered less than the second may matter below the root.
_SETTLED = 0.002  # the relative gap at which the relaxation counts as solved
_LEAST_LOOKS, _MOST_LOOKS = 5, 100


class Lagrangian(Tree):
    """Holds only the conflicts that its fractional solution has come close to missing."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._version, self.is_root_solved = -1, False
        self._seen = 0  # how many of the pool's conflicts have been considered
        self._looks, self._goal = 0, 0.0  # The goal is the bound that the relaxation tends to.
        self._fractions = np.zeros(len(state.costs))  # by the table's attributes, so valid in any version

    def root(self) -> branch.Nodes:
        return branch.root(len(self.view.costs))

    def is_on_trial(self) -> bool:
        """While the relaxation is being solved, unless it tends to less than is already known."""
        return not self.is_root_solved and (self._looks < _LEAST_LOOKS or self._goal > self.state.bound)

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        if self._version != self.state.version or not self.is_root_solved:
            self.state.narrowed()  # This fills a cache, which a task must not do from its thread.
            return [partial(self._solve_root, slots * effort)]
        if self._seen < len(self.state.pool):
            self._hold(renumbered(self.state.pool[self._seen :], self.view.attributes))
            self._seen = len(self.state.pool)
        return super().tasks(slots, effort, quota)

    def descend(self, nodes: branch.Nodes, effort: int, quota: int) -> Report:
        budget = self.limit - self.view.forced_cost
        explored = branch.Explored(*relaxation.explore(self._relaxation(), nodes, budget, effort, quota))
        report = Report(4 * model.CALL + explored.effort, explored.visited, nodes=explored.nodes)
        if explored.found:
            self.state.check(self.view.subset_of_bits(explored.nodes[-1, branch.CHOSEN]), report)
        return report

    def conclude(self, reports: list[Report]) -> None:
        super().conclude(reports)
        if self.is_root_solved:
            reports[0].bounds_with = self._bounds_with  # They rule out more as the best cost falls.

    def _solve_root(self, effort: int) -> Report:
        report = Report(evaluations=1)
        if self._version != self.state.version:
            self._start_version(report)
        while report.effort < effort and not self.is_root_solved:
            bound, goal = self._ascend(report)
            covers = self._covers(self.view.conflicts)
            report.effort += 10 * model.CALL + model.SEARCHING_PER_WORD * self.view.conflicts.size
            self._looks, self._goal = self._looks + 1, self.view.forced_cost + goal
            is_solved = abs(goal - bound) < _SETTLED * goal and np.ceil(bound) >= goal - _SETTLED
            taken = self._take_least_covered(covers, _MISSED, _BATCH)
            if (is_solved and not taken) or self._looks == _MOST_LOOKS:
                self._take_least_covered(covers, _NEARLY_MISSED, len(self.held))
                self.is_root_solved, self.limit = True, -1
        return report

    def _start_version(self, report: Report) -> None:
        state = self.state
        self.view, self._version = state.narrowed(), state.version
        self._seen = len(self.view.conflicts)
        self._sizes = sizes_of(self.view.conflicts)
        self._is_waiting = np.ones(len(self._sizes), np.bool_)
        self.held, self._multipliers = self.view.conflicts[:0], np.zeros(0)
        self.entries, self._looks, self.is_root_solved = 0, 0, False
        covers = self._covers(self.view.conflicts)
        is_small = self._sizes.sum() <= _FEW_ENTRIES
        self._take_least_covered(covers, np.inf, len(covers) if is_small else _BATCH)
        report.effort += model.RENUMBERING_PER_WORD * state.pool.size

    def _relaxation(self) -> relaxation.Relaxation:
        fractions = self._fractions[self.view.attributes]
        return relaxation.new_relaxation(self.held, self.view.costs, self._multipliers, fractions)

    def _ascend(self, report: Report) -> tuple[float, float]:
        """Improve the solution at the root, and report the bounds that it gives."""
        view, relaxed = self.view, self._relaxation()
        relaxation.restrict(relaxed, *self.root()[0])
        estimates: tuple[float, float] = relaxation.ascend(relaxed, _SWEEPS)
        self._multipliers, self._fractions[view.attributes] = relaxed.multipliers, relaxed.fractions
        bound, shift = relaxation.certify(relaxed), relaxed.counters[relaxation.SHIFT]
        report.bound = max(report.bound, view.forced_cost - int(-bound >> shift))
        self._bounds_with = np.zeros(len(self._fractions), np.int64)
        self._bounds_with[view.attributes] = view.forced_cost - (-(bound + relaxed.reduced_costs) >> shift)
        report.bounds_with = self._bounds_with
        sweep = model.SWEEP_PER_CONFLICT * len(self.held) + model.SWEEP_PER_ENTRY * self.entries
        report.effort += (_SWEEPS + 3) * (sweep + model.SWEEP_PER_ENTRY * len(view.costs))
        return estimates

    def _covers(self, conflicts: Conflicts) -> relaxation.Reals:
        fractions = self._fractions[self.view.attributes]
        return relaxation.covers(conflicts, fractions, to_bits(fractions > 0))

    def _take_least_covered(self, covers: relaxation.Reals, below: float, most: int) -> int:
        """Hold more of the pool's conflicts, as far as there is room. Returns how many."""
        candidates = (self._is_waiting & (covers < below)).nonzero()[0]
        taken = candidates[covers[candidates].argsort(kind="stable")[:most]]
        sizes = self._sizes[taken]
        taken = taken[self.entries + sizes.cumsum() - sizes < _MOST_ENTRIES]
        self._is_waiting[taken] = False
        self._hold(self.view.conflicts[taken])
        return len(taken)

    def _hold(self, conflicts: Conflicts) -> None:
        self.held = np.concatenate((self.held, conflicts))
        self._multipliers = np.concatenate((self._multipliers, np.zeros(len(conflicts))))
        self.entries += int(sizes_of(conflicts).sum())
