"""DM-TRS: greedy selection by tolerance rough sets on real values, guided by the boundary region.

A comparator in "Ensemble feature selection integrating elitist roles and quantum game model", after
"Exploring the boundary region of tolerance rough sets for feature selection". The formulas are a
reconstruction. γ is the share of rows whose tolerance class has one decision. S sums each other row's
distance to the mean of its decision's lower approximation, and ω = 1 / (1 + S). The attribute with the
largest (γ + ω) / 2 is added until γ is that of all attributes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.problem.statement import Outcome, Problem
from reducts.published.evaluator import Evaluator
from reducts.published.forward import select_forward
from reducts.published.settings import Settings, count
from reducts.published.similarity import Points, SimilarRows
from reducts.relations.relation import Subset, subset_of
from reducts.relations.tolerance.tolerant import IncompleteRows
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Codes, Flags
from reducts.support.budget import Meter
from reducts.support.options import option

CRITERION = "tolerance dependency"


@dataclass(frozen=True, kw_only=True)
class Dmtrs(Settings):
    """Greedy selection on the values as they were before binning. Nothing in it is random."""

    threshold: float = option(
        0.9, "τ: the similarity at which rows are alike.", float, minimum=0.01, maximum=1
    )
    shortlist: int = count(8, "For how many attributes, those with the largest γ, ω is worked out.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Outcome:
        return _select(evaluator.problem, evaluator.meter, self.threshold, self.shortlist)


def _select(problem: Problem, meter: Meter, threshold: float, shortlist: int) -> Outcome:
    table = problem.binned.table
    height, width = table.codes.shape
    wildcard = isinstance(problem.rows, IncompleteRows)
    places = [_places(column, table.codes[:, a], wildcard) for a, column in enumerate(table.columns)]
    rows = SimilarRows(table.codes, table.decisions, places, threshold)
    closeness = _closeness(table, places)

    def lower_approximations(subset: Subset, possible: Flags) -> Flags:
        lower = possible.copy()
        for queries, decided in rows.decided(subset, possible):
            lower[queries] = decided
        return lower

    full = lower_approximations(np.ones(width, np.bool_), np.ones(height, np.bool_))

    def add_attributes(chosen: list[int]) -> Iterator[int]:
        lower = lower_approximations(subset_of(chosen, width), full)
        while (lower != full).any():
            subset = subset_of(chosen, width)
            candidates = np.flatnonzero(~subset)
            yield len(candidates)
            gained, moved = np.zeros((height, len(candidates)), np.bool_), np.zeros(len(candidates))
            for queries, freed, distances in rows.try_adding(subset, full & ~lower, candidates):
                gained[queries] = freed[:, :-1]
                moved += distances[:-1]
                yield 0
            # ω favours attributes that add no distance, so those that separate no rows must not compete.
            gains = gained.sum(axis=0)
            ranked = np.lexsort((-moved, -gains))
            options = {i: lower | gained[:, i] for i in ranked[moved[ranked] > 0][:shortlist]}
            best = max(
                options,
                key=lambda i: options[i].mean() + closeness([*chosen, int(candidates[i])], options[i]),
            )
            chosen.append(candidates[best])
            lower = options[best]

    def is_valid(subset: Subset) -> bool:
        return all(decided.all() for _, decided in rows.decided(subset, full))

    return select_forward(problem, meter, add_attributes, is_valid, CRITERION)


def _places(column: Column, codes: Codes, wildcard: bool) -> Points:
    """Where each code lies on a line: numbers scaled to [0, 1], and any other value far from all the rest."""
    places = 2 + np.arange(len(column.values), dtype=np.float64)
    if column.numeric:
        numbers = column.numbers
        used = np.isfinite(numbers) & (np.bincount(codes, minlength=len(numbers)) > 0)
        if used.any():
            places[used] = (numbers[used] - numbers[used].min()) / (np.ptp(numbers[used]) or 1)
    if wildcard and column.missing is not None:
        places[column.missing] = np.nan
    return places


def _closeness(table: DecisionTable, places: list[Points]) -> Callable[[list[int], Flags], float]:
    """The function ω of some attributes and their lower approximations."""
    decisions = table.decisions.astype(np.intp)

    @cache
    def prepared(attribute: int) -> tuple[Points, Flags, NDArray[np.intp] | None]:
        codes = table.codes[:, attribute]
        values = places[attribute][codes]
        if table.columns[attribute].numeric:
            return np.where(values <= 1, values, 0), values <= 1, None
        return values, values > 1, np.unique_inverse(decisions * len(places[attribute]) + codes)[1]

    def closeness(attributes: list[int], lower: Flags) -> float:
        if not lower.any():
            return 0
        # A decision with an empty lower approximation is measured against all of its rows.
        reference = lower | (np.bincount(decisions, lower) == 0)[decisions]
        boundary = np.flatnonzero(~lower)
        own, squares = decisions[boundary], np.zeros(len(boundary))
        for values, known, pairs in map(prepared, attributes):
            counts = np.bincount(decisions, reference & known).clip(1)[own]
            if pairs is None:
                gaps = values[boundary] - np.bincount(decisions, values * reference)[own] / counts
            else:  # A category's distance is the share of the reference rows that have another.
                gaps = 1 - np.bincount(pairs, reference)[pairs[boundary]] / counts
            squares += known[boundary] * gaps**2
        return 1 / (1 + np.sqrt(squares).sum())

    return closeness
