"""The type of a column, from its distinct cells.

`infer` is strict: a column holds numbers or dates only if every cell is one, so no two values merge.
`infer_leniently` is tried next on a column of text, unless `as_is`: it accepts units and a few stray words.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from reducts.schema import numbers
from reducts.schema.column_type import ColumnType
from reducts.schema.dates import find_format, looks_like_date
from reducts.schema.reading import Readings, read_cells
from reducts.schema.spelling import SPREADSHEET_ERRORS, Marks, as_text, folded, tidied
from reducts.schema.table import Column, listed, recoded
from reducts.support.arrays import Codes
from reducts.support.forks import polars_runs
from reducts.support.notes import keyword

STRAY_SHARE = 0.1  # of a column's cells, that may be something else without making it text

_MANY = 100_000  # From so many texts on, importing Polars to sort them pays.
_NANOSECONDS = re.compile(r"(\.\d{6})\d+")
_SPREAD = 100  # A sample of so many cells is enough to see that a column is text.
MULTIPLIERS = {"k", "m", "mm", "b", "bn", "mn", "mio"}  # Not units: 5k beside 300 does not mean 5.
_KINDS_OF_VALUES = frozendict(boolean=bool | np.bool_, number=Real | Decimal, date=date | np.datetime64)

type Candidate = tuple[ColumnType, str | None]  # a type, and the doubt that it leaves

_MOST_COMPARED = 10_000  # beyond this a column is no category, and nobody wants a note on its spellings


@dataclass(frozen=True, eq=False)
class Inferred:
    """What the distinct cells of a column stand for."""

    type: ColumnType
    known: NDArray[Any]  # the values, sorted
    lookup: NDArray[np.intp]  # the code of each cell; len(known) if it is missing or unreadable
    unreadable: NDArray[np.bool_]
    doubt: str | None = None  # how the cells were read, where they could be read in two ways
    errors: Sequence[str] = ()  # the spreadsheet errors among the missing cells

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """The kind and the clause of each note that the column deserves."""
        errors = f"spreadsheet errors count as missing: {listed(self.errors)}"
        return [("notation", self.doubt or "")] * bool(self.doubt) + [("errors", errors)] * bool(self.errors)

    @property
    def has_missing(self) -> bool:
        return bool(self.lookup.max() == len(self.known))


def infer(cells: Sequence[Any], given: ColumnType, *, keep_text: bool = False) -> Inferred:
    """`given` holds what is known beforehand: the marks, a declaration and the file's decimal mark."""
    for candidate, doubt in _strict_candidates(cells, given, keep_text):
        if len(cells) > 10 * _SPREAD and read_cells(_spread(cells), candidate).unreadable.any():
            continue
        read = read_cells(cells, candidate)
        if not read.unreadable.any():
            return _inferred(cells, read, candidate, doubt)
    as_words = replace(given, kind="text")
    return _inferred(cells, read_cells(cells, as_words), as_words)


def infer_leniently(texts: Sequence[str], given: ColumnType, *, demanded: bool) -> Inferred | None:
    """The texts as quantities or dates. None if they are plainly neither, unless that is `demanded`."""
    given, marks = replace(given.type, lenient=True), Marks()
    spread = [text for text in _spread(texts) if not marks.covers(text)]
    quantities, dates = sum(map(numbers.looks_numeric, spread)), sum(map(looks_like_date, spread))
    if not demanded and 2 * max(quantities, dates) < max(1, len(spread)):
        return None
    if dates > quantities:
        candidate, doubt = next(_date_candidates(texts, given), (given, None))
        if _merge_as_moments(texts):
            doubt = "times that differ only in nanoseconds count as equal"
    else:
        parts = [part for part in map(numbers.split_quantity, texts) if _is_number(part.digits)]
        if not demanded and numbers.is_zero_padded(texts):
            return None
        candidate, doubt = _best_notation([part.digits for part in parts], given, _usual_unit(parts))
    return _inferred(texts, read_cells(texts, candidate), candidate, doubt)


def _spread(cells: Sequence[Any]) -> Sequence[Any]:
    return cells[:: 1 + len(cells) // _SPREAD]


def _is_number(text: str) -> bool:
    return numbers.any_number(text) is not None


def _strict_candidates(cells: Sequence[Any], given: ColumnType, keep_text: bool) -> Iterator[Candidate]:
    marks = Marks(given.marks)
    if set(map(type, cells)) - {str, type(None)}:
        values = [cell for cell in cells if as_text(cell).strip() not in marks.anywhere]
        if _merge_as_floats(values):
            return
        for kind, types in _KINDS_OF_VALUES.items():
            if values and all(isinstance(value, types) for value in values):
                yield replace(given, kind=kind, notation=None, unit=""), None
    if keep_text:
        return
    first = next((text for cell in cells if not marks.covers(text := tidied([cell])[0])), "")
    if _is_number(first):
        texts = tidied(cells)
        yield _best_notation(texts, given, unit=numbers.sign_in("".join(texts)))
    elif (
        looks_like_date(first)
        and given.declared != "nominal"
        and not _merge_as_moments(texts := tidied(cells))
    ):
        yield from _date_candidates(texts, given)


def _merge_as_floats(values: list[Any]) -> bool:
    """Whether some decimals differ only in digits that a float cannot hold."""
    fractions = {v for v in values if isinstance(v, Decimal) and v != v.to_integral_value()}
    return len(set(map(float, fractions))) < len(fractions)


def _merge_as_moments(texts: Sequence[str]) -> bool:
    """Whether some times differ only in nanoseconds, which Python's dates cannot hold."""
    fine = {text for text in texts if _NANOSECONDS.search(text)}
    return len({_NANOSECONDS.sub(r"\1", text) for text in fine}) < len(fine)


def _date_candidates(texts: Sequence[str], given: ColumnType) -> Iterator[Candidate]:
    if found := find_format(texts):
        yield replace(given, kind="date", notation=found[0]), found[1]


def _best_notation(texts: list[str], given: ColumnType, unit: str) -> Candidate:
    """Numbers with the decimal mark that reads most texts: on a tie the file's, or else the point."""
    point, doubt = given.notation or ".", None
    other, joined = numbers.other_mark(point), "".join(texts)
    has_other = other in joined
    may_be_other = has_other or joined.count(point) > sum(point in text for text in texts)  # as in 1.000.000
    marked = [t for t in texts if ("," in t or "." in t) and _is_number(t)] if may_be_other else []
    if marked:
        usual, unusual = (
            sum(numbers.parse_number(t, mark) is not None for t in marked) for mark in point + other
        )
        if unusual > usual:
            point, other = other, point
        elif unusual == usual and has_other and not given.notation:
            doubt = f"commas were read as marking thousands ({keyword('decimal', ',')} overrides)"
    return replace(given, kind="number", notation=point, grouped=other in "".join(marked), unit=unit), doubt


def _usual_unit(parts: list[numbers.Quantity]) -> str:
    """The unit of most quantities. A few bare numbers may stand beside it, and any number beside a sign."""
    counts = Counter(part.unit for part in parts if part.unit)
    if not counts:
        return ""
    unit = counts.most_common(1)[0][0]
    bare = sum(not part.unit and numbers.any_number(part.digits) != 0 for part in parts)
    allowed = 0 if unit.lower() in MULTIPLIERS else STRAY_SHARE * len(parts)
    return unit if bare <= allowed or unit in numbers.UNITS else ""


def _inferred(
    written: Sequence[Any], cells: Readings, column: ColumnType, doubt: str | None = None
) -> Inferred:
    if column.kind == "text":
        known, codes = _unique_texts(cells.values)
    else:
        known, codes = np.unique(cells.values, return_inverse=True)
    lookup = np.full(len(cells.readable), len(known))
    lookup[cells.readable] = codes
    gaps = tidied([written[i] for i in np.flatnonzero(cells.missing).tolist()])
    errors = sorted(
        {text for text in gaps if text.lower() in SPREADSHEET_ERRORS and text not in (column.marks or ())}
    )
    return Inferred(column, numbers.simplest(known), lookup, cells.unreadable, doubt, errors)


def _unique_texts(texts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """`np.unique` with the inverse. Python, and Polars for many, sort strings several times faster."""
    if len(texts) > _MANY and polars_runs():
        codes = pl.Series(texts.tolist()).rank("dense").to_numpy() - 1
    else:
        code_of = {text: code for code, text in enumerate(sorted(dict.fromkeys(texts)))}
        codes = np.fromiter(map(code_of.__getitem__, texts), np.intp)
    known = np.empty(codes.max() + 1 if len(codes) else 0, object)
    known[codes] = texts
    return known, codes


def _likeness(text: str) -> str:
    return text.casefold().rstrip(".")


def merge_cases(codes: Codes, column: Column, any_case: bool) -> tuple[Codes, Column, list[str]]:
    """Give each word its commonest spelling. Also returns some that look alike and stay apart."""
    column = column.but(any_case=any_case, lenient=True)
    texts = column.known.tolist()
    if (len(texts) > _MOST_COMPARED and not any_case) or len(set(map(_likeness, texts))) == len(texts):
        return codes, column, []
    counts = np.bincount(codes, minlength=len(texts))[: len(texts)]
    commonest = {folded(texts[code], any_case): texts[code] for code in counts.argsort(kind="stable")}
    known, lookup = np.unique(
        np.array([commonest[folded(t, any_case)] for t in texts], object), return_inverse=True
    )
    alike: dict[str, list[str]] = {}
    for text in known:
        alike.setdefault(_likeness(text), []).append(text)
    apart = max(alike.values(), key=len)
    return *recoded((codes, column), known, lookup), apart if len(apart) > 1 else []
