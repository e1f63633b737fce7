"""Which rows must be held out together, and which columns only say where a row stands.

A held-out row flatters a model if the model has seen a near copy of it: the reading of a second earlier, or
another visit of the same patient. Such rows form a block, and a fold takes whole blocks.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.options.prediction import Splitting
from reducts.predict.outcome import Response
from reducts.problem.weights import by_row
from reducts.schema.identifiers import subject_columns
from reducts.schema.source import Factorized
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Integers
from reducts.support.bands import column_extremes
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_STRETCHES, _STRETCHES_OF_A_CLASS = 30, 10
_FEWEST_ORDERED_ROWS = 60
_MANY_VALUES = 20  # Factorial designs list their few values in order, and are no time series.
_ALIKE = 0.9  # the rank correlation between neighbours from which rows count as ordered
_SAMPLED_PAIRS, _SAMPLED_CELLS = 4000, 1_000_000
_SELDOM = 0.05  # A clock changes less often than this share of what chance would give.
_RESTARTS = 0.2  # A column is a sort key if under this share of its steps go the other way.
_EQUAL_BY_CHANCE = 0.1  # Equal rows are copies if a row may expect fewer equals than this by chance,
_FINEST_COLUMNS = 16  # as reckoned from this many columns with the most values.
_MOST_COPIES = 5  # of a row, on average
_MOST_ROWS_WITH_COPIES = 100_000  # A longer table is sampled, and copies seldom meet.
_FEWEST_SUBJECTS = 5
_REPEATING_SHARE = 0.05  # of the rows; a few repeats of an identifier are slips, and cannot flatter much


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """How the rows of a table are held out."""

    kind: str  # shuffled, stretches, forward or by
    blocks: Integers | None = None  # by row; None if each row stands alone
    column: str | None = None  # whose values are the blocks
    ordered: bool = False  # whether neighbouring rows are alike

    def rows(self, rows: Integers) -> SplitPlan:
        return self if self.blocks is None else replace(self, blocks=self.blocks[rows])


def split_of(table: DecisionTable, outcome: Response, options: Splitting) -> SplitPlan:
    """The split that the options ask for, or else the one that the rows call for."""
    if options.split_by is not None:
        if options.split != "auto":
            raise InputError(f"{keyword('split')} and {keyword('split_by')} exclude each other")
        return replace(_given_blocks(table, options.split_by), ordered=_is_ordered(table, outcome))
    if options.split == "shuffled":
        return SplitPlan("shuffled")
    if options.split != "auto":
        return SplitPlan(options.split, _stretches(outcome), ordered=True)
    ordered = _is_ordered(table, outcome)
    if subjects := _repeating_subjects(table, ordered):
        return subjects
    if ordered:
        return SplitPlan("stretches", _stretches(outcome), ordered=True)
    return SplitPlan("shuffled", _copies(table))


def clocks_of(table: DecisionTable, split: SplitPlan) -> list[int]:
    """The attributes that place a row in an ordered table: dates, counters and the names of runs."""
    if not split.ordered:
        return []
    return [j for j, column in enumerate(table.columns) if _is_clock(table.codes[:, j], column)]


def _is_clock(codes: NDArray[Any], column: Column) -> bool:
    if column.kind == "date":
        return True
    codes = np.ascontiguousarray(codes) if column.missing is None else codes[codes != column.missing]
    rises, falls = np.count_nonzero(codes[1:] > codes[:-1]), np.count_nonzero(codes[1:] < codes[:-1])
    if not rises + falls:
        return False
    if column.numeric and not (rises and falls):
        return True
    shares = np.bincount(codes) / len(codes)
    return bool(rises + falls < _SELDOM * (1 - shares @ shares) * len(codes))


def _given_blocks(table: DecisionTable, given: Any) -> SplitPlan:
    if isinstance(given, str):
        codes, column = table.cells(given)
        split = SplitPlan("by", _blocks(codes, column.missing), column.name)
    else:
        values = by_row(table, given, "split_by").tolist()
        split = SplitPlan("by", Factorized.of(values).ids.ravel().astype(np.int64))
    if not np.ptp(np.asarray(split.blocks)):
        raise InputError(f"{keyword('split_by')} has the same value in every row, so no row can be held out")
    return split


def _blocks(codes: NDArray[Any], missing: int | None) -> Integers:
    """Rows with equal codes are a block, and each row without a value is its own."""
    blocks = codes.astype(np.int64)
    if missing is not None:
        gaps = blocks == missing
        blocks[gaps] += np.arange(gaps.sum())
    return blocks


def _repeating_subjects(table: DecisionTable, ordered: bool) -> SplitPlan | None:
    """Blocks by the identifier with the fewest values, of those that repeat."""
    splits = {}
    for name in subject_columns(table):
        codes, column = table.cells(name)
        blocks = _blocks(codes, column.missing)
        subjects = np.count_nonzero(np.bincount(blocks))
        repeats = len(blocks) - subjects
        if subjects < _FEWEST_SUBJECTS or repeats < _REPEATING_SHARE * len(blocks):
            continue
        # Subjects that are interleaved in time, as aircraft are, would not part a row from its neighbours.
        if not ordered or np.count_nonzero(blocks[1:] == blocks[:-1]) >= repeats / 2:
            splits[subjects] = SplitPlan("by", blocks, column.name, ordered)
    return splits[min(splits)] if splits else None


def _copies(table: DecisionTable) -> Integers | None:
    """Blocks of equal rows, where the measurements are so fine that rows are not equal by chance."""
    if len(table.codes) > _MOST_ROWS_WITH_COPIES or not table.measurements:
        return None
    codes = np.ascontiguousarray(table.codes)
    _, first, blocks = np.unique(
        codes.view(f"V{codes[0].nbytes}").ravel(), return_index=True, return_inverse=True
    )
    if len(first) * _MOST_COPIES < len(codes):
        return None
    finest = np.argsort(column_extremes(codes, np.maximum), kind="stable")[-_FINEST_COLUMNS:]
    agreements = [np.square(np.bincount(codes[first, j]) / len(first)).sum() for j in finest]
    return blocks if np.prod(agreements) * len(first) < _EQUAL_BY_CHANCE else None


def _is_ordered(table: DecisionTable, outcome: Response) -> bool:
    """Whether some quantity is much the same in a row and in the next row of its class."""
    height, width = table.codes.shape
    if height < _FEWEST_ORDERED_ROWS:
        return False
    labels = np.zeros(height, np.int32) if outcome.numeric else outcome.values
    order = np.argsort(labels, kind="stable")
    pairs = np.flatnonzero(labels[order[1:]] == labels[order[:-1]])
    if len(pairs) < _FEWEST_ORDERED_ROWS // 2:
        return False
    most = int(np.clip(_SAMPLED_CELLS // width, _FEWEST_ORDERED_ROWS, _SAMPLED_PAIRS))
    pairs = pairs[:: -(-len(pairs) // most)]
    # Codes follow the order of the values, and serve as ranks.
    these, following = (table.codes[order[rows]].astype(np.float32) for rows in (pairs, pairs + 1))
    # Rows of one class are alike in any order, so the spread is taken within the classes.
    _, starts, sizes = np.unique(labels[order[pairs]], return_index=True, return_counts=True)
    means = np.add.reduceat(these + following, starts) / (2 * sizes[:, None])
    centres = np.repeat(means.astype(np.float32), sizes, axis=0)
    spread = np.square(these - centres).sum(axis=0) + np.square(following - centres).sum(axis=0)
    alike = np.square(these - following).sum(axis=0) < (1 - _ALIKE) * spread
    if _class_runs(outcome) is not None:
        # A list that was sorted by class and then by age has no neighbours in time.
        rises, falls = (following > these).sum(axis=0), (following < these).sum(axis=0)
        sort_keys = alike & (np.minimum(rises, falls) < _RESTARTS * (rises + falls))
        alike[[j for j in np.flatnonzero(sort_keys).tolist() if table.columns[j].kind != "date"]] = False
    return any(
        table.columns[j].numeric and np.count_nonzero(np.bincount(table.codes[:, j])) > _MANY_VALUES
        for j in np.flatnonzero(alike).tolist()
    )


def _class_runs(outcome: Response) -> Integers | None:
    """Where each run of one class starts, if the classes come one after another."""
    if outcome.numeric:
        return None
    labels = outcome.values
    starts = np.append(0, np.flatnonzero(labels[1:] != labels[:-1]) + 1)
    return starts if 1 < len(starts) < 2 * np.count_nonzero(np.bincount(labels)) else None


def _stretches(outcome: Response) -> Integers:
    """Runs of neighbouring rows. Where the classes come one after another, each is cut by itself."""
    height, starts = len(outcome.values), _class_runs(outcome)
    if starts is None:
        return np.arange(height) * _STRETCHES // height
    sizes = np.diff(starts, append=height)
    run = np.repeat(np.arange(len(starts)), sizes)
    place = np.arange(height) - starts[run]
    return run * _STRETCHES_OF_A_CLASS + place * _STRETCHES_OF_A_CLASS // sizes[run]
