"""What the selection needs of a model, and the two models besides the ensemble: linear, and the user's."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
lazy from sklearn.base import clone, is_classifier, is_regressor
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.utils.validation import has_fit_parameter

from reducts.predict.sample import Sample
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError

_RIDGE = 1e-6  # of each column's sum of squares; it lets copies of a column share their coefficient
_FITS, _CELLS_IN_ALL = 2000, 100_000_000  # that one search among subsets may spend


@dataclass(frozen=True, eq=False)
class Fit:
    """A model fitted to some attributes. Predictions have one line for each row."""

    importance: Reals  # for each of the attributes: how much it helps on out-of-bag rows
    out_of_bag: Reals  # predictions for the training rows, each made without that row
    test: Reals  # predictions for the sample's test rows


class Predictor(Protocol):
    """A model of one `Sample`."""

    def predict(self, attributes: Integers) -> Reals:
        """Predictions for the sample's test rows, from these attributes and all its training rows."""
        ...


class Scorer(Predictor, Protocol):
    """A model that is quick enough to compare hundreds of subsets."""

    def fit(self, attributes: Integers) -> Fit: ...

    def novelty(self, attributes: Integers) -> Reals:
        """For each attribute, the share of its importance that those before it cannot replace."""
        ...

    def max_fits(self, size: int) -> int:
        """How many subsets of this size a search may fit."""
        ...

    def precise(self) -> Scorer:
        """The same model at a greater effort, so that its scores vary less."""
        ...


class Linear:
    """Weighted least squares. Where the outcome is a sum of columns, it compares subsets better than trees.

    Each row's leave-one-out prediction follows from its leverage, with no refit.
    """

    def __init__(self, sample: Sample) -> None:
        blocks = [sample.numbers(attribute) for attribute in range(sample.width)]
        self._owners = np.repeat(np.arange(sample.width), [block.shape[1] for block in blocks])
        self._height, self._shares = sample.height, sample.outcome.weights / sample.outcome.weights.sum()
        self._mean = self._shares @ sample.outcome.values
        self._centred = sample.outcome.values - self._mean
        terms = np.hstack(blocks).T.copy()  # a line for each term
        terms /= np.abs(terms).max(axis=1, keepdims=True).clip(1e-300)  # Squares must not overflow.
        terms -= (terms[:, : self._height] @ self._shares)[:, None]
        spreads = np.sqrt(np.square(terms[:, : self._height]) @ self._shares)
        self._terms = terms / np.where(spreads > 1e-14, spreads, np.inf)[:, None]
        weighted = self._terms[:, : self._height] * self._shares
        self._gram = weighted @ self._terms[:, : self._height].T + _RIDGE * np.eye(len(terms))
        self._moments = weighted @ self._centred

    def fit(self, attributes: Integers) -> Fit:
        chosen = np.flatnonzero(np.isin(self._owners, attributes))
        terms, inverse = self._terms[chosen], np.linalg.inv(self._gram[np.ix_(chosen, chosen)])
        slopes = inverse @ self._moments[chosen]
        fitted, learnt = slopes @ terms, terms[:, : self._height]
        leverage = self._shares * (1 + ((inverse @ learnt) * learnt).sum(axis=0))
        errors = (self._centred - fitted[: self._height]) / (1 - leverage).clip(1e-6)
        # What the squared error would rise by without each term.
        importance = np.bincount(self._owners[chosen], slopes**2 / inverse.diagonal(), self._owners[-1] + 1)
        held_out, test = self._centred - errors + self._mean, fitted[self._height :] + self._mean
        return Fit(importance[attributes].astype(np.float64), held_out[:, None], test[:, None])

    def predict(self, attributes: Integers) -> Reals:
        return self.fit(attributes).test

    def novelty(self, attributes: Integers) -> Reals:
        return np.ones(len(attributes))  # A term's importance is already net of the other terms.

    def max_fits(self, size: int) -> int:
        return min(_FITS, _CELLS_IN_ALL // (self._height * max(size, 1)))

    def precise(self) -> Linear:
        return self


class UserModel:
    """A user's scikit-learn estimator. It gets text as indicators, and the median in each missing cell."""

    def __init__(self, estimator: Any, sample: Sample) -> None:
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
            raise InputError(f"estimator must be a model of scikit-learn's, not {estimator!r}")
        if sample.outcome.numeric and not is_regressor(estimator):
            raise InputError(
                "the outcome is a number, so estimator must be a regressor; or name it in nominal"
            )
        if not sample.outcome.numeric and not is_classifier(estimator):
            raise InputError(
                "the outcome has classes, so estimator must be a classifier; or name it in numeric"
            )
        self._estimator, self._sample = estimator, sample

    def predict(self, attributes: Integers) -> Reals:
        sample, outcome = self._sample, self._sample.outcome
        if not len(attributes) or not np.ptp(outcome.values):
            return np.tile(outcome.prior, (sample.coded.lines.shape[1] - sample.height, 1))
        numbers = np.hstack([sample.numbers(attribute) for attribute in attributes])
        learnt, test = numbers[: sample.height], numbers[sample.height :]
        model = self._fitted(learnt)
        if outcome.numeric:
            return np.reshape(model.predict(test), (-1, 1))
        probabilities = np.zeros((len(test), len(outcome.classes)))
        probabilities[:, model.classes_] = _probabilities(model, test)
        return probabilities

    def _fitted(self, numbers: Reals) -> Any:
        """A fitted copy. If it takes no weights, rows are repeated in proportion to theirs."""
        outcome, model = self._sample.outcome, clone(self._estimator)
        if not np.ptp(outcome.weights):
            return model.fit(numbers, outcome.values)
        last, prefix = model, ""
        while isinstance(last, Pipeline):
            name, last = last.steps[-1]
            prefix += f"{name}__"
        if has_fit_parameter(last, "sample_weight"):
            return model.fit(numbers, outcome.values, **{f"{prefix}sample_weight": outcome.weights})
        rows = np.searchsorted(
            outcome.weights.cumsum() / outcome.weights.mean(), np.arange(len(numbers)) + 0.5
        )
        return model.fit(numbers[rows], outcome.values[rows])


def _probabilities(model: Any, test: Reals) -> Reals:
    """The model's probabilities, or else numbers that rank the rows and pick the class as it does."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(test)
    if not hasattr(model, "decision_function"):
        return model.predict(test)[:, None] == model.classes_
    margins = model.decision_function(test)
    margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
