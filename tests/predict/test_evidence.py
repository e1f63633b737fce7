"""Scores and intervals agree with scikit-learn and SciPy, and the verdict on a reduct is true of it."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from reducts.options.calls import FindCall
from reducts.options.prediction import Validation
from reducts.options.reading import Reading
from reducts.predict.evidence import evidence_of
from reducts.predict.folds import make_folds
from reducts.predict.outcome import Response, score
from reducts.predict.verdict import verdict
from reducts.support.budget import Budget, Meter
from reducts.tables.loading import load


@pytest.mark.parametrize("seed", range(5))
def test_scores_with_weights_and_ties(seed):
    rng = np.random.default_rng(seed)
    labels, weights, chances = rng.integers(0, 3, 80), rng.random(80), rng.random((80, 4)).round(1)
    aucs = [metrics.roc_auc_score(labels == c, chances[:, c], sample_weight=weights) for c in range(3)]
    assert score(Response(labels, tuple("abcd"), weights, np.ones(4)), chances) == pytest.approx(
        np.mean(aucs)
    )
    r2 = metrics.r2_score(chances[:, 0], chances[:, 1], sample_weight=weights)
    assert score(Response(chances[:, 0], (), weights, np.ones(0)), chances[:, 1]) == pytest.approx(r2)


@pytest.mark.parametrize(("blur", "holds"), [(0.02, True), (0.5, None), (5, False)])
def test_the_interval_is_the_corrected_t(blur, holds):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 200)
    folds = make_folds(load(rng.random((200, 2)), y, Reading()).table, Validation(), seed=0)
    full = y + rng.normal(size=200)
    kept = full + blur * rng.normal(size=200)
    evidence = evidence_of(
        folds, *([np.column_stack([1 - each, each])[rows] for _, rows in folds] for each in (kept, full))
    )
    auc = metrics.roc_auc_score
    losses = [auc(y[rows], full[rows]) - auc(y[rows], kept[rows]) for _, rows in folds]
    deviation = np.sqrt((1 / 5 + 1 / 4) * np.var(losses, ddof=1))
    assert evidence.loss_interval == pytest.approx(
        stats.t.interval(0.9, 4, np.mean(losses), deviation), abs=1e-9
    )
    assert evidence.holds is holds
    assert np.array_equal(evidence.confusion, metrics.confusion_matrix(y, kept > 0.5))
    assert evidence.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, kept > 0.5))
    assert evidence.full_recall[1] == pytest.approx(metrics.recall_score(y, full > 0.5))


def verdict_on(X, y, attributes, search=None):
    return verdict(load(X, y, Reading()), attributes, FindCall(X), 0, search)


def test_twins_need_neither_a_model_nor_a_search(monkeypatch):
    monkeypatch.setattr("reducts.predict.verdict.Joint", None)
    X = np.random.default_rng(0).integers(0, 2, (3000, 30))
    evidence = verdict_on(X, X[:, :6].sum(axis=1) % 2, range(6), search=pytest.fail)
    assert (evidence.holds, evidence.score, evidence.full_score) == (True, 1, 1)


def test_columns_that_only_tell_rows_apart_do_not_hold():
    X = np.random.default_rng(0).normal(size=(300, 6))
    evidence = verdict_on(X, X[:, 0] + X[:, 1] > 0, [4, 5])
    assert (evidence.holds, evidence.better) == (False, ("x0", "x1"))


def test_the_search_is_repeated_without_the_held_out_rows():
    X = np.random.default_rng(0).normal(size=(300, 6))
    y, heights = X[:, 0] + X[:, 1] > 0, []

    def unlucky(table):
        heights.append(len(table.codes))
        return [0, 5]

    assert verdict_on(X, y, [0, 1]).holds
    assert verdict_on(X, y, [0, 1], search=lambda _: [3, 4, 5]).holds  # A longer answer is no rival.
    assert verdict_on(X, y, [0, 1], search=unlucky).holds is False
    assert set(heights) == {240}


def test_there_is_no_verdict_once_time_has_run_out(monkeypatch):
    X, searches = np.random.default_rng(0).normal(size=(300, 6)), []
    table = load(X, X[:, 0] + X[:, 1] > 0, Reading())
    monkeypatch.setattr(Meter, "seconds", property(lambda _: 100 * len(searches)))

    def slow(fold):
        searches.append(fold)
        return [0, 1]

    def within(**limits):
        return verdict(table, [0, 1], FindCall(X), 0, slow, meter=Meter(Budget(**limits)))

    assert within(time_limit=0) is None
    assert not searches
    assert within(time_limit=150) is None
    assert len(searches) == 2
    assert within(max_evaluations=0).holds


def test_a_class_that_only_the_test_table_has_is_named():
    X = np.random.default_rng(0).integers(0, 2, (100, 2))
    options = FindCall(X, test=(X, X[:, 0] + (np.arange(100) == 0) * 5))
    [note] = verdict(load(X, X[:, 0], Reading()), [0], options, 0).notes
    assert note.kind == "new_classes"


def test_keys_get_no_verdict_and_a_few_rows_cannot_tell():
    assert verdict(load("flu", None, Reading(no_target=True)), [0], FindCall("flu"), 0) is None
    assert verdict_on("flu", None, [0, 2]).holds is None
