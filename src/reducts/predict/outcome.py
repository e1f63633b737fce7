"""What is to be predicted for each row and how much the row counts, and the scores of a prediction of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.options.goal import Weighting
from reducts.predict.metrics import Metric, Roc
from reducts.problem.weights import class_weights, row_weights
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.errors import InputError
from reducts.support.notes import counted, keyword

_LARGEST = 1e100  # Larger outcomes are scaled down, since their squares would overflow.

_USUAL = Metric()
_SKILL_SHARE = 0.1  # of `subset_score`


@dataclass(frozen=True, eq=False)
class Response:
    """A prediction of it has one line for each row: a probability for each of `classes`, or one number."""

    values: NDArray[Any]  # by row: a place in `classes`, or the number itself, or a line of several
    classes: tuple[Any, ...]  # by the decision's codes; none if the outcome is a number
    weights: Reals  # by row. They count in learning and in scoring
    class_weights: Reals  # by class. They count in learning only
    metric: Metric = _USUAL

    @classmethod
    def of(cls, table: DecisionTable, weighting: Weighting | None = None) -> Response:
        weighting = weighting or Weighting()
        target, class_weight = table.target, weighting.class_weight
        weights = row_weights(table, weighting.sample_weight)
        if target.continuous:
            if class_weight is not None:
                raise InputError(f"{keyword('class_weight')} needs classes, but {target.name!r} is a number")
            values = np.column_stack([column.numbers[codes] for codes, column in table.outcomes])
            values = values if table.parts else values.ravel()
            if infinite := int(np.count_nonzero(~np.isfinite(values))):
                raise InputError(
                    f"{target.name!r} is infinite in {counted(infinite, 'row')}, which no model can predict"
                )
            return cls(values / max(1, np.abs(values).max() / _LARGEST), (), weights, np.ones(0))
        classes = tuple(target.values)
        totals = np.bincount(table.decisions, weights, len(classes))
        return cls(
            table.decisions, classes, weights, class_weights(classes, totals.astype(float), class_weight)
        )

    @property
    def numeric(self) -> bool:
        return not self.classes

    @property
    def learning_weights(self) -> Reals:
        """The weight of each row, times that of its class."""
        return self.weights if self.numeric else self.weights * self.class_weights[self.values]

    @property
    def prior(self) -> Reals:
        """The prediction that knows nothing of a row: the mean, or the share of each class."""
        if self.numeric:
            return np.atleast_1d(np.average(self.values, axis=0, weights=self.weights))
        return np.bincount(self.values, self.weights, len(self.classes)) / self.weights.sum()

    def targets(self, *, whole: bool = False) -> Reals:
        """By row, the prediction that would be perfect.

        Unless it is wanted `whole`, it is less the prior, and of two classes it has only the second.
        """
        perfect = self.values[:, None] if self.numeric else np.eye(len(self.classes))[self.values]
        return perfect if whole else (perfect - self.prior)[:, int(len(self.classes) == 2) :]

    @property
    def positive(self) -> int:
        """The code of the class to detect."""
        return self.classes.index(self.metric.positive)

    def roc(self, probabilities: Reals, label: int | None = None) -> Roc:
        """Of one class against the rest, by default the class to detect."""
        label = self.positive if label is None else label
        return Roc.of(self.values == label, probabilities[:, label], self.weights)

    def singly(self) -> list[Response]:
        """Each of several outcomes, or the only one."""
        lines = self.values.reshape(len(self.values), -1).T
        return [replace(self, values=np.ascontiguousarray(line)) for line in lines]

    def rows(self, rows: Integers | Flags | slice) -> Response:
        return replace(self, values=self.values[rows], weights=self.weights[rows])


def score(outcome: Response, predictions: Reals, variance: Any = None) -> float:
    """The mean AUC of one class against the rest, or R². NaN if the rows all have one outcome.

    R² takes the outcome's `variance` from these rows unless it is given. Several outcomes get the mean.
    """
    if outcome.values.ndim > 1:
        variances = variance_of(outcome) if variance is None else variance
        return float(np.mean(list(map(score, outcome.singly(), predictions.T, variances, strict=True))))
    if outcome.numeric:
        variance = variance_of(outcome) if variance is None else variance
        error = np.average(np.square(outcome.values - predictions.ravel()), weights=outcome.weights)
        return float(1 - error / variance) if variance else np.nan
    aucs = class_aucs(outcome, predictions)
    aucs = aucs[~np.isnan(aucs)]
    return float(aucs.mean()) if len(aucs) else np.nan


def metric_score(outcome: Response, predictions: Reals) -> float:
    """The score by the user's metric. Of many classes, average precision is a mean unless one is named."""
    metric = outcome.metric
    if metric.name is None:
        return score(outcome, predictions)
    if metric.name == "accuracy":
        return accuracy(outcome, predictions)
    present = np.flatnonzero(outcome.prior).tolist()
    labels = present if metric.positive is None else [each for each in present if each == outcome.positive]
    if len(present) < 2 or not labels:
        return np.nan
    return float(np.mean([outcome.roc(predictions, label).average_precision for label in labels]))


def variance_of(outcome: Response) -> Any:
    """Of each outcome, if there are several."""
    if outcome.values.ndim > 1:
        return list(map(variance_of, outcome.singly()))
    mean = np.average(outcome.values, weights=outcome.weights)
    return float(np.average(np.square(outcome.values - mean), weights=outcome.weights))


def class_aucs(outcome: Response, probabilities: Reals) -> Reals:
    """For each class, the chance that a row of it ranks above a row of another; NaN if there is no pair."""
    totals = np.bincount(outcome.values, outcome.weights, len(outcome.classes))
    aucs, present = np.full(len(totals), np.nan), np.flatnonzero(totals)
    for label in present if len(present) > 1 else ():
        order = probabilities[:, label].argsort()
        ranked, weights = probabilities[order, label], outcome.weights[order] / totals.sum()
        inside = weights * (outcome.values[order] == label)
        ties = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
        own, others = np.add.reduceat(inside, ties), np.add.reduceat(weights - inside, ties)
        aucs[label] = own @ (others.cumsum() - others / 2) / (own.sum() * others.sum())
    return aucs


def confusion_of(outcome: Response, predicted: NDArray[np.intp]) -> Reals:
    """The weight of the rows of each class (down) that were taken for each class (across)."""
    count = len(outcome.classes)
    cells = outcome.values.astype(np.int64) * count + predicted
    return np.bincount(cells, outcome.weights, count * count).astype(np.float64).reshape(count, count)


def accuracy(outcome: Response, probabilities: Reals) -> float:
    return float(np.average(probabilities.argmax(axis=1) == outcome.values, weights=outcome.weights))


def balanced_accuracy(outcome: Response, probabilities: Reals) -> float:
    """The mean recall of the classes that have rows."""
    right = outcome.weights * (probabilities.argmax(axis=1) == outcome.values)
    found, totals = np.bincount(outcome.values, right), np.bincount(outcome.values, outcome.weights)
    return float(np.mean(found[totals > 0] / totals[totals > 0]))


def skill(outcome: Response, probabilities: Reals) -> float:
    """The Brier skill score: the R² of each class's probability, in the mean over the classes."""
    shares = outcome.weights / outcome.weights.sum()
    prior = outcome.prior
    own = probabilities[np.arange(len(shares)), outcome.values]
    errors = (
        shares @ np.square(probabilities) + prior - 2 * np.bincount(outcome.values, shares * own, len(prior))
    )
    present = prior > 0
    return float(1 - np.mean(errors[present] / (prior * (1 - prior))[present].clip(1e-12)))


def subset_score(outcome: Response, predictions: Reals) -> float:
    """What the selection compares subsets by: R², or the metric with a share of `skill`.

    AUC alone saturates: it can be 99.5 while a tenth of a rare class is taken for another.
    """
    if outcome.numeric:
        return score(outcome, predictions)
    own = metric_score(outcome, predictions)
    if outcome.metric.fixes_a_rate:  # That part of the curve alone is too noisy to steer by.
        own = (own + outcome.metric.partial_auc(outcome.roc(predictions))) / 2
    return (1 - _SKILL_SHARE) * own + _SKILL_SHARE * skill(outcome, predictions)


def as_correlation(outcome: Response, scores: Any) -> Any:
    """Scores on the scale on which guessing is 0, and chance has the spread of `chance_deviation`."""
    return np.sqrt(np.maximum(scores, 0)) if outcome.numeric else 2 * scores - 1


def chance_deviation(outcome: Response) -> float:
    """The standard deviation by chance of a correlation with the outcome."""
    labels = np.zeros(len(outcome.values), np.intp) if outcome.numeric else outcome.values
    weights = outcome.weights / outcome.weights.max()
    totals, squares = np.bincount(labels, weights), np.bincount(labels, np.square(weights))
    rows = np.square(totals[squares > 0]) / squares[squares > 0]  # Kish's effective number, by class
    if len(rows) == 1:
        return float(1 / np.sqrt(rows[0]))
    variances = (1 / rows + 1 / (rows.sum() - rows)) / 3  # of 2 AUC - 1, after Mann and Whitney
    return float(np.sqrt(variances.mean() / (len(rows) - 1)))
