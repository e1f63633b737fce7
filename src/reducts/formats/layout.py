"""Where the table starts among the rows of a text file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from reducts.formats.likeness import (
    FEWEST_ROWS,
    Rows,
    compare,
    filled,
    holds_only_labels,
    is_number,
    judge_header,
    stands_out,
)
from reducts.options.reading import Reading
from reducts.schema.numbers import parse_number
from reducts.schema.source import Block, Cells, Factorized, Source, distinct_names, without
from reducts.schema.spelling import as_text
from reducts.schema.table import DefaultNames
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword

PADDING = " \t\xa0\ufeff"  # A file that was joined to another brings its byte-order mark along.
REPEATED_HEADER = Note("repeated_header", "Skipped the rows that repeat the header.")

_MANY_POINTS = 10  # So many numbers such as 2.002 outweigh one with a decimal comma.
_MOST_TITLES = 100  # rows above the names, besides comments
_MOST_HEADERS = 6  # rows of one header
_SURVEY_WORDS = {"Response", "Open-Ended Response"}  # that SurveyMonkey writes below a question


@dataclass(frozen=True)
class Layout:
    """What stands above the data."""

    start: int  # the number of rows above the data
    width: int
    header: Sequence[str] | None
    notes: tuple[Note, ...] = ()
    decimal: str | None = None
    repeatable: Sequence[str] | None = None  # the header, if a later row like it cannot be data


def usual_length(rows: Rows) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of the rows that have it."""
    lengths = Counter(len(row) for row in rows if len(row) > 1 or filled(row))
    length = max(lengths, key=lambda length: (lengths[length], length > 1), default=0)
    return length, lengths[length] / max(1, lengths.total())


def find_layout(rows: Rows, options: Reading, separator: str | None = None) -> Layout:
    """Tell titles and a header from the data, and find the decimal mark, given the first rows."""
    layout = _find_header(rows, options)
    body = rows[layout.start :]
    repeatable = None if options.transpose or _could_be_data(layout.header, body) else layout.header
    return replace(layout, decimal=options.decimal or decimal_mark(body, separator), repeatable=repeatable)


def _could_be_data(header: Sequence[str] | None, body: Rows) -> bool:
    """Whether a later row that equals the header could be data, and not the header of a joined file."""
    if header is None or len(header) < 2 or all(map(str.isdecimal, header)):
        return True
    others = [row for row in body if len(row) == len(header) and not is_like(row, header)]
    return all(any(row[j].strip() == name for row in others) for j, name in enumerate(header))


def is_like(row: Iterable[str], header: Sequence[str]) -> bool:
    """Whether a row repeats the header."""
    return all(cell.strip(PADDING) == name for cell, name in zip(row, header, strict=False))


def decimal_mark(rows: Rows, separator: str | None) -> str | None:
    """The mark that the numbers show, if they show one."""
    marked = [cell.strip() for row in rows for cell in row if "," in cell or "." in cell]
    spread = marked[:: 1 + len(marked) // 500]
    with_point, with_comma = ({c for c in spread if parse_number(c, mark) is not None} for mark in ".,")
    either = with_point & with_comma
    only_point, only_comma = len(with_point - either), len(with_comma - either)
    # 1,250 and 1.250 can be read either way. But a file has semicolons because its numbers have commas,
    # and any other mostly has points. They outvote one cell, which may be a slip, and not several.
    usual = "," if separator == ";" else "."
    leaning = sum(usual in cell for cell in either)
    if leaning > 1 and only_point + only_comma == 1:
        return usual
    if only_comma == 1 and not only_point and sum("." in cell for cell in either) >= _MANY_POINTS:
        return "."  # Even among semicolons, one comma does not turn all of these into thousands.
    if only_point != only_comma:
        return "." if only_point > only_comma else ","
    return "," if usual == "," and leaning else None


def _find_header(rows: Rows, options: Reading) -> Layout:
    used = [i for i, row in enumerate(rows) if any(map(str.strip, row))]
    if not used:
        raise InputError("the table is empty")
    full, header, notes = [[cell.strip() for cell in rows[i]] for i in used], options.header, []
    if options.header_row is None:
        top = None if header is False or options.transpose else _row_with(options.header_names, full)
        header, top = (header, _count_titles(full, used, header)) if top is None else (True, top)
        if top:
            skipped = f"Skipped {counted(top, 'title row')} above the table"
            notes.append(Note("titles", f"{skipped} ({keyword('header_row')} overrides)."))
    elif header is False:
        raise InputError(f"{keyword('header_row')} and {keyword('header', False)} exclude each other")
    elif options.header_row - 1 not in used:
        raise InputError(f"row {options.header_row} is empty, so it cannot be the {keyword('header_row')}")
    else:
        header, top = True, used.index(options.header_row - 1)
    names, body, width = full[top], full[top + 1 :], usual_length(full[top:])[0]
    if header is None and not options.transpose:
        header, doubts = judge_header(names, body)
        notes += doubts
    if header is not False and body and re.fullmatch(r"(?::?-{3,}:?)+", "".join(body[0])):
        top += 1  # a rule below the names
    elif header is not False and not options.transpose and (extra := _count_extra_headers(names, body)):
        names, which = (names, "first") if options.header_row else _names_among(names, body[0])
        notes.append(Note("header_rows", f"Took the names from the {which} of {extra + 1} header rows."))
        top += extra
    if options.header is not False and not options.transpose:
        notes += _doubts(names if header else None, full[top + 1 :], [i + 1 for i in used[top:]], options)
    if header is False:
        return Layout(used[top], width, None, tuple(notes))
    if len(names) == width - 1 and len(body) > 2 and not any(row[-1] for row in body):
        names = [*names, ""]
    elif len(names) == width - 1 and len({row[0] for row in body}) == len(body) > 2:
        names = ["", *names]  # R writes no name above its row names
    if len(names) < width or any(names[width:]):
        width = len(names)  # The rows are ragged, and will be reported against the header's width.
    return Layout(used[top] + 1, width, names[:width], tuple(notes))


def _row_with(names: Sequence[str], full: Rows) -> int | None:
    """The first row that holds all these names. A title of one cell is no such row, and nor is data."""
    wanted = [name.casefold() for name in names]
    for i, row in enumerate(full[:-1] if wanted else ()):
        place_of = {cell.casefold(): j for j, cell in enumerate(row)}
        pieces = {piece for name in wanted for piece in _whole_or_split(name, place_of)}
        if pieces and pieces <= place_of.keys() and filled(row) > 1:
            places = [place_of[piece] for piece in pieces]
            body = full[i + 1 :]
            if any(other[j : j + 1] == row[j : j + 1] for other in body for j in places):
                return None  # A word that recurs in its column is a value.
            if i and _are_headings(full[i - 1], row):
                return i - 1
            return i if not i or judge_header(row, body)[0] else None
    return None


def _whole_or_split(name: str, known: Container[str]) -> list[str]:
    pieces = [name] if name in known else map(str.strip, name.split(","))
    return [piece for piece in pieces if not piece.isdecimal()]  # A position is no name.


def _count_titles(full: Rows, used: list[int], header: bool | None) -> int:
    """Comments and lone cells are titles. So is a row with gaps, above one with more names."""
    top, width, most = 0, usual_length(full)[0], max(map(filled, full))
    for i, (row, below) in enumerate(pairwise(full)):
        count, is_apart = filled(row), used[i + 1] > used[i] + 1
        if len(row) != width and (row[0][:1] == "#" or (count == 1 < width and i + 2 < len(full))):
            top = i + 1
        elif i > top + _MOST_TITLES or count > max(most - 2 + is_apart, most // 2):
            break
        elif header is not False and count < _distinct(below) and not _are_headings(row, below):
            top = i + 1 if stands_out(below, full[i + 2 :]) else top
    return top


def _doubts(names: Sequence[str] | None, body: Rows, numbers: Sequence[int], options: Reading) -> list[Note]:
    """Stop unless the header ends where it seems to. The rows' `numbers` start with that of its last."""
    is_settled = options.header_row or options.keeps_empty_rows  # by the user, or by a model's names
    for i in reversed(range(min(_MOST_HEADERS, len(body) - FEWEST_ROWS))):
        further = body[i] != names and _continues_header(None if i else names, body[i], body[i + 1 :])
        if further and all(filled(row) < len(row) or compare(row, body[i + 1 :])["odd"] for row in body[:i]):
            first, last = (keyword("header_row", numbers[at]) for at in (0, i + 1))
            said = f"{numbers[i + 1]} looks like a further header row"
            if is_settled:
                return [Note("doubtful_header", f"Row {said}, but counts as data ({last} overrides).")]
            raise InputError(f"row {said}; {last} takes its names, and {first} keeps it as data")
    if names and not is_settled and 2 * filled(names) < max(map(filled, body), default=0):
        remedy = f"say which row has them with {keyword('header_row')}"
        raise InputError(f"most of the names in row {numbers[0]} are empty; {remedy}")
    return []


def _continues_header(names: Sequence[str] | None, row: Sequence[str], body: Rows) -> bool:
    """Whether a row has only labels that its columns could not hold, or tells apart names that repeat."""
    if row in body:
        return False
    if names and _has_pairs(names) and stands_out(row, body):
        return True
    if holds_only_labels(row, body):
        return _distinct(row) > 1 and 2 * filled(row) >= len(row) and compare(row, body)["odd"] > 1
    if not names or _all_differ(names) or not _all_differ(_joined(names, row)):
        return False
    return all(other[0] for other in body) and (not row[0] or compare(row[:1], body)["text"] > 0)


def _count_extra_headers(names: Sequence[str], body: Rows) -> int:
    """The rows of units, questions or answer options below the names."""
    for count, row in enumerate(body[:2], 1):
        if row[0].startswith('{"ImportId"'):  # the last header row of a Qualtrics export
            return count
    if len(body) > 1 and _lists_options(names, body[0], body[1:]):
        return 1
    may_be_title = len(body) > FEWEST_ROWS and (_has_pairs(names) or any(map(is_number, names)))
    if may_be_title and all(body[0]) and _all_differ(body[0]):
        return 0  # These could as well be the names.
    for count in (2, 1):
        if len(body) > count + 2 and all(_are_units(row, body[count:]) for row in body[:count]):
            return count
    return 0


def _are_units(row: Sequence[str], body: Rows) -> bool:
    words = compare(row, body)["text"] if holds_only_labels(row, body) else 0
    # In a short table, one word above numbers may well be data.
    return words > 1 or (words == 1 and (len(body) >= 20 or "" in row or "-" in row))


def _lists_options(names: Sequence[str], row: Sequence[str], body: Rows) -> bool:
    """Whether a row holds the options of a survey's questions, which span the gaps among the names."""
    if row[0] or not names[0] or not all(other[0] for other in body):
        return False  # Only that row lacks a respondent.
    in_gaps = [cell for name, cell in zip(names, row, strict=False) if not name]
    own_words = _SURVEY_WORDS.intersection(row) and not any(map(_SURVEY_WORDS.intersection, body))
    return bool(own_words) or (len(in_gaps) > 1 and all(in_gaps))


def _has_pairs(row: Sequence[str]) -> bool:
    """As in `Plot:, 7`."""
    return any(label.endswith(":") and not value.endswith(":") for label, value in pairwise(row))


def _distinct(names: Sequence[str]) -> int:
    return len(set(names) - {""})


def _all_differ(names: Sequence[str]) -> bool:
    return _distinct(names) == filled(names)


def _are_headings(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether the names below have gaps or repeats that these headings settle."""
    if len(upper) != len(lower) or filled(upper) < 2 or upper[0].endswith(":"):
        return False
    joined = _joined(upper, lower)
    return _all_differ(joined) and filled(joined) > _distinct(lower)


def _names_among(upper: list[str], lower: list[str]) -> tuple[list[str], str]:
    """The names from two header rows, and which gave them."""
    if all(upper[1:]) and _all_differ(upper):
        return upper, "first"
    if all(lower) and _all_differ(lower):
        return lower, "second"
    joined = _joined(upper, lower)
    return (joined, "first and second") if _distinct(joined) > _distinct(upper) else (upper, "first")


def _joined(headings: Sequence[str], names: Sequence[str]) -> list[str]:
    """A heading that spans several columns, by gaps or by repeats, goes before each name below it."""
    spread: list[str] = list(accumulate(headings, lambda before, heading: heading or before, initial=""))[1:]
    spans = Counter(spread)
    return [
        f"{heading}: {name}" if heading and name and spans[heading] > 1 else own or name
        for own, heading, name in zip(headings, spread, names, strict=False)
    ]


def with_names(body: Source, layout: Layout, transposing: bool = False) -> Source:
    """Put the names to the cells of a text file or a sheet, and drop the columns that have neither."""
    doubtful = set(nameless(layout))
    empty = {
        position
        for positions, cells in body.blocks
        for j, position in enumerate(positions if doubtful else ())
        if position in doubtful and _is_empty(cells, j)
    }
    kept = [position for position in range(layout.width) if position not in empty]
    source = headed(layout, kept)
    if transposing and layout.header:
        source.names = [layout.header[position] for position in kept]  # They become cells, which may repeat.
    source.blocks, source.reread, source.notes = body.blocks, body.reread, (*layout.notes, *body.notes)
    if empty:
        source.blocks = _renumbered(without(body.blocks, empty), kept)
        if reread := body.reread:
            source.reread = lambda positions: _renumbered(reread([kept[p] for p in positions]), kept)
    return source


def nameless(layout: Layout) -> list[int]:
    """The columns to drop if they prove empty: those without a name, or with no header the outer two."""
    if layout.header is None:
        return [0, layout.width - 1]
    return [position for position, name in enumerate(layout.header) if not name]


def headed(layout: Layout, kept: Sequence[int]) -> Source:
    """What a layout says of some of its columns, as a source without cells."""
    if layout.header is None:
        return Source(DefaultNames(len(kept)), [], notes=layout.notes, decimal=layout.decimal, named=False)
    names = [layout.header[position] for position in kept]
    declared = {} if names[0] else {0: "index"}
    return Source(distinct_names(names), [], declared, notes=layout.notes, decimal=layout.decimal)


def _renumbered(blocks: list[Block], kept: list[int]) -> list[Block]:
    return [(np.searchsorted(kept, positions).tolist(), cells) for positions, cells in blocks]


def _is_empty(cells: Cells, j: int) -> bool:
    if isinstance(cells, Factorized):
        blank = not as_text(cells.distinct[cells.ids[0, j]]).strip()
        return blank and not any(as_text(cells.distinct[i]).strip() for i in np.unique(cells.ids[:, j]))
    return bool(np.isnan(cells[:, j]).all())
