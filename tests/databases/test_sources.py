"""Databases as the source of any command: the right rows, nothing written, and no password shown."""

import gzip
import json
import pickle
import sqlite3
import traceback
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import sqlalchemy

import reducts
from reducts import InputError, find_reduct, read_table
from reducts.formats.databases import reading

CHOSEN = "--table", "visits", "--ignore", "id"


def test_a_table_a_view_and_a_query(database, known):
    assert find_reduct(database, table="VISITS", ignore="id").attributes == ("fever", "cough")
    assert find_reduct(database, table="feverish").attributes == ("cough",)
    assert find_reduct(database, table=known.odd_name, as_is=True).rows == 3
    query = "SELECT cough, ward, flu FROM visits WHERE fever LIKE 'y%' AND ward <> ':a;b'; "
    result = find_reduct(database, query=query)
    assert (result.attributes, result.rows) == (("cough",), 30)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "choose one of its 4 tables with table: .*visits, feverish"),
        ({"table": "visit"}, "did you mean 'visits'"),
        ({"table": "visits WHERE id < 9"}, "there is no table"),
        ({"table": "unused"}, "the table is empty"),
        ({"table": "visits", "query": "SELECT 1"}, "exclude each other"),
        ({"query": "SELECT absent FROM visits"}, "absent"),
        ({"query": ""}, "SELECT|syntax"),
        ({"table": "visits", "sheet": 1}, "does not apply"),
        ({"table": "visits", "engine": "polars"}, "read into memory"),
    ],
)
def test_a_wrong_choice_gets_one_line(database, options, cause):
    with pytest.raises(InputError, match=cause) as raised:
        find_reduct(database, **options)
    assert "\n" not in str(raised.value)


def test_other_inputs_refuse_a_table():
    for X in "flu", {"a": [1, 2], "b": [1, 2]}:
        with pytest.raises(InputError, match="are for databases"):
            find_reduct(X, "b", table="visits")


def test_no_query_writes(database, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for query in (
        "DELETE FROM visits",
        "DELETE FROM visits RETURNING *",
        "WITH gone AS (DELETE FROM visits RETURNING *) SELECT * FROM gone",
        "SELECT * FROM visits; DELETE FROM visits",
        "SELECT * FROM visits; COMMIT; BEGIN READ WRITE; DELETE FROM visits; COMMIT",
        "SELECT * INTO copied FROM visits",
        "DROP VIEW feverish",
        "PRAGMA user_version = 7",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        f"ATTACH '{tmp_path}/new.db' AS other",
        f"COPY visits TO '{tmp_path}/copy.csv'",
    ):
        with pytest.raises(InputError):
            read_table(database, query=query)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert len(read_table(database, table="feverish").codes) == 30


def test_a_function_of_the_server_cannot_write(postgresql):
    with psycopg.connect(postgresql, autocommit=True) as connection:
        connection.execute("CREATE SEQUENCE tickets")  # A rollback would not undo its steps.
        with pytest.raises(InputError, match="read-only transaction"):
            read_table(postgresql, query="SELECT nextval('tickets'), 1")
        assert connection.execute("SELECT is_called FROM tickets").fetchone() == (False,)


@pytest.mark.parametrize(
    "form",
    [
        "{login}:{password}@{server}",
        "{login}:{password}@{host}?dbname=postgres",
        "{login}@{server}?password={password}",
    ],
)
def test_no_result_holds_the_password(postgresql, known, form, run, tmp_path):
    server = postgresql.partition("@")[2]
    url = form.format(
        login="postgres://owner", password=known.password, server=server, host=server.partition("/")[0]
    )
    (tmp_path / "kept.csv").write_text("an earlier output")
    runs = [
        run("find", url, *CHOSEN, "--report", tmp_path / "find.html", "--output", tmp_path / "kept.csv"),
        run("rules", url, *CHOSEN, "--save", tmp_path / "model.json", "--report", tmp_path / "rules.html"),
        run("predict", tmp_path / "model.json", url, "--table", "visits"),
        run("select", url, *CHOSEN, "--json", "--test", url, "--report", tmp_path / "select.html"),
        run("compare", url, *CHOSEN, "--methods", "greedy", "--runs", 1, "--jobs", 1, "--json"),
        run("columns", url, *CHOSEN),
        run("list", url, *CHOSEN),
    ]
    assert [(one.status, one.err) for one in runs if one.status] == []
    results = (
        find_reduct(url, table="visits"),
        read_table(url, table="visits"),
        reducts.find_rules(url, table="visits"),
    )
    assert known.password not in repr((runs, results))
    assert known.password.encode() not in pickle.dumps(results) + b"".join(
        map(Path.read_bytes, tmp_path.iterdir())
    )
    assert (tmp_path / "kept.csv").read_text().startswith("fever,cough,flu\nn,n,n\n")


def test_no_error_holds_the_password(postgresql, known, run):
    secret = known.password
    for url, cause in {
        postgresql.replace(secret, secret + "x"): "password authentication failed",
        postgresql + "_absent": "does not exist",
        postgresql + "?wrong=1": "invalid connection option",
        postgresql.replace(secret, f"a@{secret}"): "%40",
        postgresql.replace("//", "/"): "write the URL",
        f"jdbc:{postgresql}": "write the URL",
        f"postgresql://owner:{secret}/postgres": "write the URL",
        postgresql.replace("postgresql", "postgress"): "no database of the kind",
        f"host=127.0.0.1 password={secret}": "there is no SQLite",
    }.items():
        with pytest.raises(InputError, match=cause) as raised:
            find_reduct(url, table="visits")
        assert secret not in "".join(traceback.format_exception(raised.value))
    for arguments in (
        ("find", "visits", postgresql),
        ("predict", postgresql, "flu"),
        ("find", postgresql, "--engine", "duckdb"),
    ):
        ran = run(*arguments)
        assert ran.status == 2 and secret[:6] not in ran.out + ran.err


def test_the_types_of_postgresql(postgresql, tmp_path):
    query = """SELECT * FROM (VALUES
        (1.50, 12345678901234567890.10, '\\x00ff'::bytea, '{"b": 1}'::jsonb, ARRAY[1, 2], true,
         DATE '2020-01-02', 'a'),
        (2.25, 12345678901234567890.2, NULL, NULL, NULL, NULL, NULL, 'b')
    ) AS cells (price, long, blob, document, list, truth, day, class)"""
    columns = "price", "long", "blob", "document", "list", "truth", "day"
    result = find_reduct(postgresql, query=query, as_is=True, require=columns)
    reducts.write_table(result, tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text().splitlines()[1:] == [
        '1.5,12345678901234567890.1,\\x00ff,"{""b"": 1}","[1, 2]",true,2020-01-02,a',
        "2.25,12345678901234567890.2,,,,,,b",
    ]


def test_the_types_of_duckdb(duckdb_file):
    query = """SELECT i::HUGEINT << 100 AS huge, uuid() AS u, to_days(i::INT) AS span,
        [i] AS list, {'a': i} AS record, i::VARCHAR::BLOB AS blob,
        TIMESTAMPTZ '2020-01-01' + to_days(i::INT) AS moment, i / 4 AS x, i AS x FROM range(3) t(i)"""
    table = read_table(duckdb_file, query=query, no_target=True)
    assert [len(set(column)) for column in table.codes.T.tolist()] == [3] * 9


def test_sqlite_with_late_values_mixed_types_and_rows_in_its_log(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "live.db", autocommit=True)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("CREATE TABLE only (late, mixed, class)")
        rows = [(None, 1, "a")] * 200 + [(7, "one", "b"), (8, b"\1", "b"), (9, 1.5, "b")]
        writer.executemany("INSERT INTO only VALUES (?, ?, ?)", rows)
        assert [len(set(column)) for column in read_table(path).codes.T.tolist()] == [4, 4]


def test_a_compressed_file_a_url_and_a_damaged_file(duckdb_file, sqlite_file, tmp_path, run):
    for file in map(Path, (duckdb_file, sqlite_file)):
        (packed := tmp_path / "packed.gz").write_bytes(gzip.compress(file.read_bytes()))
        assert json.loads(run("find", packed, *CHOSEN, "--json").out)["attributes"] == ["fever", "cough"]
        (cut := tmp_path / "cut.db").write_bytes(file.read_bytes()[:200])
        with pytest.raises(InputError, match=r"cut\.db: "):
            read_table(cut, table="visits")
    assert len(read_table(f"duckdb:///{duckdb_file}", table="visits").codes) == 60
    with pytest.raises(InputError, match="there is no SQLite or DuckDB file"):
        read_table(f"sqlite:///{tmp_path}/absent.db")
    assert not (tmp_path / "absent.db").exists()


def test_a_file_can_be_the_test_of_a_database(sqlite_file, tmp_path):
    (test := tmp_path / "test.csv").write_text("fever,cough,ward,flu\n" + "y,y,a,y\nn,y,b,n\ny,n,c,n\n" * 10)
    assert reducts.select_columns(sqlite_file, table="visits", ignore="id", test=test).evidence.score == 1


def test_a_server_of_another_kind_gives_tables_and_takes_no_query(monkeypatch, sqlite_file, known):
    """SQLAlchemy's own driver for SQLite stands in for one."""
    monkeypatch.setattr(
        reading, "parsed_url", lambda _: sqlalchemy.URL.create("sqlite", database=sqlite_file)
    )
    assert len(read_table("other://host/clinic", table=known.odd_name).codes) == 3
    with pytest.raises(InputError, match="cannot be held to reading"):
        read_table("other://host/clinic", query="SELECT * FROM visits")
