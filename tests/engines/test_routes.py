"""Every awkward table goes down every route, and comes out the same or is refused with the cause."""

import gzip
import re
from decimal import Decimal
from itertools import combinations

import duckdb
import numpy as np
import polars as pl
import pytest
from awkward import BAD_FILES, SPELLINGS

from reducts import InputError
from reducts.engines import cells, sample
from reducts.engines.adapters import adapter_for
from reducts.engines.opening import EngineTable, opened
from reducts.engines.question import sampled
from reducts.options.reading import Reading
from reducts.options.running import Engine
from reducts.support.budget import Budget, Meter
from reducts.tables.loading import load

ROWS = 600
STEPS = np.random.default_rng(0).integers(0, 400, ROWS).tolist()


def late(usual, *odd, **options):
    """A column of texts whose last rows, which a small sample misses, are odd."""
    texts = [usual(step) for step in STEPS[len(odd) :]] + list(odd)
    return pl.DataFrame({"a": texts, "b": STEPS}).with_columns(b=pl.col("b") % 2, y=pl.col("b") % 3), options


def day(step, form):
    return (np.datetime64("1999-06-01T08:30") + np.timedelta64(step, "D")).item().strftime(form)


def outcome(usual, *odd):
    frame, _ = late(usual, *odd)
    return frame.select(a="y", b="b", y="a"), {}


LATE = {
    "a code": late(lambda n: str(n % 9), "007", "07"),
    "a code among many numbers": late(str, "007", "7", as_is=True),
    "long integers": late(lambda n: str(n % 9), str(2**53), str(2**53 + 1)),
    "many long integers": late(lambda n: str(2**60 + n), f" {2**60}", "?", as_is=True),
    "long integers with cuts": late(lambda n: str(2**60 + n), "", cuts={"a": [2**60 + 201]}),
    "a fraction": late(lambda n: str(n % 9), "2.5", "3.0", " 3", "NA"),
    "many fractions": late(lambda n: f"{n / 8:.3f}", "1e0", "-0.0", "0", "+1", ".5", "inf", as_is=True),
    "a word among numbers": late(lambda n: str(n % 9), "many", "1.0"),
    "strays": late(lambda n: f"{n / 8}", "refused", "n/a", "1..5"),
    "bounds": late(lambda n: f"{n / 8}", "n/a", ">60", "<0.1", "60", cuts={"a": [0.1, 20, 60]}),
    "marks": late(lambda n: f"{n / 8}", "-999", "-999.0", "", cuts={"a": [20]}, missing_values=[-999]),
    "units": late(lambda n: f"{n} kg", "72kg", "?", cuts={"a": [72, 200]}),
    "money": late(lambda n: f"${n * 30:,}.50", "$5", cuts={"a": [4000]}),
    "decimal commas": late(lambda n: f"{n},25", "1.200,5", cuts={"a": [100.25]}, decimal=","),
    "spellings": late(lambda n: ["yes", "no"][n % 2], "YES", " No", "?", "", "maybe"),
    "any case": late(lambda n: f"Town {n % 7}", "TOWN 1", "town 9", "Town 9", ignore_case=True),
    "accents": late(lambda n: f"Zürich {n}", "Zu\u0308rich 1", "Zürich 1", "Zürich 1\n", "?", as_is=True),
    "quotes": late(lambda n: f"it's {n % 50} ", 'say "x", \\', "'); --", "it's 3", as_is=True),
    "short years": late(lambda n: day(n, "%m/%d/%y"), "?", cuts={"a": ["2000-01-01"]}),
    "short days": late(lambda n: day(n, "%m/%d/%Y"), "1/1/2000", cuts={"a": ["2000-01-01"]}),
    "moments": late(
        lambda n: day(n, "%Y-%m-%dT%H:%M:%S"),
        *("2000-01-01", "2000-01-01 00:30:00+02:00", "1999-12-31T23:59:59.5Z", "NA"),
        cuts={"a": ["2000-01-01"]},
    ),
    "no decision": outcome(lambda n: "pq"[n % 2], "?", " p", "", "N/A"),
    "a word among classes": outcome(lambda n: str(n % 2), "1.0", "other"),
}


def typed(values, dtype, **options):
    return pl.DataFrame({"a": pl.Series(values, dtype=dtype), "y": [step % 3 for step in STEPS]}), options


MOMENTS = np.datetime64("1999-12-31T12", "us") + np.array(STEPS).astype("timedelta64[h]")
TYPED = {
    "wide decimals": typed([Decimal(10**30 + step) for step in STEPS], pl.Decimal(38, 0), as_is=True),
    "prices": typed([Decimal(step) / 10 for step in STEPS], pl.Decimal(9, 2), cuts={"a": [0.7, 20.1]}),
    "single floats": typed([step / 10 for step in STEPS], pl.Float32, cuts={"a": [0.7, 20.1]}),
    "local moments": typed(MOMENTS, pl.Datetime("us"), cuts={"a": ["2000-01-02"]}),
    "zoned moments": typed(MOMENTS, pl.Datetime("us", "Asia/Tokyo"), cuts={"a": ["2000-01-02"]}),
    "days": typed(MOMENTS.astype("datetime64[D]"), pl.Date, cuts={"a": ["2000-01-02"]}),
    "durations": typed(MOMENTS - MOMENTS.min(), pl.Duration("us"), cuts={"a": [36_000]}),
    "categories": typed([["p", "q ", "q", "?", None][step % 5] for step in STEPS], pl.Categorical),
}
ON_SPARK = {"a code among many numbers", "units", "short years", "short days", "moments", "accents"}
ON_SPARK |= {"local moments", "zoned moments", "durations"}


def shape(binned, rows):
    """What is true of a table whatever its rows' order and its codes: the blocks of each pair of columns."""
    rows = rows.rename(dict(zip(rows.columns, map(str, range(rows.width)), strict=True)))
    groups = [*combinations(rows.columns[:4], 1), *combinations(rows.columns[-4:], 2), rows.columns]
    blocks = [sorted(rows.group_by(group).len()["len"]) for group in groups]
    table = binned.table
    kinds = [column.kind for column in (*binned.columns, table.target)]
    return list(table.names), table.target.name, kinds, dict(table.set_aside), dict(binned.bins), blocks


def through(X, y=None, engine="auto", **options):
    """The shape of the table by one route, or the refusal."""
    reading = Reading(**options)
    try:
        with opened(X, reading, Engine(engine=engine), 1) as source:
            if not isinstance(source, EngineTable):
                binned = load(source, y, reading)
                codes = np.column_stack([binned.codes, binned.table.decisions])
                return shape(binned, pl.from_numpy(codes, orient="row"))
            with adapter_for(source.native).reporting():
                drawn = sampled(source, y, reading, Meter(Budget()))
                names = drawn.names([*drawn.binned.columns, *drawn.targets])
                return shape(drawn.binned, drawn.scanner.run(drawn.clean().select(names)))
    except InputError as error:
        assert "\n" not in str(error)
        return str(error)


@pytest.fixture(autouse=True)
def as_if_huge(monkeypatch):
    monkeypatch.setattr(sample, "VARIOUS", 30)
    monkeypatch.setattr(cells, "_MOST_INLINED", 4)


@pytest.fixture
def routes(tmp_path, monkeypatch):
    """Sends a file down each route but Spark, which has its own tests for the time that it takes."""

    def send(content, name="t[1].csv", **options):
        (folder := tmp_path / "folder").mkdir()
        (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / name.replace("[1]", "1")).write_text("what the name would match as a pattern")
        found = {"small file": through(path, **options), "folder": through(folder, **options)}
        found |= {engine: through(path, engine=engine, **options) for engine in ("duckdb", "polars")}
        monkeypatch.setattr("reducts.formats.text.delimited._SMALL_FILE", 0)
        return found | {"large file": through(path, **options)}

    return send


def assert_same(found):
    expected = next(iter(found.values()))
    assert not isinstance(expected, str), expected
    assert found == dict.fromkeys(found, expected)


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_a_file(routes, hold, name):
    hold(4)
    assert_same(routes(SPELLINGS[name], as_is=True))


@pytest.mark.parametrize(("content", "cause"), BAD_FILES, ids=lambda value: str(value)[:20])
def test_every_bad_file(routes, content, cause):
    for route, refusal in routes(content).items():
        assert isinstance(refusal, str) and re.search(cause, refusal), route


@pytest.mark.parametrize("name", LATE)
def test_texts_that_the_sample_misses(routes, hold, name):
    frame, options = LATE[name]
    hold(150)
    found = routes(frame.write_csv(), **options)
    for route, X in ("frame", frame), ("lazy frame", frame.lazy()):
        found[route] = through(X, "y", **options)
    assert_same(found)


@pytest.mark.parametrize("name", TYPED)
def test_columns_with_types(routes, hold, tmp_path, name):
    frame, options = TYPED[name]
    frame.write_parquet(path := tmp_path / "typed")
    hold(150)
    found = routes(path.read_bytes(), "t[1].parquet", **options) | {"frame": through(frame, "y", **options)}
    connection = duckdb.connect().execute("SET TimeZone = 'America/Lima'")
    assert_same(found | {"relation": through(connection.from_arrow(frame.to_arrow()), "y", **options)})


@pytest.mark.parametrize("name", sorted(ON_SPARK))
def test_on_spark(spark, hold, tmp_path, name):
    frame, options = (LATE | TYPED)[name]
    frame.write_parquet(path := tmp_path / "t[1] {a,b}.parquet")
    hold(150)
    zone = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "America/Lima")
    try:
        X = spark.createDataFrame(frame.to_arrow()) if name == "durations" else path
        found = through(X, "y", "spark" if X is path else "auto", **options)
    finally:
        spark.conf.set("spark.sql.session.timeZone", zone)
    assert_same({"file": through(path, **options), "spark": found})


PART = pl.DataFrame({"a": [1, 2, 3] * 20, "y": ["p", "q", "q"] * 20})
FOLDERS = {
    "text partitions": {"year=2023/t.csv": PART, "year=2024/t.csv": PART.reverse()},
    "typed partitions": {"year=2023/t.parquet": PART, "year=2024/t.parquet": PART.reverse()},
    "other types": {"1.parquet": PART, "2.parquet": PART.with_columns(pl.col("a") + 0.25)},
    "a later column": {"1.parquet": PART, "2.parquet": PART.select(pl.col("a").alias("new"), pl.all())},
    "totals in an archive": {"1.csv.gz": PART.write_csv(), "2.csv.gz": PART.write_csv() + "Total,\n"},
}


@pytest.mark.parametrize("name", FOLDERS)
def test_folders(hold, tmp_path, name):
    for place, part in FOLDERS[name].items():
        (path := tmp_path / place).parent.mkdir(exist_ok=True)
        if isinstance(part, str):
            path.write_bytes(gzip.compress(part.encode()))
        else:
            part.write_csv(path) if path.suffix == ".csv" else part.write_parquet(path)
    hold(40)
    found = {engine: through(tmp_path, None, engine) for engine in ("memory", "duckdb", "polars")}
    assert_same(found)
    assert found["memory"][1] == "y" and sum(found["memory"][-1][0]) == 120


def test_too_many_texts_are_refused_by_their_column(hold, monkeypatch):
    hold(150)
    frame, options = LATE["units"]
    monkeypatch.setattr(sample, "MOST_TEXTS", 100)
    assert re.match("column 'a' has too many different texts.*ignore", through(frame.lazy(), "y", **options))
    assert not isinstance(through(frame.lazy(), "y", ignore=["a"]), str)
    for name in "many fractions", "many long integers", "moments", "accents":  # These need no list.
        frame, options = LATE[name]
        assert through(frame.lazy(), "y", **options) == through(frame, "y", **options)


def test_the_shared_cases(shared, hold):
    for path in sorted((shared / "cases").glob("*.csv")):
        if path.stat().st_size < 100_000:
            hold(max(4, path.read_bytes().count(b"\n") // 2))
            expected = through(path, as_is=True)
            assert through(path, engine="polars", as_is=True) == expected, path.name
