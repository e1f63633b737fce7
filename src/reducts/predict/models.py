"""What the selection needs of a model, and the user's estimator in that form."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.base import clone, is_classifier, is_regressor
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.utils.validation import has_fit_parameter

from reducts.predict.sample import Sample
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError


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


class Scorer(Protocol):
    """A model that is quick enough to compare hundreds of subsets."""

    def fit(self, attributes: Integers) -> Fit: ...

    def max_fits(self, size: int) -> int:
        """How many subsets of this size a search may fit."""
        ...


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
            with config_context(enable_metadata_routing=False):  # Routing refuses the prefix of a step.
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
