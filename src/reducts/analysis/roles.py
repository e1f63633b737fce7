"""What each column does for a valid subset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reducts.problem.question import Question
from reducts.relations.bits import to_flags
from reducts.relations.relation import Relation, Subset, subset_of, without

type RowNumbers = tuple[int, ...]
type Pair = tuple[Any, ...]  # two row numbers; in an engine, where rows have none, each row's cells by name


@dataclass(frozen=True)
class Role:
    """What one column, or one group of them, does for a valid subset."""

    name: str
    significance: float  # the dependency lost without it; under `max_errors`, the share of errors added
    core: bool | None  # None with groups, spares or errors, and on an engine unless asked for
    separates: Pair | None  # two rows that no other column of the subset tells apart, or not often enough
    substitutes: tuple[str, ...]  # columns that could each take its place


def role_of(
    question: Question, rows: Relation, names: Sequence[str], subset: Subset, member: int, core: bool | None
) -> Role:
    """`rows` is the question's relation or its problem's, and `names` are those of its members."""
    others = without(subset, member)
    separates, substitutes = question.shown(rows.clash(others)), np.zeros(rows.width, np.bool_)
    if separates and not core:
        # A substitute lies in every conflict that the member leaves open.
        substitutes = to_flags(rows.conflicts(others, 4096, 256), rows.width).all(axis=0) & ~subset
        for candidate in substitutes.nonzero()[0].tolist():
            substitutes[candidate] = rows.is_valid(others | subset_of([candidate], rows.width))
    significance = (rows.full_positive - rows.positive(others)) / question.total
    return Role(
        names[member],
        significance,
        core,
        separates,
        tuple(names[s] for s in substitutes.nonzero()[0].tolist()),
    )


def voting_role(question: Question, subset: Subset, member: int) -> tuple[Role, bool]:
    """The role of a member of the problem under `max_errors`, and whether the others keep within that."""
    requirement = question.problem.requirement
    assert requirement.vote
    kept, by_others = requirement.vote.kept(np.array([subset, without(subset, member)])).tolist()
    role = Role(question.member_names[member], (kept - by_others) / requirement.vote.total, None, None, ())
    return role, by_others >= requirement.vote.full - requirement.allowed_errors
