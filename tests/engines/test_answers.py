"""Every engine gives the answer of the definitions, however few rows the working set starts with."""

import csv
from itertools import combinations

import brute
import narwhals as nw
import numpy as np
import polars as pl
import pytest

import reducts
from reducts import InputError, Interrupted, check_reduct, find_reduct
from reducts.engines import queries


def frame_of(X, y):
    return pl.from_numpy(X.astype(np.int32), [f"x{i}" for i in range(X.shape[1])], orient="row").with_columns(
        y=y
    )


def some(engine, cases, on_spark=1):
    """A query takes Spark a hundred times as long on tables this small."""
    return cases[:on_spark] if engine == "spark" else cases


def noisy(seed, rows=90, width=6):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (rows, width))
    X[:, 3] = X[:, 0]
    X = np.concatenate([X, X[:12]])
    return X, np.where(rng.random(len(X)) < 0.07, rng.integers(0, 3, len(X)), (X[:, 0] + X[:, 1]) % 3)


@pytest.mark.parametrize("criterion", ["positive", "generalized", "distribution"])
def test_random_inconsistent_tables(engine, lazy, hold, criterion):
    for seed in some(engine, range(5)):
        X, y = brute.random_table(seed, 120, 6) if seed % 2 else noisy(seed)
        hold(60 if engine == "spark" else 24)
        found = find_reduct(lazy(frame_of(X, y)), "y", criterion=criterion, as_is=True, core=True)
        every = brute.reducts(X, y, criterion)
        assert found.indices in every and found.optimal and found.lower_bound == len(every[0])
        assert found.core == tuple(f"x{i}" for i in brute.core(X, y, criterion))
        assert (found.rows, found.contradicted) == (len(X), len(X) - brute.positive(X, y, range(X.shape[1])))


def test_first_answer_is_a_reduct_with_an_honest_bound(engine, lazy, hold, monkeypatch):
    monkeypatch.setattr(queries, "MOST_HASHES", 2)  # as if the mixed blocks were too many to list
    hold(30)
    for seed in some(engine, range(4)):
        X, y = noisy(seed)
        found = find_reduct(lazy(frame_of(X, y)), "y", time_limit=0)
        every = brute.reducts(X, y)
        assert found.indices in every and found.lower_bound <= len(every[0])
        assert found.core is None and found.rows == len(X)


def test_shared_tables(engine, lazy, hold, shared):
    with (shared / "known" / "minima.csv").open() as file:
        known = {row["table"]: row for row in csv.DictReader(file)}
    names = ["zoo", "breast-cancer", "vote", "mushroom", "spect", "hayes-roth", "soybean-small", "monk1"]
    for name in some(engine, names, 2):
        frame = pl.read_csv(shared / "data" / f"{name}.csv", infer_schema=False)
        hold(len(frame) * 3 // 4)
        found = find_reduct(lazy(frame), as_is=True)
        assert (len(found.attributes), found.optimal) == (int(known[name]["shortest"]), True), name
        assert found.rows - found.contradicted == int(known[name]["positive_rows"])
        assert check_reduct(frame, frame.columns[-1], found.attributes, as_is=True)


def test_one_deciding_row_and_every_scan_counted(lazy, hold):
    X = np.random.default_rng(0).integers(0, 2, (20_000, 8))
    X[:, 5], y = 0, X[:, 0] ^ X[:, 1]
    hold(200)
    seen = []
    plain = find_reduct(lazy(frame_of(X, y)), "y", progress=lambda now: seen.append(now.passes))
    assert (plain.attributes, plain.optimal, plain.passes) == (("x0", "x1"), True, 3)
    assert sorted(set(seen)) == [1, 2, 3]
    X[12_345, 5], y[12_345] = 1, 1 - y[12_345]
    found = find_reduct(lazy(frame_of(X, y)), "y")
    assert (found.attributes, found.optimal, found.contradicted) == (("x0", "x1", "x5"), True, 0)


def test_require_costs_and_groups(engine, lazy, hold):
    X, y = noisy(1, width=5)
    frame, costs = frame_of(X, y), {"x0": 5, "x1": 1, "x2": 1.5, "x3": 2, "x4": 1}
    hold(60)
    wishes = [{"require": ["x0"], "costs": costs}, {"costs": costs}, {"groups": {"pair": ["x3", "x1"]}}]
    for options in some(engine, wishes):
        found, expected = find_reduct(lazy(frame), "y", **options), find_reduct(frame, "y", **options)
        assert (found.cost, found.optimal, found.is_reduct) == (expected.cost, True, expected.is_reduct)
        assert brute.is_valid(X, y, found.indices)


def test_keys_and_combined_decisions(lazy, hold):
    X, y = noisy(2, rows=60, width=5)
    frame = frame_of(X, y)
    hold(50)
    keys = find_reduct(lazy(frame.drop("y")), no_target=True)
    assert keys.optimal and keys.indices in brute.reducts(X, np.unique(X, axis=0, return_inverse=True)[1])
    found, expected = find_reduct(lazy(frame), ["x1", "y"]), find_reduct(frame, ["x1", "y"])
    assert (found.cost, found.optimal, found.contradicted) == (expected.cost, True, expected.contradicted)


def test_check_agrees_with_memory(engine, lazy, hold):
    frame = frame_of(*noisy(3, width=5))
    hold(60)
    best = find_reduct(frame, "y").attributes
    for subset in some(engine, [best, ["x0"], frame.columns[:-1], []], 2):
        found, expected = check_reduct(lazy(frame), "y", subset, core=True), check_reduct(frame, "y", subset)
        for name in "is_reduct", "is_valid", "dependency", "full_dependency", "redundant":
            assert getattr(found, name) == getattr(expected, name)
        facts = [
            [(r.name, r.significance, r.core, r.substitutes) for r in c.roles] for c in (found, expected)
        ]
        assert facts[0] == facts[1]
        if not found.is_valid:
            one, other = found.confused
            assert one != other and all(one[name] == other[name] for name in subset)


def test_names_stay_names(lazy, hold):
    X, y = brute.xor_table()
    frame = frame_of(np.tile(X, (20, 1)), np.tile(y, 20))
    frame.columns = ["a.b", "^a.*$", 'say "x" `y`; --', "the class"]
    hold(40)
    assert find_reduct(lazy(frame), "the class").attributes == ("a.b", "^a.*$")


@pytest.mark.parametrize(
    "options", [{"missing": "wildcard"}, {"epsilon": 0.1}, {"max_size": 1}, {"method": "qssoar"}], ids=str
)
def test_what_needs_all_rows_is_refused_by_name(lazy, options):
    with pytest.raises(InputError, match=f"{next(iter(options))}.* needs the table in memory"):
        find_reduct(lazy(frame_of(*brute.xor_table())), "y", **options)


def test_bad_input_is_one_line(lazy):
    frame = frame_of(*brute.xor_table())
    with pytest.raises(InputError, match="empty"):
        find_reduct(lazy(frame.clear()), "y")
    with pytest.raises(InputError, match="y names"):
        find_reduct(lazy(frame), frame["y"])
    with pytest.raises(InputError, match="in memory"):
        reducts.count_reducts(lazy(frame), "y")


def test_an_interrupt_keeps_a_verified_answer(engine, lazy, hold, request):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 4, (150, 12)), rng.integers(0, 2, 150)

    def interrupt(now):
        if now.best < float("inf"):
            raise KeyboardInterrupt

    hold(120)
    with pytest.raises(Interrupted) as caught:
        find_reduct(lazy(frame_of(X, y)), "y", progress=interrupt)
    found = caught.value.result
    assert brute.is_reduct(X, y, found.indices) and found.stop_reason == "interrupted"
    assert not any(brute.is_valid(X, y, few) for few in combinations(range(12), found.lower_bound - 1))
    if engine == "spark":
        spark = request.getfixturevalue("spark")
        assert not spark.catalog.listTables() and spark.sparkContext._jsc.getPersistentRDDs().isEmpty()


@pytest.mark.parametrize("seed", range(30))
def test_tall_tables_in_memory(hold, seed):
    X, y = noisy(seed, rows=150, width=7 if seed % 3 else 9)
    y = y if seed % 2 else (X[:, 0] + X[:, 1] + (X[:, 2:].sum(axis=1) < 2)) % 3
    expected = find_reduct(X, y)
    hold(16)
    found = find_reduct(X, y)
    assert brute.is_reduct(X, y, found.indices) and found.optimal
    assert (found.cost, found.core, found.contradicted) == (
        expected.cost,
        expected.core,
        expected.contradicted,
    )


def test_colliding_hashes_change_no_answer(lazy, hold, monkeypatch):
    honest = queries.Queries._with_hash

    def colliding(self, frame, name, columns):
        hashed = honest(self, frame, name, columns)
        return hashed.with_columns(nw.col(name) % 3) if name == "block" else hashed

    monkeypatch.setattr(queries.Queries, "_with_hash", colliding)
    X, y = noisy(4)
    hold(60)
    found, every = find_reduct(lazy(frame_of(X, y)), "y"), brute.reducts(X, y)
    assert found.indices in every and found.lower_bound == len(every[0])
    assert found.contradicted == len(X) - brute.positive(X, y, range(6))


@pytest.mark.parametrize("values", [1, 2, 4])
def test_few_distinct_rows_with_one_contradicted_block(engine, lazy, hold, values):
    if engine == "spark":
        pytest.skip("the fault lay in the working set, which all engines share")
    block = np.arange(6000) % values
    y = block % 2
    y[0] = 2
    hold(50)
    found = find_reduct(lazy(pl.DataFrame({"a": block, "y": y}).cast(pl.String)), "y")
    assert (found.contradicted, found.optimal) == (6000 // values, True)


def test_dependency_by_class_and_identical_rows(engine, lazy, hold):
    X, y = noisy(5, rows=200, width=4)
    y[-1] = 7  # a class that the sample lacks
    frame = frame_of(X, y)
    expected = find_reduct(frame, "y"), find_reduct(frame, no_target=True)
    for held in some(engine, [40, 16]):  # The second is also tall, in memory.
        hold(held)
        for X in lazy(frame), frame:
            assert find_reduct(X, "y").by_class == expected[0].by_class != ()
        assert find_reduct(lazy(frame), no_target=True).identical == expected[1].identical > 0
    checks = [check_reduct(X, "y", ["x0", "x1"]) for X in (lazy(frame), frame)]
    assert checks[0].by_class == checks[1].by_class != ()
