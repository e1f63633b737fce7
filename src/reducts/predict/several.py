"""Several numeric outcomes at once: a model for each, and a choice that serves the mean of their R²."""

from dataclasses import replace

import numpy as np

from reducts.predict.joint import Joint
from reducts.predict.models import Fit, Scorer
from reducts.predict.sample import Sample
from reducts.support.arrays import Integers, Reals


def model_of(sample: Sample, seed: int, effort: float = 1) -> Joint:
    """Our own model of a sample, whatever its outcome."""
    if sample.outcome.values.ndim == 1:
        return Joint(sample, seed, effort)
    return Several([Joint(replace(sample, outcome=each), seed, effort) for each in sample.outcome.singly()])


class Several(Joint):
    """Predictions have a column for each outcome."""

    def __init__(self, models: list[Joint]) -> None:
        self._models = models

    def fit(self, attributes: Integers) -> Fit:
        return _joined([model.fit(attributes) for model in self._models])

    def predict(self, attributes: Integers) -> Reals:
        return np.hstack([model.predict(attributes) for model in self._models])

    def max_fits(self, size: int) -> int:
        return self._models[0].max_fits(size)

    def precise(self) -> Joint:
        return Several([model.precise() for model in self._models])

    def quickest(self, *subsets: Integers) -> Scorer:
        return _Scorers([model.quickest(*subsets) for model in self._models])


class _Scorers:
    def __init__(self, scorers: list[Scorer]) -> None:
        self._scorers = scorers

    def fit(self, attributes: Integers) -> Fit:
        return _joined([scorer.fit(attributes) for scorer in self._scorers])

    def max_fits(self, size: int) -> int:
        return min(scorer.max_fits(size) for scorer in self._scorers)


def _joined(fits: list[Fit]) -> Fit:
    """Importances are shares of each outcome's variance, so they can be averaged."""
    return Fit(
        np.mean([fit.importance for fit in fits], axis=0),
        np.hstack([fit.out_of_bag for fit in fits]),
        np.hstack([fit.test for fit in fits]),
    )
