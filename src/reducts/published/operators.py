"""The random choices that several methods make in the same way."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.published.counting import Subsets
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
