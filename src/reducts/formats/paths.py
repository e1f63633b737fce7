"""Which files a path means, and whether they fit in memory. A small file pays for no import here."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path, PurePath
lazy import resource

lazy import polars as pl
lazy import psutil

from reducts.schema.source import MAX_CELLS
from reducts.support.errors import InputError
from reducts.support.notes import Note
from reducts.support.words import listed
lazy from reducts.formats.columnar import scan_parquet, typed_file

PARQUET = b"PAR1\x15"

_TEXT = (".csv", ".tsv", ".txt", ".data")
_PAPER = re.compile(r"(readme|license|licence)(\.\w+)?|.*\.(names|md|pdf)", re.IGNORECASE)
_COMPRESSED = (".gz", ".zst", ".bz2", ".xz")
_BYTES_A_CHARACTER, _COMPRESSION_RATIO = 5, 6  # while a text file is read
_COPIES, _BYTES_A_ROW = 3, 60  # while a Parquet file is read and searched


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
    if not source:  # To pathlib, that is the current folder.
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
    name = path.stem if _is_compressed(path) else path.name
    return name.lower().endswith(_TEXT) or is_parquet(path)


def _is_compressed(path: Path) -> bool:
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


def fits(files: list[Path], memory: float) -> bool:
    """Whether reading the files would take at most half of the memory, by estimate."""
    stored = sum(file.stat().st_size * (_COMPRESSION_RATIO if _is_compressed(file) else 1) for file in files)
    if not is_parquet(files[0]):
        return stored * _BYTES_A_CHARACTER <= memory / 2 and stored <= MAX_CELLS
    try:
        with typed_file("Parquet"):
            rows = sum(scan_parquet(file).select(pl.len()).collect().item() for file in files)
            head = scan_parquet(files[0]).head(1000).collect()
    except InputError:
        return True  # Reading them will say what is wrong, and where.
    needed = stored + rows * (_COPIES * head.estimated_size() / max(1, len(head)) + _BYTES_A_ROW)
    return needed <= memory / 2 and rows * head.width <= MAX_CELLS
