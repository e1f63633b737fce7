"""The model of the selection and of all evidence: the additive model and the trees together.

For classes their probabilities are averaged. For a number the trees learn the additive model's errors, since
an average would lose columns that matter only together. Held-out rows decide what each part counts.
"""

from dataclasses import replace

import numpy as np

from reducts.predict.additive import Additive
from reducts.predict.blas import one_blas_thread
from reducts.predict.ensemble import Ensemble
from reducts.predict.models import Fit, Scorer
from reducts.predict.outcome import subset_score, variance_of
from reducts.predict.sample import Sample
from reducts.support.arrays import Integers, Reals

_PRECISE_EFFORT = 4
_LEAST_SAY = 0.2  # of the trees in the ranking: among much noise, an interaction predicts little at first
_LEAST_NOVELTY = 0.1  # Two near copies may still matter for their difference.
_MOST_COMPARED = 60  # attributes
_NEGLIGIBLE = 0.002  # of the score


class Joint:
    """A model of one `Sample`. `effort` scales the number of trees."""

    def __init__(self, sample: Sample, seed: int, effort: float = 1) -> None:
        self._sample, self._seed = sample, seed
        self._additive, self._trees = Additive(sample, seed), Ensemble(sample, seed, effort)
        # By subset, for `predict`: the additive model's part of the prediction, and the trees' share.
        self._fitted: dict[bytes, tuple[Reals, float]] = {}
        self._predicted: dict[bytes, Reals] = {}

    @one_blas_thread()
    def fit(self, attributes: Integers) -> Fit:
        outcome, additive = self._sample.outcome, self._additive.fit(attributes)
        if not len(attributes):
            return self._trees.fit(attributes)
        errors = outcome.targets(whole=True) - additive.out_of_bag
        if outcome.numeric:
            left = replace(outcome, values=errors.ravel())
            trees = self._trees.of_outcome(left).fit(attributes)
            share = _slope(trees.out_of_bag, errors, outcome.weights)
            unexplained = variance_of(left) / (variance_of(outcome) or 1)
            importance = additive.importance + unexplained * trees.importance
            test = self._predicted[attributes.tobytes()] = additive.test + share * trees.test
            return Fit(importance, additive.out_of_bag + share * trees.out_of_bag, test)
        trees = self._trees.fit(attributes)
        share = min(1, _slope(trees.out_of_bag - additive.out_of_bag, errors, outcome.weights))
        self._fitted[attributes.tobytes()] = (1 - share) * additive.test, share
        say = max(share, _LEAST_SAY)
        importance = (1 - say) * _as_shares(additive.importance) + say * self._novel(
            attributes, _as_shares(trees.importance)
        )
        out_of_bag = (1 - share) * additive.out_of_bag + share * trees.out_of_bag
        return Fit(importance, out_of_bag, (1 - share) * additive.test + share * trees.test)

    def _novel(self, attributes: Integers, importance: Reals) -> Reals:
        """Trees credit every near copy of a good column, and these would outlast one that adds something."""
        if len(attributes) > _MOST_COMPARED:
            return importance
        order = np.argsort(-importance, kind="stable")
        ranks = self._sample.ranks(attributes[order])
        likeness = np.square(np.tril(ranks @ ranks.T, -1)).max(axis=1)[order.argsort()]
        return np.minimum(importance, importance * np.sqrt((1 - likeness).clip(_LEAST_NOVELTY**2)))

    def predict(self, attributes: Integers) -> Reals:
        """For classes the trees are grown again on all training rows, which a fit's trees do not see."""
        if not len(attributes):
            return self._trees.predict(attributes)
        key = attributes.tobytes()
        if key not in self._predicted and key not in self._fitted:
            self.fit(attributes)
        if key not in self._predicted:
            additive, share = self._fitted[key]
            self._predicted[key] = additive + share * self._trees.predict(attributes) if share else additive
        return self._predicted[key]

    def max_fits(self, size: int) -> int:
        return self._trees.max_fits(size)

    def precise(self) -> Joint:
        """The same model at a greater effort, so that its scores vary less."""
        return Joint(self._sample, self._seed + 1, _PRECISE_EFFORT)

    def quickest(self, *subsets: Integers) -> Scorer:
        """For a search near these subsets: the additive model alone, if the trees add nothing to it."""

        def score(model: Scorer, attributes: Integers) -> float:
            return subset_score(self._sample.outcome, model.fit(attributes).out_of_bag)

        idle = all(score(self, each) - score(self._additive, each) < _NEGLIGIBLE for each in subsets)
        return self._additive if idle else self


def _slope(step: Reals, errors: Reals, weights: Reals) -> float:
    """How far to go along a step so that the squared errors are least; never backwards."""
    weighted = step * weights[:, None]
    return max(0.0, float(np.vdot(weighted, errors) / (np.vdot(weighted, step) or 1)))


def _as_shares(importance: Reals) -> Reals:
    return importance / (np.abs(importance).sum() or 1)
