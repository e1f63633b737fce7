"""A large file as bytes, without the copy that would take a third as long as parsing it."""

import mmap
from pathlib import Path
from typing import Any

import numpy as np

_WORTH_MAPPING = 1 << 24


class Mapped(mmap.mmap):
    """A file in memory, with the methods of `bytes` that the readers use and a map lacks."""

    path: Path

    def isascii(self) -> bool:
        return bool(np.frombuffer(self, np.uint8).max() < 128)

    def count(self, byte: bytes, start: int = 0, end: int | None = None) -> int:
        return int(np.count_nonzero(np.frombuffer(self, np.uint8)[start:end] == byte[0]))


def contents(path: Path) -> Any:
    if path.stat().st_size < _WORTH_MAPPING:
        return path.read_bytes()
    with path.open("rb") as file:
        mapped = Mapped(file.fileno(), 0, access=mmap.ACCESS_READ)
    mapped.path = path.absolute()
    return mapped


def for_polars(data: Any) -> Any:
    return data.path if isinstance(data, Mapped) else data
