"""The greedy methods keep their own criteria, however they are stopped."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import combinations

import brute_tolerance as naive
import numpy as np
import pytest

from reducts import compare, find_reduct
from reducts.options.reading import Reading
from reducts.problem.statement import Problem
from reducts.published import Dmtrs, Frfs, Nrs, forward
from reducts.published.methods import OWN_CRITERION, solve
from reducts.relations.equality.rows import Rows
from reducts.relations.tolerance.tolerant import IncompleteRows
from reducts.support.budget import Budget, Meter
from reducts.tables.loading import load

LIMITS = [{}, {"time_limit": 0}, {"max_evaluations": 25}]


def problem_of(X, y, **reading):
    table = load(X, y, Reading(**(reading or {"as_is": True})))
    width = table.codes.shape[1]
    return Problem(
        table, Rows(table.codes, table.table.decisions), np.ones(width, np.int64), np.zeros(width, bool)
    )


def members(method, problem, **limits):
    return set(np.flatnonzero(solve(method, problem, Meter(Budget(**limits))).subset).tolist())


def with_gaps(X):
    return np.where(X == naive.MISSING, np.nan, X)


def assert_reduct(found, width, measure):
    full = measure(range(width))
    assert measure(found) == pytest.approx(full, abs=1e-12)
    assert all(measure(found - {a}) != pytest.approx(full, abs=1e-12) for a in found)


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("seed", range(30))
def test_fsce_keeps_the_entropy_of_an_incomplete_table(seed, limits):
    X, y = naive.incomplete_table(seed)
    found = members("fsce", problem_of(with_gaps(X), y), **limits)
    assert_reduct(found, X.shape[1], lambda subset: naive.entropy(naive.matches(X, subset), y))


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("seed", range(20))
def test_dmtrs_keeps_the_dependency_of_real_values(seed, limits):
    rng = np.random.default_rng(seed)
    X = (rng.random((rng.integers(2, 400), 7)) * rng.choice([0, 1, 3, 10, 1000], 7)).round()
    y, threshold = rng.integers(0, 2, len(X)) * (X[:, 0] > X[:, 0].mean()), rng.choice([0.5, 0.9, 0.9, 1])
    found = members(Dmtrs(threshold=threshold), problem_of(X, y), **limits)
    assert_reduct(
        found, 7, lambda subset: naive.positive_region(naive.similar(X, subset, threshold), y).sum()
    )


@pytest.mark.parametrize("seed", range(15))
def test_dmtrs_follows_wildcards(seed):
    X, y = naive.incomplete_table(seed, most_rows=150)
    problem = problem_of(with_gaps(X), y)
    missing = [column.missing for column in problem.binned.columns]
    problem = replace(
        problem, rows=IncompleteRows(problem.binned.codes, problem.binned.table.decisions, missing)
    )
    found = members("dmtrs", problem)
    assert_reduct(found, X.shape[1], lambda subset: naive.positive_region(naive.matches(X, subset), y).sum())


def test_dmtrs_sees_the_values_from_before_binning():
    """Two bins of the first column would decide y. Its values are too close to, around the cut."""
    first = np.linspace(0, 1, 200)
    X, y = np.column_stack([first, (first > 0.5) * 1.0]), first > 0.5
    for order in ([0, 1], [1, 0]):
        problem = problem_of(X[:, order], y, bins=2, numeric=[order.index(0)])
        assert members("dmtrs", problem) == {order.index(1)}


def fuzzy_dependency(X, y, subset, wildcard=False):
    """By the definitions: Łukasiewicz's t-norm over the attributes, and his implicator."""
    similarity = np.ones((len(X), len(X)))
    for cells in X.T[list(subset)]:
        gaps = np.isnan(cells)
        on_one = np.maximum(0, 1 - abs(cells[:, None] - cells) / (np.nanstd(cells) or 1))
        on_one = np.where(gaps[:, None] | gaps, wildcard | (gaps[:, None] & gaps), on_one)
        similarity = np.maximum(0, similarity + on_one - 1)
    return np.minimum(1, 1 - similarity + (y[:, None] == y)).min(axis=1).sum()


def forward_selection(width, measure):
    chosen, full = [], measure(range(width))
    while measure(chosen) < full - 1e-9:
        others = [a for a in range(width) if a not in chosen]
        chosen.append(max(others, key=lambda a: round(measure([*chosen, a]), 8)))
    return tuple(sorted(chosen))


def measurements(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(25, 90), 9)) * rng.choice([0.1, 1, 100], 9)
    y = (X[:, 2] / X[:, 2].std() + rng.normal(size=len(X)) / 2).round().clip(-1, 1)
    return np.where(rng.random(X.shape) < 0.05 * (seed % 2), np.nan, X), y


@pytest.mark.parametrize("missing", ["category", "wildcard"])
@pytest.mark.parametrize("seed", range(8))
def test_frfs_is_quickreduct_on_the_fuzzy_dependency(seed, missing):
    X, y = measurements(seed)
    measure = partial(fuzzy_dependency, X, y, wildcard=missing == "wildcard")
    assert find_reduct(X, y, method="frfs", missing=missing).indices == forward_selection(9, measure)
    for options in ({"method": Frfs(prune=True)}, {"method": Frfs(prune=True), "max_evaluations": 25}):
        assert_reduct(set(find_reduct(X, y, missing=missing, **options).indices), 9, measure)


def neighbourhood_dependency(X, y, subset, radius):
    cells = X[:, list(subset)]
    neighbours = (abs(cells[:, None] - cells) <= radius * cells.std(axis=0)).all(axis=2)
    return np.count_nonzero(~(neighbours & (y[:, None] != y)).any(axis=1))


@pytest.mark.parametrize("seed", range(0, 12, 2))
def test_nrs_is_forward_selection_by_neighbourhoods(seed):
    X, y = measurements(seed)
    for radius, options in (0.25, {}), (0.6, {"radius": 0.6}):
        measure = partial(neighbourhood_dependency, X, y, radius=radius)
        assert find_reduct(X, y, method="nrs", **options).indices == forward_selection(9, measure)
        assert_reduct(set(find_reduct(X, y, method=Nrs(prune=True), **options).indices), 9, measure)


def test_compare_sets_nrs_beside_the_minimum_under_its_radius():
    X, y = measurements(0)
    measure = partial(neighbourhood_dependency, X, y, radius=0.6)
    subsets = (subset for size in range(10) for subset in combinations(range(9), size))
    shortest = next(subset for subset in subsets if measure(subset) == measure(range(9)))
    study = compare((X, y), ["nrs", "exact"], radius=0.6, runs=1, folds=2, classifiers="cart", n_jobs=1)
    nrs, exact = study.tables["lengths"].rows
    assert nrs["shortest"] >= nrs["minimum"] == exact["shortest"] == len(shortest)
    assert min(run["length"] for run in study.runs) > 2  # Bins, or equality, would need fewer in a fold.


@pytest.mark.parametrize("method", ["frfs", "nrs"])
def test_without_pruning_a_stopped_search_gives_what_it_has(method):
    X, y = measurements(0)
    stopped = find_reduct(X, y, method=method, max_evaluations=17)
    assert (stopped.stop_reason, stopped.evaluations, len(stopped.indices)) == ("max_evaluations", 17, 2)
    assert set(stopped.indices) < set(find_reduct(X, y, method=method).indices)
    assert not find_reduct(X, y, method=method, time_limit=0).optimal


def pruning(method):
    return {"frfs": Frfs(prune=True), "nrs": Nrs(prune=True)}.get(method, method)


@pytest.mark.parametrize("method", OWN_CRITERION)
class TestAll:
    X = np.random.default_rng(0).integers(0, 2, (200, 12))
    y = X[:, 3] & X[:, 7]

    def test_the_outcome_names_its_criterion(self, method):
        outcome = solve(method, problem_of(self.X, self.y), Meter(Budget()))
        assert outcome.criterion == import_module(f"reducts.published.{method}").CRITERION != "positive"
        assert np.flatnonzero(outcome.subset).tolist() == [3, 7]
        assert outcome.lower_bound == 0

    def test_required_attributes_stay(self, method):
        problem = replace(problem_of(self.X, self.y), required=np.arange(12) == 0)
        assert members(method, problem) == {0, 3, 7}

    def test_pruning_counts_towards_the_limit(self, method):
        meter = Meter(Budget(max_evaluations=30))
        assert solve(pruning(method), problem_of(self.X, self.y), meter).stop_reason == "max_evaluations"
        assert 0 < meter.evaluations <= 30

    def test_ctrl_c_leaves_a_valid_subset(self, method, monkeypatch):
        def interrupt(*_):
            raise KeyboardInterrupt

        monkeypatch.setattr(forward, "_limit_met", interrupt)
        problem = problem_of(self.X, self.y)
        outcome = solve(pruning(method), problem, Meter(Budget()))
        assert outcome.stop_reason == "interrupted"
        assert problem.rows.is_valid(outcome.subset)
