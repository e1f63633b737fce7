"""Cells as they were found, before a decision is chosen or anything is encoded."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from reducts.schema.genotypes import Locus
from reducts.support.errors import InputError

type PolarsFrame = pl.DataFrame  # An alias, so that the dataclass below does not import Polars.

MAX_COLUMNS = 200_000
MAX_ROWS = 2**31 - 1
MAX_CELLS = 2**32
MAX_CELL_LENGTH = 131_072  # also the limit of the csv module
MAX_MOSTLY_EMPTY = 10_000_000  # cells of a sheet or of JSON records, if hardly any is filled
_CELLS_TO_A_FILLED = 50


@dataclass(frozen=True, eq=False)
class Factorized:
    """Cells of any type, as indexes into a list of the distinct ones."""

    ids: NDArray[Any]  # rows by columns
    distinct: Sequence[Any]

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def of(cls, cells: Iterable[Any], width: int = 1) -> Factorized:
        """From the cells of one row after another."""
        numbering: dict[Any, int] = defaultdict(count().__next__)
        try:
            ids = np.fromiter(map(numbering.__getitem__, cells), np.int32)
        except TypeError as error:
            raise InputError(f"a cell must hold a single value ({error})") from error
        return cls(ids.reshape(-1, width), list(numbering))


type Cells = NDArray[Any] | Factorized  # rows by columns; arrays hold no text
type Block = tuple[Sequence[int], Cells]  # positions, and their cells


@dataclass(eq=False)
class Source:
    """Named columns, held in blocks of one type each.

    Blocks may have lost a spelling (1.10) or a type (Int16). `reread` or `frame` then has the original cells.
    """

    names: Sequence[str]
    blocks: list[Block]
    declared: dict[int, str] = field(default_factory=dict)  # position -> nominal, numeric, index or meta
    targets: Sequence[int] = ()  # as the file declares them
    notes: tuple[str, ...] = ()
    decimal: str | None = None  # the decimal mark, where it is known
    named: bool = True  # whether the names are the input's own
    frame: PolarsFrame | None = (
        None  # the Polars frame that the blocks came from, if it has the original values
    )
    exact: frozenset[int] = frozenset()  # positions whose missing cells are None already, so `?` is a value
    missing: str | None = None  # "wildcard" if the format means a missing cell to match anything
    markers: Mapping[str, Locus] = frozendict()  # of a file of genotypes: all columns after the first
    reread: Callable[[Sequence[int]], list[Block]] | None = None  # the text of columns parsed as numbers
    path: Path | None = None  # the file, folder or pattern that was read, which no output may replace

    @property
    def height(self) -> int:
        return len(self.blocks[0][1]) if self.blocks else 0

    def only(self, rows: NDArray[np.intp]) -> Source:
        blocks: list[Block] = [
            (positions, replace(cells, ids=cells.ids[rows]) if isinstance(cells, Factorized) else cells[rows])
            for positions, cells in self.blocks
        ]
        return replace(self, blocks=blocks, frame=None, reread=None)

    def as_written(self, positions: Iterable[int]) -> Source:
        """The source with text in place of numbers in these columns, so that 1.10 is not 1.1."""
        parsed = {p for held, cells in self.blocks if not isinstance(cells, Factorized) for p in held}
        wanted = parsed.intersection(positions)
        if self.reread is None or not wanted:
            return self
        return replace(self, blocks=[*without(self.blocks, wanted), *self.reread(sorted(wanted))])

    def verbatim(self, positions: Sequence[int] | None = None) -> Source:
        """The source with the original text of these columns, by default all. Others may be left out."""
        if self.reread is None:
            return self
        wanted = range(len(self.names)) if positions is None else positions
        return replace(self, blocks=self.reread(wanted), reread=None)

    def for_writing(self) -> Source:
        """With only what writing the original cells needs, so that keeping it costs little memory."""
        return self if self.frame is None and self.reread is None else replace(self, blocks=[])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.verbatim())  # `reread` may hold an open file.


def without(blocks: list[Block], unwanted: set[int]) -> list[Block]:
    """The blocks but for the columns at some positions. The others keep theirs."""
    rest: list[Block] = []
    for positions, cells in blocks:
        kept = [j for j, position in enumerate(positions) if position not in unwanted]
        if len(kept) == len(positions):
            rest.append((positions, cells))
        elif kept:
            fewer = (
                replace(cells, ids=cells.ids[:, kept]) if isinstance(cells, Factorized) else cells[:, kept]
            )
            rest.append(([positions[j] for j in kept], fewer))
    return rest


def check_size(rows: int, columns: int) -> None:
    for size, limit, noun in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise InputError(f"the table has {size:,} {noun}; the limit is {limit:,}")


def check_filled(rows: int, columns: int, filled: int, remedy: str) -> None:
    """Refuse a small file that spans a vast table, since an empty cell takes memory too."""
    if rows * columns > max(MAX_MOSTLY_EMPTY, _CELLS_TO_A_FILLED * filled):
        size = f"{rows:,} rows and {columns:,} columns with only {filled:,} cells filled"
        raise InputError(f"{size} are past the limit for a table so empty; {remedy}")
    check_size(rows, columns)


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
