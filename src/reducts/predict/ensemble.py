"""An ensemble of randomised trees, each scored on its out-of-bag rows: those that it did not learn from.

A tree divides a part of the rows until its blocks are pure or small. Each block takes the best of a few
random tests, so the attributes on the way to a block are an approximate reduct for that block alone. The
out-of-bag rows follow the same tests. An attribute's importance is how far its tests move their predictions
towards the truth, which is zero on average for noise.

As a model it is a relative of Geurts, Ernst and Wehenkel's "Extremely randomized trees", with the
shrinkage of Agarwal and others' "Hierarchical Shrinkage".
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from reducts.predict.models import Fit
from reducts.predict.outcome import Response, variance_of
from reducts.predict.sample import Sample
from reducts.predict.trees import grow
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.threads import in_threads

_ROWS_IN_ALL = 48_000  # trees times rows: a small table gets more trees
_FEWEST_TREES, _MOST_TREES = 16, 160
_SEEN_SHARE = 0.6
_FEWEST_TRIES, _MOST_TRIES = 3, 100  # random tests at each block
_FITS = 300  # that one search among subsets may spend on a small table
_BATCHES = 4  # fixed, so that the result does not depend on the number of threads
_FEW_CELLS = 20_000  # Threads do not pay below this.
_RARE = 5  # A class of fewer rows is scaled as if it had this many.


class Ensemble:
    """Every fit holds out the same rows from the same trees, so that subsets compare closely."""

    def __init__(self, sample: Sample, seed: int, effort: float = 1) -> None:
        self._sample, self._seed, self._effort = sample, seed, effort
        self._trees = int(effort * np.clip(_ROWS_IN_ALL / sample.height, _FEWEST_TREES, _MOST_TREES))
        self._known = sample.coded.known * sample.coded.ordered
        outcome, self._prior = sample.outcome, sample.outcome.prior
        # Scaled to a variance of 1, a rare class counts as much as a common one, as it does in the AUC.
        if outcome.numeric:
            self._scale = np.array([np.sqrt(variance_of(outcome)) or 1])
            slots, targets = np.zeros(sample.height, np.intp), (outcome.values - self._prior) / self._scale
        else:
            self._present = np.flatnonzero(self._prior)
            shares = self._prior[self._present]
            self._scale = np.sqrt(shares * (1 - shares) + _RARE / sample.height)
            slots = np.searchsorted(self._present, outcome.values)
            targets = 1 / self._scale[slots]
            if len(shares) == 2:
                self._scale, slots, targets = self._scale[1:], 0 * slots, slots * targets
        padding = 0, sample.coded.lines.shape[1] - sample.height  # The test rows weigh nothing.
        by_row = slots.astype(np.uint32), outcome.weights, outcome.weights * targets
        self._targets = tuple(np.pad(each, padding) for each in by_row)

    def fit(self, attributes: Integers) -> Fit:
        importance, predictions = self._grow(attributes, self._seen)
        return Fit(importance, predictions[: self._sample.height], predictions[self._sample.height :])

    def predict(self, attributes: Integers) -> Reals:
        seen = np.zeros((self._trees, len(self._targets[0])), np.bool_)
        seen[:, : self._sample.height] = True
        return self._grow(attributes, seen)[1][self._sample.height :]

    def max_fits(self, size: int) -> int:
        rows = max(_ROWS_IN_ALL, self._trees * self._sample.height)
        return _FITS * _ROWS_IN_ALL * _FEWEST_TRIES // (rows * _tries(size))

    def of_outcome(self, outcome: Response) -> Ensemble:
        """Trees that hold out the same rows, and learn something else of them."""
        other = Ensemble(replace(self._sample, outcome=outcome), self._seed, self._effort)
        other._seen = self._seen
        return other

    @cached_property
    def _seen(self) -> Flags:
        """For each tree, the rows that it learns from: whole blocks of the split, each about as often."""
        height, blocks = self._sample.height, self._sample.split.blocks
        if blocks is None or not np.ptp(blocks):  # One block alone would leave no row to hold out.
            blocks = np.arange(height)
        blocks = np.unique(blocks, return_inverse=True)[1]
        count, rng = blocks.max() + 1, np.random.default_rng([self._seed, 3])
        places = np.empty((self._trees, count), np.int64)
        for tree in range(0, self._trees, 2):  # The second of a pair sees all that the first does not.
            order = rng.permutation(count)
            places[tree : tree + 2] = np.array([order, count - 1 - order])[: self._trees - tree]
        seen = np.zeros((self._trees, len(self._targets[0])), np.bool_)
        seen[:, :height] = (places < max(1, int(count * _SEEN_SHARE)))[:, blocks]
        return seen

    def _grow(self, attributes: Integers, seen: Flags) -> tuple[Reals, Reals]:
        lines, height = self._sample.coded.lines, seen.shape[1]
        if not len(attributes):
            return np.zeros(0), np.tile(self._prior, (height, 1))
        tries = _tries(len(attributes))
        batches = _BATCHES if height * len(attributes) > _FEW_CELLS else 1

        def grow_batch(batch: int) -> tuple[Reals, Reals]:
            importance, votes = np.zeros(len(lines)), np.zeros((height, len(self._scale)))
            state = np.random.SeedSequence([self._seed, batch]).generate_state(1, np.uint64)
            trees, pool = np.array_split(seen, batches)[batch], np.sort(attributes).astype(np.uint32)
            grow(lines, self._known, pool, self._targets, trees, tries, state, importance, votes)
            return importance[attributes], votes

        importance, votes = (
            np.sum(each, axis=0) for each in zip(*in_threads(grow_batch, range(batches)), strict=True)
        )
        voters = len(seen) - np.count_nonzero(seen, axis=0)
        predictions = self._unscaled(votes / voters.clip(1)[:, None])
        predictions[voters == 0] = self._prior
        return importance / max(1, voters[: self._sample.height].sum()), predictions

    def _unscaled(self, means: Reals) -> Reals:
        means = means * self._scale
        if self._sample.outcome.numeric:
            return means + self._prior
        probabilities = np.zeros((len(means), len(self._prior)))
        probabilities[:, self._present] = np.hstack([1 - means, means]) if len(self._present) == 2 else means
        return probabilities


def _tries(size: int) -> int:
    """The random tests that each block chooses from."""
    return min(max(_FEWEST_TRIES, -(-size // 3)), _MOST_TRIES)
