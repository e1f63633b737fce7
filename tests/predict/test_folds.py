"""Folds keep together the rows that are alike, and only those."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold

from reducts import InputError
from reducts.options.prediction import Validation, reserved
from reducts.options.reading import Reading
from reducts.predict.clocks import idle_clocks
from reducts.predict.folds import make_folds
from reducts.tables.loading import load_training


def folds_of(X, y, **options):
    options = Validation(**options)
    table = load_training(X, y, Reading(), numeric_target=True, take_out=reserved(options))
    return make_folds(table, options, seed=0)


def noise(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc")), rng.integers(0, 2, rows)


def assert_kept_together(folds, values):
    values = np.asarray(values)
    assert len(folds) == 5
    for training, held_out in folds:
        assert not set(values[training]) & set(values[held_out])


def test_each_row_is_held_out_once_and_each_class_is_spread():
    X, _ = noise()
    y = np.random.default_rng(1).permutation(300) < 10
    folds = folds_of(X, y)
    assert folds.kind == "shuffled"
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(300))
    assert [y[fold.held_out].sum() for fold in folds] == [2] * 5
    assert_kept_together(folds, range(300))


def test_a_drifting_signal_is_held_out_in_stretches():
    X, y = noise()
    folds = folds_of(X.cumsum(), y[:30].repeat(10))
    assert folds.kind == "stretches"
    assert_kept_together(folds, folds.split.blocks)
    assert len(np.unique(folds.split.blocks)) == 30
    assert (np.diff(folds.split.blocks) >= 0).all()


def test_well_separated_classes_and_a_sorted_list_stay_shuffled():
    X, y = noise()
    assert folds_of(X.assign(a=X.a + 50 * y), y).kind == "shuffled"
    assert folds_of(X.assign(y=y).sort_values(["y", "a"]), "y").kind == "shuffled"


@pytest.mark.parametrize("name", ["car", "nursery", "tic-tac-toe", "wine", "jobs/hcv"])
def test_ordinary_tables_stay_shuffled(shared, name):
    assert folds_of(next((shared / "data").glob(f"{name}.csv*")), None).kind == "shuffled"


def test_the_rows_of_a_repeating_identifier_stay_together():
    X, y = noise()
    patients = np.random.default_rng(1).integers(0, 60, 300)
    folds = folds_of(X.assign(patient_id=[f"p{number}" for number in patients]), y)
    assert (folds.kind, folds.split.column) == ("by", "patient_id")
    assert_kept_together(folds, patients)


def test_copies_of_a_row_stay_together():
    X, y = noise(100)
    rows = np.random.default_rng(1).integers(0, 100, 300)
    assert_kept_together(folds_of(X.round(1).iloc[rows], y[rows]), rows)


def test_split_by_takes_a_name_or_values_and_skips_unlabelled_rows():
    X, y = noise()
    sites, y = np.arange(300) % 7, np.where(np.arange(300) < 4, np.nan, y)
    named = folds_of(X.assign(site=sites), y, split_by="site")
    assert "site" not in named.table.names
    for folds in named, folds_of(X, y, split_by=sites), folds_of(X, y, split_by=sites, cv=GroupKFold(5)):
        assert_kept_together(folds, sites[4:])


def test_forward_folds_learn_from_the_past_alone():
    folds = folds_of(*noise(), split="forward")
    assert [(training.max() + 1, len(held_out)) for training, held_out in folds] == [
        (begin, 30) for begin in range(150, 300, 30)
    ]
    assert all(training.max() < held_out.min() for training, held_out in folds)


def test_cv_is_followed():
    X, y = noise()
    expected = [held_out.tolist() for _, held_out in KFold(3).split(X)]
    for cv in KFold(3), KFold(3).split(X):
        assert [fold.held_out.tolist() for fold in folds_of(X, y, cv=cv)] == expected
    assert len(folds_of(X, y, cv=4)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "forward", "split_by": "a"}, "exclude each other"),
        ({"split_by": [1, 2]}, "one value for each of the 300 rows"),
        ({"split_by": [1] * 300}, "same value in every row"),
        ({"cv": [([0, 1], [1, 2])]}, "rows that it learns from"),
        ({"cv": [([0, 1], [300])]}, "pairs of row positions"),
        ({"cv": GroupKFold(3)}, "groups as split_by"),
        ({"test": (noise()[0], noise()[1] + 2)}, "none of the classes"),
        ({"cv": 3, "test": noise()}, "exclude each other"),
    ],
)
def test_bad_folds_are_named(options, message):
    with pytest.raises(InputError, match=message):
        folds_of(*noise(), **options)


def test_an_infinite_outcome_is_refused():
    X, _ = noise()
    with pytest.raises(InputError, match="infinite in 1 row"):
        folds_of(X, [np.inf, *X.a[1:]])


def test_a_clock_is_set_aside_unless_it_predicts():
    X, _ = noise(600)
    X["day"], X["depth"] = pd.date_range("2024-01-01", periods=600), np.linspace(0, 1, 600) ** 2

    def idle(X, y):
        folds = folds_of(X, y)
        return set(idle_clocks(folds.table, folds.outcome, folds.split, seed=0))

    assert idle(X, X.a > 0) == {"day", "depth"}
    assert idle(X.drop(columns="day"), X.depth + X.a / 10 > 0.4) == set()
