"""Large delimited files, read by Polars in the narrowest types that hold."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from reducts.formats.frames import from_polars
from reducts.formats.layout import Rows
from reducts.formats.mapped import for_polars
from reducts.schema.source import MAX_CELL_LENGTH, Block, Labels
from reducts.schema.spelling import Marks, is_zero_padded
from reducts.support.errors import InputError


def all_full(data: bytes, start: int, separator: str, frame: Any) -> bool:
    """Whether a count of the separators shows that no row is short."""
    tail = data[-4096:]
    rows = len(frame) - max(0, tail.count(b"\n", len(tail.rstrip(b"\r\n"))) - 1)
    return data.find(b'"', start) < 0 and data.count(separator.encode(), start) == rows * (frame.width - 1)


def _guess_type(cells: Sequence[str], marks: Marks, comma: bool) -> str:
    known = [cell for cell in cells if not marks.covers(cell)]
    joined = "\n".join(known) + "\n"
    if re.fullmatch(r"(?:-?\d{1,18}\n)+", joined, re.ASCII):
        if is_zero_padded(known):
            return "text"
        longest = max(map(len, known))
        return "Int8" if longest < 3 else "Int32" if longest < 8 else "Int64"
    point = "," if comma else "."
    is_float = re.fullmatch(rf"(?:-?\d{{1,15}}(?:[{point}]\d*)?(?:[eE][-+]?\d+)?\n)+", joined, re.ASCII)
    return "Float64" if is_float else "text"


def _attempts(
    data: bytes, sample: Rows, marks: Marks | None, comma: bool
) -> Iterator[tuple[list[Any], str | None]]:
    """Types and a mark for missing numbers: those of the sample, then roomier ones, then text alone."""
    import polars as pl

    columns = [frozenset(cells) for cells in zip(*sample, strict=True)]
    guess = {cells: _guess_type(list(cells), marks, comma) if marks else "text" for cells in set(columns)}
    kinds = [guess[cells] for cells in columns]
    texts = [j for j, kind in enumerate(kinds) if kind == "text"]
    counts = Counter(row[j] for row in sample for j in texts)
    any_text = pl.Categorical(pl.Categories.random())
    text: Any = any_text
    if counts and len(counts) < 255 and min(counts.values()) > 2:
        # Quicker, and where no value is rare the sample has likely seen them all.
        text = pl.Enum(list(counts))
    numbers = {cell for cells, kind in guess.items() if kind != "text" for cell in cells}
    seen = sorted(filter(marks.covers, numbers - {""})) if marks else []
    narrow = {kind: getattr(pl, kind) for kind in set(kinds) - {"text"}}
    yield [narrow.get(kind, text) for kind in kinds], next(iter(seen), None)
    if marks:
        later = (mark for mark in (*seen, "?", "NA") if marks.covers(mark) and data.find(mark.encode()) >= 0)
        wide = {kind: pl.Int64 if kind == "Int64" else pl.Float64 for kind in narrow}
        yield [wide.get(kind, any_text) for kind in kinds], next(later, None)
    yield [any_text if kind == "text" else pl.String for kind in kinds], None


def read_frame(data: bytes, skip: int, separator: str, sample: Rows, marks: Marks | None, comma: bool) -> Any:
    """A frame with the narrowest types that hold, or None if Polars cannot split the rows."""
    import polars as pl

    for dtypes, mark in _attempts(data, sample, marks, comma):
        schema = {str(j): dtype for j, dtype in enumerate(dtypes)}
        texts = {name: dtype for name, dtype in schema.items() if isinstance(dtype, pl.Enum | pl.Categorical)}
        scan = pl.scan_csv(
            for_polars(data),
            has_header=False,
            skip_lines=skip,
            separator=separator,
            schema=schema | dict.fromkeys(texts, pl.String),
            null_values=dict.fromkeys(schema.keys() - texts, mark) if mark else None,
            decimal_comma=comma,
            glob=False,
        )
        if texts:  # a cast after parsing is quicker than parsing to categories
            scan = scan.with_columns(pl.col(list(texts)).cast(next(iter(texts.values()))))
        with suppress(pl.exceptions.PolarsError):
            frame = scan.collect(engine="streaming")
            unsure = [name for name, dtype in schema.items() if dtype is pl.String]
            return frame.with_columns(_as_numbers(frame[name], marks, comma) for name in unsure)
    return None


def _as_numbers(cells: Any, marks: Any, comma: bool) -> Any:
    """A column of text as numbers, if all its cells are plain numbers or missing."""
    import polars as pl

    spelt = trimmed = cells.str.strip_chars()
    if comma:  # a point then groups thousands, which is not plain
        spelt = trimmed.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    for dtype in pl.Int64, pl.Float64:
        numbers = spelt.cast(dtype, strict=False)
        others = trimmed.filter(numbers.is_null()).drop_nulls()
        if numbers.dtype.is_float() and (numbers.abs() >= 2**53).any():
            break  # perhaps long codes, which must not be rounded
        if all(map(marks.covers, others.head(100))) and all(map(marks.covers, others.unique())):
            return numbers
    return cells


def blocks_of(frame: Any) -> list[Block]:
    import polars as pl

    if frame[:, -1].has_nulls() and frame[:, 0].has_nulls():
        frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    blocks = from_polars(frame).blocks
    labels = [cells for _, cells in blocks if isinstance(cells, Labels)]
    for texts in {id(cells.distinct): cells.distinct for cells in labels}.values():
        if max(map(len, map(str, texts)), default=0) > MAX_CELL_LENGTH:
            raise InputError(f"a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters")
    return blocks
