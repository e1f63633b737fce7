"""Large delimited files, read by Polars wherever it is sure to find the cells that the csv module would.

A column is parsed as numbers only if every cell is a plain number or missing. Any other stays text, for the
schema to read as it reads that of a small file.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.formats.dialect import PADDING, Dialect
from reducts.formats.frames import from_polars
from reducts.formats.unpacking import for_polars
from reducts.schema.source import MAX_CELL_LENGTH, Block, Labels
from reducts.schema.spelling import Marks
from reducts.support.errors import InputError
from reducts.support.notes import Note

REPEATED_HEADER = Note("repeated_header", "Skipped the rows that repeat the header.")

_QUOTE, _ZERO = b'"0'
_WINDOW = 1 << 18  # bytes that stay in the processor's cache while they are surveyed
_FEW_VALUES = 1000  # that the schema reads as text in no time
_EXACT_FLOATS = 2**53
_INTEGERS = re.compile(r"(?:-?\d{1,18}\n)+", re.ASCII)
_FLOATS = re.compile(r"(?:-?\d{1,15}(?:[.,]\d*)?(?:[eE][-+]?\d+)?\n)+", re.ASCII)


def read_frame(data: bytes, dialect: Dialect, marks: Marks | None, notes: set[Note]) -> Any:
    """The rows of data, or None to leave them to the csv module. Without `marks`, all cells are text."""
    import polars as pl

    body = _Body(data, dialect)
    if not body.has_plain_quotes():
        return None
    if marks and (frame := _parsed_as_sampled(body, marks)) is not None:
        return frame
    frame = body.parsed([pl.String] * dialect.layout.width)
    if frame is None:
        return None
    frame = _rows_of_data(frame, dialect, notes)
    return with_numbers(frame, marks, dialect.layout.decimal) if marks else frame


@dataclass(frozen=True)
class _Body:
    """The bytes below the header."""

    data: bytes
    dialect: Dialect

    def has(self, text: bytes) -> bool:
        return self.data.find(text, self.dialect.start) >= 0

    def _windows(self) -> Iterator[NDArray[np.uint8]]:
        """All bytes, in stretches that have one byte before them and one after."""
        start, end = self.dialect.start, len(self.data)
        for at in range(start, end, _WINDOW):
            before = b"\n" if at == start else self.data[at - 1 : at]
            after = self.data[at + _WINDOW : at + _WINDOW + 1] or b"\n"
            yield np.frombuffer(b"".join([before, self.data[at : at + _WINDOW], after]), np.uint8)

    def _quoted(self) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.intp], int]]:
        """Each window, the places of its quotes, and 1 if it starts inside a quoted cell."""
        inside = 0
        for window in self._windows():
            quotes = np.flatnonzero(window[1:-1] == _QUOTE) + 1
            yield window, quotes, inside
            inside = (inside + len(quotes)) % 2

    def has_plain_quotes(self) -> bool:
        """Whether quotes only open a cell, close it or stand doubled. Readers differ on any other."""
        if not self.has(b'"'):
            return True
        is_edge = np.zeros(256, bool)
        is_edge[list(b'"\r\n' + self.dialect.separator.encode())] = True
        count = 0
        for window, quotes, inside in self._quoted():
            opening, closing = quotes[inside::2], quotes[1 - inside :: 2]
            if not (is_edge[window[opening - 1]].all() and is_edge[window[closing + 1]].all()):
                return False
            count += len(quotes)
        return count % 2 == 0

    def has_leading_zero(self) -> bool:
        """Whether some cell may be a code such as 007."""
        separator = ord(self.dialect.separator)
        for window in self._windows():
            before, cells, after = window[:-2], window[1:-1], window[2:]
            starts = (before == separator) | (before <= _QUOTE)  # White space lies below the quote.
            if (starts & (cells == _ZERO) & (after - _ZERO < 10)).any():
                return True
        return False

    def _separators(self) -> int:
        """How many stand between cells."""
        count = 0
        for window, quotes, inside in self._quoted():
            found = window[1:-1] == ord(self.dialect.separator)
            if len(quotes) or inside:
                quotes_before = np.searchsorted(quotes, np.flatnonzero(found) + 1)
                found = quotes_before % 2 == inside
            count += int(np.count_nonzero(found))
        return count

    def parsed(self, dtypes: Sequence[Any], mark: str | None = None) -> Any:
        """A frame of these types, or None unless every row has its cells and they all fit."""
        import polars as pl

        schema = {str(j): dtype for j, dtype in enumerate(dtypes)}
        texts = {name: dtype for name, dtype in schema.items() if isinstance(dtype, pl.Categorical)}
        scan = pl.scan_csv(
            for_polars(self.data),
            has_header=False,
            skip_lines=self.data[: self.dialect.start].count(b"\n"),
            separator=self.dialect.separator,
            schema=schema | dict.fromkeys(texts, pl.String),  # A cast is quicker than parsing to categories.
            null_values=dict.fromkeys(schema.keys() - texts, mark) if mark else None,
            decimal_comma=self.dialect.layout.decimal == ",",
            glob=False,
        )
        try:
            frame = scan.cast(texts).collect(engine="streaming")
        except pl.exceptions.PolarsError:
            return None
        tail = self.data[-4096:]
        blank_lines = tail.count(b"\n", len(tail.rstrip(b"\r\n"))) - 1
        frame = frame.head(len(frame) - max(0, blank_lines))
        # Polars refuses a long row, but fills up a short one in silence.
        if frame[:, -1].has_nulls() and self._separators() != len(frame) * (frame.width - 1):
            return None
        return frame


def _parsed_as_sampled(body: _Body, marks: Marks) -> Any:
    """The frame in the types of the first rows, if the others bear them out. It halves the time."""
    import polars as pl

    dialect = body.dialect
    rows = [row for row in dialect.sample if len(row) == dialect.layout.width]
    columns = list(zip(*rows, strict=True))
    # Other marks, such as `None` and `-`, can be classes, which is for the schema to say.
    mark = next((m for m in ("?", "NA") if marks.covers(m) and any(m in row for row in rows)), None)
    text = pl.Categorical(pl.Categories.random())
    found = {cells: _number_type(cells, mark, dialect.layout.decimal) or text for cells in set(columns)}
    dtypes = [found[cells] for cells in columns]
    if not dtypes:
        return None
    if any(dtype.is_numeric() for dtype in found.values()):
        groups_thousands = dialect.layout.decimal == "," and pl.Float64 in dtypes and body.has(b".")
        if groups_thousands or body.has_leading_zero():
            return None
    frame = body.parsed(dtypes, mark)
    if frame is None or _may_be_rounded(frame):
        return None
    # A row that looks blank here may be one of marks.
    return frame if len(_rows_of_data(frame, dialect, set())) == len(frame) else None


def _number_type(cells: Sequence[str], mark: str | None, decimal: str | None) -> Any:
    """A type for cells that are plain numbers. Narrow ones keep a table of digits to the size of its file."""
    import polars as pl

    known = [cell for cell in cells if cell and cell != mark]
    lines = "\n".join(known) + "\n"
    if _INTEGERS.fullmatch(lines):
        longest = max(map(len, known))
        return pl.Int8 if longest < 2 else pl.Int32 if longest < 8 else pl.Int64
    other_mark = "." if decimal == "," else ","
    return pl.Float64 if _FLOATS.fullmatch(lines) and other_mark not in lines else None


def _may_be_rounded(frame: Any) -> bool:
    """Whether a float is so large that it could be one of several long integers."""
    import polars as pl

    floats = frame.select(pl.col(pl.Float64))
    extremes = [*floats.min().row(0), *floats.max().row(0)] if floats.width else []
    return any(abs(extreme) >= _EXACT_FLOATS for extreme in extremes if extreme is not None)


def _rows_of_data(frame: Any, dialect: Dialect, notes: set[Note]) -> Any:
    """A frame without its blank rows, and without those that repeat the header."""
    import polars as pl

    unwanted = _rows_like(frame, [""] * frame.width)
    if dialect.repeated and (repeats := _rows_like(frame, dialect.repeated)):
        notes.add(REPEATED_HEADER)
        unwanted += repeats
    return frame.filter(~pl.int_range(pl.len()).is_in(unwanted)) if unwanted else frame


def _rows_like(frame: Any, texts: Sequence[str]) -> list[int]:
    """The rows that hold these texts. Each column narrows them down, and the first mostly leaves none."""
    import polars as pl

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


def with_numbers(frame: Any, marks: Marks, decimal: str | None) -> Any:
    """A frame of text, with numbers for the columns that have many values and only plain ones."""
    spread = frame.gather_every(1 + len(frame) // (4 * _FEW_VALUES))
    various = [cells.name for cells in spread if len(cells) > _FEW_VALUES < cells.n_unique()]
    return frame.with_columns(_as_numbers(frame[name], marks, decimal) for name in various)


def _as_numbers(cells: Any, marks: Marks, decimal: str | None) -> Any:
    import polars as pl

    spelt = trimmed = cells.str.strip_chars()
    if decimal == ",":  # A point then groups thousands, which is not plain.
        spelt = trimmed.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    for dtype in pl.Int64, pl.Float64:
        numbers = spelt.cast(dtype, strict=False)
        others = trimmed.filter(numbers.is_null()).drop_nulls()
        if all(map(marks.covers, others.head(100))) and all(map(marks.covers, others.unique())):
            is_code = trimmed.str.contains(r"^0\d").any() or _may_be_rounded(numbers.to_frame())
            return cells if is_code else numbers
    return cells


def blocks_of(frame: Any, positions: Sequence[int] | None = None) -> list[Block]:
    """The cells of a frame that was read from text, or of some of its columns."""
    if positions is not None:
        return [([positions[j] for j in held], cells) for held, cells in blocks_of(frame[:, list(positions)])]
    blocks = from_polars(frame).blocks
    labels = [cells for _, cells in blocks if isinstance(cells, Labels)]
    for texts in {id(cells.distinct): cells.distinct for cells in labels}.values():
        if max(map(len, map(str, texts)), default=0) > MAX_CELL_LENGTH:
            raise InputError(f"a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters")
    return blocks
