"""`select_columns` and `reducts select` on tables whose right answer is planted."""

import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import reducts
from reducts import InputError, PredictiveReductSelector, select_columns
from reducts.report import evidence as evidence_words
from reducts.report import selection as words

PRICES = {"scan": 100, "blood": 10.5, "age": 1, "noise": 1, "more_noise": 5}


def clinic(rows=400, seed=0):
    """The outcome needs the age and the scan, for which a blood test can stand in."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list(PRICES))
    X["blood"] = X.scan + rng.normal(size=rows) / 30
    return X, np.where((X.scan > -0.5) & (X.age > -0.5), "ill", "well")


def kept(X, y, **options):
    return set(select_columns(X, y, folds=0, **options).attributes)


@pytest.fixture(scope="module")
def priced():
    return select_columns(*clinic(), costs=PRICES)


def test_a_cheap_stand_in_replaces_a_dear_column(priced):
    assert (priced.attributes, priced.indices) == (("blood", "age"), (1, 2))
    assert (priced.cost, priced.full_cost) == (11.5, 117.5)
    assert priced.evidence.holds
    assert priced.frequency["age"] == 1
    assert priced.frequency["more_noise"] < 0.3


def test_the_curve_runs_from_the_cheapest_to_all_through_the_answer(priced):
    [answer] = [point for point in priced.curve if point.kept]
    assert (answer.attributes, answer.score) == (priced.attributes, priced.evidence.score)
    assert priced.curve[-1].score == priced.evidence.full_score
    assert [point.cost for point in priced.curve] == sorted(
        sum(PRICES[name] for name in point.attributes) for point in priced.curve
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"costs": PRICES, "max_cost": 11.5}, {"blood", "age"}),
        ({"costs": PRICES, "require": "scan"}, {"scan", "age"}),
        ({"costs": PRICES, "ignore": "blood"}, {"scan", "age"}),
        ({"costs": PRICES | {"scan": 0}}, {"scan", "age"}),
        ({"costs": PRICES | {"kit": 2}, "groups": {"kit": ["scan", "noise"]}}, {"scan", "noise", "age"}),
        ({"groups": [["blood", "age"]], "max_size": 1}, {"blood", "age"}),
    ],
)
def test_the_selector_and_the_function_follow_the_options(options, expected):
    assert kept(*clinic(), **options) == expected
    assert set(PredictiveReductSelector(**options).fit(*clinic()).get_feature_names_out()) == expected


def test_a_cap_that_binds_is_kept_and_its_loss_is_told():
    selection = select_columns(*clinic(), costs=PRICES, max_cost=8, folds=3)
    assert "age" in selection.attributes
    assert selection.cost <= 8
    assert (selection.capped, selection.evidence.holds) == (True, False)


def test_max_size_caps_and_max_loss_trades():
    assert len(kept(*clinic(), max_size=4)) == 2
    assert len(kept(*clinic(), max_loss=0.7)) == 1


def test_the_best_pair_is_not_the_best_two():
    """The third column is the best alone, and yet the first two together are exact."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 12))
    y = np.abs(X[:, 0]) + np.abs(X[:, 1])
    X[:, 2] = y + rng.normal(size=500) * 0.6
    assert kept(X, y, max_size=1) == {"x2"}
    assert kept(X, y, max_size=2) == {"x0", "x1"}


def test_a_short_form_is_the_best_by_brute_force():
    rng = np.random.default_rng(0)
    items = (rng.normal(size=(300, 1)) * rng.random(9) + rng.normal(size=(300, 9)) + 3).round().clip(1, 5)
    total = items.sum(axis=1)
    best = max(
        combinations(range(9), 3),
        key=lambda c: LinearRegression().fit(items[:, c], total).score(items[:, c], total),
    )
    selection = select_columns(items, total, max_size=3)
    assert (selection.indices, selection.model, selection.evidence.metric) == (best, "ensemble", "r2")
    assert selection.evidence.full_score == pytest.approx(1)
    assert selection.evidence.recall is None


def test_a_total_is_kept_with_the_fewest_items_that_lose_little_enough():
    X = np.random.default_rng(0).normal(size=(3000, 20))
    X[:, 18:] /= 5  # Each of these two explains 0.2% of the total, and each other item 5.5%.
    assert select_columns(X, X.sum(axis=1), folds=0).indices == tuple(range(18))


def test_a_missed_rare_class_gets_advice_unless_it_is_weighted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 3))
    y = np.where(X[:, 0] + rng.logistic(size=1500) > 2.5, "ill", "well")
    assert any("Most rows of ill are missed" in line for line in words.verdict(select_columns(X, y)))
    weighted = select_columns(X, y, class_weight={"ill": 1.1})
    assert not any("are missed" in line for line in words.verdict(weighted))


def test_a_perfect_score_on_one_row_of_a_class_is_not_called_guessing():
    y = np.arange(56) == 3
    evidence = reducts.find_reduct(np.column_stack([y, np.arange(56) % 2]), y, evidence=True).evidence
    assert (evidence.score, evidence.informative) == (1, False)
    assert evidence_words.verdict(evidence).startswith("Too few rows")


def test_many_numbered_classes_stay_classes():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (400, 3))
    labels = rng.permutation(16)[4 * X[:, 0] + X[:, 1]]
    assert select_columns(X, labels, folds=2).evidence.metric == "auc"


def test_weights_decide_which_rows_count():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=list("abc"))
    first = np.arange(600) % 2 == 0
    y = np.where(first, X.a > 0, X.b > 0)
    assert kept(X, y, sample_weight=np.where(first, 100, 1), max_size=1) == {"a"}
    assert kept(X.assign(w=~first * 2.5), y, sample_weight="w") == {"b"}
    assert PredictiveReductSelector().fit(X, y, sample_weight=first).get_feature_names_out().tolist() == ["a"]


def test_class_weight_finds_more_of_a_rare_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    y = X[:, 0] + rng.normal(size=600) > 1.8
    plain, weighted = (select_columns(X, y, class_weight=way).evidence for way in (None, {True: 30}))
    assert weighted.recall[True] > plain.recall[True] + 0.1


def test_choosing_among_much_noise_flatters_nothing():
    rng = np.random.default_rng(0)
    selection = select_columns(rng.normal(size=(80, 400)), rng.integers(0, 2, 80), max_size=3, folds=3)
    assert not selection.informative
    assert selection.evidence.score < 0.62


def test_cuts_are_learnt_inside_the_folds():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 1)), rng.integers(0, 2, 200)
    assert select_columns(X, y, binning="discernibility", require="x0").evidence.score < 0.62


def test_a_test_table_is_scored_and_never_learnt_from():
    X, y = clinic(seed=1)
    flipped = np.where(y == "ill", "well", "ill")
    right, wrong = (select_columns(*clinic(), test=(X, labels)) for labels in (y, flipped))
    assert right.attributes == wrong.attributes
    assert (right.evidence.split, right.evidence.rows) == ("test", 400)
    assert right.evidence.score == pytest.approx(1 - wrong.evidence.score)
    assert right.evidence.score > 0.98


@pytest.mark.parametrize("estimator", [LinearSVC(), make_pipeline(StandardScaler(), LogisticRegression())])
def test_the_evidence_is_that_of_the_users_estimator(estimator):
    X = np.random.default_rng(0).integers(0, 2, (200, 3))
    assert select_columns(X, X[:, 0] ^ X[:, 1], estimator=estimator, folds=2).evidence.full_score < 0.7
    assert select_columns(X, X[:, 0] & X[:, 1], estimator=estimator, folds=2).evidence.score == 1


def test_the_threads_change_nothing_and_progress_counts_the_folds():
    seen = []
    assert select_columns(*clinic(150), n_jobs=1, progress=seen.append) == select_columns(
        *clinic(150), n_jobs=3
    )
    assert [each.passes for each in seen] == list(range(11))


def test_a_limit_gives_an_answer_without_evidence():
    selection = select_columns(*clinic(), max_evaluations=2, max_size=2)
    assert (len(selection.attributes), selection.evidence, selection.stop_reason) == (
        2,
        None,
        "max_evaluations",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_cost": 5}, "max_cost needs costs"),
        ({"costs": PRICES, "max_cost": 0.5}, "buys nothing"),
        ({"costs": PRICES, "max_cost": 50, "require": "scan"}, "required columns cost 100"),
        ({"max_size": 1, "require": ["scan", "age"]}, "2 columns are required"),
        ({"estimator": LinearRegression()}, "must be a classifier"),
        ({"estimator": "forest"}, "model of scikit-learn's"),
        ({"class_weight": {"il": 2}}, "did you mean 'ill'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        select_columns(*clinic(), **options)


def test_the_page_keeps_names_as_text(tmp_path):
    X, y = clinic(100)
    reducts.write_report(select_columns(X.rename(columns={"age": "<b>age"}), y), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;age" in page
    assert "<b>age" not in page


def test_the_command(tmp_path, priced):
    X, y = clinic()
    X.assign(state=y).to_csv(tmp_path / "clinic.csv", index=False)
    pd.Series(PRICES).to_csv(tmp_path / "prices.csv")

    def run(*flags):
        command = [sys.executable, "-X", "importtime", "-m", "reducts", "select", "clinic.csv", *flags]
        return subprocess.run(
            [*command, "--costs", "prices.csv"], cwd=tmp_path, capture_output=True, encoding="utf-8"
        )

    done = run("--output", "kept.csv")
    assert "Keep 2 of 5 columns to predict state. They cost 11.50 against 117.50" in done.stdout
    assert "they hold on new rows" in done.stdout
    assert "sklearn" not in done.stderr
    assert list(pd.read_csv(tmp_path / "kept.csv")) == ["blood", "age", "state"]
    assert json.loads(run("--json").stdout)["evidence"]["score"] == pytest.approx(priced.evidence.score)
    assert run("--output", "prices.csv").returncode == 2
