"""Hitting-set problems and their answers, with none of the package's code."""

import numpy as np
from scipy.optimize import LinearConstraint, milp


def random_sets(rng, count, width, size):
    """Flags of `count` sets of `size` members, or of a size for each."""
    return rng.random((count, width)).argsort(axis=1) < np.reshape(size, (-1, 1))


def small_problem(seed):
    """Sets over at most 11 members, and ascending prices that are equal, small or huge."""
    rng = np.random.default_rng(seed)
    width, count = rng.integers(2, 12), rng.integers(1, 80)
    sets = random_sets(rng, count, width, rng.integers(rng.integers(1, 4), 6, count))
    return sets, np.sort(rng.integers(1, rng.choice([2, 6, 10**13]), width))


def spread(sets, costs, width, seed):
    """The same problem among unused members, so that it spans several words. Prices still ascend."""
    places = np.sort(np.random.default_rng(seed).choice(width, len(costs), replace=False))
    wide = np.zeros((len(sets), width), bool)
    wide[:, places] = sets
    return wide, costs[places.searchsorted(np.arange(width)).clip(max=len(costs) - 1)]


def hitting_sets(sets):
    """The flags of every hitting set, by trying all subsets of the members in use."""
    used = np.flatnonzero(sets.any(axis=0))
    subsets = np.zeros((1 << len(used), sets.shape[1]), bool)
    subsets[:, used] = np.arange(len(subsets))[:, None] >> np.arange(len(used)) & 1
    return subsets[(subsets[:, used] @ sets[:, used].T).all(axis=1)]


def least_costs(sets, tiers):
    """Minimise each tier of small prices in turn, the weightiest first, so that no tolerance matters."""
    constraints, totals = [LinearConstraint(sets, lb=1)], []
    for prices in tiers:
        solved = milp(
            prices, constraints=constraints, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}
        )
        totals.append(round(solved.fun))
        constraints.append(LinearConstraint(prices, ub=totals[-1]))
    return totals


def table_of(sets):
    """A table whose conflicts are the given sets: each is a row of its own against a row of zeros."""
    return np.vstack([np.zeros_like(sets[:1]), sets]).astype(np.uint8), np.arange(len(sets) + 1).clip(max=1)
