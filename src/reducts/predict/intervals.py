"""A score from the folds' held-out predictions, and its 90% interval.

The interval is the corrected resampled t of Nadeau and Bengio, "Inference for the Generalization Error".
Folds share most of their training rows, so their spread alone would understate the uncertainty.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from reducts.predict.folds import Folds
from reducts.predict.outcome import Response, metric_score, score, variance_of
from reducts.support.arrays import Reals

type Measure = Callable[[Response, Reals], float]  # of some rows' outcome and predictions; NaN if it has none

_COVERAGE = 0.9
_JACKKNIFE_GROUPS = 20
_FEWEST_IN_A_FOLD = 4  # rows; smaller folds are scored together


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
        margin = student(len(self.samples) - 1) * float(np.sqrt(self.scale * self.samples.var(ddof=1)))
        return self.mean - margin, self.mean + margin


def estimate(folds: Folds, predictions: Sequence[Reals], measure: Measure | None = None) -> Estimate:
    """The mean `score` of the folds, or another measure. One fold, or many tiny ones, are pooled."""
    measure = measure or (metric_score if folds.outcome.metric.name else None)
    held_out = np.concatenate([fold.held_out for fold in folds])
    pooled = folds.outcome.rows(held_out)
    # A stretch of rows may hardly vary, so R² is taken against the variance of all of them.
    by_fold = measure or partial(score, variance=variance_of(pooled) if pooled.numeric else None)
    pairs = zip(folds, predictions, strict=True)
    scores = np.array([by_fold(folds.outcome.rows(fold.held_out), each) for fold, each in pairs])
    scores = scores[~np.isnan(scores)]
    if len(scores) < 2 or len(held_out) < _FEWEST_IN_A_FOLD * len(folds):
        return _jackknife(*folds.each_row_once(predictions), measure or score)
    overlap = len(held_out) / sum(len(fold.training) for fold in folds)
    # Folds of a long table may be capped samples, whose sizes overstate the overlap.
    overlap = min(overlap, 1 / max(1, len(folds) // folds.repeats - 1)) if folds.kind != "cv" else overlap
    return Estimate(float(scores.mean()), lambda: scores, 1 / len(scores) + overlap)


def _jackknife(outcome: Response, predictions: Reals, measure: Measure) -> Estimate:
    """Leave out one run of neighbouring rows after another."""
    height = len(outcome.values)
    count = min(_JACKKNIFE_GROUPS, height)
    group = np.arange(height) * count // height

    def without_each() -> Reals:
        others = (group != each for each in range(count if count > 1 else 0))
        scores = np.array([measure(outcome.rows(rows), predictions[rows]) for rows in others])
        return scores[~np.isnan(scores)]

    return Estimate(measure(outcome, predictions), without_each, (count - 1) ** 2 / count)


@cache
def student(freedom: int) -> float:
    """The t of a two-sided interval, by bisection. SciPy's import would outlast a small table's folds."""
    low, high = 0.0, math.pi / 2
    for _ in range(53):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < _COVERAGE else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """The chance that |t| is below sqrt(freedom) tan(angle), which is a finite series in cos(angle)."""
    odd = freedom % 2
    total, term = 0.0, math.sin(angle) * math.cos(angle) ** odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + total) * 2 / math.pi if odd else total
