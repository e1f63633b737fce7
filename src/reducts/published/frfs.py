"""Fuzzy-rough QuickReduct, from Jensen and Shen's "New approaches to fuzzy-rough feature selection".

Two rows are similar on an attribute to the degree 1 − |difference| / σ, and at least 0. Under Łukasiewicz's
t-norm and implicator, a row then belongs to the positive region to the degree

    min(1, the distance to the nearest row of another decision),

where a distance is the sum of |difference| / σ over the attributes. The attribute that raises the sum of
those degrees most is added, until the sum is that of all attributes.
"""

from collections import abc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.kernels.jit import kernel
from reducts.problem.statement import Outcome
from reducts.published.evaluator import Evaluator
from reducts.published.forward import select_forward
from reducts.published.settings import Settings, switch
from reducts.relations.relation import Subset
from reducts.relations.tolerance.tolerant import IncompleteRows
from reducts.support.arrays import Integers, Matrix, Reals

CRITERION = "fuzzy-rough dependency"

_FAR = 1e6  # stands for an infinite or missing cell: far from every standardised value
_ROUNDING = 1e-9
_QUERIES_A_SLICE = 128  # rows whose degrees are worked out side by side


@dataclass(frozen=True, kw_only=True)
class Frfs(Settings):
    """Greedy selection on the values as they were before binning. Nothing in it is random."""

    prune: bool = switch(False, "Drop the attributes that later ones made needless, as QuickReduct does not.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Outcome:
        problem = evaluator.problem
        points = _standardised(evaluator.values, evaluator.numeric, isinstance(problem.rows, IncompleteRows))
        rows, attributes = FuzzyRows(points, evaluator.decisions), np.arange(evaluator.width)

        def add_attributes(chosen: list[int]) -> Iterator[int]:
            full = yield from _gathered(rows.degrees(attributes))
            start = yield from _gathered(rows.degrees(chosen))
            # Degrees only rise, so a row that has reached its full degree is done with.
            queries = np.flatnonzero(start < full - _ROUNDING)
            while len(queries):
                candidates = np.delete(attributes, chosen)
                yield len(candidates)
                degrees = yield from _gathered(rows.degrees_with_each(chosen, candidates, queries))
                sums = degrees.sum(axis=1)
                best = int((sums > sums.max() - _ROUNDING).argmax())
                chosen.append(candidates[best])
                queries = queries[degrees[best] < full[queries] - _ROUNDING]

        full_slices = cache(lambda: list(rows.degrees(attributes)))

        def is_valid(subset: Subset) -> bool:
            slices = zip(rows.degrees(np.flatnonzero(subset)), full_slices(), strict=True)
            return all((degrees >= full - _ROUNDING).all() for degrees, full in slices)

        return select_forward(problem, evaluator.meter, add_attributes, is_valid, CRITERION, prune=self.prune)


def _gathered(slices: Iterator[Reals]) -> abc.Generator[int, None, Reals]:
    """Join the degrees of some slices of rows. Between two, the search may look at the clock."""
    parts = []
    for part in slices:
        parts.append(part)
        yield 0
    return np.concatenate(parts, axis=-1)


def _standardised(values: Reals, numeric: Subset, wildcard: bool) -> Reals:
    """Numbers in standard deviations. Codes of categories are 1 or more apart, and stay as they are."""
    is_known = np.isfinite(values)
    counts = is_known.sum(axis=0).clip(1)
    offsets = values - values.sum(axis=0, where=is_known) / counts
    deviations = np.sqrt(np.square(offsets).sum(axis=0, where=is_known) / counts)
    points = np.where(numeric, offsets / np.where(deviations > 0, deviations, 1), values)
    return np.nan_to_num(points, nan=np.nan if wildcard else 2 * _FAR, posinf=_FAR, neginf=-_FAR)


class FuzzyRows:
    """The degrees to which rows belong to the positive region. No pair of rows is ever stored."""

    def __init__(self, points: Reals, decisions: NDArray[np.int32]) -> None:
        order = decisions.argsort(kind="stable")  # Most slices of queries then hold one decision.
        self._points, self._decisions = points[order], decisions[order].astype(np.int64)

    def degrees(self, attributes: Sequence[int] | Integers) -> Iterator[Reals]:
        """For one slice of all rows after another, their degrees under some attributes."""
        everyone, nothing = np.arange(len(self._points)), np.zeros((len(self._points), 1))
        return (degrees[0] for degrees in self._slices(attributes, nothing, everyone))

    def degrees_with_each(
        self, chosen: Sequence[int], candidates: Integers, queries: NDArray[np.intp]
    ) -> Iterator[Reals]:
        """Slice by slice, the degrees of the query rows with each candidate added, a line each."""
        return self._slices(chosen, self._points.take(candidates, axis=1), queries)

    def _slices(
        self, chosen: Sequence[int] | Integers, candidates: Reals, queries: NDArray[np.intp]
    ) -> Iterator[Reals]:
        everyone = self._points.take(np.asarray(chosen, np.intp), axis=1), candidates, self._decisions
        for begin in range(0, len(queries), _QUERIES_A_SLICE):
            some = queries[begin : begin + _QUERIES_A_SLICE]
            own = tuple(part[some].T.copy() for part in everyone)
            degrees = np.ones((candidates.shape[1], len(some)))
            _lower_to_nearest(everyone, own, np.empty(len(some)), degrees)
            yield degrees


@kernel
def _lower_to_nearest(
    everyone: tuple[Matrix[np.float64], Matrix[np.float64], Integers],
    queries: tuple[Matrix[np.float64], Matrix[np.float64], Integers],
    distances: Reals,
    degrees: Matrix[np.float64],
) -> None:
    """Lower each query row's degrees to its distance from each opposed row, on the chosen and one candidate.

    The queries lie along the last axis, in order of decision. A NaN is a wildcard: no comparison with it
    holds, so it adds no distance.
    """
    (chosen, candidates, decisions), (own_chosen, own_candidates, own_decisions) = everyone, queries
    count = len(own_decisions)
    for row in range(len(decisions)):
        decision = decisions[row]
        if own_decisions[0] == decision == own_decisions[count - 1]:
            continue
        near = 0
        for query in range(count):
            distances[query] = own_decisions[query] == decision
            near += own_decisions[query] != decision
        for attribute in range(chosen.shape[1]):
            value, near = chosen[row, attribute], 0
            for query in range(count):
                gap = abs(own_chosen[attribute, query] - value)
                distances[query] += gap if gap > 0 else 0.0
                near += distances[query] < 1
            if not near:
                break
        for candidate in range(candidates.shape[1] if near else 0):
            value = candidates[row, candidate]
            for query in range(count):
                gap = abs(own_candidates[candidate, query] - value)
                distance = distances[query] + (gap if gap > 0 else 0.0)
                degrees[candidate, query] = min(degrees[candidate, query], distance)
