"""Text with a separator between its cells.

Polars reads large regular files. The csv module reads the others: it spares a small file the import of
Polars, forgives a stray quote, and knows the line of a fault.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from reducts.formats.large_text import all_full, blocks_of, read_frame
from reducts.formats.layout import FOOTER_ROWS, Layout, Rows, count_footer, find_layout, usual_length
from reducts.formats.naming import named_source
from reducts.schema.source import MAX_CELL_LENGTH, MAX_COLUMNS, Block, Labels, Source, check_size
from reducts.schema.spelling import Marks, parse_number
from reducts.support.errors import InputError
from reducts.support.words import counted

_SEPARATORS = "\t;|,"  # commas last, since they also stand inside numbers and text
_SMALL_FILE = 500_000
_SAMPLE = 40_000  # bytes, unless a few rows are longer


def read_delimited(
    data: bytes, header: bool | None, marks: Marks | None, decimal: str | None, *, whole: bool = True
) -> Source:
    """Read UTF-8 text, `whole` or only its start. Without `marks`, every cell stays as it is written."""
    skipped = 0
    if declared := re.match(rb'"?sep=(.)"?\s*?\n', data):
        data, skipped = data[declared.end() :], 1
    separator = declared[1].decode() if declared else find_separator(data)
    if separator == " ":
        data = single_spaced(data)
    rows, ends = _sample(data, separator)
    check_size(0, max(map(len, rows), default=0))
    layout = find_layout(rows, header, separator)
    start = ends[layout.start - 1] if layout.start else 0
    if whole:
        data, notes = without_footer(data, start, separator, rows, layout.width)
        layout = replace(layout, notes=(*layout.notes, *notes))
    comma = (decimal or layout.decimal) == ","
    return named_source(layout, read_body(data, start, separator, layout, marks, comma, skipped))


def without_footer(
    data: bytes, start: int, separator: str, first: Rows, width: int
) -> tuple[bytes, tuple[str, ...]]:
    tail = data[max(start, len(data) - _SAMPLE) :]
    # The first line may be cut off, or else is the table's first row.
    lines = tail.rstrip(b"\r\n ").split(b"\n")[1:][-FOOTER_ROWS:]
    while any(line.count(b'"') % 2 for line in lines):
        del lines[0]  # the end of a cell that spans lines is no footnote
    count, notes = count_footer(_sample(b"\n".join(lines), separator)[0], first, width)
    return (data[: data.rfind(b"\n".join(lines[-count:]))] if count else data), notes


def single_spaced(data: bytes) -> bytes:
    return b"\n".join([b" ".join(line.split()) for line in data[:].split(b"\n")])


def find_separator(data: bytes) -> str:
    """The separator that splits the first rows most evenly."""
    head = first_lines(data)
    if b"\t" not in (unpadded := re.sub(rb"(?<=[,;|])\t+", b"", head)):
        head = unpadded  # the tabs only line up cells
    shares = {}
    for separator in _SEPARATORS:
        if separator.encode() in head:
            length, share = usual_length(_sample(head, separator)[0])
            shares[separator] = share if length > 1 else 0
    best = max(shares, key=shares.__getitem__, default=",")
    if best == "\t" or not shares.get(best):
        rows = _sample(single_spaced(head), " ")[0]
        length, share = usual_length(rows)
        if shares.get(best):  # tabs may only be lining up numbers, perhaps among spaces
            last = max(rows[-3:], key=len, default=[])
            numbers = sum(parse_number(cell) is not None for cell in last)
            uneven = shares[best] < 1 or length > usual_length(_sample(head, best)[0])[0]
            return " " if share == 1 and uneven and numbers > 0.7 * length else best
        if length > 1 and share > 0.5 and best.encode() not in head.lstrip().partition(b"\n")[0]:
            return " "
    return best


def first_lines(data: bytes, start: int = 0) -> bytes:
    end = start
    for _ in range(6):
        end = data.find(b"\n", end) + 1 or len(data)
    end = max(end, data.find(b"\n", start + _SAMPLE) + 1 or len(data))
    if end - start > 500 * MAX_COLUMNS:
        raise InputError(f"the first lines are too long: a table may have {MAX_COLUMNS:,} columns")
    return data[start:end]


def _sample(data: bytes, separator: str, start: int = 0) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offset at which each ends."""
    head = io.BytesIO(first_lines(data, start))
    rows, ends = [], []
    try:
        for row in islice(
            csv.reader(map(bytes.decode, head), delimiter=separator, skipinitialspace=True), 300
        ):
            rows.append(row)
            ends.append(start + head.tell())
    except csv.Error as error:
        raise InputError(
            f"line {data[:].count(10, 0, ends[-1] if ends else start) + 1}: {_explain(error)}"
        ) from error
    return rows, ends


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters, or a quote is not closed"
    return "a quote is not closed" if "end of data" in str(error) else "a quote or a line break is misplaced"


def read_body(
    data: bytes,
    start: int,
    separator: str,
    layout: Layout,
    marks: Marks | None,
    comma: bool = False,
    skipped: int = 0,
) -> list[Block]:
    """The cells of the rows from an offset on."""
    first_line = skipped + data.count(b"\n", 0, start) + 1

    def rows() -> Iterator[list[str]]:
        return _checked_rows(data[start:], separator, layout, first_line)

    if len(data) - start > _SMALL_FILE:
        sample = [row for row in _sample(data, separator, start)[0] if len(row) == layout.width]
        padded_quotes = separator != " " and f'{separator} "'.encode() in first_lines(data, start)
        if sample and not padded_quotes:
            frame = read_frame(data, first_line - skipped - 1, separator, sample, marks, comma)
            # Polars fills up a short row in silence.
            if frame is None or (frame[:, -1].has_nulls() and not all_full(data, start, separator, frame)):
                deque(rows(), maxlen=0)
            if frame is not None:
                return blocks_of(frame)
    labels = Labels.of(chain.from_iterable(rows()), layout.width)
    if not len(labels):
        raise InputError("the table has no rows")
    return [(range(layout.width), labels)]


def _checked_rows(body: bytes, separator: str, layout: Layout, first_line: int) -> Iterator[list[str]]:
    if b'" ' in body and separator != " ":
        body = re.sub(rb'" +(?=[%b\r\n])' % re.escape(separator).encode(), b'"', body)
    lines = io.TextIOWrapper(io.BytesIO(body), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    width = least = layout.width
    while layout.header and least > 1 and not layout.header[least - 1]:
        least -= 1  # trailing separators come and go
    done = 0
    try:
        for row in reader:
            if row and (row[0].strip() or any(map(str.strip, row))):
                if len(row) != width:
                    if len(row) < least or any(map(str.strip, row[width:])):
                        cells = counted(len(row), "cell")
                        raise InputError(
                            f"line {first_line + done} has {cells}, but the table has {least:,} columns"
                        )
                    row = (row + [""] * width)[:width]
                yield row
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {first_line + done}: {_explain(error)}") from error
