"""How a delimited file is written. Its first rows decide this, whatever its size and wherever it is read."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

from reducts.formats.footers import FOOTER_ROWS, count_footer
from reducts.formats.layout import Layout, decimal_mark, find_layout, usual_length
from reducts.formats.likeness import Rows
from reducts.options.reading import Reading
from reducts.schema.numbers import any_number, parse_number, split_quantity
from reducts.schema.source import MAX_CELL_LENGTH, MAX_COLUMNS, check_size
from reducts.support.errors import InputError
from reducts.support.notes import Note

_MOST_MARKED = 500  # cells from which a file's decimal mark is judged
_SEPARATORS = "\t;|,"  # commas last, since they also stand inside numbers and text
_SAMPLE_BYTES, _SAMPLE_ROWS, _FEWEST_LINES = 40_000, 300, 6


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    layout: Layout
    start: int = 0  # the offset of the first row of data
    first_line: int = 1  # the number of its line
    sample: Rows = ()  # the first rows of data
    keeps_empty_rows: bool = False


def find_dialect(data: bytes, options: Reading) -> tuple[bytes, Dialect]:
    """The UTF-8 text as `tidied` leaves it, and its dialect."""
    data, declared = without_declaration(with_line_feeds(data))
    separator = declared or _find_separator(data, options.header_row or 1)
    data = tidied(data, separator)
    rows, ends = _sample(data, separator, above=options.header_row or 0)
    check_size(0, max(map(len, rows), default=0))
    layout = find_layout(rows, options, separator)
    start = ends[layout.start - 1] if layout.start else 0
    if separator == ";" and not layout.decimal and (comma := data.find(b",", ends[-1])) >= 0:
        later = _sample(data, separator, data.rfind(b"\n", 0, comma) + 1)[0]  # The first rows may be whole.
        layout = replace(layout, decimal=decimal_mark(later, separator))
    return data, replace(
        dialect_at(data, start, separator, layout), keeps_empty_rows=options.keeps_empty_rows
    )


def mark_in_use(data: bytes, dialect: Dialect) -> str | None:
    """The decimal mark with which these rows would be read alone. None if no number seems to have one."""
    separator = dialect.separator
    firsts = (data.find(sign, dialect.start) for sign in (b".", b'"' if separator == "," else b","))
    # The first rows may be whole, so the samples start where a mark may first stand.
    starts = {max(dialect.start, data.rfind(b"\n", 0, first) + 1) for first in firsts if first >= 0}
    rows = [row for start in sorted(starts) for row in _sample(data, separator, start)[0]]
    cells = [cell.strip() for row in rows for cell in row if "." in cell or "," in cell]
    digits = [split_quantity(cell).digits for cell in cells[:: 1 + len(cells) // _MOST_MARKED]]
    marked = [text for text in digits if ("." in text or "," in text) and any_number(text) is not None]
    return (decimal_mark([marked], separator) or ".") if marked else None


def without_declaration(data: bytes) -> tuple[bytes, str | None]:
    """The text with a blank for a first line such as `sep=;`, and the separator that it named."""
    declared = re.match(rb'"?sep=([ -~\t])"?[^\w\r\n]*(?:\r\n?|\n)', data)
    return (b"\n" + data[declared.end() :], declared[1].decode()) if declared else (data, None)


def dialect_at(data: bytes, start: int, separator: str, layout: Layout) -> Dialect:
    """The dialect of rows that begin at a known offset."""
    sample = _sample(data, separator, start)[0]
    return Dialect(separator, layout, start, data[:start].count(b"\n") + 1, sample)


def outside_quotes(data: bytes, separators: str, change: Callable[[bytes], bytes]) -> bytes:
    """Change the text between quoted cells, and never what such a cell holds."""
    if data.find(b'"') < 0:
        return change(data[:])
    cell_start = rb"(?<!\S)" if " " in separators else rb"(?<![^%b\r\n]) *+" % re.escape(separators).encode()
    pieces = re.split(rb'(%b"(?:[^"]++|"")*+")' % cell_start, data)
    pieces[::2] = map(change, pieces[::2])
    return b"".join(pieces)


def with_line_feeds(data: bytes) -> bytes:
    """Old Macs end a line with a carriage return alone."""
    if not re.search(rb"\r[^\n]", data[:_SAMPLE_BYTES]):
        return data
    return outside_quotes(data, _SEPARATORS, lambda text: text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


def tidied(data: bytes, separator: str) -> bytes:
    """The text with one separator between two cells."""
    if separator != " ":
        return data
    return outside_quotes(data, " ", _single_spaced).strip(b" ")


def _single_spaced(text: bytes) -> bytes:
    text = text.replace(b"\t", b" ").replace(b"\r", b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n")


def rows_in(data: bytes, separator: str, start: int = 0) -> Iterator[list[str]]:
    """All rows from an offset on, unchecked. A fault ends them, and is for the reader proper to report."""
    with suppress(csv.Error):
        yield from csv.reader(
            map(bytes.decode, io.BytesIO(data[start:])), delimiter=separator, skipinitialspace=True
        )


def without_footer(
    data: bytes, dialect: Dialect, earlier: Iterable[Sequence[str]] = ()
) -> tuple[bytes, tuple[Note, ...]]:
    """The text up to the totals and footnotes below the table, and what is to be said of those.

    `earlier` are the rows that came before this text. They are read only to check a statistic.
    """
    tail = data[max(dialect.start, len(data) - _SAMPLE_BYTES) :]
    # The first line may be cut off, or else is the table's first row.
    lines = tail.rstrip(b"\r\n ").split(b"\n")[1:][-FOOTER_ROWS:]
    while any(line.count(b'"') % 2 for line in lines):
        del lines[0]  # the end of a cell that spans lines is no footnote
    last = _sample(b"\n".join(lines), dialect.separator)[0]
    rows = chain(earlier, rows_in(data, dialect.separator, dialect.start))
    count, notes = count_footer(last, dialect.sample, rows, dialect.layout)
    return (data[: data.rfind(b"\n".join(lines[-count:]))] if count else data), notes


def _find_separator(data: bytes, from_line: int) -> str:
    """The separator that splits the first rows most evenly."""
    head = first_lines(data, above=from_line).split(b"\n", from_line - 1)[-1]
    if b"\t" not in (unpadded := re.sub(rb"(?<=[,;|])\t+", b"", head)):
        head = unpadded  # the tabs only line up cells
    shares = {}
    for separator in _SEPARATORS:
        if separator.encode() in head:
            length, share = usual_length(_sample(head, separator)[0])
            shares[separator] = share if length > 1 else 0
    best = max(shares, key=shares.__getitem__, default=",")
    if best == "\t" or not shares.get(best):
        rows = _sample(tidied(head, " "), " ")[0]
        length, share = usual_length(rows)
        if shares.get(best):  # tabs may only be lining up numbers, perhaps among spaces
            last = max(rows[-3:], key=len, default=[])
            numbers = sum(parse_number(cell) is not None for cell in last)
            uneven = shares[best] < 1 or length > usual_length(_sample(head, best)[0])[0]
            return " " if share == 1 and uneven and numbers > 0.7 * length else best
        if length == 2 and len(next(filter(None, rows))) == 1:
            return best  # one column, with values such as 500 g below its name
        if length > 1 and share > 0.5 and best.encode() not in head.lstrip().partition(b"\n")[0]:
            return " "
    return best


def first_lines(data: bytes, start: int = 0, above: int = 0) -> bytes:
    """Enough whole lines to judge a file by, after `above` more."""
    end = start
    for _ in range(above + _FEWEST_LINES):
        end = data.find(b"\n", end) + 1 or len(data)
        if end == len(data):
            break
    end = max(end, data.find(b"\n", start + _SAMPLE_BYTES) + 1 or len(data))
    if end - start > 500 * MAX_COLUMNS:
        raise InputError(f"the first lines are too long: a table may have {MAX_COLUMNS:,} columns")
    return data[start:end]


def _sample(data: bytes, separator: str, start: int = 0, above: int = 0) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offset at which each ends."""
    head = io.BytesIO(first_lines(data, start, above))
    reader = csv.reader(map(bytes.decode, head), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in islice(reader, above + _SAMPLE_ROWS):
            rows.append(row)
            ends.append(start + head.tell())
    except csv.Error as error:
        raise misquoted(data[: ends[-1] if ends else start].count(b"\n") + 1, error) from error
    return rows, ends


class OpenQuote(InputError):
    """The text ends inside a quoted cell."""


def misquoted(line: int, error: csv.Error) -> InputError:
    if "end of data" in str(error):
        return OpenQuote(f"line {line}: a quote is not closed")
    if "field limit" in str(error):
        limit = f"the limit of {MAX_CELL_LENGTH:,} characters"
        return InputError(f"line {line}: a cell is longer than {limit}, or a quote is not closed")
    return InputError(f"line {line}: a quote or a line break is misplaced")
