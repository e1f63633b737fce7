"""The figures for new rows are those of the rules that are printed."""

import numpy as np
import pandas as pd
import pytest

import reducts


@pytest.mark.parametrize("options", [{}, {"method": "exact"}, {"binning": "mdlp"}])
def test_a_fold_keeps_every_column_that_the_whole_table_keeps(options):
    """A fold has fewer rows than the column has values, which made a measurement look like an identifier."""
    rng = np.random.default_rng(0)
    rpm = rng.choice(np.arange(500, 1100), 400)
    X = pd.DataFrame({"shift": rng.choice(["day", "night"], 400), "rpm": rpm})
    report = reducts.find_rules(X, np.where(rpm < 800, "low", "high"), **options)
    assert list(report.rules.columns) == ["rpm"]
    assert report.accuracy > 0.98


def runs(count, seed):
    """Each run has its own class and its own level, and a reading that drifts a little about that level."""
    rng = np.random.default_rng(seed)
    run = np.arange(count).repeat(30)
    level = rng.normal(size=count)[run] + rng.normal(size=len(run)) / 500
    return pd.DataFrame({"batch": [f"b{each}" for each in run], "level": level}), rng.integers(0, 2, count)[
        run
    ]


def test_rows_that_belong_together_are_held_out_together():
    X, y = runs(30, 0)
    assert reducts.find_rules(X, y, split="shuffled", ignore="batch").accuracy > 0.85
    report = reducts.find_rules(X, y, split_by="batch")
    assert (report.evidence.split, report.evidence.split_by) == ("by", "batch")
    assert report.accuracy < 0.7
    assert "batch" in report.set_aside


def test_a_test_table_is_scored_by_the_printed_rules():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=list("abc"))
    y = np.where(X.a + rng.normal(size=600) > 1, "high", "low")
    report = reducts.find_rules(X[:400], y[:400], test=(X[400:], y[400:]))
    predicted = np.array(report.rules.predict(X[400:]))
    assert report.evidence.split == "test"
    assert report.accuracy == report.evidence.accuracy == np.mean(predicted == y[400:])
    assert report.evidence.recall["high"] == np.mean(predicted[y[400:] == "high"] == "high")


def test_a_class_of_one_row_is_absent_from_a_fold():
    X = pd.DataFrame({"a": ["p"] * 20 + ["q"] * 20 + ["r"]})
    report = reducts.find_rules(X, ["y"] * 20 + ["z"] * 20 + ["a"])
    assert report.evidence.recall == {"a": 0, "y": 1, "z": 1}


def test_a_timestamp_gets_no_rules():
    rng = np.random.default_rng(0)
    faulty = np.resize([0, 1], 60).repeat(20)
    X = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=1200, freq="min")})
    X["heat"] = faulty + rng.normal(size=1200)
    report = reducts.find_rules(X, faulty)
    assert (report.evidence.split, list(report.set_aside)) == ("stretches", ["time"])
    assert (
        list(report.rules.columns) == list(reducts.RuleClassifier().fit(X, faulty).rules_.columns) == ["heat"]
    )
    assert report.accuracy < 0.75


def test_a_dead_column_of_the_test_table_is_named():
    X, y = runs(30, 0)
    report = reducts.find_rules(X, y, test=(X.assign(level=np.nan), y))
    assert "Test table: Column 'level' is empty." in report.notes


def test_rules_that_were_cut_short_say_so():
    X, y = runs(30, 0)
    assert "time_limit was reached" in reducts.find_rules(X, y, folds=0, time_limit=0).notes[-1]
    assert not reducts.find_rules(X, y, folds=0, time_limit=600).notes
