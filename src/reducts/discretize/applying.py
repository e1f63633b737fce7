"""From a table of measurements to one of intervals."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from reducts.discretize.binning import apply_cuts, choose_cuts, method_of
from reducts.discretize.cutting import MOST_PAIRED, Cuts, Cutting
from reducts.discretize.intervals import binned, first_codes, given_cuts
from reducts.discretize.placing import RowsWithin
from reducts.options.reading import Reading
from reducts.schema.table import Column, DecisionTable, chosen_columns
lazy from reducts.discretize.supported import supported_cuts
lazy from reducts.support.arrays import Codes


def shown_cuts(cuts: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(str(cut) if isinstance(cut, date) else cut for cut in cuts)


def with_bins(
    table: DecisionTable, continuous: dict[int, Column], given: Mapping[str, Any], options: Reading
) -> DecisionTable:
    """The table with its continuous columns in intervals. `given` has the user's own cuts, by name."""
    own = {c.name: given_cuts(c, given[c.name]) for c in continuous.values() if c.name in given}
    uncut: Cuts = {column.name: [] for column in continuous.values() if column.name not in own}
    method = method_of(options) if table.has_target else options.binning or "frequency"
    return _cut(table, _chosen(table, Cutting(method, options.bins, own, uncut)))


def placed_on_all_rows(table: DecisionTable, rows_within: RowsWithin) -> DecisionTable:
    """A binned sample of a larger table, with its sharp cuts placed on the rows of that table."""
    cutting, unbinned = table.cutting, table.unbinned
    if cutting is None or unbinned is None or not cutting.earned:
        return table
    placed = _cut(unbinned, _chosen(unbinned, cutting, rows_within))
    for_these_cuts = table.for_these_cuts or placed.for_these_cuts
    return replace(placed, for_these_cuts=for_these_cuts, unignored=table.unignored, notes=table.notes)


def cut_alone(table: DecisionTable, attributes: Iterable[int | str]) -> DecisionTable | None:
    """Some attributes of a binned table, by index or name, with the cuts that they would get by themselves.

    None if these are the cuts that they have.
    """
    cutting, unbinned = table.cutting, table.unbinned
    if cutting is None or unbinned is None:
        return None
    all_names = table.names
    names = {one if isinstance(one, str) else all_names[one] for one in attributes}
    had = {name: cuts for name, cuts in cutting.chosen.items() if name in names}
    if not had or cutting.method not in ("supported", "discernibility"):
        return None  # The other methods look at one column at a time.
    if cutting.method == "supported" and len(cutting.chosen) <= MOST_PAIRED:
        alone = cutting.of_part(names)
    else:
        alone = _chosen(_only(unbinned, names), replace(cutting, chosen=had))
    return None if alone.chosen == had else _cut(_only(unbinned, names), alone)


def _chosen(table: DecisionTable, cutting: Cutting, rows_within: RowsWithin | None = None) -> Cutting:
    """Choose afresh the cuts of the columns in `cutting.chosen`."""
    if not cutting.chosen:
        return cutting
    codes = _codes_under(table, cutting.given)
    if cutting.method == "supported":
        return supported_cuts(table, codes, cutting, rows_within)
    columns = {j: table.columns[j] for j, name in enumerate(table.names) if name in cutting.chosen}
    cuts = choose_cuts(codes, table.decisions, columns, Reading(binning=cutting.method, bins=cutting.bins))
    chosen = {column.name: cuts[j] for j, column in columns.items()}
    return replace(cutting, chosen=chosen, for_these_cuts=cutting.method == "discernibility")


def _cut(table: DecisionTable, cutting: Cutting) -> DecisionTable:
    cuts, columns = {**cutting.given, **cutting.chosen}, table.columns

    def column_at(j: int) -> Column:
        column = columns[j]
        return binned(column, cuts[column.name]) if column.name in cuts else column

    return replace(
        table,
        codes=_codes_under(table, cuts),
        columns=chosen_columns(table, range(len(columns)), column_at),
        bins={**{name: shown_cuts(cuts[name]) for name in table.names if name in cuts}, **table.bins},
        for_these_cuts=cutting.for_these_cuts,
        cutting=cutting,
        unbinned=table,
    )


def _only(table: DecisionTable, names: Collection[str]) -> DecisionTable:
    return table.without({name: "ignored" for name in table.names if name not in names})


def _codes_under(table: DecisionTable, cuts: Cuts) -> Codes:
    starts = {j: _starts(table.columns[j], cuts[name]) for j, name in enumerate(table.names) if name in cuts}
    return apply_cuts(table.codes, starts) if starts else table.codes


def _starts(column: Column, cuts: Sequence[Any]) -> list[int]:
    """The first code of each bin but the first, and then that of a missing cell."""
    return first_codes(column.known, cuts) + ([] if column.missing is None else [column.missing])
