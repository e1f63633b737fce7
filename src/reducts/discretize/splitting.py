"""Splitting one measurement where that lowers the entropy of the decision most.

Entropies and gains are totals over rows, in nats. Twice a gain is the likelihood-ratio statistic.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import cut_below
from reducts.kernels.jit import kernel
from reducts.support.arrays import Cube, Indices, Integers, Reals

_ROUNDING = 1e-7  # Gains closer than this are equal, and the first of them wins.


@lru_cache(maxsize=2)
def n_log_n(rows: int) -> NDArray[np.float64]:
    """n log n for each count up to a number of rows."""
    counts = np.arange(rows + 1.0)
    return counts * np.log(np.maximum(counts, 1))


def entropy(counts: NDArray[Any]) -> Any:
    """The entropy of the class counts along the last axis."""
    total = counts.sum(axis=-1)
    return total * np.log(np.maximum(total, 1)) - (counts * np.log(np.maximum(counts, 1))).sum(axis=-1)


@kernel
def _sweep(
    order: Integers,
    codes: NDArray[np.uint32],
    groups: Integers,
    classes: Integers,
    table: Reals,
    counts: Cube[np.int64],
) -> Any:
    """For rows in rising order: the rows below the best cut, and the last three fields of its `BestCut`.

    `counts` starts as zeros, by side, group and class; the last class stands for a group's total. Rows
    move from above the cut to below it, and `gain` is always the entropy that a cut at that point saves.
    """
    below, above, total = 0, 1, counts.shape[2] - 1
    for i in range(len(order)):
        counts[above, groups[order[i]], classes[order[i]]] += 1
    whole, freedom = 0.0, 0
    for group in range(counts.shape[1]):
        size = 0
        for label in range(total):
            alike = counts[above, group, label]
            whole, freedom, size = whole - table[alike], freedom + (alike > 0), size + alike
        counts[above, group, total] = size
        whole, freedom = whole + table[size], freedom - (size > 0)

    gain, best_gain, best_place = 0.0, 0.0, 0
    for i in range(len(order) - 1 if freedom else 0):
        group, label = groups[order[i]], classes[order[i]]
        alike, size = counts[below, group, label], counts[below, group, total]
        counts[below, group, label], counts[below, group, total] = alike + 1, size + 1
        step = (table[alike + 1] - table[alike]) - (table[size + 1] - table[size])
        alike, size = counts[above, group, label], counts[above, group, total]
        counts[above, group, label], counts[above, group, total] = alike - 1, size - 1
        gain += step + ((table[alike - 1] - table[alike]) - (table[size - 1] - table[size]))
        if gain > best_gain + _ROUNDING and codes[order[i + 1]] > codes[order[i]]:
            best_gain, best_place = gain, i + 1
    return best_place, best_gain, whole, freedom


@dataclass(frozen=True, eq=False)
class Groups:
    """A number for each row, from 0 to below `count`: its class, or its level in another column."""

    of: Indices
    count: int


class BestCut(NamedTuple):
    """The best cut of the rows from `begin` to `end`, in a measurement's order."""

    begin: int
    place: int  # of the first row above the cut
    end: int
    gain: float
    entropy: float  # of those rows within their groups, before the cut
    freedom: int  # the degrees of freedom of a cut through them


@dataclass(eq=False)
class Measurement:
    """A continuous column on the sampled rows. A cut is a place in the order of its known values."""

    codes: NDArray[np.uint32]
    known: NDArray[Any]  # the value of each code; the next code is that of a missing cell
    order: Indices  # the rows that have a value, by rising value
    classes: Groups

    @classmethod
    def of(cls, codes: NDArray[Any], known: NDArray[Any], classes: Groups) -> Measurement:
        keys = codes.astype(np.int64) << 32 | np.arange(len(codes))  # quicker to sort than to argsort
        order = np.sort(keys)[: np.count_nonzero(codes < len(known))] & 0xFFFFFFFF
        return cls(codes.astype(np.uint32), known, order, classes)

    def code_at(self, place: int) -> int:
        return int(self.codes[self.order[place]])

    def cut(self, place: int) -> Any:
        """A round value in the gap at a place."""
        return cut_below(self.known[self.codes[self.order[place - 1 : place + 1]]], 1)

    def intervals(self, places: Sequence[int]) -> Groups:
        """The interval of each row under some cuts. Missing cells come last."""
        groups = (self.codes >= len(self.known)).astype(np.intp)
        for place in places:
            groups += self.codes >= self.code_at(place)
        return Groups(groups, len(places) + 2)

    def with_neighbours(self, places: Sequence[int]) -> list[tuple[int, int, int]]:
        """Each of some rising places, between the one before it and the one after it."""
        edges = [0, *places, len(self.order)]
        return list(zip(edges, edges[1:], edges[2:], strict=False))

    def counts(self, groups: Groups, begin: int, end: int) -> Indices:
        """The rows between two places, by group and class."""
        rows, classes = self.order[begin:end], self.classes
        cells = groups.of[rows] * classes.count + classes.of[rows]
        return np.bincount(cells, minlength=groups.count * classes.count).reshape(groups.count, -1)

    def best_split(self, groups: Groups, begin: int = 0, end: int | None = None) -> BestCut:
        """The cut that gains most within the groups. Its gain is 0 if there is none."""
        end = len(self.order) if end is None else end
        counts = np.zeros((2, groups.count, self.classes.count + 1), np.intp)
        table = n_log_n(len(self.codes))
        below, *merits = _sweep(self.order[begin:end], self.codes, groups.of, self.classes.of, table, counts)
        return BestCut(begin, begin + below, end, *merits)

    def splits(
        self, first: BestCut, groups: Groups, accepts: Callable[[BestCut], bool], most: int
    ) -> list[BestCut]:
        """A split, and then those within its parts that are accepted, coarse before fine."""
        taken = [first]
        parts = deque([(first.begin, first.place), (first.place, first.end)])
        while parts and len(taken) < most:
            split = self.best_split(groups, *parts.popleft())
            if split.gain and accepts(split):
                taken.append(split)
                parts += [(split.begin, split.place), (split.place, split.end)]
        return taken

    def pays(self, split: BestCut) -> bool:
        """Fayyad and Irani's rule: whether a split of ungrouped rows gains more than it takes to describe."""
        if not split.gain:
            return False
        rows, kinds = split.end - split.begin, split.freedom + 1
        price = math.log((rows - 1) * (3**kinds - 2)) - kinds * split.entropy / rows
        if split.gain <= price:  # Its parts can only add to the price.
            return False
        for begin, end in (split.begin, split.place), (split.place, split.end):
            counts = [
                count for count in np.bincount(self.classes.of[self.order[begin:end]]).tolist() if count
            ]
            shares = [count / (end - begin) for count in counts]
            price -= len(shares) * sum(share * math.log(share) for share in shares)
        return split.gain > price


def places_of(splits: Sequence[BestCut]) -> list[int]:
    return sorted(split.place for split in splits)


def commonest(codes: NDArray[Any], most: int) -> Indices:
    """For each code its rank by frequency. The rarest share the last of `most` ranks."""
    counts = np.bincount(codes)
    ranks = np.argsort(-counts, kind="stable").argsort()
    return np.minimum(ranks, min(most, int(np.count_nonzero(counts))) - 1)


def ungrouped(rows: int) -> Groups:
    return Groups(np.zeros(rows, np.intp), 1)


@lru_cache
def chance(freedom: int, odds: float) -> float:
    """The gain that a meaningless cut, fixed in advance, exceeds less than once in exp(odds) times.

    That is half a quantile of chi-square with so many degrees of freedom, after Wilson and Hilferty.
    """
    freedom = max(freedom, 1)
    variance = 2 / (9 * freedom)
    deviations = math.sqrt(2 * odds - math.log(4 * math.pi * odds))
    return freedom / 2 * (1 - variance + deviations * math.sqrt(variance)) ** 3
