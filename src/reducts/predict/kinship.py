"""Whether the rows of a block are related: then most rows have their nearest neighbour in their own block.

Rows are compared within their class, and a numeric outcome is one more column. The column that defines the
blocks, or that the file is sorted by, is left out, so sorting alone relates nothing.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.predict.outcome import Response
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Flags, Integers, Reals

_LEVELS = 10  # A number with no more values counts as a category.
_PROBES, _COLUMNS = 150, 60  # These only bound the work.
_TIE = 1e-3


class Points:
    """Some rows of a table, with each number as ranks of variance 1."""

    def __init__(self, table: DecisionTable, outcome: Response, rows: Integers) -> None:
        chosen = np.sort(np.random.default_rng(0).permutation(table.codes.shape[1])[:_COLUMNS])
        self._places = {table.names[j]: place for place, j in enumerate(chosen.tolist())}
        lines: list[NDArray[Any]] = list(table.codes[np.ix_(rows, chosen)].T.copy())
        numeric = [table.columns[j].numeric for j in chosen.tolist()]
        if outcome.numeric:
            lines.append(np.unique(outcome.values[rows], return_inverse=True)[1])
            numeric.append(True)
        self._labels = np.zeros(len(rows), np.intp) if outcome.numeric else outcome.values[rows]
        self._lines = np.empty((len(lines), len(rows)), np.float32)
        self._numeric: Flags = np.array(numeric)
        for place, line in enumerate(lines):
            counts = np.bincount(line)
            self._numeric[place] &= np.count_nonzero(counts) > _LEVELS
            self._lines[place] = (counts.cumsum() - counts / 2)[line]
        self._lines[self._numeric] = _standardised(self._lines[self._numeric])

    def unsort(self) -> None:
        """Take out the number that rises or falls most steadily, and all that it explains of the others."""
        if len(lines := self._lines[self._numeric]):
            counts = np.bincount(self._labels).clip(1)
            lines -= np.array([np.bincount(self._labels, line) / counts for line in lines])[:, self._labels]
            steps = np.sign(np.diff(lines))
            steadiness = np.abs(steps.sum(axis=1)) / np.abs(steps).sum(axis=1).clip(1)
            if steadiness.max() > 1 / 2:
                key = lines[steadiness.argmax()]
                lines -= np.outer(lines @ key, key) / (key @ key or 1)
            self._lines[self._numeric] = _standardised(lines)

    def wanders(self) -> float:
        """The highest correlation of a number with itself in the next row."""
        lines = self._lines[self._numeric]
        return float((lines[:, 1:] * lines[:, :-1]).mean(axis=1).max(initial=0))

    def distances(self, these: Integers, those: Integers, without: str | None = None) -> Reals:
        """Between pairs of these rows, by their places. The two arrays are broadcast."""
        total = np.zeros(np.broadcast_shapes(these.shape, those.shape), np.float32)
        gaps = np.empty_like(total)
        for place, line in enumerate(self._lines):
            if without is not None and place == self._places.get(without):
                continue
            if self._numeric[place]:
                total += np.abs(np.subtract(line[these], line[those], out=gaps), out=gaps)
            else:
                total += line[these] != line[those]
        return total.astype(np.float64)

    def kinship(self, blocks: Integers, without: str | None = None) -> float:
        """Of the rows that are not alone in their block, the share whose nearest is in it, less chance's."""
        rows = np.arange(len(blocks))
        probes = np.random.default_rng(0).permutation(rows)[:_PROBES, None]
        distances = self.distances(probes, rows, without)
        rivals = (self._labels[probes] == self._labels) & (probes != rows)
        mates = rivals & (blocks[probes] == blocks)
        inside, outside = (np.where(each, distances, np.inf).min(axis=1) for each in (mates, rivals & ~mates))
        by_chance = mates.sum(axis=1) / rivals.sum(axis=1).clip(1)
        nearer = inside + _TIE < outside  # A tie, as on a factorial grid, counts against.
        return float((nearer - by_chance).sum() / max((1 - by_chance)[by_chance > 0].sum(), len(probes) / 2))


def _standardised(lines: NDArray[np.float32]) -> NDArray[np.float32]:
    lines = lines - lines.mean(axis=1, keepdims=True)
    spreads = lines.std(axis=1, keepdims=True)
    spreads[spreads <= _TIE] = np.inf
    return lines / spreads
