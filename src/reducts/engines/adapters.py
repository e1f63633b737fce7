"""What Narwhals' lazy API lacks, once for each engine: safe names, samples, hashes and uploads."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from reducts.support.errors import InputError, import_extra
from reducts.support.threads import in_background

Frame = nw.LazyFrame[Any]
HASHES = 1 << 62  # A hash is a whole number below this.


class Adapter(ABC):
    """The methods take and return the engine's own frames."""

    name: str
    failures: tuple[type[Exception], ...]

    def names(self, native: Any) -> list[str]:
        return list(native.columns)

    def numbered(self, native: Any) -> Any:
        return self.rename(native, [f"c{position}" for position in range(len(self.names(native)))])

    @abstractmethod
    def rename(self, native: Any, names: Sequence[str]) -> Any:
        """By position, since a name such as `a.b` or `^a.*$` means something else to a query."""

    @abstractmethod
    def sample(self, native: Any, share: float, seed: int) -> Any:
        """Each row with this probability."""

    @abstractmethod
    def with_hash(self, native: Any, name: str, columns: Sequence[str], seed: int) -> Any:
        """Add a column that is equal for rows that agree on `columns`, nulls included."""

    @abstractmethod
    def among(self, native: Any, hashes: pl.Series) -> Any:
        """The rows that have one of these values in the column of the series' name."""

    @abstractmethod
    def collect(self, native: Any) -> pl.DataFrame: ...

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

    def explain(self, error: Any) -> str:
        return str(error).strip().partition("\n")[0]


class Writer(Adapter):
    """An engine on this machine."""

    @abstractmethod
    def write(self, native: Any, names: Mapping[str, str], path: Path) -> None:
        """Stream some columns, under new names, into one Parquet or CSV file."""


class Polars(Writer):
    name, failures = "Polars", (pl.exceptions.PolarsError,)

    def names(self, native: pl.LazyFrame) -> list[str]:
        return native.collect_schema().names()

    def rename(self, native: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
        return native.rename(dict(zip(self.names(native), names, strict=True)))

    def sample(self, native: pl.LazyFrame, share: float, seed: int) -> pl.LazyFrame:
        drawn = pl.col("index").cast(pl.UInt64).hash(seed) % HASHES < int(share * HASHES)
        return native.with_row_index().filter(drawn).drop("index")

    def with_hash(self, native: pl.LazyFrame, name: str, columns: Sequence[str], seed: int) -> pl.LazyFrame:
        hashed = pl.struct(columns).hash(seed) % HASHES if columns else pl.lit(0)
        return native.with_columns(hashed.cast(pl.Int64).alias(name))

    def among(self, native: pl.LazyFrame, hashes: pl.Series) -> pl.LazyFrame:
        return native.join(hashes.to_frame().lazy(), on=hashes.name, how="semi")

    def collect(self, native: pl.LazyFrame) -> pl.DataFrame:
        return native.collect(engine="streaming")

    def write(self, native: pl.LazyFrame, names: Mapping[str, str], path: Path) -> None:
        chosen = native.select(list(names)).rename(names)
        chosen.sink_parquet(path) if path.suffix.lower() == ".parquet" else chosen.sink_csv(path)


class DuckDB(Writer):
    """Only relational calls are used: SQL on a relation would leave a view in the user's database."""

    name = "DuckDB"

    def __init__(self) -> None:
        import_extra("pyarrow", "duckdb")
        self.duckdb = import_extra("duckdb", "duckdb")
        self.failures = (self.duckdb.Error,)

    def rename(self, native: Any, names: Sequence[str]) -> Any:
        # Polars cannot take an interval, and reading makes seconds of one in any case.
        cells = [
            f"epoch(#{at})" if kind == "INTERVAL" else f"#{at}"
            for at, kind in enumerate(map(str, native.types), 1)
        ]
        return native.project(", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True)))

    def sample(self, native: Any, share: float, seed: int) -> Any:
        drawn = native.project(f"*, hash(xor(hash(row_number() OVER ()), hash({seed}))) >> 2 AS drawn")
        return drawn.filter(f"drawn < {int(share * HASHES)}").project("* EXCLUDE (drawn)")

    def with_hash(self, native: Any, name: str, columns: Sequence[str], seed: int) -> Any:
        return native.project(f"*, (hash(hash({', '.join([str(seed), *columns])})) >> 2)::BIGINT AS {name}")

    def among(self, native: Any, hashes: pl.Series) -> Any:
        # A relation does not give out its connection, so the values travel in the query, as one string.
        listed = hashes.cast(pl.String).str.join(",").item()
        one_row = native.limit(0).aggregate("count(*)")
        wanted = one_row.project(f"unnest(string_split('{listed}', ','))::BIGINT AS wanted")
        return native.set_alias("searched").join(
            wanted.set_alias("listed"), f"{hashes.name} = wanted", "semi"
        )

    def collect(self, native: Any) -> pl.DataFrame:
        return native.pl()

    def write(self, native: Any, names: Mapping[str, str], path: Path) -> None:
        chosen = native.select(*(self.duckdb.ColumnExpression(old).alias(new) for old, new in names.items()))
        (chosen.write_parquet if path.suffix.lower() == ".parquet" else chosen.write_csv)(str(path))


class Spark(Adapter):
    """Nothing is cached or checkpointed, so no run leaves anything in the session."""

    name = "Spark"

    def __init__(self) -> None:
        import_extra("pyarrow", "spark")
        self.functions = import_extra("pyspark.sql.functions", "spark")
        errors, bridge = import_extra("pyspark.errors", "spark"), import_extra("py4j.protocol", "spark")
        self.failures = errors.PySparkException, bridge.Py4JError

    def rename(self, native: Any, names: Sequence[str]) -> Any:
        return native.toDF(*names)

    def sample(self, native: Any, share: float, seed: int) -> Any:
        return native.sample(fraction=share, seed=seed)

    def with_hash(self, native: Any, name: str, columns: Sequence[str], seed: int) -> Any:
        # xxhash64 skips nulls, which would make (null, 1) and (1, null) alike.
        parts = ", ".join([str(seed), *(f"{column}, isnull({column})" for column in columns)])
        return native.selectExpr("*", f"shiftrightunsigned(xxhash64({parts}), 2) AS {name}")

    def among(self, native: Any, hashes: pl.Series) -> Any:
        wanted = native.sparkSession.createDataFrame(hashes.to_frame().to_arrow())
        return native.join(self.functions.broadcast(wanted), hashes.name, "semi")

    def collect(self, native: Any) -> pl.DataFrame:
        # Ctrl-C cannot reach a thread that waits on Spark. In this one, Spark's handler cancels the job.
        return pl.DataFrame(in_background(native.toArrow))

    def explain(self, error: Any) -> str:
        cause = getattr(error, "java_exception", None)
        while cause is not None and cause.getCause() is not None:
            cause = cause.getCause()
        return super().explain(error if cause is None else cause.toString())


def adapter_for(native: Any) -> Adapter:
    if isinstance(native, pl.LazyFrame):
        return Polars()
    return DuckDB() if nw.dependencies.is_duckdb_relation(native) else Spark()
