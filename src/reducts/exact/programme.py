"""The hitting-set problem as an integer programme, for HiGHS.

Where conflicts are small and reducts long, the tree is too deep to search, and the linear relaxation
bounds far better than disjoint conflicts do. Conflicts join the model only once a solution misses them.
"""

from collections.abc import Callable
from math import ceil, isfinite

import highspy
import numpy as np
from numpy.typing import NDArray

from reducts.exact.tasks import Report, check
from reducts.problem.statement import Problem
from reducts.relations.conflicts import to_flags
from reducts.relations.relation import Conflicts, Subset

_BATCH = 400  # conflicts added at a time
_NEARLY_MISSED = 1.4  # A conflict that the relaxation covers less than this may matter to whole solutions.
_HIGHEST_PRICE = 100_000  # HiGHS sees whole prices up to this, far above its tolerances.
_TOLERANCE = 1e-6  # the widest of HiGHS's tolerances
_EFFORT_AN_ENTRY = 60  # of the matrix, in each simplex iteration
_ITERATIONS_AT_THE_ROOT, _ITERATIONS_A_NODE = 5000, 150  # of a search for whole solutions, roughly
_SETTINGS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    # The walkers find short subsets sooner than its heuristics do.
    **{f"mip_heuristic_run_{name}": False for name in ("rins", "rens", "root_reduced_cost")},
}


class Programme:
    """One model, which grows from round to round."""

    def __init__(self, problem: Problem, fixed: Subset, cost: int, seconds_left: Callable[[], float]) -> None:
        self._problem, self._width, self._seconds_left = problem, len(fixed), seconds_left
        # Lowering a price keeps every bound true: prices are capped at the best cost, then rounded down.
        self._fixed_cost = int(problem.costs @ fixed)
        prices = np.where(fixed, 0, problem.costs).clip(max=cost - self._fixed_cost)
        self._scale = max(1, -(-int(prices.max()) // _HIGHEST_PRICE))
        self._columns = np.arange(self._width, dtype=np.int32)
        self._highs, self._entries = highspy.Highs(), self._width
        for name, value in _SETTINGS.items():
            self._set(name, value)
        self._highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(not seconds_left()))
        self._highs.addVars(self._width, fixed.astype(np.float64), np.ones(self._width))
        self._highs.changeColsCost(self._width, self._columns, (prices // self._scale).astype(np.float64))

    def advance(self, pool: Conflicts, best: Subset, effort: int, quota: int) -> Report:
        """Tighten the relaxation with conflicts from the pool, then look for a whole solution."""
        report, highs = Report(evaluations=1), self._highs
        lines, members = to_flags(pool, self._width).nonzero()
        waiting = np.ones(len(pool), np.bool_)

        def add_least_covered(below: float) -> bool:
            cover = np.bincount(lines, self._solution()[members], len(pool))
            order = cover.argsort(kind="stable")
            chosen = order[waiting[order] & (cover[order] < below)][:_BATCH]
            waiting[chosen] = False
            self._add(pool[chosen])
            return len(chosen) > 0

        while self._run(report, whole=False) and add_least_covered(1 - _TOLERANCE):
            if report.effort >= effort:
                return report
        nodes = (effort - self._effort_of(_ITERATIONS_AT_THE_ROOT)) // self._effort_of(_ITERATIONS_A_NODE)
        if nodes < 1 or report.bound >= self._problem.costs @ best or not self._seconds_left():
            return report
        add_least_covered(_NEARLY_MISSED)
        self._set("mip_max_nodes", min(quota, nodes))
        self._run(report, whole=True, start=best)
        report.evaluations = max(1, min(highs.getInfo().mip_node_count, quota))
        for missed in check(self._problem.rows, self._solution() > 0.5, report).conflicts:
            self._add(missed)
        return report

    def _set(self, option: str, value: float) -> None:
        if self._highs.setOptionValue(option, value) != highspy.HighsStatus.kOk:
            raise RuntimeError(f"HiGHS refused the option {option}={value!r}")

    def _solution(self) -> NDArray[np.float64]:
        return np.array(self._highs.getSolution().col_value)

    def _effort_of(self, iterations: int) -> int:
        return (1 + iterations) * _EFFORT_AN_ENTRY * self._entries

    def _add(self, conflicts: Conflicts) -> None:
        lines, members = to_flags(conflicts, self._width).nonzero()
        self._entries += len(lines)
        count, starts = len(conflicts), lines.searchsorted(np.arange(len(conflicts)))
        self._highs.addRows(
            count, np.ones(count), np.full(count, np.inf), len(lines), starts, members, np.ones(len(lines))
        )

    def _run(self, report: Report, whole: bool, start: Subset | None = None) -> bool:
        """Solve, and note the effort and the bound. Returns whether the solution is optimal."""
        highs = self._highs
        highs.changeColsIntegrality(self._width, self._columns, np.full(self._width, whole, np.uint8))
        if start is not None:
            highs.setSolution(self._width, self._columns, start.astype(np.float64))
        self._set("time_limit", self._seconds_left() + (0 if whole else highs.getRunTime()))
        highs.run()
        info, solved = highs.getInfo(), highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        report.effort += self._effort_of(max(0, info.simplex_iteration_count))
        value = info.mip_dual_bound if whole else info.objective_function_value
        if isfinite(value) and (whole or solved):
            margin = _TOLERANCE * (value + self._width)  # Each attribute may be off by the tolerance.
            report.bound = max(report.bound, self._fixed_cost + ceil(value - margin) * self._scale)
        return solved
