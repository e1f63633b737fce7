"""RFSA-RST. Equation numbers are the paper's; the formulas were lost from our copy and are reconstructed.

"A novel strategy for minimum attribute reduction based on rough set theory and fish swarm algorithm".
A fish is a subset of a fixed size, coded as its rank in lexicographic order (section 3).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb, exp, log2
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.published.counting import Subsets
from reducts.published.population import BySize, Level
from reducts.published.settings import count, share
from reducts.support.arrays import Flags, Reals

type Ranks = NDArray[Any]  # int64 while that is safe, else Python's integers

_MACHINE_BITS = 48  # leaves room to add up the ranks of a school
_FLOAT_BITS = 52

_TRIES_AT_ONCE = 10
_MOST_RANKS_TRACKED = 1 << 16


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


class School(NamedTuple):
    """Points among the ranks, and the food at each: the dependency of its subset."""

    ranks: Ranks
    food: Reals

    @classmethod
    def joined(cls, first: School, second: School) -> School:
        return cls(np.concatenate([first.ranks, second.ranks]), np.concatenate([first.food, second.food]))

    def only(self, some: NDArray[np.bool_ | np.intp]) -> School:
        return School(self.ranks[some], self.food[some])


class Water:
    """The ranks of the subsets of one size."""

    def __init__(self, level: Level) -> None:
        self.level, self.coding = level, Coding(level.free, level.size)
        is_small = self.coding.count <= _MOST_RANKS_TRACKED
        self._unseen = np.ones(self.coding.count, np.bool_) if is_small else None

    def school_at(self, ranks: Ranks) -> School:
        if self._unseen is not None:  # Not in the paper: a size is left once all its subsets have been seen.
            self._unseen[ranks - 1] = False
            self.level.is_over |= not self._unseen.any()
        return School(ranks, self.level.dependency(self.coding.decode(ranks)))


@dataclass(frozen=True, kw_only=True)
class Rfsa(BySize):
    """A school of fish, each the rank of a subset of k attributes, for growing k."""

    tries: int = count(100, "Points that a preying fish samples before it jumps at random.")
    crowding: float = share(0.618, "The share of the school in view at which a place is too crowded.")

    def generations(self, level: Level, rng: Generator) -> Iterator[Reals]:
        water = Water(level)
        school = water.school_at(water.coding.draw(self.population, rng))
        yield school.food
        for generation in range(self.iterations):
            visual, step = map(water.coding.bits, schedules(generation / self.iterations))
            seen = neighbours(school, visual, water.coding)
            has_room = seen.any(axis=1) & (seen.sum(axis=1) < self.crowding * self.population)

            # Every fish tries both swarming and following, and preys where one leads to no more food.
            both = School.joined(school, school)
            aims = School.joined(swarm(school, seen, water), follow(school, seen))
            is_led = np.tile(has_room, 2) & (aims.food > both.food)
            targets = aims.ranks.copy()
            is_hungry = np.zeros(len(targets), np.bool_)
            targets[~is_led], is_hungry[~is_led] = prey(both.only(~is_led), visual, self.tries, water, rng)

            moved = towards(both.ranks, targets, step, water.coding, rng)
            moved[is_hungry] = in_view(both.ranks[is_hungry], visual, water.coding, rng)  # a random jump
            school = better_half(water.school_at(moved))
            yield school.food


def neighbours(school: School, visual: float, coding: Coding) -> Flags:
    """For each fish, the others that it sees."""
    seen = abs(school.ranks[:, None] - school.ranks) <= coding.whole(np.ones(1), visual)
    np.fill_diagonal(seen, False)
    return seen


def swarm(school: School, seen: Flags, water: Water) -> School:
    """Equation 5: for each fish, the centre of its neighbours."""
    centres = (seen * school.ranks).sum(axis=1) // seen.sum(axis=1).clip(1)
    return water.school_at(centres.clip(1))


def follow(school: School, seen: Flags) -> School:
    """Equation 6: for each fish, the neighbour that has most food."""
    return school.only(np.where(seen, school.food, -1).argmax(axis=1))


def prey(school: School, visual: float, tries: int, water: Water, rng: Generator) -> tuple[Ranks, Flags]:
    """Equation 4: for each fish, the first better point that it samples, and whether it found none."""
    targets, is_hungry = school.ranks.copy(), np.ones(len(school.ranks), np.bool_)
    while tries and is_hungry.any() and not water.level.is_over:
        hungry, batch = np.flatnonzero(is_hungry), min(tries, _TRIES_AT_ONCE)
        points = water.school_at(in_view(school.ranks[hungry].repeat(batch), visual, water.coding, rng))
        better = points.food.reshape(-1, batch) > school.food[hungry, None]
        targets[hungry] = points.ranks.reshape(-1, batch)[np.arange(len(hungry)), better.argmax(axis=1)]
        is_hungry[hungry] = ~better.any(axis=1)
        tries -= batch
    return targets, is_hungry


def towards(fish: Ranks, targets: Ranks, step: float, coding: Coding, rng: Generator) -> Ranks:
    """The integer increment of section 4.1."""
    stride = coding.whole(rng.random(len(fish)), step).clip(1)
    return fish + (targets - fish).clip(-stride, stride)


def better_half(both: School) -> School:
    """Of each fish's two moves, one in each half, the one that found more food."""
    size = len(both.ranks) // 2
    return both.only(np.arange(size) + size * (both.food[size:] > both.food[:size]))


def schedules(progress: float) -> tuple[float, float]:
    """The visual distance and the step, as shares of all ranks: a Lorentzian and a normal curve."""
    return 0.5 / (1 + (3 * progress) ** 2), 0.25 * exp(-((3 * progress) ** 2) / 2)


def in_view(fish: Ranks, visual: float, coding: Coding, rng: Generator) -> Ranks:
    """A point near each fish, at a log-uniform scale, because near ranks tend to share attributes."""
    offsets = coding.whole(rng.uniform(-1, 1, len(fish)), visual * rng.random(len(fish)))
    return (fish + offsets).clip(1, coding.count)
