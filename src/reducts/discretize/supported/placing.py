"""Placing on all rows a cut that was chosen on a sample.

One row on the wrong side of a sharp threshold leaves its whole block undecided. The sample says between
which values the threshold must lie, and only the rows between those values are looked at again.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import bins_of, cut_below, first_codes
from reducts.schema.table import DecisionTable

_TIE_BREAK = 1e-3  # the weight of a row that may be on either side of the partner's cut


class Window(NamedTuple):
    """The rows whose value in a column is from `low` to `high`, both included."""

    column: str
    low: Any
    high: Any
    partner: str | None


class Nearby(NamedTuple):
    """The rows of a window. A partner's cells are values if it is binned, and otherwise codes."""

    values: NDArray[Any]
    partners: NDArray[Any] | None
    decisions: NDArray[Any]


type RowsWithin = Callable[
    [Sequence[Window]], Sequence[Nearby | None]
]  # None for a window with too many rows


@dataclass(frozen=True, eq=False)
class Doubt:
    """What is needed to place one cut. A group is a level or an interval of the partner, if there is one."""

    window: Window
    costs: NDArray[np.float64]  # by group and class: the log odds against a row's lying below the cut
    partner_cuts: Sequence[tuple[Any, Any, Any]] | None = None  # each at its lowest, likeliest and highest
    levels: NDArray[np.intp] | None = None  # the group of each of the partner's codes, if they differ

    def settled(self, rows: Nearby) -> Any:
        """The cut that makes the rows of the window most likely."""
        costs = np.pad(self.costs, (0, 1))  # An unseen level or class says nothing.
        groups, weights = self._groups(rows.partners)
        labels = np.minimum(rows.decisions, costs.shape[1] - 1)
        values, ranks = np.unique(rows.values, return_inverse=True)
        totals = np.bincount(ranks, costs[groups, labels] * weights).cumsum()
        return cut_below(values, int(totals[:-1].argmin()) + 1)

    def _groups(self, cells: Any) -> tuple[Any, Any]:
        """The group of each row, and its weight."""
        if cells is None:
            return 0, 1.0
        weights: Any = 1.0
        if (cuts := self.partner_cuts) is not None:
            low, likely, high = (bins_of(cells, [cut[i] for cut in cuts]) for i in range(3))
            cells, weights = (
                np.where(np.isnan(cells), len(cuts) + 1, likely),
                np.where(low > high, _TIE_BREAK, 1),
            )
        if self.levels is not None:
            cells = np.append(self.levels, -1).take(cells, mode="clip")
        return cells, weights


def rows_in_memory(table: DecisionTable, binned: Collection[str], windows: Sequence[Window]) -> list[Nearby]:
    """The rows of some windows, from a table before its binning."""
    index_of = {name: j for j, name in enumerate(table.names)}
    by_column: dict[str, list[Window]] = {}
    for window in windows:
        by_column.setdefault(window.column, []).append(window)
    found = {}
    for name, its_windows in by_column.items():
        codes, known = table.codes[:, index_of[name]].copy(), table.columns[index_of[name]].known
        for window in its_windows:
            low, high = first_codes(known, [window.low, window.high])
            rows = np.flatnonzero((codes >= low) & (codes <= high))
            partner = window.partner
            cells = None if partner is None else _cells(table, index_of[partner], rows, partner in binned)
            found[window] = Nearby(known[codes[rows]], cells, table.decisions[rows])
    return [found[window] for window in windows]


def _cells(table: DecisionTable, j: int, rows: NDArray[np.intp], as_values: bool) -> NDArray[Any]:
    codes, column = table.codes[rows, j], table.columns[j]
    if not as_values:
        return codes
    values = column.known.take(codes, mode="clip")
    if column.missing is None:
        return values
    return np.where(
        codes == column.missing, np.datetime64("NaT") if column.kind == "date" else np.nan, values
    )
