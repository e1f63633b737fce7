"""Text with a separator between its cells.

The csv module defines what the cells are. It spares a small file the import of Polars, forgives a stray
quote, and knows the line of a fault. Polars reads a large file where it is sure to find the same cells.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

lazy import polars as pl

from reducts.formats.layout import REPEATED_HEADER, is_like, with_names
from reducts.formats.paths import check_unchanged
from reducts.formats.text import large
from reducts.formats.text.dialect import Dialect, find_dialect, misquoted, outside_quotes, without_footer
from reducts.options.reading import Reading
from reducts.schema.source import Block, Factorized, Source
from reducts.schema.spelling import Marks
from reducts.schema.table import DefaultNames
from reducts.support.errors import InputError
from reducts.support.forks import polars_runs
from reducts.support.notes import Note, counted, keyword

_SMALL_FILE = 500_000


def marks_among_numbers(options: Reading) -> Marks | None:
    """The missing cells that a column may hold and still be parsed as numbers. None keeps all cells text."""
    return None if options.transpose else Marks(options.missing_values)


def read_delimited(data: bytes, options: Reading) -> Source:
    data, dialect = find_dialect(data, options)
    data, footer = without_footer(data, dialect)
    body = read_body(data, dialect, marks_among_numbers(options))
    return with_names(replace(body, notes=(*footer, *body.notes)), dialect.layout, options.transpose)


def read_body(data: bytes, dialect: Dialect, marks: Marks | None) -> Source:
    """The rows of data, in columns that are yet to be named. Without `marks`, all cells stay text."""
    source = Source(DefaultNames(dialect.layout.width), [])
    notes: set[Note] = set()
    if len(data) - dialect.start > _SMALL_FILE and polars_runs():
        frame = large.read_frame(data, dialect, marks, notes)
        if frame is not None:
            source.blocks = large.blocks_of(frame)
            source.reread = partial(_text_blocks, data, dialect)
    if not source.blocks:
        cells = chain.from_iterable(checked_rows(data, dialect, notes))
        source.blocks = [(range(dialect.layout.width), Factorized.of(cells, dialect.layout.width))]
    if not source.height:
        raise InputError("the table has no rows")
    return replace(source, notes=tuple(notes))


def _text_blocks(data: bytes, dialect: Dialect, positions: Sequence[int]) -> list[Block]:
    check_unchanged(data)
    return large.blocks_of(text_frame(data, dialect, set()), positions)


def text_frame(data: bytes, dialect: Dialect, notes: set[Note]) -> pl.DataFrame:
    """The rows of data as a Polars frame of text."""
    frame = large.read_frame(data, dialect, None, notes)
    if frame is not None:
        return frame
    schema = dict.fromkeys(map(str, range(dialect.layout.width)), pl.String)
    return pl.DataFrame(list(checked_rows(data, dialect, notes)), schema, orient="row")


def checked_rows(data: bytes, dialect: Dialect, notes: set[Note]) -> Iterator[list[str]]:
    """The rows of data. Blank lines and repeats of the header are left out, and a ragged row is refused.

    Where empty rows are kept, a line of separators alone holds missing cells, unless no data follows it.
    """
    body, repeated = data[dialect.start :], dialect.layout.repeatable
    if b'" ' in body and dialect.separator != " ":
        body = outside_quotes(body, dialect.separator, lambda text: text.lstrip(b" "))
    lines = io.TextIOWrapper(io.BytesIO(body), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True, strict=True)
    line, width, empty_rows = dialect.first_line, dialect.layout.width, 0
    try:
        for row in reader:
            if row and (row[0].strip() or any(map(str.strip, row))):
                if len(row) != width:
                    row = _evened(row, dialect, line)
                if repeated and repeated[0] in row[0] and is_like(row, repeated):
                    notes.add(REPEATED_HEADER)
                else:
                    if empty_rows:
                        yield from [[""] * width] * empty_rows
                        empty_rows = 0
                    yield row
            elif dialect.keeps_empty_rows and len(row) >= width > 1:
                empty_rows += 1
            line = dialect.first_line + reader.line_num
    except csv.Error as error:
        raise misquoted(line, error) from error


def _evened(row: list[str], dialect: Dialect, line: int) -> list[str]:
    """A row of another length, if it differs only by separators at its end."""
    header, width = dialect.layout.header, dialect.layout.width
    least = width
    while header and least > 1 and not header[least - 1]:
        least -= 1
    if len(row) >= least and not any(map(str.strip, row[width:])):
        return (row + [""] * width)[:width]
    fault = f"line {line} has {counted(len(row), 'cell')}, but the table has {least:,} columns"
    if dialect.start and dialect.layout.start and line == dialect.first_line:
        fault += f"; below a title, {keyword('header_row')} says which row has the names"
    raise InputError(fault)
