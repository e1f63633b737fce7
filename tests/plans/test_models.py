"""Plans that lead to the decision of saved rules."""

import numpy as np
import polars as pl
import pytest

from reducts import find_plan, find_rules

PRICES = {"level": 1, "scan": 20, "site": 2, "visits": 3}


def patients(height, seed):
    rng = np.random.default_rng(seed)
    level, scan = rng.normal(size=(2, height)).round(3)
    site, visits = rng.choice(list("abcdef"), height), rng.integers(0, 4, height)
    is_ill = (level > 0.5) & ((scan > 0) | np.isin(site, ["a", "b"]) | (visits == 2))
    outcome = np.where(is_ill ^ (rng.random(height) < 0.04), "ill", "well")
    scan = pl.Series(np.where(rng.random(height) < 0.05, np.nan, scan), nan_to_null=True)
    return pl.DataFrame({"level": level, "scan": scan, "site": site, "visits": visits, "state": outcome})


@pytest.fixture(scope="module")
def model():
    return find_rules(patients(3000, 0), "state", folds=0).rules


def test_the_plan_reaches_the_models_decision_for_less(model, tmp_path):
    training, new = patients(3000, 0), patients(2000, 1)
    model.save(tmp_path / "model.json")
    plan = find_plan(training, model=tmp_path / "model.json", costs=PRICES, test=new)
    assert plan.fixed_cost == sum(PRICES[name] for name in model.columns) > 3 * plan.mean_cost
    decisions, paid = plan.follow(training)
    assert decisions.tolist() == model.predict(training) and paid.mean() == pytest.approx(plan.mean_cost)
    decisions, paid = plan.follow(new)
    assert plan.agreement == np.mean(decisions == model.predict(new)) > 0.998
    assert plan.held_out_cost == pytest.approx(paid.mean())
    assert plan.evidence.full_balanced_accuracy == pytest.approx(model.score(new).balanced_accuracy)


def test_mixtures_keep_a_plan_of_few_rows_true_to_the_model(model):
    new = patients(2000, 1)
    plan = find_plan(patients(60, 2), model=model)
    assert np.mean(plan.follow(new)[0] == model.predict(new)) > 0.99
    assert plan.agreement > 0.9 and plan.evidence is None


def test_a_row_without_a_branch_pays_for_all_and_gets_the_models_decision(model):
    plan = find_plan(patients(500, 0), model=model, costs=PRICES, folds=0)
    strays = patients(50, 3).with_columns(level=pl.lit(None, pl.Float64))
    decisions, paid = plan.follow(strays)
    with pytest.warns(UserWarning, match="is empty"):
        assert decisions.tolist() == model.predict(strays) and set(paid) == {plan.fixed_cost}


def test_groups_and_columns_that_the_model_lacks(model):
    frame = patients(500, 0).with_columns(shoe=pl.lit(41), hat=pl.lit("felt"))
    groups = {"ward": ["level", "visits", "hat"], "clothes": ["shoe"]}
    plan = find_plan(frame, model=model, groups=groups, costs={"ward": 5, "scan": 20, "site": 2}, folds=0)
    assert plan.root.cost == 5 and plan.max_cost <= plan.fixed_cost == 27
    assert plan.follow(frame)[0].tolist() == model.predict(frame)
