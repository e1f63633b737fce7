"""Where the table starts and ends among the rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reducts.schema.spelling import Marks, any_number, parse_number
from reducts.support.errors import InputError
from reducts.support.words import counted

Rows = Sequence[Sequence[str]]

FOOTER_ROWS = 12  # the most that are looked at, blank ones included

_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(sum|mean|average|median|count|min|max|sd|std):?", re.IGNORECASE)
_REMARK = re.compile(r"[*#†(©]|(sources?|notes?)\b.*:", re.IGNORECASE)
_MARKS = Marks()
_VOTERS = 100  # columns enough to tell a header by


@dataclass(frozen=True)
class Layout:
    """What stands above the data."""

    start: int  # the number of rows above the data
    width: int
    header: Sequence[str] | None
    notes: tuple[str, ...] = ()
    decimal: str | None = None


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def usual_length(rows: Rows) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of the rows that have it."""
    lengths = Counter(len(row) for row in rows if len(row) > 1 or filled(row))
    length = max(lengths, key=lambda length: (lengths[length], length > 1), default=0)
    return length, lengths[length] / max(1, lengths.total())


def find_layout(rows: Rows, header: bool | None, separator: str | None = None) -> Layout:
    """Tell titles and a header from the data, and find the decimal mark, given the first rows."""
    return replace(_find_header(rows, header), decimal="," if _has_decimal_commas(rows, separator) else None)


def _has_decimal_commas(rows: Rows, separator: str | None) -> bool:
    marked = [cell.strip() for row in rows for cell in row if "," in cell or "." in cell]
    spread = marked[:: 1 + len(marked) // 500]
    with_point, with_comma = ({c for c in spread if parse_number(c, mark) is not None} for mark in ".,")
    # 1,250 can be read either way, but a file has semicolons because its numbers have commas.
    usual_here = separator == ";" and any("," in cell for cell in with_comma)
    return with_point <= with_comma and (with_point != with_comma or usual_here)


def _find_header(rows: Rows, header: bool | None) -> Layout:
    used = [i for i, row in enumerate(rows) if any(map(str.strip, row))]
    if not used:
        raise InputError("the table is empty")
    full, width = [rows[i] for i in used], usual_length(rows)[0]
    top = _count_titles(full, used, width, header)
    first, body = full[top], full[top + 1 :]
    notes = [f"Skipped {counted(top, 'title row')} above the table."] if top else []
    if header is None and not _is_header(first, body):
        note = "The first row looks like data, so the columns are named x0, x1, ... (--header overrides)."
        return Layout(used[top], width, None, (*notes, note))
    if header is False:
        return Layout(used[top], width, None, tuple(notes))
    if body and re.fullmatch(r"(?: *:?-{3,}:? *)+", "".join(body[0])):
        top += 1  # a rule below the names
    elif extra := _count_extra_headers(body):
        top += extra
        # Of group headings and the names below them, the names are the more various.
        first = max(first, body[0], key=lambda row: len({cell.strip() for cell in row} - {""}))
        which = "second" if first is body[0] else "first"
        notes.append(f"Of {extra + 1} header rows, the {which} has the names.")
    names = [cell.strip() for cell in first]
    if len(names) == width - 1 and len(body) > 2 and not any(row[-1].strip() for row in body):
        names.append("")
    elif len(names) == width - 1 and len({row[0] for row in body}) == len(body) > 2:
        names.insert(0, "")  # R writes no name above its row names
    if len(names) < width or any(names[width:]):
        width = len(names)  # the header rules, and the rows are ragged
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
        numbers = [number for number in map(any_number, spread) if number is not None]
        if len(numbers) < 0.8 * len(spread):
            shapes = {re.sub(r"\d+", "0", text) for text in below}
            if re.sub(r"\d+", "0", cell) in shapes and len(below) > len(cells) / 2:
                votes["usual"] += 1
            elif len(below) <= len(cells) / 2 or len(cells) < 8 or len(shapes) == 1:
                votes["odd"] += 1
        elif (number := any_number(cell)) is None:
            votes.update(("odd", "text"))
        else:
            low, high = min(numbers), max(numbers)
            reach = 3 * (high - low) + 1
            votes["usual" if len(cells) < 5 or low - reach <= number <= high + reach else "odd"] += 1
    return votes


def _is_header(first: Sequence[str], body: Rows) -> bool:
    votes = _votes(first, body)
    counted = [int(cell) for cell in map(str.strip, first) if cell.isdecimal() and len(cell) < 9]
    # As pandas names columns, or as years do.
    if len(counted) >= max(2, len(first) - 2) and (np.diff(counted) == 1).all():
        return votes["odd"] > 0 or len(counted) > (4 if counted[0] else 3) or not first[0].strip()
    if any(any_number(cell.strip()) is not None for cell in first[:_VOTERS]):
        return votes["odd"] + 4 * votes["text"] > votes["usual"]
    # Names all differ from each other, as a row of categories seldom does.
    return votes["odd"] + 4 * votes["text"] >= votes["usual"] or (
        votes["odd"] > 0 and len(set(first)) == len(first)
    )


def _count_extra_headers(body: Rows) -> int:
    """The rows of units or more names below the header. Survey tools write two."""
    for count in (2, 1):
        if len(body) > count + 2 and all(_is_extra_header(row, body[count:]) for row in body[:count]):
            return count
    return 0


def _is_extra_header(row: Sequence[str], body: Rows) -> bool:
    cells = [cell.strip() for cell in row]
    if any(any_number(cell) is not None for cell in cells):
        return False
    votes = _votes(row, body)
    if not votes["text"] or votes["usual"]:
        return False
    # In a short table, one word above numbers may well be data.
    return votes["text"] > 1 or len(body) >= 20 or "" in cells or "-" in cells


def count_footer(last: Rows, first: Rows, width: int) -> tuple[int, tuple[str, ...]]:
    """How many of the `last` rows are totals and footnotes, and a note if any. `first` is a sample."""
    top, skipped = len(last), []
    for i in reversed(range(len(last))):
        cells = [cell.strip() for cell in last[i]]
        if not any(cells):
            continue
        others = [row for row in first if row not in last[i:]]
        if not (_is_summary(cells, others) or _is_sparse(cells, width)):
            break
        skipped.append(next(filter(None, cells)))
        # A sparse row could be a damaged row of data, unless it stands apart or below a remark.
        apart = i > 0 and not filled(last[i - 1])
        if apart or _REMARK.match(skipped[-1]) or _is_label(skipped[-1]):
            top = i
    count = sum(filled(row) > 0 for row in last[top:])
    if not count:
        return 0, ()
    rows = counted(count, "row")
    return len(last) - top, (f"Skipped {rows} below the table, from {skipped[count - 1][:30]!r} on.",)


def _is_label(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text) or _STATISTIC.fullmatch(text))


def _is_sparse(cells: Sequence[str], width: int) -> bool:
    """Whether a row holds some words at its start, and nothing where the table ends."""
    words = " ".join(cells).strip()
    few = filled(cells) <= max(1, width // 3) or (len(cells) < width and bool(_REMARK.match(words)))
    return few and not any(cells[max(1, width - 1) :]) and width > 1 and any(map(str.isalpha, words))


def _is_summary(cells: Sequence[str], others: Rows) -> bool:
    """Whether a row holds a label such as Total, and then only numbers."""
    j, label = next((j, cell) for j, cell in enumerate(cells) if cell)
    if not _is_label(label) or any(any_number(c) is None and not _MARKS.covers(c) for c in cells[j + 1 :]):
        return False
    above = [row[j].strip() for row in others if len(row) > j]
    if label in above:
        return False
    # "Average" could also be a rare category.
    return bool(_TOTAL.fullmatch(label) or "" in cells or (above and any_number(above[-1]) is not None))
