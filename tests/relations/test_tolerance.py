import brute
import numpy as np
import pytest
from brute_tolerance import MISSING, differing, incomplete_table, matches, positive_region

from reducts.published import wildcards
from reducts.published.wildcards import WildcardRows
from reducts.relations.bits import to_flags
from reducts.relations.tolerance import tolerant


def wildcard_rows(X, y):
    return WildcardRows(X, y, [MISSING if MISSING in column else None for column in X.T])


def flags(members, width):
    return np.isin(np.arange(width), members)


@pytest.mark.parametrize("seed", range(40))
def test_regions_clashes_and_conflicts_follow_the_definition(seed):
    X, y = incomplete_table(seed, most_columns=6)
    rows, width = wildcard_rows(X, y), X.shape[1]
    full = positive_region(matches(X, range(width)), y)
    assert rows.full_positive == full.sum()
    for members in brute.subsets(width):
        subset, tolerant = flags(members, width), matches(X, members)
        region, confused = positive_region(tolerant, y), tolerant & (y[:, None] != y) & full[:, None]
        assert (rows.positive_region(subset) == region).all()
        assert rows.positive(subset) == region.sum()
        clash = rows.clash(subset)
        assert confused[clash] if confused.any() else clash is None

        missed = {frozenset(np.flatnonzero(pair)) for pair in differing(X)[confused]}
        found, few = (
            {frozenset(np.flatnonzero(line)) for line in to_flags(rows.conflicts(subset, pairs, 999), width)}
            for pairs in (10**6, 1)
        )
        assert found == {conflict for conflict in missed if not any(other < conflict for other in missed)}
        assert few <= missed and bool(few) == bool(missed)


@pytest.mark.parametrize("seed", range(40))
def test_growing_and_pruning_give_a_reduct_among_many_columns(seed):
    X, y = incomplete_table(seed)
    X, _ = brute.spread(X, 131, seed)
    rows, full = wildcard_rows(X, y), positive_region(matches(X, range(131)), y)
    added = rows.grow(np.zeros(131, bool), np.ones(131, np.int64))
    members = set(np.flatnonzero(rows.prune(flags(added, 131), added)))
    assert (positive_region(matches(X, members), y) == full).all()
    assert all(positive_region(matches(X, members - {a}), y).sum() < full.sum() for a in members)
    core = {a for a in members if positive_region(matches(X, set(range(131)) - {a}), y).sum() < full.sum()}
    assert set(np.flatnonzero(rows.core(flags(added, 131)))) == core
    for conflict in to_flags(rows.conflicts(np.zeros(131, bool), 50, 10), 131):
        assert (differing(X) == conflict).all(axis=2).any()


@pytest.mark.parametrize("batch", [1, 1 << 15])
@pytest.mark.parametrize("seed", range(6))
def test_class_sizes_count_each_matching_row_once(seed, batch, monkeypatch):
    monkeypatch.setattr(wildcards, "_BATCH", batch)
    X, y = incomplete_table(seed, most_rows=700)
    rows, width = wildcard_rows(X, y), X.shape[1]
    for size in range(width):
        candidates = np.arange(size, width)
        [(total, alike)] = rows.class_sizes(flags(range(size), width), rows.indices, candidates)
        for line, candidate in enumerate(candidates):
            tolerant = matches(X, [*range(size), candidate])
            expected = zip(tolerant.sum(1), (tolerant & (y[:, None] == y)).sum(1), strict=True)
            found = np.repeat([total[line], alike[line]], rows.weights, axis=1)
            assert sorted(zip(*found, strict=True)) == sorted(expected)


def test_contradicted_rows_need_not_be_told_apart_from_each_other():
    """One shared label for the two contradicted rows would demand both attributes."""
    X = np.array([[1, 1], [0, MISSING], [MISSING, 0]], np.uint8)
    rows = wildcard_rows(X, np.array([1, 1, 0], np.int32))
    assert rows.full_positive == 1
    assert rows.is_valid(np.array([False, True]))


@pytest.mark.parametrize("seed", range(4))
def test_hashing_the_complete_columns_of_a_wide_table_loses_no_pair(seed):
    rng = np.random.default_rng(seed)
    codes = (rng.random((60, 90)) < 0.01).astype(np.uint8)
    codes[:, :6] = rng.integers(3, size=(60, 6))  # with 2 as the missing cell
    decisions, subset = rng.integers(2, size=60).astype(np.int32), rng.random(90) < 0.9
    rows = WildcardRows(codes, decisions, [2] * 6 + [None] * 84)
    one, other = codes[:, None, subset], codes[None, :, subset]
    alike = ((one == other) | (one == 2) | (other == 2)).all(axis=2)
    decided = ~(alike & (decisions[:, None] != decisions)).any(axis=1)
    assert 0 < decided.sum() < 60 and (rows.positive_region(subset) == decided).all()
    assert rows.is_valid(subset) == (decided.sum() == rows.full_positive)


@pytest.mark.parametrize("tested_singly", [0, 100])
@pytest.mark.parametrize("seed", range(15))
def test_the_core_is_whole_where_a_sample_of_the_rows_comes_first(seed, tested_singly, monkeypatch):
    monkeypatch.setattr(tolerant, "_TIGHT_ROWS", 3)
    monkeypatch.setattr(tolerant, "_TESTED_SINGLY", tested_singly)
    X, y = incomplete_table(seed, most_columns=6)
    columns = set(range(X.shape[1]))
    full = positive_region(matches(X, sorted(columns)), y).sum()
    expected = [positive_region(matches(X, sorted(columns - {c})), y).sum() < full for c in sorted(columns)]
    assert wildcard_rows(X, y).core(np.ones(len(columns), bool)).tolist() == expected
