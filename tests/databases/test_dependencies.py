"""Keys and functional dependencies, against their definitions."""

import gzip
import json
import pickle
import sqlite3
from contextlib import closing
from itertools import combinations

import numpy as np
import polars as pl
import psycopg
import pytest
from paces import starve

from reducts import InputError, Interrupted, all_dependencies, all_reducts, database_dependencies
from reducts.exact import dependencies, enumeration


def minimal_sets(X, labels, columns):
    """The minimal sets of columns on which rows of different labels never agree."""
    differ = np.unique((X[:, None] != X[None])[labels[:, None] != labels[None]], axis=0)
    found = []
    for size in range(len(columns) + 1):
        for subset in combinations(columns, size):
            if (
                not any(set(smaller) <= set(subset) for smaller in found)
                and differ[:, subset].any(axis=1).all()
            ):
                found.append(subset)
    return [tuple(f"x{j}" for j in subset) for subset in found]


def pairs(result):
    return [(one.attributes, one.decides) for one in result.dependencies]


def random_table(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.integers(1, 7, width := rng.integers(1, 8)), (rng.integers(1, 50), width))
    X[:, -1] = (X[:, 0] + X[:, width // 2]) % 3 if seed % 2 else X[:, -1]
    return X


@pytest.mark.parametrize("by_partitions", [False, True])
def test_against_the_definition(monkeypatch, by_partitions):
    if by_partitions:
        starve(monkeypatch)
    for seed in range(40):
        X, most = random_table(seed), [None, 0, 2, 4][seed % 4 if seed > 25 else 0]
        result, columns = all_dependencies(X, max_size=most), range(X.shape[1])
        expected = [
            (left, f"x{j}")
            for j in columns
            for left in minimal_sets(X, X[:, j], [i for i in columns if i != j])
        ]
        keys = minimal_sets(X, np.unique(X, axis=0, return_inverse=True)[1], columns)
        assert pairs(result) == [one for one in expected if most is None or len(one[0]) <= most]
        assert list(result.keys) == [key for key in keys if most is None or len(key) <= most]
        assert result.complete


@pytest.mark.parametrize(
    ("width", "values", "options"), [(16, 3, {}), (14, 2, {"require": [3]}), (66, 200, {"max_size": 3})]
)
def test_partitions_list_what_all_pairs_do(monkeypatch, width, values, options):
    """These tables fill the pool of conflicts many times over, and the binary one goes on to scans."""
    rng = np.random.default_rng(width)
    X, y = rng.integers(0, values, (300, width)), rng.integers(0, 3, 300)
    for goal in {"y": y}, {"no_target": True}:
        lists = []
        for pace in 0, 1e6:
            monkeypatch.setattr(enumeration, "LISTING_PER_PAIR", pace)
            lists.append(sorted(all_reducts(X, as_is=True, **goal, **options)))
        assert lists[0] == lists[1] != []


@pytest.mark.parametrize(
    "name", ["Invoice", "Customer", "Track", "zoo", "mushroom", "letter", "adult", "kr-vs-kp"]
)
def test_known_lists(shared, name):
    known = json.loads(gzip.decompress((shared / "known/dependencies.json.gz").read_bytes()))[name]
    if name.istitle():
        result = all_dependencies(shared / "data/jobs/chinook.sqlite.gz", table=name)
    else:
        result = all_dependencies(next(shared.glob(f"data/{name}.csv*")))
    assert sorted(pairs(result)) == sorted((tuple(left), right) for left, right in known["dependencies"])
    assert sorted(result.keys) == sorted(map(tuple, known["keys"]))


@pytest.mark.parametrize("copies", [1, 12_000])
def test_cells_are_compared_as_written_in_a_small_file_and_a_large_one(tmp_path, copies):
    rows = "1.1,7,,a,é,1\n1.10,007,?,A, é,2\n1.100,07,NA,á,e\u0301 ,3\n"
    (path := tmp_path / "t.csv").write_text("version,code,mark,case,padded,n\n" + rows * copies, "utf-8")
    result = all_dependencies(path)
    assert result.keys == (("version",), ("code",), ("mark",), ("case",), ("n",))
    assert ((), "padded") in pairs(result) and result.distinct_rows == 3
    assert any("repeats" in note for note in result.notes) == (copies > 1)


def test_null_is_one_value_and_no_empty_text(database):
    query = "SELECT NULL AS a, 1 AS b UNION ALL SELECT NULL, 1 UNION ALL SELECT '', 2 UNION ALL SELECT ' ', 3"
    assert pairs(all_dependencies(database, query=query)) == [(("b",), "a"), (("a",), "b")]


def test_frames_and_a_saved_index(tmp_path):
    frame = pl.DataFrame({"a": [1.5, None, None, 2.5], "b": ["x", None, None, "x"]})
    frame.to_pandas().to_csv(path := tmp_path / "t.csv")
    for X in frame, frame.to_pandas(), path:
        result = all_dependencies(X)
        assert (pairs(result), result.keys) == ([(("a",), "b")], (("a",),))
    assert "saved index" in result.notes[0] and pickle.loads(pickle.dumps(result)) == result


def test_a_stopped_list_says_how_far_it_is_complete():
    X = np.random.default_rng(0).integers(0, 9, (40, 10))
    whole = all_dependencies(X)
    total = len(whole.dependencies) + len(whole.keys)
    assert all_dependencies(X, limit=total) == whole
    for name, amount in ("limit", total - 1), ("limit", 3), ("max_evaluations", 400), ("time_limit", 0):
        part = all_dependencies(X, **{name: amount})
        assert (part.complete, part.stop_reason) == (False, name) and set(pairs(part)) <= set(pairs(whole))
        assert {one for one in pairs(whole) if len(one[0]) <= (part.complete_up_to or 0)} <= set(pairs(part))


def test_ctrl_c_keeps_what_was_found(monkeypatch, sqlite_file):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(dependencies, "_as_tuples", interrupt)
    with pytest.raises(Interrupted) as raised:
        database_dependencies(sqlite_file)
    assert {table.stop_reason for table in raised.value.result.tables.values()} == {"interrupted"}


def test_the_command_goes_through_all_tables(database, known, run):
    tables = json.loads(run("dependencies", database, "--json", "--ignore", "ID").out)["tables"]
    assert tables.keys() == {"visits", "unused", known.odd_name}
    assert tables["visits"]["dependencies"] == [{"attributes": ["fever", "cough"], "decides": "flu"}]
    assert run("dependencies", database, "--table", known.odd_name).out == (
        "1 dependency and 1 key in 3 rows. The list is complete.\n\nKeys:\n  a\n\nb is decided by:\n  a\n"
    )
    shown = run("dependencies", database, "--max-size", 1)
    assert "== unused ==\nIt has no rows." in shown.out and "complete up to 1 column." in shown.out
    assert known.password not in repr(shown)
    assert "no table has a column 'absent'" in run("dependencies", database, "--ignore", "absent").err


def test_other_schemas_and_a_table_that_may_not_be_read(postgresql, known):
    with psycopg.connect(postgresql, autocommit=True) as connection:
        connection.execute("CREATE DATABASE shop")
    with psycopg.connect(url := postgresql.removesuffix("postgres") + "shop") as connection:
        connection.execute(f"""CREATE ROLE guest LOGIN PASSWORD '{known.password}'; CREATE SCHEMA "Sales";
            CREATE TABLE payroll (a int); CREATE TABLE "Sales".orders AS SELECT generate_series(1, 3) AS id;
            GRANT USAGE ON SCHEMA "Sales" TO guest; GRANT SELECT ON "Sales".orders TO guest""")
    result = database_dependencies(url.replace("owner", "guest"))
    assert result.tables["Sales.orders"].keys == (("id",),) and not result.complete
    assert result.tables["payroll"].notes == ("permission denied for table payroll",)


def test_refusals(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "empty.db")) as connection:
        connection.execute("PRAGMA user_version = 1")
    for function, X, options, cause in (
        (all_dependencies, np.zeros((2, 2001)), {}, "the limit for dependencies is 2,000"),
        (all_dependencies, {"a": [1]}, {"ignore": "a"}, "no column left"),
        (all_dependencies, "flu", {"ignore": "Snivl"}, "did you mean 'Snivel'"),
        (database_dependencies, "flu", {}, "needs a whole database"),
        (database_dependencies, path, {}, "has no tables"),
    ):
        with pytest.raises(InputError, match=cause):
            function(X, **options)
