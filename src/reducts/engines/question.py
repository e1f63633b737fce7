"""A question about a table that stays in an engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals as nw

from reducts.engines.adapters import Polars, adapter_for
from reducts.engines.opening import EngineTable
from reducts.engines.queries import Queries, RemoteRows, Scanner
from reducts.engines.sample import EngineSample, codes_of, rows_within
from reducts.engines.staircase import with_undecided_rows
from reducts.options.goal import Goal
from reducts.options.reading import Reading
from reducts.problem.question import MOST_CLASSES, Question
from reducts.relations.relation import Subset
from reducts.schema.table import one_or_several
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword
from reducts.tables.loading import load

MOST_TESTED_CLASSES = 100  # for a criterion that looks into mixed decisions


@contextmanager
def engine_question(
    X: EngineTable, y: Any, reading: Reading, goal: Goal, meter: Meter, core: bool
) -> Iterator[Question]:
    """The question, with the engine's failures turned into one line for as long as it is in use."""
    if not all(isinstance(name, str | int) for name in one_or_several(y)[:1]) or hasattr(y, "shape"):
        raise InputError("for a table in an engine, y names the decision's column")
    with adapter_for(X.native).reporting():
        yield EngineQuestion(sampled(X, y, reading, meter), goal, core)


def sampled(X: EngineTable, y: Any, reading: Reading, meter: Meter) -> EngineSample:
    """A sample whose `table` says how every row is read and cut."""
    adapter = adapter_for(X.native)
    names, scanner = adapter.names(X.native), Scanner(adapter, meter.count_pass)
    frame, seed = adapter.numbered(X.native), meter.seed % (1 << 31)
    sample = EngineSample(scanner, frame, lambda rows: load(X.readable(rows, names), y, reading), seed)
    if sample.share < 1 and len(sample.binned.bins) > len(reading.cuts or ()):
        sample.binned = sample.binned.placed_on_all_rows(partial(rows_within, sample))
        sample.binned = sample.binned.finished_on_all_rows(partial(with_undecided_rows, sample))
    return sample


class EngineQuestion(Question):
    """`table` is the sample; `rows` answers for the whole."""

    rows: RemoteRows

    def __init__(self, sample: EngineSample, goal: Goal, core: bool) -> None:
        binned, self._sample, self._wants_core = sample.binned, sample, core
        attributes, decision = sample.names(binned.columns), sample.names(sample.targets)
        frame = sample.clean().select(*attributes, *decision)
        self._queries = queries = Queries(sample.scanner, frame, attributes, decision, sample.seed)
        if goal.criterion != "positive" and decision:
            queries = replace(
                queries, criterion=goal.criterion, classes=_class_tests(queries, goal.criterion)
            )
        clean = Polars().collect(sample.clean(here=True).select(*attributes, *decision))
        self._decisions = clean.select(decision)
        super().__init__(binned, goal, rows=RemoteRows(queries, clean, sample.share))

    @property
    def total(self) -> int:
        return self.rows.total

    def core(self, valid: Subset) -> Subset | None:
        return super().core(valid) if self._wants_core else None

    def has_unsampled_gaps(self) -> bool:
        """Whether the whole table has a missing cell in a column that has none in the sample."""
        sample, names = self._sample, self._sample.names(self.binned.columns)
        here = Polars().collect(sample.clean(here=True).select(names))
        gaps = [nw.col(name).is_null() for name in names if not here[name].has_nulls()]
        if sample.share == 1 or not gaps:
            return False
        return sample.scanner.count(sample.clean().filter(nw.any_horizontal(gaps, ignore_nulls=True))) > 0

    def identical(self) -> int:
        return 0 if self.table.has_target else self.total - self._queries.distinct_rows()

    def _class_counts(self, attributes: Subset) -> list[tuple[Any, int, int]]:
        table, found = self.table, self.rows.by_class(attributes, MOST_CLASSES)
        codes = codes_of(found, self._decisions, table.decisions, len(table.target.values)).tolist()
        counts = []
        for code, (*cells, size, undecided) in sorted(zip(codes, found.rows(), strict=True)):
            unsampled = tuple(cells) if table.parts else cells[0]
            label = table.target.values[code] if code < len(table.target.values) else unsampled
            counts.append((label, size, size - undecided))
        return counts

    def lost(self) -> dict[str, float]:
        table, sample, lost = self.table, self._sample, {}
        for choice, fuller in self.binned.fuller().items():
            lost[choice] = 0.0
            if not table.has_target or self.rows.full_positive < self.total:
                frame = sample.clean(ignored=fuller.columns[len(table.columns) :])
                lost[choice] = self.rows.regained(frame, sample.names(fuller.columns)) / self.total
        return lost

    @property
    def notes(self) -> tuple[str, ...]:
        table = self.table
        if self._sample.share == 1:
            return table.notes
        notes = [note for note in table.notes if not (isinstance(note, Note) and note.kind == "unlabelled")]
        if left_out := self._sample.height - self.total:
            notes.append(Note("unlabelled", f"Left out {counted(left_out, 'row')} without a decision."))
        if self.binned.bins or set(table.set_aside.values()) - {"ignored"}:
            chosen = f"Cuts and identifiers were chosen on a sample of {len(table.codes):,} rows."
            notes.append(Note("sample", chosen))
        return tuple(notes)

    def shown(self, pair: tuple[int, int] | None) -> Any:
        """Rows in an engine have no numbers, so each is given by its cells."""
        return pair and tuple(map(self._cells, pair))

    def _cells(self, row: int) -> dict[str, Any]:
        return {
            column.name: cell if column.cuts is None or cell is None else column.values[cell]
            for column, cell in zip(self.binned.columns, self.rows.cells(row), strict=True)
        }


def _class_tests(queries: Queries, criterion: str) -> list[nw.Expr]:
    found = queries.classes_found(MOST_TESTED_CLASSES + 1).select(queries.decision)
    if len(found) > MOST_TESTED_CLASSES:
        option = keyword("criterion", criterion)
        raise InputError(f"on an engine, {option} takes at most {MOST_TESTED_CLASSES} classes")
    return [
        nw.all_horizontal((nw.col(name) == nw.lit(value) for name, value in row.items()), ignore_nulls=False)
        for row in found.iter_rows(named=True)
    ]
