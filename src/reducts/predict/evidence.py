"""What held-out rows say of some columns, from the predictions of any model.

The interval is the corrected resampled t of Nadeau and Bengio, "Inference for the Generalization Error".
Folds share most of their training rows, so their spread alone would understate the uncertainty.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from reducts.options.prediction import FEW_ROWS, MAX_LOSS, TOLERATED
from reducts.predict.folds import Fold, Folds
from reducts.predict.outcome import (
    Response,
    as_correlation,
    chance_deviation,
    confusion_of,
    score,
    variance_of,
)
from reducts.predict.splitting import SplitPlan
from reducts.support.arrays import Integers, Reals

_Z = 1.6449  # the normal quantile of a two-sided 90% interval
_BEYOND_CHANCE = 2.33  # standard deviations, which noise passes once in a hundred times
_JACKKNIFE_GROUPS = 20
_FEWEST_IN_A_FOLD = 4  # rows; smaller folds are scored together


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """How some columns predict rows that the model had not seen, beside all columns.

    The fields about all columns are None where those were not scored. Those about classes are None for a
    numeric outcome. They count each row once, by its weight.
    """

    metric: str  # "auc", the mean of one class against the rest, or "r2"
    score: float
    full_score: float | None
    loss_interval: tuple[float, float] | None  # 90%, for full_score - score
    holds: bool | None  # None: too few rows to tell, or nothing predicts
    informative: bool  # whether either score is surely above that of guessing
    max_loss: float
    split: str  # shuffled, stretches, forward, by, test or cv
    split_by: str | None  # the column whose rows were kept together
    folds: int  # in one repeat
    repeats: int
    rows: int  # that were held out
    recall: Mapping[Any, float] | None = field(default=None, hash=False)  # by class
    full_recall: Mapping[Any, float] | None = field(default=None, hash=False)
    accuracy: float | None = None
    full_accuracy: float | None = None
    balanced_accuracy: float | None = None
    full_balanced_accuracy: float | None = None
    baseline: float | None = None  # the accuracy of always guessing the commonest class
    classes: tuple[Any, ...] | None = None  # in the order of `confusion`
    confusion: tuple[tuple[float, ...], ...] | None = None  # true classes down, predicted ones across
    better: tuple[str, ...] | None = None  # where a reduct does not hold, the columns that `select` keeps
    notes: tuple[str, ...] = ()  # on reading the test table of a reduct


def evidence_of(
    folds: Folds,
    kept: Sequence[Reals],
    full: Sequence[Reals] | None = None,
    *,
    max_loss: float = MAX_LOSS,
) -> Evidence | None:
    """The evidence from each fold's predictions for its held-out rows, with the kept columns and with all.

    There is no evidence without folds, or if the held-out rows all have the same outcome.
    """
    if not len(folds):
        return None
    own = estimate(folds, kept)
    if np.isnan(own.mean):
        return None
    whole = None if full is None else estimate(folds, full)
    once = folds.parts[: len(folds) // folds.repeats]
    held_out = np.concatenate([fold.held_out for fold in once])
    distinct = np.flatnonzero(np.bincount(held_out))
    rows = len(distinct)
    interval = (whole - own).interval if whole else None
    informative = any(_beats_chance(folds, distinct, each) for each in (own, whole) if each)
    return Evidence(
        metric="r2" if folds.outcome.numeric else "auc",
        score=own.mean,
        full_score=whole.mean if whole else None,
        loss_interval=interval,
        holds=_holds(interval, max_loss) if interval and informative and rows >= FEW_ROWS else None,
        informative=informative,
        max_loss=max_loss,
        split=folds.kind,
        split_by=folds.split.column if folds.kind == "by" else None,
        folds=len(once),
        repeats=folds.repeats,
        rows=rows,
        **_about_classes(folds.outcome.rows(held_out), len(once), kept, full),
    )


def evidence_on(outcome: Response, predictions: Reals) -> Evidence | None:
    """The `Evidence` of a finished model on one set of rows, or None if they all have the same outcome."""
    rows = np.arange(len(outcome.values))
    folds = Folds(outcome, SplitPlan("shuffled"), "test", (Fold(rows[:0], rows),), repeats=1)
    return evidence_of(folds, [predictions])


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, and its values on parts of the rows. Their variance times `scale` is that of the score."""

    mean: float
    sample: Callable[[], Reals]  # gives those values, which can be slow and which only an interval needs
    scale: float

    @cached_property
    def samples(self) -> Reals:
        return self.sample()

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.mean - other.mean, lambda: self.samples - other.samples, self.scale)

    @property
    def interval(self) -> tuple[float, float]:
        if len(self.samples) < 2:
            return self.mean - 1, self.mean + 1
        margin = _student(len(self.samples) - 1) * float(np.sqrt(self.scale * self.samples.var(ddof=1)))
        return self.mean - margin, self.mean + margin


def estimate(folds: Folds, predictions: Sequence[Reals]) -> Estimate:
    """The mean score of the folds. A single fold, or many tiny ones, count as one set of rows."""
    held_out = np.concatenate([fold.held_out for fold in folds])
    pooled = folds.outcome.rows(held_out)
    # A stretch of rows may hardly vary, so R² is taken against the variance of all of them.
    variance = variance_of(pooled) if pooled.numeric else None
    scores = np.array(
        [
            score(folds.outcome.rows(fold.held_out), each, variance)
            for fold, each in zip(folds, predictions, strict=True)
        ]
    )
    scores = scores[~np.isnan(scores)]
    if len(scores) < 2 or len(held_out) < _FEWEST_IN_A_FOLD * len(folds):
        once = len(held_out) // folds.repeats
        return _jackknife(pooled.rows(slice(once)), np.concatenate(predictions)[:once])
    overlap = len(held_out) / sum(len(fold.training) for fold in folds)
    # Folds of a long table may be capped samples, whose sizes overstate the overlap.
    overlap = min(overlap, 1 / max(1, len(folds) // folds.repeats - 1)) if folds.kind != "cv" else overlap
    return Estimate(float(scores.mean()), lambda: scores, 1 / len(scores) + overlap)


def _jackknife(outcome: Response, predictions: Reals) -> Estimate:
    """Leave out one run of neighbouring rows after another."""
    height = len(outcome.values)
    count = min(_JACKKNIFE_GROUPS, height)
    group = np.arange(height) * count // height

    def without_each() -> Reals:
        others = (group != each for each in range(count if count > 1 else 0))
        scores = np.array([score(outcome.rows(rows), predictions[rows]) for rows in others])
        return scores[~np.isnan(scores)]

    return Estimate(score(outcome, predictions), without_each, (count - 1) ** 2 / count)


def _student(freedom: int) -> float:
    """The t that matches `_Z`, by Fisher's expansion. SciPy's import would outlast a small table's folds."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))


def _beats_chance(folds: Folds, held_out: Integers, found: Estimate) -> bool:
    outcome = folds.outcome.rows(held_out)
    if as_correlation(outcome, found.mean) <= _BEYOND_CHANCE * chance_deviation(outcome):
        return False
    # Rows in blocks say less than their number suggests. The folds show by how much.
    return outcome.numeric or folds.split.kind == "shuffled" or found.interval[0] > 1 / 2


def _holds(loss: tuple[float, float], max_loss: float) -> bool | None:
    if loss[0] > max_loss:
        return False
    return True if loss[1] <= TOLERATED * max_loss else None


def _about_classes(
    outcome: Response,
    count: int,
    kept: Sequence[Reals],
    full: Sequence[Reals] | None,
) -> dict[str, Any]:
    """The fields that count rows, over the first `count` folds."""
    if outcome.numeric:
        return {}
    guesses = np.concatenate(kept[:count]).argmax(axis=1)
    confusion = confusion_of(outcome, guesses)
    met = np.flatnonzero(confusion.sum(axis=0) + confusion.sum(axis=1))
    shown = confusion[np.ix_(met, met)]
    fields = _rates(outcome, confusion) | {
        "baseline": float(confusion.sum(axis=1).max() / confusion.sum()),
        "classes": tuple(_label(outcome.classes[code]) for code in met),
        "confusion": tuple(map(tuple, (shown if (shown % 1).any() else shown.astype(int)).tolist())),
    }
    if full is not None:
        rates = _rates(outcome, confusion_of(outcome, np.concatenate(full[:count]).argmax(axis=1)))
        fields |= {f"full_{name}": value for name, value in rates.items()}
    return fields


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
