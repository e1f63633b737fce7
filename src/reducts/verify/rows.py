"""Which columns tell two rows apart, straight from the definitions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.verify import TooMuchWork

type Integers = NDArray[np.integer]  # Pairs are two lines of row numbers.


class Tolerance(NamedTuple):
    values: NDArray[np.float64]  # by code, ascending; NaN for a missing cell
    amount: float
    share: float  # of the larger magnitude

    def covers(self, one: Integers, other: Integers) -> NDArray[np.bool_]:
        """Whether two codes are alike. The slack keeps 0.4 − 0.1 within 0.3, however that is rounded."""
        size = np.maximum(abs(self.values[one]), abs(self.values[other]))
        with np.errstate(invalid="ignore", over="ignore"):
            allowed = self.amount + self.share * size
            slack = np.minimum(2 * np.finfo(float).eps * size + 1e-12 * allowed, 1e-3 * allowed)
            return (size < np.inf) & (abs(self.values[one] - self.values[other]) <= allowed + slack)

    def reach(self) -> Integers:
        """For each code, the highest that is alike, by binary search."""
        codes = reach = np.arange(len(self.values))
        for bit in reversed(range(len(codes).bit_length())):
            further = np.minimum(reach + (1 << bit), len(codes) - 1)
            reach = np.where(self.covers(codes, further), further, reach)
        return reach


@dataclass
class CodedRows:
    codes: Integers  # rows by columns
    tolerances: dict[int, Tolerance]  # by column
    wildcards: dict[int, int]  # by column, the code that matches any other
    work_left: int  # in comparisons of two cells; a tolerance counts as 4, and listing a pair as 3

    def exact(self, columns: Iterable[int]) -> list[int]:
        """Those of the columns in which only equal cells are alike."""
        return [c for c in columns if c not in self.tolerances and c not in self.wildcards]

    def blocks(self, rows: Integers, columns: Iterable[int]) -> Integers:
        """A small number for each of the rows, which two share just if they are equal in these columns."""
        block, count, columns = np.zeros(len(rows), np.int64), 1, list(columns)
        cells = self.codes if len(rows) == len(self.codes) else self.codes[rows]  # `rows` ascend.
        for column in np.ascontiguousarray(cells.take(columns, axis=1).T):
            values = int(column.max(initial=0)) + 1
            if count * values >= 1 << 63:
                block, count = np.unique_inverse(block)[1], len(rows)
            block *= values
            block += column
            count *= values
        return block if count <= 2 * len(rows) else np.unique_inverse(block)[1]

    def differ(self, pairs: Integers, columns: list[int]) -> NDArray[np.bool_]:
        """Pairs by columns: whether the column tells the pair apart."""
        self.spend(pairs.shape[1] * sum(4 if column in self.tolerances else 1 for column in columns))
        first, second = self.codes[pairs[:, :, None], columns]
        wild = np.array([self.wildcards.get(column, -1) for column in columns])
        apart = (first != second) & (first != wild) & (second != wild)
        for place, column in enumerate(columns):
            if column in self.tolerances:
                apart[:, place] &= ~self.tolerances[column].covers(first[:, place], second[:, place])
        return apart

    def near(self, rows: Integers, block: Integers, columns: list[int]) -> Iterator[Integers]:
        """Batches of pairs within blocks, among which is every pair that is alike in all the columns."""
        low = high = block.astype(np.int64) << 32
        # A row can be alike only to those that follow it closely in the order of one tolerant column.
        if swept := [c for c in columns if c in self.tolerances and c not in self.wildcards]:
            cells = self.codes[rows, finest := max(swept, key=lambda c: len(self.tolerances[c].values))]
            low, high = low + cells, high + self.tolerances[finest].reach()[cells]
        order = low.argsort()
        followers = low[order].searchsorted(high[order], side="right") - np.arange(len(rows)) - 1
        self.spend(3 * int(followers.sum()))
        rows, starts = rows[order], np.arange(len(rows))
        for gap in range(1, followers.max(initial=0) + 1):
            starts = starts[followers[starts] >= gap]
            yield rows[np.stack((starts, starts + gap))]

    def spend(self, work: int) -> None:
        self.work_left -= work
        if self.work_left < 0:
            raise TooMuchWork
