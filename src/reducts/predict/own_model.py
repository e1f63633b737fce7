"""A user's scikit-learn estimator, as a model of a sample."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from reducts.predict.sample import Sample
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError


class OwnModel:
    """It is given numbers: text as indicators of its categories, and gaps filled with the median."""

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
        learnt, asked = numbers[: sample.height], numbers[sample.height :]
        model = self._fitted(learnt)
        if outcome.numeric:
            return np.reshape(model.predict(asked), (-1, 1))
        probabilities = np.zeros((len(asked), len(outcome.classes)))
        probabilities[:, model.classes_] = _probabilities(model, asked)
        return probabilities

    def _fitted(self, numbers: Reals) -> Any:
        """A model that takes no weights gets rows in proportion to them."""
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


def _probabilities(model: Any, asked: Reals) -> Reals:
    """From a model that has none, numbers that rank the rows and pick the class as it does."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(asked)
    if not hasattr(model, "decision_function"):
        return model.predict(asked)[:, None] == model.classes_
    margins = model.decision_function(asked)
    margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
