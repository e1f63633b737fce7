"""A question about a table that stays in an engine. A sample decides how its columns are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals as nw

from reducts.api.result import Reduct
from reducts.engines.adapters import Adapter, Writer, adapter_for
from reducts.engines.cleaning import Cleaner
from reducts.engines.opening import Lazy
from reducts.engines.queries import Queries, Scanner
from reducts.engines.remote import RemoteRows
from reducts.formats.writing import replacing
from reducts.problem.goal import Constraints
from reducts.problem.question import Question
from reducts.relations.relation import Subset
from reducts.relations.working import capacity
from reducts.schema.table import one_or_several
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.words import counted
from reducts.tables.loading import load
from reducts.tables.options import Reading

MOST_CLASSES = 100  # for a criterion that looks into mixed decisions


@contextmanager
def posed_lazily(
    X: Lazy, y: Any, reading: Reading, goal: Constraints, costs: Any, meter: Meter, core: bool
) -> Iterator[Question]:
    """The question, with the engine's failures turned into one line for as long as it is in use."""
    if goal.missing != "category":
        raise InputError(f"missing={goal.missing!r} needs the table in memory")
    if not all(isinstance(name, str | int) for name in one_or_several(y)[:1]) or hasattr(y, "shape"):
        raise InputError("for a table in an engine, y names the decision's column")
    adapter = adapter_for(X.native)
    with adapter.reporting():
        yield LazyQuestion(X, adapter, y, reading, goal, costs, meter, core)


def check_writable(X: Lazy, path: Path | None) -> None:
    adapter = adapter_for(X.native)
    if path and not (isinstance(adapter, Writer) and path.suffix.lower() in (".parquet", ".csv")):
        raise InputError("output from an engine is a .parquet or .csv file, and Spark writes none")


def write_reduced(X: Lazy, result: Reduct, path: Path) -> None:
    """Write the answer's columns and the decision, with all rows, without holding them."""
    adapter = adapter_for(X.native)
    assert isinstance(adapter, Writer)
    with adapter.reporting(), replacing(path) as draft:
        native = adapter.numbered(X.native)
        header = X.readable(adapter.collect(native.limit(1)), adapter.names(X.native)).names
        targets = [result.target] if result.target in header else result.target.split(", ")
        wanted = {*result.attributes, *targets}
        names = zip(adapter.names(native), header, strict=True)
        adapter.write(native, {old: new for old, new in names if new in wanted}, draft)


class LazyQuestion(Question):
    """`table` is the sample; `rows` answers for the whole."""

    rows: RemoteRows

    def __init__(
        self,
        X: Lazy,
        adapter: Adapter,
        y: Any,
        reading: Reading,
        goal: Constraints,
        costs: Any,
        meter: Meter,
        core: bool,
    ) -> None:
        names, seed = adapter.names(X.native), meter.seed % (1 << 31)
        raw = nw.from_native(adapter.numbered(X.native))
        scanner = Scanner(adapter, meter.count_pass)
        self._height = scanner.count(raw)
        share = capacity(len(names)) / max(1, self._height)
        sample = scanner.sample(raw, share, seed)
        if share >= 1:
            scanner, raw = Scanner(adapter_for(sample.lazy())), nw.from_native(sample.lazy())
        table = load(X.readable(sample, names), y, reading)
        self._raw, self._cleaner = raw, Cleaner(table, sample, reading.as_is or reading.no_target)
        self._attributes, decision = self._cleaner.attributes(table), list(self._cleaner.decision)
        queries = Queries(
            scanner, self._cleaner.apply(raw, self._attributes), list(self._attributes), decision, seed
        )
        if goal.criterion != "positive" and decision:
            queries = replace(queries, criterion=goal.criterion, classes=_classes(queries, goal.criterion))
        clean = self._cleaner.apply(nw.from_native(sample.lazy()), self._attributes).collect().to_native()
        self._is_sampled, self._wants_core = share < 1, core
        super().__init__(table, goal, costs, RemoteRows(queries, clean, share))

    @property
    def total(self) -> int:
        return self.rows.total

    def core(self, valid: Subset) -> Subset | None:
        return super().core(valid) if self._wants_core else None

    def lost(self) -> dict[str, float]:
        lost = {}
        for choice, fuller in ("ignore", self.table.unignored), ("binning", self.table.unbinned):
            if fuller is not None:
                finer = self._cleaner.attributes(fuller)
                frame = self._cleaner.apply(self._raw, self._attributes | finer)
                lost[choice] = self.rows.regained(frame, list(finer)) / self.total
        return lost

    @property
    def notes(self) -> tuple[str, ...]:
        table = self.table
        if not self._is_sampled:
            return table.notes
        notes = [note for note in table.notes if not note.startswith("Left out ")]
        if left_out := self._height - self.total:
            notes.append(f"Left out {counted(left_out, 'row')} without a decision.")
        if table.bins or set(table.set_aside.values()) - {"ignored"}:
            notes.append(f"Cuts and identifiers were chosen on a sample of {len(table.codes):,} rows.")
        return tuple(notes)

    def shown(self, pair: tuple[int, int] | None) -> Any:
        """Rows in an engine have no numbers, so each is given by its cells."""
        return pair and tuple(map(self._cells, pair))

    def _cells(self, row: int) -> dict[str, Any]:
        return {
            column.name: cell if column.cuts is None or cell is None else column.values[cell]
            for column, cell in zip(self.table.columns, self.rows.cells(row), strict=True)
        }


def _classes(queries: Queries, criterion: str) -> list[nw.Expr]:
    found = queries.decisions(MOST_CLASSES + 1)
    if len(found) > MOST_CLASSES:
        raise InputError(f"on an engine, criterion={criterion!r} takes at most {MOST_CLASSES} classes")
    return [
        nw.all_horizontal((nw.col(name) == nw.lit(value) for name, value in row.items()), ignore_nulls=False)
        for row in found.iter_rows(named=True)
    ]
