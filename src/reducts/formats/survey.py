"""One pass over the bytes of a large text file, for what Polars would misread in silence."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.formats.dialect import Dialect

_QUOTE, _ZERO = b'"0'
_WINDOW = 1 << 16  # bytes; larger arrays would each cost a call to the system for their memory


class _Findings(NamedTuple):
    signs: set[str]
    leading_zeros: int
    ends_line: bool
    quotes: int = 0
    plain_quotes: tuple[bool, bool] = (
        True,
        True,
    )  # if the window starts outside a quoted cell, and if inside


class Body:
    """The bytes below the header."""

    def __init__(self, data: bytes, dialect: Dialect) -> None:
        self.data, self.dialect = data, dialect
        self._starts = range(dialect.start, len(data), _WINDOW)
        self._separator = ord(dialect.separator)
        found = list(map(self._survey, self._starts))
        # For each window, and for the end: 1 if it starts inside a quoted cell.
        self._inside = [count % 2 for count in accumulate((window.quotes for window in found), initial=0)]
        # Quotes that only open a cell, close it or stand doubled. Readers differ on any other.
        self.has_plain_quotes = not self._inside[-1] and all(
            window.plain_quotes[inside] for window, inside in zip(found, self._inside, strict=False)
        )
        self.signs = {sign for window in found for sign in window.signs}  # those of ?, N and . that occur
        self.leading_zeros = sum(window.leading_zeros for window in found)  # as in 007, or in a word 05:00
        # A cell past the limit spans a whole window: one without a line's end, or one inside quotes.
        self.may_have_long_cell = any(
            not window.ends_line or (inside and not window.quotes)
            for window, inside in zip(found, self._inside, strict=False)
        )

    def _window(self, start: int) -> bytes:
        """A stretch with one byte before it and one after, which are line feeds at the ends."""
        window = self.data[max(self.dialect.start, start - 1) : start + _WINDOW + 1]
        return b"\n" * (start == self.dialect.start) + window + b"\n" * (start + _WINDOW >= len(self.data))

    def _survey(self, start: int) -> _Findings:
        text = self._window(start)
        window = np.frombuffer(text, np.uint8)
        before, cells, after = window[:-2], window[1:-1], window[2:]
        signs, zeros = {sign for sign in "?N." if ord(sign) in text}, 0
        if (padded := (cells == _ZERO) & (after - _ZERO < 10)).any():
            # White space lies below the quote.
            zeros = int(np.count_nonzero(padded & ((before == self._separator) | (before <= _QUOTE))))
        if _QUOTE not in text:
            return _Findings(signs, zeros, b"\n" in text)
        quotes = np.flatnonzero(cells == _QUOTE)
        may_open, may_close = self._is_edge(before[quotes]), self._is_edge(after[quotes])
        outside, inside = (bool(may_open[i::2].all() and may_close[1 - i :: 2].all()) for i in (0, 1))
        return _Findings(signs, zeros, b"\n" in text, len(quotes), (outside, inside))

    def _is_edge(self, cells: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return (cells == self._separator) | (cells == _QUOTE) | (cells == ord("\n")) | (cells == ord("\r"))

    def separators(self) -> int:
        """How many stand between cells."""
        return sum(map(self._count_separators, self._starts, self._inside, strict=False))

    def _count_separators(self, start: int, inside: int) -> int:
        cells = np.frombuffer(self.data[start : start + _WINDOW], np.uint8)
        found, quotes = cells == self._separator, cells == _QUOTE
        if inside or quotes.any():
            found &= np.logical_xor.accumulate(quotes) == bool(inside)
        return int(np.count_nonzero(found))
