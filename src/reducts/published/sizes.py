"""The outer loop that RFSA-RST and RGA-RST share (RFSA-RST, section 4.3 and algorithm 2)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from reducts.published.counting import Subsets
from reducts.published.evaluator import Evaluator
from reducts.published.settings import Search, count, individuals, share, switch
from reducts.relations.relation import Subset
from reducts.support.arrays import Reals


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
    """Search the subsets of one size after another, and stop at the first size with a valid one."""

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
