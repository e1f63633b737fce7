"""The short population methods with which the QSSOAR and RFSA-RST papers compare. All are reconstructed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from reducts.published.evaluator import Evaluator
from reducts.published.population import BySize, Level, lowest, offspring
from reducts.published.settings import Search, count, individuals, share
from reducts.support.arrays import Reals

_LEVY_SCALE = 0.01 * 0.6966  # Mantegna's σ for an exponent of 3/2


@dataclass(frozen=True, kw_only=True)
class Gars(Search):
    """A genetic algorithm on bit strings.

    GARS, after "Semantics-preserving dimensionality reduction".
    """

    population: int = individuals(25, "Bit strings.")
    iterations: int = count(200, "Generations.")
    crossover: float = share(0.6, "The chance that a pair of parents is crossed.")
    mutation: float = share(0.4, "The chance that one bit of a child is flipped.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> None:
        everyone = np.arange(self.population)
        strings = rng.random((self.population, evaluator.width)) < 0.5
        fitness = evaluator.fitness(strings)
        for _ in evaluator.iterations(self.iterations):
            strings = offspring(strings, fitness, self.crossover, rng)
            where, whether = rng.random((2, self.population))
            strings[everyone, (where * evaluator.width).astype(np.intp)] ^= whether < self.mutation
            strings[0] = evaluator.best
            fitness = evaluator.fitness(strings)


@dataclass(frozen=True, kw_only=True)
class Fsrswoa(Search):
    """Whales in the unit cube. A coordinate above one half selects its attribute.

    FSRSWOA, after "Feature selection method based on rough sets and improved whale optimization algorithm".
    Its two improvements are known only by name, population optimisation and perturbation: ours stand in.
    """

    population: int = individuals(25, "Whales.")
    iterations: int = count(200, "Iterations.")
    renewal: float = share(0.2, "The share of whales, the worst, that is redrawn around the best.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> None:
        size, width = self.population, evaluator.width
        renewed = min(size - 1, round(self.renewal * size))
        whales = rng.random((size, width))
        fitness = evaluator.fitness(whales > 0.5)
        best, best_fitness = whales[fitness.argmax()].copy(), fitness.max()
        for iteration in evaluator.iterations(self.iterations):
            a = 2 - 2 * iteration / self.iterations
            draws = rng.random((5, size, 1))
            reach, pull, turn = a * (2 * draws[0] - 1), 2 * draws[1], 2 * draws[2] - 1  # A, C and l
            strangers = whales.take((draws[3, :, 0] * size).astype(np.intp), axis=0)
            leaders = np.where(abs(reach) < 1, best, strangers)
            encircling = leaders - reach * abs(pull * leaders - whales)
            spiralling = best + abs(best - whales) * (np.exp(turn) * np.cos(2 * np.pi * turn))
            whales = np.where(draws[4] < 0.5, encircling, spiralling).clip(0.0, 1.0)

            # The worst become the best with about two coordinates mirrored; the best has one mirrored.
            order = fitness.argsort()
            whales[order[:renewed]] = abs((rng.random((renewed, width)) < 2 / width) - best)
            whales[order[-1]], coordinate = best, int(rng.random() * width)
            whales[order[-1], coordinate] = 1 - best[coordinate]

            fitness = evaluator.fitness(whales > 0.5)
            if fitness[fittest := fitness.argmax()] >= best_fitness:
                best, best_fitness = whales[fittest].copy(), fitness[fittest]


@dataclass(frozen=True, kw_only=True)
class Flrsar(Search):
    """Flower pollination in the unit cube. A coordinate above one half selects its attribute.

    FLRSAR, after Yang's algorithm and "An Innovative Approach for Attribute Reduction Using Rough Sets and
    Flower Pollination Optimisation".
    """

    population: int = individuals(25, "Flowers.")
    iterations: int = count(200, "Iterations.")
    global_pollination: float = share(0.2, "The chance of a Lévy flight instead of a local step.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> None:
        flowers = rng.random((self.population, evaluator.width))
        fitness = evaluator.fitness(flowers > 0.5)
        for _ in evaluator.iterations(self.iterations):
            draws = rng.random((4, self.population))
            one, other = flowers.take((draws[:2] * self.population).astype(np.intp), axis=0)
            steps = draws[2, :, None] * (one - other)

            flying = (draws[3] < self.global_pollination).nonzero()[0]
            above, below = rng.standard_normal((2, len(flying), evaluator.width))
            levy = _LEVY_SCALE * above / np.cbrt(below * below)
            steps[flying] = levy * (flowers.take(flying, axis=0) - flowers[fitness.argmax()])

            trials = (flowers + steps).clip(0.0, 1.0)
            scores = evaluator.fitness(trials > 0.5)
            np.copyto(flowers, trials, where=(scores >= fitness)[:, None])
            fitness = np.maximum(fitness, scores)


@dataclass(frozen=True, kw_only=True)
class Rga(BySize):
    """A genetic algorithm on bit strings with exactly k ones, for growing k.

    RGA-RST, of which RFSA-RST's paper says only that it has the same outer loop.
    """

    crossover: float = share(0.8, "The chance that a pair of parents is crossed.")
    mutation: float = share(0.1, "The chance that a child swaps one attribute for another.")

    def generations(self, level: Level, rng: Generator) -> Iterator[Reals]:
        shape = self.population, level.free
        strings = lowest(rng.random(shape), level.size)
        while True:
            yield (fitness := level.dependency(strings))
            children = offspring(strings, fitness, self.crossover, rng)
            # Ones sort before zeros, each in random order, so the first k restore the size.
            keys = rng.random(shape) - children
            mutants = (rng.random(self.population) < self.mutation).nonzero()[0]
            first, last = keys[mutants].argmin(axis=1), keys[mutants].argmax(axis=1)
            keys[mutants, first], keys[mutants, last] = 2, -2
            best, strings = strings[fitness.argmax()], lowest(keys, level.size)
            strings[0] = best


@dataclass(frozen=True, kw_only=True)
class Pso(Search):
    """A particle swarm on bit strings, in which a velocity is a number of bits to flip.

    PSO-RST. The cited source is unidentified, so the PSORSFS of Wang et al. stands in.
    """

    population: int = individuals(20, "Particles.")
    iterations: int = count(100, "Iterations.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> None:
        size, width = self.population, evaluator.width
        fastest, inertia = max(1, width // 3), 1.4
        particles = rng.random((size, width)) < 0.5
        velocities = rng.integers(1, fastest + 1, size)
        own_fitness, own_lengths = evaluator.fitness(particles), particles.sum(axis=1)
        for iteration in evaluator.iterations(self.iterations):
            # The bits that only a best has, less those that only the particle has: a difference of lengths.
            lengths, (own_pull, best_pull) = particles.sum(axis=1), 2 * rng.random((2, size))
            pull = own_pull * (own_lengths - lengths) + best_pull * (
                np.count_nonzero(evaluator.best) - lengths
            )
            velocities = np.rint(inertia * velocities + pull).clip(1.0, fastest).astype(np.int64)
            inertia = (inertia - 0.4) * (self.iterations - iteration) / self.iterations + 0.4

            # Bits that differ from the best are flipped first, and any surplus goes on the others.
            particles ^= lowest(
                rng.random((size, width)) + (particles == evaluator.best), velocities[:, None]
            )
            fitness = evaluator.fitness(particles)
            own_lengths = np.where(fitness > own_fitness, particles.sum(axis=1), own_lengths)
            own_fitness = np.maximum(own_fitness, fitness)
