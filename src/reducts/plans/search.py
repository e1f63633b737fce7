"""The passes of the search for a plan, within a budget and a fixed amount of memory."""

import sys
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.plans import branch
from reducts.plans.branch import EXACT, FIXED, GREEDY, LOOKAHEAD, TRACE
from reducts.plans.memo import CELL, ENTRY, GAP, Cases, move_slots
from reducts.plans.splits import TALLY
from reducts.relations.equality.rows import Rows
from reducts.relations.tolerance.tolerant import IncompleteRows
from reducts.support.arrays import Flags, Matrix, Positions, Reals
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_SLICE = 8_000_000  # of effort, which counts cells: a few dozen milliseconds
_MEMO_BYTES = 500_000_000
_SPARE_CELLS, _SPARE_NODES = 4_000_000, 200_000  # beyond what a greedy plan without gaps can need
_FOR_THE_PROOF, _FOR_THE_PLAN = 0.7, 0.9  # the shares of the budget after which the search turns elsewhere
_SMALL_SET = 32  # rows. The exact search begins with such sets, and goes on to twice the size
_BOUND_STEP = 0.05  # of the best total
_NO_WEIGHT = 2.0**-30  # of the lightest row, so that a row of no weight still gets a short path


class Task(NamedTuple):
    """Distinct rows in the order of their labels. A plan must tell rows of different labels apart."""

    codes: Matrix[np.uint32]  # items by rows, with `GAP` where a row follows every branch
    labels: Positions
    weights: Reals
    prices: Reals
    fixed: Flags  # the items of a set that decides every row


class Found(NamedTuple):
    nodes: NDArray[Any]  # of `branch.NODE`, each after its parent
    lower_bound: float  # of the mean
    stop_reason: str  # "proven", or the limit that was reached


def search(task: Task, meter: Meter, effort: float, unit: float = 1) -> Found:
    """The best plan that the meter and so much effort allow. A greedy one is always finished.

    `unit` is what a price of 1 stands for, in reports of progress.
    """
    if task.labels[0] == task.labels[-1] or not len(task.prices):
        return Found(np.array([(-1, 0, 0, -1)], branch.NODE), 0, "proven")
    run = _Search(task, meter, effort, unit)
    run.finish(GREEDY)
    if task.fixed.any() and run.root["upper"] > task.prices[task.fixed].sum() * run.weight:
        run.finish(FIXED)
    stop_reason = "interrupted"
    with suppress(KeyboardInterrupt):
        stop_reason = run.improve()
    is_proven = run.root["lower"] >= run.root["upper"]
    run.finish(TRACE)
    nodes = run.records["nodes"][: run.state["nodes"]].copy()
    return Found(nodes, float(run.root["lower"]) / run.weight, "proven" if is_proven else stop_reason)


class _Search:
    def __init__(self, task: Task, meter: Meter, effort: float, unit: float) -> None:
        self.task, self.meter, self.effort, self.unit = task, meter, effort, unit
        (width, height), has_gaps = task.codes.shape, bool(task.codes.max() == GAP)
        self.weights = np.maximum(task.weights, _NO_WEIGHT * task.weights[task.weights > 0].min())
        self.weight = float(self.weights.sum())
        forced, self.owed = _with_gaps(task) if has_gaps else _forced(task)
        salts: Any = np.random.default_rng(0).integers(1 << 64, size=(height,), dtype=np.uint64)
        lightest = float(self.weights.min())
        self.cases = Cases(task.codes, forced, task.prices, task.fixed, salts, lightest, has_gaps)

        self.branches = max(2, int(task.codes.max(where=task.codes != GAP, initial=0)) + 1)
        depth, words = min(width, height) + 2, (width + 63) // 64
        entries = max(2 * height + 2, _MEMO_BYTES // (ENTRY.itemsize + 8 * words + 24))
        nodes = 2 * height + self.branches + _SPARE_NODES
        # The system gives memory only as it is written to, so a small search takes little.
        self.records: dict[str, NDArray[Any]] = {
            "state": np.zeros(1, branch.STATE),
            "frames": np.zeros(depth, branch.FRAME),
            "options": np.empty(depth * width, branch.OPTION),
            "parts": np.empty(nodes, branch.PART),
            "cells": np.empty(2 * height + _SPARE_CELLS, CELL),
            "tallies": np.zeros(self.branches, TALLY),
            "entries": np.empty(entries, ENTRY),
            "nodes": np.empty(nodes, branch.NODE),
        }
        self.storage = branch.Storage(
            **{name: array.view(np.uint8) for name, array in self.records.items()},
            values=np.empty(self.branches, np.uint32),
            slots=np.zeros(1 << 14, np.uint64),
            asked=np.zeros((depth, words), np.uint64),
            constant=np.zeros((depth, words), np.uint64),
            entry_asked=np.empty((entries, words), np.uint64),
        )
        self.records["options"]["item"][:width] = range(width)
        self.records["entries"][:2] = (0, np.inf, 0, 0, -1, 0)  # of the first frame, and of the root
        self.state, self.root = self.records["state"][0], self.records["entries"][1]
        self.state["entries"] = 2

    def finish(self, level: int) -> None:
        """Make a pass that no budget stops."""
        self._start(level)
        most = len(self.records["nodes"]) if self.cases.has_gaps and level != TRACE else sys.maxsize
        while (status := self._advance(sys.maxsize)) != branch.DONE:
            if status == branch.FULL or self.state["entries"] > most:
                raise InputError(
                    "too many cells are missing for a key in which they follow every branch; "
                    f"use {keyword('missing', 'category')}, or {keyword('ignore')} the emptiest columns"
                )

    def improve(self) -> str:
        """Look ahead, and solve ever larger sets exactly. Returns why the search ended.

        If no proof comes in time, more questions are tried in the large sets, and last the bound is raised.
        """
        state, root = self.state, self.root
        self._within(LOOKAHEAD, _FOR_THE_PLAN)
        state["largest"], state["width"] = _SMALL_SET, 1
        while not self._within(EXACT, _FOR_THE_PROOF):
            state["largest"] *= 2
        state["largest"], state["width"] = state["largest"] // 4, 2
        while not self._within(EXACT, _FOR_THE_PLAN) and state["width"] < len(self.task.prices):
            state["width"] += 1
        state["largest"] = len(self.weights)
        while not (reason := self._within(EXACT, 1, root["lower"] + _BOUND_STEP * root["upper"])):
            pass
        return reason

    def _within(self, level: int, share: float, limit: float = np.inf) -> str | None:
        """Make a pass, and return None. Or give the reason to stop, within a share of each limit."""
        if self.root["lower"] >= self.root["upper"]:
            return "proven"
        self._start(level, limit)
        meter, state, status = self.meter, self.state, branch.PAUSED
        while status != branch.DONE:
            if reason := meter.stop_reason(share):
                return reason
            if state["effort"] >= share * self.effort:
                return "effort"
            if status == branch.FULL or state["entries"] >= share * len(self.records["entries"]):
                return "memory"
            meter.report(*(float(self.root[side]) / self.weight * self.unit for side in ("upper", "lower")))
            before = int(state["evaluations"])
            status = self._advance(min(sys.maxsize, before + meter.evaluations_left))
            meter.evaluations += int(state["evaluations"]) - before
        return None

    def _start(self, level: int, limit: float = np.inf) -> None:
        """Give the first frame all rows as its one part."""
        (width, height), records = self.task.codes.shape, self.records
        cells = records["cells"][:height]
        cells["row"], cells["label"] = np.arange(height), self.task.labels
        cells["weight"], cells["owed"] = self.weights, self.owed
        frame, part = records["frames"][0], records["parts"][0]
        _fill(frame, level=level, part_level=level, limit=limit, item=-1, options=width, total=0)
        _fill(frame, part=0, parts_end=1, cells_end=height, branches=self.branches)
        _fill(part, begin=0, rows=height, entry=1, node=0, weight=self.weight, floor=0)
        _fill(records["nodes"][0], parent=-1, value=0, label=-1, item=-1)
        _fill(self.state, depth=0, nodes=1)

    def _advance(self, most_evaluations: int) -> int:
        slots = self.storage.slots
        if 2 * self.state["entries"] >= len(slots):
            self.storage = self.storage._replace(slots=np.zeros(2 * len(slots), np.uint64))
            move_slots(slots, self.storage.slots)
        return branch.advance(self.cases, self.storage, int(self.state["effort"]) + _SLICE, most_evaluations)


def _fill(record: Any, **fields: float) -> None:
    for name, value in fields.items():
        record[name] = value


def _forced(task: Task) -> tuple[Matrix[np.bool_], Reals]:
    """Which items alone tell each row from one of another label, and the sum of their prices."""
    forced, owed = np.zeros(task.codes.shape, np.bool_), np.zeros(len(task.labels))
    rows = Rows(np.ascontiguousarray(task.codes.T, np.min_scalar_type(task.codes.max())), task.labels)
    others = np.ones(len(task.prices), np.bool_)
    for item in np.flatnonzero(rows.whole_core(others)):
        others[item] = False
        forced[item] = ~rows.positive_region(others)
        owed += task.prices[item] * forced[item]
        others[item] = True
    return forced, owed


def _with_gaps(task: Task) -> tuple[Matrix[np.bool_], Reals]:
    """Nothing is forced. In place of a debt, 1 marks a row that some other label cannot be told from."""
    gap = int(task.codes.max(where=task.codes != GAP, initial=0)) + 1
    codes = np.ascontiguousarray(task.codes.T.clip(max=gap), np.min_scalar_type(gap))
    rows = IncompleteRows(codes, task.labels, [gap] * len(task.prices), False)
    is_clear = rows.positive_region(np.ones(len(task.prices), np.bool_))
    return np.zeros(task.codes.shape, np.bool_), (~is_clear).astype(float)
