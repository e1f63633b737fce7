"""What a clinic and a plant need of a selection: rates, a card, gaps, groups and failed columns."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from reducts import InputError, load_rules, select_columns
from reducts.predict.metrics import Metric, Roc


def patients(rows=1000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)).round(2), columns=["weak", "strong", "noise", "hum"])
    X["twin"] = (X.strong + rng.normal(size=rows) * 0.6).round(2)
    return X.assign(y=np.where(X.weak + 2 * X.strong + rng.logistic(size=rows) > 1.5, "ill", "well"))


@pytest.mark.parametrize("seed", range(10))
def test_the_figures_of_a_curve_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    wanted, weights = rng.random(80) < 0.3, rng.random(80)
    scores = (wanted + rng.normal(size=80)).round(seed % 2)
    roc = Roc.of(wanted, scores, weights)
    assert roc.average_precision == pytest.approx(
        average_precision_score(wanted, scores, sample_weight=weights)
    )
    for metric, sign in (Metric(specificity=0.9), 1), (Metric(sensitivity=0.9), -1):
        expected = roc_auc_score(wanted == (sign > 0), sign * scores, sample_weight=weights, max_fpr=0.2)
        assert metric.partial_auc(roc) == pytest.approx(expected)
    reaching = [cut for cut in scores if np.average(scores[wanted] >= cut, weights=weights[wanted]) >= 0.9]
    assert Metric(sensitivity=0.9).threshold(roc) == max(reaching)


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
@pytest.mark.parametrize("rate", ["specificity", "sensitivity"])
def test_a_fixed_rate_holds_on_fresh_rows(rate, estimator):
    options = {rate: 0.9, "estimator": estimator, "test": patients(4000, 1), "random_state": 0}
    evidence = select_columns(patients(2000), "y", **options).evidence
    for point in evidence.operating_point, evidence.full_operating_point:
        low, high = getattr(point, f"{rate}_interval")
        assert point.positive == "ill"
        assert 0.87 < low < getattr(point, rate) < high < 0.94
    assert evidence.score_interval[0] < evidence.score < evidence.score_interval[1]


def test_test_rows_have_no_part_in_the_threshold_or_the_card():
    fresh = patients(300, 1)
    tests = fresh, fresh.assign(y=fresh.y.to_numpy()[::-1])
    one, other = (
        select_columns(patients(), "y", specificity=0.8, test=each, random_state=0) for each in tests
    )
    assert one.evidence.operating_point.threshold == other.evidence.operating_point.threshold
    assert one.rules.to_dict() == other.rules.to_dict()
    called = np.array(one.rules.predict(fresh)) == "ill"
    point = one.rules.evidence.operating_point
    assert point.sensitivity == pytest.approx(called[fresh.y == "ill"].mean())
    assert point.negative_predictive_value == pytest.approx((fresh.y == "well")[~called].mean())
    assert pickle.loads(pickle.dumps(one)).rules.to_dict() == one.rules.to_dict()


@pytest.mark.parametrize("metric", ["average_precision", "accuracy"])
def test_the_metric_gives_the_score_and_the_loss(metric):
    train, test = patients(), patients(500, 1)
    model = LogisticRegression()
    found = select_columns(train, "y", metric=metric, max_size=1, estimator=model, test=test, random_state=0)
    model.fit(train[["strong"]], train.y)
    risks = model.predict_proba(test[["strong"]])[:, 0]
    precision, right = average_precision_score(test.y == "ill", risks), model.score(test[["strong"]], test.y)
    assert (found.attributes, found.evidence.metric) == (("strong",), metric)
    assert found.evidence.score == pytest.approx(right if metric == "accuracy" else precision, abs=1e-3)
    assert sum(found.evidence.loss_interval) / 2 == pytest.approx(
        found.evidence.full_score - found.evidence.score, abs=0.01
    )


def test_the_command_saves_a_card_with_groups_as_tests(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = patients()
    table.to_csv("t.csv", index=False)
    Path("g.csv").write_text("column,group\nstrong,blood\nhum,blood\n")
    line = "select t.csv --groups g.csv --specificity 0.9 --max-conditions 5 --save m.json --ignore twin"
    arguments = line.split()
    out = run(*arguments, "--report", "r.html").out
    assert "Keep 2 tests" in out
    assert [line.split()[0] for line in out.splitlines()[3:5]] == ["blood", "weak"]
    assert "risk of ill" in out
    assert "risk of ill" in Path("r.html").read_text("utf-8")
    rules = load_rules("m.json")
    assert sum(len(rule.conditions) for rule in rules) <= 5
    totals, well = rules.apply(table).totals, (table.y == "well").to_numpy()
    assert np.mean(totals[well] < rules.card.cut_off) >= 0.9 > np.mean(totals[well] < rules.card.cut_off - 1)
    stored = json.loads(run(*arguments, "--json").out)["rules"]
    assert stored["evidence"]["operating_point"]["threshold"] == stored["card"]["cut_off"]


def test_a_failure_costs_what_the_column_gave_and_its_twin_replaces_it():
    found = select_columns(patients(2000), "y", random_state=0)
    fresh, evidence = patients(20_000, 1), found.evidence
    assert [each.name for each in found.bought] == ["strong", "weak"]
    assert evidence.without["strong"] == pytest.approx(roc_auc_score(fresh.y == "ill", fresh.weak), abs=0.03)
    assert evidence.replacements["strong"].name == "twin"
    assert evidence.without["strong"] + 0.1 < evidence.replacements["strong"].score < evidence.score


@pytest.mark.parametrize(
    ("price", "cells", "credited"), [(None, 9, True), (0, 9, True), (5, 9, False), (5, 1, True)]
)
def test_only_a_free_column_or_a_tick_box_earns_credit_for_its_presence(price, cells, credited):
    table = patients(600)[["weak", "strong", "y"]]
    rng = np.random.default_rng(0)
    table["ordered"] = np.where(table.y == "ill", 1.5 + rng.integers(0, cells, 600), np.nan)
    costs = None if price is None else {"weak": 5, "strong": 5, "ordered": price}
    found = select_columns(table, "y", costs=costs, folds=0, random_state=0)
    assert ("ordered" in found.attributes) == credited
    assert ("only its presence" in " ".join(found.notes)) == (credited and cells > 1)
    assert ("no credit" in " ".join(found.notes)) != credited
    assert found.measured.get("ordered") == (np.mean(table.y == "ill") if credited else None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"specificity": 0.9, "sensitivity": 0.9}, "exclude each other"),
        ({"specificity": 1}, "between 0 and 1"),
        ({"positive": "sick"}, "sick"),
        ({"metric": "r2"}, "needs a number"),
        ({"y": "weak", "metric": "auc"}, "needs classes"),
        ({"y": "weak", "max_conditions": 3}, "one column of classes"),
        ({"per_scale": 2}, "needs scales"),
    ],
)
def test_options_that_do_not_suit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        select_columns(patients(200), **{"y": "y"} | options)
