"""Several files as one table, in memory or as Parquet for an engine to scan."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from reducts.formats.binary.typed import index_of, saved_index, scan_parquet, typed_file
from reducts.formats.frames import declared_by, from_polars
from reducts.formats.layout import headed, nameless
from reducts.formats.paths import check_unpacked_size, is_parquet, reading
from reducts.formats.text import large
from reducts.formats.text.delimited import marks_among_numbers
from reducts.formats.text.streaming import TextFile
from reducts.options.reading import Reading
from reducts.schema.source import Source, check_size, distinct_names
from reducts.support.errors import InputError
from reducts.support.forks import require_polars
from reducts.support.notes import Note, keyword, listed

type Partition = dict[str, str | None]  # from the names of a file's folders, such as year=2023

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class ParquetParts:
    """Parquet files that have one schema."""

    paths: list[Path]
    root: Path
    columns: list[str]  # those of the table, in its order
    partitions: list[Partition]  # for each file, the columns that are not inside it
    source: Callable[[pl.DataFrame], Source]  # from some rows of `columns`, with all that the files say
    text_options: Reading | None = None  # with which the files are read, if they are copies of text


def parquet_parts(paths: list[Path], root: Path, options: Reading, scratch: Path) -> ParquetParts:
    """The files themselves if they are Parquet and agree, and else copies in the folder `scratch`."""
    if options.transpose:
        raise InputError(f"{keyword('transpose')} needs the table in memory")
    files = _files(paths, root, options)
    if isinstance(files, _ParquetFiles) and files.agree:
        return ParquetParts(paths, root, files.columns(), files.partitions, files.source)
    copies: list[Path] = []
    for frame in files.frames():
        copies.append(scratch / f"part-{len(copies):06}.parquet")
        try:
            frame.lazy().sink_parquet(copies[-1], compression="lz4", statistics=False)
        except (OSError, pl.exceptions.PolarsError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot copy the table to {scratch} ({cause}); TMPDIR names another") from error
    text_options = options if isinstance(files, _TextFiles) else None
    return ParquetParts(copies, scratch, files.columns(), [{} for _ in copies], files.source, text_options)


def read_parts(paths: list[Path], root: Path, options: Reading) -> Source:
    """The files in memory."""
    for path in paths:
        with reading(path), path.open("rb") as file:
            check_unpacked_size(file)
    files = _files(paths, root, options)
    frames, rows = [], 0
    for frame in files.frames():
        with typed_file("Parquet"):
            frames.append(frame.lazy().collect())
        rows += len(frames[-1])
        check_size(rows, frames[-1].width)
    return files.source(pl.concat(frames)[files.columns()])


def _files(paths: list[Path], root: Path, options: Reading) -> _ParquetFiles | _TextFiles:
    require_polars()
    if options.sheet is not None:
        raise InputError("only a workbook has sheets")
    if len(set(map(is_parquet, paths))) > 1:
        raise InputError(f"{str(root)!r} holds both Parquet and text; choose with a pattern such as *.csv")
    return _ParquetFiles(paths, root) if is_parquet(paths[0]) else _TextFiles(paths, root, options)


def _partitions(paths: list[Path], root: Path, inside: Sequence[str]) -> list[Partition]:
    """The values that each file's folders give, for the keys that are no columns `inside` the files."""
    found = []
    for path in paths:
        folders = (name.partition("=") for name in path.relative_to(root).parent.parts)
        found.append({unquote(key): unquote(value) for key, is_key, value in folders if is_key})
    keys = dict.fromkeys(key for values in found for key in values if key not in inside)
    return [{key: None if v.get(key) == _NO_VALUE else v.get(key) for key in keys} for v in found]


def _literals(partition: Partition, names: Sequence[str]) -> list[pl.Expr]:
    return [
        pl.lit(value, pl.String).alias(name) for name, value in zip(names, partition.values(), strict=True)
    ]


def _with_keys(source: Source, keys: Sequence[str], own: int) -> Source:
    """Name the partitions' columns. The default decision is the last of the first file's `own` columns."""
    if not keys and own == len(source.names):
        return source
    usable = [position for position in range(own) if source.declared.get(position) != "meta"]
    return replace(source, names=distinct_names([*source.names, *keys]), targets=usable[-1:])


class _ParquetFiles:
    def __init__(self, paths: list[Path], root: Path) -> None:
        self._scans, self._schemas = [], []
        for path in paths:
            with reading(path), typed_file("Parquet"):
                self._scans.append(scan_parquet(path))
                self._schemas.append(self._scans[-1].collect_schema())
        with typed_file("Parquet"):
            self._schema, self._index = _united_schema(self._scans, self._schemas), saved_index(paths[0])
            stored = [pl.scan_parquet(path, glob=False, hive_partitioning=False) for path in paths]
            self.agree = all(
                list(scan.collect_schema().items()) == list(self._schema.items()) for scan in stored
            )
        self.partitions = _partitions(paths, root, list(self._schema))

    def frames(self) -> Iterator[pl.LazyFrame]:
        for scan, schema, partition in zip(self._scans, self._schemas, self.partitions, strict=True):
            position = {name: j for j, name in enumerate(schema)}
            columns = [
                (
                    _as_type(pl.nth(position[name]), schema[name], dtype)
                    if name in schema
                    else pl.lit(None, dtype)
                ).alias(name)
                for name, dtype in self._schema.items()
            ]
            yield scan.select(*columns, *_literals(partition, list(partition)))

    def columns(self) -> list[str]:
        """Those of the frames that make the table."""
        return [*self._schema, *self.partitions[0]]

    def source(self, rows: pl.DataFrame) -> Source:
        names = list(self._schema)
        # An engine's rows may have lost a type, such as that of a category.
        declared = {j: kind for j, kind in enumerate(map(declared_by, self._schema.values())) if kind}
        declared |= index_of(names, self._index)
        source = replace(from_polars(rows), names=distinct_names(names), declared=declared)
        if some := [repr(name) for name in names if not all(name in schema for schema in self._schemas)]:
            source.notes = (Note("parts", f"Some files lack {listed(some)}, so those cells are missing."),)
        return _with_keys(source, list(self.partitions[0]), len(self._schemas[0]))


class _TextFiles:
    def __init__(self, paths: list[Path], root: Path, options: Reading) -> None:
        first = TextFile(paths[0], options)
        self._layout, self._marks = first.dialect.layout, marks_among_numbers(options)
        # A short part may not show whether it has a header.
        alike = replace(options, header=self._layout.header is not None)
        self._files = [first, *(TextFile(path, alike, first) for path in paths[1:])]
        self._orders = [_order_of(file, first) for file in self._files]
        self._partitions = _partitions(paths, root, self._layout.header or ())
        self._names = [f"c{j}" for j in range(self._layout.width + len(self._partitions[0]))]
        self._empty, self._rows = set(nameless(self._layout)), 0
        self._file_with_mark: dict[str, Path] = {}  # for each decimal mark, the first that uses it

    def frames(self) -> Iterator[pl.DataFrame]:
        own, keys = self._names[: self._layout.width], self._names[self._layout.width :]
        for file, order, partition in zip(self._files, self._orders, self._partitions, strict=True):
            for frame in file.frames():
                frame = frame[:, order]
                frame.columns = own
                self._rows += len(frame)
                self._empty = {j for j in self._empty if not (frame[:, j].str.strip_chars() != "").any()}
                yield frame.with_columns(_literals(partition, keys))
            if file.decimal and len(self._files) > 1:
                self._file_with_mark.setdefault(file.decimal, file.path)
            if len(self._file_with_mark) > 1:
                commas, points = self._file_with_mark[","], self._file_with_mark["."]
                raise InputError(
                    f"{commas} seems to have decimal commas and {points} decimal points; "
                    f"save them alike, or if all files have one mark, name it with {keyword('decimal')}"
                )

    def columns(self) -> list[str]:
        """Those of the frames that make the table, which is known once all frames have been read."""
        if not self._rows:
            raise InputError(f"{self._files[0].path}: the table has no rows")
        return [name for j, name in enumerate(self._names) if j not in self._empty]

    def source(self, rows: pl.DataFrame) -> Source:
        kept = [j for j in range(self._layout.width) if j not in self._empty]
        source = headed(self._layout, kept)
        source.notes += tuple(sorted({note for file in self._files for note in file.notes}))
        shown = (file.dialect.layout.decimal for file in self._files)
        source.decimal = "," if "," in self._file_with_mark else next(filter(None, shown), None)
        parsed = large.with_numbers(rows, self._marks, source.decimal) if self._marks else rows
        source.blocks, source.reread = large.blocks_of(parsed), partial(large.blocks_of, rows)
        return _with_keys(source, list(self._partitions[0]), len(kept))


def _order_of(file: TextFile, first: TextFile) -> list[int]:
    """Where a file has each column of the first file."""
    own, wanted = (
        distinct_names(text.dialect.layout.header or range(text.dialect.layout.width))
        for text in (file, first)
    )
    if odd := sorted(set(own) ^ set(wanted)):
        raise InputError(f"the header of {file.path} differs from that of {first.path}, in {odd[0]!r}")
    position = {name: j for j, name in enumerate(own)}
    return [position[name] for name in wanted]


def _united_schema(scans: Sequence[pl.LazyFrame], schemas: Sequence[pl.Schema]) -> dict[str, pl.DataType]:
    """Every column of any file, in the order of their first appearance, with a type for all its values."""
    if not set(schemas[0]).intersection(*schemas):
        raise InputError("the Parquet files have no column in common; choose some with a pattern")
    dtypes: dict[str, dict[pl.DataType, None]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            dtypes.setdefault(name, {})[dtype] = None
    united = {}
    for name, found in dtypes.items():
        typed = [dtype for dtype in found if dtype != pl.Null] or [pl.Null()]
        united[name] = typed[0] if len(typed) == 1 else _common_type(name, typed, scans)
    return united


def _as_type(cells: pl.Expr, dtype: pl.DataType, wanted: pl.DataType) -> pl.Expr:
    if dtype == wanted:
        return cells
    if dtype == pl.Float32:  # By way of its digits, 0.1 stays the 0.1 of the other files.
        cells = cells.cast(pl.String)
    return cells.cast(wanted)


def _common_type(name: str, dtypes: list[pl.DataType], scans: Sequence[pl.LazyFrame]) -> pl.DataType:
    """A type that holds the values which the files give a column under several."""
    if any(dtype.base_type() in (pl.String, pl.Categorical, pl.Enum) for dtype in dtypes):
        candidates: list[pl.DataType] = [pl.String()]
    elif all(dtype.is_numeric() or dtype == pl.Boolean for dtype in dtypes):
        candidates = [pl.Int64()] if all(dtype.is_integer() for dtype in dtypes) else [pl.Float64()]
        candidates += dtypes
    elif all(dtype in (pl.Date, pl.Datetime) for dtype in dtypes):
        candidates = [dtype for dtype in dtypes if dtype == pl.Datetime]
    else:
        candidates = dtypes if len({dtype.base_type() for dtype in dtypes}) == 1 else []
    for candidate in candidates:
        if all(_holds(candidate, scan, name) for scan in scans):
            return candidate
    found = " and ".join(map(str, dtypes))
    raise InputError(f"the files give column {name!r} the types {found}, and none holds all its values")


def _holds(candidate: pl.DataType, scan: pl.LazyFrame, name: str) -> bool:
    """Whether a file's values all survive a cast to this type and back."""
    schema = scan.collect_schema()
    if schema.get(name) in (None, pl.Null, candidate):
        return True
    cells, dtype = pl.nth(schema.names().index(name)), schema[name]
    if candidate == pl.String:
        return not (dtype.is_nested() or dtype in (pl.Binary, pl.Duration))
    with suppress(pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError):
        returned = _as_type(cells, dtype, candidate).cast(dtype)
        return bool(scan.select(returned.eq_missing(cells).all()).collect(engine="streaming").item())
    return False
