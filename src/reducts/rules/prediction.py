"""What a `RuleSet` says of new rows: their classes, the remarks on them, and how often it was right."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from reducts.formats.writing import check_output, write_frame
from reducts.options.reading import Reading
from reducts.predict.outcome import Response
from reducts.rules.card import Card
from reducts.rules.matching import Rows
from reducts.schema.source import Factorized, Source, distinct_names
from reducts.schema.table import Column
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted
from reducts.tables.new_rows import read_rows
lazy from reducts.formats.originals import original_frame, output_order
lazy from reducts.predict.evidence import Evidence, evidence_on

WEIGHTED = "The points favour the classes with more weight, so probabilities overstate those classes."
_MANY_ROWS = 30  # from which an empty column is no accident
_OTHER = "(another class)"  # stands for every outcome that the model never met


@dataclass(frozen=True, eq=False)
class Input:
    """The cells that rules were applied to, kept for scoring them and for writing them back."""

    source: Source
    options: Reading
    outcome: Column  # how to read the target
    labelled: Source | None  # the source that holds the target, if any does
    from_file: bool

    def spacers(self, among: Flags) -> Flags:
        """Those of some rows that were a line of separators alone. A format with types has no such line."""
        rows = np.flatnonzero(among & self.from_file)
        for _, cells in self.source.blocks:  # This spares most files a second reading.
            if not isinstance(cells, Factorized):
                rows = rows[(cells[rows] != cells[rows]).all(axis=1)]
        is_text = self.source.reread is not None
        for _, cells in self.source.verbatim().blocks if len(rows) else ():
            if not isinstance(cells, Factorized):
                return np.zeros_like(among)
            # The reader of large text gives None for an empty cell.
            empty = [str(cell).strip() == "" or (cell is None and is_text) for cell in cells.distinct]
            rows = rows[np.array(empty)[cells.ids[rows]].all(axis=1)]
        return np.bincount(rows, minlength=len(among)) > 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    """What the rules say of some rows. A row that is not `decided` has the shares of the training rows."""

    classes: tuple[Any, ...]
    labels: NDArray[np.intp]  # of each row, a position in `classes`
    probabilities: Reals  # rows by classes
    rules: NDArray[np.intp]  # of each row, the position of the first rule for its class that it meets, or -1
    meeting: tuple[Rows, ...]  # of each rule, the rows that meet it
    decided: Flags  # false for a row of units, and for most without a value in any tested column
    by_points: bool  # false for a model of version 1, where only the first rule that a row meets counts
    weighted: bool  # whether the classes were weighted in training
    card: Card | None  # if the rules have one
    totals: Integers | None  # of each row, its total on that card
    input_notes: tuple[str, ...]  # on reading the rows, and on tested columns that are empty or strange
    input: Input | None  # None for rows that were coded already

    @property
    def evidence(self) -> Evidence | None:
        """The scores on the rows that have both an outcome and a prediction. None if there are none."""
        return self._scored[0]

    @property
    def ranking(self) -> Reals:
        """Scores in the order of the probabilities, such that a row's class has its highest."""
        if self.card is None or self.totals is None:
            return self.probabilities
        signs = np.array([1 if each == self.card.positive else -1 for each in self.classes])
        above = np.where(self.decided, self.totals - self.card.cut_off + 0.5, signs[self.labels] / 4)
        return np.outer(above, signs)

    @property
    def why_unscored(self) -> str:
        """The reason why there is no `evidence`."""
        for note in self._scored[1]:
            return f"Not scored: the rows are all of one class. {note}" if note.kind == "one_class" else note
        return "Not scored: no row has both an outcome and a prediction."

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Every remark: on the input, on why it was not scored, on class weights and on the fallback."""
        notes = [*self.input_notes, *self._scored[1]]
        if self.weighted:
            notes.append(Note("weighted", WEIGHTED))
        rows = np.flatnonzero(unmatched(self.meeting, len(self.labels)) & self.decided)
        if len(rows) and not self.card:
            count = f"{len(rows):,} of {counted(len(self.labels), 'row')}"
            fallback = self.classes[self.labels[rows[0]]]
            notes.append(Note("fallback", f"{count} met no rule and got {fallback}."))
        return tuple(notes)

    def warn(self) -> Prediction:
        """Pass the notes on columns to a caller who gets only classes."""
        kinds = ["unreadable", "mismatch"] + ["empty_column"] * (len(self.labels) >= _MANY_ROWS)
        for note in self.input_notes:
            if isinstance(note, Note) and note.kind in kinds:
                warnings.warn(str(note), stacklevel=3)
        return self

    def to_frame(self, *, flat: bool = False) -> pl.DataFrame:
        """The `prediction`, `probability`, `rule` and `fired` rules of each row. Rules count from 1.

        A card has each row's `total` and `risk` in place of the middle two.
        A row without a class has empty cells. `flat` writes `fired` as text, for formats without lists.
        """
        numbers = pl.Series([None, *range(1, len(self.meeting) + 1)], dtype=pl.Int64)
        columns: dict[str, Any] = {"prediction": pl.Series(self.classes, strict=False).gather(self.labels)}
        if self.card:
            columns |= {"total": self.totals, "risk": self.card.risk(self.totals).round(4)}
        else:
            columns |= {"probability": self.probabilities.max(axis=1).round(4)}
            columns |= {"rule": numbers.gather(self.rules + 1)}
        frame = pl.DataFrame(columns)
        frame = frame.select(pl.when(pl.Series(self.decided)).then(pl.all()).name.keep())
        if not self.by_points:
            return frame
        fired = self._fired()
        return frame.with_columns(
            fired=fired.cast(pl.List(pl.String)).list.join(" ").replace("", None) if flat else fired
        )

    def write(self, path: Any) -> None:
        """Write the input's own columns, followed by those of `to_frame`. The suffix names the format."""
        check_output(path)
        if self.input is None:
            raise InputError("a table of codes has no cells to write; apply the rules to its file or frame")
        source, options = self.input.source, self.input.options
        given = original_frame(
            source, output_order(source, source.names), Path(path), options, [self.input.outcome]
        )
        added = self.to_frame(flat=True)
        added.columns = distinct_names([*given.columns, *added.columns])[given.width :]
        write_frame(pl.concat([given, added], how="horizontal"), path, copied=given.width)

    def _fired(self) -> pl.Series:
        """For each row, the numbers of all the rules that it meets."""
        # Every row is put under a rule 0, so that a row that meets no rule still has its list.
        meeting = [np.arange(len(self.labels)), *self.meeting]
        numbers = np.arange(len(meeting), dtype=np.int32).repeat(list(map(len, meeting)))
        pairs = pl.DataFrame({"row": np.concatenate(meeting), "rule": numbers})
        return pairs.group_by("row", maintain_order=True).agg("rule")["rule"].list.slice(1)

    @cached_property
    def _scored(self) -> tuple[Evidence | None, list[Note]]:
        """The evidence, or the note on why an outcome that is there gave none."""
        if self.input is None or self.input.labelled is None:
            return None, []
        count = len(self.classes)  # The code of a missing outcome; that of an unknown one is the next.
        column = replace(self.input.outcome, values=[*self.classes, None], missing=count)
        if column.cuts is not None and len(column.cuts) + 1 != count:
            return None, [Note("unscored", f"Not scored: some bins of {column.name!r} had no training rows.")]
        try:
            codes = read_rows(self.input.labelled, [column], self.input.options).codes[:, 0]
        except InputError as error:
            return None, [Note("unscored", f"Not scored: {error}.")]
        rows = np.flatnonzero((codes != count) & self.decided)
        truths = np.minimum(codes[rows], count)
        if not len(rows):
            return None, []
        if (truths == count).all():
            return None, [Note("unscored", f"Not scored: {column.name!r} holds none of the model's classes.")]
        outcome = Response(truths, (*self.classes, _OTHER), np.ones(len(rows)), np.ones(count + 1))
        if evidence := evidence_on(outcome, np.pad(self.ranking[rows], ((0, 0), (0, 1)))):
            return evidence, []
        right = f"{np.count_nonzero(self.labels[rows] == truths):,} of {counted(len(rows), 'row')}"
        only = self.classes[truths[0]]
        return None, [Note("one_class", f"Right for {right}, whose {column.name} is {only}.")]


def unmatched(meeting: Iterable[Rows], height: int) -> Flags:
    """The rows that meet no rule."""
    flags = np.ones(height, np.bool_)
    for rows in meeting:
        flags[rows] = False
    return flags


def notes_on_rows(blank: Flags, is_data: Flags) -> Iterator[Note]:
    """Notes on the rows that get no class."""
    if count := int(blank.sum()):
        yield Note(
            "blank_rows", f"No class for {counted(count, 'row')} without a value in any tested column."
        )
    if count := int((~is_data).sum()):
        yield Note("units", f"No class for {counted(count, 'row')} of units or remarks below the header.")
