"""Fuzzy-rough QuickReduct, from Jensen and Shen's "New approaches to fuzzy-rough feature selection".

Two rows are similar on an attribute to the degree 1 − |difference| / σ, and at least 0. Under Łukasiewicz's
t-norm and implicator, a row then belongs to the positive region to the degree

    min(1, the distance to the nearest row of another decision),

where a distance is the sum of |difference| / σ over the attributes. The attribute that raises the sum of
those degrees most is added, until the sum is that of all attributes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.problem.statement import Outcome
from reducts.published.evaluator import Evaluator
from reducts.published.forward import select_forward
from reducts.published.settings import Settings, switch
from reducts.relations.relation import Subset
from reducts.relations.wildcards import WildcardRows
from reducts.support.jit import kernel

Reals = NDArray[np.float64]

CRITERION = "fuzzy-rough dependency"

_FAR = 1e6  # from every standardised value
_ROUNDING = 1e-9
_CELLS_A_SLICE = 1 << 26  # compared between two looks at the clock


@dataclass(frozen=True, kw_only=True)
class Frfs(Settings):
    """Greedy selection on the values as they were before binning. Nothing in it is random."""

    prune: bool = switch(False, "Drop the attributes that later ones made needless, as QuickReduct does not.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Outcome:
        problem = evaluator.problem
        points = _standardised(evaluator.values, evaluator.numeric, isinstance(problem.rows, WildcardRows))
        rows, attributes = FuzzyRows(points, evaluator.decisions), np.arange(evaluator.width)
        full = rows.degrees(attributes)

        def add_attributes(chosen: list[int]) -> Iterator[int]:
            # Degrees only rise, so a row that has reached its full degree is done with.
            askers = np.flatnonzero(rows.degrees(chosen) < full - _ROUNDING)
            while len(askers):
                candidates = np.setdiff1d(attributes, chosen)
                yield len(candidates)
                parts = []
                for part in rows.degrees_with_each(chosen, candidates, askers):
                    parts.append(part)
                    yield 0
                degrees = np.concatenate(parts)
                sums = degrees.sum(axis=0)
                best = int((sums > sums.max() - _ROUNDING).argmax())
                chosen.append(candidates[best])
                askers = askers[degrees[:, best] < full[askers] - _ROUNDING]

        def is_valid(subset: Subset) -> bool:
            return bool((rows.degrees(np.flatnonzero(subset)) >= full - _ROUNDING).all())

        return select_forward(problem, evaluator.meter, add_attributes, is_valid, CRITERION, prune=self.prune)


def _standardised(values: Reals, numeric: Subset, wildcard: bool) -> Reals:
    """Numbers in standard deviations. Codes of categories are 1 or more apart, and stay as they are."""
    known = np.ma.masked_invalid(values)
    centres, deviations = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    points = np.where(numeric, (values - centres) / np.where(deviations > 0, deviations, 1), values)
    return np.nan_to_num(points, nan=np.nan if wildcard else 2 * _FAR, posinf=_FAR, neginf=-_FAR)


class FuzzyRows:
    """The degrees to which rows belong to the positive region. No pair of rows is ever stored."""

    def __init__(self, points: Reals, decisions: NDArray[np.int32]) -> None:
        self._points, self._decisions = points, decisions.astype(np.int64)

    def degrees(self, attributes: Any) -> Reals:
        """Of each row, under some attributes."""
        everyone, nothing = np.arange(len(self._points)), np.zeros((len(self._points), 1))
        return np.concatenate(list(self._slices(attributes, nothing, everyone)))[:, 0]

    def degrees_with_each(self, chosen: Any, candidates: Any, askers: NDArray[np.intp]) -> Iterator[Reals]:
        """For one slice of the askers after another, their degrees with each candidate added."""
        return self._slices(chosen, self._points.take(candidates, axis=1), askers)

    def _slices(self, chosen: Any, candidates: Reals, askers: NDArray[np.intp]) -> Iterator[Reals]:
        points = self._points.take(np.asarray(chosen, np.intp), axis=1)
        step = 1 + _CELLS_A_SLICE // (points.size + candidates.size)
        for begin in range(0, len(askers), step):
            degrees = np.ones((len(askers[begin : begin + step]), candidates.shape[1]))
            _lower_to_nearest(points, candidates, self._decisions, askers[begin : begin + step], degrees)
            yield degrees


@kernel
def _lower_to_nearest(points: Reals, candidates: Reals, decisions: Any, askers: Any, degrees: Reals) -> None:
    """Lower each asker's degrees to its distance from each opposed row, on `points` and one candidate.

    A NaN is a wildcard: no comparison with it holds, so it adds no distance.
    """
    for place in range(len(askers)):
        row = askers[place]
        own, lowest = candidates[row], degrees[place]
        for other in range(len(decisions)):
            if decisions[other] == decisions[row]:
                continue
            distance = 0.0
            for attribute in range(points.shape[1]):
                gap = abs(points[row, attribute] - points[other, attribute])
                distance += gap if gap > 0 else 0.0
                if distance >= 1:
                    break
            if distance < 1:
                for candidate in range(len(own)):
                    gap = abs(own[candidate] - candidates[other, candidate])
                    total = distance + (gap if gap > 0 else 0.0)
                    lowest[candidate] = total if total < lowest[candidate] else lowest[candidate]
