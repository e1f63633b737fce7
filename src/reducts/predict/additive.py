"""An additive model: ridge regression on the `Terms` of some attributes, for a number or for each class.

The training rows are dealt to folds, and a fit only solves with the Gram matrices of those. That gives every
row a prediction made without it, and chooses the ridge.
"""

from dataclasses import dataclass

import numpy as np

from reducts.kernels.jit import kernel
from reducts.predict.blas import one_blas_thread
from reducts.predict.dealing import SplitPlan, deal
from reducts.predict.models import Fit
from reducts.predict.sample import Sample
from reducts.predict.terms import Terms
from reducts.support.arrays import Integers, Matrix, Reals

_FOLDS = 5
_MOST_TERMS = 200  # in one fit
_HINGE_PRIORITY = 0.05  # against a line's, where there is no room for all terms
_RIDGES = 0.01, 1.0, 10.0, 100.0, 1000.0  # in rows
_STIFFNESSES = 1.0, 30.0, 300.0, 1e5  # the further ridge on a hinge
_FITS, _CELLS_IN_ALL = 1000, 100_000_000  # that one search among subsets may spend


@dataclass(frozen=True, eq=False)
class _Equations:
    """The normal equations without each fold in turn, and last those of all rows."""

    terms: Integers  # by system; each has the intercept first
    grams: Reals
    moments: Reals
    own_grams: Reals  # of the fold that each system leaves out
    own_moments: Reals


class Additive:
    """Trees approach a sum of many columns only slowly. This finds it at once, and no interaction."""

    @one_blas_thread()
    def __init__(self, sample: Sample, seed: int) -> None:
        outcome, height = sample.outcome, sample.height
        self._outcome, self._prior, self._width = outcome, outcome.prior, sample.width
        rows = np.arange(height)
        folds = deal(outcome, sample.split, rows, _FOLDS, np.random.default_rng([seed, 8]))
        if not folds:  # One block alone would leave no row to hold out.
            folds = deal(outcome, SplitPlan("shuffled"), rows, _FOLDS, np.random.default_rng(seed))
        parts = [fold.held_out for fold in folds] or [rows]
        order, ends = np.concatenate(parts), np.cumsum([len(part) for part in parts])
        self._parts = [slice(end - len(part), end) for part, end in zip(parts, ends, strict=True)]
        self._places = order.argsort()  # Rows are stored fold by fold.
        terms = Terms.of(sample, np.append(order, np.arange(height, sample.coded.lines.shape[1])))
        self._terms = np.vstack([np.ones(terms.values.shape[1]), terms.values])
        self._owners, self._hinged = np.append(sample.width, terms.owners), np.append(False, terms.hinged)
        self._weights = outcome.weights[order] / outcome.weights.mean()
        self._targets = outcome.targets()[order]
        weighted = self._targets * self._weights[:, None]
        self._squares = float(np.vdot(weighted, self._targets)) or 1.0
        moments = [self._terms[:, part] @ weighted[part] for part in self._parts]
        self._moments = np.array([*moments, 0 * moments[0]])
        self._pool, self._grams = np.zeros(0, np.int64), np.zeros(0)
        self._ridges: dict[int, tuple[float, float]] = {}

    @one_blas_thread()
    def fit(self, attributes: Integers) -> Fit:
        """The importances are shares of the outcome's variance."""
        equations = self._equations(attributes)
        # Fits of about one size share their ridge, which saves time and lets subsets compare closely.
        size = equations.terms.shape[1].bit_length()
        if size not in self._ridges:
            self._ridges[size] = self._best_ridge(equations)
        penalties, grams = self._penalised(equations, *self._ridges[size])
        slopes, terms = np.linalg.solve(grams, equations.moments), equations.terms
        parts = [*self._parts, slice(len(self._places), None)]
        fitted = [self._terms[used, part].T @ b for used, part, b in zip(terms, parts, slopes, strict=True)]
        held_out = np.vstack(fitted[:-1])
        noise = self._weights @ np.square(self._targets - held_out).sum(axis=1) / len(held_out)
        importance = self._importance(terms[-1], grams[-1], slopes[-1], penalties[-1], noise)
        return Fit(importance[attributes], *self._predictions(held_out[self._places], fitted[-1]))

    def max_fits(self, size: int) -> int:
        return min(_FITS, _CELLS_IN_ALL // (len(self._places) * max(size, 1)))

    def _equations(self, attributes: Integers) -> _Equations:
        offered = np.zeros(self._width + 1, np.bool_)
        offered[attributes] = offered[-1] = True
        pool = np.flatnonzero(offered[self._owners])
        terms = np.tile(pool, (len(self._moments), 1))
        if len(pool) > _MOST_TERMS:  # Each system takes the strongest terms, by its own rows.
            moments = self._moments[:, pool]
            strength = np.square(moments.sum(axis=0) - moments).sum(axis=2)
            strength[:, self._hinged[pool]] *= _HINGE_PRIORITY
            strength[:, 0] = np.inf
            terms = np.sort(pool[np.argsort(-strength, kind="stable")[:, :_MOST_TERMS]])
            pool = np.unique(terms)
        if not np.isin(pool, self._pool, kind="table").all():
            self._pool, self._grams = pool, self._grams_of(pool)
        places, systems = np.searchsorted(self._pool, terms), np.arange(len(terms))[:, None]
        cells = places[:, :, None] * len(self._pool) + places[:, None, :]
        own_grams = self._grams.take(cells + systems[:, :, None] * self._grams[0].size)
        own_moments = self._moments[systems, terms]
        grams, moments = self._grams[-1].take(cells), self._moments.sum(axis=0)[terms]
        grams[:-1] -= own_grams[:-1]
        return _Equations(terms, grams, moments - own_moments, own_grams[:-1], own_moments[:-1])

    def _grams_of(self, pool: Integers) -> Reals:
        """That of each fold, and last their sum."""
        grams = np.empty((len(self._parts) + 1, len(pool), len(pool)))
        for gram, part in zip(grams, self._parts, strict=False):
            weighted = self._terms[pool, part] * np.sqrt(self._weights[part])
            gram[:] = weighted @ weighted.T
        grams[-1] = grams[:-1].sum(axis=0)
        return grams

    def _penalised(self, equations: _Equations, ridge: float, stiffness: float) -> tuple[Reals, Reals]:
        penalties = ridge + stiffness * self._hinged[equations.terms]
        penalties[:, 0] = 1e-6
        grams, diagonal = equations.grams.copy(), np.arange(penalties.shape[1])
        grams[:, diagonal, diagonal] += penalties
        return penalties, grams

    def _best_ridge(self, equations: _Equations) -> tuple[float, float]:
        """The ridge with stiff hinges, and then the stiffness, by the squared error on the folds."""

        def error(ridge: float, stiffness: float) -> float:
            slopes = np.linalg.solve(
                self._penalised(equations, ridge, stiffness)[1][:-1], equations.moments[:-1]
            )
            return float(np.vdot(slopes, equations.own_grams @ slopes - 2 * equations.own_moments))

        ridge = min(_RIDGES, key=lambda each: error(each, _STIFFNESSES[-2]))
        if not self._hinged[equations.terms].any():
            return ridge, _STIFFNESSES[-2]
        return ridge, min(_STIFFNESSES, key=lambda each: error(ridge, each))

    def _importance(
        self, terms: Integers, gram: Reals, slopes: Reals, penalties: Reals, noise: float
    ) -> Reals:
        """What the error would rise by without each attribute, less what it would for one of noise.

        Of two copies either could go, so each also counts for what it adds once weaker ones have gone.
        """
        owners, inverse = self._owners[terms], np.linalg.inv(gram)
        alone = slopes * np.linalg.solve(inverse * (owners[:, None] == owners), slopes)
        by_chance = noise * (1 - penalties * inverse.diagonal())
        in_turn = np.zeros(len(terms))
        drop_in_turn(inverse, slopes.copy(), in_turn)
        gains = (np.bincount(owners, each - by_chance, self._width) for each in (alone.sum(axis=1), in_turn))
        return np.maximum(*gains) / self._squares

    def _predictions(self, held_out: Reals, test: Reals) -> tuple[Reals, Reals]:
        """For classes, a linear discriminant on the held-out fits turns fits into probabilities."""
        outcome, prior = self._outcome, self._prior
        if outcome.numeric:
            return held_out + prior, test + prior
        shares, prior = outcome.weights / outcome.weights.sum(), prior.clip(1e-12)
        means = np.array([np.bincount(outcome.values, shares * each, len(prior)) for each in held_out.T]).T
        means /= prior[:, None]
        errors = held_out - means[outcome.values]
        spread = (errors.T * shares) @ errors
        slopes = np.linalg.solve(
            spread + (spread.diagonal().mean() / 100 + 1e-9) * np.eye(len(spread)), means.T
        )
        if shares @ (held_out * self._targets[self._places]).sum(axis=1) <= 0:
            slopes[:] = 0  # A fit that is worse than chance must not be turned round.
        offsets = np.log(prior) - (means.T * slopes).sum(axis=0) / 2
        return _softmax(held_out, slopes, offsets), _softmax(test, slopes, offsets)


def _softmax(fits: Reals, slopes: Reals, offsets: Reals) -> Reals:
    odds = slopes.T @ fits.T + offsets[:, None]  # NumPy reduces a short last axis slowly.
    odds = np.exp(odds - odds.max(axis=0))
    return (odds / odds.sum(axis=0)).T


@kernel
def drop_in_turn(inverse: Matrix[np.float64], slopes: Matrix[np.float64], rises: Reals) -> None:
    """Drop the weakest term until only the first is left, and note what each raises the squared error by.

    On the terms that are left, `inverse` is that of their Gram matrix and `slopes` is their fit. A dropped
    term is replaced by the last one that is left.
    """
    terms = np.arange(len(rises))
    pivot = np.empty(len(rises))
    for last in range(len(rises) - 1, 0, -1):
        weakest, least = last, np.inf
        for place in range(1, last + 1):
            square = 0.0
            for output in range(slopes.shape[1]):
                square += slopes[place, output] ** 2
            if square < least * inverse[place, place]:
                weakest, least = place, square / inverse[place, place]
        rises[terms[weakest]] = least if least < np.inf else 0.0
        for place in range(last + 1):
            pivot[place] = inverse[weakest, place]
        for place in range(last + 1):
            if place != weakest:
                factor, line = pivot[place] / pivot[weakest], inverse[place]
                for other in range(last + 1):
                    line[other] -= factor * pivot[other]
                line[weakest] = line[last]
                for output in range(slopes.shape[1]):
                    slopes[place, output] -= factor * slopes[weakest, output]
        terms[weakest] = terms[last]
        for other in range(last):
            inverse[weakest, other] = inverse[last, other]
        for output in range(slopes.shape[1]):
            slopes[weakest, output] = slopes[last, output]
