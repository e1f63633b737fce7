import brute
import numpy as np
import pytest

from reducts import find_reduct
from reducts.analysis import survey as module
from reducts.analysis.survey import MOST_SHOWN, survey
from reducts.options.reading import Reading
from reducts.tables.loading import load


def surveyed(X, y, **options):
    table = load(X, y, Reading(as_is=True))
    result = find_reduct(table, **options)
    return result, survey(table, result)


def positions(names):
    return tuple(int(name[1:]) for name in names)


def noise(rows, width):
    rng = np.random.default_rng(0)
    return rng.integers(0, 2, (rows, width)), rng.integers(0, 2, rows)


@pytest.mark.parametrize("criterion", ["positive", "distribution"])
@pytest.mark.parametrize("seed", range(30))
def test_alternatives_are_reducts_and_complete_only_if_they_are_all(seed, criterion):
    X, y = brute.random_table(seed)
    result, found = surveyed(X, y, criterion=criterion, method=("exact", "greedy")[seed % 2])
    others = {tuple(reduct) for reduct in brute.reducts(X, y, criterion)} - {result.indices}
    if not result.attributes:
        assert (found.alternatives, found.curve, others) == (None, None, set())
        return
    shown = set(map(positions, found.alternatives.costs))
    assert shown <= others
    assert len(shown) == min(len(others), MOST_SHOWN)
    assert found.alternatives.complete == (shown == others)
    assert (found.curve is None) == (criterion != "positive")


@pytest.mark.parametrize("options", [{}, {"epsilon": 0.3}, {"max_size": 2}, {"require": ["x0"]}])
@pytest.mark.parametrize("seed", range(15))
def test_curve_roles_and_contradictions_match_brute_force(seed, options):
    X, y = brute.random_table(seed)
    result, found = surveyed(X, y, **options)
    allowed = [s for s in brute.subsets(X.shape[1]) if "require" not in options or 0 in s]
    for point in found.curve.points if found.curve else ():
        assert point.proven
        assert point.positive_rows == max(brute.positive(X, y, s) for s in allowed if len(s) <= point.size)
    kept = brute.positive(X, y, result.indices)
    assert tuple(found.roles) == result.attributes
    for member, role in zip(result.indices, found.roles.values(), strict=True):
        without = [a for a in result.indices if a != member]
        assert role.significance == pytest.approx((kept - brute.positive(X, y, without)) / len(y))
    mixed = [row for row in range(len(y)) if len(set(y[(X[row] == X).all(axis=1)])) > 1]
    assert list(found.contradicted) == mixed
    for group in found.contradictions:
        assert len(np.unique(X[list(group.rows)], axis=0)) == 1
        assert group.decisions == dict(zip(*np.unique_counts(y[list(group.rows)]), strict=True))


def test_alternatives_honour_required_columns_groups_and_costs():
    X, y = brute.xor_table()
    X = np.column_stack([X, X[:, 0], X[:, 1]])
    costs = {"x0": 1, "x1": 1, "x2": 1, "pair": 5}
    result, found = surveyed(X, y, require=["x2"], groups={"pair": ["x3", "x4"]}, costs=costs)
    assert result.attributes == ("x0", "x1", "x2")
    assert found.alternatives.costs == {("x2", "x3", "x4"): 6}
    assert found.curve is None


def test_a_hard_table_is_cut_short_by_effort_and_so_always_alike(monkeypatch):
    monkeypatch.setattr(module, "_EFFORT", 20_000_000)
    monkeypatch.setattr(module, "_SECONDS", 1e9)
    X, y = noise(400, 60)
    (_, found), (_, again) = (surveyed(X, y, max_evaluations=20_000) for _ in range(2))
    assert found.curve.stop_reason == "effort"
    assert not found.alternatives.complete
    assert (found.curve.points, found.alternatives) == (again.curve.points, again.alternatives)


def test_repairs_give_reducts_where_listing_gives_none(monkeypatch):
    monkeypatch.setattr(module, "_MOST_CANDIDATES", 0)
    X, y = noise(100, 30)
    _, found = surveyed(X, y, method="greedy")
    assert found.alternatives.cut_short
    assert found.alternatives.costs
    assert all(brute.is_reduct(X, y, positions(names)) for names in found.alternatives.costs)
