"""Which files a path means, and whether they fit in memory. A small file pays for no import here."""

import os
from contextlib import suppress
from glob import glob
from itertools import takewhile
from pathlib import Path

from reducts.schema.source import MAX_CELLS
from reducts.support.errors import InputError

_TEXT = (".csv", ".tsv", ".txt", ".data")
_BYTES_A_CHARACTER, _GZIP_RATIO = 5, 6  # while a text file is read
_COPIES, _BYTES_A_ROW = 3, 60  # while a Parquet file is read and searched


def expand(source: str) -> tuple[list[Path], Path]:
    """The Parquet or text files of a file, a folder or a pattern, and the folder that holds them."""
    path = Path(source).expanduser()
    if path.is_file():
        return [path] if _is_table(path) else [], path.parent
    if path.is_dir():
        root, found = path, list(path.rglob("*"))
    else:
        root = Path(*takewhile(lambda part: not set(part) & set("*?["), path.parts))
        if root == path:
            return [], root
        found = list(map(Path, glob(str(path), recursive=True)))  # noqa: PTH207
    # Writers leave files such as _SUCCESS and .part-0.crc beside the data.
    visible = (
        file for file in found if not any(p.startswith((".", "_")) for p in file.relative_to(root).parts)
    )
    if not (files := sorted(file for file in visible if file.is_file() and _is_table(file))):
        raise InputError(f"there is no Parquet or CSV file in {source!r}")
    return files, root


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_TEXT) or is_parquet(path)


def usable_memory() -> float:
    """In bytes: the machine's, or less where a container or `ulimit` says so."""
    if not hasattr(os, "sysconf"):
        return 8e9
    import resource

    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    for setting in "memory.max", "memory/memory.limit_in_bytes":
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", setting).read_text()))
    return min(limit for limit in limits if limit > 0)


def fits(files: list[Path], memory: float) -> bool:
    """Whether reading the files would take at most half of the memory, by estimate."""
    stored = sum(file.stat().st_size * (_GZIP_RATIO if file.suffix == ".gz" else 1) for file in files)
    if not is_parquet(files[0]):
        return stored * _BYTES_A_CHARACTER <= memory / 2 and stored <= MAX_CELLS
    import polars as pl

    try:
        scan = pl.scan_parquet(files, glob=False)
        rows, head = scan.select(pl.len()).collect().item(), scan.head(1000).collect()
    except pl.exceptions.PolarsError:
        return True  # Reading them will say what is wrong.
    needed = stored + rows * (_COPIES * head.estimated_size() / max(1, len(head)) + _BYTES_A_ROW)
    return needed <= memory / 2 and rows * head.width <= MAX_CELLS
