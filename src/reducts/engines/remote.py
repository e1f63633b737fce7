"""A working set of a table that an engine holds."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from reducts.engines.adapters import Frame
from reducts.engines.queries import Blocks, Queries
from reducts.relations.relation import Subset
from reducts.relations.rows import Rows
from reducts.relations.working import WorkingSet, capacity


class RemoteRows(WorkingSet):
    """`sample` is a share of the rows of `queries`, drawn at random."""

    _blocks: Blocks  # under the first subset that had mixed ones; they hold all contradicted rows

    def __init__(self, queries: Queries, sample: pl.DataFrame, share: float) -> None:
        super().__init__(len(queries.attributes))
        self._queries, self._share = queries, share
        self._total: int | None = None
        self._parts = [queries.on(sample).labelled()]
        self._encode()
        if share >= 1:
            self._inspect(np.ones(self.width, np.bool_))
            self._settled.append(np.zeros(self.width, np.bool_))

    @property
    def total(self) -> int:  # type: ignore[override]
        if self._total is None:
            self._total = self._queries.scanner.count(self._queries.frame)
        return self._total

    def positive(self, subset: Subset) -> int:
        if self._is_settled(subset) and self.held.is_valid(subset):
            return self.full_positive
        return self.total - self._queries.undecided(self._columns(subset))

    def by_class(self, subset: Subset, most: int) -> pl.DataFrame:
        """Each decision with its `size` and its `undecided` rows; none if there are more than `most`."""
        queries = self._queries
        classes = queries.classes_found(most + 1)
        if len(classes) > most:
            return classes.clear().with_columns(undecided=0)
        if self._contradicted and self._is_settled(subset) and self.held.is_valid(subset):
            mixed = queries.within(self._blocks, capacity(self.width))
            undecided = mixed.undecided_by_class(queries.attributes)
        else:
            undecided = queries.undecided_by_class(self._columns(subset))
        joined = classes.join(undecided, on=queries.decision, how="left", maintain_order="left")
        return joined.with_columns(pl.col("size", "undecided").cast(pl.Int64).fill_null(0))

    def regained(self, frame: Frame, finer: list[str]) -> int:
        """How many more rows some finer columns decide. `frame` holds those and the usual ones."""
        if not self._queries.decision:
            return replace(self._queries, frame=frame, attributes=finer).undecided(self._queries.attributes)
        if not self._contradicted:
            return 0
        mixed = replace(self._queries, frame=frame).within(self._blocks, 0)
        return self._contradicted - mixed.undecided(finer)

    def cells(self, row: int) -> tuple[Any, ...]:
        """The attributes of a held row."""
        return self._parts[0].select(self._queries.attributes).row(self._order[row])

    def _columns(self, subset: Subset) -> list[str]:
        return list(compress(self._queries.attributes, subset))

    def _fetch(self, subset: Subset) -> bool:
        queries, columns, room = self._queries, self._columns(subset), capacity(self.width)
        blocks = queries.blocks(columns)
        if blocks.mixed_rows is not None:
            self._total = blocks.pure_rows + blocks.mixed_rows
        if blocks.mixed.is_empty():
            self._contradicted = 0
            return True
        mixed, relabel = queries.within(blocks, room), False
        if self._contradicted is None:
            self._blocks = blocks
            self._contradicted = mixed.undecided(queries.attributes) if queries.decision else 0
            if relabel := self._contradicted > 0 and self._share < 1:
                self._parts = [self._drawn_by_content()]
        if len(confused := mixed.confused(columns, self.most_fetched)) or relabel:
            self._parts.append(confused)
            self._encode()
        return len(confused) < self.most_fetched

    def _drawn_by_content(self) -> pl.DataFrame:
        """A working set whose rows come with all their copies, and so with the whole table's labels."""
        # The table has at most about `size / share` distinct rows, so these fit.
        share = self._share * capacity(self.width) / self.size
        while (rows := self._queries.labelled(share)).is_empty():
            share *= 2
        return rows

    def _encode(self) -> None:
        frame, attributes = pl.concat(self._parts, how="vertical_relaxed"), self._queries.attributes
        self._parts = [frame]
        codes = pl.DataFrame([_numbered(frame[name]) for name in attributes])
        labels = frame.drop(attributes) if self._queries.decision else codes
        numbers = labels.select(label=pl.struct(pl.all()).rank("dense")).to_series()
        # Engines return rows in any order. This one depends on the seed alone.
        self._order = codes.with_columns(numbers).hash_rows(self._queries.seed).arg_sort()
        ordered = codes[self._order].to_numpy(order="c")
        self._hold(Rows(ordered, numbers[self._order].to_numpy().astype(np.int32)))


def _numbered(cells: pl.Series) -> pl.Series:
    """Codes that are equal exactly where the engine's values are, with no second reading of text."""
    if cells.dtype.is_integer() and not cells.has_nulls() and cells.is_between(0, 127).all():
        return cells.cast(pl.UInt8)
    values = cells.unique().sort()
    dtype = pl.UInt8 if len(values) <= 1 << 8 else pl.UInt16 if len(values) <= 1 << 16 else pl.UInt32
    return cells.replace_strict(values, pl.int_range(len(values), eager=True), return_dtype=dtype)
