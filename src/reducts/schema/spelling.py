"""What the distinct cells of a column stand for: numbers, dates, text or nothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.dates import parse_dates
from reducts.schema.table import one_or_several

TRUTH_WORDS = frozenset({"yes", "no", "true", "false"})
UNITS = "$€£¥%"  # that a number may carry

_MANY = 100_000  # texts that Polars sorts sooner than Python, its import included
_MISSING = frozenset({"", "?", "NaN", "nan"})
_MISSING_NUMBER = frozenset(
    {
        *("na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "\\n", "-", "--", "."),
        *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
    }
)
_PLAIN_FORMS = {0xA0: 0x20} | {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width letters
_NOT_PLAIN = re.compile(r"[^0-9eE+.\n-]")
_ZERO_PADDED = re.compile(r"^0\d+$", re.MULTILINE)
_NUMBER = {
    point: re.compile(
        rf"(?P<sign>[-+]?)[$€£¥]? ?(?P<digits>(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+|(?=[{point}]\d))"
        rf"(?:[{point}]\d*)?(?:e[-+]?\d+)?|inf(?:inity)?) ?[{UNITS}\"]?",
        re.IGNORECASE,
    )
    for point, group in (".,", ",.")
}


class Marks:
    """The cells that count as missing: the user's, or the usual ones."""

    def __init__(self, missing_values: Any = None) -> None:
        self.anywhere, self.among_numbers = _MISSING, _MISSING_NUMBER
        self.numbers: list[float] = []
        if missing_values is not None:
            given = [as_text(mark).strip() for mark in one_or_several(missing_values)]
            self.anywhere, self.among_numbers = frozenset({"", *given}), frozenset({"nan"})
            self.numbers = [number for number in map(parse_number, given) if number is not None]

    def covers(self, text: str) -> bool:
        """Whether this text would be missing among numbers."""
        return text in self.anywhere or text.lower() in self.among_numbers


@dataclass(frozen=True, eq=False)
class Meaning:
    """The sorted values of a column, and the code of each of its distinct cells."""

    lookup: NDArray[Any]  # a missing cell has the code len(known)
    known: NDArray[Any]
    kind: str
    notation: str | None = None
    doubt: str | None = None  # how the cells were read, where they could be read in two ways


def as_text(cell: Any) -> str:
    """A cell as a file would hold it."""
    if type(cell) is str:
        return cell
    if _is_absent(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16 else str(cell)


def _is_absent(cell: Any) -> bool:
    # pandas' NA is the one value that cannot say whether it equals itself.
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def is_zero_padded(texts: Iterable[str]) -> bool:
    """Whether some are written like 007, which makes them codes and not numbers."""
    return _ZERO_PADDED.search("\n".join(texts)) is not None


def parse_number(text: str, point: str = ".") -> int | float | None:
    """A number as people write it: perhaps with grouped thousands, a currency or a percent sign."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if not (match := _NUMBER[point].fullmatch(text)):
        return None
    digits = re.sub("[, ']" if point == "." else "[. ']", "", match["digits"]).replace(",", ".")
    return (int if digits.isdecimal() and len(digits) < 400 else float)(match["sign"] + digits)


def any_number(text: str) -> int | float | None:
    """The number, with whichever decimal mark it is written."""
    number = parse_number(text)
    return parse_number(text, ",") if number is None else number


def simplest(numbers: NDArray[Any]) -> NDArray[Any]:
    """Sorted numbers as integers, and moments as days, if that loses nothing."""
    if numbers.dtype.kind == "M" and (numbers == (days := numbers.astype("datetime64[D]"))).all():
        return days
    if numbers.dtype.kind != "f" or not len(numbers) or not float(numbers[len(numbers) // 2]).is_integer():
        return numbers
    exact = float(numbers[0]) >= -(2**53) and float(numbers[-1]) <= 2**53 and (numbers % 1 == 0).all()
    return numbers.astype(np.int64) if exact else numbers


def interpret(cells: Sequence[Any], marks: Marks, notation: str | None = None) -> Meaning:
    """Read the distinct cells of a column. `notation` is a decimal mark, a date format or "text"."""
    if set(map(type, cells)) - {str, type(None)}:
        present = [not _is_absent(cell) and as_text(cell).strip() not in marks.anywhere for cell in cells]
        if typed := _typed([cell for cell, there in zip(cells, present, strict=True) if there]):
            return _sorted(np.array(present), *typed, marks=marks)
    texts = _tidied(cells)
    if notation != "text" and (meaning := _as_quantities(texts, marks, notation)):
        return meaning
    if len(texts) > _MANY:
        return _many_texts(texts, marks)
    known = sorted(text for text in dict.fromkeys(texts) if text not in marks.anywhere)
    code_of = dict(zip(known, range(len(known)), strict=True)) | dict.fromkeys(marks.anywhere, len(known))
    return Meaning(np.fromiter(map(code_of.__getitem__, texts), np.intp), np.array(known, object), "text")


def _many_texts(texts: list[str], marks: Marks) -> Meaning:
    import polars as pl

    cells = pl.Series(texts).replace(list(marks.anywhere), None)
    ranks = cells.rank("dense")
    count = len(texts) - cells.null_count() and int(ranks.drop_nulls().to_numpy().max())
    lookup = ranks.fill_null(count + 1).to_numpy() - 1
    known = np.empty(count + 1, object)
    known[lookup] = texts
    return Meaning(lookup, known[:-1], "text")


def _tidied(cells: Sequence[Any]) -> list[str]:
    texts = [(cell if type(cell) is str else as_text(cell)).strip() for cell in cells]
    joined = "".join(texts)
    if joined.isascii() and "\0" not in joined:
        return texts
    return [unicodedata.normalize("NFC", text).translate(_PLAIN_FORMS).strip("\0 ") for text in texts]


def _typed(cells: list[Any]) -> tuple[NDArray[Any], str] | None:
    """Python objects of one kind, as an array."""
    if cells and all(isinstance(cell, bool | np.bool_) for cell in cells):
        return np.array(cells, bool), "boolean"
    if cells and all(isinstance(cell, Real | Decimal) for cell in cells):
        numbers = _exactly([int(c) if isinstance(c, int | np.integer) else float(c) for c in cells])
        return None if numbers is None else (numbers, "number")
    if cells and all(isinstance(cell, date | np.datetime64) for cell in cells):
        naive = [
            c.astimezone(UTC).replace(tzinfo=None) if isinstance(c, datetime) and c.tzinfo else c
            for c in cells
        ]
        return np.array(naive, "datetime64[us]"), "date"
    return None


def _exactly(numbers: list[Any]) -> NDArray[Any] | None:
    """The numbers as an array, unless that would round some long integers into one."""
    array = np.array(numbers)
    if array.dtype.kind in "iu":
        return array
    return None if any(type(n) is int and abs(n) > 2**53 for n in numbers) else array


def _as_quantities(texts: list[str], marks: Marks, notation: str | None) -> Meaning | None:
    point = notation if notation in (".", ",") else None
    first = next((text for text in texts if not marks.covers(text)), "")  # plain text shows itself at once
    is_number = any_number(first) is not None
    if not is_number and not parse_dates([first], None if point else notation):
        return None
    present = np.array([not marks.covers(text) for text in texts])
    texts = [text for text, there in zip(texts, present, strict=True) if there]
    if not is_number:
        dates = parse_dates(texts, None if point else notation)
        return dates and _sorted(present, dates[0], "date", *dates[1:], marks=marks)
    joined = "".join(texts)
    if is_zero_padded(texts) or sum(unit in joined for unit in UNITS) > 1:  # $5 is not €5
        return None
    for mark in ",." if point == "," else ".,":
        if (numbers := _parse_numbers(texts, mark)) is not None:
            unsure = not point and mark == "." and "," in joined and _parse_numbers(texts, ",") is not None
            doubt = "commas were read as marking thousands (--decimal overrides)"
            return _sorted(present, numbers, "number", mark, doubt if unsure else None, marks=marks)
    return None


def _parse_numbers(texts: list[str], point: str) -> NDArray[Any] | None:
    joined = "\n".join(texts)
    if point == "." and not _NOT_PLAIN.search(joined):
        with suppress(ValueError):
            return _exactly(list(map(float if re.search("[.eE]", joined) else int, texts)))
    numbers = []
    for text in texts:
        if (number := parse_number(text, point)) is None:
            return None
        numbers.append(number)
    return _exactly(numbers)


def _sorted(present: NDArray[np.bool_], values: NDArray[Any], *details: Any, marks: Marks) -> Meaning:
    if marks.numbers and values.dtype.kind in "iuf":
        unmarked = ~np.isin(values, marks.numbers)
        present[present], values = unmarked, values[unmarked]
    known, codes = np.unique(values, return_inverse=True)
    lookup = np.full(len(present), len(known))
    lookup[present] = codes
    return Meaning(lookup, simplest(known), *details)
