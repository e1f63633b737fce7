"""Where the table ends among the rows of a text file or a sheet."""

import re
from collections.abc import Sequence

from reducts.formats.layout import Rows, filled
from reducts.schema.numbers import any_number
from reducts.schema.spelling import Marks
from reducts.support.notes import Note, counted

FOOTER_ROWS = 12  # the most that are looked at, blank ones included

_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(sum|mean|average|median|count|min|max|sd|std):?", re.IGNORECASE)
_REMARK = re.compile(r"[*#†(©]|(sources?|notes?)\b.*:", re.IGNORECASE)
_MARKS = Marks()


def count_footer(last: Rows, first: Rows, width: int) -> tuple[int, tuple[Note, ...]]:
    """How many of the `last` rows are totals and footnotes, and a note if any. `first` is a sample."""
    top, summaries = len(last), 0
    for i in reversed(range(len(last))):
        cells = [cell.strip() for cell in last[i]]
        if not any(cells):
            continue
        others = [row for row in first if row not in last[i:]]
        label, apart = _label(cells), i > 0 and not filled(last[i - 1])
        if _may_be_summary(cells, others):
            summaries += 1
            # SD is also a state and Max a name, so one such word alone proves nothing.
            if apart or summaries > 1 or _TOTAL.fullmatch(label) or _is_unlike(cells, others):
                top = i
        elif not _is_sparse(cells, width) or (len(cells) >= width and _fits(cells, others)):
            break
        elif apart or _REMARK.match(label):  # Otherwise it could be a damaged row of data.
            top = i
    skipped = [row for row in last[top:] if filled(row)]
    if not skipped:
        return 0, ()
    rows, label = counted(len(skipped), "row"), _label(skipped[0])[:30]
    return len(last) - top, (Note("footer", f"Skipped {rows} below the table, from {label!r} on."),)


def _label(row: Sequence[str]) -> str:
    return next(filter(None, map(str.strip, row)))


def _is_sparse(cells: Sequence[str], width: int) -> bool:
    """Whether a row holds some words at its start, and nothing where the table ends."""
    words = " ".join(cells).strip()
    few = filled(cells) <= max(1, width // 3) or (len(cells) < width and bool(_REMARK.match(words)))
    return few and not any(cells[max(1, width - 1) :]) and width > 1 and any(map(str.isalpha, words))


def _fits(cells: Sequence[str], others: Rows) -> bool:
    """Whether a row is data with gaps: its first cell is a number among numbers, or a value seen above."""
    label = _label(cells)
    above = [text for text in _column(others, cells.index(label)) if not _MARKS.covers(text)]
    is_sentence = any(cell.count(" ") > 1 for cell in cells)  # as in a numbered footnote
    are_numbers = None not in map(any_number, [label, *above]) and not is_sentence
    return are_numbers or label in above


def _may_be_summary(cells: Sequence[str], others: Rows) -> bool:
    """Whether a row holds a label such as Total, which no row above has, and then only numbers."""
    label = _label(cells)
    j = cells.index(label)
    if not (_TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)) or label in _column(others, j):
        return False
    return all(_MARKS.covers(cell) or any_number(cell) is not None for cell in cells[j + 1 :])


def _is_unlike(cells: Sequence[str], others: Rows) -> bool:
    """Whether a row has a word among numbers, a fraction among integers, or no cell where all have one."""
    gaps = 0
    for j, cell in enumerate(cells):
        above = _column(others, j)
        numbers = [any_number(text) for text in above if not _MARKS.covers(text)]
        if _MARKS.covers(cell):
            gaps += bool(above) and all(above) and None in numbers
        elif numbers and None not in numbers:
            number = any_number(cell)
            if number is None or (number % 1 and not any(other % 1 for other in filter(None, numbers))):
                return True
    # Words have no mean. One gap can be chance, unless it is where a decision would stand.
    return gaps > 1 or (gaps == 1 and not cells[-1])


def _column(rows: Rows, j: int) -> list[str]:
    return [row[j].strip() for row in rows if len(row) > j]
