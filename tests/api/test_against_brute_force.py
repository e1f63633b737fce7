"""Every question, alone and combined, on small random tables."""

from fractions import Fraction

import brute
import numpy as np
import paces
import pytest

import reducts

CRITERIA = ["positive", "generalized", "distribution"]


def positions(names):
    return tuple(int(name[1:]) for name in names)


def names(subset):
    return [f"x{a}" for a in subset]


@pytest.fixture(params=["as tuned", "starved"])
def pace(request, monkeypatch):
    """Starved of conflicts and effort, a small table takes the paths of a hard one."""
    if request.param == "starved":
        paces.starve(monkeypatch)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_minimum_core_and_listing(criterion, pace):
    for seed in range(80):
        X, y = brute.random_table(seed)
        expected, options = brute.reducts(X, y, criterion), {"as_is": True, "criterion": criterion}
        best = reducts.find_reduct(X, y, **options)
        assert best.indices in expected and best.is_reduct and best.optimal
        assert len(best.indices) == best.lower_bound == len(expected[0])
        assert positions(best.core) == brute.core(X, y, criterion)
        assert best.rows - best.contradicted == brute.positive(X, y, best.indices)

        greedy = reducts.find_reduct(X, y, method="greedy", **options)
        assert greedy.indices in expected and greedy.lower_bound <= len(expected[0])
        assert greedy.optimal == (greedy.lower_bound == len(greedy.indices))

        for bounds, most in [({}, 99), ({"shortest_only": True}, len(expected[0])), ({"max_size": 3}, 3)]:
            stream = reducts.all_reducts(X, y, **options, **bounds)
            assert sorted(map(positions, stream)) == sorted(r for r in expected if len(r) <= most)
            assert stream.complete
        counted = reducts.count_reducts(X, y, **options)
        assert counted.count == len(expected) == sum(counted.by_length.values())
        assert counted.shares["x0"] == sum(0 in reduct for reduct in expected) / len(expected)


@pytest.mark.parametrize("width", [64, 65, 128, 129, 200])
def test_across_word_boundaries(width, pace):
    for seed in range(12):
        X, y = brute.random_table(seed)
        wide, places = brute.spread(X, width, seed)
        expected = [tuple(places[list(reduct)]) for reduct in brute.reducts(X, y)]
        best = reducts.find_reduct(wide, y, as_is=True)
        assert best.indices in expected and best.lower_bound == len(best.indices) == len(expected[0])
        assert sorted(map(positions, reducts.all_reducts(wide, y, as_is=True))) == sorted(expected)


def test_the_search_itself_spans_several_words(pace):
    """Random columns, so that none can be simplified away."""
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(0, 4, (24, 140)), rng.integers(0, 2, 24)
        opposed = (X[:, None] != X)[y[:, None] != y]
        pairs = {(a, b) for a in range(140) for b in range(a) if (opposed[:, a] | opposed[:, b]).all()}
        best = reducts.find_reduct(X, y, as_is=True)
        assert (
            best.optimal and len(best.indices) == (2 if pairs else 3) and brute.is_reduct(X, y, best.indices)
        )
        assert {positions(r)[::-1] for r in reducts.all_reducts(X, y, as_is=True, max_size=2)} == pairs


def test_costs_with_required_columns(pace):
    for seed in range(100):
        X, y = brute.random_table(seed)
        rng, criterion = np.random.default_rng(seed), CRITERIA[seed % 3]
        prices = rng.integers(0, 40, X.shape[1]) * (rng.random(X.shape[1]) < 0.9)
        required = set(np.flatnonzero(rng.random(X.shape[1]) < 0.15))
        costs = {f"x{a}": price / 10 for a, price in enumerate(prices)}
        allowed = [s for s in brute.valid_subsets(X, y, criterion) if required <= set(s)]
        options = {"as_is": True, "criterion": criterion, "require": names(required)}
        best = reducts.find_reduct(X, y, costs=costs, **options)
        assert (
            best.cost == best.lower_bound == min(prices[list(s)].sum() for s in allowed) / 10 and best.optimal
        )
        minimal = [s for s in allowed if not any(set(other) < set(s) for other in allowed)]
        assert best.indices in minimal and best.is_reduct == brute.is_reduct(X, y, best.indices, criterion)
        assert sorted(map(positions, reducts.all_reducts(X, y, **options))) == sorted(minimal)


def test_groups_are_priced_once(pace):
    for seed in range(60):
        X, y = brute.random_table(seed)
        rng = np.random.default_rng(seed)
        owners = rng.integers(0, 5, X.shape[1])
        groups = {f"g{owner}": np.flatnonzero(owners == owner) for owner in set(owners)}
        costs = {name: int(rng.integers(1, 9)) for name in groups}
        options = {"as_is": True, "groups": {name: names(members) for name, members in groups.items()}}
        bought = [set(owners[list(subset)]) for subset in brute.valid_subsets(X, y)]
        fewest, cheapest = (
            reducts.find_reduct(X, y, **options),
            reducts.find_reduct(X, y, costs=costs, **options),
        )
        assert fewest.optimal and fewest.cost == min(map(len, bought))
        assert cheapest.optimal and cheapest.cost == min(sum(costs[f"g{o}"] for o in some) for some in bought)
        assert fewest.indices == tuple(np.flatnonzero(np.isin(owners, owners[list(fewest.indices)])))
        assert fewest.is_reduct == brute.is_reduct(X, y, fewest.indices)
        minimal = {frozenset(some) for some in bought if not any(other < some for other in bought)}
        assert reducts.count_reducts(X, y, **options).count == len(minimal)


def test_approximate_subsets():
    for seed in range(70):
        X, y = brute.random_table(seed)
        rng, width = np.random.default_rng(seed), X.shape[1]
        required = {0} if seed % 4 == 0 else set()
        kept = {s: brute.positive(X, y, s) for s in brute.subsets(width) if required <= set(s)}
        full, options = max(kept.values()), {"as_is": True, "require": names(required)}
        best = [max([k for s, k in kept.items() if len(s) <= size], default=0) for size in range(width + 1)]

        points = reducts.tradeoff(X, y, **options).points
        assert points[-1].positive_rows == full
        for point in points:
            assert (
                point.proven and point.positive_rows == best[point.size] == kept[positions(point.attributes)]
            )
            assert point.is_reduct == brute.is_reduct(X, y, positions(point.attributes))

        size = int(rng.integers(1, width + 1))
        capped = reducts.find_reduct(X, y, max_size=size, **options)
        assert capped.optimal and kept[capped.indices] == best[size] == round(capped.dependency * len(y))
        assert len(capped.indices) == min(len(s) for s in kept if kept[s] == best[size])
        assert capped.is_reduct == brute.is_reduct(X, y, capped.indices)

        epsilon, prices = rng.choice(["0", "0.1", "0.25", "0.5", "1"]), rng.integers(0, 20, width)
        enough = [s for s in kept if kept[s] >= (1 - Fraction(epsilon)) * full]
        short = reducts.find_reduct(X, y, epsilon=float(epsilon), **options)
        assert short.optimal and short.indices in enough and len(short.indices) == len(enough[0])
        costs = dict(zip(names(range(width)), prices, strict=True))
        cheap = reducts.find_reduct(X, y, epsilon=float(epsilon), costs=costs, **options)
        assert (
            cheap.optimal
            and cheap.indices in enough
            and cheap.cost == min(prices[list(s)].sum() for s in enough)
        )


@pytest.mark.parametrize("criterion", CRITERIA)
def test_check_explains_its_verdict(criterion):
    for seed in range(50):
        X, y = brute.random_table(seed)
        everything = range(X.shape[1])
        drawn = tuple(np.flatnonzero(np.random.default_rng(seed).random(X.shape[1]) < 0.7))
        for subset in (drawn, brute.reducts(X, y, criterion)[-1]):
            verdict = reducts.check_reduct(X, y, names(subset), as_is=True, criterion=criterion)
            assert bool(verdict) == brute.is_reduct(X, y, subset, criterion)
            assert verdict.is_valid == brute.is_valid(X, y, subset, criterion) == (verdict.confused is None)
            if verdict.confused:
                one, other = X[list(verdict.confused)]
                assert (one == other)[list(subset)].all() and (one != other).any()
            for member, role in zip(subset, verdict.roles, strict=verdict.is_valid):
                rest = set(subset) - {member}
                assert role.significance == (brute.positive(X, y, subset) - brute.positive(X, y, rest)) / len(
                    y
                )
                assert (role.name in verdict.redundant) == brute.is_valid(X, y, rest, criterion)
                if role.separates:
                    one, other = X[list(role.separates)]
                    assert [a for a in subset if one[a] != other[a]] == [member]
                    swaps = [
                        a for a in everything if a != member and brute.is_valid(X, y, rest | {a}, criterion)
                    ]
                    assert list(role.substitutes) == names(swaps)


def test_approximations_and_the_matrix():
    for seed in range(40):
        X, y = brute.random_table(seed)
        subset = range(0, X.shape[1], 2)
        regions, seen = reducts.approximations(X, y, names(subset), as_is=True), brute.outcomes(X, y, subset)
        for decision in set(y.tolist()):
            assert regions.lower[decision] == tuple(i for i, s in enumerate(seen) if set(s) == {decision})
            assert regions.upper[decision] == tuple(i for i, s in enumerate(seen) if decision in s)
            assert regions.negative(decision) == tuple(i for i, s in enumerate(seen) if decision not in s)
        assert regions.boundary == tuple(sorted(row for block in regions.contradicting for row in block))
        assert regions.boundary == tuple(i for i, s in enumerate(seen) if len(s) > 1)
        cells = [set(positions(cell)) for cell in reducts.discernibility_matrix(X, y, as_is=True).values()]
        hitting = [s for s in brute.subsets(X.shape[1]) if all(cell & set(s) for cell in cells)]
        assert hitting == brute.valid_subsets(X, y)


def test_keys_of_a_table_without_a_decision():
    for seed in range(30):
        X, _ = brute.random_table(seed)
        keys = brute.reducts(X, np.unique(X, axis=0, return_inverse=True)[1].ravel())
        assert len(reducts.find_reduct(X, no_target=True).indices) == len(keys[0])
        assert sorted(map(positions, reducts.all_reducts(X, no_target=True))) == sorted(keys)
