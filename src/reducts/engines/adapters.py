"""What Narwhals' lazy API lacks, once for each engine: sessions, files, safe names, samples and hashes."""

import glob
import logging
import os
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import narwhals as nw
import numpy as np
import polars as pl
lazy from duckdb import DuckDBPyConnection, DuckDBPyRelation
lazy from pyspark.sql import DataFrame, SparkSession

from reducts.support.errors import InputError, import_extra
from reducts.support.notes import keyword
from reducts.support.threads import in_background

type Frame = nw.LazyFrame[Any]
# For some columns, their Polars type and the unit in which to count them: "us" or "ns".
type Bounds = tuple[str, Sequence[Any]]  # a column, and its cuts as the engine holds its values
type Times = Mapping[str, tuple[pl.DataType, TimeUnit]]
type TimeUnit = Literal["us", "ns"]

HASHES = 1 << 62  # A hash is a whole number below this.
_SPARK_PATTERN = re.compile(r"[\\\[\]{}*?]")
_PATH = "reducts_file_path"  # a name that no column of a table has
_FEW_CUTS = 24  # that Spark compares one by one
_MOST_GROUPINGS = 64  # in one DuckDB query, whose result has a column for each

# Polars cannot take an interval, and reading makes seconds of one in any case. Under a collation such as
# NOCASE, texts that differ in the sample would be equal in the engine.
_DUCKDB_CELLS = frozendict(interval="epoch({})", varchar='({} COLLATE "binary")')
_SPARK_REMEDIES = frozendict(  # by what its message holds
    {
        r"TIMESTAMP\(NANOS": "it cannot read nanoseconds; save the times in microseconds",
        r"\bTIME\(|TIME_TYPE": "it cannot read times of day; save them as text",
        r"COLUMN_ALREADY_EXISTS|AMBIGUOUS_REF|duplicate field": "some names differ only by case; rename them",
    }
)

_LOOPBACK = frozendict({"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"})
_BINARY = "UTF8_BINARY"  # the collation that compares texts as Python does
_OURS = "spark.reducts.started"  # a setting that only a context started here has
_spark_users = 0  # the runs, on any thread, that are using the process's one Spark context
_spark_lock = Lock()


class Adapter(ABC):
    """`native` is a frame of the engine's own. A `Frame` has its columns named c0, c1, and so on."""

    name: str
    failures: tuple[type[Exception], ...]

    def names(self, native: Any) -> list[str]:
        return list(native.columns)

    def numbered(self, native: Any) -> Frame:
        """Renamed by position, since a name such as `a.b` or `^a.*$` means something else to a query."""
        numbers = [f"c{position}" for position in range(len(self.names(native)))]
        return nw.from_native(self._rename(native, numbers))

    @abstractmethod
    def _rename(self, native: Any, names: Sequence[str]) -> Any: ...

    @abstractmethod
    def scan(self, session: Any, paths: list[str]) -> Any:
        """The rows of Parquet files, whose paths are absolute and no patterns. A last column has the path."""

    @abstractmethod
    def sample(self, frame: Frame, share: float, seed: int) -> Frame:
        """Each row with this probability."""

    @abstractmethod
    def with_hash(self, frame: Frame, name: str, columns: Sequence[str], seed: int) -> Frame:
        """Add a column that is equal for rows that agree on `columns`, nulls included."""

    @abstractmethod
    def upload(self, frame: Frame, rows: pl.DataFrame) -> Frame:
        """Rows of texts or 64-bit integers, without nulls, as a frame that can be joined to this one."""

    @abstractmethod
    def distinct(self, frame: Frame) -> Frame:
        """Each `text` of each `column`, once."""

    @abstractmethod
    def as_counts(self, frame: Frame, times: Times) -> Frame:
        """Durations, moments or ISO texts as whole numbers, whatever the session's time zone."""

    def with_bins(self, frame: Frame, bins: Mapping[str, Bounds]) -> Frame:
        """Add columns with the number of cuts that each value reaches, or null for a missing one."""

        def bisected(cells: nw.Expr, cuts: Sequence[Any], below: int = 0) -> nw.Expr:
            if not cuts:
                return nw.lit(below, nw.Int32)
            half = len(cuts) // 2
            above = bisected(cells, cuts[half + 1 :], below + half + 1)
            return (
                nw.when(cells >= nw.lit(cuts[half]))
                .then(above)
                .otherwise(bisected(cells, cuts[:half], below))
            )

        return frame.with_columns(
            nw.when(~nw.col(column).is_null()).then(bisected(nw.col(column), cuts)).alias(name)
            for name, (column, cuts) in bins.items()
        )

    @abstractmethod
    def collect(self, frame: Frame) -> pl.DataFrame: ...

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn the engine's failure to read the table into one line."""
        try:
            yield
        except Exception as error:
            # DuckDB turns Ctrl-C into an error of its own.
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            if not isinstance(error, self.failures):
                raise
            raise InputError(f"{self.name} failed: {self.explain(error)}") from error

    def explain(self, error: Exception) -> str:
        return str(error).strip().partition("\n")[0]


class Polars(Adapter):
    name, failures = "Polars", (pl.exceptions.PolarsError,)

    def names(self, native: pl.LazyFrame) -> list[str]:
        return native.collect_schema().names()

    def _rename(self, native: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
        return native.rename(dict(zip(self.names(native), names, strict=True)))

    def scan(self, session: None, paths: list[str]) -> pl.LazyFrame:
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False, include_file_paths=_PATH)

    def sample(self, frame: Frame, share: float, seed: int) -> Frame:
        drawn = pl.col("index").cast(pl.UInt64).hash(seed) % HASHES < int(share * HASHES)
        return nw.from_native(frame.to_native().with_row_index().filter(drawn).drop("index"))

    def with_hash(self, frame: Frame, name: str, columns: Sequence[str], seed: int) -> Frame:
        hashed = pl.struct(columns).hash(seed) % HASHES if columns else pl.lit(0)
        return nw.from_native(frame.to_native().with_columns(hashed.cast(pl.Int64).alias(name)))

    def upload(self, frame: Frame, rows: pl.DataFrame) -> Frame:
        return nw.from_native(rows.lazy())

    def distinct(self, frame: Frame) -> Frame:
        return frame.unpivot(variable_name="column", value_name="text").drop_nulls().unique()

    def as_counts(self, frame: Frame, times: Times) -> Frame:
        def counted(cells: pl.Expr, dtype: pl.DataType, unit: TimeUnit) -> pl.Expr:
            if dtype == pl.Duration:
                return cells.dt.total_microseconds()
            if not dtype.is_temporal():
                forms = "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d"
                cells = pl.coalesce(cells.str.to_datetime(f, time_unit="us", strict=False) for f in forms)
            return cells.dt.epoch(unit)

        counts = {name: counted(pl.col(name), *time) for name, time in times.items()}
        return nw.from_native(frame.to_native().with_columns(**counts))

    def with_bins(self, frame: Frame, bins: Mapping[str, Bounds]) -> Frame:
        # Polars would work out every branch of a nested condition for every row.
        def searched(cells: pl.Expr, cuts: Sequence[Any]) -> pl.Expr:
            def reached(values: pl.Series) -> pl.Series:
                return pl.Series(
                    np.searchsorted(cuts, values.fill_null(0).to_numpy(), "right"), dtype=pl.Int32
                )

            return pl.when(cells.is_not_null()).then(
                cells.map_batches(reached, pl.Int32, is_elementwise=True)
            )

        added = {name: searched(pl.col(column), cuts) for name, (column, cuts) in bins.items()}
        return nw.from_native(frame.to_native().with_columns(**added))

    def collect(self, frame: Frame) -> pl.DataFrame:
        return frame.to_native().collect(engine="streaming")


class DuckDB(Adapter):
    """Only relational calls are used: SQL on a relation would leave a view in the user's database."""

    name = "DuckDB"

    def __init__(self) -> None:
        import_extra("pyarrow", "duckdb")
        self.duckdb = import_extra("duckdb", "duckdb")
        self.failures = (self.duckdb.Error,)

    def _rename(self, native: DuckDBPyRelation, names: Sequence[str]) -> DuckDBPyRelation:
        cells = [_DUCKDB_CELLS.get(kind.id, "{}").format(f"#{at}") for at, kind in enumerate(native.types, 1)]
        return native.project(", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True)))

    def scan(self, session: DuckDBPyConnection, paths: list[str]) -> DuckDBPyRelation:
        listed = ", ".join(str(self.duckdb.ConstantExpression(glob.escape(path))) for path in paths)
        return session.sql(f"FROM read_parquet([{listed}], hive_partitioning = false, filename = '{_PATH}')")

    def sample(self, frame: Frame, share: float, seed: int) -> Frame:
        draw = f"hash(xor(hash(row_number() OVER ()), hash({seed}))) >> 2"
        drawn = frame.to_native().project(f"*, {draw} AS drawn").filter(f"drawn < {int(share * HASHES)}")
        return nw.from_native(drawn.project("* EXCLUDE (drawn)"))

    def with_hash(self, frame: Frame, name: str, columns: Sequence[str], seed: int) -> Frame:
        hashed = f"(hash(hash({', '.join([str(seed), *columns])})) >> 2)::BIGINT"
        return nw.from_native(frame.to_native().project(f"*, {hashed} AS {name}"))

    def upload(self, frame: Frame, rows: pl.DataFrame) -> Frame:
        # A relation does not give out its connection, so each column travels in the query, as one constant.
        constant, separator = self.duckdb.ConstantExpression, f"<{secrets.token_hex(4)}>"
        joined = [
            constant(cells.cast(pl.String).str.join(separator).item()).alias(cells.name) for cells in rows
        ]
        one_row = frame.to_native().limit(0).aggregate("count(*)").select(*joined)
        kinds = {name: "TEXT" if dtype == pl.String else "BIGINT" for name, dtype in rows.schema.items()}
        split = [f"unnest(string_split({c}, '{separator}'))::{kind} AS {c}" for c, kind in kinds.items()]
        return nw.from_native(one_row.project(", ".join(split)).limit(len(rows)))

    def distinct(self, frame: Frame) -> Frame:
        # Ten times as fast as stacking the columns first.
        def of(columns: Sequence[str]) -> Frame:
            listed, named = ", ".join(columns), " ".join(f"WHEN {c} IS NOT NULL THEN '{c}'" for c in columns)
            sets = frame.to_native().aggregate(listed, f"GROUPING SETS ({listed})")
            return nw.from_native(sets.project(f'CASE {named} END AS "column", coalesce({listed}) AS text'))

        names = frame.to_native().columns
        batches = [names[i : i + _MOST_GROUPINGS] for i in range(0, len(names), _MOST_GROUPINGS)]
        return nw.concat([of(batch) for batch in batches]).drop_nulls()

    def as_counts(self, frame: Frame, times: Times) -> Frame:
        def counted(name: str, dtype: pl.DataType, unit: TimeUnit) -> str:
            if isinstance(dtype, pl.Datetime | pl.Duration) and dtype.time_unit == "ns":
                return f"epoch_ns({name}) // {1 if unit == 'ns' else 1000}"
            return f"epoch_us({name})" if dtype.is_temporal() else f"epoch_us(TRY_CAST({name} AS TIMESTAMP))"

        counts = [f"{counted(name, *time)} AS {name}" for name, time in times.items()]
        return nw.from_native(frame.to_native().project(f"* REPLACE ({', '.join(counts)})"))

    def collect(self, frame: Frame) -> pl.DataFrame:
        return frame.to_native().pl()


class Spark(Adapter):
    """Nothing is cached or checkpointed, so no run leaves anything in the session."""

    name = "Spark"

    def __init__(self) -> None:
        import_extra("pyarrow", "spark")
        self.functions = import_extra("pyspark.sql.functions", "spark")
        errors, bridge = import_extra("pyspark.errors", "spark"), import_extra("py4j.protocol", "spark")
        self.failures = errors.PySparkException, bridge.Py4JError
        self._java_error = bridge.Py4JJavaError

    def _rename(self, native: DataFrame, names: Sequence[str]) -> DataFrame:
        numbered = native.toDF(*names)
        collated = [
            item.name for item in numbered.schema if getattr(item.dataType, "collation", _BINARY) != _BINARY
        ]
        return numbered.withColumns({name: self.functions.collate(name, _BINARY) for name in collated})

    def scan(self, session: SparkSession, paths: list[str]) -> DataFrame:
        rows = session.read.parquet(*(_SPARK_PATTERN.sub(r"\\\g<0>", path) for path in paths))
        address = "url_decode(replace(input_file_name(), '+', '%2B'))"
        root = "/" if paths[0].startswith("/") else ""  # On Windows a drive comes first.
        return rows.selectExpr("*", f"regexp_replace({address}, '^file:/+', '{root}') AS {_PATH}")

    def sample(self, frame: Frame, share: float, seed: int) -> Frame:
        return nw.from_native(frame.to_native().sample(fraction=share, seed=seed))

    def with_hash(self, frame: Frame, name: str, columns: Sequence[str], seed: int) -> Frame:
        # xxhash64 skips nulls, which would make (null, 1) and (1, null) alike.
        parts = ", ".join([str(seed), *(f"{column}, isnull({column})" for column in columns)])
        hashed = f"shiftrightunsigned(xxhash64({parts}), 2) AS {name}"
        return nw.from_native(frame.to_native().selectExpr("*", hashed))

    def upload(self, frame: Frame, rows: pl.DataFrame) -> Frame:
        uploaded = frame.to_native().sparkSession.createDataFrame(rows.to_arrow())
        return nw.from_native(self.functions.broadcast(uploaded))

    def distinct(self, frame: Frame) -> Frame:
        cells = frame.to_native().unpivot([], frame.to_native().columns, "column", "text")
        return nw.from_native(cells.dropna().distinct())

    def as_counts(self, frame: Frame, times: Times) -> Frame:
        def counted(name: str, dtype: pl.DataType) -> str:
            if isinstance(dtype, pl.Datetime) and dtype.time_zone:
                return f"unix_micros({name})"
            epoch = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"
            moment = f"{epoch} + {name}" if dtype == pl.Duration else f"try_cast({name} AS TIMESTAMP_NTZ)"
            return f"timestampdiff(MICROSECOND, {epoch}, {moment})"

        counts = {
            name: self.functions.expr(counted(name, dtype)) * (1000 if unit == "ns" else 1)
            for name, (dtype, unit) in times.items()
        }
        return nw.from_native(frame.to_native().withColumns(counts))

    def with_bins(self, frame: Frame, bins: Mapping[str, Bounds]) -> Frame:
        # Spark takes minutes to plan a condition for each of many cuts, so those are searched as constants.
        def searched(column: str, cuts: Sequence[Any]) -> str:
            numbers = [f"{cut}L" if isinstance(cut, int) else f"double('{cut}')" for cut in cuts]
            runs = [numbers[at : at + _FEW_CUTS] for at in range(0, len(cuts), _FEW_CUTS)]
            reached = f"size(filter({{}}, cut -> cut <= {column}))"
            run = reached.format(f"array({', '.join(run[0] for run in runs[1:])})")
            within = reached.format(f"array({', '.join(f'array({", ".join(run)})' for run in runs)})[{run}]")
            return f"if(isnull({column}), null, {run} * {_FEW_CUTS} + {within})"

        many = {name: searched(*own) for name, own in bins.items() if len(own[1]) > _FEW_CUTS}
        if few := {name: own for name, own in bins.items() if name not in many}:
            frame = super().with_bins(frame, few)
        return nw.from_native(
            frame.to_native().selectExpr("*", *(f"{sql} AS {name}" for name, sql in many.items()))
        )

    def collect(self, frame: Frame) -> pl.DataFrame:
        # Ctrl-C cannot reach a thread that waits on Spark. In this one, Spark's handler cancels the job.
        return pl.DataFrame(in_background(frame.to_native().toArrow))

    def explain(self, error: Exception) -> str:
        cause = error.java_exception if isinstance(error, self._java_error) else None
        while cause is not None and cause.getCause() is not None:
            cause = cause.getCause()
        said = super().explain(error if cause is None else Exception(cause.toString()))
        for sign, remedy in _SPARK_REMEDIES.items():
            if re.search(sign, said):
                return f"{remedy}, or use {keyword('engine', 'duckdb')}"
        return said


def adapter_for(native: Any) -> Adapter:
    if isinstance(native, pl.LazyFrame):
        return Polars()
    return DuckDB() if nw.dependencies.is_duckdb_relation(native) else Spark()


@contextmanager
def duckdb_connection(memory: float, threads: int, spill: Path) -> Iterator[DuckDBPyConnection]:
    """A connection that uses half of `memory`, in bytes, and spills the rest of its work to a folder."""
    settings = {"memory_limit": f"{int(memory / 2)}B", "temp_directory": str(spill), "threads": threads}
    with import_extra("duckdb", "duckdb").connect(config=settings) as connection:
        connection.execute("SET enable_progress_bar = false")
        yield connection


@contextmanager
def spark_session(master: str | None, memory: float = 4e9) -> Iterator[SparkSession]:
    """The running session if there is one. One that is started here stops when its last user leaves."""
    global _spark_users
    import_extra("pyspark.sql", "spark")
    with _spark_lock:
        session = _running(master) or _started(master, memory)
        _spark_users += 1
    try:
        yield session
    finally:
        with _spark_lock:
            _spark_users -= 1
            if not _spark_users:
                _stop_if_ours(session)


def _running(master: str | None) -> SparkSession | None:
    try:
        session = SparkSession.active()  # Unlike `getActiveSession`, it sees those of other threads.
    except import_extra("pyspark.errors", "spark").PySparkRuntimeError:
        return None
    if master not in (None, session.conf.get("spark.master", master)):
        raise InputError(f"a Spark session is already running on {session.conf.get('spark.master')}")
    return session


def _started(master: str | None, memory: float) -> SparkSession:
    settings: dict[str, Any] = {"spark.app.name": "reducts", _OURS: "true"}
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # Under spark-submit, its settings hold.
        master = master or "local[*]"
        settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
        settings |= {"spark.log.level": "OFF", "spark.driver.memory": f"{max(1024, int(memory / 2e6))}m"}
        if master.startswith(("local", "spark://127.0.0.1:", "spark://localhost:")):
            settings |= _LOOPBACK
    builder = SparkSession.builder.config(map=settings)
    session = (builder.master(master) if master else builder).getOrCreate()
    logging.root.addFilter(_is_not_from_bridge)  # It logs a traceback for a call that Ctrl-C cuts short.
    return session


def _stop_if_ours(session: SparkSession) -> None:
    """A new session may wrap a context that the user started, and would stop that too."""
    context = getattr(session, "sparkContext", None)  # Spark Connect has none.
    if context and context.getConf().get(_OURS):
        session.stop()
    logging.root.removeFilter(_is_not_from_bridge)


def _is_not_from_bridge(record: logging.LogRecord) -> bool:
    return "py4j" not in record.pathname
