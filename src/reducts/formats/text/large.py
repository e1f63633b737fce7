"""Large delimited files, read by Polars wherever it is sure to find the cells that the csv module would.

A column is parsed as numbers only if every cell is a plain number or missing. Any other stays text, for the
schema to read as it reads that of a small file.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from reducts.formats.frames import from_polars
from reducts.formats.layout import PADDING, REPEATED_HEADER
from reducts.formats.paths import for_polars
from reducts.formats.text.dialect import Dialect
from reducts.schema.numbers import LONGEST_EXACT, is_zero_padded
from reducts.schema.source import MAX_CELL_LENGTH, Block
from reducts.schema.spelling import Marks
from reducts.support.notes import Note

type PolarsType = pl.DataType | type[pl.DataType]

_FEW_VALUES = 1000  # Up to this many distinct texts, leaving a column to `schema` costs nothing.
_INTEGERS = re.compile(r"(?:-?\d{1,18}\n)+", re.ASCII)
_FLOATS = re.compile(r"(?:-?\d{1,15}(?:[.,]\d*)?(?:[eE][-+]?\d+)?\n)+", re.ASCII)

_QUOTE, _ZERO = b'"0'
_WINDOW = 1 << 16  # bytes; larger arrays would each cost a call to the system for their memory


def read_frame(data: bytes, dialect: Dialect, marks: Marks | None, notes: set[Note]) -> pl.DataFrame | None:
    """The rows of data, or None to leave them to the csv module. Without `marks`, all cells are text."""
    survey = _Survey(data, dialect)
    if not survey.has_plain_quotes:
        return None
    if marks and (frame := _parsed_as_sampled(survey, marks)) is not None:
        return frame
    frame = _parsed(survey, [pl.String] * dialect.layout.width)
    if frame is None:
        return None
    frame = _rows_of_data(frame, dialect, notes)
    return with_numbers(frame, marks, dialect.layout.decimal) if marks else frame


def _parsed(survey: _Survey, dtypes: Sequence[PolarsType], mark: str | None = None) -> pl.DataFrame | None:
    """A frame of these types, or None unless every row has its cells and they all fit."""
    data, dialect = survey.data, survey.dialect
    schema = {str(j): dtype for j, dtype in enumerate(dtypes)}
    texts: Any = {name: dtype for name, dtype in schema.items() if isinstance(dtype, pl.Categorical)}
    scan = pl.scan_csv(
        for_polars(data),
        has_header=False,
        skip_lines=data[: dialect.start].count(b"\n"),
        separator=dialect.separator,
        schema=schema | dict.fromkeys(texts, pl.String),  # A cast is quicker than parsing to categories.
        null_values=dict.fromkeys(schema.keys() - texts, mark) if mark else None,
        decimal_comma=dialect.layout.decimal == ",",
        glob=False,
    )
    try:
        frame = scan.cast(texts).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    tail = data[-4096:]
    blank_lines = tail.count(b"\n", len(tail.rstrip(b"\r\n"))) - 1
    frame = frame.head(len(frame) - max(0, blank_lines))
    # Polars refuses a long row, but fills up a short one in silence.
    if frame[:, -1].has_nulls() and survey.separators() != len(frame) * (frame.width - 1):
        return None
    return None if survey.may_have_long_cell and _has_long_cell(frame) else frame


def _has_long_cell(frame: pl.DataFrame) -> bool:
    texts = (cells for cells in frame if not cells.dtype.is_numeric())
    return any((cells.cast(str).str.len_chars() > MAX_CELL_LENGTH).any() for cells in texts)


def _parsed_as_sampled(survey: _Survey, marks: Marks) -> pl.DataFrame | None:
    """The frame in the types of the first rows, or None if a later row does not fit. Twice as fast."""
    dialect, decimal = survey.dialect, survey.dialect.layout.decimal
    columns = list(zip(*(row for row in dialect.sample if len(row) == dialect.layout.width), strict=True))
    # Other marks, such as `None` and `-`, can be classes, which is for the schema to say.
    present = [mark for mark in ("?", "NA") if marks.covers(mark) and mark[0] in survey.signs]
    mark = max(present, key=lambda mark: any(mark in cells for cells in columns), default=None)
    text = pl.Categorical(pl.Categories.random())
    found = {cells: _number_type(cells, mark, decimal) for cells in set(columns)}
    has_floats = pl.Float64 in found.values()
    if not columns or (decimal == "," and has_floats and "." in survey.signs):  # Polars reads 1.200 as 1,2.
        return None
    frame = _parsed(survey, [found[cells] or text for cells in columns], mark)
    if frame is None or (has_floats and _may_be_rounded(frame)):
        return None
    texts = [j for j, cells in enumerate(columns) if found[cells] is None]
    if len(texts) < len(columns) and _has_lost_zeros(survey, frame, {j: columns[j] for j in texts}):
        return None
    # A row of nulls may have been blank or full of marks, which only reading it as text can tell.
    return frame if len(_rows_of_data(frame, dialect, set())) == len(frame) else None


def _has_lost_zeros(survey: _Survey, frame: pl.DataFrame, sampled_texts: dict[int, Sequence[str]]) -> bool:
    """Whether a code such as 007 was parsed: the file has more leading zeros than its columns of text."""
    zeros = survey.leading_zeros
    leading = rf'(?:^|[\x00-"\x{ord(survey.dialect.separator):02x}])0[0-9]'
    for j, sample in sampled_texts.items():
        if zeros and re.search(leading, "\n".join(sample)):
            zeros -= int(frame.to_series(j).cast(pl.String).str.count_matches(leading).sum())
    return zeros > 0


def _number_type(cells: Sequence[str], mark: str | None, decimal: str | None) -> PolarsType | None:
    """A type for cells that are plain numbers. Narrow ones keep a table of digits to the size of its file."""
    known = [cell for cell in cells if cell and cell != mark]
    lines = "\n".join(known) + "\n"
    if is_zero_padded(known):
        return None
    if _INTEGERS.fullmatch(lines):
        longest = max(map(len, known))
        return pl.Int8 if longest < 2 else pl.Int32 if longest < 8 else pl.Int64
    other_mark = "." if decimal == "," else ","
    return pl.Float64 if _FLOATS.fullmatch(lines) and other_mark not in lines else None


def _may_be_rounded(frame: pl.DataFrame) -> bool:
    """Whether a float is so large that it could be one of several long integers."""
    floats = (cells for cells in frame.get_columns() if cells.dtype == pl.Float64)
    return any((cells.abs() >= LONGEST_EXACT).any() for cells in floats)


def _rows_of_data(frame: pl.DataFrame, dialect: Dialect, notes: set[Note]) -> pl.DataFrame:
    """A frame without its blank rows, and without those that repeat the header."""
    unwanted = _rows_like(frame, [""] * frame.width)
    if dialect.keeps_empty_rows and frame.width > 1:  # Those at the end go all the same.
        unwanted = [row for i, row in enumerate(unwanted) if len(frame) - row == len(unwanted) - i]
    if (header := dialect.layout.repeatable) and (repeats := _rows_like(frame, header)):
        notes.add(REPEATED_HEADER)
        unwanted += repeats
    return frame.filter(~pl.int_range(pl.len()).is_in(unwanted)) if unwanted else frame


def _rows_like(frame: pl.DataFrame, texts: Sequence[str]) -> list[int]:
    """The rows that hold these texts. Each column narrows them down, and the first mostly leaves none."""
    rows = pl.int_range(len(frame), eager=True)
    for j, text in enumerate(texts):
        cells = frame.to_series(j).gather(rows) if j else frame.to_series()
        if cells.dtype.is_numeric():
            rows = rows.clear() if text else rows.filter(cells.is_null())
        else:
            rows = rows.filter(cells.cast(pl.String).str.strip_chars(PADDING).fill_null("") == text)
        if rows.is_empty():
            break
    return rows.to_list()


def with_numbers(frame: pl.DataFrame, marks: Marks, decimal: str | None) -> pl.DataFrame:
    """A frame of text, with numbers for the columns that have many values and only plain ones."""
    spread = frame.gather_every(1 + len(frame) // (4 * _FEW_VALUES))
    various = [cells.name for cells in spread if len(cells) > _FEW_VALUES < cells.n_unique()]
    return frame.with_columns(_as_numbers(frame[name], marks, decimal) for name in various)


def _as_numbers(cells: pl.Series, marks: Marks, decimal: str | None) -> pl.Series:
    spelt = trimmed = cells.str.strip_chars()
    if decimal == ",":  # A point then groups thousands, which is not plain.
        spelt = trimmed.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    for dtype in pl.Int64, pl.Float64:
        numbers = spelt.cast(dtype, strict=False)
        others = trimmed.filter(numbers.is_null()).drop_nulls()
        if all(map(marks.covers, others.head(100))) and all(map(marks.covers, others.unique())):
            if others.str.starts_with("#").any():  # The schema reports a spreadsheet's errors.
                return cells
            is_code = trimmed.str.contains(r"^0\d").any() or _may_be_rounded(numbers.to_frame())
            return cells if is_code else numbers
    return cells


def blocks_of(frame: pl.DataFrame, positions: Sequence[int] | None = None) -> list[Block]:
    """The cells of a frame that was read from text, or of some of its columns."""
    if positions is None:
        return from_polars(frame).blocks
    return [([positions[j] for j in held], cells) for held, cells in blocks_of(frame[:, list(positions)])]


class _Findings(NamedTuple):
    """What one window of bytes holds."""

    signs: set[str]
    leading_zeros: int
    ends_line: bool
    quotes: int = 0
    # Whether its quotes are plain if the window starts outside a quoted cell, and if it starts inside one.
    plain_quotes: tuple[bool, bool] = (True, True)


class _Survey:
    """One pass over the bytes below the header, for what Polars would misread in silence."""

    def __init__(self, data: bytes, dialect: Dialect) -> None:
        self.data, self.dialect = data, dialect
        self._starts = range(dialect.start, len(data), _WINDOW)
        self._separator = ord(dialect.separator)
        found = list(map(self._inspect, self._starts))
        # For each window, and for the end: 1 if it starts inside a quoted cell.
        self._inside = [count % 2 for count in accumulate((window.quotes for window in found), initial=0)]
        # Quotes that only open a cell, close it or stand doubled. Readers differ on any other.
        self.has_plain_quotes = not self._inside[-1] and all(
            window.plain_quotes[inside] for window, inside in zip(found, self._inside, strict=False)
        )
        self.signs = {sign for window in found for sign in window.signs}  # those of ?, N and . that occur
        self.leading_zeros = sum(window.leading_zeros for window in found)  # as in 007, or in a word 05:00
        # A cell past the limit spans a whole window: one without a line's end, or one inside quotes.
        self.may_have_long_cell = any(
            not window.ends_line or (inside and not window.quotes)
            for window, inside in zip(found, self._inside, strict=False)
        )

    def _window(self, start: int) -> bytes:
        """A stretch with one byte before it and one after, which are line feeds at the ends."""
        window = self.data[max(self.dialect.start, start - 1) : start + _WINDOW + 1]
        return b"\n" * (start == self.dialect.start) + window + b"\n" * (start + _WINDOW >= len(self.data))

    def _inspect(self, start: int) -> _Findings:
        text = self._window(start)
        window = np.frombuffer(text, np.uint8)
        before, cells, after = window[:-2], window[1:-1], window[2:]
        signs, zeros = {sign for sign in "?N." if ord(sign) in text}, 0
        if (padded := (cells == _ZERO) & (after - _ZERO < 10)).any():
            # A cell starts after a separator, a quote or white space, whose bytes are below the quote's.
            zeros = int(np.count_nonzero(padded & ((before == self._separator) | (before <= _QUOTE))))
        if _QUOTE not in text:
            return _Findings(signs, zeros, b"\n" in text)
        quotes = np.flatnonzero(cells == _QUOTE)
        may_open, may_close = self._is_edge(before[quotes]), self._is_edge(after[quotes])
        outside, inside = (bool(may_open[i::2].all() and may_close[1 - i :: 2].all()) for i in (0, 1))
        return _Findings(signs, zeros, b"\n" in text, len(quotes), (outside, inside))

    def _is_edge(self, cells: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return (cells == self._separator) | (cells == _QUOTE) | (cells == ord("\n")) | (cells == ord("\r"))

    def separators(self) -> int:
        """How many stand between cells."""
        return sum(map(self._count_separators, self._starts, self._inside, strict=False))

    def _count_separators(self, start: int, inside: int) -> int:
        cells = np.frombuffer(self.data[start : start + _WINDOW], np.uint8)
        found, quotes = cells == self._separator, cells == _QUOTE
        if inside or quotes.any():
            found &= np.logical_xor.accumulate(quotes) == bool(inside)
        return int(np.count_nonzero(found))
