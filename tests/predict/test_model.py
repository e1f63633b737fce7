"""The joint model finds sums and interactions, and predicts no row from itself."""

import numpy as np
import pytest

from reducts import PredictiveReductSelector
from reducts.options.reading import Reading
from reducts.predict.additive import drop_in_turn
from reducts.predict.dealing import Fold, SplitPlan
from reducts.predict.joint import Joint
from reducts.predict.outcome import Response, score
from reducts.predict.sample import Sample
from reducts.tables.loading import load_training


def scores(X, y):
    """Out of bag on the first 400 rows, and on the rest."""
    table = load_training(X, y, Reading(), numeric_target=True)
    outcome, fold = Response.of(table), Fold(np.arange(400), np.arange(400, len(y)))
    sample = Sample.of(table, outcome, SplitPlan("shuffled"), np.random.default_rng(0), fold)
    model, attributes = Joint(sample, 0), np.arange(sample.width)
    out_of_bag = score(sample.outcome, model.fit(attributes).out_of_bag)
    return out_of_bag, score(outcome.rows(fold.held_out), model.predict(attributes))


def test_a_sum_of_many_columns_is_learnt_as_a_number_and_as_classes():
    X = np.random.default_rng(0).normal(size=(800, 21))
    y = X[:, :20].sum(axis=1) + X[:, 20]  # The last column is noise, of a twenty-first of the variance.
    assert min(scores(X[:, :20], y)) > 0.93
    assert min(scores(X[:, :20], y > 0)) > 0.96


@pytest.mark.parametrize("width", [5, 500])
def test_noise_is_not_flattered(width):
    X = np.random.default_rng(0).normal(size=(800, width + 1))
    assert max(scores(X[:, 1:], X[:, 0])) < 0.03
    assert max(scores(X[:, 1:], X[:, 0] > 0)) < 0.59


def test_huge_wild_and_missing_values_do_not_throw_the_fit():
    X = np.random.default_rng(0).normal(size=(800, 3))
    y = X.sum(axis=1)
    X[:, 0] *= 1e200
    X[[3, 500], 1], X[::40, 2] = 1e12, np.nan
    assert min(scores(X, y)) > 0.9


def test_a_difference_a_product_and_one_of_two_copies_are_kept():
    X = np.random.default_rng(0).normal(size=(1000, 16))
    X[:, 1], X[:, 5] = X[:, 0] + X[:, 1] / 10, X[:, 4]
    y = 10 * (X[:, 1] - X[:, 0]) + X[:, 2] * X[:, 3] + 2 * X[:, 4]
    kept = set(PredictiveReductSelector().fit(X, y).get_support(indices=True))
    assert kept in ({0, 1, 2, 3, 4}, {0, 1, 2, 3, 5})


@pytest.mark.parametrize("seed", range(3))
def test_dropping_terms_in_turn_agrees_with_refitting(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, 7)) + rng.normal(size=(30, 1)), rng.normal(size=(30, 2))
    left, expected, rises = set(range(7)), np.zeros(7), np.zeros(7)

    def error(terms):
        return np.linalg.lstsq(X[:, sorted(terms)], y)[1].sum()

    while len(left) > 1:
        weakest = min(left - {0}, key=lambda term: error(left - {term}))
        expected[weakest] = error(left - {weakest}) - error(left)
        left.remove(weakest)
    inverse = np.linalg.inv(X.T @ X)
    drop_in_turn(inverse, inverse @ X.T @ y, rises)
    assert rises == pytest.approx(expected)
