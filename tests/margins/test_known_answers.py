"""The proven minima of the public tables, and large tables whose answers are planted."""

import csv

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import cKDTree

from reducts import find_reduct
from reducts.exact import solver
from reducts.exact.stages import multicover


def arrays(shared, name, measured):
    """X, y, and the columns of more than ten distinct numbers if those are to be measured."""
    frame = pd.read_csv(next((shared / "data").rglob(f"{name}.csv*")), dtype=object, na_filter=False)
    codes = np.column_stack([pd.factorize(cells)[0] for cells in frame.to_numpy().T])
    if name == "chlamydia":
        return codes[:, 1:], codes[:, 0], None
    X, numeric = codes[:, :-1].astype(float), []
    for j, column in enumerate(frame.columns[:-1] if measured else ()):
        numbers = pd.to_numeric(frame[column], errors="coerce")
        if (numbers.notna() | frame[column].isin(["?", "NA", ""])).all() and numbers.nunique() > 10:
            X[:, j] = numbers
            numeric.append(j)
    return X, codes[:, -1], numeric or None


@pytest.mark.parametrize("kind", ["radius", "min_distance", "max_errors"])
def test_the_known_minima_are_proven(shared, kind):
    with (shared / "known" / "robust.csv").open() as file:
        cases = [case for case in csv.DictReader(file) if case["kind"] == kind]
    tables = {name: arrays(shared, name, kind == "radius") for name in {case["table"] for case in cases}}
    assert len(cases) >= 16
    for case in cases:
        X, y, numeric = tables[case["table"]]
        value = float(case["value"]) if kind == "radius" else int(case["value"])
        best = find_reduct(X, y, as_is=True, numeric=numeric, **{kind: value})
        found = best.optimal, len(best.attributes), round(best.full_dependency * best.rows)
        assert found == (True, int(case["minimum"]), int(case["decided_rows"])), case


def test_planted_columns_and_flipped_rows_are_recovered():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (20_000, 20))
    y = rng.integers(0, 2, (4, 4, 4))[X[:, 3], X[:, 8], X[:, 15]]
    flipped = np.sort(rng.choice(len(y), 1000, replace=False))
    y[flipped] ^= 1
    best = find_reduct(X, y, max_errors="6%")
    assert (best.indices, best.optimal, best.errors) == ((3, 8, 15), True, tuple(flipped))


def test_a_reduct_of_more_rows_than_one_tile_holds_for_a_kd_tree():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 12))
    y = (X[:, 0] + X[:, 1] > 0).astype(int)

    def undecided(columns):
        scaled = (X / X.std(axis=0))[:, list(columns)]
        nearest = [
            cKDTree(scaled[y != c]).query(scaled[y == c], p=np.inf, distance_upper_bound=0.5)[0]
            for c in (0, 1)
        ]
        return np.isfinite(np.concatenate(nearest)).sum()

    best = find_reduct(X, y, radius=0.5, method="greedy")
    assert undecided(best.indices) == undecided(range(12)) == best.contradicted
    assert undecided(best.indices[1:]) > best.contradicted


@pytest.mark.parametrize("seed", range(12))
def test_highs_and_the_plain_search_agree_with_the_tree(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X, y = rng.random((14, 70 if seed % 2 else 14)) < 0.35, rng.integers(0, 3, 14)
    options = {"min_distance": 2, "as_is": True, "costs": rng.integers(1, 30, X.shape[1])}
    by_tree = find_reduct(X, y, **options)
    with monkeypatch.context() as patch:
        patch.setattr(multicover, "_DEEP", 0)
        patch.setattr(multicover, "_LARGE_POOL", 0)
        by_highs = find_reduct(X, y, **options)
    monkeypatch.setattr(solver, "_MULTICOVER_SHARE", 0)
    plainly = find_reduct(X, y, **options)
    assert by_tree.optimal and by_highs.optimal and plainly.optimal
    assert by_tree.cost == by_highs.cost == plainly.cost
