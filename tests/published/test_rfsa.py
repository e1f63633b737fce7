"""The coding of subsets as ranks, and the loop over sizes."""

from itertools import combinations
from math import comb

import brute
import numpy as np
import pytest

import reducts
from reducts.published import Rfsa, Rga, rfsa
from reducts.published.rfsa import Coding


def members(coding, ranks):
    return [tuple(np.flatnonzero(subset).tolist()) for subset in coding.decode(ranks)]


def rank_of(subset, width):
    skipped = zip((-1, *subset), subset, range(len(subset) - 1, -1, -1), strict=False)
    return 1 + sum(
        comb(width - 1 - v, left) for last, member, left in skipped for v in range(last + 1, member)
    )


def test_ranks_are_lexicographic():
    for width in range(1, 9):
        for size in range(1, width + 1):
            coding = Coding(width, size)
            assert members(coding, np.arange(1, coding.count + 1)) == list(combinations(range(width), size))
    assert members(Coding(7, 4), np.array([22])) == [(1, 2, 3, 5)]  # example 5, counted from 0


@pytest.mark.parametrize(("width", "size"), [(52, 20), (200, 40), (1500, 700)])
def test_ranks_are_exact_beyond_any_machine_number(width, size):
    coding, rng = Coding(width, size), np.random.default_rng(0)
    drawn = coding.draw(2, rng)
    ranks = np.concatenate([drawn, drawn + 1, rfsa.in_view(drawn, coding.bits(0.5), coding, rng)])
    ranks = np.concatenate([ranks, np.array([1, coding.count], ranks.dtype)])
    assert [rank_of(subset, width) for subset in members(coding, ranks)] == ranks.tolist()


def test_fish_swim_among_ranks_beyond_64_bits():
    X = np.vstack([np.eye(100, dtype=int), np.zeros((1, 100), int)])  # Every attribute is needed.
    method = Rfsa(core=False, population=4, iterations=2, tries=2)
    result = reducts.find_reduct(X, X.any(axis=1), method=method, as_is=True)
    assert {step.size for step in result.history} == set(range(1, 101))
    assert result.raw.is_valid


def test_the_schedules_are_a_lorentzian_and_a_normal_curve():
    assert rfsa.schedules(0) == (0.5, 0.25)
    assert rfsa.schedules(1 / 3) == pytest.approx((0.25, 0.25 * np.exp(-0.5)))


@pytest.mark.parametrize("settings", [Rfsa, Rga])
@pytest.mark.parametrize(("core", "sizes"), [(True, [1]), (False, [1, 2])])
def test_the_size_grows_until_a_subset_is_valid_and_all_valid_ones_are_kept(settings, core, sizes):
    X, y = brute.xor_table()
    result = reducts.find_reduct(X[:, [0, 1, 1, 2]], y, method=settings(core=core), as_is=True)
    assert sorted({step.size for step in result.history}) == sizes
    assert set(result.found) == {("x0", "x1"), ("x0", "x2")}


def test_a_valid_core_is_the_proven_answer():
    result = reducts.find_reduct(*brute.xor_table(), method="rfsa")
    assert result.found == (("x0", "x1"),) and result.optimal
