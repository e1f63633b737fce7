"""QSSOAR. Equation and section numbers are those of the paper.

"Minimum attribute reduction algorithm based on quick extraction and multi-strategy social spider
optimization". It leaves open the range of a coordinate and the scale of a distance: ours are below.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from reducts.kernels.jit import inlined, kernel
from reducts.published.counting import Subsets
from reducts.published.evaluator import Evaluator
from reducts.published.settings import Search, count, individuals, share, switch
from reducts.relations.relation import Subset
from reducts.support.arrays import Integers, Matrix, Reals

BOUND = 4.0  # Coordinates lie in [-BOUND, BOUND].
_SIMILARITY_ROUNDS = 100


class Solution(NamedTuple):
    subset: Subset
    fitness: float


class Spiders(NamedTuple):
    """Positions, the subsets drawn from them, and their fitness. Females come first."""

    positions: Reals
    subsets: Subsets
    fitness: Reals

    @classmethod
    def at(cls, positions: Reals, evaluator: Evaluator, rng: Generator) -> Spiders:
        subsets = rng.random(positions.shape) * (1 + np.exp(-positions)) < 1  # equations 15 and 16
        return cls(positions, subsets, evaluator.fitness(subsets))  # equation 17

    def best(self) -> Solution:
        leader = self.fitness.argmax()
        return Solution(self.subsets[leader].copy(), self.fitness[leader])


@dataclass(frozen=True, kw_only=True)
class Qssoar(Search):
    """Social spiders with four strategies, each of which can be switched off. `cache` is the fourth."""

    population: int = individuals(25, "Spiders.")
    iterations: int = count(200, "Iterations.")
    repulsion: float = share(0.7, "PF: the chance that a female moves away from vibrations.")
    similarity: bool = switch(True, "Constrain the first population to resemble its best spider.")
    opposition: bool = switch(True, "Adaptive opposition-based learning.")
    redundancy: bool = switch(True, "Dynamic redundancy detection.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Subset:
        size, width = self.population, evaluator.width
        females = min(size - 1, int(size * rng.uniform(0.65, 0.9)))
        spiders = Spiders.at(rng.uniform(-BOUND, BOUND, (size, width)), evaluator, rng)
        for _ in range(_SIMILARITY_ROUNDS if self.similarity else 0):
            if not len(redrawn := dissimilar(spiders)):
                break
            fresh = Spiders.at(rng.uniform(-BOUND, BOUND, (len(redrawn), width)), evaluator, rng)
            for old, new in zip(spiders, fresh, strict=True):
                old[redrawn] = new

        best, pruned = spiders.best(), set[bytes]()
        for iteration in evaluator.iterations(self.iterations):
            moved = move(
                spiders.positions,
                spiders.fitness,
                females,
                float(self.repulsion),
                rng.random((size, 4 + width)),
            )
            spiders = Spiders.at(moved, evaluator, rng)

            children = mate(spiders.positions, spiders.fitness, females, rng.random((size - females, width)))
            if len(children):
                replace_worst(*spiders, *Spiders.at(children, evaluator, rng), np.arange(size))

            if self.opposition and opposes(iteration, self.iterations, rng.random()):
                oppose(spiders, evaluator, rng)

            # A spider that ties with the global best also takes its place (reconstructed).
            if (leader := spiders.best()).fitness >= best.fitness:
                best = leader
            if self.redundancy and (key := best.subset.tobytes()) not in pruned:
                best = without_redundancy(best.subset, evaluator, rng)
                pruned |= {key, best.subset.tobytes()}
        return best.subset


@dataclass(frozen=True, kw_only=True)
class Issoar(Qssoar):
    """QSSOAR without quick extraction: the paper's own control for running time."""

    cache: bool = switch(False, "Remember the subsets examined.")


def dissimilar(spiders: Spiders) -> np.ndarray:
    """Section 3.3: the spiders to redraw, while the mean similarity to the best is under one half."""
    similarity = (spiders.subsets == spiders.subsets[spiders.fitness.argmax()]).mean(axis=1)  # 18 and 19
    mean = (similarity.sum() - 1) / (len(similarity) - 1)  # equation 20
    return np.flatnonzero((similarity < mean) & (mean < 0.5))


def opposes(iteration: int, iterations: int, draw: float) -> bool:
    return (iterations - iteration) / iterations > draw  # equation 23


def oppose(spiders: Spiders, evaluator: Evaluator, rng: Generator) -> None:
    """Algorithm 1: of the spiders below the mean and their opposites (equation 22), keep the better half."""
    weak = (spiders.fitness < spiders.fitness.sum() / len(spiders.fitness)).nonzero()[0]
    replace_worst(*spiders, *Spiders.at(-spiders.positions.take(weak, axis=0), evaluator, rng), weak)


def without_redundancy(subset: Subset, evaluator: Evaluator, rng: Generator) -> Solution:
    """Algorithm 2: the new global best, without each member whose significance (equation 8) is 0.

    The paper tests every member against the original subset, which can drop two that stand in for each
    other. Here each is tested against what is left.
    """
    kept, members = subset[None].copy(), rng.permutation(subset.nonzero()[0])
    positive = evaluator.probe(kept)[0]
    for member in members:
        kept[0, member] = False
        kept[0, member] = evaluator.probe(kept)[0] < positive
    return Solution(kept[0], evaluator.fitness(kept)[0])


@inlined
def _weights(fitness: Reals) -> Reals:
    """Equation 11, and 1 for all when they tie."""
    worst, best = np.inf, -np.inf
    for value in fitness:
        worst, best = min(worst, value), max(best, value)
    weights = np.empty(len(fitness))
    for spider in range(len(fitness)):
        weights[spider] = (fitness[spider] - worst) / (best - worst) if best > worst else 1.0
    return weights


@inlined
def _squared_distance(positions: Reals, one: int, other: int) -> float:
    """Scaled so that opposite corners are 1 apart: unscaled, no vibration of equation 10 would be felt."""
    total = 0.0
    for axis in range(positions.shape[1]):
        total += (positions[one, axis] - positions[other, axis]) ** 2
    return total / (positions.shape[1] * (2 * BOUND) ** 2)


@inlined
def _is_dominant(weights: Reals, females: int, male: int) -> bool:
    """Whether a male weighs more than the median male."""
    lighter = 0
    for other in range(females, len(weights)):
        lighter += weights[other] < weights[male]
    return 2 * lighter >= len(weights) - females


@inlined
def _nearest(
    positions: Reals, weights: Reals, spider: int, among: int, heavier_than: float
) -> tuple[int, float]:
    """The nearest of the first `among` spiders that is heavy enough, and its vibration (equation 10)."""
    nearest, least = spider, np.inf
    for other in range(among):
        distance = _squared_distance(positions, spider, other) if weights[other] > heavier_than else np.inf
        if distance < least:
            nearest, least = other, distance
    return nearest, weights[nearest] * np.exp(-least)


@kernel
def move(
    positions: Matrix[np.float64], fitness: Reals, females: int, repulsion: float, draws: Matrix[np.float64]
) -> Reals:
    """The cooperative operators. Each spider has four uniform draws, then one for each coordinate."""
    size, width = positions.shape
    weights, moved, centre, male_weight, best = (
        _weights(fitness),
        np.empty((size, width)),
        np.zeros(width),
        0.0,
        0,
    )
    for spider in range(size):
        best = spider if weights[spider] > weights[best] else best
        if spider >= females:
            male_weight += weights[spider] + 1e-12
            for axis in range(width):
                centre[axis] += (weights[spider] + 1e-12) * positions[spider, axis]

    for spider in range(size):
        near, to_near, to_best, to_centre, wander = spider, 0.0, 0.0, 0.0, draws[spider, 2]
        if spider < females:  # equation 12
            sign = 1.0 if draws[spider, 3] >= repulsion else -1.0
            near, vibration = _nearest(positions, weights, spider, size, weights[spider])
            to_near = sign * draws[spider, 0] * vibration
            to_best = sign * draws[spider, 1] * np.exp(-_squared_distance(positions, spider, best))
        elif _is_dominant(weights, females, spider):  # equation 13, first case
            near, vibration = _nearest(positions, weights, spider, females, -1.0)
            to_near = draws[spider, 0] * vibration
        else:  # equation 13, second case
            to_centre, wander = draws[spider, 0], 0.0
        for axis in range(width):
            here = positions[spider, axis]
            step = to_near * (positions[near, axis] - here) + to_best * (positions[best, axis] - here)
            step += to_centre * (centre[axis] / male_weight - here) + wander * (draws[spider, 4 + axis] - 0.5)
            moved[spider, axis] = min(BOUND, max(-BOUND, here + step))
    return moved


@kernel
def mate(positions: Matrix[np.float64], fitness: Reals, females: int, draws: Matrix[np.float64]) -> Reals:
    """Section 2.2.3: a child of each dominant male and the females within half the range (equation 14).

    Each coordinate comes from one parent, chosen by a roulette on their weights.
    """
    size, width = positions.shape
    weights, children, born = _weights(fitness), np.empty((size - females, width)), 0
    parents, edges = np.empty(size, np.int64), np.empty(size)
    for male in range(females, size):
        if not _is_dominant(weights, females, male):
            continue
        parents[0], edges[0], found = male, weights[male], 1
        for female in range(females):
            if _squared_distance(positions, male, female) <= 0.5**2:
                parents[found], edges[found] = female, edges[found - 1] + weights[female]
                found += 1
        for axis in range(width if found > 1 else 0):
            parent = 0
            for edge in range(found - 1):
                parent += edges[edge] < draws[born, axis] * edges[found - 1]
            children[born, axis] = positions[parents[parent], axis]
        born += found > 1
    return children[:born]


@kernel
def replace_worst(
    positions: Matrix[np.float64],
    subsets: Subsets,
    fitness: Reals,
    new_positions: Matrix[np.float64],
    new_subsets: Subsets,
    new_fitness: Reals,
    among: Integers,
) -> None:
    """Let each newcomer take the place, and so the sex, of the worst spider `among`, if it is fitter."""
    for new in range(len(new_fitness)):
        worst = among[0]
        for spider in among:
            worst = spider if fitness[spider] < fitness[worst] else worst
        if new_fitness[new] > fitness[worst]:
            fitness[worst] = new_fitness[new]
            for axis in range(positions.shape[1]):
                positions[worst, axis], subsets[worst, axis] = (
                    new_positions[new, axis],
                    new_subsets[new, axis],
                )
