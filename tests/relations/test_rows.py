from itertools import combinations

import brute
import numpy as np
import pytest

from reducts.relations.bits import to_bits, to_flags
from reducts.relations.equality import blocks
from reducts.relations.equality.rows import Rows


def flags(width, members):
    return np.isin(np.arange(width), list(members))


def check_against_definitions(X, y, positions, criterion="positive"):
    rows, width = Rows(X, y, criterion), X.shape[1]
    rng = np.random.default_rng(0)
    for _ in range(4):
        members = [a for a in positions if rng.random() < 0.6]
        subset, valid = flags(width, members), brute.is_valid(X, y, members, criterion)
        assert rows.positive(subset) == rows.positive_counts(subset[None])[0] == brute.positive(X, y, members)
        assert rows.positive_region(subset).tolist() == brute.preserved(X, y, members, "positive")
        assert rows.is_valid(subset) == valid == (not len(rows.conflicts(subset, 4, 2)))
        assert len(set(rows.blocks(subset))) == len({tuple(row) for row in X[:, members]})
        added = rows.grow(subset, np.ones(width, np.int64))
        grown = subset | flags(width, added)
        reduct = rows.prune(grown, np.flatnonzero(grown))
        assert brute.is_reduct(X, y, np.flatnonzero(reduct), criterion)
    assert tuple(np.flatnonzero(rows.core(reduct))) == brute.core(X, y, criterion)


@pytest.mark.parametrize("criterion", ["positive", "generalized", "distribution"])
def test_small_tables(criterion):
    for seed in range(60):
        X, y = brute.random_table(seed)
        check_against_definitions(X, y, range(X.shape[1]), criterion)


@pytest.mark.parametrize("width", [63, 64, 65, 128, 129])
@pytest.mark.parametrize(("dtype", "scale"), [(np.uint8, 85), (np.uint16, 21000), (np.uint32, 70001)])
def test_word_boundaries_and_wide_codes(width, dtype, scale):
    X, y = brute.random_table(width, most_rows=20)
    wide, positions = brute.spread(X.astype(dtype) * dtype(scale), width, width)
    check_against_definitions(wide, y, positions)


def test_hash_collisions_change_nothing(monkeypatch):
    monkeypatch.setattr(blocks, "HASH_FACTOR", 0)
    for seed in range(20):
        X, y = brute.random_table(seed)
        check_against_definitions(X, y, range(X.shape[1]))


def test_sampled_growth_and_narrowed_core_on_a_tall_table():
    X = np.random.default_rng(0).integers(0, 3, (6000, 12)).astype(np.uint8)
    check_against_definitions(X, (X[:, 2] * X[:, 5] + X[:, 9]).astype(np.int32), range(12))


def test_all_pairs_give_the_minimal_conflicts():
    for seed in range(40):
        X, _ = brute.random_table(seed)
        y = (X.sum(axis=1) % 3).astype(np.int32)
        every = {
            frozenset(np.flatnonzero(X[a] != X[b])) for a, b in combinations(range(len(X)), 2) if y[a] != y[b]
        }
        found = Rows(X, y).conflicts(flags(X.shape[1], []), len(X) ** 2, len(X) ** 2)
        listed = [frozenset(np.flatnonzero(line)) for line in to_flags(found, X.shape[1])]
        assert sorted(map(sorted, listed)) == sorted(
            sorted(c) for c in every if not any(o < c for o in every)
        )
        assert (to_bits(to_flags(found, X.shape[1])) == found).all()
