"""Which measurements are binned. This is the only step that learns from the decision, so folds repeat it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from reducts.discretize.binned import Binned, with_bins
from reducts.discretize.binning import USUAL_BINS, apply_cuts, choose_cuts
from reducts.discretize.intervals import first_codes, given_cuts, in_intervals
from reducts.options.reading import Reading
from reducts.schema.table import Column, DecisionTable, Part
from reducts.support.arrays import Codes
from reducts.support.notes import Note, keyword
from reducts.tables.wishes import Wishes, cuts_by_name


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


def binned_decision(codes: Codes, column: Column, wishes: Wishes) -> Part:
    """A continuous decision in the user's intervals, or else in bins of equal frequency."""
    if column.name in wishes.cuts:
        cuts = given_cuts(column, wishes.cuts[column.name])
    else:
        evenly = Reading(binning="frequency", bins=wishes.options.bins or USUAL_BINS)
        cuts = choose_cuts(codes[:, None], np.zeros(0, np.int32), {0: column}, evenly)[0]
    intervals = replace(in_intervals(column, cuts), continuous=False)
    shown = ", ".join(intervals.values[: len(cuts) + 1])
    sentence = f"The decision {column.name!r} is binned: {shown} ({keyword('nominal')} keeps each value)."
    wishes.notes.append(Note("binned_target", sentence))
    return apply_cuts(codes[:, None], {0: first_codes(column.known, cuts)})[:, 0], intervals
