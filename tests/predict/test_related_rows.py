"""Rows that are related stay together, and rows that only look so are shuffled."""

import numpy as np
import pandas as pd
import pytest

from reducts import select_columns
from reducts.options.prediction import Splitting, Validation
from reducts.options.reading import Reading
from reducts.predict.folds import make_folds
from reducts.predict.outcome import Response
from reducts.predict.splitting import split_of
from reducts.report import evidence as words
from reducts.tables.loading import load_training


def split(X, y, **options):
    table = load_training(X, y, Reading(), numeric_target=True)
    return split_of(table, Response.of(table), Splitting(**options))


def replicates(subjects=80, repeats=5):
    """Readings, a random label for each subject, and the subject of each row."""
    rng, who = np.random.default_rng(0), np.arange(subjects).repeat(repeats)
    X = rng.normal(size=(subjects, 6))[who] + rng.normal(size=(len(who), 6)) / 10
    return pd.DataFrame(X).add_prefix("m"), rng.integers(0, 2, subjects)[who], who


def parted(plan, who):
    """The share of the subjects whose rows are in several blocks."""
    return (pd.Series(plan.blocks).groupby(who).nunique() > 1).mean()


@pytest.mark.parametrize(("subjects", "repeats"), [(12, 5), (14, 100), (80, 5), (20_000, 5)])
def test_replicates_stay_together_at_any_length(subjects, repeats):
    X, y, who = replicates(subjects, repeats)
    plan = split(X, y)
    assert plan.kind == "stretches"
    assert parted(plan, who) < 0.05


def test_a_column_that_names_subjects_is_found_set_aside_and_explained():
    X, y, who = replicates()
    order = np.random.default_rng(1).permutation(len(y))
    selection = select_columns(X.assign(plot=who).iloc[order], y[order], folds=3)
    evidence = selection.evidence
    assert (evidence.split_by, list(selection.set_aside), evidence.holds) == ("plot", ["plot"], None)
    assert evidence.full_score < 0.65 < 0.9 < evidence.shuffled_score
    assert "rows with the same plot are alike" in words.split(evidence)
    assert words.points(evidence.shuffled_score) in words.split(evidence)


@pytest.mark.parametrize("way", ["auto", "shuffled"])
def test_oversampled_answers_stay_together(way):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 4, (400, 12)), rng.random(400) < 0.12
    rows = rng.permutation(np.append(np.arange(400), np.flatnonzero(y).repeat(6)))
    plan = split(X[rows], y[rows], split=way)
    assert (plan.kind, parted(plan, rows)) == ("shuffled", 0)


def test_rows_that_are_equal_by_chance_are_no_copies():
    X = np.random.default_rng(0).integers(0, 2, (400, 8))
    assert split(X, X.sum(axis=1) % 2).blocks is None


def test_measuring_adds_to_an_identifier():
    """The rows of a patient are noise, and each row is there twice under two patients."""
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(200, 4))).add_prefix("m"), rng.integers(0, 2, 200)
    rows, patients = np.tile(np.arange(200), 2), np.arange(400) // 4
    plan = split(X.iloc[rows].assign(patient_id=[f"p{each}" for each in patients]), y[rows])
    assert (plan.column, parted(plan, patients), parted(plan, rows)) == ("patient_id", 0, 0)


def test_a_drifting_number_is_scored_forward():
    walks = np.random.default_rng(0).normal(size=(500, 5)).cumsum(axis=0)
    assert split(walks[:, 1:], walks[:, 0]).kind == "forward"


@pytest.mark.parametrize("key", ["length", "weight"])
def test_sorting_relates_nothing(key):
    rng = np.random.default_rng(0)
    size = rng.uniform(10, 40, 300)
    frame = pd.DataFrame(size[:, None] + rng.normal(size=(300, 3)), columns=["length", "girth", "weight"])
    assert split(frame.sort_values(key), "weight").kind == "shuffled"


def test_a_sorted_measurement_is_no_clock():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"]).sort_values("a")
    assert split(X, np.exp(X.a) + X.b / 5).kind == "shuffled"
    assert split(X.assign(a=np.arange(600) / 4 + 7), rng.integers(0, 2, 30).repeat(20)).kind == "stretches"


def test_a_sample_keeps_every_class():
    rng = np.random.default_rng(0)
    y = np.where(rng.permutation(200_000) < 20, 2, rng.integers(0, 2, 200_000))
    table = load_training(rng.integers(0, 2, (len(y), 2)), y, Reading())
    folds = make_folds(table, Validation(), 0, most_rows=100_000).scored_on(2000, 0)
    assert [np.count_nonzero(y[fold.held_out] == 2) for fold in folds] == [4] * 5
