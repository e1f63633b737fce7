"""Independent components: groups of conflicts that share no attribute. Their least costs add up."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.exact.simplify import Narrowed
from reducts.exact.stages.stage import Stage, Task
from reducts.exact.state import Report, State, state_of_sets
from reducts.kernels.intrinsics import lowest_bit
from reducts.kernels.jit import kernel, step
from reducts.relations.bits import ONE, renumbered, to_flags
from reducts.relations.relation import Attributes, Conflicts


class Search(Protocol):
    """What solves one part: in practice another portfolio, which may split its part again."""

    def advance(self, quota: int, n_jobs: int | None) -> int: ...
    def close(self) -> None: ...


class Components(Stage):
    """Searches each component of the pool by itself, as a table of its own."""

    def __init__(self, state: State, search: Callable[[State], Search]) -> None:
        super().__init__(state)
        self._search = search
        self._version = self._seen = -1
        self._parts: list[_Part] = []

    def entry_effort(self) -> int | None:
        state = self.state
        # All parts are solved, but the rows have refused the union of their answers.
        is_refuted = self._parts and not self._open_parts() and self._seen < len(state.pool)
        if self._version != state.version or is_refuted:
            self._split()
        return 0 if self._open_parts() else None

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        parts = sorted(self._open_parts(), key=lambda part: part.effort)
        lanes = min(slots, len(parts))
        return [partial(_advance, parts[lane::lanes], effort, quota, self._search) for lane in range(lanes)]

    def conclude(self, reports: list[Report]) -> None:
        view, states = self._view, [part.state for part in self._parts]
        reports[0].bound = view.forced_cost + sum(state.bound for state in states if state)
        chosen = self.state.best[view.attributes]
        for part in self._parts:
            if part.state:
                chosen[part.attributes] = part.state.best
        if self.state.costs @ (subset := view.subset(chosen & self._is_used)) < self.state.cost:
            self.state.check(subset, reports[0])

    def close(self) -> None:
        for part in self._parts:
            part.close()

    def _open_parts(self) -> list[_Part]:
        return [part for part in self._parts if not (part.state and part.state.is_proven)]

    def _split(self) -> None:
        self.close()
        state = self.state
        self._version, self._seen, self._parts = state.version, len(state.pool), []
        if (state.pool & state.pool[-1]).any(axis=1).all():  # One conflict joins them all.
            return
        of_attribute, of_conflict = components(state.pool, len(state.costs))
        if len(names := np.unique(of_conflict)) > 1:
            view = self._view = Narrowed(state.pool, state.costs, state.fixed, state.undecided.nonzero()[0])
            of_attribute = of_attribute[view.attributes]
            self._is_used = np.isin(of_attribute, names)
            self._parts = [
                _Part(state, view, (of_conflict == name).nonzero()[0], (of_attribute == name).nonzero()[0])
                for name in names
            ]


class _Part:
    """One component. Its search is set up when it first gets effort."""

    def __init__(
        self, whole: State, view: Narrowed, lines: NDArray[np.int64], attributes: Attributes
    ) -> None:
        self._whole, self._view, self._lines, self.attributes = whole, view, lines, attributes
        self.state: State | None = None
        self.effort = 0

    def advance(self, quota: int, search: Callable[[State], Search]) -> int:
        """Work for one round. Returns the number of subsets examined."""
        if self.state is None:
            conflicts = renumbered(self._view.conflicts[self._lines], self.attributes)
            sets, costs = to_flags(conflicts, len(self.attributes)), self._view.costs[self.attributes]
            self.state = state_of_sets(sets, costs, self._whole.seed, self._whole.seconds_left)
            self._search = search(self.state)
        evaluations = self._search.advance(quota, n_jobs=1)
        self.effort = model.SETTING_UP + self.state.effort
        return evaluations

    def close(self) -> None:
        if self.state:
            self._search.close()


def _advance(parts: list[_Part], effort: int, quota: int, search: Callable[[State], Search]) -> Report:
    report = Report()
    for part in parts:
        if report.effort < effort and report.evaluations < quota:
            before = part.effort
            report.evaluations += part.advance(quota - report.evaluations, search)
            report.effort += part.effort - before
    return report


@kernel
def components(conflicts: Conflicts, width: int) -> tuple[Attributes, NDArray[np.int64]]:
    """For each attribute and for each conflict, the attribute that names its component."""
    parents, firsts = np.empty(width, np.int64), np.empty(len(conflicts), np.int64)
    for attribute in range(width):
        parents[attribute] = attribute
    for conflict in range(len(conflicts)):
        first = -1
        for word in range(conflicts.shape[1]):
            listed = conflicts[conflict, word]
            while listed:
                name = _name_of(parents, 64 * word + lowest_bit(listed))
                first = name if first < 0 else first
                parents[name], listed = first, listed & listed - ONE
        firsts[conflict] = first
    for attribute in range(width):
        parents[attribute] = _name_of(parents, attribute)
    for conflict in range(len(conflicts)):
        firsts[conflict] = parents[firsts[conflict]]
    return parents, firsts


@step
def _name_of(parents: Attributes, attribute: int) -> int:
    """The root of a union-find tree, whose path is halved on the way."""
    while parents[attribute] != attribute:
        parents[attribute] = parents[parents[attribute]]
        attribute = parents[attribute]
    return attribute
