"""From a table of measurements to one of intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from reducts.discretize.binning import apply_cuts, choose_cuts
from reducts.discretize.intervals import binned, first_codes, given_cuts
from reducts.discretize.options import Binning
from reducts.schema.table import Column, DecisionTable, chosen_columns


def _starts(column: Column, cuts: Sequence[Any]) -> list[int]:
    """The first code of each bin but the first, and then that of a missing cell."""
    return first_codes(column.known, cuts) + ([] if column.missing is None else [column.missing])


def shown_cuts(cuts: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(str(cut) if isinstance(cut, date) else cut for cut in cuts)


def with_bins(
    table: DecisionTable, continuous: dict[int, Column], given: Mapping[str, Any], options: Binning
) -> DecisionTable:
    """The table with its continuous columns in intervals. `given` has the user's own cuts, by name."""
    cuts = {j: given_cuts(c, given[c.name]) for j, c in continuous.items() if c.name in given}
    codes = table.codes
    if cuts:
        codes = apply_cuts(codes, {j: _starts(continuous[j], cuts[j]) for j in cuts})
    if others := {j: column for j, column in continuous.items() if j not in cuts}:
        options = options if table.has_target else replace(options, binning=options.binning or "frequency")
        cuts |= choose_cuts(codes, table.decisions, others, options)
        codes = apply_cuts(codes, {j: _starts(column, cuts[j]) for j, column in others.items()})
    columns = table.columns
    return replace(
        table,
        codes=codes,
        columns=chosen_columns(
            table, range(len(columns)), lambda j: binned(columns[j], cuts[j]) if j in cuts else columns[j]
        ),
        bins={**{column.name: shown_cuts(cuts[j]) for j, column in continuous.items()}, **table.bins},
        unbinned=table,
    )
