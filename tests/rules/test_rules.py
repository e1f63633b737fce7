"""Rules mean what they print, and hold against noise."""

import json
import operator
from datetime import date, timedelta
from itertools import product

import numpy as np
import pandas as pd
import pytest

import reducts
from reducts import InputError, RuleClassifier
from reducts.rules.rule import Condition, Rule

SKY = pd.DataFrame({"sky": ["sun"] * 4 + ["rain"] * 4}), ["go"] * 3 + ["stay"] * 5


def holds(condition, cell):
    """A condition as the documentation defines it."""
    values = condition.values
    if pd.isna(cell):
        return condition.operator == "missing"
    if condition.operator in ("in", "not in"):
        return (cell in values) == (condition.operator == "in")
    if condition.operator == "between":
        return values[0] <= cell < values[1]
    if condition.operator in ("<", ">="):
        return {"<": operator.lt, ">=": operator.ge}[condition.operator](cell, values[0])
    return condition.operator == "known"


def fired_by_hand(rules, X):
    rows = X.to_dict("records")
    return [[r for r in rules if all(holds(c, row[c.column]) for c in r.conditions)] for row in rows]


def totals_by_hand(rules, fired):
    """The points of each class for a row that meets these rules."""
    added = [sum(rule.points for rule in fired if rule.decision == name) for name in rules.classes]
    return np.add(rules.start, added)


def varied(rows, seed, colours="abcde"):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "colour": rng.choice(list(colours), rows),
            "size": rng.normal(size=rows).round(2),
            "grade": rng.integers(0, 5, rows),
            "day": [date(2020, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 400, rows)],
            "flag": rng.random(rows) < 0.5,
        }
    )
    X = X.astype(object).mask(rng.random(X.shape) < 0.08, None)
    late = np.array([day is not None and day > date(2020, 9, 1) for day in X.day])
    y = 2 * (X["size"].astype(float).abs() < 0.6) ^ (X.grade == 2) ^ X.colour.isin(["a", None])
    y = np.where(late & X.flag.isin([True]), 4, y)
    return X, np.where(rng.random(rows) < 0.05, 0, y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options", [{}, {"bins": 6}, {"penalty": 0, "method": "all"}, {"nominal": ["grade"]}]
)
def test_figures_and_predictions_agree_with_the_conditions(options, seed, tmp_path):
    X, y = varied(400, seed)
    model = RuleClassifier(**options).fit(X, y)
    fired = fired_by_hand(model.rules_, X)
    assert len(model.rules_) >= 5
    for rule in model.rules_:
        labels = y[[any(rule is each for each in row) for row in fired]]
        correct = np.sum(labels == rule.decision)
        assert (rule.matched, rule.correct) == (len(labels), correct)
        assert (rule.support, rule.coverage) == (correct / 400, correct / np.sum(y == rule.decision))
        assert rule.confidence > rule.base_rate == np.mean(y == rule.decision)

    new, _ = varied(200, seed + 10, colours="abcdefg")
    fired = fired_by_hand(model.rules_, new)
    rules = model.rules_
    totals = np.array([totals_by_hand(rules, row) for row in fired])
    met = np.array(list(map(bool, fired)))
    expected = np.where(met, model.classes_[totals.argmax(axis=1)], rules.fallback).tolist()
    assert model.fired_rules(new) == fired
    assert model.predict(new).tolist() == expected
    probabilities = model.predict_proba(new)
    odds = 2 ** (totals[met] / 10)
    assert probabilities[met] == pytest.approx(odds / odds.sum(axis=1, keepdims=True))
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == expected

    model.rules_.save(tmp_path / "model.json")
    new.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    loaded = reducts.load_rules(tmp_path / "model.json")
    assert list(loaded) == list(model.rules_)
    assert loaded.predict(tmp_path / "new.csv") == expected
    assert loaded.to_json() == rules.to_json()


@pytest.mark.parametrize("seed", range(5))
def test_without_a_penalty_rules_are_certain_and_irreducible(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(list(product("pqr", repeat=4)), columns=list("abcd")).sample(60, random_state=seed)
    y = rng.integers(0, 3, 60)
    model = RuleClassifier(penalty=0, method="all").fit(X, y)
    assert model.score(X, y) == 1
    for rule in model.rules_:
        assert rule.confidence == 1
        for spare in rule.conditions:
            rest = [c for c in rule.conditions if c is not spare]
            met = [all(holds(c, row[c.column]) for c in rest) for row in X.to_dict("records")]
            assert set(y[met]) != {rule.decision}


@pytest.mark.parametrize("seed", range(2))
def test_without_a_penalty_a_noisy_table_is_fitted_block_by_block(seed, monkeypatch):
    monkeypatch.setattr("reducts.rules.covering._SMALL_BLOCK", 60)
    monkeypatch.setattr("reducts.rules.covering._RULES_IN_A_BLOCK", 3)
    X, _ = varied(500, seed)
    X = X.dropna(subset=["size", "day"], how="all").drop_duplicates()
    y = np.random.default_rng(seed).integers(0, 3, len(X))
    model = RuleClassifier(penalty=0).fit(X, y)
    assert model.score(X, y) == 1
    assert {rule.confidence for rule in model.rules_} == {1}


def test_without_a_penalty_rows_that_contradict_go_to_their_majority():
    X = pd.DataFrame({"a": ["p"] * 5 + ["q"] * 3 + ["r"]})
    y = list("xxxyy" + "yyx" + "z")
    assert "".join(RuleClassifier(penalty=0).fit(X, y).predict(X)) == "xxxxxyyyz"


def test_an_exact_table_gets_just_its_certain_rules():
    X = pd.DataFrame(list(product("pqr", repeat=5)), columns=list("abcde"))
    rules = RuleClassifier().fit(X, (X.a == X.b) | (X.e == "p")).rules_
    assert {rule.confidence for rule in rules} == {1}
    assert {frozenset(map(str, rule.conditions)) for rule in rules if rule.decision} == {
        frozenset(["e = p"]),
        *(frozenset([f"a = {value}", f"b = {value}"]) for value in "pqr"),
    }


def test_two_columns_that_matter_only_together_are_found_among_fifty():
    X = np.random.default_rng(0).normal(size=(1400, 50))
    y = (X[:, 3] > 0) ^ (X[:, 17] > 0)
    assert RuleClassifier().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95


def test_xor_in_eight_rows():
    X = np.array(list(product((0, 1), repeat=3)))
    rules = RuleClassifier().fit(X, X[:, 0] ^ X[:, 1]).rules_
    found = {(*sorted(map(str, rule.conditions)), rule.decision) for rule in rules}
    assert found == {(f"x0 = {a}", f"x1 = {b}", a ^ b) for a, b in product((0, 1), repeat=2)}


def noisy_parity(X, rows):
    """The accuracy on clean rows, of rules drawn from the first `rows` with a twentieth flipped."""
    y = (X[:, :3] > 0).sum(axis=1) % 2
    flipped = np.random.default_rng(1).random(rows) < 0.05
    return RuleClassifier().fit(X[:rows], y[:rows] ^ flipped).score(X[rows:], y[rows:])


def test_the_shortlist_finds_columns_that_matter_only_together():
    assert noisy_parity(np.random.default_rng(0).integers(0, 2, (3000, 53)), 2000) == 1


def test_bounds_that_were_placed_blind_are_moved_to_the_interaction():
    tables = (np.random.default_rng(seed).normal(size=(3000, 6)) for seed in range(5))
    assert np.median([noisy_parity(X, 2000) for X in tables]) > 0.98


def test_a_rule_carries_its_figures_and_exports():
    rules = RuleClassifier().fit(*SKY).rules_
    [sun] = [rule for rule in rules if rule.decision == "go"]
    assert (sun.premise, sun.decision) == ("sky = sun", "go")
    assert (sun.matched, sun.correct, sun.confidence, sun.support, sun.coverage) == (4, 3, 0.75, 0.375, 1)
    assert "if sky = sun then go (3 of 4): 75.0% against 37.5% overall, +" in rules.to_text()
    assert "sky = sun,go,4,3,0.375,0.75,1.0" in rules.to_frame().write_csv()
    assert rules.to_frame("pandas").base_rate.tolist() == [rule.base_rate for rule in rules]
    [stored] = json.loads(rules.to_json())["rules"][rules.index(sun)]["conditions"]
    assert stored == {"column": "sky", "operator": "in", "values": ["sun"]}


def test_no_premise_starts_a_formula():
    X = pd.DataFrame({"change": np.linspace(-9, 9, 200), "=cmd": ["a", "b"] * 100})
    y = np.where(X["change"].abs() < 4, "steady", X["=cmd"])
    premises = RuleClassifier().fit(X, y).rules_.to_frame()["conditions"].to_list()
    assert "(-4 <= change < 4)" in premises
    assert not [premise for premise in premises if premise[0] in "=+-@"]


def test_sets_of_no_one_and_many_rules_print():
    assert str(RuleClassifier().fit(SKY[0], ["go"] * 8).rules_) == "always go"
    X = np.arange(500)[:, None] % 50
    rules = RuleClassifier(nominal=["x0"]).fit(X, X[:, 0]).rules_
    assert len(str(rules).splitlines()) == 51
    assert rules.to_text(limit=1).splitlines()[1] == "... and 49 more"
    assert "... and 30 more" in repr(rules)
    three = [
        Condition("a", "between", (1, 2)),
        Condition("b", "not in", ("u", "v")),
        Condition("c", "missing"),
    ]
    assert [str(Rule.of(each, [2, 1], "yn", [5, 5])) for each in ([], three)] == [
        "if true then y (2 of 3)",
        "if 1 <= a < 2 and b not in {u, v} and c is missing then y (2 of 3)",
    ]


@pytest.mark.parametrize(
    "labels", [("valid", "invalid"), ("1", "01"), ("Yes", "yes"), ("?", ""), (True, False)]
)
def test_labels_are_compared_exactly_and_keep_their_type(labels):
    y = [labels[0]] * 4 + [labels[1]] * 4
    model = RuleClassifier().fit(SKY[0], y)
    assert model.predict(SKY[0]).tolist() == y
    assert type(model.rules_[0].decision) is type(labels[0])
    assert model.score(SKY[0], y[::-1]) == 0


def test_an_unseen_value_or_a_gap_gets_the_fallback():
    model, new = RuleClassifier().fit(*SKY), pd.DataFrame({"sky": ["fog", None, "sun"]})
    assert model.predict(new).tolist() == ["stay", "stay", "go"]
    assert [len(rules) for rules in model.fired_rules(new)] == [0, 0, 1]


def test_a_row_that_meets_no_rule_gets_the_shares_of_such_training_rows():
    X = pd.DataFrame([("on", "no", "no")] * 9 + [("no", "on", "no")] * 6 + [("no", "no", "on")] * 4)
    model = RuleClassifier().fit(X, ["c"] * 9 + ["a"] * 6 + ["b"] * 4)
    new = pd.DataFrame([("on", "on", "no"), ("no", "no", "no")])
    assert [[rule.decision for rule in row] for row in model.fired_rules(new)] == [["c", "a"], []]
    assert model.predict(new).tolist() == ["c", "c"]
    assert model.predict_proba(new)[1] == pytest.approx(np.array([6, 4, 9]) / 19)


@pytest.mark.parametrize(
    ("y", "message"),
    [(np.linspace(0, 1, 8), "continuous"), (["a", None] * 4, "missing labels"), (["a"] * 7, "8 rows")],
)
def test_bad_labels_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        RuleClassifier().fit(SKY[0], y)


def test_too_many_classes_are_refused():
    X = np.arange(6000)[:, None] % 600
    with pytest.raises(InputError, match="600 classes"):
        RuleClassifier().fit(X, X[:, 0])


def test_rules_see_through_label_noise():
    rng = np.random.default_rng(0)
    X = rng.random((30_000, 8))
    y = np.select([X[:, 0] < 0.3, (X[:, 1] > 0.5) & (X[:, 2] > 0.4)], [0, 1], 2)
    model = RuleClassifier().fit(X, np.where(rng.random(len(y)) < 0.3, rng.integers(0, 3, len(y)), y))
    assert model.score(X, y) > 0.99
    assert len(model.rules_) <= 6


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_labels_give_hardly_a_rule(seed):
    rng = np.random.default_rng(seed)
    report = reducts.find_rules(rng.normal(size=(300, 15)), rng.random(300) < 0.35)
    assert len(report.rules) <= 2
    assert not report.evidence.informative


@pytest.mark.parametrize("options", [{"columns": ["grade", 0]}, {"method": "exact"}, {"method": "eerqg"}])
def test_rules_keep_to_the_chosen_columns(options):
    X, y = varied(300, 0)
    model = RuleClassifier(**options).fit(X, y)
    wanted = ("colour", "grade") if "columns" in options else reducts.find_reduct(X, y, **options).attributes
    assert model.selected_ == wanted
    assert set() < set(model.rules_.columns) <= set(wanted)


def test_cross_validation_learns_the_bins_inside_each_fold():
    """Cuts that had seen the held-out labels would score well above chance here."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 1)), rng.integers(0, 2, 400)
    report = reducts.find_rules(X, y, binning="discernibility", bins=250, method="all", penalty=0)
    assert report.accuracy < 0.58 < report.training_accuracy


def test_a_continuous_decision_is_binned():
    X = np.random.default_rng(0).normal(size=(300, 3))
    report = reducts.find_rules(X, X[:, 1] * 10)
    assert list(report.rules.columns) == ["x1"]
    assert len(report.rules.classes) == 3
    assert report.accuracy > 0.95
