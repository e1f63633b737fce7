"""Finishing the staircase: a few columns that decide a table exactly are cut until every row is decided.

The earned cuts follow a slanted boundary only roughly. Columns of noise would split by luck the blocks that
they leave mixed, and so become part of every reduct.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.chance import ODDS, agreement
from reducts.discretize.discernibility import discerning_cuts, renumbered
from reducts.discretize.intervals import cut_below, first_codes, sample_by_class
from reducts.discretize.methods import apply_cuts
from reducts.discretize.record import CutRecord, Cuts, in_order
from reducts.discretize.supported.boundary import Boundary
from reducts.discretize.supported.earning import FEWEST_ROWS
from reducts.kernels.jit import kernel
from reducts.schema.table import DecisionTable, Values
from reducts.support.arrays import Codes, Indices, Integers, Matrix, Reals

_SAMPLE_ROWS = 5000
_MOST_COLUMNS = 6  # in an exact set
_MOST_MEASUREMENTS = 4  # among them


def finished(table: DecisionTable, bins: Codes, record: CutRecord) -> CutRecord:
    """The record with more cuts, if some columns decide the table exactly. `bins` has the codes so far."""
    if len(bins) < FEWEST_ROWS or record.bins:
        return record
    known = {j: table.columns[j].known for j, name in enumerate(table.names) if name in record.chosen}
    whole = _Rows(table.codes, bins, table.decisions.astype(np.intp), known, table.names)
    sample = whole.only(sample_by_class(table.decisions, _SAMPLE_ROWS)).without_copies()
    exact = sample.exact_columns()
    if exact and len(bins) > _SAMPLE_ROWS and not whole.follows_from(exact):
        exact = whole.without_copies().exact_columns()  # The sample may have missed a rare exception.
    return _with_further_cuts(record, whole, sorted(exact)) if exact else record


class Fetched(NamedTuple):
    """Rows of a larger table in the columns of `CutRecord.exact`. `values` are those of the binned ones."""

    codes: Codes
    values: Mapping[str, Values]
    decisions: Codes


def finished_on(rows: Fetched, record: CutRecord) -> CutRecord:
    """Go on with a sample's cuts on further rows, or take them back if those show an exception."""
    names, earned = record.exact, record.having_earned(record.earned, record.chosen)
    values = {j: rows.values[name] for j, name in enumerate(names) if name in rows.values}
    known = {j: values[j].known for j in values if names[j] in record.chosen}

    def under(cuts: Cuts) -> _Rows:
        starts = {j: [*first_codes(own.known, cuts[names[j]]), len(own.known)] for j, own in values.items()}
        return _Rows(rows.codes, apply_cuts(rows.codes, starts), rows.decisions.astype(np.intp), known, names)

    columns = list(range(len(names)))
    is_exact = under(earned.cuts).follows_from(columns)
    return _with_further_cuts(record, under(record.cuts), columns) if is_exact else earned


def _with_further_cuts(record: CutRecord, rows: _Rows, exact: list[int]) -> CutRecord:
    chosen = dict(record.chosen)
    for j, starts in rows.further_cuts(exact).items():
        name = rows.names[j]
        chosen[name] = in_order([*chosen[name], *(cut_below(rows.known[j], code) for code in starts)])
    return replace(record, chosen=chosen, exact=tuple(rows.names[j] for j in exact))


@dataclass(frozen=True, eq=False)
class _Rows:
    """Some rows of a table, both with every value and in bins. `known` has the values of each measurement."""

    codes: Codes
    bins: Codes
    decisions: Indices
    known: dict[int, NDArray[Any]]
    names: Sequence[str]

    def only(self, rows: Indices) -> _Rows:
        return replace(self, codes=self.codes[rows], bins=self.bins[rows], decisions=self.decisions[rows])

    def without_copies(self) -> _Rows:
        """Copies of a row are no evidence, unless there is just one column to tell them by."""
        if self.codes.shape[1] == 1:
            return self
        weights: Any = np.random.default_rng(0).bit_generator.random_raw(self.codes.shape[1] + 1)
        hashes = self.codes @ weights[1:] + self.decisions.astype(np.uint64) * weights[0]
        return self.only(np.sort(np.unique(hashes, return_index=True)[1]))

    def exact_columns(self) -> list[int]:
        """A code, or else the columns of a boundary. Empty if there is neither."""
        for j in sorted(self.known, key=lambda j: (len(self.known[j]), self.names[j])):
            if self._is_code(j):
                return [j]
        gathered: list[int] = []
        for j in self._most_telling():
            gathered.append(j)
            # The most telling column may only be a rough summary of the true ones.
            for columns in gathered, gathered[1:]:
                if not self.known.keys().isdisjoint(columns) and self._boundary(columns).is_exact():
                    # A column that only accounts for a few stray rows goes, and those then show.
                    needed = self._briefest(columns)
                    if needed == columns or self._boundary(needed).is_exact():
                        return needed
        return []

    def follows_from(self, columns: list[int]) -> bool:
        """Whether what a sample showed of some columns holds in these rows too."""
        return (len(columns) == 1 and self._decides(columns[0])) or self._boundary(columns).is_exact()

    def further_cuts(self, columns: list[int]) -> dict[int, list[int]]:
        """The first code above each cut that it takes to leave no block of these columns mixed."""
        if len(columns) == 1:  # A cut wherever the decision changes within a bin.
            (j,) = columns
            codes, rows = np.unique(self.codes[:, j], return_index=True)
            changes = (np.diff(self.decisions[rows]) != 0) & (np.diff(self.bins[rows, j]) == 0)
            return {j: codes[1:][changes].tolist()}
        measured = sorted(self.known.keys() & columns, key=self.names.__getitem__)  # Names break ties.
        cells = np.column_stack([self.codes[:, measured], self.bins[:, columns]])
        sizes = {at: len(self.known[j]) for at, j in enumerate(measured)}
        starts = discerning_cuts(cells, self.decisions.astype(np.int32), sizes, len(cells))
        return {j: starts[at] for at, j in enumerate(measured)}

    def _decides(self, j: int) -> bool:
        """Whether equal values always have the same decision."""
        codes, decision_of = self.codes[:, j], np.empty(len(self.known[j]) + 1, np.intp)
        decision_of[codes] = self.decisions
        return bool((decision_of[codes] == self.decisions).all())

    def _is_code(self, j: int) -> bool:
        """Whether whole numbers or dates give the decision, beyond what their bins and chance would."""
        known = self.known[j]
        if (known.dtype.kind == "f" and (known != known.round()).any()) or not self._decides(j):
            return False
        parts = (self.bins[:, j] == code for code in np.unique(self.bins[:, j]))
        return sum(agreement(self.codes[rows, j], self.decisions[rows]) for rows in parts) > ODDS

    def _most_telling(self) -> Iterator[int]:
        """Columns, each the one that says most about the decision beside those before it."""
        cells = np.ascontiguousarray(self.bins.T, np.uint32)
        is_flat = cells.min(axis=1) == cells.max(axis=1)
        if uncut := [j for j in self.known if is_flat[j]]:  # These may matter only along the boundary.
            codes = self.codes.T[uncut]
            cells[uncut], is_flat[uncut] = codes > codes.mean(axis=1, keepdims=True), False
        left = np.array(sorted(np.flatnonzero(~is_flat).tolist(), key=self.names.__getitem__), np.intp)
        classes, measurements = int(self.decisions.max()) + 1, 0
        blocks, counts = np.zeros(len(self.decisions), np.intp), np.arange(len(self.decisions))
        logs = np.log([counts + classes / 2, counts + 1 / 2])
        for _ in range(_MOST_COLUMNS):
            if measurements == _MOST_MEASUREMENTS:
                left = np.setdiff1d(left, list(self.known), assume_unique=True)
            if not len(left):
                return
            keys = blocks * classes + self.decisions
            order = keys.argsort()
            groups = np.array([blocks[order], keys[order]])
            lengths = _code_lengths(cells, left, order, groups, logs, int(cells.max()) + 1)
            j = int(left[lengths.round(6).argmin()])
            yield j
            left, blocks, measurements = (
                left[left != j],
                _crossed(blocks, cells[j]),
                measurements + (j in self.known),
            )

    def _briefest(self, columns: list[int]) -> list[int]:
        """What is left once no column can be dropped for a shorter description."""
        parts = [columns, *([j for j in columns if j != dropped] for dropped in columns)]
        best = min(parts, key=lambda part: self._boundary(part).length() + ODDS / 2 * len(part))
        return columns if best is columns else self._briefest(best)

    def _boundary(self, columns: list[int]) -> Boundary:
        blocks, measured = np.zeros(len(self.decisions), np.intp), [j for j in columns if j in self.known]
        for j in columns:
            blocks = _crossed(blocks, self.bins[:, j])
        points = np.empty((len(blocks), len(measured)))
        for at, j in enumerate(measured):  # Missing cells have their own bin, so any value does.
            values = self.known[j].take(self.codes[:, j], mode="clip").astype(np.float64)
            points[:, at] = np.where(abs(values) < 1e300, values, 0)
        return Boundary(blocks, points, self.decisions)


def _crossed(blocks: Indices, codes: Codes) -> Indices:
    return renumbered(blocks * (int(codes.max()) + 1) + codes)[0]


@kernel
def _code_lengths(
    cells: Matrix[np.uint32],
    columns: Integers,
    order: Integers,
    groups: Matrix[np.int64],
    logs: Matrix[np.float64],
    values: int,
) -> Reals:
    """For each of some columns, the nats that describe the decisions once it has split the blocks.

    This is Krichevsky and Trofimov's code: a row costs the log of the rows before it in its part of a block,
    less the log of those that have its class, each with a start. `order` sorts the rows by block and class,
    and `groups` has their blocks, then their blocks and classes. `seen` counts the rows of `group_of`.
    """
    lengths = np.zeros(len(columns))
    seen, group_of = np.zeros(values, np.int64), np.full(values, -1)
    for at in range(len(columns)):
        for side in range(2):
            total, offset = 0.0, (2 * at + side) << 40
            for i in range(len(order)):
                code, group = cells[columns[at], order[i]], groups[side, i] + offset
                count = seen[code] if group_of[code] == group else 0
                total += logs[side, count]
                seen[code], group_of[code] = count + 1, group
            lengths[at] += -total if side else total
    return lengths
