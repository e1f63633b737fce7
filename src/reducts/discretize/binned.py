"""A table seen through intervals, which is what the exact search works on."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from reducts.discretize.intervals import first_codes, given_cuts, in_intervals
from reducts.discretize.methods import apply_cuts, choose_cuts, method_of
from reducts.discretize.record import MOST_PAIRED, CutRecord, Cuts
from reducts.discretize.supported.placing import RowsWithin
from reducts.options.reading import Reading
from reducts.schema.table import Column, DecisionTable, chosen_columns
from reducts.support.arrays import Codes, Indices
lazy from reducts.discretize.supported.cuts import supported_cuts
lazy from reducts.discretize.supported.staircase import Fetched, finished, finished_on


@dataclass(frozen=True, eq=False, repr=False)
class Binned:
    """The rows and attributes of `table`, with intervals in place of values where a column is cut."""

    table: DecisionTable
    codes: Codes
    columns: Sequence[Column]
    record: CutRecord | None = None  # None if no attribute is cut

    @classmethod
    def uncut(cls, table: DecisionTable) -> Binned:
        return cls(table, table.codes, table.columns)

    @classmethod
    def cut(cls, table: DecisionTable, record: CutRecord | None) -> Binned:
        """With cuts that are chosen already, perhaps on other rows."""
        if record is None:
            return cls.uncut(table)
        cuts, columns = record.cuts, table.columns

        def column_at(j: int) -> Column:
            column = columns[j]
            return in_intervals(column, cuts[column.name]) if column.name in cuts else column

        return cls(
            table, _codes_under(table, cuts), chosen_columns(table, range(len(columns)), column_at), record
        )

    @property
    def bins(self) -> dict[str, tuple[Any, ...]]:
        """The cuts as results give them, by name. Those of a continuous decision come last."""
        cuts = self.record.cuts if self.record else {}
        ordered = [(name, cuts[name]) for name in self.table.names if name in cuts] if cuts else []
        ordered += [
            (column.name, column.cuts) for _, column in self.table.outcomes if column.cuts is not None
        ]
        return {
            name: tuple(str(cut) if isinstance(cut, date) else cut for cut in own) for name, own in ordered
        }

    @property
    def for_these_cuts(self) -> bool:
        """Whether any column is seen through intervals, so that a proof is about those."""
        return self.record is not None or any(column.cuts is not None for _, column in self.table.outcomes)

    def only_rows(self, rows: Indices) -> Binned:
        return replace(self, table=self.table.only_rows(rows), codes=self.codes[rows])

    def as_table(self) -> DecisionTable:
        """A table whose values are the intervals, for a model that is to see nothing finer."""
        if self.record is None:
            return self.table
        cuts = self.record.cuts
        uncut = [name for name in self.table.measurements if name not in cuts]
        return replace(self.table, codes=self.codes, columns=self.columns, measurements=uncut)

    def fuller(self) -> dict[str, Binned]:
        """The view without each choice that may have cost something: "ignore" and "binning"."""
        table, views = self.table, {}
        if ignored := [table.aside_cells[name] for name, why in table.set_aside.items() if why == "ignored"]:
            lines, columns = zip(*ignored, strict=True)
            wider = replace(
                table, codes=np.column_stack([table.codes, *lines]), columns=[*table.columns, *columns]
            )
            views["ignore"] = Binned(
                wider, np.column_stack([self.codes, *lines]), [*self.columns, *columns], self.record
            )
        if self.record and self.record.cuts:
            views["binning"] = Binned.uncut(table)
        return views

    def placed_on_all_rows(self, rows_within: RowsWithin) -> Binned:
        """Of a sample of a larger table: the view with its sharp cuts placed on the rows of that table."""
        if self.record is None or not self.record.earned:
            return self
        return Binned.cut(self.table, _chosen(self.table, self.record, rows_within))

    def finished_on_all_rows(self, fetch: Callable[[Sequence[str]], Fetched | None]) -> Binned:
        """Of a sample too: `fetch` adds the rows of the larger table that some columns leave undecided."""
        if self.record is None or not self.record.exact or (rows := fetch(self.record.exact)) is None:
            return self
        return Binned.cut(self.table, finished_on(rows, self.record))

    def cut_alone(self, attributes: Iterable[int | str]) -> Binned | None:
        """Some attributes, by index or name, with the cuts that they would get by themselves.

        None if these are the cuts that they have, or if they hold the columns that decide every row.
        """
        if (record := self.record) is None:
            return None
        all_names = self.table.names
        names = {one if isinstance(one, str) else all_names[one] for one in attributes}
        had = {name: cuts for name, cuts in record.chosen.items() if name in names}
        if not had or record.method not in ("supported", "discernibility"):
            return None  # The other methods look at one column at a time.
        if record.exact and names.issuperset(record.exact):
            return None
        if record.method == "supported" and len(record.chosen) <= MOST_PAIRED:
            alone = record.of_part(names)
        else:
            alone = _chosen(_only(self.table, names), replace(record, chosen=had))
        return None if alone.chosen == had else Binned.cut(_only(self.table, names), alone)


def with_bins(
    table: DecisionTable, continuous: Collection[Column], given: Mapping[str, Any], options: Reading
) -> Binned:
    """Choose cuts for some continuous columns. `given` has the user's own, by name."""
    own = {
        column.name: given_cuts(column, given[column.name]) for column in continuous if column.name in given
    }
    uncut: Cuts = {column.name: [] for column in continuous if column.name not in own}
    method = method_of(options) if table.has_target else options.binning or "frequency"
    return Binned.cut(table, _chosen(table, CutRecord(method, options.bins, own, uncut)))


def _chosen(table: DecisionTable, record: CutRecord, rows_within: RowsWithin | None = None) -> CutRecord:
    """Choose afresh the cuts of the columns in `record.chosen`."""
    if not record.chosen:
        return record
    codes = _codes_under(table, record.given)
    if record.method == "supported":
        record = supported_cuts(table, codes, record, rows_within)
        return finished(table, _codes_under(table, record.cuts), record)
    columns = {j: table.columns[j] for j, name in enumerate(table.names) if name in record.chosen}
    cuts = choose_cuts(codes, table.decisions, columns, Reading(binning=record.method, bins=record.bins))
    chosen = {column.name: cuts[j] for j, column in columns.items()}
    return replace(record, chosen=chosen)


def _only(table: DecisionTable, names: Collection[str]) -> DecisionTable:
    return table.without({name: "ignored" for name in table.names if name not in names})


def _codes_under(table: DecisionTable, cuts: Cuts) -> Codes:
    starts = {j: _starts(table.columns[j], cuts[name]) for j, name in enumerate(table.names) if name in cuts}
    return apply_cuts(table.codes, starts) if starts else table.codes


def _starts(column: Column, cuts: Sequence[Any]) -> list[int]:
    """The first code of each bin but the first, and then that of a missing cell."""
    return first_codes(column.known, cuts) + ([] if column.missing is None else [column.missing])
