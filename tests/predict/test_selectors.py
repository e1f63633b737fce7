"""The selectors find planted columns, and behave as scikit-learn transformers."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import reducts
from reducts import Discretizer, InputError, MinimumReductSelector, PredictiveReductSelector, RuleClassifier
from reducts.options.calls import FindCall
from reducts.options.reading import FILE_OPTIONS
from reducts.predict.sample import MOST_ROWS
from reducts.support.options import declared

SELECTORS = [MinimumReductSelector, PredictiveReductSelector]


def kept(selector, X, y):
    return selector.fit(X, y).get_support(indices=True).tolist()


@pytest.fixture
def mixed():
    """Text, gaps and an identifier. Only z and a matter."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": [f"p{i}" for i in range(200)],
            "z": rng.choice(np.array(["red", "blue", None]), 200),
            "m": np.where(rng.random(200) < 0.1, np.nan, rng.integers(0, 3, 200)),
            "a": rng.integers(0, 4, 200),
        },
        index=rng.permutation(200),
    )
    return X, np.where((X.a > 0) & (X.z != "red"), "valid", "invalid")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("rows", "together"), [(200, 2), (2000, 3)])
def test_parity_among_fifty_noise_columns(rows, together, seed):
    X = np.random.default_rng(seed).integers(0, 2, (rows, 50 + together))
    y = X[:, 50:].sum(axis=1) % 2
    assert kept(PredictiveReductSelector(random_state=seed), X, y) == list(range(50, 50 + together))


def test_continuous_xor_with_noisy_labels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 52))
    y = (X[:, 7] > 0) ^ (X[:, 30] > 0) ^ (rng.random(1000) < 0.05)
    assert kept(PredictiveReductSelector(), X, y) == [7, 30]


def test_monk1(shared):
    frame = pd.read_csv(shared / "data" / "monk1.csv")
    assert kept(PredictiveReductSelector(), frame.iloc[:, :-1], frame.iloc[:, -1]) == [0, 1, 4]


def test_a_copy_of_a_column_is_not_kept_twice():
    X = np.random.default_rng(0).integers(0, 3, (400, 6))
    X[:, 5] = X[:, 0]
    assert kept(PredictiveReductSelector(), X, X[:, 0] > X[:, 1]) in ([0, 1], [1, 5])


def test_a_rare_class_survives_the_sample_of_a_long_table():
    X = np.random.default_rng(0).integers(0, 30, (10 * MOST_ROWS, 5))
    assert kept(PredictiveReductSelector(), X, (X[:, 1] == 0) & (X[:, 3] == 29)) == [1, 3]


def test_noise_is_not_informative():
    rng = np.random.default_rng(0)
    selector = PredictiveReductSelector().fit(rng.normal(size=(300, 30)), rng.integers(0, 2, 300))
    assert not selector.informative_
    assert selector.get_support().sum() == 1


@pytest.mark.parametrize("size", [None, 1, 7, 30])
def test_importances_rank_the_kept_columns_first(size):
    X = np.random.default_rng(0).normal(size=(300, 30))
    selector = PredictiveReductSelector(n_features_to_select=size).fit(X, 2 * X[:, 9] + X[:, 4] > 0)
    support = selector.get_support()
    assert support.sum() == (size or 2)
    assert (support == (selector.ranking_ <= support.sum())).all()
    assert selector.feature_importances_.argmax() == 9
    assert selector.feature_importances_.sum() == pytest.approx(1)


def test_the_result_depends_on_the_seed_and_not_on_the_threads():
    X = np.random.default_rng(0).normal(size=(500, 20))
    one, four, other = (
        PredictiveReductSelector(n_jobs=jobs, random_state=seed).fit(X, X[:, 0] > 0).feature_importances_
        for jobs, seed in ((1, 0), (4, 0), (1, 1))
    )
    assert (one == four).all()
    assert (one != other).any()


@pytest.mark.parametrize("selector", SELECTORS)
def test_mask_names_and_data_follow_the_input_order(selector, mixed):
    X, y = mixed
    fitted = selector().set_output(transform="pandas").fit(X, y)
    assert fitted.get_support().tolist() == [False, True, False, True]
    assert fitted.get_feature_names_out().tolist() == ["z", "a"]
    pd.testing.assert_frame_equal(fitted.transform(X), X[["z", "a"]])


@pytest.mark.parametrize("selector", SELECTORS)
def test_polars_frames(selector, mixed):
    X, y = pl.from_pandas(mixed[0]), mixed[1]
    assert selector().set_output(transform="polars").fit_transform(X, y).equals(X["z", "a"])


@pytest.mark.parametrize("selector", SELECTORS)
def test_dates_beside_numbers(selector):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.random(100), "day": pd.to_datetime(rng.integers(0, 900, 100), unit="D")})
    assert selector(n_jobs=None).fit_transform(X, X.day.dt.year > 1970).equals(X[["day"]])


@pytest.mark.parametrize("selector", SELECTORS)
def test_one_usable_column_passes_when_none_is_needed(selector, mixed):
    assert kept(selector(), mixed[0], ["same"] * 200) == [1]


@pytest.mark.parametrize(
    "options", [{}, {"method": "greedy"}, {"method": "qssoar"}, {"require": ["m"]}, {"max_size": 1}]
)
def test_the_minimum_selector_is_find_reduct(options, mixed):
    assert MinimumReductSelector(**options).fit(*mixed).result_ == reducts.find_reduct(*mixed, **options)


def test_every_option_for_frames_is_a_parameter():
    for_files = {"no_target", *FILE_OPTIONS}
    assert set(MinimumReductSelector().get_params()) == set(declared(FindCall)) - for_files


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PredictiveReductSelector(n_features_to_select=4), "has 3 usable columns"),
        (PredictiveReductSelector(n_features_to_select=0.5), "must be a whole number"),
        (MinimumReductSelector(method="gredy"), "did you mean 'greedy'"),
        (RuleClassifier(penalty=-1), "penalty must be"),
        (RuleClassifier(columns=["idd"]), "no column"),
        (RuleClassifier(columns=["a"], method="exact"), "exclude each other"),
        (RuleClassifier(n_features_to_select=1, method="exact"), "only to the predictive"),
        (Discretizer(encode="onehot"), "no encode"),
    ],
)
def test_bad_parameters_are_named(estimator, message, mixed):
    with pytest.raises(InputError, match=message):
        estimator.fit(*mixed)


def test_grid_search_then_load_in_a_new_process(mixed):
    X, y = mixed
    steps = Discretizer(), MinimumReductSelector(), PredictiveReductSelector(), RuleClassifier()
    pipeline = clone(make_pipeline(*steps).set_output(transform="pandas"))
    grid = {"minimumreductselector__method": ["exact", "greedy"], "ruleclassifier__penalty": [1, 1000]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_score_ == 1
    assert {rule.decision for rule in search.best_estimator_[-1].rules_} == {"valid", "invalid"}
    script = "import pickle, sys; model, X = pickle.load(sys.stdin.buffer); print(*model.predict(X))"
    stored = pickle.dumps((search.best_estimator_, X))
    done = subprocess.run([sys.executable, "-c", script], input=stored, capture_output=True, check=True)
    assert done.stdout.decode().split() == y.tolist()


def test_near_copies_do_not_crowd_out_a_weak_column():
    rng = np.random.default_rng(0)
    strong, weak = rng.normal(size=(2, 600))
    X = np.column_stack([weak, strong[:, None] + rng.normal(size=(600, 8)) / 20])
    selector = PredictiveReductSelector().fit(X, strong + weak / 3 > 0)
    assert selector.support_[0]
    assert selector.support_.sum() <= 3
