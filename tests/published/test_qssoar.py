"""The paper's worked examples on its table 1, and each operator against its equation."""

import brute
import numpy as np
import pytest

import reducts
from reducts.published import Qssoar, qssoar
from reducts.published.qssoar import Spiders

FLU = np.array([[1, 1, 1, 1], [0, 1, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0]])


def flags(*subsets):
    return np.array([[name in subset for name in "abc"] for subset in subsets])


def on_flu(example):
    """Run an example as a method, which is how it gets an evaluator."""
    answers = []
    reducts.find_reduct(FLU[:, :3], FLU[:, 3], method=lambda *given: answers.append(example(*given)))
    return answers[0]


def spiders_of(*subsets):
    """Spiders so far out that their subsets are certain."""
    return on_flu(lambda evaluator, rng: Spiders.at(np.where(flags(*subsets), 50.0, -50.0), evaluator, rng))


def test_section_3_3_redraws_the_first_and_fourth_spider():
    spiders = spiders_of("a", "b", "c", "ab", "bc")
    assert spiders.fitness.round(3).tolist() == [0.067, 0.427, 0.427, 0.573, 0.933]
    assert qssoar.dissimilar(spiders).tolist() == [0, 3]
    assert qssoar.dissimilar(spiders_of("c", "b", "c", "ac", "bc")).tolist() == []


def test_section_3_4_replaces_the_weak_spider_by_its_opposite():
    assert qssoar.opposes(1, 200, 0.5) and not qssoar.opposes(200, 200, 0.5)
    spiders = spiders_of("a", "b", "c")
    on_flu(lambda evaluator, rng: qssoar.oppose(spiders, evaluator, rng))
    assert (spiders.subsets == flags("bc", "b", "c")).all()
    assert spiders.fitness.round(3).tolist() == [0.933, 0.427, 0.427]


@pytest.mark.parametrize("subset", ["bc", "abc"])
def test_section_3_6_keeps_b_and_c(subset):
    assert on_flu(lambda evaluator, rng: evaluator.positive(flags("bc", "b", "c"))).tolist() == [5, 2, 2]
    kept = on_flu(lambda evaluator, rng: qssoar.without_redundancy(flags(subset)[0], evaluator, rng))
    assert (kept.subset == flags("bc")[0]).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_pruned_subset_becomes_the_global_best(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (60, 40)), rng.integers(0, 2, 60)
    result = reducts.find_reduct(X, y, method=Qssoar(iterations=3), as_is=True)
    assert brute.is_reduct(X, y, [int(name[1:]) for name in result.raw.attributes])
    assert result.history[-1].best_fitness == pytest.approx(result.raw.fitness)


def test_moves_follow_equations_10_to_13():
    rng = np.random.default_rng(0)
    for _ in range(20):
        x, fitness, draws = rng.uniform(-4, 4, (12, 5)), rng.random(12), rng.random((12, 9))
        weights = (fitness - fitness.min()) / np.ptp(fitness)
        squared = ((x[:, None] - x) ** 2).sum(axis=2) / (8**2 * 5)
        pulls = (weights * np.exp(-squared))[:, :, None] * (x - x[:, None])
        expected = x.copy()
        for i, (first, second, third, fourth, *wander) in enumerate(draws):
            noise = third * (np.array(wander) - 0.5)
            if i < 8:
                near = min(np.flatnonzero(weights > weights[i]), key=lambda j: squared[i, j], default=i)
                pull = first * pulls[i, near] + second * pulls[i, weights.argmax()]
                expected[i] += (pull if fourth >= 0.7 else -pull) + noise
            elif weights[i] > np.median(weights[8:]):
                expected[i] += first * pulls[i, squared[i, :8].argmin()] + noise
            else:
                expected[i] += first * (np.average(x[8:], axis=0, weights=weights[8:]) - x[i])
        assert qssoar.move(x, fitness, 8, 0.7, draws) == pytest.approx(expected.clip(-4, 4))


def test_a_child_mixes_a_dominant_male_with_the_females_in_range_by_weight():
    positions = np.array([[1.0], [-4.0], [2.0], [3.0]]).repeat(4000, axis=1)
    draws = np.random.default_rng(0).random((2, 4000))
    [child] = qssoar.mate(positions, np.array([0.25, 1, 0.75, 0]), 2, draws)
    assert set(child) == {1, 2}
    assert (child == 2).mean() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("strategy", ["similarity", "opposition", "redundancy", "cache"])
def test_each_strategy_can_be_switched_off(strategy):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (60, 12)), rng.integers(0, 2, 60)

    def effort(**settings):
        method = Qssoar(iterations=10, **settings)
        ends = [reducts.find_reduct(X, y, method=method, random_state=seed).history[-1] for seed in range(6)]
        return sum(end.evaluations + end.cache_hits for end in ends)

    others = {name: False for name in ("similarity", "opposition", "redundancy", "cache") if name != strategy}
    assert effort(**others) > effort(**others, **{strategy: False})
