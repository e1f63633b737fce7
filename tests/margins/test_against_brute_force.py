"""Each option, alone and combined, against all subsets of small tables."""

import numpy as np
import pytest
from brute_margins import Case

from reducts import all_reducts, check_reduct, find_reduct, tradeoff
from reducts.exact import curve
from reducts.relations.tolerance import neighbours

KINDS = [
    {},
    {"tolerance": True},
    {"wildcards": True},
    {"tolerance": True, "wildcards": True},
    {"tolerance": True, "outcome": True},
]


@pytest.fixture(autouse=True)
def large_table_paths(request, monkeypatch):
    """Every other seed takes the ways that are meant for large tables."""
    if request.node.callspec.params["seed"] % 2:
        monkeypatch.setattr(neighbours, "_TILE", 6)
        monkeypatch.setattr(neighbours, "_MOST_TABULATED", 20)
        monkeypatch.setattr(neighbours, "_FIRST_SAMPLE", 4)
        monkeypatch.setattr(curve, "_WORTH_A_REFINER", 0)


def names(columns):
    return tuple(f"x{a}" for a in columns)


def without(options, *unwanted):
    return {name: value for name, value in options.items() if name not in unwanted}


@pytest.mark.parametrize("seed", range(150))
def test_the_cheapest_set_with_a_distance_is_found_and_proven(seed):
    case, distance = Case(seed, **KINDS[seed % 5]).constrain(), 1 + seed % 3
    valid = [chosen for chosen in case.choices() if case.protects(chosen, distance)]
    best = find_reduct(case.X, case.y, min_distance=distance, **case.options)
    assert best.optimal and best.cost == best.lower_bound == min(map(case.cost, valid))
    assert best.indices in {case.columns(chosen) for chosen in valid if case.cost(chosen) == best.cost}
    assert round(best.full_dependency * best.rows) == case.decided.sum()

    short = np.triu(case.pairs & (case.distances(range(len(case.units))) < distance))
    assert best.unprotected == short.sum() and bool(best.unprotected_pairs) == short.any()
    assert all(short[pair] for pair in best.unprotected_pairs)
    greedy = find_reduct(case.X, case.y, min_distance=distance, method="greedy", **case.options)
    assert greedy.indices in set(map(case.columns, valid)) and greedy.lower_bound <= best.cost


@pytest.mark.parametrize("seed", range(60))
def test_the_listing_has_every_minimal_set_with_a_distance(seed):
    case, distance = Case(seed, **KINDS[seed % 5], most_rows=12).constrain(costs=False), 1 + seed % 3
    valid = [chosen for chosen in case.choices() if case.protects(chosen, distance)]
    minimal = [chosen for chosen in valid if not any(other < chosen for other in valid)]
    options = {"min_distance": distance, **case.options}
    assert sorted(all_reducts(case.X, case.y, **options)) == sorted(names(case.columns(m)) for m in minimal)
    shortest = [names(case.columns(m)) for m in minimal if len(m) == len(minimal[0])]
    assert sorted(all_reducts(case.X, case.y, shortest_only=True, **options)) == sorted(shortest)


@pytest.mark.parametrize("seed", range(60))
def test_a_check_of_the_distance_names_what_is_lacking_or_spare(seed):
    case, distance = Case(seed, **KINDS[seed % 5], most_rows=10).constrain(costs=False), 1 + seed % 3
    units, options = case.unit_names(), without(case.options, "require")
    for chosen in case.choices()[-8:]:
        check = check_reduct(case.X, case.y, [units[u] for u in chosen], min_distance=distance, **options)
        assert check.is_valid == case.protects(chosen, distance)
        if check.is_valid:
            spare = {units[u] for u in chosen if case.protects(chosen - {u}, distance)}
            assert set(check.redundant) == spare and bool(check) == (not spare)
        else:
            most = min(distance, case.distances(range(len(units)))[check.confused])
            assert case.pairs[check.confused] and case.distances(chosen)[check.confused] < most


def errors_by_choice(case, weights):
    errors = {}
    for chosen in case.choices():
        errors[frozenset(chosen)] = sum(weights[case.wrong(case.columns(chosen), weights)])
    return errors, errors[frozenset(range(len(case.units)))]


@pytest.mark.parametrize("seed", range(70))
def test_the_cheapest_set_within_the_errors_is_found_and_proven(seed):
    case, allowed = Case(seed, **KINDS[seed // 2 % 7 % 4], most_rows=20).constrain(), seed % 3
    weights = case.weigh()
    errors, full = errors_by_choice(case, weights)
    best = find_reduct(case.X, case.y, max_errors=allowed, **case.options)
    assert best.optimal and best.cost == min(case.cost(c) for c in errors if errors[c] <= full + allowed)
    wrong = case.wrong(best.indices, weights)
    assert best.errors == tuple(np.flatnonzero(wrong)) and sum(weights[wrong]) <= full + allowed
    assert (best.error_weight, best.full_error_weight) == pytest.approx((sum(weights[wrong]), full), abs=1e-5)

    units, options = case.unit_names(), without(case.options, "require", "costs")
    for chosen in list(errors)[::9]:
        check = check_reduct(case.X, case.y, [units[u] for u in chosen], max_errors=allowed, **options)
        assert check.is_valid == (errors[chosen] <= full + allowed)


@pytest.mark.parametrize("seed", range(50))
def test_the_curve_of_errors_is_the_best_at_each_size_or_cost(seed):
    case = Case(seed, **KINDS[seed // 2 % 7 % 4], most_rows=20).constrain()
    errors, full = errors_by_choice(case, case.weigh())
    curve = tradeoff(case.X, case.y, errors=True, **case.options)
    assert curve.stop_reason == "proven" and curve.points[-1].errors <= full + 1e-5

    def fewest(limit):
        return min((errors[c] for c in errors if case.cost(c) <= limit), default=np.inf)

    limits = [point.cost if curve.by_cost else point.size for point in curve.points]
    assert [point.errors for point in curve.points] == pytest.approx(list(map(fewest, limits)), abs=1e-5)
    steps = {cost for cost in range(1, int(limits[-1]) + 1) if fewest(cost) < fewest(cost - 1)}
    assert steps <= set(limits)
    if not curve.by_cost:
        capped = find_reduct(case.X, case.y, max_errors=0, max_size=1, **case.options)
        assert capped.optimal and capped.within_errors == (fewest(1) <= full)
        assert capped.within_errors or capped.error_weight == pytest.approx(fewest(1), abs=1e-5)


@pytest.mark.parametrize("seed", range(50))
def test_the_curve_of_decided_rows_is_the_best_at_each_size_or_cost(seed):
    case = Case(seed, **KINDS[seed // 2 % 8 % 5]).constrain()
    decided = [(case.cost(chosen), case.decided_by(case.columns(chosen)).sum()) for chosen in case.choices()]
    curve = tradeoff(case.X, case.y, **case.options)
    assert curve.stop_reason == "proven" and curve.points[-1].positive_rows == case.decided.sum()
    for point in curve.points:
        limit = point.cost if curve.by_cost else point.size
        assert point.positive_rows == max(kept for cost, kept in decided if cost <= limit)
    best = find_reduct(case.X, case.y, epsilon=0.25, **case.options)
    assert best.optimal and best.cost == min(c for c, kept in decided if 4 * kept >= 3 * case.decided.sum())
