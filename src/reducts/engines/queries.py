"""The few queries that a search puts to a table in any engine, and the working set that they fill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from reducts.engines.adapters import HASHES, Adapter, Frame, Polars
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Subset
from reducts.relations.working import WorkingSet, capacity

MOST_HASHES = 1 << 20  # the most mixed blocks whose hashes are fetched, and sent back to select their rows
_PURE = -1  # stands for the hash of every block with one decision, so that those are counted together


@dataclass(frozen=True)
class Scanner:
    """Runs queries on one engine, and calls `on_scan` for every pass over the table."""

    adapter: Adapter
    on_scan: Callable[[], None] = lambda: None

    def run(self, query: Frame, scans: int = 1) -> pl.DataFrame:
        for _ in range(scans):
            self.on_scan()
        return self.adapter.collect(query)

    def count(self, frame: Frame) -> int:
        return self.run(frame.select(nw.len())).item()

    def sample(self, frame: Frame, share: float, seed: int) -> pl.DataFrame:
        return self.run(frame if share >= 1 else self.adapter.sample(frame, share, seed))


@dataclass(frozen=True)
class HashPartition:
    """The partition by a hash of some columns, which is one number to shuffle and takes nulls as values.

    A collision can only make pure blocks look mixed, and the rows of mixed ones are then compared in full.
    """

    columns: Sequence[str]
    pure_rows: int
    mixed_rows: int | None  # None where the mixed blocks are too many to list
    mixed: pl.Series  # their hashes


@dataclass(frozen=True)
class Queries:
    """Queries on a frame of values. Without a decision, every distinct row must be told from the others."""

    scanner: Scanner
    frame: Frame
    attributes: Sequence[str]
    decision: Sequence[str]
    seed: int
    criterion: str = "positive"
    classes: Sequence[nw.Expr] = ()  # a test for each, where the criterion looks into mixed decisions
    scans: int = 1  # the passes over the table that producing `frame` takes

    def on(self, rows: pl.DataFrame) -> Queries:
        """The same queries on rows that have been fetched."""
        return replace(self, scanner=Scanner(Polars()), frame=nw.from_native(rows.lazy()))

    def blocks(self, columns: Sequence[str]) -> HashPartition:
        named = nw.when("mixed").then("block").otherwise(_PURE)
        sizes = self._by_hash(columns).with_columns(block=named).group_by("block").agg(nw.col("size").sum())
        found = self._run(sizes.sort("block").head(MOST_HASHES)).cast(pl.Int64)
        mixed = found.filter(pl.col("block") != _PURE)
        in_mixed = int(mixed["size"].sum())
        pure = int(found["size"].sum()) - in_mixed
        return HashPartition(columns, pure, in_mixed if len(found) < MOST_HASHES else None, mixed["block"])

    def within(self, blocks: HashPartition, most: int) -> Queries:
        """The queries on the mixed blocks alone, which are fetched if they hold at most so many rows."""
        hashed = self._with_hash(self.frame, "block", blocks.columns)
        if blocks.mixed_rows is None:
            mixed = self._by_hash(blocks.columns).filter("mixed").select("block")
            return replace(self, frame=hashed.join(mixed, on="block", how="semi").drop("block"), scans=2)
        listed = self.scanner.adapter.upload(self.frame, blocks.mixed.to_frame())
        rows = hashed.join(listed, on="block", how="semi").drop("block")
        return self.on(self._run(rows)) if blocks.mixed_rows <= most else replace(self, frame=rows)

    def undecided(self, columns: Sequence[str]) -> int:
        """The number of rows outside the positive region of the columns."""
        if self.decision:
            blocks = self._blocks(self.frame, columns)
        else:
            distinct = self._grouped(self.frame, self.attributes, size=nw.len())
            blocks = self._grouped(distinct, columns, size=nw.col("size").sum(), mixed=nw.len() > 1)
        return int(self._run(blocks.filter("mixed").select(nw.col("size").sum())).item() or 0)

    def labelled(self, share: float = 1) -> pl.DataFrame:
        """A share of the distinct rows. Drawn by content, each comes with all of its copies."""
        frame = self.frame
        if share < 1:
            frame = self._with_hash(frame, "row", self.attributes).filter(nw.col("row") < int(share * HASHES))
        return self._run(self._labelled(frame))

    def confused(self, columns: Sequence[str], most: int) -> pl.DataFrame:
        """At most `most` rows that the columns confuse, one for each label of a block before any second."""
        rows = self._with_hash(self._labelled(self.frame), "row", self.attributes)
        rows, block = self._with_hash(rows, "block", columns), ["block", *columns]
        same_label = [*block, *self._labels] if self.decision else ["block", *self.attributes]
        rows = rows.with_columns(turn=nw.col("row").cum_count().over(*same_label, order_by="row"))
        rows = rows.with_columns(labels=(nw.col("turn") == 1).cast(nw.Int32).sum().over(*block))
        rows = rows.filter(nw.col("labels") > 1).sort("turn", "block", "row").head(most)
        return self._run(rows.drop("turn", "block", "row", "labels"))

    def classes_found(self, most: int) -> pl.DataFrame:
        """Each decision with the `size` of its class."""
        sizes = self._grouped(self.frame, self.decision, size=nw.len())
        return self._run(sizes.head(most)).sort(self.decision)

    def undecided_by_class(self, columns: Sequence[str]) -> pl.DataFrame:
        """Each decision with its rows that are `undecided` by the columns, where there are any."""
        parts = self._grouped(self.frame, [*columns, *self.decision], size=nw.len())
        # The hash gives the window a key even where there are no columns.
        parts = self._with_hash(parts, "block", columns)
        mixed = parts.with_columns(classes=nw.len().over("block", *columns)).filter(nw.col("classes") > 1)
        return self._run(self._grouped(mixed, self.decision, undecided=nw.col("size").sum()))

    def distinct_rows(self) -> int:
        return self.scanner.count(self._grouped(self.frame, self.attributes, size=nw.len()))

    @property
    def _labels(self) -> dict[str, nw.Expr]:
        """What all copies of a row say of its decision. Two rows must be told apart if any of it differs."""
        labels: list[nw.Expr]
        if self.criterion == "positive":
            labels = [nw.when(~self._varies).then(nw.col(name).min()) for name in self.decision]
        elif self.criterion == "generalized":
            labels = [test.cast(nw.Int32).max() for test in self.classes]
        else:  # Unequal shares are unequal floats unless a row has some 10^8 copies.
            labels = [test.cast(nw.Int64).sum() / nw.len() for test in self.classes]
        return {f"label{number}": label for number, label in enumerate(labels)}

    @property
    def _varies(self) -> nw.Expr:
        differs = (nw.col(name).min() != nw.col(name).max() for name in self.decision)
        return nw.any_horizontal(differs, ignore_nulls=False) if self.decision else nw.len() > 1

    def _labelled(self, frame: Frame) -> Frame:
        if not self.decision:
            return frame.select(self.attributes).unique()
        return self._grouped(frame, self.attributes, **self._labels)

    def _by_hash(self, columns: Sequence[str]) -> Frame:
        return self._blocks(self._with_hash(self.frame, "block", columns), ["block"])

    def _blocks(self, frame: Frame, columns: Sequence[str]) -> Frame:
        return self._grouped(frame, columns, size=nw.len(), mixed=self._varies)

    @staticmethod
    def _grouped(frame: Frame, columns: Sequence[str], **aggregates: nw.Expr) -> Frame:
        return frame.group_by(columns).agg(**aggregates) if columns else frame.select(**aggregates)

    def _with_hash(self, frame: Frame, name: str, columns: Sequence[str]) -> Frame:
        return self.scanner.adapter.with_hash(frame, name, columns, self.seed)

    def _run(self, query: Frame) -> pl.DataFrame:
        return self.scanner.run(query, self.scans)


class RemoteRows(WorkingSet):
    """A working set of the rows in an engine. It starts from `sample`, a random `share` of them."""

    _blocks: HashPartition  # under the first subset that had mixed ones; they hold all contradicted rows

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
