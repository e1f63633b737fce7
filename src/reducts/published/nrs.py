"""Forward selection by neighbourhood rough sets.

A reconstruction after Hu, Yu, Liu and Wu's "Neighborhood rough set based heterogeneous feature subset
selection". Two rows are neighbours if they differ on no attribute by more than its tolerance, and a row is
decided if all its neighbours share its decision. The attribute that decides most rows is added, until all
attributes decide no more. The original stops at the first step without a gain, which can be the very first.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from reducts.discretize.binned import Binned
from reducts.options.goal import Goal
from reducts.problem.posing import relation_of
from reducts.problem.statement import Outcome, Problem
from reducts.published.evaluator import Evaluator
from reducts.published.forward import select_forward
from reducts.published.settings import Settings, switch
from reducts.relations.relation import Relation, subset_of
from reducts.relations.tolerance.tolerant import IncompleteRows, TolerantRows
from reducts.support.options import option

CRITERION = "neighbourhood dependency"


@dataclass(frozen=True, kw_only=True)
class Nrs(Settings):
    """Greedy selection on the values as they were before binning. Nothing in it is random."""

    default_radius: float = option(
        0.25, "In standard deviations, where no radius or tolerance is given.", float, minimum=0, maximum=100
    )
    prune: bool = switch(False, "Drop the attributes that later ones made needless, unlike the original.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Outcome:
        problem = evaluator.problem
        rows = self._neighbourhoods(problem)

        def add_attributes(chosen: list[int]) -> Iterator[int]:
            while not rows.is_valid(subset := subset_of(chosen, rows.width)):
                candidates, decided = np.flatnonzero(~subset), []
                yield len(candidates)
                for candidate in candidates.tolist():
                    decided.append(rows.positive(subset_of([*chosen, candidate], rows.width)))
                    yield 0
                if max(decided) > rows.positive(subset):
                    chosen.append(candidates[np.argmax(decided)])
                else:  # Only an attribute that separates some confused rows is a step forward.
                    chosen.append(rows.grow(subset, problem.costs)[0])

        return select_forward(
            problem, evaluator.meter, add_attributes, rows.is_valid, CRITERION, prune=self.prune
        )

    def _neighbourhoods(self, problem: Problem) -> Relation:
        has_wildcards = isinstance(problem.rows, IncompleteRows)
        if isinstance(problem.rows, TolerantRows) and not has_wildcards:
            return problem.rows
        table = problem.binned.table
        radius = self.default_radius if table.measurements else None
        return relation_of(
            Binned.uncut(table), Goal(radius=radius, missing="wildcard" if has_wildcards else "category")
        )
