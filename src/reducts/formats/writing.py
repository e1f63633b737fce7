"""Writing files: whole or not at all, and never over the input.

A frame is written so that it reads back the same. What a format has no type for goes into it as text.
"""

import io
import math
import os
import re
import secrets
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any
lazy import traceback
lazy from tempfile import TemporaryDirectory

lazy import polars as pl
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError
lazy from xlsxwriter.worksheet import Worksheet

from reducts.support.errors import InputError
lazy from reducts.formats.paths import expand
lazy from reducts.schema.dates import looks_like_date
lazy from reducts.schema.numbers import any_number, looks_numeric, split_quantity

type FilePath = str | os.PathLike[str]

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".arff")  # those of `_WRITERS`
PAGE_SUFFIXES = (".html", ".htm")

_FORMULA = re.compile(r"\s*+[-+=@].*?\w", re.DOTALL)  # Signs alone, as in ++ or +/-, compute nothing.
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767
_SHEET_INTEGERS = 10**15  # A spreadsheet shows 15 digits.
_FIRST_SHEET_DAY = date(1900, 3, 1)  # Spreadsheets know no day before 1900, and take it for a leap year.
_UNITS_A_SECOND = frozendict(ms=1e3, us=1e6, ns=1e9)


def has_types(path: Path) -> bool:
    """Whether the format that a path names tells numbers and missing cells from text."""
    return path.suffix.lower() not in (".csv", ".tsv")


def check_output(
    path: FilePath, inputs: Sequence[object] = (), suffixes: Sequence[str] = TABLE_SUFFIXES
) -> None:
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
        if path.exists() and any(_is_read_from(path, source) for source in inputs):
            raise InputError(f"cannot write {str(path)!r}: it is the input")
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror}") from error


def _is_read_from(path: Path, source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    if source == "-":
        return os.path.samestat(path.stat(), os.fstat(0))
    named = Path(source).expanduser()
    return any(map(path.samefile, [named] if named.is_file() else expand(os.fspath(source))[0]))


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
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


def without_formulas(frame: pl.DataFrame, copied: int = 0) -> pl.DataFrame:
    """The frame for CSV, with an apostrophe before each text that a spreadsheet would run.

    The first `copied` columns are an input's own, and stay as they are.
    """
    columns = frame.get_columns()
    for j, cells in enumerate(columns[copied:], copied):
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            texts = cells.cast(pl.String)
            cells = texts.replace({text: _inert(text) for text in texts.drop_nulls().unique()})
        columns[j] = cells.alias(_inert(cells.name))
    return pl.DataFrame(columns)


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and any_number(text.strip()) is None else text


def write_frame(frame: pl.DataFrame, path: FilePath, copied: int = 0) -> None:
    """Write a Polars frame in the format that the path's extension names. See `without_formulas`."""
    check_output(path)
    if not has_types(Path(path)):
        frame = without_formulas(frame, copied)
    with replacing(path) as draft:
        try:
            _WRITERS[Path(path).suffix.lower()](frame, draft, Path(path).stem)
        except pl.exceptions.PolarsError as error:  # It reports a full disk as a fault of its own.
            raise OSError(str(error).strip().partition("\n")[0]) from error


def _flat(frame: pl.DataFrame) -> list[pl.Series]:
    """The columns for a format with few types: durations in seconds, as they are read, and moments in UTC."""
    columns = []
    for cells in frame:
        dtype = cells.dtype
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            raise InputError(f"only Parquet can hold the nested or binary column {cells.name!r}")
        if isinstance(dtype, pl.Duration):
            cells = cells.to_physical() / _UNITS_A_SECOND[dtype.time_unit]
        elif isinstance(dtype, pl.Datetime):
            cells = cells.to_physical().cast(pl.Datetime(dtype.time_unit))
        columns.append(cells.fill_nan(None) if dtype.is_float() else cells)
    return columns


def _has_finer(cells: pl.Series, nanoseconds: int) -> bool:
    """Whether some moment or time of day is no multiple of a step."""
    return cells.dtype in (pl.Datetime, pl.Time) and bool((cells.dt.nanosecond() % nanoseconds != 0).any())


def _write_delimited(separator: str, frame: pl.DataFrame, path: Path, name: str) -> None:
    header = pl.DataFrame(schema=frame.columns).write_csv(separator=separator)
    _write_rows(path, header, pl.DataFrame(_flat(frame)), separator=separator, time_format="%T%.f")


def _write_rows(path: Path, header: str, frame: pl.DataFrame, **style: Any) -> None:
    with path.open("wb") as file:
        file.write(header.encode())
        file.flush()  # Polars writes to the descriptor.
        frame.write_csv(file, include_header=False, **style)


def _write_parquet(frame: pl.DataFrame, path: Path, name: str) -> None:
    frame.write_parquet(path)


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def _write_workbook(frame: pl.DataFrame, path: Path, name: str) -> None:
    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        limit = f"{_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns"
        raise InputError(f"a sheet holds {limit}; write Parquet or CSV")
    frame = pl.DataFrame([cells if _fits_a_sheet(cells) else _as_text(cells) for cells in _flat(frame)])
    packed = io.BytesIO()
    try:
        with TemporaryDirectory(prefix="reducts-") as scratch:
            book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch})
            sheet = book.add_worksheet()
            try:
                _fill(book, sheet, frame)
                book.close()
            finally:
                for file in sheet.row_data_fh, sheet.fh:  # On a full disk, XlsxWriter leaves them open.
                    with suppress(OSError):
                        file.close()
    except FileCreateError as error:
        # Its archive is still open. If that were collected later, it would print an error of its own.
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from error
    path.write_bytes(packed.getbuffer())


def _fill(book: Workbook, sheet: Worksheet, frame: pl.DataFrame) -> None:
    shapes = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
    formats = {kind: book.add_format({"num_format": shape}) for kind, shape in shapes.items()}
    styles = [formats.get(dtype.base_type()) for dtype in frame.dtypes]
    for i, row in enumerate([frame.columns, *frame.iter_rows()]):
        for j, cell in enumerate(row):
            if isinstance(cell, float) and math.isfinite(cell):
                sheet.write_number(i, j, _AllDigits(cell))
            elif isinstance(cell, str | float):  # `write` would still run {=1+1}
                sheet.write_string(i, j, str(cell))
            else:
                sheet.write(i, j, cell, styles[j])


def _fits_a_sheet(cells: pl.Series) -> bool:
    """Whether a workbook has a type, other than text, that holds all these values."""
    if cells.dtype in (pl.Date, pl.Datetime) and (cells.cast(pl.Date) < _FIRST_SHEET_DAY).any():
        return False
    if cells.dtype.is_integer():
        return not (cells.cast(pl.Float64).abs() >= _SHEET_INTEGERS).any()
    if cells.dtype == pl.Decimal:
        return not (cells.to_physical().cast(pl.Float64).abs() >= _SHEET_INTEGERS).any()
    if cells.dtype.is_temporal():
        return not _has_finer(cells, 10**9)  # A day's fraction in 16 digits can be a millisecond off.
    return cells.dtype.is_float() or cells.dtype == pl.Boolean


def _as_text(cells: pl.Series) -> pl.Series:
    texts = cells.dt.to_string("iso") if cells.dtype.is_temporal() else cells.cast(pl.String)
    if (texts.str.len_chars() > _SHEET_CELL).any():
        raise InputError(f"a cell of a sheet holds {_SHEET_CELL:,} characters; write Parquet or CSV")
    return texts


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w.+<>=-]+", text) and text != "<null>":
        return text
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", "\\n").replace("\r", "\\r") + "'"


def _write_arff(frame: pl.DataFrame, path: Path, name: str) -> None:
    lines, columns = [f"@relation {_quoted(name)}", ""], []
    for cells in _flat(frame):
        kind = "numeric"
        if cells.dtype in (pl.Date, pl.Datetime):
            kind, cells = _arff_moments(cells)
        elif not cells.dtype.is_numeric():
            is_nominal = isinstance(cells.dtype, pl.Categorical | pl.Enum)
            cells = cells.dt.to_string("iso") if cells.dtype == pl.Time else cells.cast(pl.String)
            spelt = {text: _quoted(text) for text in cells.drop_nulls().unique().sort()}
            # Weka's methods need nominal attributes, but dates and quantities must still be binned.
            kind = (
                "{" + ",".join(spelt.values()) + "}" if is_nominal or not _are_measured(spelt) else "string"
            )
            cells = cells.replace(spelt)
        lines.append(f"@attribute {_quoted(cells.name)} {kind}")
        columns.append(cells)
    header = "\n".join([*lines, "", "@data", ""])
    _write_rows(path, header, pl.DataFrame(columns), null_value="?", quote_style="never")


def _are_measured(texts: Collection[str]) -> bool:
    quantities = sum(looks_numeric(text) and bool(split_quantity(text).unit) for text in texts)
    return 2 * (quantities + sum(map(looks_like_date, texts))) > len(texts)


def _arff_moments(cells: pl.Series) -> tuple[str, pl.Series]:
    """The type and the texts of moments. ARFF's dates end at milliseconds."""
    if _has_finer(cells, 10**6):
        return "string", cells.dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
    if _has_finer(cells, 10**9):
        return "date \"yyyy-MM-dd'T'HH:mm:ss.SSS\"", cells.dt.to_string("%Y-%m-%dT%H:%M:%S%.3f")
    return "date", cells.cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%S")


_WRITERS: frozendict[str, Callable[[pl.DataFrame, Path, str], None]] = frozendict(
    {
        ".csv": partial(_write_delimited, ","),
        ".tsv": partial(_write_delimited, "\t"),
        ".parquet": _write_parquet,
        ".xlsx": _write_workbook,
        ".arff": _write_arff,
    }
)
