"""Plans for exact tables: against brute force, the known totals and the budgets."""

import csv
import pickle
import random

import numpy as np
import polars as pl
import pytest
from brute_plans import least_mean, leaves

import reducts
from reducts import InputError, find_plan
from reducts.plans import finding, search


def table(seed, most_rows=24):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(2, most_rows), rng.integers(1, 6)
    X = rng.integers(0, rng.integers(2, 5, width), (height, width))
    return rng, X, rng.integers(0, rng.integers(2, 7), height)


def named(row):
    return {f"x{j}": cell for j, cell in enumerate(row)}


@pytest.mark.parametrize("small_set", [2, 32])
def test_the_mean_is_the_least_and_the_tree_has_it(small_set, monkeypatch):
    monkeypatch.setattr(search, "_SMALL_SET", small_set)
    for seed in range(90):
        rng, X, y = table(seed)
        prices = rng.integers(0, 9, X.shape[1]) / (4 if seed % 3 else 1)
        weights = [np.ones(len(X)), rng.integers(0, 4, len(X)) + np.eye(len(X))[0], rng.random(len(X))][
            seed % 3
        ]
        plan = find_plan(X, y, costs=prices, sample_weight=weights, as_is=True)
        least = float(least_mean(X.tolist(), y.tolist(), prices.tolist(), weights.tolist()))
        assert plan.optimal and plan.mean_cost == plan.lower_bound == pytest.approx(least, abs=1e-6), seed
        decisions, paid = plan.follow(X)
        assert (
            np.average(paid, weights=weights) == pytest.approx(plan.mean_cost) and paid.max() == plan.max_cost
        )
        for row, decision, cost in zip(X.tolist(), decisions, paid, strict=True):
            (leaf,) = leaves(plan.root, named(row))
            assert (leaf.decision, leaf.cost) == (decision, cost)
            assert {leaf.decision, *leaf.others} == set(y[(row == X).all(axis=1)])


def test_a_group_is_paid_once_on_a_path():
    for seed in range(100):
        rng, X, y = table(seed, most_rows=16)
        group_of, prices = rng.integers(0, 3, X.shape[1]).tolist(), rng.integers(1, 9, 3).tolist()
        groups = {f"g{g}": [f"x{j}" for j, own in enumerate(group_of) if own == g] for g in set(group_of)}
        plan = find_plan(
            X, y, groups=groups, costs={name: prices[int(name[1])] for name in groups}, as_is=True
        )
        assert plan.optimal
        assert plan.mean_cost == pytest.approx(
            least_mean(X.tolist(), y.tolist(), prices, [1] * len(X), group_of)
        )
        for row, outcome in zip(X.tolist(), y, strict=True):
            (leaf,) = leaves(plan.root, named(row))
            assert outcome in (leaf.decision, *leaf.others)


def test_in_a_key_a_missing_cell_follows_every_branch():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        height, width = rng.integers(4, 11), rng.integers(2, 6)
        X = rng.choice(["red", "green", "blue", "?"], (height, width), p=[0.35, 0.3, 0.2, 0.15]).tolist()
        for j in range(width):  # A column of one value and blanks would be read as tick boxes.
            X[j % height][j], X[(j + 1) % height][j] = "red", "green"
        names, prices = [f"taxon {i}" for i in range(height)], rng.integers(1, 5, width).tolist()
        frame = pl.DataFrame(X, schema=dict.fromkeys(named(X[0]), pl.String), orient="row")
        plan = find_plan(frame.with_columns(species=pl.Series(names)), "species", costs=prices)
        assert plan.optimal and plan.mean_cost == pytest.approx(
            least_mean(X, names, prices, [1] * height, gap="?")
        ), seed
        decisions, paid = plan.follow(frame)
        assert paid.mean() == pytest.approx(plan.mean_cost)
        assert sum(decisions != names) <= plan.undecided
        for row, name in zip(X, names, strict=True):
            assert all(name in (leaf.decision, *leaf.others) for leaf in leaves(plan.root, named(row)))


def test_a_search_that_is_cut_short_has_a_true_bound():
    for seed in range(60):
        _, X, y = table(seed, most_rows=40)
        plan = find_plan(X, y, max_evaluations=seed % 12, as_is=True)
        least = float(least_mean(X.tolist(), y.tolist(), [1] * X.shape[1], [1] * len(X)))
        assert plan.lower_bound - 1e-9 <= least <= plan.mean_cost + 1e-9 and plan.evaluations <= seed % 12
        assert plan.optimal or plan.stop_reason == "max_evaluations"


def test_equal_hashes_change_no_total(monkeypatch):
    cases = search.Cases
    monkeypatch.setattr(
        search, "Cases", lambda *given: (made := cases(*given))._replace(salts=0 * made.salts)
    )
    for seed in range(40):
        _, X, y = table(seed, most_rows=40)
        least = least_mean(X.tolist(), y.tolist(), [1] * X.shape[1], [1] * len(X))
        assert find_plan(X, y, as_is=True).mean_cost == pytest.approx(least)


def test_the_known_totals(shared):
    with (shared / "known" / "plans.csv").open() as file:
        quick = [
            case for case in csv.DictReader(file) if case["proven"] == "yes" and float(case["seconds"]) < 0.2
        ]
    for case in quick:
        read = reducts.read_table(next((shared / "data").glob(f"{case['table']}.csv*")))
        draw = random.Random(1).random
        costs = [1 + int(100 * draw()) for _ in read.names] if case["prices"] == "seeded" else None
        plan = find_plan(read, costs=costs, as_is=True)
        found = plan.optimal, round(plan.mean_cost * plan.rows), plan.fixed_cost
        assert found == (True, int(case["best_total"]), int(case["fixed_set_cost"])), case


def noise(height=400, width=30):
    rng = np.random.default_rng(0)
    return rng.integers(0, 2, (height, width)), rng.integers(0, 2, height)


def test_a_parity_among_noise_costs_no_more_than_its_fixed_set(monkeypatch):
    monkeypatch.setattr(finding, "_EFFORT", 0)
    X, _ = noise(2000)
    plan = find_plan(X, X[:, 3] ^ X[:, 11] ^ X[:, 20])
    assert (plan.mean_cost, plan.fixed_cost, plan.attributes) == (3, 3, ("x3", "x11", "x20"))


def test_a_full_memo_ends_the_search_with_a_whole_plan(monkeypatch):
    monkeypatch.setattr(search, "_MEMO_BYTES", 200_000)
    X, y = noise()
    plan = find_plan(X, y)
    assert plan.stop_reason == "memory" and plan.lower_bound < plan.mean_cost
    assert (plan.follow(X)[0] == y).all()


def test_ctrl_c_keeps_the_best_plan():
    def interrupt(_):
        raise KeyboardInterrupt

    X, y = noise()
    with pytest.raises(reducts.Interrupted) as caught:
        find_plan(X, y, progress=interrupt)
    assert caught.value.result.stop_reason == "interrupted" and (caught.value.result.follow(X)[0] == y).all()


def test_neighbouring_intervals_share_a_branch():
    dose = np.arange(40) + 0.5
    frame = pl.DataFrame({"dose": dose, "effect": np.where(dose < 20, "none", "some")})
    root = find_plan(frame, "effect", cuts={"dose": [10, 20, 30]}).root
    assert [(way.label, len(way.values), way.node.decision) for way in root.branches] == [
        ("below 20", 2, "none"),
        ("otherwise", 2, "some"),
    ]


def test_a_new_value_gets_the_commonest_class_of_its_node():
    frame = pl.DataFrame(
        {"a": list("xxxyy"), "b": list("ppqpq"), "unasked": list("uuuuu"), "y": list("AABCC")}
    )
    plan = pickle.loads(pickle.dumps(find_plan(frame, "y")))
    decisions, paid = plan.follow(pl.DataFrame({"b": ["new", None, "q"], "a": ["x", "x", "y"]}))
    assert decisions.tolist() == ["A", "A", "C"] and paid.tolist() == [2, 2, 1]


def test_the_verdict_tells_an_exact_table_from_a_noisy_one():
    X, flips = noise(1500, 12)
    y = X[:, 0] & (X[:, 1] | X[:, 2])
    exact = find_plan(X, y, evidence=True)
    assert exact.evidence.holds and exact.held_out_cost == pytest.approx(exact.mean_cost, abs=0.05)
    noisy = find_plan(X, np.where(np.arange(1500) % 3, y, flips), evidence=True, max_evaluations=100)
    assert noisy.evidence.holds is False


def test_a_test_table_scores_the_plan_itself():
    X, _ = noise(600, 6)
    y = X[:, 0] & X[:, 1]
    plan = find_plan(X[:400], y[:400], evidence=True, test=(X[400:], y[400:]))
    assert plan.evidence.accuracy == 1 and plan.held_out_cost == pytest.approx(plan.follow(X[400:])[1].mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": {"g": ["a", "b"], "h": ["b", "c"]}}, "groups that share a column"),
        ({"groups": {"g": ["a", "b"]}, "missing": "wildcard"}, "groups of columns whose missing cells"),
        ({"folds": 3}, "folds applies only with evidence"),
        ({"model": "absent.json"}, "cannot read"),
        ({"model": "absent.json", "bins": 3}, "cannot honour bins"),
    ],
)
def test_refusals_name_the_option(options, message):
    frame = pl.DataFrame(
        {"a": ["x", None, "y", "x"], "b": list("ppqq"), "c": list("uvuv"), "y": list("ABAB")}
    )
    with pytest.raises(InputError, match=message):
        find_plan(frame, "y", **options)


def test_a_key_of_mostly_missing_cells_is_refused(monkeypatch):
    monkeypatch.setattr(search, "_SPARE_NODES", 2000)
    X = np.random.default_rng(0).choice([0, 1, np.nan], (60, 60), p=[0.1, 0.1, 0.8])
    with pytest.raises(InputError, match="too many cells are missing"):
        find_plan(X, np.arange(60), missing="wildcard", as_is=True)


def test_the_time_limit_binds_the_verdict():
    assert find_plan("led", evidence=True).evidence
    late = find_plan("led", evidence=True, time_limit=0)
    assert late.evidence is None and [note.kind for note in late.notes] == ["no_evidence"]
