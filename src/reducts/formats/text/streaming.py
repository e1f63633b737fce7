"""A delimited file of any size, as one frame of text after another."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from reducts.formats.paths import MAX_LINE, as_utf8, decoding, reading, unpacking
from reducts.formats.readers import binary_format, text_format
from reducts.formats.text.delimited import text_frame
from reducts.formats.text.dialect import (
    Dialect,
    OpenQuote,
    find_dialect,
    mark_in_use,
    tidied,
    with_line_feeds,
    without_declaration,
    without_footer,
)
from reducts.options.reading import Reading
from reducts.schema.source import MAX_CELL_LENGTH
from reducts.support.errors import InputError
from reducts.support.notes import Note

_PIECE = 1 << 24  # characters
_LEAST_END = 1 << 16  # characters that a piece has at least: more than the dialect's sample, or a footer


class TextFile:
    """Its dialect is known from the start, and its notes and decimal mark once its frames have been read."""

    def __init__(self, path: Path, options: Reading, like: TextFile | None = None) -> None:
        """It takes the dialect of a file that it is `like`, if the two begin with the same header."""
        self.path = path
        with reading(path), path.open("rb") as file, unpacking(file) as stream:
            head = stream.read(MAX_LINE)
            if len(head) == MAX_LINE:
                head = _whole_characters(head)
            if not (found := binary_format(head)):
                head, self._encoding, notes = as_utf8(head, options.encoding)
                found = text_format(head, options)
            if found != "delimited text":
                raise InputError(f"{found} can only be read as a single file, in memory")
            if like and like._lends_dialect_to(head):
                self.dialect: Dialect = like.dialect
            else:
                head, self.dialect = find_dialect(head, options)
        self._top: bytes = head[: self.dialect.start]
        self.notes: set[Note] = set(notes)
        self.decimal = options.decimal

    def _lends_dialect_to(self, head: bytes) -> bool:
        layout = self.dialect.layout
        knows_decimal = layout.decimal or self.dialect.separator == ","
        return (
            bool(layout.header and knows_decimal) and self._top.endswith(b"\n") and head.startswith(self._top)
        )

    def frames(self) -> Iterator[Any]:
        """The rows of data in order, with columns that are named by their numbers."""
        with reading(self.path):
            dialect, held = self.dialect, b""
            for number, (piece, is_last) in enumerate(self._pieces()):
                data = with_line_feeds(held + piece)
                data = tidied(data if number else without_declaration(data)[0], dialect.separator)
                if is_last:
                    data, footer = without_footer(data, dialect)
                    self.notes.update(footer)
                try:
                    yield text_frame(data, dialect, self.notes)
                except OpenQuote:  # A stray quote has hidden that the piece ends inside a cell.
                    if is_last:
                        raise
                    held = data
                else:
                    self.decimal = self.decimal or mark_in_use(data, dialect)
                    lines = data.count(b"\n", dialect.start)
                    dialect, held = replace(dialect, start=0, first_line=dialect.first_line + lines), b""

    def _pieces(self) -> Iterator[tuple[bytes, bool]]:
        """Whole lines in UTF-8, and whether they are the last."""
        with (
            self.path.open("rb") as file,
            unpacking(file) as stream,
            decoding(self._encoding),
            io.TextIOWrapper(stream, self._encoding, newline="") as text,
        ):
            following = text.read(_LEAST_END).removeprefix("\ufeff")
            while following:
                piece = following + text.read(_PIECE) + text.readline(MAX_LINE)
                piece += _rest_of_cell(text) if piece.count('"') % 2 else ""
                following = text.read(_LEAST_END)
                if len(following) < _LEAST_END:
                    piece, following = piece + following, ""
                yield piece.encode(), not following


def _rest_of_cell(text: io.TextIOWrapper) -> str:
    """The lines up to the one that closes a quoted cell."""
    rest = ""
    while len(rest) < MAX_CELL_LENGTH and (line := text.readline(MAX_LINE)):
        rest += line
        if line.count('"') % 2:
            break
    return rest


def _whole_characters(head: bytes) -> bytes:
    """The bytes up to an ASCII one, at a multiple of four for the sake of UTF-16 and UTF-32."""
    end = len(head)
    while end > 4 and not head[end - 2 : end].isascii():
        end -= 4
    return head[:end]
