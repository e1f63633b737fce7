"""The user's options for columns, and which measurements are binned.

Binning is the only step that learns from the decision, so folds repeat it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reducts.discretize.binned import Binned, with_bins
from reducts.discretize.intervals import first_codes, given_cuts, in_intervals
from reducts.discretize.methods import USUAL_BINS, apply_cuts, choose_cuts
from reducts.options.reading import Reading
from reducts.schema.inference import merge_cases
from reducts.schema.strays import as_quantities
from reducts.schema.table import Column, DecisionTable, Part, listed
from reducts.support.arrays import Codes
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword

_MOST_EXAMPLES = 3


def cuts_by_name(table: DecisionTable, options: Reading) -> dict[str, Any]:
    if not options.cuts:
        return {}
    if not isinstance(options.cuts, Mapping):
        raise InputError(f"{keyword('cuts')} must map the names of columns to their cuts")
    return dict(zip(table.spell_labels(options.cuts), options.cuts.values(), strict=True))


@dataclass
class ColumnOptions:
    """The options, and the notes that applying them gives."""

    options: Reading
    automatic: bool  # whether the defaults apply to the columns that no option names
    ignore: set[str]
    nominal: set[str]
    numeric: set[str]  # those with cuts too
    cuts: dict[str, Any]
    notes: list[Note] = field(default_factory=list)
    rising: list[str] = field(default_factory=list)  # columns that may be identifiers, and were kept
    _alike: list[str] = field(default_factory=list)  # values that look alike and stay apart

    @classmethod
    def of(cls, table: DecisionTable, options: Reading) -> ColumnOptions:
        cuts, ignore = cuts_by_name(table, options), set(table.spell_labels(options.ignore))
        nominal = {*table.spell_labels(options.nominal), *table.nominal}
        numeric = {*table.spell_labels(options.numeric), *cuts}
        if both := nominal & numeric:
            raise InputError(f"column {min(both)!r} cannot be both nominal and binned")
        if both := ignore.intersection(table.targets):
            raise InputError(
                f"column {min(both)!r} is the decision and cannot be ignored; see {keyword('y')}"
            )
        if unread := (nominal | numeric).intersection(table.set_aside):
            table.locate(min(unread))  # says why it is set aside
        return cls(options, table.has_target and not options.as_is, ignore, nominal, numeric, cuts)

    def names(self, column: Column) -> bool:
        """Whether an option says what the column is."""
        return column.name in self.nominal or column.name in self.numeric

    def respell(self, codes: Codes, column: Column, is_decision: bool = False) -> Part:
        """The column with its text read as the options say. A decision has lost its stray cells already."""
        name, demanded = column.name, column.name in self.numeric
        if demanded and column.kind == "boolean":
            raise InputError(f"column {name!r} holds only true and false, and cannot be measured")
        was_parsed = column.notation and column.declared != "nominal" and column.known.dtype.kind == "f"
        if name in self.nominal and was_parsed:
            sentence = (
                f"{name!r} was read as numbers, so 1.10 is 1.1; pass nominal to read_table to keep both."
            )
            self.notes.append(Note("spelling", sentence))
        if self.names(column):
            column = replace(column, declared="numeric" if demanded else "nominal")
        if column.kind != "text":
            return codes, column
        is_open = demanded or (self.automatic and column.declared != "nominal")
        found = as_quantities(codes, column, demanded) if is_open else None
        if found and is_decision and found[1].missing is not None:
            if demanded:
                raise InputError(
                    f"the decision {name!r} holds words; pass them to read_table as missing_values"
                )
            found = None
        if found:
            codes, column, notes = found
            self.notes += notes
        elif self.automatic or self.options.ignore_case:
            codes, column, alike = merge_cases(codes, column, self.options.ignore_case)
            if alike:
                self._alike.append(f"{listed(alike, _MOST_EXAMPLES)} in {name!r}")
        return codes, column

    def all_notes(self) -> list[Note]:
        notes = list(self.notes)
        if self._alike:
            examples, more = "; ".join(self._alike[:_MOST_EXAMPLES]), len(self._alike) - _MOST_EXAMPLES
            examples += f", and others in {more:,} more columns" if more > 0 else ""
            remedy = f"{keyword('ignore_case', True)} merges those that differ by case"
            notes.append(Note("spelling", f"These look alike but stay apart: {examples}. {remedy}."))
        if self.rising:
            doubt = f"The numbers in {listed(self.rising)} rise from row to row, and count as measurements"
            remedy = f"If they only number the records, leave them out with {keyword('ignore')}"
            notes.append(Note("possible_identifier", f"{doubt}. {remedy}."))
        return notes


def bin_measurements(
    table: DecisionTable, options: Reading, *, on_request: bool = False, leave: Collection[str] = ()
) -> Binned:
    """A typed table, or some of its rows, with cuts learnt from those rows.

    `on_request` bins only what `cuts`, `bins` or `binning` ask for. The columns in `leave` keep their values.
    """
    if not table.measurements:
        return Binned.uncut(table)
    given, wanted = cuts_by_name(table, options), set(table.measurements).difference(leave)
    has_classes = table.has_target and not table.tells_apart
    if not (options.binning or options.bins):
        if on_request:
            wanted &= given.keys()
        elif not has_classes:  # Bins would only hide the differences that are sought.
            wanted &= {*given, *table.spell_labels(options.numeric)}
    if not has_classes:
        options = replace(options, binning=options.binning or "frequency")
    continuous = [table.columns[j] for j, name in enumerate(table.names) if name in wanted]
    return with_bins(table, continuous, given, options) if continuous else Binned.uncut(table)


def binned_decision(codes: Codes, column: Column, declared: ColumnOptions) -> Part:
    """A continuous decision in the user's intervals, or else in bins of equal frequency."""
    if column.name in declared.cuts:
        cuts = given_cuts(column, declared.cuts[column.name])
    else:
        evenly = Reading(binning="frequency", bins=declared.options.bins or USUAL_BINS)
        cuts = choose_cuts(codes[:, None], np.zeros(0, np.int32), {0: column}, evenly)[0]
    intervals = replace(in_intervals(column, cuts), continuous=False)
    shown = ", ".join(intervals.values[: len(cuts) + 1])
    sentence = f"The decision {column.name!r} is binned: {shown} ({keyword('nominal')} keeps each value)."
    declared.notes.append(Note("binned_target", sentence))
    return apply_cuts(codes[:, None], {0: first_codes(column.known, cuts)})[:, 0], intervals
