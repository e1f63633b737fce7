"""Proofs with prices over the whole allowed range, against an integer programme that shares no code."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import reducts
from reducts.exact import solver


def table_of(sets):
    """A table whose conflicts are the given sets: each is a row of its own against a row of zeros."""
    return np.vstack([np.zeros_like(sets[:1]), sets]).astype(np.uint8), np.arange(len(sets) + 1).clip(max=1)


def random_graph(rng, vertices, edges):
    return rng.random((edges, vertices)).argsort(axis=1) < 2


def least_cost(sets, tiers):
    """Minimise each tier of small prices in turn, the weightiest first, so that no tolerance matters."""
    constraints, totals = [LinearConstraint(sets, lb=1)], []
    for prices in tiers:
        solved = milp(
            prices, constraints=constraints, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}
        )
        totals.append(round(solved.fun))
        constraints.append(LinearConstraint(prices, ub=totals[-1]))
    return totals


@pytest.fixture
def by_highs(monkeypatch):
    monkeypatch.setattr(solver, "_TREE_TRIAL", 0)
    monkeypatch.setattr(solver, "_DEEP", 1)
    monkeypatch.setattr(solver, "DEFAULT_EFFORT", 2_000_000_000)


@pytest.mark.parametrize("dear", [10**3, 10**6, 10**9, 3 * 10**12])
@pytest.mark.parametrize("share", [0.02, 0.5])
def test_no_false_proof_at_any_scale_of_prices(by_highs, dear, share):
    rng = np.random.default_rng(dear)
    sets = random_graph(rng, 60, 140)
    large, small = rng.integers(1, 4, 60) * (rng.random(60) < share), rng.integers(1, 4, 60)
    many, few = least_cost(sets, [large, small])
    best = reducts.find_reduct(*table_of(sets), costs=(dear * large + small).tolist(), as_is=True)
    assert best.lower_bound <= dear * many + few <= best.cost
    assert best.optimal == (best.lower_bound == best.cost)


@pytest.mark.parametrize("seed", range(2))
def test_one_huge_price_hides_none_of_the_small_ones(by_highs, seed):
    rng = np.random.default_rng(seed)
    sets, small, large = random_graph(rng, 200, 480), rng.integers(1, 4, 200), np.arange(200) == 0
    small[0] = 0
    _, least = least_cost(sets, [large, small])
    best = reducts.find_reduct(*table_of(sets), costs=(9e12 * large + small).tolist(), as_is=True)
    assert best.lower_bound <= least <= best.cost
