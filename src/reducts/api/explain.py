"""Why a subset is a reduct or is not, and the rough sets behind it. Rows are numbered from 0."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.analysis.notes import on_reading
from reducts.analysis.roles import Pair, Role, RowNumbers, role_of, voting_role
from reducts.api.find import evidence_for, refuse_idle_folds
from reducts.api.posing import posed
from reducts.discretize.binned import Binned
from reducts.options.calls import ApproximationsCall, CheckCall, TableCall
from reducts.problem.margins import Margins, margins_of
from reducts.problem.posing import decisions_of
from reducts.problem.question import ClassRows, Question, flags_of, names_of
from reducts.problem.supported_options import CHECK, CHECK_OF_ERRORS
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Subset, subset_of
from reducts.schema.table import DecisionTable, one_or_several
from reducts.support.budget import Budget, Meter
from reducts.support.display import Displayed
from reducts.support.errors import InputError
from reducts.support.options import takes
from reducts.tables.loading import load
lazy from reducts.predict.evidence import Evidence

MOST_MATRIX_CELLS = 50_000_000  # pairs of rows times attributes


@dataclass(frozen=True)
class Check(Margins, Displayed):
    """The verdict on a subset. It is true when the subset does all that is asked, with nothing to spare."""

    attributes: tuple[str, ...]
    is_reduct: bool
    is_valid: bool  # it does all that is asked, though perhaps with columns to spare
    dependency: float
    full_dependency: float
    redundant: tuple[str, ...]  # each could be dropped, though not necessarily all of them
    confused: Pair | None  # two rows that it fails to tell apart
    roles: tuple[Role, ...]
    by_class: tuple[ClassRows, ...] = ()  # where the dependency is below 1
    for_these_cuts: bool = False  # as in `Reduct`
    passes: int = 0  # scans by an engine outside memory
    min_distance: int = 1  # as asked
    by_group: bool = False  # whether `redundant` and `roles` are of groups
    evidence: Evidence | None = field(default=None, repr=False, hash=False)  # as in `Reduct`
    notes: tuple[str, ...] = ()  # on how the table was read

    def __bool__(self) -> bool:
        return self.is_valid and not self.redundant


@dataclass(frozen=True)
class Approximations:
    """The rough sets of each class. Its negative region is whatever its upper approximation leaves out."""

    attributes: tuple[str, ...]
    blocks: tuple[RowNumbers, ...]  # the partition into rows that agree on the attributes
    lower: Mapping[Any, RowNumbers]  # rows that certainly belong to the class
    upper: Mapping[Any, RowNumbers]  # rows that may
    positive: RowNumbers  # in some lower approximation
    boundary: RowNumbers  # in none
    contradicting: tuple[RowNumbers, ...]  # the blocks of the boundary
    dependency: float
    notes: tuple[str, ...] = ()  # on how the table was read

    def negative(self, decision: Any) -> RowNumbers:
        """The rows that certainly do not belong to a class."""
        return tuple(sorted({*self.positive, *self.boundary}.difference(self.upper[decision])))


@takes(CheckCall)
def check_reduct(call: CheckCall) -> Check:
    """Say whether the attributes are a reduct, and why.

    >>> check_reduct("flu", attributes=["Muscle", "Headache", "Snivel"]).redundant
    ('Muscle',)
    """
    y, attributes = _target_and_attributes(call.X, call.y, call.attributes)
    if attributes is None:
        raise InputError("name the columns to check, as in attributes=['a', 'b']")
    meter, supported = Meter(Budget()), CHECK if call.max_errors is None else CHECK_OF_ERRORS
    refuse_idle_folds(call)
    with posed(call, y, supported, meter, may_sample=False) as (question, _):
        members = _checked_members(question, attributes)
        check = _verdict(question, members, meter)
    if not call.evidence:
        return check
    evidence = evidence_for(question, question.attributes(members), call, meter, searched=False)
    return replace(check, evidence=evidence)


def _target_and_attributes(X: Any, y: Any, attributes: Any) -> tuple[Any, Any]:
    """y and the attributes. A `DecisionTable` brings its decision, so the attributes may come second."""
    X = X.table if isinstance(X, Binned) else X
    if not isinstance(X, DecisionTable) or attributes is not None:
        return y, attributes
    return (y, None) if isinstance(y, str) and y == X.target.name else (None, y)


def _checked_members(question: Question, wanted: Any) -> Subset:
    """What a user names, as a subset of the problem: columns or, if there are groups, whole groups."""
    table, given = question.table, one_or_several(wanted)
    if not question.grouping:
        return flags_of(table, given)
    places = {name: place for place, name in enumerate(question.items)}
    groups = subset_of([places[name] for name in given if name in places], len(places))
    attributes = question.attributes(groups) | flags_of(table, [name for name in given if name not in places])
    members = groups if (attributes == question.attributes(groups)).all() else question.members(attributes)
    if strays := names_of(table, attributes & ~question.attributes(members)):
        raise InputError(f"column {strays[0]!r} comes in a group; name the group, or all its columns")
    return members


def _verdict(question: Question, subset: Subset, meter: Meter) -> Check:
    table, goal, attributes = question.table, question.goal, question.attributes(subset)
    margins, members, confused = margins_of(question, attributes), subset.nonzero()[0].tolist(), None
    if goal.max_errors is None:
        confused = question.shown(question.problem.rows.clash(subset))
        roles = [] if confused else _roles(question, subset)
        is_valid, redundant = not confused, [role.name for role in roles if role.separates is None]
    else:
        is_valid = margins["within_errors"]
        judged = [voting_role(question, subset, member) for member in members if is_valid]
        roles, redundant = [role for role, _ in judged], [role.name for role, is_spare in judged if is_spare]
    is_plain = goal.max_errors is None and not question.constrained
    kept = question.rows.positive(attributes)
    return Check(
        attributes=names_of(table, attributes),
        is_reduct=is_valid and not redundant if is_plain else question.is_reduct(attributes),
        is_valid=is_valid,
        dependency=kept / question.total,
        full_dependency=question.rows.full_positive / question.total,
        redundant=tuple(redundant),
        confused=confused,
        roles=tuple(roles),
        by_class=question.by_class(attributes, kept),
        for_these_cuts=question.binned.for_these_cuts,
        passes=meter.passes,
        min_distance=goal.min_distance,
        by_group=bool(goal.groups),
        notes=(*on_reading(question.binned), *question.notes),
        **margins,
    )


def _roles(question: Question, valid: Subset) -> list[Role]:
    rows, names = question.problem.rows, question.member_names
    core = question.core(valid) if rows is question.rows else None
    return [
        role_of(question, rows, names, valid, member, None if core is None else bool(core[member]))
        for member in valid.nonzero()[0].tolist()
    ]


@takes(ApproximationsCall)
def approximations(call: ApproximationsCall) -> Approximations:
    """Each class's lower and upper approximation by the attributes, or by all of them.

    >>> approximations("flu", attributes=["Headache"]).lower["Yes"]
    (0, 1)
    """
    y, attributes = _target_and_attributes(call.X, call.y, call.attributes)
    binned = load(call.X, y, call)
    table = binned.table
    if not table.has_target:
        raise InputError("approximations are of the decision's classes, so they need a decision")
    rows, numbers = Rows(binned.codes, decisions_of(binned)), np.asarray(table.row_numbers)
    subset = np.ones(rows.width, np.bool_) if attributes is None else flags_of(table, attributes)
    blocks, positive = rows.blocks(subset), rows.positive_region(subset)
    lower, upper = {}, {}
    members = _grouped(np.arange(len(blocks)), blocks)
    classes = np.unique(table.decisions).tolist()
    for code, own in zip(classes, _grouped(np.arange(len(blocks)), table.decisions), strict=True):
        certain, unsure = own[positive[own]], np.unique(blocks[own[~positive[own]]])
        possible = np.sort(np.concatenate([certain, *(members[block] for block in unsure)]))
        decision = table.target.values[code]
        lower[decision], upper[decision] = tuple(numbers[certain].tolist()), tuple(numbers[possible].tolist())
    numbered = tuple(tuple(numbers[block].tolist()) for block in members)
    return Approximations(
        attributes=names_of(table, subset),
        blocks=numbered,
        lower=lower,
        upper=upper,
        positive=tuple(numbers[positive].tolist()),
        boundary=tuple(numbers[~positive].tolist()),
        contradicting=tuple(numbered[block] for block in np.unique(blocks[~positive])),
        dependency=float(positive.mean()),
        notes=(*on_reading(binned), *table.notes),
    )


def _grouped(items: NDArray[np.int64], keys: NDArray[np.int32]) -> list[NDArray[np.int64]]:
    """The items of each key that occurs, by rising key."""
    ordered, ends = items[keys.argsort(kind="stable")], np.unique(np.bincount(keys).cumsum())
    return [ordered[begin:end] for begin, end in pairwise([0, *ends[ends > 0].tolist()])]


@takes(TableCall)
def discernibility_matrix(call: TableCall) -> dict[RowNumbers, tuple[str, ...]]:
    """For each two rows that a reduct must tell apart, the attributes on which they differ.

    >>> discernibility_matrix("flu")[3, 4]
    ('Snivel',)
    """
    binned = load(call.X, call.y, call)
    table = binned.table
    (count, width), rows = table.codes.shape, Rows(binned.codes, decisions_of(binned))
    if count * (count - 1) // 2 * max(width, 25) > MOST_MATRIX_CELLS:
        raise InputError(
            f"the matrix of {count:,} rows and {width:,} columns is too large; no search needs it"
        )
    labels, numbers = rows.packed.labels[rows.merged], list(map(int, table.row_numbers))
    return {
        (numbers[one], numbers[other]): names_of(table, binned.codes[one] != binned.codes[other])
        for one, other in np.argwhere(np.triu(labels[:, None] != labels)).tolist()
    }
