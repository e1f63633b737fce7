"""The stage that hands the relaxation's conflicts to HiGHS, for its cutting planes."""

from functools import partial

from reducts.exact import effort as model
from reducts.exact.lagrangian import Lagrangian
from reducts.exact.stage import Stage, Task
from reducts.exact.state import Report, State
lazy from reducts.exact.integer_programme import IntegerProgramme

_STEPS_TO_A_BOUND = 8  # about how many callbacks HiGHS makes before it has a useful bound
_RESTART_GROWTH = 4  # HiGHS restarts on newer inputs once the search's effort has grown fourfold.


class CuttingPlanes(Stage):
    """Runs HiGHS on the conflicts that the Lagrangian stage holds, once that has solved its relaxation."""

    def __init__(self, state: State, lagrangian: Lagrangian) -> None:
        super().__init__(state)
        self._lagrangian = lagrangian
        self._programme: IntegerProgramme | None = None
        self._inputs_used: tuple[int, int, int] | None = None
        self._began = 0

    def entry_effort(self) -> int | None:
        is_finished = self._programme is None or self._programme.is_finished
        if is_finished and (not self._lagrangian.is_root_solved or self._inputs() == self._inputs_used):
            return None
        return _STEPS_TO_A_BOUND * model.HIGHS_STEP_PER_ENTRY * self._lagrangian.entries

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        is_stale = self._inputs() != self._inputs_used and self.state.effort > _RESTART_GROWTH * self._began
        if (
            self._programme is None
            or self._programme.is_finished
            or (is_stale and self._lagrangian.is_root_solved)
        ):
            self._start()
        return [partial(self._advance, slots * effort)]

    def close(self) -> None:
        if self._programme:
            self._programme.close()

    def _inputs(self) -> tuple[int, int, int]:
        """The best cost and the programme's size. While they stay the same, a new run would be no better."""
        return self.state.cost, len(self._lagrangian.view.costs), len(self._lagrangian.held)

    def _start(self) -> None:
        self.close()
        state, view = self.state, self._lagrangian.view
        self._view, self._inputs_used, self._began = view, self._inputs(), state.effort
        self._programme = IntegerProgramme(
            self._lagrangian.held,
            view.costs,
            state.cost - view.forced_cost,
            state.best[view.attributes],
            seconds=state.seconds_left(),
        )

    def _advance(self, effort: int) -> Report:
        assert self._programme
        state, view = self.state, self._view
        bound, chosen, spent = self._programme.advance(effort)
        report = Report(spent, 1, view.forced_cost + bound)
        if chosen is not None:
            state.check(view.subset(chosen), report)
        return report
