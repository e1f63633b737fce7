"""Whether a row is like the rows below it, or holds names."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from reducts.schema.numbers import any_number, split_quantity
from reducts.schema.spelling import Marks
from reducts.support.notes import Note, keyword

type Rows = Sequence[Sequence[str]]

FEWEST_ROWS = 8  # Fewer do not show which words a column holds.

_MARKS = Marks()
_COMPARED = 100  # the most columns that are looked at


def filled(row: Sequence[str]) -> int:
    """The number of cells that are not blank."""
    return sum(map(bool, map(str.strip, row)))


def is_number(cell: str) -> bool:
    return _number(cell) is not None


def _number(cell: str) -> float | None:
    """A cell's number, also where a laboratory has written <0.5."""
    quantity = split_quantity(cell.strip())
    return any_number(cell.strip() if quantity.unit else quantity.digits)  # With a unit, it may be a name.


def compare(first: Sequence[str], body: Rows) -> Counter[str]:
    """How many cells of a row are usual in their column, how many odd, and how many text above numbers."""
    found: Counter[str] = Counter()
    body = [row for row in body if row != first] or body
    for j in range(len(first)) if len(first) <= _COMPARED else [*range(_COMPARED - 5), *range(-5, 0)]:
        cell = first[j].strip()
        cells = [row[j].strip() for row in body if -len(row) <= j < len(row)]
        below = {text for text in set(cells) if not _MARKS.covers(text)}
        if _MARKS.covers(cell) or not below:
            continue
        if cell in below:
            found["usual"] += 1
            continue
        spread = sorted(below)[:: 1 + len(below) // 20]
        numbers = [number for number in map(_number, spread) if number is not None]
        if len(numbers) < 0.8 * len(spread):
            shapes = {re.sub(r"\d+", "0", text) for text in below}
            if re.sub(r"\d+", "0", cell) in shapes and len(below) > len(cells) / 2:
                found["usual"] += 1
            elif len(below) <= len(cells) / 2 or len(cells) < FEWEST_ROWS or len(shapes) == 1:
                found["odd"] += 1
        elif (number := _number(cell)) is None:
            found.update(("odd", "text"))
        else:
            low, high = min(numbers), max(numbers)
            reach = 3 * (high - low) + 1
            found["usual" if len(cells) < 5 or low - reach <= number <= high + reach else "odd"] += 1
    return found


def judge_header(first: Sequence[str], body: Rows) -> tuple[bool, list[Note]]:
    """Whether the first row holds names, and a note unless it plainly does."""
    found = compare(first, body)
    if not _is_header(first, found):
        said = "The first row looks like data, so the columns are named x0, x1, ..."
        return False, [Note("no_header", f"{said} ({keyword('header', True)} overrides).")]
    # Words above numbers are good evidence. A word that its column does not repeat may be a rare value.
    is_plain = found["text"] > found["usual"] or found["odd"] > max(1, 2 * found["usual"]) or not body
    if is_plain or (found["text"] and not any(map(is_number, first[:_COMPARED]))):
        return True, []
    said = "The first row was taken for the names, but could be data"
    return True, [Note("doubtful_header", f"{said} ({keyword('header', False)} overrides).")]


def _is_header(first: Sequence[str], found: Counter[str]) -> bool:
    counted = [int(cell) for cell in map(str.strip, first) if cell.isdecimal() and len(cell) < 9]
    # As pandas names columns, or as years do.
    if len(counted) >= max(2, len(first) - 2) and (np.diff(counted) == 1).all():
        return found["odd"] > 0 or len(counted) > (4 if counted[0] else 3) or not first[0].strip()
    if any(map(is_number, first[:_COMPARED])):
        return found["odd"] + 4 * found["text"] > found["usual"]
    # Names all differ from each other, as a row of categories seldom does.
    return found["odd"] + 4 * found["text"] >= found["usual"] or (
        found["odd"] > 0 and len(set(first)) == len(first)
    )


def stands_out(row: Sequence[str], body: Rows) -> bool:
    """Whether half of a row's cells are odd in their columns, or it has text above numbers and none usual."""
    found = compare(row, body)
    return 2 * found["odd"] >= min(filled(row), _COMPARED) or bool(found["text"] and not found["usual"])


def holds_only_labels(row: Sequence[str], body: Rows) -> bool:
    """Whether a row has no number and no cell that its column holds again."""
    cells = row[:_COMPARED]
    return not any(map(is_number, cells)) and not any(
        not _MARKS.covers(cell) and any(other[j : j + 1] == [cell] for other in body if other != row)
        for j, cell in enumerate(cells)
    )
