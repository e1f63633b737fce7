"""Cuts that the decision supports: those that a measurement earns alone, and with each partner.

What a column earns alone depends only on it and the decision, and what it earns with a partner only on
the two and the decision. Its cuts are the union. So taking columns away never adds or moves an earned cut.
Any threshold, sample or cap that looked at the other columns would break this. Only `staircase` does so,
afterwards.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from reducts.discretize.record import MOST_PAIRED, CutRecord, Earned
from reducts.discretize.splitting import places_of
from reducts.discretize.supported.earning import FEWEST_ROWS, Interaction, with_category, with_measurement
from reducts.discretize.supported.placing import Doubt, RowsWithin, rows_in_memory
from reducts.discretize.supported.sample import SampledColumns
from reducts.discretize.supported.screening import Screen
from reducts.schema.table import DecisionTable
from reducts.support.bands import threads_for
from reducts.support.threads import in_threads
lazy from reducts.support.arrays import Codes

SAMPLE_ROWS = 10_000


def supported_cuts(
    table: DecisionTable, codes: Codes, record: CutRecord, rows_within: RowsWithin | None = None
) -> CutRecord:
    """Cut the columns in `record.chosen`. In `codes` the table's other columns are categories.

    `rows_within` reaches the rows of a larger table, if this one is its sample.
    """
    sample = SampledColumns(table, codes, record, SAMPLE_ROWS)
    if rows_within is None and len(codes) > SAMPLE_ROWS:
        rows_within = partial(rows_in_memory, table, {*record.given, *record.chosen})
    screen = Screen(sample) if len(codes) >= FEWEST_ROWS and len(record.chosen) <= MOST_PAIRED else None

    def cuts_of(j: int) -> list[tuple[Earned, Doubt | None]]:
        column, names, cuts = sample.candidates[j].column, sample.names, []
        for partner, found in _interactions(sample, screen, j):
            for places in column.with_neighbours(found.places):
                cut = Earned(
                    names[j], None if partner is None else names[partner], column.cut(places[1]), found.gain
                )
                cuts.append((cut, sample.doubt(j, partner, found, places) if rows_within else None))
        return cuts

    by_column = in_threads(cuts_of, sample.candidates, threads_for(sample.cells.size))
    earned = _placed([cut for cuts in by_column for cut in cuts], rows_within)
    return record.having_earned(earned, record.chosen)


def _interactions(
    sample: SampledColumns, screen: Screen | None, j: int
) -> Iterator[tuple[int | None, Interaction]]:
    """What a measurement earns with no partner, and then with each."""
    candidate = sample.candidates[j]
    yield None, Interaction(places_of(candidate.own), sample.everyone, math.inf)
    for partner, place in screen.promising(j) if screen else ():
        if other := sample.candidates.get(partner):
            found = with_measurement(candidate, other.column, place)
        else:
            found = with_category(candidate, sample.levels(partner))
        if found:
            yield partner, found


def _placed(cuts: Sequence[tuple[Earned, Doubt | None]], rows_within: RowsWithin | None) -> list[Earned]:
    """The cuts with their doubts settled, where the rows can be had."""
    windows = list(dict.fromkeys(doubt.window for _, doubt in cuts if doubt))
    nearby = dict(zip(windows, rows_within(windows) if rows_within and windows else (), strict=True))
    earned = []
    for cut, doubt in cuts:
        rows = nearby[doubt.window] if doubt else None
        earned.append(cut._replace(value=doubt.settled(rows)) if doubt and rows else cut)
    return earned
