"""A sample of a table in an engine, from which its columns are read as they would be in memory.

One late text can change how a whole column is read, as 007 does among numbers. So the sample also gets a row
for each text that it lacks.
"""

from collections.abc import Callable, Iterable, Sequence

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.discretize.supported.placing import Nearby, Window
from reducts.engines.adapters import Frame, Polars
from reducts.engines.cells import ColumnReader, holds_text, read
from reducts.engines.queries import Scanner
from reducts.relations.working import MOST_CELLS, capacity
from reducts.schema.table import Column, DecisionTable
from reducts.support.errors import InputError
from reducts.support.notes import keyword

MOST_TEXTS = 2_000_000  # the most distinct texts that the engine may return, of all columns together
MOST_ADDED = 10_000  # texts of one column that get a row in the sample
VARIOUS = 1000  # With more distinct texts in the sample, a column's plain ones are not listed.


class EngineSample:
    """Rows drawn from an engine, the `table` that they make, and how to read all other rows alike.

    `frame` has `height` rows in the engine, and `rows` are about this `share` of them.
    """

    binned: Binned

    def __init__(
        self, scanner: Scanner, frame: Frame, load: Callable[[pl.DataFrame], Binned], seed: int
    ) -> None:
        self.height, self.seed = scanner.count(frame), seed
        self.share = min(1, capacity(len(frame.collect_schema())) / max(1, self.height))
        self.rows = scanner.sample(frame, self.share, seed)
        if self.share == 1:
            scanner, frame = Scanner(Polars()), nw.from_native(self.rows.lazy())
        self.scanner, self.frame = scanner, frame
        self._texts: dict[str, pl.Series] = {}  # those that the engine has returned
        self._asked: set[tuple[str, str | None]] = set()  # columns, with the plain texts that were left out
        self._sought: dict[str, pl.Series] = {}  # the texts for which rows were last asked
        while True:
            self.binned = load(self.rows)
            self._inputs = dict(zip(self.table.header, self.rows.columns, strict=True))
            self._seen = {cells.name: _distinct(cells) for cells in self.rows if holds_text(cells.dtype)}
            self._make_readers()
            if self.share == 1:
                break
            if self._fetch_texts():
                self._make_readers()
            if (more := self._rows_with_new_texts()).is_empty():
                break
            self.rows = pl.concat([self.rows, more], how="vertical_relaxed")

    @property
    def table(self) -> DecisionTable:
        return self.binned.table

    def _labelled(self) -> pl.DataFrame:
        """The rows of `table`, as the engine gave them."""
        return self.rows[self.table.row_numbers] if self.table.unlabelled else self.rows

    def names(self, columns: Iterable[Column]) -> list[str]:
        """What these columns are called in the frame that `clean` gives."""
        return [self._inputs[column.name] + "_bin" * (column.cuts is not None) for column in columns]

    @property
    def targets(self) -> list[Column]:
        return [column for _, column in self.table.outcomes]

    def clean(self, *, here: bool = False, ignored: Sequence[Column] = ()) -> Frame:
        """The rows that have a decision, with values and bins. With `here`, only those of the sample."""
        adapter = Polars() if here else self.scanner.adapter
        frame = nw.from_native(self._labelled().lazy()) if here else self.frame
        readers = [*self.readers.values(), *(self._reader(column, may_cast=False) for column in ignored)]
        frame = read(adapter, frame.select(reader.name for reader in readers), readers)
        if cut := [column for column in (*self.binned.columns, *self.targets) if column.cuts is not None]:
            bounds = [self.readers[column.name].bounds(column.cuts or ()) for column in cut]
            frame = adapter.with_bins(frame, dict(zip(self.names(cut), bounds, strict=True)))
        return frame.drop_nulls(self.names(self.targets)) if self.targets else frame

    def _make_readers(self) -> None:
        self._cut = set(self.binned.bins)
        columns = [*self.table.columns, *self.targets]
        self.readers = {column.name: self._reader(column) for column in columns}

    def _reader(self, column: Column, may_cast: bool = True) -> ColumnReader:
        cells, texts, is_various = self.rows[self._inputs[column.name]], pl.Series(dtype=pl.String), False
        if holds_text(cells.dtype):
            texts = self._seen[cells.name]
            is_various = may_cast and len(texts) > VARIOUS
            texts = pl.concat([texts, self._texts.get(cells.name, texts.clear())])
        is_cut = may_cast and column.name in self._cut
        return ColumnReader(cells.name, cells.dtype, column, texts, is_cut, is_various)

    def _fetch_texts(self) -> bool:
        """Get the texts that are not plain, unless they are here. Says whether any column was asked for."""
        wanted = [
            reader
            for reader in self.readers.values()
            if holds_text(reader.dtype)
            and self._asked.isdisjoint({(reader.name, reader.plain), (reader.name, None)})
        ]
        if not wanted:
            return False
        frame = self.frame.select(nw.col(reader.name).cast(nw.String) for reader in wanted)
        if plain := {reader.name: reader.plain for reader in wanted if reader.plain}:
            frame = frame.with_columns(
                nw.when(~nw.col(name).str.contains(pattern)).then(name).alias(name)
                for name, pattern in plain.items()
            )
        found = self.scanner.run(self.scanner.adapter.distinct(frame).head(MOST_TEXTS + 1))
        if len(found) > MOST_TEXTS:
            name = found["column"].mode().item(0)
            raise _too_various(next(r.column for r in wanted if r.name == name), "different texts to read")
        for (name,), part in found.group_by("column"):
            self._texts[name] = pl.concat([part["text"], self._texts.get(name, part["text"].clear())])
        self._asked |= {(reader.name, reader.plain) for reader in wanted}
        return True

    def _rows_with_new_texts(self) -> pl.DataFrame:
        """A row for each text that the sample lacks: first of decisions, then of rows that have one."""
        deciding, labelled = [self.readers[column.name] for column in self.targets], self._labelled()
        if wanted := self._new_texts(deciding, self.rows):
            return self._rows_with(wanted, self.frame)
        wanted = self._new_texts([r for r in self.readers.values() if r not in deciding], labelled)
        if not wanted:
            return self.rows.clear()
        names = [reader.name for reader in deciding]
        frame = self.frame
        if names:
            frame = frame.with_columns(**{f"{name}_cell": nw.col(name) for name in names})
            frame = read(self.scanner.adapter, frame, deciding).drop_nulls(names)
            frame = frame.with_columns(**{name: nw.col(f"{name}_cell") for name in names})
        return self._rows_with(wanted, frame)

    def _new_texts(self, readers: Iterable[ColumnReader], rows: pl.DataFrame) -> dict[str, pl.Series]:
        """The texts that `rows` lack, by column. Of very many, only the unreadable ones are given."""
        found = {}
        for reader in (reader for reader in readers if reader.name in self._texts):
            listed = reader.listed.filter(reader.listed.is_in(self._texts[reader.name].implode()))
            seen = self._seen[reader.name] if rows is self.rows else _distinct(rows[reader.name])
            new = listed.filter(~listed.is_in(seen.implode()))
            if len(new) > MOST_ADDED:
                new = new.filter(new.is_in(reader.listed.filter(reader.cells.unreadable).implode()))
            if len(new) > MOST_ADDED:
                raise _too_various(
                    reader.column, f"texts, such as {new[0]!r}, that are no {reader.column.kind}s"
                )
            if len(new) and not new.equals(self._sought.get(reader.name, new.clear())):
                found[reader.name] = self._sought[reader.name] = new
        return found

    def _rows_with(self, texts: dict[str, pl.Series], frame: Frame) -> pl.DataFrame:
        adapter, marks = self.scanner.adapter, [f"{name}_new" for name in texts]
        for (name, wanted), mark in zip(texts.items(), marks, strict=True):
            listed = adapter.upload(self.frame, pl.DataFrame({"text": wanted, mark: wanted}))
            frame = frame.with_columns(text=nw.col(name).cast(nw.String))
            frame = frame.join(listed, on="text", how="left").drop("text")
        frame = frame.filter(nw.any_horizontal(~nw.col(marks).is_null(), ignore_nulls=True))
        # Ordered by their cells, so that every run takes the same rows.
        frame = adapter.with_hash(frame, "row", [reader.name for reader in self.readers.values()], self.seed)
        frame = frame.unique(marks, keep="first", order_by=["row"]).sort("row")
        return self.scanner.run(frame.head(MOST_ADDED * len(texts)).select(self.rows.columns))


def _distinct(cells: pl.Series) -> pl.Series:
    return cells.unique().drop_nulls().cast(pl.String)


def _too_various(column: Column, what: str) -> InputError:
    return InputError(
        f"column {column.name!r} has too many {what} on an engine; "
        f"give it a type, or leave it out with {keyword('ignore')}"
    )


def rows_within(sample: EngineSample, windows: Sequence[Window]) -> list[Nearby | None]:
    """The rows around each cut, on which `discretize` places it exactly.

    One pass fetches the smallest windows, as many as fit in memory. The others get None.
    """
    table, readers = sample.table, sample.readers
    seen = Polars().collect(sample.clean(here=True))
    decision = sample.names(sample.targets)
    columns = {readers[name].name for w in windows for name in (w.column, w.partner) if name is not None}
    columns |= set(decision)
    tests = [_test(sample, window) for window in windows]
    sizes = np.array([nw.from_native(seen).select(test.sum()).item() for test in tests]) / sample.share
    room, order = MOST_CELLS // len(columns), sizes.argsort(kind="stable")
    taken = order[sizes[order].cumsum() <= room / 2].tolist()  # The sizes are estimates.
    found: list[Nearby | None] = [None] * len(windows)
    if not taken:
        return found
    inside = nw.any_horizontal((tests[i] for i in taken), ignore_nulls=True)
    rows = sample.scanner.run(sample.clean().select(sorted(columns)).filter(inside).head(room))
    for i in taken if len(rows) < room else ():
        window, near = windows[i], nw.from_native(rows).filter(tests[i]).to_native()
        partners = None
        if window.partner in sample.binned.bins:
            partners = readers[window.partner].as_array(near[readers[window.partner].name])
        elif window.partner is not None:
            (j,), name = table.locate(window.partner), readers[window.partner].name
            partners = codes_of(near, seen.select(name), table.codes[:, j], len(table.columns[j].values))
        reader = readers[window.column]
        values = like(reader.column.known, reader.as_array(near[reader.name]))
        decisions = codes_of(near, seen.select(decision), table.decisions, len(table.target.values))
        found[i] = Nearby(values, partners, decisions)
    return found


def _test(sample: EngineSample, window: Window) -> nw.Expr:
    reader = sample.readers[window.column]
    return nw.col(reader.name).is_between(reader.comparable(window.low), reader.comparable(window.high))


def like(known: NDArray[np.generic], values: NDArray[np.generic]) -> NDArray[np.generic]:
    """Whole numbers as integers and midnights as days, if the sample's are such."""
    with np.errstate(invalid="ignore"):
        alike = values.astype(known.dtype)
    return alike if (alike == values).all() else values


def codes_of(
    rows: pl.DataFrame, seen: pl.DataFrame, codes: NDArray[np.integer], unseen: int
) -> NDArray[np.int64]:
    """The codes of some rows, given those of the rows `seen`, which has just the columns that count."""
    known = seen.with_columns(code=pl.Series(codes, dtype=pl.Int64)).unique(seen.columns)
    found = rows.select(seen.columns).cast(seen.schema)
    found = found.join(known, on=seen.columns, how="left", nulls_equal=True, maintain_order="left")
    return found["code"].fill_null(unseen).to_numpy()
