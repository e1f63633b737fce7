"""A linear fit. Where the outcome is a sum of the columns, it compares subsets better than any partition."""

import numpy as np

from reducts.predict.models import Fit
from reducts.predict.sample import Sample
from reducts.support.arrays import Integers, Reals

_RIDGE = 1e-6  # of each column's sum of squares; it lets copies of a column share their coefficient
_FITS, _CELLS_IN_ALL = 2000, 100_000_000  # of a search


class Linear:
    """Weighted least squares. Each row's held-out prediction follows from its leverage, with no refit."""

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
        credit = np.bincount(self._owners[chosen], slopes**2 / inverse.diagonal(), self._owners[-1] + 1)
        held_out, asked = self._centred - errors + self._mean, fitted[self._height :] + self._mean
        return Fit(credit[attributes].astype(np.float64), held_out[:, None], asked[:, None])

    def predict(self, attributes: Integers) -> Reals:
        return self.fit(attributes).asked

    def novelty(self, attributes: Integers) -> Reals:
        return np.ones(len(attributes))  # The credit already is what the others cannot make up for.

    def affordable(self, size: int) -> int:
        return min(_FITS, _CELLS_IN_ALL // (self._height * max(size, 1)))

    def closer(self) -> Linear:
        return self
