"""What population methods share: random selection and crossover, and the search of one size after another."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.published.counting import Subsets
from reducts.published.evaluator import Evaluator
from reducts.published.settings import Search, count, individuals, share, switch
from reducts.relations.relation import Subset
from reducts.support.arrays import Reals


def roulette(weights: Reals, count: int, rng: Generator) -> NDArray[np.intp]:
    """Indices drawn in proportion to their weights, or evenly if those are all 0."""
    edges = weights.cumsum()
    if not edges[-1]:
        return rng.integers(len(weights), size=count)
    return edges.searchsorted((1 - rng.random(count)) * edges[-1])


def offspring(parents: Subsets, fitness: Reals, crossover: float, rng: Generator) -> Subsets:
    """Roulette selection, then one-point crossover of each pair with the given probability."""
    size, width = parents.shape
    pairs = (size + 1) // 2
    couples = parents.take(roulette(fitness, 2 * pairs, rng), axis=0).reshape(2, pairs, width)
    where, whether = rng.random((2, pairs, 1))
    swapped = (np.arange(width) > where * (width - 1)) & (whether < crossover)
    return np.where(swapped, couples[::-1], couples).reshape(-1, width)[:size]


def lowest(keys: Reals, counts: int | NDArray[np.int64]) -> Subsets:
    """Flags on the given number of lowest keys in each line. Random keys make a random subset."""
    return keys.argsort(axis=1).argsort(axis=1) < counts


class Level:
    """The subsets made of the core and `size` of the `free` other attributes."""

    def __init__(self, evaluator: Evaluator, core: Subset, size: int) -> None:
        self.size, self.free = size, int(np.count_nonzero(~core))
        self.valid: dict[bytes, Subset] = {}
        self.is_over = False  # once a subset is valid, or the method knows that it has seen them all
        self._evaluator, self._core, self._others = evaluator, core, np.flatnonzero(~core)

    def dependency(self, choices: Subsets) -> Reals:
        """The fitness of section 4.2, for flags on the free attributes. Valid subsets are kept."""
        evaluator, subsets = self._evaluator, self._core[None].repeat(len(choices), axis=0)
        subsets[:, self._others] = choices
        counts = evaluator.positive(subsets)
        for index in (counts == evaluator.full_positive).nonzero()[0]:
            self.valid[subsets[index].tobytes()], self.is_over = subsets[index].copy(), True
        return counts / evaluator.row_count


@dataclass(frozen=True, kw_only=True)
class BySize(Search, ABC):
    """Search the subsets of one size after another, and stop at the first size with a valid one.

    This is the outer loop of RFSA-RST (section 4.3 and algorithm 2), which RGA-RST shares.
    """

    population: int = individuals(30, "Individuals.")
    iterations: int = count(100, "The most generations for one size.")
    tolerance: float = share(0.001, "Go to the next size when the mean fitness moves no more than this.")
    core: bool = switch(True, "Find the core first, and search only among the other attributes.")

    @abstractmethod
    def generations(self, level: Level, rng: Generator) -> Iterator[Reals]:
        """The fitness of a random population, then of each generation after it."""

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Subset:
        core = evaluator.core() if self.core else evaluator.problem.required
        if evaluator.positive(core[None])[0] == evaluator.full_positive:
            evaluator.found = [core]
        size = 0
        while not evaluator.found:
            size += 1
            level, mean = Level(evaluator, core, size), -1.0
            generations = self.generations(level, rng)
            try:
                for _ in evaluator.iterations(1 + self.iterations, size):
                    previous, mean = mean, float(next(generations).mean())
                    if level.is_over or abs(mean - previous) <= self.tolerance:
                        break
            finally:
                evaluator.found = list(level.valid.values())
        return evaluator.found[0]
