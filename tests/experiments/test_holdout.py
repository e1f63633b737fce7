import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import reducts
from reducts.experiments.holdout import Holdout
from reducts.options.prediction import Validation
from reducts.options.reading import Reading
from reducts.predict.folds import make_folds
from reducts.predict.splitting import SplitPlan
from reducts.tables.loading import load_training

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
Y = X[:, 2] > 0.3


def accuracies(table, methods="greedy"):
    study = reducts.compare(table, methods, runs=3, holdout=0.3, n_jobs=1)
    return {row["method"]: row["accuracy"] for row in study.tables["accuracy"].rows}


def trial_of(X, y, kind="shuffled", **shares):
    return Holdout(load_training(X, y, Reading()), SplitPlan(kind), **shares).trial(0)


def test_a_real_signal_scores_high_and_chance_does_not():
    real = accuracies((X, Y), ["exact", "dmtrs"])
    assert list(real) == ["exact", "dmtrs", "all columns"]
    assert min(real.values()) > 0.95
    assert max(accuracies((X, np.random.default_rng(1).permutation(400) < 200)).values()) < 0.6


def test_a_continuous_decision_keeps_the_bins_of_the_whole_table():
    assert accuracies((X, X[:, 1] * 2))["greedy"] > 0.9


def test_rules_use_only_the_selected_columns():
    trial = trial_of(X, Y, test=0.3)
    assert trial.score(["x0", "x1"])["accuracy"] < 0.7 < 0.95 < trial.score(["x2"])["accuracy"]


def test_a_measurement_stays_one_in_the_training_rows(shared):
    assert min(accuracies(shared / "cases" / "fold-drops-column-a.csv").values()) > 0.95


def test_the_rows_are_divided_by_their_shares_and_each_class_alike():
    rare = np.arange(400) % 20 == 0
    trial = trial_of(X, rare, test=0.3, validation=0.15)
    parts = trial.training, trial.validation, trial.test
    assert sorted(np.concatenate([part.row_numbers for part in parts])) == list(range(400))
    assert [len(part.codes) for part in parts] == pytest.approx([220, 60, 120], abs=3)
    assert [part.decisions.sum() for part in parts] == pytest.approx([11, 3, 6], abs=1)
    assert list(trial_of(X, Y, "forward", test=0.3).test.row_numbers) == list(range(280, 400))


@pytest.mark.parametrize("options", [{"holdout": 0.3}, {"folds": 3, "classifiers": "cart"}])
def test_held_out_rows_reach_neither_the_bins_nor_the_selection(options):
    seen = []

    def spy(evaluator, rng):
        seen.append(evaluator.problem.binned)

    reducts.compare((X, Y), spy, runs=1, n_jobs=1, **options)
    parts = [table for table in seen if len(table.codes) < 400]
    assert parts
    for part in parts:
        rows = part.table.row_numbers
        assert part.bins == reducts.find_reduct(X[rows], Y[rows]).bins


@pytest.mark.parametrize("options", [{"holdout": 0.3}, {"folds": 4, "classifiers": "knn"}])
def test_neighbours_in_time_and_the_rows_of_one_subject_are_held_out_together(options):
    def scored(table, **more):
        study = reducts.compare(table, "greedy", runs=1, n_jobs=1, **options, **more)
        score = np.mean([run[key] for run in study.runs for key in run if key.endswith("accuracy")])
        return score, [note.kind for note in study.notes]

    subject, rng = np.arange(600) // 20, np.random.default_rng(1)
    traits, label = rng.normal(size=(30, 3))[subject] + rng.normal(size=(600, 3)) / 100, subject % 2
    assert scored((traits, label), split="shuffled")[0] > 0.9
    score, kinds = scored((traits, label))
    assert score < 0.8 and "split" in kinds
    order = rng.permutation(600)
    assert scored((np.c_[traits, subject][order], label[order]), split_by="x3")[0] < 0.8


def test_classifiers_score_as_in_scikit_learn_with_all_columns_as_the_baseline():
    y = X[:, 0] + X[:, 1] + RNG.normal(size=400) > 0
    study = reducts.compare((X, y), "greedy", runs=1, folds=4, n_jobs=1)
    folds = make_folds(load_training(X, y, Reading()), Validation(folds=4), 0).parts
    selected, everything = study.tables["classifiers"].rows
    for name, model in {"knn": KNeighborsClassifier(), "svm": SVC()}.items():
        expected = cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=folds).mean()
        assert everything[f"{name}_accuracy"] == pytest.approx(expected)
    assert selected["mean_length"] <= 2 and everything["method"] == "all columns"
    assert {"knn-tests", "svm-tests", "cart-tests"} <= set(study.tables) and "svm-ranks" in study.plots


def test_any_estimator_serves_and_categories_and_gaps_reach_it():
    frame = pl.DataFrame(
        {"colour": RNG.choice(list("rgb"), 400), "x": np.where(X[:, 0] > 2, np.nan, X[:, 1])}
    )
    y = (frame["colour"] == "g").to_numpy()
    study = reducts.compare((frame, y), "exact", runs=1, classifiers=LogisticRegression(), n_jobs=1)
    assert [row["LogisticRegression_accuracy"] for row in study.tables["classifiers"].rows] == [1, 1]
    assert {run.get("fold") for run in study.runs} == {None, *range(1, 11)}


def test_a_method_s_own_answer_is_scored_beside_the_repaired_one():
    def first_two(evaluator, rng):
        return np.arange(evaluator.width) < 2

    study = reducts.compare((X, Y), first_two, runs=2, holdout=0.3, folds=3, classifiers="cart", n_jobs=1)
    rules, cart = study.tables["accuracy"].rows[0], study.tables["classifiers"].rows[0]
    assert max(rules["raw_accuracy"], cart["raw_cart_accuracy"]) < 0.7
    assert min(rules["accuracy"], cart["cart_accuracy"]) > 0.95
    assert [row["raw_mean_rank"] for row in study.tables["cart-tests"].rows] == [2, 1]


def test_noise_spares_the_test_rows():
    trial = trial_of(X, Y, test=0.3, noise=0.3)
    training = trial.training
    assert (training.decisions != Y[training.row_numbers]).mean() == pytest.approx(0.15, abs=0.04)
    assert trial.score(None)["accuracy"] > 0.93
