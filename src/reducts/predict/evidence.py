"""What held-out rows say of some columns, from the predictions of any model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reducts.options.prediction import FEW_ROWS, MAX_LOSS
from reducts.predict.dealing import SplitPlan
from reducts.predict.folds import Fold, Folds
from reducts.predict.intervals import Estimate, estimate
from reducts.predict.operating import OperatingPoint, Points
from reducts.predict.outcome import (
    Response,
    accuracy,
    as_correlation,
    balanced_accuracy,
    chance_deviation,
    confusion_of,
    score,
)
from reducts.support.arrays import Reals

_BEYOND_CHANCE = 2.33  # standard deviations, which noise passes once in a hundred times
_LEEWAY = 0.02  # Columns hold if they surely lose less than this beyond `max_loss`.
_COLLAPSE = 0.03  # A sure fall in accuracy of this much beyond `max_loss` overrules a good score.


@dataclass(frozen=True)
class OutcomeScore:
    """The R² of one of several outcomes, with the kept columns and with all."""

    score: float
    full_score: float


@dataclass(frozen=True)
class Replacement:
    """The column or group that best takes the place of one that failed, and the score with it."""

    name: str
    score: float


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """How some columns predict rows that the model had not seen, beside all columns.

    The fields about all columns are None where those were not scored. Those about classes are None for a
    numeric outcome. They count each row once, by its weight.
    """

    metric: str  # auc, the mean of one class against the rest; average_precision, accuracy or r2
    score: float
    score_interval: tuple[float, float] | None = None  # 90%
    full_score: float | None
    loss_interval: tuple[float, float] | None  # 90%, for full_score - score
    holds: bool | None  # None: the interval leaves it open, or nothing predicts
    informative: bool  # whether either score is surely above that of guessing
    max_loss: float
    split: str  # shuffled, stretches, forward, by, test or cv
    split_by: str | None  # the column whose rows were kept together
    folds: int  # in one repeat
    repeats: int
    rows: int  # that were held out
    split_reason: str | None = None  # why rows were kept together, unless that was asked for
    shuffled_score: float | None = None  # if they were: what all columns score in shuffled folds
    recall: Mapping[Any, float] | None = field(default=None, hash=False)  # by class
    full_recall: Mapping[Any, float] | None = field(default=None, hash=False)
    accuracy: float | None = None
    full_accuracy: float | None = None
    balanced_accuracy: float | None = None
    full_balanced_accuracy: float | None = None
    accuracy_loss_interval: tuple[float, float] | None = None
    balanced_accuracy_loss_interval: tuple[float, float] | None = None
    baseline: float | None = None  # the accuracy of always guessing the commonest class
    classes: tuple[Any, ...] | None = None  # in the order of `confusion`
    confusion: tuple[tuple[float, ...], ...] | None = None  # true classes down, predicted ones across
    operating_point: OperatingPoint | None = None  # if a specificity or a sensitivity was fixed
    full_operating_point: OperatingPoint | None = None
    roc: Points | None = field(default=None, repr=False)  # of a selection: 1 - specificity, and sensitivity
    full_roc: Points | None = field(default=None, repr=False)
    calibration: Points | None = field(default=None, repr=False)  # predicted risks, and observed ones
    by_outcome: Mapping[str, OutcomeScore] | None = field(default=None, hash=False)  # if there are several
    without: Mapping[str, float] | None = field(default=None, hash=False)  # the score if a kept one fails
    replacements: Mapping[str, Replacement] | None = field(default=None, hash=False)  # where one helps
    better: tuple[str, ...] | None = None  # where a reduct does not hold, the columns that `select` keeps
    notes: tuple[str, ...] = ()  # on reading the test table of a reduct

    @property
    def collapses(self) -> bool:
        """Whether accuracy or balanced accuracy surely falls by much more than `max_loss`."""
        falls = self.accuracy_loss_interval, self.balanced_accuracy_loss_interval
        return any(fall[0] > self.max_loss + _COLLAPSE for fall in falls if fall)


def evidence_of(
    folds: Folds,
    kept: Sequence[Reals],
    full: Sequence[Reals] | None = None,
    *,
    max_loss: float = MAX_LOSS,
    rival: Sequence[Reals] | None = None,
) -> Evidence | None:
    """The evidence from each fold's predictions for its held-out rows, with the kept columns and with all.

    `rival` are predictions from other columns that may stand for the kept ones just as well. The interval
    then covers the loss of either.

    There is no evidence without folds, or if the held-out rows all have the same outcome.
    """
    if not len(folds):
        return None
    own = estimate(folds, kept)
    if np.isnan(own.mean):
        return None
    whole = None if full is None else estimate(folds, full)
    outcome, guesses = folds.each_row_once(kept)
    interval = (whole - own).interval if whole else None
    if whole and interval and rival:
        low, high = (whole - estimate(folds, rival)).interval
        interval = min(interval[0], low), max(interval[1], high)
    # Whether anything predicts is a matter of AUC or R², whatever the metric.
    ranked = (
        [estimate(folds, each, score) for each in (kept, full) if each]
        if outcome.metric.name
        else (own, whole)
    )
    evidence = Evidence(
        metric=outcome.metric.name or ("r2" if outcome.numeric else "auc"),
        score=own.mean,
        score_interval=(max(own.interval[0], -np.inf if outcome.numeric else 0), min(own.interval[1], 1)),
        full_score=whole.mean if whole else None,
        loss_interval=interval,
        holds=None,
        informative=any(_beats_chance(folds, outcome, each) for each in ranked if each),
        max_loss=max_loss,
        split=folds.kind,
        split_by=folds.split.column if folds.kind == "by" else None,
        folds=len(folds) // folds.repeats,
        repeats=folds.repeats,
        rows=len(outcome.values),
        split_reason=folds.split.reason if folds.kind == folds.split.kind else None,
        shuffled_score=folds.shuffled_score,
        **({} if outcome.numeric else _about_classes(outcome, guesses) | _against_all(folds, kept, full)),
    )
    return replace(evidence, holds=_holds(evidence))


def evidence_on(outcome: Response, predictions: Reals) -> Evidence | None:
    """The `Evidence` of a finished model on one set of rows, or None if they all have the same outcome."""
    rows = np.arange(len(outcome.values))
    folds = Folds(outcome, SplitPlan("shuffled"), "test", (Fold(rows[:0], rows),), repeats=1)
    return evidence_of(folds, [predictions])


def _beats_chance(folds: Folds, outcome: Response, found: Estimate) -> bool:
    if as_correlation(outcome, found.mean) <= _BEYOND_CHANCE * chance_deviation(outcome):
        return False
    # Rows in blocks say less than their number suggests. The folds show by how much.
    return outcome.numeric or folds.split.kind == "shuffled" or found.interval[0] > 1 / 2


def _holds(evidence: Evidence) -> bool | None:
    if evidence.loss_interval is None or not evidence.informative or evidence.rows < FEW_ROWS:
        return None
    low, high = evidence.loss_interval
    if low > evidence.max_loss or evidence.collapses:
        return False
    return True if high < evidence.max_loss + _LEEWAY else None


def _about_classes(outcome: Response, probabilities: Reals) -> dict[str, Any]:
    """The fields that count rows."""
    confusion = confusion_of(outcome, probabilities.argmax(axis=1))
    met = np.flatnonzero(confusion.sum(axis=0) + confusion.sum(axis=1))
    shown = confusion[np.ix_(met, met)]
    return _rates(outcome, confusion) | {
        "baseline": float(confusion.sum(axis=1).max() / confusion.sum()),
        "classes": tuple(_label(outcome.classes[code]) for code in met),
        "confusion": tuple(map(tuple, (shown if (shown % 1).any() else shown.astype(int)).tolist())),
    }


def _against_all(folds: Folds, kept: Sequence[Reals], full: Sequence[Reals] | None) -> dict[str, Any]:
    """The rates with all columns, and how far the kept ones fall short of them."""
    if full is None:
        return {}
    outcome, probabilities = folds.each_row_once(full)
    rates = _rates(outcome, confusion_of(outcome, probabilities.argmax(axis=1)))
    return {f"full_{name}": value for name, value in rates.items()} | {
        f"{rate.__name__}_loss_interval": (estimate(folds, full, rate) - estimate(folds, kept, rate)).interval
        for rate in (accuracy, balanced_accuracy)
    }


def _rates(outcome: Response, confusion: Reals) -> dict[str, Any]:
    totals, right = confusion.sum(axis=1), confusion.diagonal()
    recall = {
        _label(outcome.classes[code]): float(right[code] / totals[code]) for code in totals.nonzero()[0]
    }
    return {
        "recall": recall,
        "accuracy": float(right.sum() / totals.sum()),
        "balanced_accuracy": sum(recall.values()) / len(recall),
    }


def _label(value: Any) -> Any:
    """A class in a form that JSON takes as a key."""
    return value if isinstance(value, str | int | float) else str(value)
