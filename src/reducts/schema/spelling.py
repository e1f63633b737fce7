"""Cells as text: padding, accents, case, and the marks of a missing cell."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from reducts.schema.numbers import parse_number
from reducts.schema.table import one_or_several

TRUTH_WORDS = frozenset({"yes", "no", "true", "false"})
SPREADSHEET_ERRORS = frozenset({"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"})

_MISSING = frozenset({"", "?", "NaN", "nan"})
_MISSING_NUMBER = SPREADSHEET_ERRORS | {
    "na",
    "n/a",
    "n.a.",
    "<na>",
    "nan",
    "nat",
    "null",
    "none",
    "\\n",
    "-",
    "--",
    ".",
}
_PLAIN_FORMS = {0xA0: 0x20} | {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width letters


class Marks:
    """The cells that count as missing: the user's, or the usual ones."""

    def __init__(self, missing_values: Any = None) -> None:
        self.anywhere, self.among_numbers = _MISSING, _MISSING_NUMBER
        self.numbers: list[float] = []
        if (given := general_marks(missing_values)) is not None:
            self.anywhere, self.among_numbers = frozenset({"", *given}), frozenset({"nan"})
            self.numbers = [number for number in map(parse_number, given) if number is not None]

    def covers(self, text: str) -> bool:
        """Whether this text would be missing among numbers."""
        return text in self.anywhere or text.lower() in self.among_numbers


def general_marks(missing_values: Any) -> tuple[str, ...] | None:
    """The user's marks for all columns. A mapping has them under None, beside those of single columns."""
    given = missing_values.get(None) if isinstance(missing_values, Mapping) else missing_values
    return None if given is None else tuple(as_text(mark).strip() for mark in one_or_several(given))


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


def tidied(cells: Sequence[Any]) -> list[str]:
    """The text of each cell, without padding, and with one form for each letter."""
    texts = [(cell if type(cell) is str else as_text(cell)).strip() for cell in cells]
    joined = "".join(texts)
    if joined.isascii() and "\0" not in joined:
        return texts
    return [unicodedata.normalize("NFC", text).translate(_PLAIN_FORMS).strip("\0 ") for text in texts]


def folded(text: str, any_case: bool) -> str:
    """What a text is compared by: yes, no, true and false match in any case."""
    return text.casefold() if any_case or text.casefold() in TRUTH_WORDS else text
