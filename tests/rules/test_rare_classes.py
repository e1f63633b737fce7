"""Rules name the rare class, their probabilities hold on new rows, and weights count."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import reducts
from reducts import RuleClassifier
from reducts.rules.training import TrainingSet


def loans(rows, seed):
    """Bad loans are a minority everywhere, and five times as common above a rate of 15."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("noise")
    X["rate"] = rng.uniform(5, 18, rows).round(2)
    return X, np.where(rng.random(rows) < np.where(X.rate >= 15, 0.2, 0.04), "bad", "good")


@pytest.mark.parametrize("seed", range(3))
def test_a_class_that_is_never_the_majority_gets_its_rule_and_noise_gets_none(seed):
    [rule] = RuleClassifier().fit(*loans(3000, seed)).rules_
    [condition] = rule.conditions
    assert (rule.decision, condition.column, condition.operator) == ("bad", "rate", ">=")
    assert condition.values[0] == pytest.approx(15, abs=0.5)
    assert 2 * rule.base_rate < rule.confidence < 0.5


def test_a_class_of_four_rows_can_win_its_rows():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (200, 5))
    y = np.where(rng.random(200) < 0.2 + 0.6 * X[:, 1], "a", "b")
    X[:, 0], X[:4, 0], y[:4] = 0, 1, "c"
    assert RuleClassifier().fit(X, y).predict(X[:4]).tolist() == ["c"] * 4


@pytest.mark.parametrize(("rows", "strength"), [(300, 1), (300, 3), (2000, 1), (2000, 3)])
def test_probabilities_hold_on_new_rows(rows, strength):
    gaps = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows + 4000, 12))
        y = rng.logistic(size=len(X)) < strength * (X[:, 0] + X[:, 1] - np.abs(X[:, 2]))
        model = RuleClassifier().fit(X[:rows], y[:rows])
        gaps.append(model.predict_proba(X[rows:]).max(axis=1).mean() - model.score(X[rows:], y[rows:]))
    assert abs(np.mean(gaps)) < 0.05


@pytest.mark.parametrize("class_weight", ["balanced", {"bad": 12}])
def test_class_weights_find_the_rare_class_and_leave_the_figures_true(class_weight):
    (X, y), (new, truth) = loans(3000, 0), loans(3000, 1)
    assert set(RuleClassifier().fit(X, y).predict(new)) == {"good"}
    model = RuleClassifier(class_weight=class_weight).fit(X, y)
    predicted = model.predict(new)
    assert np.mean(predicted[truth == "bad"] == "bad") > 0.5
    assert np.mean(predicted[truth == "good"] == "good") > 0.7
    assert model.rules_.class_counts == (np.sum(y == "bad"), np.sum(y == "good"))


def test_balanced_weights_leave_a_row_of_unseen_values_to_the_commonest_class():
    X, y = pd.DataFrame({"sign": ["rash"] * 10 + ["none"] * 90}), ["ill"] * 10 + ["well"] * 90
    model = RuleClassifier(class_weight="balanced").fit(X, y)
    assert model.predict(pd.DataFrame({"sign": ["cough"]})).tolist() == ["well"]


def test_a_table_of_counts_gives_the_rules_of_its_rows():
    counts = pd.DataFrame(product("ab", "uv", ["ill", "well"]), columns=["group", "site", "state"])
    counts["people"] = [30, 70, 1, 99, 4, 196, 0, 50]
    rows = counts.loc[counts.index.repeat(counts.people)].drop(columns="people")
    weighted = reducts.find_rules(counts, "state", sample_weight="people", folds=0)
    assert list(weighted.rules) == list(reducts.find_rules(rows, "state", folds=0).rules)
    assert weighted.rules[0].counts == (30, 70)
    assert weighted.set_aside == {"people": "weights"}


def test_large_survey_weights_make_no_pattern_out_of_noise():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(400, 4)), rng.random(400) < 0.3, rng.integers(500, 5000, 400)
    assert len(RuleClassifier().fit(X, y, sample_weight=weights).rules_) == 0


def test_the_scale_of_the_weights_does_not_matter(tmp_path):
    X, y = loans(1500, 0)
    weights = np.random.default_rng(0).uniform(1, 3, 1500)
    small, large = (RuleClassifier().fit(X, y, sample_weight=weights * scale).rules_ for scale in (1e-3, 1e3))
    assert [(rule.premise, rule.points) for rule in small] == [(rule.premise, rule.points) for rule in large]
    assert small.apply(X).probabilities == pytest.approx(large.apply(X).probabilities, abs=1e-3)
    small.save(tmp_path / "model.json")
    assert list(reducts.load_rules(tmp_path / "model.json")) == list(small)


def test_a_sample_of_a_long_table_keeps_the_rare_class_and_its_share(monkeypatch):
    monkeypatch.setattr("reducts.rules.induction.MOST_ROWS", 3000)
    X, y = loans(30_000, 0)
    model = RuleClassifier().fit(X, y)
    assert model.predict_proba(X[X.rate > 15.5])[:, 0].mean() == pytest.approx(0.2, abs=0.03)


def test_a_row_without_cells_gets_the_prior_from_the_classifier_and_no_class_from_the_rules():
    X, y = loans(2000, 0)
    model, blank = RuleClassifier().fit(X, y), X[:1] * np.nan
    assert model.predict_proba(blank)[0] == pytest.approx([np.mean(y == "bad"), np.mean(y == "good")])
    assert model.predict(blank).tolist() == ["good"]
    assert model.rules_.predict(blank) == [None]


def test_a_dead_column_is_warned_of():
    X, y = loans(2000, 0)
    with pytest.warns(UserWarning, match="'rate' is empty"):
        RuleClassifier().fit(X, y).predict(X.assign(rate=np.nan))
    with pytest.warns(UserWarning, match="'rate' is empty"):
        RuleClassifier().fit(X, y).fired_rules(X.assign(rate=np.nan))


def test_a_nearly_dead_column_is_warned_of():
    X, y = loans(2000, 0)
    with pytest.warns(UserWarning, match="'rate' has a value in only 10 of 2,000 rows"):
        RuleClassifier().fit(X, y).predict(X.assign(rate=X.rate[:10]))


def test_a_column_in_other_codes_is_warned_of_unless_its_rows_are_few():
    X = pd.DataFrame({"smoker": ["never", "daily", "daily", "never"] * 25})
    model = RuleClassifier().fit(X, X.smoker == "daily")
    with pytest.warns(UserWarning, match="'smoker' holds none of the values that rules ask for"):
        model.predict(pd.DataFrame({"smoker": ["N", "D"] * 50}))
    assert not model.rules_.apply(pd.DataFrame({"smoker": ["N", "D"]})).input_notes
    assert not model.rules_.apply(pd.DataFrame({"smoker": ["never"] * 100})).input_notes


@pytest.mark.parametrize("light", [0.01, 0.5])
def test_one_light_row_does_not_multiply_the_others(light):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 4)), rng.random(400) < 0.3
    assert len(RuleClassifier().fit(X, y, sample_weight=[light] + [1] * 399).rules_) == 0


def test_a_column_that_has_proven_itself_needs_less_evidence():
    sample = TrainingSet(None, np.ones(1000), np.ones(1000), np.log([4 * 30, 4 * 2, 4 * 30, 4 * 2]))
    assert np.exp(sample.chance(1, proven={0, 1})) == pytest.approx([30, 8**0.5, 120, 8])


def test_rows_of_no_weight_keep_their_place_among_the_values_of_split_by():
    X, y = loans(600, 0)
    model = RuleClassifier(split_by=np.arange(600) // 10).fit(X, y, sample_weight=[0] * 100 + [1] * 500)
    assert sum(model.rules_.class_counts) == 500
