"""A cap on conditions, and the card that two classes get under it."""

import json

import numpy as np
import pandas as pd
import pytest

from reducts import InputError, RuleClassifier, find_rules, load_rules, write_report


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 10, (rows, 6)), columns=["age", "pulse", "salt", "n1", "n2", "n3"])
    X["smokes"] = rng.choice(["no", "yes"], rows)
    odds = -3.5 + 2 * (X.age >= 6) + 1 * (X.pulse < 3) + 1 * (X.salt >= 5) + 1 * (X.smokes == "yes")
    risks = 1 / (1 + np.exp(-odds.to_numpy()))
    return X, np.where(rng.random(rows) < risks, "ill", "well"), risks


def conditions(rules):
    return sum(len(rule.conditions) for rule in rules)


def test_a_planted_card_is_found_with_its_points_and_risks():
    X, y, risks = patients(8000, 0)
    rules = find_rules(X, y, max_conditions=4, folds=0, random_state=0).rules
    points = {rule.premise: rules.card.points(rule) for rule in rules}
    assert points.keys() == {"age >= 6", "pulse < 3", "salt >= 5", "smokes = yes"}
    assert min(points.values()) > 0
    assert points["age >= 6"] / points["salt >= 5"] == pytest.approx(2, abs=0.5)
    assert np.abs(rules.apply(X).to_frame()["risk"].to_numpy() - risks).mean() < 0.02


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("most", [1, 3, 8])
def test_the_cap_holds_and_the_rules_still_predict(classes, most):
    rng = np.random.default_rng(most)
    X = rng.normal(size=(600, 8))
    y = (X[:, :classes] + rng.normal(size=(600, classes)) / 2).argmax(axis=1)
    model = RuleClassifier(max_conditions=most, random_state=0).fit(X[:400], y[:400])
    assert 0 < conditions(model.rules_) <= most
    assert model.score(X[400:], y[400:]) > 1 / classes + 0.08
    assert model.predict(X).tolist() == model.rules_.predict(X)


def test_a_card_keeps_an_interaction():
    X = np.random.default_rng(0).integers(0, 2, (400, 6))
    assert RuleClassifier(max_conditions=4).fit(X, X[:, 1] ^ X[:, 4]).score(X, X[:, 1] ^ X[:, 4]) == 1


def test_a_condition_that_decides_alone_stands_once():
    X = pd.DataFrame({"dose": np.arange(200) * 7 % 6})
    rules = RuleClassifier(max_conditions=3).fit(X.assign(copy=X.dose), X.dose > 3).rules_
    assert [rule.premise for rule in rules] == ["dose >= 4"]


def test_shuffled_labels_seldom_get_a_card():
    X, y, _ = patients(500, 1)
    shuffled = (np.random.default_rng(seed).permutation(y) for seed in range(10))
    assert sum(bool(RuleClassifier(max_conditions=5).fit(X, each).rules_) for each in shuffled) <= 2


def test_a_few_gaps_do_not_count_as_a_finding():
    X, y, _ = patients(4000, 2)
    X = X.astype({"age": float, "pulse": float})
    X.loc[::40, ["age", "pulse"]] = np.nan
    rules = find_rules(X, y, max_conditions=4, folds=0, random_state=0).rules
    assert all(rules.card.points(rule) > 0 for rule in rules)


def test_the_saved_cut_off_decides_and_is_scored(tmp_path):
    X, y, _ = patients(1000, 3)
    document = find_rules(X, y, max_conditions=4, folds=0, random_state=0).rules.to_dict()
    assert document["version"] == 3
    document["card"]["cut_off"] = 3
    (tmp_path / "card.json").write_text(json.dumps(document))
    rules = load_rules(tmp_path / "card.json")
    totals = sum(rule.points * X.eval(as_query(rule.conditions[0])) for rule in rules)
    expected = np.where(totals >= 3, "ill", "well")
    assert rules.predict(X) == expected.tolist()
    assert rules.apply(X).to_frame()["total"].to_list() == totals.tolist()
    assert rules.score(X, y).accuracy == pytest.approx(np.mean(expected == y))
    assert rules.to_dict() == document


def as_query(condition):
    return f"{condition.column} {condition.operator} {condition.values[0]!r}".replace(" in ", " == ")


@pytest.mark.parametrize("key", ["positive", "cut_off", "intercept", "slope"])
@pytest.mark.parametrize("value", [None, "x", float("nan"), 10**400])
def test_a_damaged_card_is_refused(tmp_path, key, value):
    document = find_rules(*patients(300, 3)[:2], max_conditions=2, folds=0).rules.to_dict()
    document["card"][key] = value
    (tmp_path / "card.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"damaged.*{key}"):
        load_rules(tmp_path / "card.json")


def test_the_page_has_the_risk_at_each_total(tmp_path):
    write_report(find_rules(*patients(500, 3)[:2], max_conditions=4), tmp_path / "card.html")
    assert "risk of ill" in (tmp_path / "card.html").read_text("utf-8")
