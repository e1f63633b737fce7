"""Deciding where a table is processed, and opening it there."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

lazy import narwhals as nw
lazy import polars as pl

from reducts.formats.binary.typed import index_of, scan_parquet, typed_file
from reducts.formats.frames import from_polars
from reducts.formats.genotypes.files import is_genotype_file
from reducts.formats.paths import expand, is_compressed, is_parquet, passed_over, usable_memory
from reducts.options.reading import Reading
from reducts.options.running import Engine
from reducts.schema.source import MAX_CELLS, Source, distinct_names
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.support.urls import is_database_url
from reducts.tables.named import with_header_names
lazy from reducts.engines import adapters
lazy from reducts.formats.parts import ParquetParts, parquet_parts

type ToSource = Callable[[pl.DataFrame, Sequence[str]], Source]  # from fetched rows and the columns' names
type Parts = ParquetParts  # An alias, so that the dataclass below does not import Polars.

_BYTES_A_CHARACTER, _COMPRESSION_RATIO = 5, 6  # while a text file is read
_COPIES, _BYTES_A_ROW = 3, 60  # while a Parquet file is read and searched

_UNITS_A_SECOND = frozendict(ms=1e3, us=1e6, ns=1e9)


def typed_source(rows: pl.DataFrame, names: Sequence[str]) -> Source:
    """A Polars frame of columns that have types, under other names."""
    source = replace(from_polars(rows), names=distinct_names(names))
    source.declared |= index_of(names)
    return source


@dataclass(frozen=True)
class EngineTable:
    """A table that stays in an engine."""

    native: Any  # a lazy frame of Polars or Spark, or a relation of DuckDB
    readable: ToSource = typed_source
    parts: Parts | None = None  # the files that it scans, if they are on this machine


def opened(
    X: Any, options: Reading, where: Engine, threads: int, y: Any = None
) -> AbstractContextManager[Any]:
    """A context that gives an `EngineTable` for a table in an engine, and any other input as it is."""
    if isinstance(X, str | os.PathLike):
        return _from_path(os.fspath(X), with_header_names(options, y), where, threads)
    if isinstance(X, EngineTable):
        return nullcontext(X)
    if where.engine != "auto" or where.master is not None:
        raise InputError(
            f"{keyword('engine')} and {keyword('master')} apply to files; a frame stays where it is"
        )
    return nullcontext(_lazy(X) if is_lazy(X) else X)


def is_lazy(X: Any) -> bool:
    kind = type(X)
    return kind.__name__ in ("LazyFrame", "DuckDBPyRelation") or kind.__module__.startswith("pyspark.sql.")


def _lazy(X: Any) -> EngineTable:
    return EngineTable(X.to_native() if type(X).__module__.startswith("narwhals") else X)


def _noted(source: Source, notes: tuple[Note, ...]) -> Source:
    return replace(source, notes=(*source.notes, *notes))


@contextmanager
def _from_path(source: str, options: Reading, where: Engine, threads: int) -> Iterator[Any]:
    engine = "spark" if where.engine == "auto" and where.master else where.engine
    if where.master and engine != "spark":
        raise InputError(f"{keyword('master')} applies to the engine 'spark', not {engine!r}")
    memory = where.memory_limit * 1e9 if where.memory_limit else usable_memory()
    if options.table is not None or options.query is not None:
        if engine not in ("auto", "memory"):
            raise InputError(f"a database is read into memory, not by the engine {engine!r}")
        engine = "memory"
    is_url = engine == "spark" and "://" in source and not is_database_url(source)
    paths, root = ([], None) if is_url else expand(source)
    if engine == "auto":
        stays = not paths or _fits(paths, memory) or is_genotype_file(paths[0], options)
        engine = "memory" if stays else "duckdb"
    if engine == "memory":
        yield source
        return
    if not (paths or is_url):
        raise InputError(f"the engine {engine!r} needs Parquet or CSV files, and finds none at {source!r}")
    adapter = {"duckdb": adapters.DuckDB, "spark": adapters.Spark}.get(engine, adapters.Polars)()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="reducts-")))
        parts = root and parquet_parts(paths, root, options, scratch)
        with adapter.reporting():
            session: Any = None
            if engine == "duckdb":
                session = stack.enter_context(adapters.duckdb_connection(memory, threads, scratch / "spill"))
            elif engine == "spark":
                session = stack.enter_context(adapters.spark_session(where.master, memory))
            if parts:
                notes = passed_over(source, paths)
                table = EngineTable(
                    _scanned(adapter, session, parts),
                    lambda rows, _: _noted(parts.source(rows), notes),
                    parts,
                )
            else:
                table = _at_url(session.read.parquet(source))
        yield table


def _at_url(rows: Any) -> EngineTable:
    """Spark puts the columns of folders such as year=2023 last, but none is the default decision."""
    folders = (name for file in rows.inputFiles()[:1] for name in unquote(file).split("/")[:-1])
    keys = {unquote(name.partition("=")[0]) for name in folders if "=" in name}
    own = [position for position, name in enumerate(rows.columns) if name not in keys]

    def readable(fetched: pl.DataFrame, names: Sequence[str]) -> Source:
        source = typed_source(fetched, names)
        usable = [position for position in own if source.declared.get(position) != "meta"]
        return replace(source, targets=usable[-1:]) if keys else source

    return EngineTable(rows, readable)


def _fits(files: list[Path], memory: float) -> bool:
    """Whether reading the files would take at most half of the memory, by estimate."""
    stored = sum(file.stat().st_size * (_COMPRESSION_RATIO if is_compressed(file) else 1) for file in files)
    if not is_parquet(files[0]):
        return stored * _BYTES_A_CHARACTER <= memory / 2 and stored <= MAX_CELLS
    try:
        with typed_file("Parquet"):
            rows = sum(scan_parquet(file).select(pl.len()).collect().item() for file in files)
            head = scan_parquet(files[0]).head(1000).collect()
    except InputError:
        return True  # Reading them will say what is wrong, and where.
    needed = stored + rows * (_COPIES * head.estimated_size() / max(1, len(head)) + _BYTES_A_ROW)
    return needed <= memory / 2 and rows * head.width <= MAX_CELLS


def _scanned(adapter: adapters.Adapter, session: Any, parts: ParquetParts) -> Any:
    """The engine's own frame of `parts.columns`, named c0, c1, ... Engines read only Parquet."""
    paths = [Path(os.path.normpath(path.absolute())).as_posix() for path in parts.paths]
    frame, cells = adapter.numbered(adapter.scan(session, paths)), {}
    for position, (name, dtype) in enumerate(scan_parquet(paths[0]).collect_schema().items()):
        cells[name] = nw.col(f"c{position}")
        if isinstance(dtype, pl.Duration) and not isinstance(
            adapter, adapters.Polars
        ):  # Others see only the stored integers.
            cells[name] /= _UNITS_A_SECOND[dtype.time_unit]
    if keys := {name: f"key{j}" for j, name in enumerate(parts.partitions[0])}:
        values = {key: [found[name] or "" for found in parts.partitions] for name, key in keys.items()}
        partitions = adapter.upload(frame, pl.DataFrame({"path": paths} | values))
        frame = frame.join(partitions, left_on=f"c{len(cells)}", right_on="path", how="left")
        cells |= {name: nw.col(key) for name, key in keys.items()}
    return frame.select(cells[name].alias(f"c{j}") for j, name in enumerate(parts.columns)).to_native()
