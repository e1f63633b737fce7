"""How well predictions match an outcome: AUC for classes, R² for numbers."""

import numpy as np
from numpy.typing import NDArray

from reducts.predict.outcome import Outcome, Reals


def score(outcome: Outcome, predictions: Reals, variance: float | None = None) -> float:
    """The mean AUC of one class against the rest, or R². NaN if the rows all have one outcome.

    R² takes the outcome's `variance` from these rows unless it is given.
    """
    if outcome.numeric:
        variance = variance_of(outcome) if variance is None else variance
        error = np.average(np.square(outcome.values - predictions.ravel()), weights=outcome.weights)
        return float(1 - error / variance) if variance else np.nan
    aucs = class_aucs(outcome, predictions)
    aucs = aucs[~np.isnan(aucs)]
    return float(aucs.mean()) if len(aucs) else np.nan


def variance_of(outcome: Outcome) -> float:
    mean = np.average(outcome.values, weights=outcome.weights)
    return float(np.average(np.square(outcome.values - mean), weights=outcome.weights))


def class_aucs(outcome: Outcome, probabilities: Reals) -> Reals:
    """For each class, the chance that a row of it ranks above a row of another; NaN if there is no pair."""
    totals = np.bincount(outcome.values, outcome.weights, len(outcome.classes))
    aucs, present = np.full(len(totals), np.nan), np.flatnonzero(totals)
    for label in present if len(present) > 1 else ():
        order = probabilities[:, label].argsort()
        ranked, weights = probabilities[order, label], outcome.weights[order]
        inside = weights * (outcome.values[order] == label)
        ties = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
        own, others = np.add.reduceat(inside, ties), np.add.reduceat(weights - inside, ties)
        aucs[label] = own @ (others.cumsum() - others / 2) / (own.sum() * others.sum())
    return aucs


def confusion_of(outcome: Outcome, predicted: NDArray[np.intp]) -> Reals:
    """The weight of the rows of each class (down) that were taken for each class (across)."""
    count = len(outcome.classes)
    cells = outcome.values.astype(np.int64) * count + predicted
    return np.bincount(cells, outcome.weights, count * count).reshape(count, count)
