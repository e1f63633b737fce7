"""Whole searches, against an integer programme that shares no code with them."""

from contextlib import closing
from functools import cache

import numpy as np
import paces
import pytest
from scipy.linalg import block_diag
from set_systems import least_costs, random_sets, table_of

import reducts
from reducts.exact import effort, greedy, solver
from reducts.exact.curve import ParetoFront
from reducts.exact.portfolio import Portfolio
from reducts.exact.stages import cutting_planes, multicover
from reducts.exact.stages.components import Components
from reducts.exact.stages.cutting_planes import IntegerProgramme
from reducts.exact.state import Report, state_of_sets
from reducts.relations import working
from reducts.relations.bits import to_bits

ENDLESS = 1 << 60


@cache
def priced_sets(dear, share):
    """Two components, with small prices and a share of large ones. Also gives the least cost."""
    rng = np.random.default_rng(dear)
    sets = block_diag(random_sets(rng, 70, 32, 2), random_sets(rng, 60, 40, 4))
    large, small = rng.integers(1, 4, 72) * (rng.random(72) < share), rng.integers(1, 4, 72)
    many, few = least_costs(sets, [large, small])
    return sets, (dear * large + small).tolist(), dear * many + few


@pytest.mark.parametrize(
    "stage", ["Branching", "ConstraintGeneration", "Lagrangian", "Components", "CuttingPlanes"]
)
@pytest.mark.parametrize("dear", [10**3, 10**6, 10**9, 3 * 10**12])
@pytest.mark.parametrize("share", [0.03, 0.6])
def test_each_stage_proves_the_least_cost_at_any_scale_of_prices(monkeypatch, stage, dear, share):
    paces.favour(monkeypatch, stage)
    sets, costs, least = priced_sets(dear, share)
    best = reducts.find_reduct(*table_of(sets), costs=costs, as_is=True)
    assert best.optimal and best.cost == best.lower_bound == least
    assert sets[:, best.indices].any(axis=1).all()


@pytest.mark.parametrize("stage", paces.STAGES)
def test_each_stage_learns_the_conflicts_that_it_lacks(monkeypatch, stage):
    paces.starve(monkeypatch)
    paces.favour(monkeypatch, stage)
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X, y, costs = rng.integers(0, 2, (22, 24)), rng.integers(0, 9, 22), rng.integers(1, 2 + seed, 24)
        (least,) = least_costs((X[:, None] != X)[y[:, None] < y], [costs])
        best = reducts.find_reduct(X, y, costs=costs.tolist(), as_is=True)
        assert best.optimal and best.cost == least and reducts.check_reduct(X, y, best.attributes, as_is=True)


@pytest.mark.parametrize("huge", [10**5, 10**8, 9 * 10**12])
@pytest.mark.parametrize("is_needed", [False, True])
def test_a_huge_price_hides_no_small_one_from_highs(huge, is_needed):
    rng = np.random.default_rng(0)
    sets, costs, is_huge = random_sets(rng, 190, 80, 2), rng.integers(1, 4, 80), np.arange(80) == 0
    sets[0] = is_huge if is_needed else sets[0]
    many, few = least_costs(sets, [is_huge, costs * ~is_huge])
    costs[0], start = huge, ~is_huge | is_needed
    programme = IntegerProgramme(to_bits(sets), costs, int(costs @ start), start)
    bound = programme.advance(1 << 50).bound
    assert programme.is_finished and 0.9999 * (huge * many + few) <= bound <= huge * many + few


def test_an_option_that_highs_refuses_is_an_error(monkeypatch):
    monkeypatch.setattr(cutting_planes, "_SETTINGS", {"mip_no_such_option": 1})
    with pytest.raises(RuntimeError, match="refused the option mip_no_such_option"):
        IntegerProgramme(to_bits(np.eye(2, dtype=bool)), np.ones(2, np.int64), 2)


@pytest.mark.parametrize("min_distance", [1, 2])
def test_a_bound_above_the_cost_is_an_error_and_no_answer(monkeypatch, min_distance):
    monkeypatch.setattr(greedy, "_cost_and_bound", lambda costs, reduct, certain: (costs @ reduct, 99))
    X, y = table_of(random_sets(np.random.default_rng(0), 40, 20, 3))
    with pytest.raises(RuntimeError, match="internal error: the bound 99"):
        reducts.find_reduct(X, y, as_is=True, min_distance=min_distance)


def test_a_bound_above_the_cost_is_an_error_on_a_working_set(monkeypatch):
    monkeypatch.setattr(greedy, "_cost_and_bound", lambda costs, reduct, certain: (costs @ reduct, 99))
    monkeypatch.setattr(working, "MOST_ROWS", 100)
    X = np.random.default_rng(0).integers(0, 4, (1000, 8))
    with pytest.raises(RuntimeError, match="internal error: the bound 99"):
        reducts.find_reduct(X, X[:, 0] ^ X[:, 1], as_is=True)


def test_a_bound_above_the_cost_is_an_error_for_an_approximate_subset(monkeypatch):
    """A faulty search rules out sizes up to 2, and only then finds the one column that is enough."""
    honest = ParetoFront.exhaust
    for heuristic in ("grow", "eliminate", "polish"):
        monkeypatch.setattr(ParetoFront, heuristic, lambda *given: None)
    monkeypatch.setattr(
        ParetoFront, "exhaust", lambda front, limit, wanted: limit > 2 and honest(front, 1, wanted)
    )
    X, y = table_of(np.eye(6, dtype=bool))
    with pytest.raises(RuntimeError, match="internal error: the bound 3 is above the cost 1"):
        reducts.find_reduct(X, y, as_is=True, epsilon=0.9)


def test_a_tree_that_loses_tasks_to_the_time_limit_claims_no_bound(monkeypatch):
    """Time runs out after the first of a round's tasks, which has emptied its own part of the stack."""
    paces.favour(monkeypatch, "Branching")
    sets = random_sets(np.random.default_rng(0), 300, 40, 5)
    search = state_of_sets(sets, np.ones(40, np.int64), seed=0, seconds_left=lambda: np.inf)
    monkeypatch.setattr(effort, "MOST_SLOT", 1)
    with closing(Portfolio(search)) as portfolio:
        portfolio.advance(ENDLESS, n_jobs=1)
        tree = portfolio._tree
        while len(tree.nodes) < 2:
            portfolio.advance(ENDLESS, n_jobs=1)
        bound, nodes, begun = search.bound, tree.nodes, []

        def finds_nothing(nodes, effort, quota):
            begun.append(nodes)
            return Report(nodes=nodes[:0])

        monkeypatch.setattr(tree, "descend", finds_nothing)
        search.seconds_left = lambda: 0 if begun else 1
        portfolio.advance(ENDLESS, n_jobs=1)
    assert len(begun) == 1 and len(begun[0]) < len(nodes)
    assert search.bound == bound and np.array_equal(tree.nodes, nodes)


@pytest.mark.parametrize("size", [3, 60])
def test_a_seed_gives_one_search_on_any_number_of_threads(monkeypatch, size):
    monkeypatch.setattr(solver, "DEFAULT_EFFORT", 700_000_000)
    X, y = table_of(random_sets(np.random.default_rng(0), 600, 300, size))
    results = [reducts.find_reduct(X, y, as_is=True, n_jobs=n_jobs) for n_jobs in (1, 2, 5)]
    assert results[0].stop_reason == "effort" and results[0] == results[1] == results[2]


def test_a_distance_gets_the_other_stages_when_its_own_runs_out_of_effort(monkeypatch):
    monkeypatch.setattr(solver, "DEFAULT_EFFORT", 600_000_000)
    sets = random_sets(np.random.default_rng(0), 300, 150, 8)
    best = reducts.find_reduct(*table_of(sets), as_is=True, min_distance=2)
    monkeypatch.setattr(solver, "_MULTICOVER_SHARE", 1)
    alone = reducts.find_reduct(*table_of(sets), as_is=True, min_distance=2)
    assert best.stop_reason == "effort" and (sets[:, best.indices].sum(axis=1) >= 2).all()
    assert best.lower_bound < best.cost < alone.cost


def test_a_distance_keeps_a_solution_that_highs_has_not_proven_yet(monkeypatch):
    """HiGHS gets every conflict at once, and is interrupted as soon as the answer improves."""
    for name, value in {"_LARGE_POOL": 0, "_LEAST_ADDED": 1000}.items():
        monkeypatch.setattr(multicover, name, value)
    sets, finished = random_sets(np.random.default_rng(0), 200, 80, 6), []
    first = reducts.find_reduct(*table_of(sets), as_is=True, min_distance=2, method="greedy")
    advance = IntegerProgramme.advance

    def watched(programme, effort):
        advanced = advance(programme, effort)
        finished.append(programme.is_finished)
        return advanced

    def interrupt(progress):
        if progress.best < first.cost:
            raise KeyboardInterrupt

    monkeypatch.setattr(IntegerProgramme, "advance", watched)
    with pytest.raises(reducts.Interrupted) as caught:
        reducts.find_reduct(*table_of(sets), as_is=True, min_distance=2, progress=interrupt)
    best = caught.value.result
    assert finished and not any(finished)
    assert best.cost < first.cost and (sets[:, best.indices].sum(axis=1) >= 2).all()


def test_separate_subsystems_are_proven_one_by_one(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = table_of(block_diag(*(random_sets(rng, 150, 30, 5) for _ in range(8))))
    monkeypatch.setattr(solver, "DEFAULT_EFFORT", 600_000_000)
    assert reducts.find_reduct(X, y, as_is=True).optimal
    monkeypatch.setattr(Components, "entry_effort", lambda stage: None)
    assert not reducts.find_reduct(X, y, as_is=True).optimal


def test_highs_is_not_left_asleep_after_an_interrupt(monkeypatch):
    paces.favour(monkeypatch, "CuttingPlanes")
    runs, advance = [], IntegerProgramme.advance

    def interrupted(self, effort):
        runs.append(self)
        advance(self, 1)
        raise KeyboardInterrupt

    monkeypatch.setattr(IntegerProgramme, "advance", interrupted)
    with pytest.raises(reducts.Interrupted):
        reducts.find_reduct(*table_of(random_sets(np.random.default_rng(0), 600, 300, 3)), as_is=True)
    runs[0]._run.result(timeout=60)
    assert runs[0].is_finished


def test_close_rows_among_many_repeated_markers_are_proven_at_once():
    """Strains in clades: the few markers within each clade make the bound."""
    rng = np.random.default_rng(0)
    clades = [rng.integers(0, 2, (6, 9)) for _ in range(6)]
    X = np.hstack([block_diag(*clades), np.repeat(rng.integers(0, 2, (6, 40)), 6, axis=0)])
    y = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    (least,) = least_costs((X[:, None] != X)[y[:, None] < y], [np.ones(X.shape[1])])
    best = reducts.find_reduct(X[:, rng.permutation(50 * X.shape[1]) % X.shape[1]], y, as_is=True)
    assert best.optimal and best.cost == least
