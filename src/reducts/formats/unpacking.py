"""From a file to its bytes: mapped if large, out of its archive, and as UTF-8 if it is text."""

import io
import mmap
import os
import re
import sys
import weakref
import zipfile
from collections.abc import Iterator
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

import numpy as np
lazy from bs4 import UnicodeDammit

from reducts.formats.paths import is_beside_the_data, usable_memory
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.support.words import listed

MAX_UNPACKED = 4 << 30
MAX_LINE = 1 << 24
ZIP = b"PK\x03\x04"

_COMPRESSIONS = frozendict(  # by how a file starts; pzstd puts a skippable frame first
    {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma, rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": zstd}
)
_START = 8  # bytes that tell an archive
_WORTH_MAPPING = 1 << 24
_CONTROL = bytes([*range(9), *range(14, 27), *range(28, 32)])
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


class Mapped(mmap.mmap):
    """A file in memory without a copy, which would add a fifth to the time of reading it."""

    file: io.FileIO  # Polars maps it too. It stays open, so renaming or deleting it does no harm.
    stamp: tuple[int, int]

    @classmethod
    def of(cls, path: Path) -> Mapped:
        file = io.FileIO(path)
        mapped = cls(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.file, mapped.stamp = file, _stamp(file)
        weakref.finalize(mapped, file.close)
        return mapped

    def isascii(self) -> bool:
        return bool(np.frombuffer(self, np.uint8).max() < 128)


def _stamp(file: io.FileIO) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns


def check_unchanged(data: bytes | Mapped) -> None:
    """A mapping shows whatever has been written to its file since, and faults beyond the file's new end."""
    if isinstance(data, Mapped) and _stamp(data.file) != data.stamp:
        raise InputError(f"{str(data.file.name)!r} has changed since it was read; read it again")


def for_polars(data: bytes | Mapped) -> bytes | io.FileIO:
    return data.file if isinstance(data, Mapped) else data


def contents(path: Path | None) -> Any:
    """The unpacked bytes of a file, or of standard input for None."""
    if path is None or path.is_fifo():
        return _unpacked(_read_once(path or sys.stdin))
    size = path.stat().st_size
    if size < _WORTH_MAPPING:
        return _unpacked(path.read_bytes())
    if size > usable_memory():
        raise InputError(f"the file has {size / 1e9:.1f} GB, which is too much for this machine's memory")
    mapped: Any = Mapped.of(path)
    return _unpacked(mapped)


@lru_cache(maxsize=1)
def _read_once(pipe: Any) -> bytes:
    """A pipe cannot be read again, and writing the reduced table needs the original cells."""
    return pipe.read_bytes() if isinstance(pipe, Path) else pipe.buffer.read()


def _unpacked(data: bytes) -> bytes:
    if not (data[:4] == ZIP or _compression(data[:_START])):
        return data
    whole = io.BytesIO()
    with unpacking(io.BytesIO(data)) as stream:
        while piece := stream.read(MAX_LINE):
            if not whole.tell() and len(piece) == MAX_LINE and not re.search(rb"[\r\n{]", piece):
                raise InputError(f"the first line is longer than the limit of {MAX_LINE >> 20} MiB")
            whole.write(piece)
            if whole.tell() > MAX_UNPACKED:
                raise InputError(f"the archive holds more than the limit of {MAX_UNPACKED >> 30} GiB")
    return whole.getvalue()


@contextmanager
def unpacking(file: Any) -> Iterator[Any]:
    """What an archive holds, as a stream. Any other file, a workbook too, is its own stream."""
    start = file.read(_START)
    try:
        member = _only_member(zipfile.ZipFile(file)) if start.startswith(ZIP) else None
        if member is None:
            file.seek(0)
        yield member or (compression.open(file) if (compression := _compression(start)) else file)
    except (EOFError, OSError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if isinstance(error, OSError) and error.errno:  # From the disk: gzip and bz2 give no number.
            raise
        raise InputError("the archive is damaged or cut short") from error


def _compression(start: bytes) -> ModuleType | None:
    return next((module for mark, module in _COMPRESSIONS.items() if re.match(mark, start)), None)


def _only_member(archive: zipfile.ZipFile) -> Any:
    """The table in an archive, apart from any papers that describe it; None for a workbook."""
    if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
        return None
    paths = [PurePosixPath(member.filename) for member in archive.infolist() if not member.is_dir()]
    tables = [str(path) for path in paths if len(paths) == 1 or not is_beside_the_data(path)]
    if len(tables) != 1:
        raise InputError(f"the archive must hold one table, not {listed(tables) or 'nothing'}; unpack it")
    try:
        return archive.open(tables[0])
    except (RuntimeError, NotImplementedError) as error:
        raise InputError("the archive has a password or a rare compression; unpack it") from error


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str, tuple[Note, ...]]:
    """The text as Polars reads it, the encoding that it had, and a note if that was a guess."""
    notes: tuple[Note, ...] = ()
    if encoding:
        with decoding(encoding):
            data = data[:].decode(encoding).removeprefix("\ufeff").encode()
    elif not data.isascii():
        # A byte-order mark, then these in order: statistical detectors misjudge short tables.
        guess = UnicodeDammit(data[:], user_encodings=["utf-8", "cp1252", "latin-1"])
        data, encoding = (guess.unicode_markup or "").encode(), guess.original_encoding
        if encoding in ("cp1252", "latin-1"):
            remedy = f"{keyword('encoding')} names another code page"
            notes = (Note("encoding", f"The file is not UTF-8, so Windows-1252 was assumed ({remedy})."),)
    head = data[:65536]
    if len(head) - len(head.translate(None, _CONTROL)) > 1 + len(head) // 50:
        raise InputError(f"this is a binary file, not a table, or else text that needs {keyword('encoding')}")
    return data, encoding or "utf-8", notes


@contextmanager
def decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"the text is not all in {encoding}; name its {keyword('encoding')}") from error
