"""A prediction as a diagnostic test: its rates at a threshold, its ROC curve and its calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reducts.predict.folds import Folds
from reducts.predict.metrics import Roc
from reducts.predict.outcome import Response
from reducts.support.arrays import Flags, Reals

type Interval = tuple[float, float]
type Points = tuple[tuple[float, float], ...]

_Z = 1.6449  # the normal quantile of a two-sided 90% interval
_ROC_POINTS, _CALIBRATION_BINS, _ROWS_IN_A_BIN = 100, 10, 20


@dataclass(frozen=True, kw_only=True)
class OperatingPoint:
    """Held-out rates at a threshold that was set on training rows, each with Wilson's 90% interval.

    A predictive value is None if no row got that call.
    """

    positive: Any
    threshold: float  # the probability, or a card's total, from which a row is called positive
    sensitivity: float | None
    sensitivity_interval: Interval | None
    specificity: float | None
    specificity_interval: Interval | None
    precision: float | None  # the positive predictive value
    precision_interval: Interval | None
    negative_predictive_value: float | None
    negative_predictive_value_interval: Interval | None


def threshold_on(outcome: Response, predictions: Reals) -> float:
    """The threshold that gives the fixed rate on some training rows."""
    return outcome.metric.threshold(outcome.roc(predictions))


def operating_point(folds: Folds, called: Sequence[Flags], threshold: float) -> OperatingPoint:
    """From the held-out rows that each fold `called` positive."""
    outcome, tallies = folds.outcome, []
    for fold, own in zip(folds, called, strict=True):
        rows = outcome.rows(fold.held_out)
        cells = 2 * (rows.values == outcome.positive) + own
        tallies.append([np.bincount(cells, each, 4) for each in (rows.weights, rows.weights**2)])
    # Cells: true negatives, false positives, false negatives, true positives. Each rate is right to wrong.
    rates = {"sensitivity": (3, 2), "specificity": (0, 1), "precision": (3, 1)}
    fields: dict[str, Any] = {}
    for name, pair in (rates | {"negative_predictive_value": (0, 2)}).items():
        fields[name], fields[f"{name}_interval"] = _rate(np.array(tallies)[:, :, list(pair)], folds)
    return OperatingPoint(positive=outcome.metric.positive, threshold=threshold, **fields)


def _rate(tallies: Reals, folds: Folds) -> tuple[float | None, Interval | None]:
    """`tallies` has, by fold, the weights and the squared weights of the right rows and the wrong ones."""
    right, sizes = tallies[:, 0, 0], tallies[:, 0].sum(axis=1)
    if not sizes.any():
        return None, None
    rate = float(right.sum() / sizes.sum())
    rows = sizes.sum() ** 2 / tallies[:, 1].sum() / folds.repeats  # Kish's effective number
    if folds.kind != "shuffled" and len(folds) > folds.repeats:
        # Rows in blocks say less than their number suggests. The folds show by how much.
        variance = np.square(right - rate * sizes).sum() / sizes.sum() ** 2 * folds.repeats
        variance *= len(folds) / (len(folds) - folds.repeats)
        rows = min(rows, rate * (1 - rate) / variance) if variance else rows
    centre = (rate * rows + _Z**2 / 2) / (rows + _Z**2)
    margin = _Z * np.sqrt(rate * (1 - rate) * rows + _Z**2 / 4) / (rows + _Z**2)
    return rate, (max(0.0, min(rate, float(centre - margin))), min(1.0, max(rate, float(centre + margin))))


def roc_points(roc: Roc) -> Points:
    """About a hundred pairs of 1 - specificity and sensitivity, evenly along the curve."""
    along = np.searchsorted(roc.false_alarms + roc.found, np.linspace(0, 2 - 1e-9, _ROC_POINTS + 1))
    places = np.unique(along.clip(max=len(roc.found) - 1))
    return _pairs(roc.false_alarms[places], roc.found[places])


def calibration(outcome: Response, predictions: Reals) -> Points:
    """For rows in up to ten bands of risk: the mean predicted risk, and the share that was positive."""
    risks = predictions[:, outcome.positive]
    count = int(np.clip(len(risks) // _ROWS_IN_A_BIN, 2, _CALIBRATION_BINS))
    bands = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
    sizes, predicted, observed = (
        np.bincount(bands, outcome.weights * each) for each in (1, risks, outcome.values == outcome.positive)
    )
    return _pairs(predicted[sizes > 0] / sizes[sizes > 0], observed[sizes > 0] / sizes[sizes > 0])


def _pairs(across: Reals, up: Reals) -> Points:
    return tuple(zip(across.round(4).tolist(), up.round(4).tolist(), strict=True))
