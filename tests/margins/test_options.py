"""The options as users give them: edge values, refusals, the commands and the page."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import reducts
from reducts import InputError, MinimumReductSelector, check_reduct, find_reduct


@pytest.fixture
def lab(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"glucose": rng.normal(100, 25, 80).round(1), "crp": rng.lognormal(1, 1, 80).round(2)}
    )
    frame["age"], frame["sex"] = rng.integers(20, 90, 80), rng.choice(["f", "m"], 80)
    frame["weight"] = rng.integers(1, 4, 80)
    frame["ill"] = np.where(frame.glucose + frame.age / 2 > 130, "yes", "no")
    frame.to_csv(tmp_path / "lab.csv", index=False)
    return tmp_path / "lab.csv"


@pytest.mark.parametrize(
    ("values", "tolerance", "alike"),
    [
        ([0.1, 0.4], 0.3, True),
        ([1e9 + 0.1, 1e9 + 0.4], 0.3, True),
        ([1e9, 1e9 + 1.0001], 1, False),  # Single precision would merge these.
        ([1.0, np.nextafter(1, 2)], 0, False),
        ([90.0, 100.0], "10%", True),
        ([89.9, 100.0], "10%", False),
        ([-1.0, 1.0], "99%", False),
        ([1e308, np.inf], "50%", False),
        ([-1.7e308, 1.7e308], 1e308, False),
        (np.array(["2024-01-01", "2024-01-31"], "datetime64[s]"), 30, True),
        (np.array(["2024-01-01", "2024-02-01"], "datetime64[s]"), 30, False),
    ],
)
def test_a_difference_of_at_most_the_tolerance_tells_nothing_apart(values, tolerance, alike):
    best = find_reduct(pd.DataFrame({"a": values}), [0, 1], tolerance={"a": tolerance})
    assert best.contradicted == 2 * alike


def test_the_radius_leaves_named_tolerances_and_own_cuts_alone(lab):
    best = find_reduct(lab, radius=0.25, tolerance={"CRP": "10%"}, cuts={"age": [50]})
    glucose = 0.25 * pd.read_csv(lab).glucose.std(ddof=0)
    assert best.tolerances == {"crp": "10%", "glucose": pytest.approx(glucose)}
    assert list(best.bins) == ["age"]


def test_balanced_weights_keep_the_allowance_from_the_rare_class():
    X = np.array([[0, 0]] * 50 + [[1, 0]] * 48 + [[1, 1]] * 2)
    y = X.sum(axis=1)
    assert find_reduct(X, y, max_errors="2%").errors == (98, 99)
    assert find_reduct(X, y, max_errors="2%", class_weight="balanced").errors == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 5}, "maps columns to amounts"),
        ({"tolerance": {"crp": -1}}, "number from 0 up"),
        ({"tolerance": {"crp": "100%"}}, "below 100%"),
        ({"tolerance": {"sex": 1}}, "'sex'"),
        ({"tolerance": {"crp": 1}, "ignore": "crp"}, "set aside"),
        ({"tolerance": {"crp": 1}, "cuts": {"crp": [3]}}, "is in cuts"),
        ({"radius": 0.1, "as_is": True}, "radius is for measurements"),
        ({"radius": 0.1, "criterion": "generalized"}, "criterion"),
        ({"radius": 0.1, "engine": "duckdb"}, "engine cannot honour radius"),
        ({"min_distance": 0}, "min_distance must be"),
        ({"min_distance": 2, "max_errors": 1}, "cannot honour min_distance"),
        ({"min_distance": 2, "method": "qssoar"}, "cannot honour min_distance"),
        ({"max_errors": 0.01}, "such as '1%'"),
        ({"max_errors": 1, "epsilon": 0.1}, "cannot honour epsilon"),
        ({"max_errors": 1, "y": "age", "tolerance": {"age": 3}}, "classes to vote on"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(lab, options, message):
    with pytest.raises(InputError, match=message):
        find_reduct(lab, **options)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--tolerance", "glucose=5,crp=10%", "--radius", "0.1"], "glucose 5"),
        (["--radius", "0.1", "--min-distance", "2"], "any one column may fail"),
        (
            ["--radius", "0.1", "--min-distance", "2", "--groups", "blood=glucose,crp"],
            "any one group may fail",
        ),
        (["--max-errors", "10%", "--sample-weight", "weight"], "Rows taken for wrong"),
    ],
)
def test_the_answer_passes_its_own_check_and_reaches_the_page(run, lab, flags, words):
    page = lab.with_suffix(".html")
    found = run("find", lab, *flags, "--report", page)
    assert found.status == 0 and words in found.out and words in page.read_text()
    attributes = json.loads(run("find", lab, *flags, "--json").out)["attributes"]
    assert run("check", lab, *flags, "--attributes", ",".join(attributes)).status == 0


def test_the_curve_of_errors_is_printed_and_drawn_against_cost(run, lab):
    prices, picture = lab.with_name("prices.csv"), lab.with_suffix(".svg")
    prices.write_text("glucose,3\ncrp,9\nage,1\nsex,0.5\nweight,2\n")
    shown = run("tradeoff", lab, "--errors", "--costs", prices, "--plot", picture)
    assert shown.out.split()[:3] == ["cost", "right", "errors"] and ">errors<" in picture.read_text()
    assert "best of its cost" in reducts.tradeoff(lab, errors=True, costs=prices)._repr_html_()


def test_the_selector_takes_the_options():
    X = np.array([[0, 0, 0, 1], [1, 1, 1, 1]] * 3)
    assert MinimumReductSelector(min_distance=2).fit(X, [0, 1] * 3).get_support().sum() == 2


@pytest.mark.parametrize("seed", range(30))
def test_a_panel_separates_every_two_strains_that_any_marker_does(tmp_path, seed):
    rng, distance = np.random.default_rng(seed), 1 + seed % 2
    calls = rng.choice(list("ACN"), (5, 6), p=[0.45, 0.45, 0.1] if seed % 3 else [0.5, 0.5, 0])
    calls = calls[rng.integers(0, 5, 8)]
    path = tmp_path / "strains.fasta"
    path.write_text("".join(f">s{i}\n{''.join(line)}\n" for i, line in enumerate(calls)))
    differs = (calls[:, None] != calls) & (calls[:, None] != "N") & (calls != "N")
    wanted = np.minimum(distance, differs.sum(axis=2))
    subsets = (list(subset) for size in range(7) for subset in combinations(range(6), size))
    shortest = next(s for s in subsets if (differs[..., s].sum(axis=2) >= wanted).all())

    best = find_reduct(path, min_distance=distance)
    assert best.optimal and len(best.indices) == len(shortest)
    assert (differs[..., list(best.indices)].sum(axis=2) >= wanted).all()
    named = {frozenset(pair) for group in best.inseparable for pair in combinations(group, 2)}
    assert named == {frozenset((f"s{i}", f"s{j}")) for i, j in np.argwhere(wanted == 0) if i != j}
    assert check_reduct(path, attributes=best.attributes, min_distance=distance)


def test_twins_in_a_table_stay_apart_from_other_twins():
    markers = [[i & 1, i >> 1 & 1, i >> 2 & 1, i >> 3, 0] for i in range(16)] + [[0, 0, 0, 0, 0]]
    frame = pd.DataFrame([*markers, *[[0, 0, 0, 0, 1]] * 2], columns=list("abcde"))
    frame["strain"] = [f"strain{i}" for i in range(19)]
    best = find_reduct(frame, "strain")
    assert "e" in best.attributes
    assert best.inseparable == (("strain0", "strain16"), ("strain17", "strain18"))
