"""Where the table ends among the rows of a text file or a sheet."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import batched, zip_longest
from typing import Any

import numpy as np

from reducts.formats.layout import Layout
from reducts.formats.likeness import Rows, filled
from reducts.schema.numbers import any_number, parse_number
from reducts.schema.spelling import Marks
from reducts.support.notes import Note, counted

FOOTER_ROWS = 12  # the most that are looked at, blank ones included

_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_STATISTICS: frozendict[str, tuple[Callable[[Any], Any], ...]] = frozendict(  # the ways to compute each
    {
        "sum": (np.sum,),
        "count": (len,),
        "median": (np.median,),
        **dict.fromkeys(("mean", "average", "avg"), (np.mean,)),
        **dict.fromkeys(("min", "minimum"), (np.min,)),
        **dict.fromkeys(("max", "maximum"), (np.max,)),
        **dict.fromkeys(("sd", "std", "stdev"), (np.std, lambda cells: np.std(cells, ddof=len(cells) > 1))),
    }
)
_REMARK = re.compile(r"[*#†(©]|(sources?|notes?)\b.*:", re.IGNORECASE)
_MARKS = Marks()


def count_footer(
    last: Rows, first: Rows, rows: Iterable[Sequence[str]], layout: Layout
) -> tuple[int, tuple[Note, ...]]:
    """How many of the `last` rows are summaries and footnotes, and a note if any.

    `first` is a sample. All `rows`, the last included, are read only if there is a statistic to check.
    """
    top, width, doubt = len(last), layout.width, None
    tallies = cache(lambda: _tallies(rows, width))
    for i in reversed(range(len(last))):
        cells = [cell.strip() for cell in last[i]]
        if not any(cells):
            continue
        others = [row for row in first if row not in last[i:]]
        label, apart = _label(cells), i > 0 and not filled(last[i - 1])
        if _may_be_summary(cells, others):
            # SD is also a state and Max a name, so the word alone proves nothing.
            if apart or _TOTAL.fullmatch(label) or _is_statistic(cells, tallies(), last[i:], layout.decimal):
                top, doubt = i, None
            else:
                doubt = label
        elif not _is_sparse(cells, width) or (len(cells) >= width and _fits(cells, others)):
            break
        elif apart or _REMARK.match(label):  # Otherwise it could be a damaged row of data.
            top = i
    notes = []
    if doubt:
        sentence = (
            f"The row {doubt!r} counts as data, since its numbers are not that statistic of the rows above."
        )
        notes.append(Note("doubtful_footer", sentence))
    if skipped := [row for row in last[top:] if filled(row)]:
        count, label = counted(len(skipped), "row"), _label(skipped[0])[:30]
        notes.append(Note("footer", f"Skipped {count} below the table, from {label!r} on."))
    return len(last) - top, tuple(notes)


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
    if not (_TOTAL.fullmatch(label) or _key(label) in _STATISTICS) or label in _column(others, j):
        return False
    return all(_MARKS.covers(cell) or any_number(cell) is not None for cell in cells[j + 1 :])


def _key(label: str) -> str:
    return label.lower().rstrip(":.")


def _tallies(rows: Iterable[Sequence[str]], width: int) -> list[Counter[str]]:
    """How often each column holds each text."""
    tallies: list[Counter[str]] = [Counter() for _ in range(width)]
    for batch in batched(rows, 1000, strict=False):
        for tally, cells in zip(tallies, zip_longest(*batch, fillvalue=""), strict=False):
            tally.update(cells)
    return tallies


def _is_statistic(cells: Sequence[str], tallies: list[Counter[str]], rest: Rows, decimal: str | None) -> bool:
    """Whether each number is what the label says, to the digits shown. `rest` is this row and those below."""
    key, point, exact, telling = _key(_label(cells)), decimal or ".", [], False
    for cell, tally, below in zip(cells, tallies, _tallies(rest, len(tallies)), strict=False):
        if (shown := parse_number(cell, point)) is None:
            continue
        above = tally - below
        values = np.repeat(
            np.array([parse_number(text.strip(), point) for text in above], float), [*above.values()]
        )
        values = values[~np.isnan(values)]
        if key == "count" and not len(values):
            values = np.zeros(sum(count for text, count in above.items() if text.strip()))
        fraction, power = re.findall(rf"(?:[{point}](\d*))?(?:[eE]([-+]?\d{{1,2}}))?\D*$", cell)[0]
        slack = 0.5000001 * 10.0 ** (int(power or 0) - len(fraction))
        computed = [way(values) for way in _STATISTICS[key]] if len(values) else []
        if not any(math.isclose(number, shown, abs_tol=slack) for number in computed):
            return False
        exact.append(shown in computed)
        telling |= bool(fraction) or shown not in values
    # Among small whole numbers, a rounded statistic is just another of them.
    return telling or (bool(exact) and all(exact))


def _column(rows: Rows, j: int) -> list[str]:
    return [row[j].strip() for row in rows if len(row) > j]
