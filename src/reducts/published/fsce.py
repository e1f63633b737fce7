"""FSCE: greedy selection by conditional entropy on incomplete tables.

A comparator in "Ensemble feature selection integrating elitist roles and quantum game model", which
gives no formulas: all of this is a reconstruction. With S(x) the rows that match x on R, a missing cell
matching anything, and [x] the rows with x's decision,

    H(D|R) = −1/|U| · Σ log2(|S(x) ∩ [x]| / |S(x)|),

which is Shannon's conditional entropy on a complete table. R is valid when H(D|R) = H(D|C). With missing
cells H is not monotone, and an R that loses decided rows could reach that value by coincidence. No attribute
is dropped on such grounds, which also spares working out most entropies.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.problem.statement import Outcome, Problem
from reducts.published.evaluator import Evaluator
from reducts.published.forward import select_forward
from reducts.published.settings import Settings
from reducts.published.wildcards import WildcardRows
from reducts.relations.relation import Attributes, Subset, subset_of
from reducts.support.arrays import Positions
from reducts.support.budget import Meter

CRITERION = "tolerance entropy"


@dataclass(frozen=True, kw_only=True)
class Fsce(Settings):
    """Greedy selection by conditional entropy. It has no settings, and nothing in it is random."""

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Outcome:
        return _select(evaluator.problem, evaluator.meter)


def _select(problem: Problem, meter: Meter) -> Outcome:
    binned = problem.binned
    rows = WildcardRows(binned.codes, binned.table.decisions, [column.missing for column in binned.columns])
    everything = np.ones(rows.width, np.bool_)

    def measure(subset: Subset) -> tuple[float, float]:
        queries = rows.undecided(subset, rows.indices)
        entropy, matches = next(_entropies(rows, subset, queries, rows.no_candidate))
        return entropy[0], matches[0]

    full_entropy, full_matches = measure(everything)

    def is_full(entropy: float) -> bool:
        return isclose(entropy, full_entropy, rel_tol=1e-13, abs_tol=1e-10)

    def add_attributes(chosen: list[int]) -> Iterator[int]:
        # The core. If a whole group can go without any class growing, so can each of its members.
        groups = [np.flatnonzero(~problem.required)]
        while groups:
            yield 1
            group = groups.pop()
            if len(group) == 1 and not rows.is_valid(~subset_of(group, rows.width)):
                chosen.append(group[0])
                continue
            entropy, matches = measure(~subset_of(group, rows.width))
            if len(group) > 1 and matches != full_matches:
                groups += np.array_split(group, 2)[::-1]
            elif not is_full(entropy):
                chosen.append(group[0])

        subset, queries = subset_of(chosen, rows.width), rows.indices
        candidates = np.flatnonzero(~subset)
        while not is_full((now := measure(subset))[0]):
            queries, scores = rows.undecided(subset, queries), []
            yield len(candidates)
            for part in _entropies(rows, subset, queries, candidates):
                scores.append(part)
                yield 0
            # H is not monotone, so the search goes on at zero or negative gain. But an attribute that
            # shrinks no class now never will.
            entropies, shrunk = np.hstack(scores)
            candidates, entropies = candidates[shrunk < now[1]], entropies[shrunk < now[1]]
            chosen.append(candidates[entropies.argmin()])
            subset[chosen[-1]] = True
            candidates = candidates[candidates != chosen[-1]]

    def is_valid(subset: Subset) -> bool:
        return rows.is_valid(subset) and is_full(measure(subset)[0])

    return select_forward(problem, meter, add_attributes, is_valid, CRITERION, monotone=False)


def _entropies(
    rows: WildcardRows, subset: Subset, queries: Positions, candidates: Attributes
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """|U|·H with each candidate added, and the summed sizes of the query rows' tolerance classes."""
    for total, alike in rows.class_sizes(subset, queries, candidates):
        yield np.log2(total / alike) @ rows.weights[queries], total.sum(axis=1, dtype=np.float64)
