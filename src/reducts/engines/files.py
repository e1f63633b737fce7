"""Parquet or delimited files, as one table that an engine scans."""

import csv
import gzip
import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from reducts.formats.delimited import find_separator, read_delimited, without_footer
from reducts.formats.frames import from_polars
from reducts.formats.layout import find_layout
from reducts.formats.options import FileOptions
from reducts.formats.paths import is_parquet
from reducts.schema.source import Source
from reducts.support.errors import InputError

_HEAD_LINES, _TAIL_BYTES = 300, 1 << 16


def files_of(paths: list[Path], root: Path, options: FileOptions) -> "Parquet | Delimited":
    if options.sheet is not None:
        raise InputError("only a workbook has sheets")
    if len({is_parquet(path) for path in paths}) > 1:
        raise InputError(
            f"{str(root)!r} holds both Parquet and text files; choose with a pattern such as *.csv"
        )
    if not is_parquet(paths[0]):
        return Delimited(paths, options)
    is_partitioned = any("=" in folder for folder in paths[0].relative_to(root).parent.parts)
    return Parquet(list(map(str, paths)), str(root) if is_partitioned else None)


@dataclass(frozen=True)
class Parquet:
    paths: list[str]
    partitioned: str | None = None  # the folder, if those inside it are named like year=2020

    def on_polars(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.paths, glob=False, hive_partitioning=bool(self.partitioned))

    def on_duckdb(self, connection: Any) -> Any:
        return connection.read_parquet(self.paths, hive_partitioning=bool(self.partitioned))

    def on_spark(self, session: Any) -> Any:
        reader = session.read.option("basePath", self.partitioned) if self.partitioned else session.read
        return reader.parquet(*self.paths)


class Delimited:
    """Engines split the rows and guess nothing: every cell stays text, for `tables` to interpret."""

    def __init__(self, paths: list[Path], options: FileOptions) -> None:
        self.paths, head = list(map(str, paths)), _head(paths[0])
        self._top = read_delimited(head.encode(), options.header, None, options.decimal, whole=False)
        self._decimal, self.separator = options.decimal, find_separator(head.encode())
        rows = self._rows(head)
        layout = find_layout(rows, options.header)
        self.skipped, self._has_line_breaks = layout.start, len(rows) < head.count("\n")
        self.names = [f"c{position}" for position in range(layout.width)]
        # A separator at the end of each line makes a column without a name or a cell.
        used = rows[layout.start - bool(layout.header) :]
        self.kept = [
            name for j, name in enumerate(self.names) if any("".join(row[j : j + 1]).strip() for row in used)
        ]
        if len(self._top.names) == layout.width:
            self.kept = self.names
        if self.separator == " " or len(self.kept) != len(self._top.names):
            raise InputError(f"{paths[0]}: an engine needs one comma, semicolon, tab or bar between cells")
        for path in paths[1:]:
            if self._rows(_head(path))[: self.skipped] != rows[: self.skipped]:
                raise InputError(f"the header of {path} differs from that of {paths[0]}")
        for path in paths:
            if without_footer(_tail(path), 0, self.separator, rows, layout.width)[1]:
                raise InputError(
                    f"{path} ends in totals or a footnote, which an engine cannot skip; remove them"
                )

    def _rows(self, text: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True))

    def on_polars(self) -> pl.LazyFrame:
        layout: dict[str, Any] = {
            "has_header": False,
            "skip_lines": self.skipped,
            "separator": self.separator,
        }
        schema = dict.fromkeys(self.names, pl.String)
        return pl.concat(
            pl.scan_csv(path, schema=schema, glob=False, **layout) for path in self.paths
        ).select(self.kept)

    def on_duckdb(self, connection: Any) -> Any:
        layout = {
            "header": False,
            "skiprows": self.skipped,
            "sep": self.separator,
            "quotechar": '"',
            "escapechar": '"',
        }
        columns = dict.fromkeys(self.names, "VARCHAR")
        return connection.read_csv(self.paths, auto_detect=False, columns=columns, **layout).select(
            *self.kept
        )

    def on_spark(self, session: Any) -> Any:
        if self.skipped > 1:
            raise InputError(f"{self.paths[0]}: Spark cannot skip the rows above the header")
        layout = {
            "header": bool(self.skipped),
            "sep": self.separator,
            "escape": '"',
            "multiLine": self._has_line_breaks,
        }
        schema = ", ".join(f"{name} STRING" for name in self.names)
        return session.read.csv(self.paths, schema, mode="FAILFAST", **layout).select(self.kept)

    def source(self, rows: pl.DataFrame, _: object) -> Source:
        decimal = self._decimal or self._top.decimal
        return replace(self._top, blocks=from_polars(rows).blocks, decimal=decimal, frame=None)


def _head(path: Path) -> str:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return "".join(file.readline(1 << 24) for _ in range(_HEAD_LINES))
    except (UnicodeDecodeError, EOFError, OSError) as error:
        raise InputError(f"{path}: an engine needs Parquet, or text in UTF-8 ({error})") from error


def _tail(path: Path) -> bytes:
    """Nothing for a gzipped file, whose end is only reached by unpacking all of it."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return b"" if path.suffix == ".gz" else file.read()
