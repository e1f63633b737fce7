"""A delimited file of any size, as one frame of text after another."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from reducts.formats.paths import MAX_LINE, as_utf8, decoding, reading, unpacking
from reducts.formats.readers import DELIMITED, binary_format, text_format
from reducts.formats.text.delimited import text_frame
from reducts.formats.text.dialect import (
    Dialect,
    OpenQuote,
    find_dialect,
    mark_in_use,
    rows_in,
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
_SHORTEST_PIECE = 1 << 16  # characters: more than the dialect's sample, or a footer


class TextFile:
    """A file to stream. Its dialect is known at once, and its notes and decimal mark after `frames`."""

    def __init__(self, path: Path, options: Reading, like: TextFile | None = None) -> None:
        """The dialect of the file `like` is reused, if the two begin with the same header."""
        self.path = path
        with reading(path), path.open("rb") as file, unpacking(file) as stream:
            head = stream.read(MAX_LINE)
            if len(head) == MAX_LINE:
                head = _whole_characters(head)
            if not (found := binary_format(head, options)):
                head, self._encoding, notes = as_utf8(head, options.encoding)
                found = text_format(head, options)
            if found is not DELIMITED:
                raise InputError(f"{found.name} can only be read as a single file, in memory")
            if like and like._shares_dialect_with(head):
                self.dialect: Dialect = like.dialect
            else:
                head, self.dialect = find_dialect(head, options)
        self._top: bytes = head[: self.dialect.start]
        self.notes: set[Note] = set(notes)
        self.decimal = options.decimal

    def _shares_dialect_with(self, head: bytes) -> bool:
        layout = self.dialect.layout
        knows_decimal = layout.decimal or self.dialect.separator == ","
        return (
            bool(layout.header and knows_decimal) and self._top.endswith(b"\n") and head.startswith(self._top)
        )

    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows of data in order, with columns that are named by their numbers."""
        with reading(self.path):
            dialect, held, done = self.dialect, b"", 0
            for number, (piece, is_last) in enumerate(self._pieces()):
                data = self._tidied(held + piece, number)
                if is_last:
                    data, footer = without_footer(data, dialect, self._rows_of(done))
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
                    done = number + 1

    def _tidied(self, piece: bytes, number: int) -> bytes:
        data = with_line_feeds(piece)
        return tidied(data if number else without_declaration(data)[0], self.dialect.separator)

    def _rows_of(self, pieces: int) -> Iterator[list[str]]:
        """The rows of the first pieces once more."""
        for number, (piece, _) in enumerate(islice(self._pieces(), pieces)):
            start = 0 if number else self.dialect.start
            yield from rows_in(self._tidied(piece, number), self.dialect.separator, start)

    def _pieces(self) -> Iterator[tuple[bytes, bool]]:
        """Whole lines in UTF-8, and whether they are the last."""
        with (
            self.path.open("rb") as file,
            unpacking(file) as stream,
            decoding(self._encoding),
            io.TextIOWrapper(stream, self._encoding, newline="") as text,
        ):
            following = text.read(_SHORTEST_PIECE).removeprefix("\ufeff")
            while following:
                piece = following + text.read(_PIECE) + text.readline(MAX_LINE)
                piece += _rest_of_cell(text) if piece.count('"') % 2 else ""
                following = text.read(_SHORTEST_PIECE)
                if len(following) < _SHORTEST_PIECE:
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
