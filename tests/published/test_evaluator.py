"""Whatever a method does and however it is stopped, the answer is a reduct and the limits hold."""

from dataclasses import replace

import brute
import numpy as np
import pytest

import reducts
from reducts import InputError
from reducts.published import OwnAnswer, Qssoar, counting
from reducts.published.methods import METHODS, OWN_CRITERION, resolve
from reducts.relations.equality import blocks
from reducts.relations.equality.rows import Rows
from reducts.support.errors import Interrupted

POPULATIONS = [name for name in METHODS if name not in OWN_CRITERION]


def brief(name):
    return replace(resolve(name), iterations=6)


def find(X, y, method, **options):
    return reducts.find_reduct(X, y, method=method, as_is=True, **options)


def noise(rows=60, columns=14, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 3, (rows, columns)), rng.integers(0, 2, rows)


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize("criterion", ["positive", "distribution"])
def test_the_answer_is_a_reduct_with_an_honest_bound_and_raw_best(name, criterion):
    for seed in range(25):
        X, y = brute.random_table(seed)
        result = find(X, y, brief(name), criterion=criterion, random_state=seed)
        every = brute.reducts(X, y, criterion)
        assert result.indices in every
        assert result.lower_bound <= len(every[0])
        assert not result.optimal or len(result.indices) == len(every[0])
        raw = [int(attribute[1:]) for attribute in result.raw.attributes]
        dependency = brute.positive(X, y, raw) / len(y)
        assert result.raw.is_valid == brute.is_valid(X, y, raw, criterion)
        assert result.raw.fitness == pytest.approx(0.9 * dependency + 0.1 * (1 - len(raw) / X.shape[1]))


@pytest.mark.parametrize("name", POPULATIONS)
def test_required_columns_stay_and_nothing_else_is_spare(name):
    for seed in range(10):
        X, y = brute.random_table(seed)
        kept = set(find(X, y, brief(name), require=["x0"]).indices)
        assert 0 in kept and brute.is_valid(X, y, kept)
        assert not any(brute.is_valid(X, y, kept - {member}) for member in kept - {0})


@pytest.mark.parametrize("name", POPULATIONS)
def test_missing_cells_can_match_anything(name):
    X, y = noise(30, 9)
    X = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
    every = set(reducts.all_reducts(X, y, as_is=True, missing="wildcard"))
    assert find(X, y, brief(name), missing="wildcard").attributes in every


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize("columns", [14, 300])
@pytest.mark.parametrize("limit", [20, 31, 100, 700])
def test_the_evaluation_limit_includes_repair_and_pruning(name, columns, limit):
    X, y = noise(columns=columns)
    result = find(X, y, name, max_evaluations=limit, time_limit=60)
    assert result.evaluations <= limit
    assert result.stop_reason == "max_evaluations" or name in ("rga", "rfsa")
    assert brute.is_reduct(X, y, result.indices)


def test_the_count_of_evaluations_is_the_work_done(monkeypatch):
    examined = []

    def watch(name, size):
        original = getattr(Rows, name)

        def counted(self, *arguments):
            examined.append(size(*arguments))
            return original(self, *arguments)

        monkeypatch.setattr(Rows, name, counted)

    watch("positive_counts", len)
    watch("prune", lambda subset, order: len(order))
    result = find(*noise(), Qssoar(population=30, cache=False), max_evaluations=100)
    assert 50 < sum(examined) <= result.evaluations <= 100


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize("limit", ["time_limit", "max_evaluations"])
def test_a_limit_of_nothing_still_gives_a_reduct(name, limit):
    X, y = noise()
    result = find(X, y, name, **{limit: 0})
    assert result.stop_reason == limit
    assert 0 < result.evaluations < 20
    assert brute.is_reduct(X, y, result.indices)


def test_a_method_cannot_outlive_its_limit():
    def stubborn(evaluator, rng):
        while True:
            try:
                evaluator.fitness(rng.random((7, evaluator.width)) < 0.5)
            except Exception:
                continue

    assert find(*noise(), stubborn, time_limit=0.05).stop_reason == "time_limit"


@pytest.mark.parametrize("name", POPULATIONS)
def test_ctrl_c_hands_back_a_reduct(name):
    def interrupt(progress):
        raise KeyboardInterrupt

    X, y = noise()
    with pytest.raises(Interrupted) as caught:
        find(X, y, name, progress=interrupt)
    assert brute.is_reduct(X, y, caught.value.result.indices)


@pytest.mark.parametrize("name", POPULATIONS)
def test_neither_threads_nor_the_cache_change_a_run(name, monkeypatch):
    def trace(method, **options):
        result = find(*noise(), method, **options)
        return result.indices, result.raw, [(step.mean_fitness, step.evaluations) for step in result.history]

    expected = trace(brief(name), n_jobs=1)
    assert trace(brief(name), random_state=1) != expected
    assert trace(replace(brief(name), cache=False)) == expected
    monkeypatch.setattr(counting, "_ROWS_A_THREAD", 1)
    monkeypatch.setattr(counting, "CACHE_BYTES", 1000)
    assert trace(brief(name), n_jobs=3) == expected


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(counting, "CACHE_BYTES", 10_000)
    X, y = noise()
    counter = counting.PositiveCounter(Rows(X.astype(np.uint8), y), 1, True)
    for batch in np.random.default_rng(0).random((100, 10, 14)) < 0.5:
        counter(batch)
        assert len(counter._cache) < 100


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_exact_for_short_subsets_of_tall_tables_with_equal_rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.integers(1, 7, 40), (2500, 40)).astype(np.uint8)
    X = X[rng.integers(0, 2500, 3000)]
    y = (X[:, 0] + X[:, 39]) % 3 ^ (rng.random(3000) < 0.01)
    subsets = rng.random((20, 40)) < 0.08
    subsets[::2, [0, 39]] = True
    expected = [brute.positive(X, y, np.flatnonzero(subset)) for subset in subsets]
    assert Rows(X, y).positive_counts(subsets).tolist() == expected


@pytest.mark.parametrize("factor", [blocks.HASH_FACTOR, 0, 1])
def test_counts_are_exact_over_many_words_and_any_collisions(factor, monkeypatch):
    monkeypatch.setattr(blocks, "HASH_FACTOR", factor)
    rng = np.random.default_rng(0)
    for columns, values, density in [
        (9, 2, 0.5),
        (32, 4, 0.1),
        (150, 3, 0.03),
        (20, 70_000, 0.1),
        (9, 3, 0.7),
    ]:
        X = (rng.integers(0, 3, (120, columns)) * (values - 1) // 2).astype(np.min_scalar_type(values))
        y, subsets = rng.integers(0, 3, 120), rng.random((30, columns)) < density
        expected = [brute.positive(X, y, np.flatnonzero(subset)) for subset in subsets]
        assert Rows(X, y).positive_counts(subsets).tolist() == expected


def test_the_history_has_one_entry_an_iteration():
    result = find(*noise(), replace(resolve("gars"), population=10, iterations=30))
    assert [step.iteration for step in result.history] == list(range(1, 31))
    assert [step.evaluations for step in result.history] == list(range(20, 311, 10))
    best = [step.best_fitness for step in result.history]
    assert best == sorted(best) and best[-1] == pytest.approx(result.raw.fitness)
    assert all(step.mean_fitness <= step.best_fitness + 1e-12 for step in result.history)
    assert result.history[-1].cache_hits >= 30  # The best is carried into every generation.


def test_an_own_function_s_answer_is_repaired_and_pruned():
    def first_and_last(evaluator, rng):
        return [True, False, True]

    result = find(*brute.xor_table(), first_and_last)
    assert (result.method, result.attributes) == ("first_and_last", ("x0", "x1"))
    assert (result.raw.attributes, result.raw.is_valid) == (("x0", "x2"), False)


@pytest.mark.parametrize("cells", [0, 10**9])
@pytest.mark.parametrize("seed", range(8))
def test_repair_adds_the_largest_gain_at_one_evaluation_a_candidate(seed, cells, monkeypatch):
    monkeypatch.setattr(counting, "_CELLS_WORTH_NARROWING", cells)
    X, y = noise(seed=seed)
    X, y, width = np.vstack([X, X[:3]]), np.append(y, 1 - y[:3]), X.shape[1]

    def greedy_ends(subset):
        if brute.is_valid(X, y, subset):
            return {subset}
        gains = {a: brute.positive(X, y, subset | {a}) for a in set(range(width)) - subset}
        best = [a for a in gains if gains[a] == max(gains.values())]
        return set().union(*(greedy_ends(subset | {a}) for a in best))

    def method(evaluator, rng):
        repaired = frozenset(np.flatnonzero(evaluator.repair(np.arange(width) < 2)).tolist())
        assert repaired in greedy_ends(frozenset({0, 1}))
        assert evaluator.meter.evaluations == 1 + sum(width - size for size in range(2, len(repaired)))
        assert evaluator.best_fitness == -np.inf

    find(X, y, method)


def test_a_repair_that_the_limit_cannot_pay_for_is_given_up():
    X, y = noise()
    result = find(X, y, lambda evaluator, rng: np.zeros(14), max_evaluations=45)
    assert (result.stop_reason, result.raw.attributes) == ("max_evaluations", ())
    assert result.evaluations <= 45 and brute.is_reduct(X, y, result.indices)


def test_an_own_method_sees_real_values_and_may_keep_its_answer():
    X = np.random.default_rng(0).normal(size=(100, 3))
    X[:, 1], X[0, 2] = X[:, 1] > 0, np.nan

    def second_only(evaluator, rng):
        np.testing.assert_array_equal(evaluator.values, X)
        assert evaluator.numeric.all() and (evaluator.decisions == (X[:, 0] > 0)).all()
        return OwnAnswer([False, True, False], "whim")

    result = reducts.find_reduct(X, X[:, 0] > 0, method=second_only)
    assert (result.attributes, result.criterion) == (("x1",), "whim")
    assert not (result.is_reduct or result.optimal or result.raw)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda evaluator, rng: [0, 1, 2], "3 flags"),
        (lambda evaluator, rng: evaluator.fitness([True, True, True]), "shape"),
        (lambda evaluator, rng: evaluator.prune(np.zeros(3, bool)), "repair it first"),
        (lambda table: None, r"function of \(evaluator, rng\)"),
        (7, "not 7"),
    ],
)
def test_a_faulty_own_method_is_told_why(method, message):
    with pytest.raises(InputError, match=message):
        find(*brute.xor_table(), method)


def test_only_the_core_proves_a_length():
    assert find(*brute.xor_table(), "random").optimal
    result = find(*noise(), "qssoar")
    assert (result.core, result.lower_bound, result.optimal) == ((), 1, False)


def test_a_long_subset_is_pruned_in_few_tests():
    X, y = noise(columns=2000)
    result = find(X, y, lambda evaluator, rng: np.ones(2000, bool))
    assert brute.is_reduct(X, y, result.indices)
    assert result.evaluations < 100
