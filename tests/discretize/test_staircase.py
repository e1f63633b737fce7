"""Columns that decide a table exactly are cut until they decide every row, and no others are."""

import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linprog

from reducts import find_reduct
from reducts.discretize.chance import agreement
from reducts.discretize.supported.boundary import _misfits
from reducts.discretize.supported.staircase import _code_lengths
from reducts.options.reading import Reading
from reducts.tables.loading import load

RULES = {
    "ratio": ("ab", lambda t: (82 + 15 * t["a"]) / (1.7 + 0.1 * t["b"]) ** 2 >= 30),
    "sum": ("ab", lambda t: t["a"] + t["b"] > 0),
    "ring": ("ab", lambda t: t["a"] ** 2 + t["b"] ** 2 > 1.4),
    "sum of three": ("abc", lambda t: t["a"] + t["b"] + t["c"] > 0),
    "three classes": ("ab", lambda t: np.digitize(t["a"] - t["b"], [-0.7, 0.8])),
    "by category": ("abk", lambda t: t["a"] + t["b"] > np.where(t["k"] == "p", -0.5, 0.5)),
}


def columns(rows, seed):
    random = np.random.default_rng(seed)
    measured = {name: random.normal(size=rows).round(3) for name in "abcd"}
    return measured | {name: random.choice(list("pqrst")[:n], rows) for n, name in enumerate("klmn", 2)}


def table(rule, rows=600, seed=0):
    cells = columns(rows, seed)
    return pl.DataFrame(cells | {"y": RULES[rule][1](cells)})


def exact(frame, **options):
    return load(frame, "y", Reading(**options)).record.exact


@pytest.mark.parametrize("rows", [600, 8000])
@pytest.mark.parametrize("rule", RULES)
def test_a_formula_gives_just_its_columns(rule, rows):
    for seed in range(3):
        result = find_reduct(table(rule, rows, seed), "y", verify=True)
        assert (result.attributes, result.dependency) == (tuple(RULES[rule][0]), 1)
        assert result.verified == "proof" and result.for_these_cuts


def test_the_cuts_decide_every_row_by_the_definition():
    frame = table("ring")
    result = find_reduct(frame, "y")
    cells = list(zip(*(np.digitize(frame[name], result.bins[name]) for name in "ab"), strict=True))
    assert len(set(cells)) == len(set(zip(cells, frame["y"], strict=True)))
    assert any("y follows exactly from a, b" in note for note in result.notes)
    assert find_reduct(frame.select(frame.columns[::-1]), "y").bins == result.bins
    assert find_reduct(frame.select("a", "b", "y"), "y").dependency == 1


@pytest.mark.parametrize("rule", ["ratio", "sum", "ring", "sum of three"])
@pytest.mark.parametrize(("flipped", "blur"), [(0.01, 0), (0.1, 0), (0, 0.15), (0.5, 0)])
def test_a_noisy_outcome_is_not_exact(rule, flipped, blur):
    for seed in range(5):
        cells, random = columns(600, seed), np.random.default_rng(seed + 100)
        y = RULES[rule][1](cells | {name: cells[name] + blur * random.normal(size=600) for name in "ab"})
        assert not exact(pl.DataFrame(cells | {"y": y ^ (random.permutation(600) < flipped * 600)}))


def test_a_rough_summary_does_not_hide_the_true_columns():
    frame = table("sum", 2000)
    assert exact(frame.with_columns(c=pl.col("a") + pl.col("b") + pl.col("c") / 2)) == ("a", "b")


@pytest.mark.parametrize("flagged", [True, False])
def test_rare_exceptions_outside_the_sample_count(flagged):
    frame = table("sum", 60_000)
    rare = np.isin(np.arange(len(frame)), np.flatnonzero(frame["a"] + frame["b"] < -0.5)[:4])
    frame = frame.with_columns(flag=rare & flagged, y=frame["y"].to_numpy() | rare)
    assert exact(frame) == (("a", "b", "flag") if flagged else ())


def test_dates_and_missing_cells():
    cells = columns(1500, 0)
    day = np.datetime64("2024-01-01") + (200 * cells["a"]).astype(int)
    b = np.where(np.arange(1500) % 20, cells["b"], np.nan)
    y = (200 * cells["a"]).astype(int) + 200 * np.nan_to_num(b, nan=1) > 0
    result = find_reduct(pl.DataFrame(cells | {"a": day, "b": b, "y": y}), "y")
    assert (result.attributes, result.dependency) == (("a", "b"), 1)


@pytest.mark.parametrize("others", ["", "dkl"])
def test_numbers_that_are_codes(others):
    random, cells = np.random.default_rng(1), columns(600, 0)
    which = random.integers(200, size=600)
    codes = {"fault": random.permutation(900)[which], "y": random.integers(2, size=200)[which]}
    result = find_reduct(pl.DataFrame({name: cells[name] for name in others} | codes), "y")
    assert (result.attributes, result.dependency) == (("fault",), 1)


def test_copied_rows_and_repeated_readings_are_no_codes():
    random, cells = np.random.default_rng(1), columns(200, 0)
    frame = pl.DataFrame(
        cells | {"income": random.permutation(9000)[:200], "y": random.integers(2, size=200)}
    )
    copied = pl.concat([frame] * 4)
    assert not exact(copied)
    assert not exact(copied.drop("income").with_columns(b=random.normal(size=800)))


def test_a_cap_and_the_users_cuts_hold():
    frame = table("sum")
    assert max(map(len, find_reduct(frame, "y", binning="supported", bins=4).bins.values())) == 3
    assert find_reduct(frame, "y", cuts={"a": [0]}).bins["a"] == (0,)


@pytest.mark.parametrize("seed", range(40))
def test_the_fit_parts_what_a_linear_programme_parts(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(10 + 3 * seed, 3))
    above = points.sum(axis=1) + 0.2 * random.normal(size=len(points)) > 0
    terms = np.c_[np.ones(len(points)), points] * np.where(above, 1, -1)[:, None]
    is_feasible = linprog(np.zeros(4), -terms, -np.ones(len(terms)), bounds=(None, None)).status == 0
    assert (_misfits(points[above], points[~above], 1) == 0) == is_feasible


def test_the_kernel_agrees_with_the_closed_form():
    blocks, y, *cells = np.random.default_rng(0).integers(3, size=(4, 90))
    order = (keys := 3 * blocks + y).argsort()
    logs = np.log(np.arange(90) + np.array([[1.5], [0.5]]))
    groups = np.array([blocks[order], keys[order]])
    lengths = _code_lengths(np.array(cells, np.uint32), np.arange(2), order, groups, logs, 3)

    def rising(start, *keys):
        return sum(
            math.lgamma(n + start) - math.lgamma(start) for n in Counter(zip(*keys, strict=True)).values()
        )

    assert lengths == pytest.approx([rising(1.5, blocks, x) - rising(0.5, blocks, x, y) for x in cells])


def test_agreement_is_the_odds_against_pure_blocks():
    assert agreement(np.array([0, 0, 0, 2]), np.array([1, 1, 1, 0])) == pytest.approx(-math.log(28 / 64))
