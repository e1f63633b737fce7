"""Cells as they were found, before a decision is chosen or anything is encoded."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.support.errors import InputError

MAX_COLUMNS = 200_000
MAX_ROWS = 2**31 - 1
MAX_CELLS = 2**32
MAX_CELL_LENGTH = 131_072  # also the limit of the csv module


@dataclass(frozen=True, eq=False)
class Labels:
    """Cells of any type, as indexes into a list of the distinct ones."""

    ids: NDArray[Any]  # rows by columns
    distinct: Sequence[Any]

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def of(cls, cells: Iterable[Any], width: int = 1) -> "Labels":
        """From the cells of one row after another."""
        numbering: dict[Any, int] = defaultdict(count().__next__)
        try:
            ids = np.fromiter(map(numbering.__getitem__, cells), np.int32)
        except TypeError as error:
            raise InputError(f"a cell must hold a single value ({error})") from error
        return cls(ids.reshape(-1, width), list(numbering))


Block = tuple[Sequence[int], NDArray[Any] | Labels]  # positions, and their cells; arrays hold no text


@dataclass(eq=False)
class Source:
    """Named columns, held in blocks of one type each."""

    names: Sequence[str]
    blocks: list[Block]
    declared: dict[int, str] = field(default_factory=dict)  # position -> nominal, numeric, index or meta
    targets: Sequence[int] = ()  # as the file declares them
    notes: tuple[str, ...] = ()
    decimal: str | None = None  # the decimal mark, where it is known
    named: bool = True  # whether the names are the input's own
    frame: Any = None  # the Polars frame that the blocks came from, if it has the original values

    @property
    def height(self) -> int:
        return len(self.blocks[0][1]) if self.blocks else 0

    def only(self, rows: NDArray[np.intp]) -> "Source":
        blocks: list[Block] = [
            (positions, replace(cells, ids=cells.ids[rows]) if isinstance(cells, Labels) else cells[rows])
            for positions, cells in self.blocks
        ]
        return replace(self, blocks=blocks, frame=None)


def check_size(rows: int, columns: int) -> None:
    for size, limit, noun in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise InputError(f"the table has {size:,} {noun}; the limit is {limit:,}")


def distinct_names(found: Iterable[Any]) -> list[str]:
    """Trimmed names, with `x3` for an empty fourth one and `a_2` for a second `a`."""
    names = [str(name).strip() or f"x{i}" for i, name in enumerate(found)]
    taken = set(names)
    if len(taken) < len(names):
        seen: Counter[str] = Counter()
        for i, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                while f"{name}_{seen[name]}" in taken:
                    seen[name] += 1
                names[i] = f"{name}_{seen[name]}"
                taken.add(names[i])
    return names
