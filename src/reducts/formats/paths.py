"""From a path to bytes: which files it means, and their contents, unpacked and decoded."""

import io
import mmap
import os
import re
import sys
import weakref
import zipfile
from collections.abc import Iterator
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path, PurePath, PurePosixPath
from types import ModuleType
from typing import Any, BinaryIO
lazy import resource

import numpy as np
lazy import psutil
lazy from bs4 import UnicodeDammit

from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword, listed
from reducts.support.urls import is_database_url

PARQUET = b"PAR1\x15"

_TEXT = (".csv", ".tsv", ".txt", ".data")
_PAPER = re.compile(r"(readme|license|licence)(\.\w+)?|.*\.(names|md|pdf)", re.IGNORECASE)
_COMPRESSED = (".gz", ".zst", ".bz2", ".xz")

MAX_UNPACKED = 4 << 30
MAX_LINE = 1 << 24
ZIP = b"PK\x03\x04"

_COMPRESSIONS = frozendict(  # by how a file starts; pzstd puts a skippable frame first
    {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma, rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": zstd}
)
_DAMAGED = EOFError, OSError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstd.ZstdError
_PROBED = 32  # One part in so many of an archive is unpacked to judge its size.
_START = 8  # bytes that tell an archive
_WORTH_MAPPING = 1 << 24
_CONTROL = bytes([*range(9), *range(14, 27), *range(28, 32)])
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


def expand(source: str) -> tuple[list[Path], Path]:
    """The Parquet or text files of a file, a folder or a pattern, and the folder that holds them.

    As much of a path as exists is taken as it is written, so `data[1].csv` is no pattern.
    """
    found, root = _files_of(source)
    with reading(source):
        files = [file for file in found or () if _is_table(file)]
    if not files and found is not None and found != [Path(source).expanduser()]:
        raise InputError(f"there is no Parquet or CSV file in {source!r}")
    return files, root


def passed_over(source: str, read: list[Path]) -> tuple[Note, ...]:
    """A note on the files of a folder or a pattern that may hold rows, and are not among those `read`."""
    found, root = _files_of(source)
    others = [repr(str(file.relative_to(root))) for file in sorted(set(found or ()) - set(read))]
    sentence = f"Only Parquet or delimited text is read from a folder, which leaves out {listed(others)}."
    return (Note("parts", sentence),) if others else ()


def _files_of(source: str) -> tuple[list[Path] | None, Path]:
    """Those of any format, or None if the path neither exists nor is a pattern. Also their folder."""
    path = Path(source).expanduser()
    if not source or is_database_url(source):  # To pathlib, an empty path is the current folder.
        return None, path
    with reading(source):
        root = next((part for part in (path, *path.parents) if _exists(part)), path)
        if root == path and not path.is_dir():
            return [path] if path.is_file() else None, path.parent
        pattern = "**/*" if root == path else str(path.relative_to(root))
        if not set(pattern) & set("*?["):
            return None, path.parent
        found = map(Path, glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
        visible = [root / file for file in found if not is_beside_the_data(file)]
        return sorted(file for file in visible if file.is_file()), root


def _exists(path: Path) -> bool:
    with suppress(OSError):  # Windows refuses to look up a name with *.
        return path.exists()
    return False


def is_beside_the_data(path: PurePath) -> bool:
    """Whether this is a file such as _SUCCESS, .part-0.crc or README.txt."""
    hidden = any(part.startswith((".", "_")) and "=" not in part for part in path.parts)
    return hidden or _PAPER.fullmatch(path.name) is not None


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(PARQUET)) == PARQUET


def _is_table(path: Path) -> bool:
    name = path.stem if is_compressed(path) else path.name
    return name.lower().endswith(_TEXT) or is_parquet(path)


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Say which file a failure to read belongs to."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {str(name)!r}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def usable_memory() -> float:
    """In bytes: the machine's, or less where a container or `ulimit` says so."""
    limits = [psutil.virtual_memory().total]
    with suppress(ImportError):  # Windows has no such limits.
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for setting in "memory.max", "memory/memory.limit_in_bytes":
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", setting).read_text()))
    return min(limit for limit in limits if limit > 0)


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
    if path is None:
        return _unpacked(sys.stdin.buffer.read())
    size = path.stat().st_size
    if size < _WORTH_MAPPING or path.is_fifo():
        return _unpacked(path.read_bytes())
    if size > usable_memory():
        raise InputError(f"the file has {size / 1e9:.1f} GB, which is too much for this machine's memory")
    mapped: Any = Mapped.of(path)
    return _unpacked(mapped)


def _unpacked(data: bytes) -> bytes:
    if not (data[:4] == ZIP or _compression(data[:_START])):
        return data
    check_unpacked_size(io.BytesIO(data))
    whole = io.BytesIO()
    with unpacking(io.BytesIO(data)) as stream:
        while piece := stream.read(MAX_LINE):
            if not whole.tell() and len(piece) == MAX_LINE and not re.search(rb"[\r\n{]", piece):
                raise InputError(f"the first line is longer than the limit of {MAX_LINE >> 20} MiB")
            whole.write(piece)
            if whole.tell() > MAX_UNPACKED:
                raise _too_much(MAX_UNPACKED)
    return whole.getvalue()


def check_unpacked_size(file: BinaryIO) -> None:
    """Refuse an archive that holds too much, before it takes the memory.

    A zip file lists its size. That of any other is judged by unpacking a small share, and keeping nothing.
    """
    start, size = file.read(_START), 0
    if start.startswith(ZIP):
        with suppress(zipfile.BadZipFile):
            size = max((member.file_size for member in zipfile.ZipFile(file).infolist()), default=0)
    elif compression := _compression(start):
        share = file.seek(0, os.SEEK_END) // _PROBED
        file.seek(0)
        with suppress(*_DAMAGED), compression.open(io.BytesIO(file.read(share))) as stream:
            while size <= MAX_UNPACKED and (piece := stream.read1(1 << 20)):
                size += _PROBED * len(piece)
    if size > _WORTH_MAPPING and size > (limit := min(MAX_UNPACKED, usable_memory() / 2)):
        raise _too_much(limit)


def _too_much(limit: float) -> InputError:
    remedy = f"{keyword('engine', 'duckdb')} reads a table of any size"
    return InputError(f"the archive holds more than the limit of {limit / 2**30:.2g} GiB in memory; {remedy}")


@contextmanager
def unpacking(file: Any) -> Iterator[Any]:
    """What an archive holds, as a stream. Any other file, a workbook too, is its own stream."""
    start = file.read(_START)
    try:
        member = _only_member(zipfile.ZipFile(file)) if start.startswith(ZIP) else None
        if member is None:
            file.seek(0)
        yield member or (compression.open(file) if (compression := _compression(start)) else file)
    except _DAMAGED as error:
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
