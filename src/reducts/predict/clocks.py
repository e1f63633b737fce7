"""Columns that only say where a row stands, such as dates and run numbers.

Among neighbouring rows they seem to predict well, and on later rows they have values never seen.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.options.prediction import ROLES
from reducts.predict.dealing import Fold, SplitPlan, deal, forward_folds
from reducts.predict.joint import Joint
from reducts.predict.outcome import Response, score, variance_of
from reducts.predict.sample import Sample
from reducts.schema.identifiers import subject_columns
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Integers, Reals

REASON = "only places a row in time"
_CLEAR_GAIN = 0.05  # A season's drift gives a date up to four points that later rows do not repay.
_FOLDS, _MOST_ROWS = 5, 8000
_JOINED_STRETCHES = 3  # that make one long stretch
_SELDOM = 0.05  # A clock changes less often than this share of what chance would give.
_FEW_CLOCKS = 6  # up to which each is also tried alone


def idle_clocks(
    table: DecisionTable, outcome: Response, split: SplitPlan, seed: int, keep: Collection[int] = ()
) -> dict[str, str]:
    """The clocks that do not clearly help on held-out rows, each with the reason for setting it aside.

    So is an attribute that only names the blocks. The attributes in `keep` are never among them.
    """
    label = {} if table.codes.shape[1] == 1 else _label_of_blocks(table, split, keep)
    return _idle_clocks(table, outcome, split, seed, keep) | label


def _label_of_blocks(table: DecisionTable, split: SplitPlan, keep: Collection[int]) -> dict[str, str]:
    """A measurement that is the same throughout a block, such as a patient's height, stays an attribute."""
    if split.column is None or split.column not in table.names:
        return {}
    attribute = table.names.index(split.column)
    column, known = table.columns[attribute], table.columns[attribute].known
    numbered = known.dtype.kind in "iu" and int(known[-1]) - int(known[0]) < 2 * len(known)
    names_them = not column.numeric or numbered or split.column in subject_columns(table)
    return {split.column: ROLES["split_by"]} if names_them and attribute not in keep else {}


def _idle_clocks(
    table: DecisionTable, outcome: Response, split: SplitPlan, seed: int, keep: Collection[int]
) -> dict[str, str]:
    clocks = [attribute for attribute in _clocks_of(table, split) if attribute not in keep]
    others = np.setdiff1d(np.arange(table.codes.shape[1]), clocks)
    if not clocks or not len(others):
        return {}
    rng = np.random.default_rng([seed, 5])
    sample = Sample.of(table, outcome, split, rng, most_rows=_MOST_ROWS)
    forward = forward_folds(np.arange(sample.height), _FOLDS)
    trials = [_Trial(sample, forward, others, seed)]
    if split.kind != "forward" and all(table.columns[clock].kind != "date" for clock in clocks):
        # Without a date, the table may only be sorted by its best column, and must keep that.
        trials.append(_Trial(sample, _distant_folds(sample, rng), others, seed))

    def gains(added: list[int]) -> bool:
        return any(trial.gains(added) for trial in trials)

    if gains(clocks):
        useful = [clock for clock in clocks if gains([clock])] if 1 < len(clocks) <= _FEW_CLOCKS else []
        clocks = [clock for clock in clocks if useful and clock not in useful]
    return {table.names[clock]: REASON for clock in clocks}


def _clocks_of(table: DecisionTable, split: SplitPlan) -> list[int]:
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


class _Trial:
    """Whether clocks add a clear gain to the other attributes, with a standard error to spare."""

    def __init__(self, sample: Sample, folds: list[Fold], others: Integers, seed: int) -> None:
        self._models = [Joint(sample.fold(fold), seed) for fold in folds]
        self._truths = [sample.outcome.rows(fold.held_out) for fold in folds]
        self._variance = variance_of(sample.outcome) if sample.outcome.numeric else None
        self._others = others
        self._without = self._scores([])

    def gains(self, clocks: list[int]) -> bool:
        by_fold = (self._scores(clocks) - self._without)[~np.isnan(self._without)]
        if not len(by_fold):
            return False
        error = by_fold.std(ddof=1) / np.sqrt(len(by_fold)) if len(by_fold) > 1 else 0
        return bool(by_fold.mean() - error > _CLEAR_GAIN)

    def _scores(self, clocks: list[int]) -> Reals:
        attributes = np.append(self._others, clocks).astype(np.int64)
        pairs = zip(self._models, self._truths, strict=True)
        return np.array([score(truth, model.predict(attributes), self._variance) for model, truth in pairs])


def _distant_folds(sample: Sample, rng: np.random.Generator) -> list[Fold]:
    """Folds of long stretches, since a clock can bridge a short gap from both sides."""
    split = sample.split
    if split.kind == "stretches" and split.blocks is not None:
        split = replace(split, blocks=split.blocks // _JOINED_STRETCHES)
    return deal(sample.outcome, split, np.arange(sample.height), _FOLDS, rng)
