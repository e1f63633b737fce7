"""What the evidence says is lost, and how the verdict follows from that."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, RepeatedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reducts
from reducts import InputError, PredictiveReductSelector, select_columns
from reducts.predict.intervals import student
from reducts.report import evidence as evidence_words
from reducts.report import selection as words


def noisy(rows=120):
    X = np.random.default_rng(0).normal(size=(rows, 4))
    return X[:, :3], X[:, 0] + X[:, 3] / 2 > 0


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 19, 200])
def test_the_t_quantile_is_exact(freedom):
    assert student(freedom) == pytest.approx(stats.t.ppf(0.95, freedom), rel=1e-12)


def test_a_good_auc_does_not_hide_a_collapse():
    bits = np.random.default_rng(0).integers(0, 2, (400, 5))
    labels = [f"k{each}" for each in bits @ 2 ** np.arange(5)]
    selection = select_columns(bits, labels, max_size=4, max_loss=0.02, folds=3)
    evidence = selection.evidence
    assert evidence.loss_interval[1] < 0.03
    assert evidence.accuracy_loss_interval[0] > 0.3
    assert evidence.holds is False
    assert words.verdict(selection)[0].startswith("On new rows, the cap costs")
    assert "accuracy falls from 100%" in words.verdict(selection)[0]


def test_keeping_all_columns_loses_nothing():
    X = np.random.default_rng(0).normal(size=(100, 3))
    evidence = select_columns(X, X.sum(axis=1), folds=3).evidence
    assert (evidence.loss_interval, evidence.holds) == ((0, 0), True)
    assert evidence_words.verdict(evidence) == "These columns lose no R²: they hold on new rows."


def test_a_large_allowed_loss_is_told_as_it_is():
    X = np.random.default_rng(0).normal(size=(600, 2))
    evidence = select_columns(X, X @ [1, 0.4], max_loss=0.2, folds=3).evidence
    lost = evidence_words.points(evidence.full_score - evidence.score)
    assert float(lost) == pytest.approx(13.8, abs=3)
    assert evidence_words.verdict(evidence).startswith(f"These columns lose {lost} points of R², and at most")


def test_a_leaking_column_is_named():
    X, y = noisy()
    [note] = select_columns(pd.DataFrame(X).assign(form=y), y, folds=0).notes
    assert (note.kind, note.split()[0]) == ("leak", "form")
    assert not select_columns(X, y, folds=0).notes


def test_a_long_table_is_scored_on_one_part():
    evidence = select_columns(*noisy(50_000)).evidence
    assert (evidence.folds, evidence.rows, evidence.holds) == (1, 10_000, True)
    assert evidence_words.split(evidence) == "Scored on 10,000 rows, held out at random."


def test_a_repeated_splitter_counts_each_row_once():
    evidence = select_columns(*noisy(), cv=RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)).evidence
    assert (evidence.folds, evidence.repeats, evidence.rows, np.sum(evidence.confusion)) == (2, 2, 120, 120)


def test_groups_in_fit_are_groups_of_rows():
    rng, who = np.random.default_rng(0), np.arange(60).repeat(5)
    X, y = rng.normal(size=(60, 4))[who] + rng.normal(size=(300, 4)) / 20, rng.integers(0, 2, 60)[who]
    order = rng.permutation(300)
    X, y, who = X[order], y[order], who[order]
    assert PredictiveReductSelector().fit(X, y).informative_
    assert not PredictiveReductSelector().fit(X, y, groups=who).informative_
    with pytest.raises(InputError, match="not both"):
        PredictiveReductSelector(split_by=who).fit(X, y, groups=who)


@pytest.mark.parametrize("selector", [PredictiveReductSelector(), reducts.MinimumReductSelector()])
def test_a_routed_pipeline_takes_groups_unasked(selector):
    pipeline, params = make_pipeline(selector, reducts.RuleClassifier()), {"groups": np.arange(120) // 4}
    with config_context(enable_metadata_routing=True):
        scores = cross_validate(pipeline, *noisy(), cv=GroupKFold(2), params=params, error_score="raise")
    assert scores["test_score"].mean() > 0.7


def test_routed_weights_reach_a_pipeline_given_as_estimator():
    (X, y), estimator = noisy(), make_pipeline(StandardScaler(), LogisticRegression())
    options = {"estimator": estimator, "sample_weight": 1 + 20 * y, "folds": 2}
    with config_context(enable_metadata_routing=True):
        routed = select_columns(X, y, **options)
    assert routed == select_columns(X, y, **options)
    assert routed.evidence.recall[True] > routed.evidence.recall[False] + 0.2


@pytest.mark.parametrize("transformer", [reducts.Discretizer(), PredictiveReductSelector(require="kind")])
def test_an_arrow_table_gives_pandas_output(transformer):
    X, y = noisy()
    table = pa.table({"size": X[:, 0], "kind": ["a", "b"] * 60})
    frame = transformer.set_output(transform="pandas").fit_transform(table, y)
    assert (frame["size"].dtype.kind, frame["kind"].tolist()) == ("f", ["a", "b"] * 60)
