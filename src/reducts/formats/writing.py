"""Writing files: whole or not at all, and never over the input."""

import math
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reducts.support.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from reducts.formats.options import FileOptions
    from reducts.schema.source import Source

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".arff")
PAGE_SUFFIXES = (".html", ".htm")

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767


def check_output(path: Any, inputs: Sequence[Any] = (), suffixes: Sequence[str] = TABLE_SUFFIXES) -> None:
    """Refuse a path that could not be written, before the work starts. No `suffixes` allows any."""
    path = Path(path).expanduser()
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {str(path)!r}: its name must end in {', '.join(suffixes)}")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {str(path)!r}: it is not a file")
        if not path.resolve().parent.is_dir():
            raise InputError(f"cannot write {str(path)!r}: there is no folder {str(path.parent)!r}")
        if not os.access(path.resolve().parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"cannot write {str(path)!r}: permission denied")
        if path.exists() and any(_is_same_file(path, source) for source in inputs):
            raise InputError(f"cannot write {str(path)!r}: it is the input")
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror}") from error


def _is_same_file(path: Path, source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    if source == "-":
        return os.path.samestat(path.stat(), os.fstat(0))
    return Path(source).expanduser().exists() and path.samefile(Path(source).expanduser())


@contextmanager
def replacing(path: Any) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` only if the block succeeds."""
    final = Path(path).expanduser().resolve()
    draft = final.with_name(f".{secrets.token_hex(6)}{final.suffix}")
    try:
        draft.touch(exist_ok=False)
        if final.exists():
            shutil.copymode(final, draft)
        yield draft
        draft.replace(final)
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Any, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_frame(frame: "pl.DataFrame", path: Any) -> None:
    """Write a Polars frame in the format that the path's extension names."""
    import polars as pl

    check_output(path)
    suffix = Path(path).suffix.lower()
    if suffix != ".parquet":  # only it has a type for durations; they are read as seconds too
        frame = frame.with_columns(pl.col(pl.Duration).dt.total_microseconds() / 1e6)
    with replacing(path) as draft:
        if suffix == ".parquet":
            frame.write_parquet(draft)
        elif nested := [name for name, dtype in frame.schema.items() if dtype.is_nested()]:
            raise InputError(f"only Parquet can hold the nested column {nested[0]!r}")
        elif suffix == ".xlsx":
            _write_workbook(frame, draft)
        elif suffix == ".arff":
            _write_arff(frame, draft, Path(path).stem)
        else:
            frame.write_csv(draft, separator="\t" if suffix == ".tsv" else ",")


def write_columns(X: Any, names: Sequence[str], path: Any, options: "FileOptions") -> None:
    """Write some columns of an input, in its order, with all its rows and their original values."""
    check_output(path, [X])
    write_frame(
        original_frame(X, options, names, typed=Path(path).suffix.lower() not in (".csv", ".tsv")), path
    )


def original_frame(
    X: Any, options: Any, names: Sequence[str] | None = None, typed: bool = False
) -> "pl.DataFrame":
    """The cells of an input as they are written. `typed` turns the text of plain numbers into numbers."""
    import polars as pl

    from reducts.tables.loading import as_source

    source = as_source(X, options, verbatim=True)
    wanted = set(source.names if names is None else names)
    columns = {
        position: _series(source, position, cells, j, options.missing_values, typed)
        for positions, cells in source.blocks
        for j, position in enumerate(positions)
        if source.names[position] in wanted
    }
    return pl.DataFrame([columns[position].alias(source.names[position]) for position in sorted(columns)])


def _series(source: "Source", position: int, cells: Any, j: int, missing: Any, typed: bool) -> "pl.Series":
    """The column at a position of the source, which is column `j` of the block `cells`."""
    import numpy as np
    import polars as pl

    from reducts.schema.source import Labels
    from reducts.schema.spelling import UNITS, Marks, as_text, interpret

    if source.frame is not None:
        return source.frame[:, position]
    if not isinstance(cells, Labels):
        return pl.Series(cells[:, j])
    used, ids = np.unique(cells.ids[:, j], return_inverse=True)
    distinct = [cells.distinct[i] for i in used]
    texts = [as_text(cell) for cell in distinct]
    if not typed:
        return pl.Series([text or None for text in texts], dtype=pl.String).gather(ids)
    marks, nominal = Marks(missing), source.declared.get(position) == "nominal"
    meaning = interpret(distinct, marks, "text" if nominal else source.decimal)
    written_as_text = meaning.kind == "date" and meaning.notation is not None
    if meaning.kind == "text" or written_as_text or re.search(f"[{UNITS}]", "".join(texts)):
        present = [None if text.strip() in marks.anywhere else text for text in texts]
        return pl.Series(present, dtype=pl.String).gather(ids)
    return pl.Series(meaning.known).extend_constant(None, 1).gather(meaning.lookup[ids])


def _write_workbook(frame: "pl.DataFrame", path: Path) -> None:
    import polars as pl
    from xlsxwriter import Workbook

    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns; write Parquet or CSV"
        )
    with Workbook(path, {"remove_timezone": True, "constant_memory": True}) as book:
        sheet = book.add_worksheet()
        shapes = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
        formats = {kind: book.add_format({"num_format": shape}) for kind, shape in shapes.items()}
        styles = [formats.get(dtype.base_type()) for dtype in frame.dtypes]
        for i, row in enumerate([frame.columns, *frame.fill_nan(None).iter_rows()]):
            for j, cell in enumerate(row):
                if _fits_a_cell(cell):
                    sheet.write(i, j, cell, styles[j])
                elif sheet.write_string(i, j, str(cell)):  # `write` would still run {=1+1}
                    raise InputError(
                        f"a cell of a sheet holds {_SHEET_CELL:,} characters; write Parquet or CSV"
                    )


def _fits_a_cell(value: Any) -> bool:
    """Whether a workbook has a type for this value other than text. It keeps 15 digits, and no infinity."""
    if isinstance(value, int | float):
        return abs(value) < (10**15 if isinstance(value, int) else math.inf)
    return not isinstance(value, str)


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w.+<>=-]+", text):
        return text
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", "\\n").replace("\r", "\\r") + "'"


def _write_arff(frame: "pl.DataFrame", path: Path, relation: str) -> None:
    import polars as pl

    lines, columns = [f"@relation {_quoted(relation)}", ""], []
    for cells in frame.fill_nan(None):
        kind = "numeric"
        if cells.dtype in (pl.Date, pl.Datetime):
            kind, cells = "date", cells.cast(pl.Datetime).dt.to_string("%Y-%m-%dT%H:%M:%S")
        elif not cells.dtype.is_numeric():
            cells = cells.cast(pl.String)
            spelt = {text: _quoted(text) for text in cells.drop_nulls().unique().sort()}
            kind, cells = "{" + ",".join(spelt.values()) + "}", cells.replace(spelt)
        lines.append(f"@attribute {_quoted(cells.name)} {kind}")
        columns.append(cells)
    with path.open("wb") as file:
        file.write("\n".join([*lines, "", "@data", ""]).encode())
        pl.DataFrame(columns).write_csv(file, include_header=False, null_value="?", quote_style="never")
