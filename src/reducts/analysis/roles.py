"""What each column does for a valid subset."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reducts.problem.question import Question, names_of
from reducts.relations.conflicts import to_flags
from reducts.relations.relation import Subset, subset_of, without

RowNumbers = tuple[int, ...]
Pair = tuple[Any, ...]  # two row numbers; in an engine, where rows have none, each row's cells by name


@dataclass(frozen=True)
class Role:
    """What one column does for a valid subset."""

    name: str
    significance: float  # the dependency lost without it
    core: bool | None  # None on an engine, unless asked for
    separates: Pair | None  # two rows that no other column of the subset tells apart
    substitutes: tuple[str, ...]  # columns that could each take its place


def role_of(question: Question, subset: Subset, member: int, core: bool | None) -> Role:
    table, rows = question.table, question.rows
    others = without(subset, member)
    separates, substitutes = question.shown(rows.clash(others)), np.zeros(rows.width, np.bool_)
    if separates and not core:
        # A substitute lies in every conflict that the member leaves open.
        substitutes = to_flags(rows.conflicts(others, 4096, 256), rows.width).all(axis=0) & ~subset
        for candidate in substitutes.nonzero()[0].tolist():
            substitutes[candidate] = rows.is_valid(others | subset_of([candidate], rows.width))
    significance = (rows.full_positive - rows.positive(others)) / question.total
    return Role(table.names[member], significance, core, separates, names_of(table, substitutes))
