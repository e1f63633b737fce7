"""Each hitting-set kernel by itself, against brute force. These also run with bounds checks."""

import brute
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components
from set_systems import hitting_sets, random_sets, small_problem, spread

from reducts.exact import branch
from reducts.exact.simplify import Simplified
from reducts.exact.stages import counting, relaxation, walks
from reducts.exact.stages.components import components
from reducts.exact.transversals import Transversals
from reducts.relations.bits import renumbered, smallest, to_bits, to_flags, transposed
from reducts.relations.equality.rows import Rows

ENDLESS = 1 << 60


def problems(count):
    for seed in range(count):
        sets, costs = small_problem(seed)
        yield spread(sets, costs, 63 + seed, seed) if seed % 3 == 0 else (sets, costs)


def first_found(explore, nodes, visits):
    """Explore in slices, and deal the stack out in another order between them."""
    while len(nodes):
        nodes, found, _, visited = explore(nodes, visits)
        assert visited <= visits
        if found:
            return nodes[-1, branch.CHOSEN]
        nodes = np.concatenate((nodes[1::2], nodes[::2]))
    return None


def relaxed(sets, costs):
    return relaxation.new_relaxation(to_bits(sets), costs, np.zeros(len(sets)), np.zeros(len(costs)))


def on_bits(sets, costs, limit):
    return lambda nodes, visits: branch.explore(to_bits(sets), costs, nodes, limit, ENDLESS, visits)


def on_relaxations(sets, costs, limit):
    return lambda nodes, visits: relaxation.explore(relaxed(sets, costs), nodes, limit, ENDLESS, visits)


@pytest.mark.parametrize("tree", [on_bits, on_relaxations])
@pytest.mark.parametrize("visits", [2, ENDLESS])
def test_a_tree_finds_a_hitting_set_at_the_least_cost_and_none_below(tree, visits):
    for sets, costs in problems(120):
        least, root = int((hitting_sets(sets) @ costs).min()), branch.root(len(costs))
        chosen = to_flags(first_found(tree(sets, costs, least), root, visits), len(costs))
        assert (sets @ chosen).all() and costs @ chosen == least
        assert first_found(tree(sets, costs, least - 1), root, visits) is None


def test_the_bit_tree_is_right_when_it_lists_only_some_conflicts():
    sets, costs = random_sets(np.random.default_rng(0), 1500, 14, 6), np.ones(14, np.int64)
    least = int(hitting_sets(sets).sum(axis=1).min())
    assert (sets @ to_flags(first_found(on_bits(sets, costs, least), branch.root(14), ENDLESS), 14)).all()
    assert first_found(on_bits(sets, costs, least - 1), branch.root(14), ENDLESS) is None


@pytest.mark.parametrize("kind", ["solved", "random", "absurd"])
def test_any_multipliers_give_true_bounds(kind):
    rng = np.random.default_rng(0)
    for sets, costs in problems(60):
        state, answers = relaxed(sets, costs), hitting_sets(sets)
        relaxation.restrict(state, *branch.root(len(costs))[0])
        if kind == "solved":
            relaxation.ascend(state, 30)
        elif kind == "random":
            state.multipliers[:] = rng.random(len(sets)) * costs[0] / 4
        else:
            state.multipliers[:] = rng.choice([np.nan, np.inf, -np.inf, -5, 1e300, 0.5], len(sets))
        bound, shift = relaxation.certify(state), int(state.counters[relaxation.SHIFT])
        totals = answers @ costs
        assert 0 <= bound <= int(totals.min()) << shift
        for attribute in np.flatnonzero(sets.any(axis=0)):
            assert bound + state.reduced_costs[attribute] <= int(totals[answers[:, attribute]].min()) << shift


@pytest.mark.parametrize("highest_price", [1, 100])
def test_the_ascent_nears_the_linear_optimum(highest_price):
    rng = np.random.default_rng(0)
    sets, costs = random_sets(rng, 150, 400, 12), rng.integers(1, highest_price + 1, 400)
    state, optimum = relaxed(sets, costs), linprog(costs, -1.0 * sets, -np.ones(150)).fun
    relaxation.restrict(state, *branch.root(400)[0])
    relaxation.ascend(state, 300)
    assert (
        0.998 * optimum < relaxation.certify(state) / 2 ** state.counters[relaxation.SHIFT] <= optimum + 1e-6
    )


def test_simplifying_keeps_the_least_cost_also_when_conflicts_come_late():
    extended = 0
    for sets, costs in problems(150):
        costs, early = np.random.default_rng(0).permutation(costs), len(sets) - len(sets) // 8
        small = Simplified(to_bits(sets[:early]), costs, np.zeros(len(costs), bool))
        if small.extend(to_bits(sets[early:])):
            extended += early < len(sets)
        else:
            sets = sets[:early]
        answers = hitting_sets(to_flags(small.conflicts, len(small.costs)))
        best = small.subset(answers[(answers @ small.costs).argmin()])
        assert (sets @ best).all() and costs @ best == (hitting_sets(sets) @ costs).min()
        assert (np.diff(small.costs) >= 0).all()
    assert extended > 20


def test_of_many_equal_columns_one_is_left():
    sets = random_sets(np.random.default_rng(0), 40, 10, 4)
    small = Simplified(to_bits(np.tile(sets, 300)), np.ones(3000, np.int64), np.zeros(3000, bool))
    assert sorted(small.attributes % 10) == list(range(10))


@pytest.mark.parametrize("is_dense", [False, True])
def test_a_walk_keeps_its_counts_and_reaches_the_least_cost(is_dense):
    for sets, costs in problems(60):
        costs = costs % 7 + 1
        least, half = int((hitting_sets(sets) @ costs).min()), len(sets) // 2
        walk = walks.new_walk(costs, np.arange(len(costs)), len(sets), seed=1)
        for more in (sets[:half], sets[half:]):
            walks.learn(walk, to_bits(more), np.ones(len(more), np.int32))
            found, _, _ = walks.advance(walk, least - 1, ENDLESS, 50, is_dense)
        members = walk.members[: walk.counters[walks.SIZE]]
        hits, weights = sets[:, members].sum(axis=1), walk.weights[: len(sets)]
        assert not found and (walk.hits[: len(sets)] == hits).all()
        assert (to_flags(walk.missed, len(sets)) == (hits == 0)).all()
        assert (to_flags(walk.critical, len(sets)) == (hits <= 1)).all()
        assert (walk.losses[: len(members)] == (weights * (hits == 1)) @ sets[:, members]).all()
        assert walks.advance(walk, least, ENDLESS, 20_000, is_dense)[0]
        members = walk.members[: walk.counters[walks.SIZE]]
        assert sets[:, members].any(axis=1).all() and costs[members].sum() == least


@pytest.mark.parametrize("visits", [1, ENDLESS])
def test_the_counting_tree_finds_the_cheapest_valid_subset(visits):
    for seed in range(50):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, rng.integers(2, 5, 8), (30, 8)).astype(np.uint8)
        y, prices = rng.integers(0, rng.integers(3, 30), 30), rng.integers(1, 2 + 4 * (seed % 2), 8)
        valid = brute.valid_subsets(X, y)
        least = min(prices[list(subset)].sum() for subset in valid)
        wide, places = brute.spread(X, 130, seed)
        costs, undecided = np.ones(130, np.int64), np.isin(np.arange(130), places)
        costs[places] = prices
        table = counting.new_table(*Rows(wide, y).categories(), costs, undecided)
        root = to_bits(np.array([[undecided & False, undecided, undecided & False]]))
        chosen, below = (
            first_found(lambda n, v, t=table, k=k: counting.explore(t, n, k, ENDLESS, v), root, visits)
            for k in (least, least - 1)
        )
        assert below is None and tuple(np.flatnonzero(to_flags(chosen, 130)[places])) in valid


@pytest.mark.parametrize("batch", [1, 1000])
def test_listing_gives_each_minimal_hitting_set_once(batch):
    for sets, _ in problems(60):
        answers, width = hitting_sets(sets), sets.shape[1]
        lone = (answers.astype(int) @ sets.T == 1) @ sets
        minimal = answers[(lone | ~answers).all(axis=1)]
        for most in (width, 3):
            search, listed = Transversals(branch.root(width), width, most), []
            search.use(to_bits(sets))
            while len(search.nodes):
                found, _ = search.advance(batch, 200, ENDLESS)
                listed += to_flags(found, width).tolist()
                if len(found) == batch:
                    search.nodes = search.nodes[:-1]
            assert sorted(listed) == sorted(minimal[minimal.sum(axis=1) <= most].tolist())


def test_components_are_those_of_the_graph():
    sets = random_sets(np.random.default_rng(0), 60, 150, 2)
    of_attribute, of_conflict = components(to_bits(sets), 150)
    expected = connected_components(sets.T @ sets)[1]
    assert ((of_attribute[:, None] == of_attribute) == (expected[:, None] == expected)).all()
    assert (of_conflict == of_attribute[sets.argmax(axis=1)]).all()


@pytest.mark.parametrize("shape", [(0, 5), (1, 1), (63, 65), (64, 64), (130, 200)])
def test_transposing_and_renumbering(shape):
    rng = np.random.default_rng(0)
    flags, order = rng.random(shape) < 0.3, rng.permutation(shape[1])[: 1 + shape[1] // 2]
    assert np.array_equal(transposed(to_bits(flags), shape[1]), to_bits(flags.T))
    assert np.array_equal(renumbered(to_bits(flags), order), to_bits(flags[:, order]))


def test_absorption_keeps_just_the_minimal_sets_in_order_of_size():
    for sets, _ in problems(40):
        every = {frozenset(np.flatnonzero(line)) for line in sets}
        kept = [
            frozenset(np.flatnonzero(line)) for line in to_flags(smallest(to_bits(sets), 99), sets.shape[1])
        ]
        assert set(kept) == {one for one in every if not any(other < one for other in every)}
        assert len(set(kept)) == len(kept) and sorted(map(len, kept)) == list(map(len, kept))
