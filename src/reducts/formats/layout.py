"""Where the table starts among the rows of a text file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reducts.options.reading import Reading
from reducts.schema.numbers import any_number, parse_number, split_quantity
from reducts.schema.source import Block, Cells, Factorized, Source, distinct_names, without
from reducts.schema.spelling import Marks, as_text
from reducts.schema.table import DefaultNames
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword

type Rows = Sequence[Sequence[str]]

PADDING = " \t\xa0\ufeff"  # A file that was joined to another brings its byte-order mark along.
REPEATED_HEADER = Note("repeated_header", "Skipped the rows that repeat the header.")

_MARKS = Marks()
_MANY_POINTS = 10  # So many numbers such as 2.002 outweigh one with a decimal comma.
_VOTERS = 100  # the most columns that are looked at to tell a header from data
_MOST_TITLES = 12  # the most title rows of several cells above the names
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


def filled(row: Sequence[str]) -> int:
    """The number of cells that are not blank."""
    return sum(map(bool, map(str.strip, row)))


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
    full, header, notes = [rows[i] for i in used], options.header, []
    if options.header_row is None:
        width = usual_length(rows)[0]
        top = _count_titles(full, used, width, header)
        if header is not False:
            top += _count_wide_titles(full[top:])
        if top:
            skipped = f"Skipped {counted(top, 'title row')} above the table"
            notes.append(Note("titles", f"{skipped} ({keyword('header_row')} overrides)."))
    elif header is False:
        raise InputError(f"{keyword('header_row')} and {keyword('header', False)} exclude each other")
    elif options.header_row - 1 not in used:
        raise InputError(f"row {options.header_row} is empty, so it cannot be the {keyword('header_row')}")
    else:
        header, top = True, used.index(options.header_row - 1)
        width = usual_length(full[top:])[0]
    first, body = full[top], full[top + 1 :]
    if header is None and not options.transpose:
        header, doubts = _judge_header(first, body)
        notes += doubts
    if header is False:
        return Layout(used[top], width, None, tuple(notes))
    names = [cell.strip() for cell in first]
    if body and re.fullmatch(r"(?: *:?-{3,}:? *)+", "".join(body[0])):
        top += 1  # a rule below the names
    elif not options.transpose and (extra := _count_extra_headers(names, body)):
        top += extra
        names, which = (names, "first") if options.header_row else _names_among(names, body[0])
        notes.append(Note("header_rows", f"Took the names from the {which} of {extra + 1} header rows."))
    if len(names) == width - 1 and len(body) > 2 and not any(row[-1].strip() for row in body):
        names.append("")
    elif len(names) == width - 1 and len({row[0] for row in body}) == len(body) > 2:
        names.insert(0, "")  # R writes no name above its row names
    if len(names) < width or any(names[width:]):
        width = len(names)  # The rows are ragged, and will be reported against the header's width.
    return Layout(used[top] + 1, width, names[:width], tuple(notes))


def _count_titles(full: Rows, used: list[int], width: int, header: bool | None) -> int:
    """The number of rows with a cell or two, or a comment, that stand above the table."""
    top = 0
    usual = max(map(filled, full[:30]))
    for i, row in enumerate(full[:-1]):
        count, comment = filled(row), len(row) != width and row[0].startswith("#")
        if not comment and count > min(max(2, usual // 2), usual - 1):
            break
        apart = used[i + 1] > used[i] + 1 and (header is not False or len(row) != width)
        if comment or (count == 1 and len(row) < width and i + 2 < len(full)):
            top = i + 1
        elif (apart or count <= usual // 2) and header is not False and filled(full[i + 1]) > count:
            top = i + 1 if _votes(full[i + 1], full[i + 2 :])["odd"] * 2 >= min(usual, _VOTERS) else top
    return top


def _count_wide_titles(full: Rows) -> int:
    """The number of rows with several cells, and several gaps, that stand above a full row of names."""
    usual = max(map(filled, full[:30]))
    top = next(i for i, row in enumerate(full) if filled(row) >= usual - 1)
    if not 0 < top <= _MOST_TITLES or filled(full[top]) < usual or any(map(is_number, full[top])):
        return 0
    votes, body = _votes(full[top], full[top + 1 :]), full[top + 1 :]
    stands_out = votes["text"] or (len(body) >= 8 and votes["odd"] * 2 > min(usual, _VOTERS))
    # Names that repeat need the headings above them.
    return top if stands_out and not votes["usual"] and len(set(full[top])) >= usual else 0


def is_number(cell: str) -> bool:
    return _number(cell) is not None


def _number(cell: str) -> float | None:
    """A cell's number, also where a laboratory has written <0.5."""
    quantity = split_quantity(cell.strip())
    return any_number(cell.strip() if quantity.unit else quantity.digits)  # With a unit, it may be a name.


def _votes(first: Sequence[str], body: Rows) -> Counter[str]:
    """How many cells of a row are usual in their column, how many odd, and how many text above numbers."""
    votes: Counter[str] = Counter()
    body = [row for row in body if row != first] or body
    for j in range(len(first)) if len(first) <= _VOTERS else [*range(_VOTERS - 5), *range(-5, 0)]:
        cell = first[j].strip()
        cells = [row[j].strip() for row in body if -len(row) <= j < len(row)]
        below = {text for text in set(cells) if not _MARKS.covers(text)}
        if _MARKS.covers(cell) or not below:
            continue
        if cell in below:
            votes["usual"] += 1
            continue
        spread = sorted(below)[:: 1 + len(below) // 20]
        numbers = [number for number in map(_number, spread) if number is not None]
        if len(numbers) < 0.8 * len(spread):
            shapes = {re.sub(r"\d+", "0", text) for text in below}
            if re.sub(r"\d+", "0", cell) in shapes and len(below) > len(cells) / 2:
                votes["usual"] += 1
            elif len(below) <= len(cells) / 2 or len(cells) < 8 or len(shapes) == 1:
                votes["odd"] += 1
        elif (number := _number(cell)) is None:
            votes.update(("odd", "text"))
        else:
            low, high = min(numbers), max(numbers)
            reach = 3 * (high - low) + 1
            votes["usual" if len(cells) < 5 or low - reach <= number <= high + reach else "odd"] += 1
    return votes


def _judge_header(first: Sequence[str], body: Rows) -> tuple[bool, list[Note]]:
    """Whether the first row holds names, and a note unless it plainly does."""
    votes = _votes(first, body)
    if not _is_header(first, votes):
        said = "The first row looks like data, so the columns are named x0, x1, ..."
        return False, [Note("no_header", f"{said} ({keyword('header', True)} overrides).")]
    # Words above numbers are good evidence. A word that its column does not repeat may be a rare value.
    is_plain = votes["text"] > votes["usual"] or votes["odd"] > max(1, 2 * votes["usual"]) or not body
    if is_plain or (votes["text"] and not any(map(is_number, first[:_VOTERS]))):
        return True, []
    said = "The first row was taken for the names, but could be data"
    return True, [Note("doubtful_header", f"{said} ({keyword('header', False)} overrides).")]


def _is_header(first: Sequence[str], votes: Counter[str]) -> bool:
    counted = [int(cell) for cell in map(str.strip, first) if cell.isdecimal() and len(cell) < 9]
    # As pandas names columns, or as years do.
    if len(counted) >= max(2, len(first) - 2) and (np.diff(counted) == 1).all():
        return votes["odd"] > 0 or len(counted) > (4 if counted[0] else 3) or not first[0].strip()
    if any(map(is_number, first[:_VOTERS])):
        return votes["odd"] + 4 * votes["text"] > votes["usual"]
    # Names all differ from each other, as a row of categories seldom does.
    return votes["odd"] + 4 * votes["text"] >= votes["usual"] or (
        votes["odd"] > 0 and len(set(first)) == len(first)
    )


def _count_extra_headers(names: Sequence[str], body: Rows) -> int:
    """The rows of units, questions or answer options below the names."""
    for count, row in enumerate(body[:2], 1):
        if row[0].lstrip().startswith('{"ImportId"'):  # the last header row of a Qualtrics export
            return count
    for count in (2, 1):
        if len(body) > count + 2 and all(_is_extra_header(row, body[count:]) for row in body[:count]):
            return count
    return int(len(body) > 1 and _lists_options(names, body[0], body[1:]))


def _is_extra_header(row: Sequence[str], body: Rows) -> bool:
    cells = [cell.strip() for cell in row]
    if any(map(is_number, cells)):
        return False
    votes = _votes(row, body)
    if not votes["text"] or votes["usual"]:
        return False
    # In a short table, one word above numbers may well be data.
    return votes["text"] > 1 or len(body) >= 20 or "" in cells or "-" in cells


def _lists_options(names: Sequence[str], row: Sequence[str], body: Rows) -> bool:
    """Whether a row holds the options of a survey's questions, which span the gaps among the names."""
    if row[0].strip() or not names[0] or not all(other[0].strip() for other in body):
        return False  # Only that row lacks a respondent.
    in_gaps = [cell.strip() for name, cell in zip(names, row, strict=False) if not name]
    own_words = _SURVEY_WORDS.intersection(row) and not any(map(_SURVEY_WORDS.intersection, body))
    return bool(own_words) or (len(in_gaps) > 1 and all(in_gaps))


def _names_among(upper: list[str], second: Sequence[str]) -> tuple[list[str], str]:
    """The names from two header rows, and which gave them."""
    lower = [cell.strip() for cell in second]
    if len(lower) == len(upper) and any(b and not a for a, b in zip(upper[1:], lower[1:], strict=True)):
        return _joined(upper, lower), "first and second"
    # Of group headings and the names below them, the names are the more various.
    return (lower, "second") if len(set(lower) - {""}) > len(set(upper) - {""}) else (upper, "first")


def _joined(headings: list[str], names: list[str]) -> list[str]:
    """A heading that spans several columns goes before each name below it, if those need it."""
    are_enough = all(names) and len(set(names)) == len(names)
    joined, heading = [], ""
    for j, name in enumerate(names):
        heading = headings[j] or heading
        spans = not headings[j] or headings[j + 1 : j + 2] == [""]
        if are_enough or not heading:
            joined.append(name)
        else:
            joined.append(f"{heading}: {name}" if spans and name else headings[j])
    return joined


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
