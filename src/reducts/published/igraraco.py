"""IGRARACO, reconstructed from an abstract and from what QSSOAR's paper says of it.

"Attribute Reduction Algorithm Based on Improved Information Gain Rate and Ant Colony Optimization".
Information is measured on distinct rows, and contradicted rows are a class of their own, so that a
subset has all the information exactly when it is valid.
"""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from reducts.published.counting import CACHE_BYTES
from reducts.published.evaluator import Evaluator
from reducts.published.population import roulette
from reducts.published.settings import Search, count, individuals, share
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Subset
from reducts.support.arrays import Reals

_LEAST_APPEAL = 0.001


class Ants:
    """Builds tours from the core, guided by pheromone and by the gain ratio."""

    def __init__(self, evaluator: Evaluator, core: Subset, cache: bool) -> None:
        binned, rows = evaluator.problem.binned, evaluator.problem.rows
        rows = rows if isinstance(rows, Rows) else Rows(binned.codes, binned.table.decisions)
        self._evaluator, self._core, self._start = evaluator, core, rows.mixed_blocks()
        for member in np.flatnonzero(core).tolist():
            self._start.split(member)
        shares = (np.bincount(column) / rows.size for column in binned.codes[rows.first].T)
        self._entropies = np.array([-rows.size * part @ np.log(part.clip(1e-300)) for part in shares])
        self._useful = self._entropies > 0
        self._appeals: dict[bytes, Reals | None] = {}
        self._capacity = cache * CACHE_BYTES // (9 * evaluator.width + 250)
        self._untrodden = np.full(evaluator.width, 0.5)
        self._pheromone: dict[int, Reals] = defaultdict(self._untrodden.copy)  # only lines with a deposit

    def tour(self, rng: Generator) -> tuple[Subset, list[int]]:
        """One ant's subset, and the attributes that it added, in order."""
        subset, blocks, done = self._core.copy(), copy(self._start), 0
        path = [int(roulette((self._useful & ~subset).astype(np.float64), 1, rng)[0])]
        while True:
            subset[path[-1]] = True
            candidates, key = self._useful & ~subset, subset.tobytes()
            self._evaluator.spend(int(np.count_nonzero(candidates)), cached=key in self._appeals)
            if key in self._appeals:
                appeal = self._appeals[key]
            else:
                for attribute in path[done:]:
                    blocks.split(attribute)
                done, appeal = len(path), None
                if len(blocks.rows):
                    _, gains = blocks.choose(self._evaluator.problem.costs, len(blocks.rows))
                    # The first redundancy test: an attribute that adds nothing is taken only if all are so.
                    informative = candidates & (gains > 1e-9)
                    appeal = (gains / self._entropies.clip(1e-9)).clip(_LEAST_APPEAL)
                    appeal *= informative if informative.any() else candidates
                if len(self._appeals) < self._capacity:
                    self._appeals[key] = appeal
            if appeal is None:
                return subset, path
            path.append(int(roulette(appeal * self._pheromone.get(path[-1], self._untrodden), 1, rng)[0]))

    def reinforce(self, path: list[int], evaporation: float, deposit: float) -> None:
        for line in (self._untrodden, *self._pheromone.values()):
            np.maximum(line * (1 - evaporation), 1e-100, out=line)
        for here, there in pairwise(path):
            self._pheromone[here][there] += deposit


@dataclass(frozen=True, kw_only=True)
class Igraraco(Search):
    """An ant colony that adds attributes by gain ratio, and prunes each generation's best."""

    population: int = individuals(25, "Ants.")
    iterations: int = count(200, "Generations.")
    evaporation: float = share(0.1, "The share of pheromone lost in a generation.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Subset:
        core = evaluator.core()
        if evaluator.positive(core[None])[0] == evaluator.full_positive:
            return core
        ants, best = Ants(evaluator, core, self.cache), np.ones_like(core)
        for _ in evaluator.iterations(self.iterations):
            # Each tour is scored as it ends, so that a limit met half way through a generation keeps it.
            tours = (ants.tour(rng) for _ in range(self.population))
            subset, path = max(tours, key=lambda tour: evaluator.fitness(tour[0][None])[0])
            reduct = evaluator.prune(evaluator.repair(subset))  # the second redundancy test
            evaluator.fitness(reduct[None])
            ants.reinforce([step for step in path if reduct[step]], self.evaporation, 0.1 / reduct.sum())
            best = reduct if reduct.sum() < best.sum() else best
        return best
