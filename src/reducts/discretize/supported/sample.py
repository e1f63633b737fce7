"""A table's sampled rows, column by column, and what they leave in doubt about a cut."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import sample_by_class
from reducts.discretize.record import CutRecord
from reducts.discretize.splitting import Groups, Measurement, commonest, ungrouped
from reducts.discretize.supported.earning import Candidate, Interaction
from reducts.discretize.supported.placing import Doubt, Window
from reducts.options.reading import MOST_BINS
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Codes, Indices

_MOST_LEVELS = 16  # The rarer levels of a category count as one.
_UNLIKELY = 12.0  # A place is ruled out if it makes the sample exp(_UNLIKELY) times less likely.
_UNSEEN = 0.01  # the count given to a class that the sample does not show on one side
# As shares of the sample, the widest windows that are worth a second look:
_WIDEST_IF_DECISIVE = 0.1  # for a cut with a single class on one side
_WIDEST_OTHERWISE = 0.01


class _Span(NamedTuple):
    """The values between which a cut lies."""

    low: Any
    high: Any
    costs: NDArray[np.float64]  # as in `Doubt`
    is_narrow: bool


class SampledColumns:
    """The columns that are to be cut are `candidates`. In `codes` the others are categories."""

    def __init__(self, table: DecisionTable, codes: Codes, record: CutRecord, size: int) -> None:
        rows = sample_by_class(table.decisions, size)
        counts = np.bincount(table.decisions)
        sampled = np.bincount(table.decisions[rows], minlength=len(counts))
        # The rows of the table that one sampled row of each class stands for.
        self._weights = np.maximum(counts, 1) / np.maximum(sampled, 1)
        self._columns, self._given = table.columns, record.given
        self.names = table.names
        self.classes = Groups(table.decisions[rows].astype(np.intp), len(counts))
        self.everyone = ungrouped(len(rows))
        self.cells = np.ascontiguousarray(codes[rows].T)
        self.candidates = {
            j: Candidate.of(self._measurement(j), self.everyone, record.bins or MOST_BINS)
            for j, name in enumerate(self.names)
            if name in record.chosen
        }

    def _measurement(self, j: int) -> Measurement:
        return Measurement.of(self.cells[j], self._columns[j].known, self.classes)

    def _levels_by_code(self, j: int) -> Indices:
        return commonest(self.cells[j], _MOST_LEVELS)

    def levels(self, j: int) -> Groups:
        """The groups of rows that a category makes."""
        by_code = self._levels_by_code(j)
        return Groups(by_code[self.cells[j]], int(by_code.max()) + 1)

    def doubt(self, j: int, partner: int | None, found: Interaction, places: Sequence[int]) -> Doubt | None:
        """How to place a cut on all rows, if it is sharp. `places` has its place between its neighbours'."""
        column = self.candidates[j].column
        span = self._span(column, found.groups, places)
        if not span.is_narrow:
            return None
        window = Window(self.names[j], span.low, span.high, None if partner is None else self.names[partner])
        if partner is None:
            return Doubt(window, span.costs)
        if partner not in self.candidates:
            given = self._given.get(self.names[partner])
            certain = None if given is None else [(cut, cut, cut) for cut in given]
            return Doubt(window, span.costs, certain, self._levels_by_code(partner))
        other, groups, partner_cuts = self.candidates[partner].column, column.intervals(found.places), []
        for around in other.with_neighbours(found.partner_places):
            its_span = self._span(other, groups, around)
            partner_cuts.append((its_span.low, other.cut(around[1]), its_span.high))
        return Doubt(window, span.costs, partner_cuts)

    def _span(self, column: Measurement, groups: Groups, places: Sequence[int]) -> _Span:
        begin, place, end = places
        sides = np.array([column.counts(groups, begin, place), column.counts(groups, place, end)])
        rows = column.order[begin:end]
        # How much less likely the sample would be with the cut after each row, but for a constant.
        surprise = _costs(sides)[groups.of[rows], self.classes.of[rows]].cumsum()
        plausible = begin + np.flatnonzero(surprise < surprise[place - begin - 1] + _UNLIKELY)
        first, last = max(begin, int(plausible[0]) - 1), min(end - 1, int(plausible[-1]) + 2)
        is_decisive = (np.count_nonzero(sides, axis=2) == 1).any()
        widest = len(groups.of) * (_WIDEST_IF_DECISIVE if is_decisive else _WIDEST_OTHERWISE)
        low, high = (column.known.item(column.code_at(edge)) for edge in (first, last))
        return _Span(low, high, _costs(sides * self._weights), last - first <= widest)


def _costs(sides: NDArray[Any]) -> NDArray[np.float64]:
    """The log odds against a row's lying below a cut, from the counts by side, group and class."""
    counts = sides + _UNSEEN
    below, above = np.log(counts / counts.sum(axis=2, keepdims=True))
    return np.asarray(above - below)
