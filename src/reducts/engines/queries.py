"""The few queries that a search puts to a table, written once for all engines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from reducts.engines.adapters import HASHES, Adapter, Frame, Polars

MOST_HASHES = 1 << 20  # of mixed blocks, to send back to the engine
_PURE = -1  # in place of a block's hash


@dataclass(frozen=True)
class Scanner:
    """Runs queries on one engine, and tells of every scan."""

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
class Blocks:
    """The partition by a hash of some columns, which is one number to shuffle and takes nulls as values.

    A collision can only make pure blocks look mixed, and the rows of mixed ones are then compared in full.
    """

    columns: Sequence[str]
    pure_rows: int
    mixed_rows: int | None  # None where the mixed blocks are too many to list
    mixed: pl.Series  # their hashes


@dataclass(frozen=True)
class Queries:
    """A frame of clean cells. Without decision columns, every distinct row must be told from the others."""

    scanner: Scanner
    frame: Frame
    attributes: Sequence[str]
    decision: Sequence[str]
    seed: int
    criterion: str = "positive"
    classes: Sequence[nw.Expr] = ()  # a test for each, where the criterion looks into mixed decisions
    scans: int = 1  # that it takes to produce the frame

    def on(self, rows: pl.DataFrame) -> Queries:
        """The same queries on rows that have been fetched."""
        return replace(self, scanner=Scanner(Polars()), frame=nw.from_native(rows.lazy()))

    def blocks(self, columns: Sequence[str]) -> Blocks:
        named = nw.when("mixed").then("block").otherwise(_PURE)
        sizes = self._by_hash(columns).with_columns(block=named).group_by("block").agg(nw.col("size").sum())
        found = self._run(sizes.sort("block").head(MOST_HASHES)).cast(pl.Int64)
        mixed = found.filter(pl.col("block") != _PURE)
        in_mixed = int(mixed["size"].sum())
        pure = int(found["size"].sum()) - in_mixed
        return Blocks(columns, pure, in_mixed if len(found) < MOST_HASHES else None, mixed["block"])

    def within(self, blocks: Blocks, most: int) -> Queries:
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
        """Labelled rows from the blocks that hold several labels: each label's first rows come first."""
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
