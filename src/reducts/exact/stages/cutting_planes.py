"""The stage that hands conflicts to HiGHS, whose cutting planes give the best bounds on short ones.

HiGHS works in floating point. It is given only whole prices, far above its tolerances, and a margin
that covers those is taken off its bound. Its status is never taken for a proof.
"""

from concurrent.futures import Future
from functools import partial
from math import ceil, inf, isfinite
from threading import Semaphore
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import highspy

from reducts.exact import effort as model
from reducts.exact.stages.lagrangian import Lagrangian
from reducts.exact.stages.stage import Stage, Task
from reducts.exact.state import Report, State
from reducts.relations.bits import to_flags
from reducts.relations.relation import Conflicts, Subset
from reducts.support.threads import started

_STEPS_TO_A_BOUND = 8  # about how many callbacks HiGHS makes before it has a useful bound
_RESTART_GROWTH = 4  # HiGHS restarts on newer inputs once the search's effort has grown fourfold.

_HIGHEST_PRICE = 100_000
_TOLERANCE = 1e-6  # the widest of HiGHS's tolerances
_WAKE_SECONDS = 0.1  # On Windows, Ctrl-C cannot end a wait that has no timeout.
_SETTINGS = frozendict(
    {
        "output_flag": False,
        "threads": 1,
        "mip_rel_gap": 0.0,
        # The local search finds short subsets sooner than these heuristics do.
        **{f"mip_heuristic_run_{name}": False for name in ("rins", "rens", "root_reduced_cost")},
    }
)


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


class Advanced(NamedTuple):
    bound: int  # on the cost of meeting every conflict's demand
    chosen: Subset | None  # HiGHS's best solution if it is new, which the caller must verify
    effort: int


class IntegerProgramme:
    """One run of HiGHS, in slices. Between slices it sleeps in a callback, so it must be closed.

    Each conflict must hold `demands` chosen attributes. `ceiling` is any cost that is known to suffice.
    """

    def __init__(
        self,
        conflicts: Conflicts,
        costs: NDArray[np.int64],
        ceiling: int,
        start: Subset | None = None,
        demands: NDArray[np.int64] | int = 1,
        seconds: float = inf,
    ) -> None:
        # Lowering a price keeps every bound true: prices are capped at the ceiling, then rounded down.
        prices = costs.clip(max=ceiling)
        self._scale = max(1, -(-int(prices.max()) // _HIGHEST_PRICE))
        self._width, self._highs = len(costs), highspy.Highs()
        for name, value in {**_SETTINGS, "time_limit": float(seconds)}.items():
            if self._highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
                raise RuntimeError(f"HiGHS refused the option {name}={value!r}")
        entries = self._build(conflicts, prices // self._scale, start, demands)
        self._effort_per_step = model.HIGHS_STEP_PER_ENTRY * (entries + 100)
        self.is_finished = self._is_closed = False
        self._steps_left, self._value = 0, 0.0
        self._chosen: Subset | None = None
        self._run: Future[None] | None = None
        self._paused, self._resumed = Semaphore(0), Semaphore(0)

    def advance(self, effort: int) -> Advanced:
        """Let HiGHS work for about so much effort, or until it has finished."""
        steps = self._steps_left = max(1, effort // self._effort_per_step)
        if self._run is None:
            self._run = started(self._solve)
        else:
            self._resumed.release()
        while not self._paused.acquire(timeout=_WAKE_SECONDS):
            pass
        if self.is_finished:
            self._run.result()  # Raises what the run did.
        margin = _TOLERANCE * (self._value + self._width)  # Each attribute may be off by the tolerance.
        chosen, self._chosen = self._chosen, None
        spent = max(1, steps - self._steps_left) * self._effort_per_step
        return Advanced(max(0, ceil(self._value - margin)) * self._scale, chosen, spent)

    def close(self) -> None:
        self._is_closed = True
        self._resumed.release()

    def _build(
        self,
        conflicts: Conflicts,
        prices: NDArray[np.int64],
        start: Subset | None,
        demands: NDArray[np.int64] | int,
    ) -> int:
        """Returns the number of entries of the matrix."""
        highs, width, count = self._highs, self._width, len(conflicts)
        columns = np.arange(width, dtype=np.int32)
        lines, members = to_flags(conflicts, width).nonzero()
        starts, least = lines.searchsorted(np.arange(count)), np.full(count, demands, np.float64)
        highs.addVars(width, np.zeros(width), np.ones(width))
        highs.changeColsCost(width, columns, prices.astype(np.float64))
        highs.changeColsIntegrality(width, columns, np.ones(width, np.uint8))
        highs.addRows(count, least, np.full(count, inf), len(lines), starts, members, np.ones(len(lines)))
        if start is not None:
            highs.setSolution(width, columns, start.astype(np.float64))
        return len(lines)

    def _solve(self) -> None:
        highs = self._highs
        highs.cbMipInterrupt.subscribe(self._count_step)
        highs.cbMipImprovingSolution.subscribe(lambda event: self._note_solution(event.data_out.mip_solution))
        try:
            if highs.run() != highspy.HighsStatus.kError:
                self._note_bound(highs.getInfo().mip_dual_bound)
                if highs.getSolution().value_valid:
                    self._note_solution(highs.getSolution().col_value)
        finally:
            highs.clearCallbacks()
            self.is_finished = True
            self._paused.release()

    def _count_step(self, event: highspy.highs.HighsCallbackEvent) -> None:
        """HiGHS calls this at the same points of its work in every run, so the slices are repeatable."""
        self._steps_left -= 1
        if self._steps_left <= 0 and not self._is_closed:
            self._note_bound(event.data_out.mip_dual_bound)
            self._paused.release()
            self._resumed.acquire()
        event.interrupt(self._is_closed)

    def _note_bound(self, value: float) -> None:
        if isfinite(value):
            self._value = max(self._value, value)

    def _note_solution(self, values: ArrayLike) -> None:
        self._chosen = np.array(values) > 0.5
