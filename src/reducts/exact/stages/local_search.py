"""The local search, which looks for a cheaper valid subset. It proves nothing."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.exact.stages import walks
from reducts.exact.stages.stage import Stage, Task
from reducts.exact.state import Report, State
from reducts.relations.bits import renumbered, sizes_of
from reducts.relations.relation import Conflicts, Subset

_WALKS = 2
_FIRST_CONFLICTS, _MOST_WORDS = 1024, 1 << 21  # A walk starts with so many conflicts, and grows to this size.
_DENSE = 0.12  # From this share of the attributes in a conflict, scoring them all at once is quicker.
_HEAVIEST = 1 << 16  # Past this, weights are halved to keep scores within 64 bits.
_PATIENCE = 30_000  # steps without a gain before the share of the effort falls
_SHARES = 0.7, 0.4  # of all effort: at first, and at least
_SHARES_AT_THE_LAST_STEP = 0.5, 0.05  # the same, when only one cost is left to rule out


class LocalSearch(Stage):
    """A few walks with seeds of their own, each aiming just below the best cost."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._runs = [_LocalSearchRun(state, rng) for rng in np.random.default_rng(state.seed).spawn(_WALKS)]
        self._steps = self._steps_at_gain = 0

    def share(self) -> float:
        """Its share of all effort, which falls as steps pass without a gain, most when the proof is near."""
        is_last_step = self.state.next_limit(self.state.bound) == self.state.cost - 1
        freshness = min(1, (_PATIENCE + 2 * self._steps_at_gain) / (1 + self._steps))
        most, least = _SHARES_AT_THE_LAST_STEP if is_last_step else _SHARES
        return max(most * freshness, least)

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        self._runs.append(self._runs.pop(0))  # They take turns at getting an odd slot.
        parts = [len(range(turn, slots, _WALKS)) for turn in range(_WALKS)]
        return [
            partial(run.advance, part * effort, part * quota)
            for run, part in zip(self._runs, parts, strict=True)
            if part
        ]

    def conclude(self, reports: list[Report]) -> None:
        self._steps += sum(report.evaluations for report in reports)
        if any(report.valid is not None for report in reports):
            self._steps_at_gain = self._steps


class _LocalSearchRun:
    """One walk over the undecided attributes. It learns conflicts from the subsets that the rows refuse."""

    def __init__(self, state: State, rng: np.random.Generator) -> None:
        self._state, self._rng = state, rng
        self._subset: Subset = state.best
        self._attributes = np.empty(0, np.int64)
        self._was_complete = False

    def advance(self, effort: int, quota: int) -> Report:
        state, report = self._state, Report()
        self._keep_up(report)
        limit, unchecked = state.cost - 1 - self._fixed_cost, None
        while report.effort < effort and report.evaluations < quota and limit >= 0:
            left = effort - report.effort, quota - report.evaluations
            found, spent, steps = walks.advance(self._walk, limit, *left, self._is_dense)
            report.effort += spent + model.CALL
            report.evaluations += max(1, steps)
            if not found:
                break
            if self._has_all_conflicts:
                unchecked = self._members()
            elif state.check(self._members(), report).conflicts:
                self._learn(renumbered(report.conflicts.pop(), self._attributes))
                continue
            limit = int(self._walk.counters[walks.COST]) - 1
        self._subset = self._members()
        return report if unchecked is None else state.check(unchecked, report)

    def _members(self) -> Subset:
        subset = self._state.fixed.copy()
        subset[self._attributes[self._walk.members[: self._walk.counters[walks.SIZE]]]] = True
        return subset

    def _keep_up(self, report: Report) -> None:
        """Start afresh from the pool if attributes have been decided, and keep the weights in range."""
        state, attributes = self._state, self._state.undecided.nonzero()[0]
        if len(attributes) != len(self._attributes) or state.is_complete != self._was_complete:
            self._attributes, self._was_complete = attributes, state.is_complete
            self._fixed_cost = int(state.costs @ state.fixed)
            self._most = max(2 * _FIRST_CONFLICTS, _MOST_WORDS // (1 + len(attributes) // 64))
            self._has_all_conflicts = state.is_complete
            conflicts = renumbered(
                state.pool[: None if self._has_all_conflicts else _FIRST_CONFLICTS], attributes
            )
            members = int(sizes_of(conflicts).sum())
            self._is_dense = members > _DENSE * len(conflicts) * len(attributes)
            self._rebuild(conflicts, np.ones(len(conflicts), np.int32))
            report.effort += 3 * model.RENUMBERING_PER_WORD * conflicts.size
        elif self._walk.weights.max() > _HEAVIEST:
            known = self._walk.counters[walks.KNOWN]
            self._rebuild(self._walk.conflicts[:known], self._walk.weights[:known] // 2 + 1)

    def _learn(self, conflicts: Conflicts) -> None:
        walk, known = self._walk, self._walk.counters[walks.KNOWN]
        if known + len(conflicts) > len(walk.weights):
            self._subset = self._members()
            heaviest = np.sort((-walk.weights[:known]).argsort(kind="stable")[: self._most // 2])
            self._rebuild(walk.conflicts[heaviest], walk.weights[heaviest], spare=len(conflicts))
        walks.learn(self._walk, conflicts, np.ones(len(conflicts), np.int32))

    def _rebuild(self, conflicts: Conflicts, weights: NDArray[np.int32], spare: int = 0) -> None:
        room = len(conflicts) if self._has_all_conflicts else 2 * len(conflicts) + spare
        costs, seed = self._state.costs[self._attributes], int(self._rng.integers(1 << 62))
        self._walk = walks.new_walk(costs, self._subset[self._attributes].nonzero()[0], room, seed)
        walks.learn(self._walk, conflicts, weights)
