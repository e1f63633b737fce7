"""RFSA-RST's coding (section 3): a subset of fixed size is its rank in lexicographic order."""

from math import comb, log2
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.published.counting import Subsets
from reducts.support.arrays import Reals

type Ranks = NDArray[Any]  # int64 while that is safe, else Python's integers

_MACHINE_BITS = 48  # leaves room to add up the ranks of a school
_FLOAT_BITS = 52


class Coding:
    """The ranks 1 to `count` of the subsets of `size` among `width` attributes."""

    def __init__(self, width: int, size: int) -> None:
        self.width, self.size, self.count = width, size, comb(width, size)
        self._kind = np.int64 if self.count.bit_length() <= _MACHINE_BITS else object
        # The paper's matrix: line j holds binom(j + i, j + 1) for each i that slot j can take.
        self._binomials = np.empty((size, width - size + 1), self._kind)
        line = np.arange(width - size + 1).astype(self._kind)
        for slot in range(size):
            self._binomials[slot], line = line, line.cumsum()

    def decode(self, ranks: Ranks) -> Subsets:
        """Algorithm 1. It counts from the last rank, so that each member takes one binary search."""
        rest, subsets = self.count - ranks, np.zeros((len(ranks), self.width), np.bool_)
        everyone = np.arange(len(ranks))
        for slot in reversed(range(self.size)):
            place = self._binomials[slot].searchsorted(rest, side="right") - 1
            rest = rest - self._binomials[slot].take(place)
            subsets[everyone, self.width - 1 - slot - place] = True
        return subsets

    def draw(self, number: int, rng: Generator) -> Ranks:
        """Uniform ranks."""
        length = self.count.bit_length() // 8 + 8
        return np.array(
            [1 + int.from_bytes(rng.bytes(length)) % self.count for _ in range(number)], self._kind
        )

    def bits(self, share: float) -> float:
        """The logarithm of a share of all ranks, and at least of 1. A float could not hold the number."""
        return max(0.0, log2(self.count) + log2(share))

    def whole(self, factors: Reals, bits: Reals | float) -> Ranks:
        """The integers nearest to factor × 2 ** bits."""
        if self._kind is not object:
            return np.rint(factors * np.exp2(bits)).astype(np.int64)
        shifts = np.maximum(0, np.ceil(bits + 0 * factors) - _FLOAT_BITS).astype(np.int64)
        return np.rint(factors * np.exp2(bits - shifts)).astype(np.int64).astype(object) << shifts.astype(
            object
        )
