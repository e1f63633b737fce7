"""From any input in memory and a goal to the table, and to the relation between its rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.options.goal import Goal
from reducts.options.prediction import ROLES
from reducts.options.reading import Reading
from reducts.problem.abilities import TOLERANCES, WILDCARDS
from reducts.problem.tolerances import Amount, likeness_of, named_tolerances, tolerances_of
from reducts.relations.distant import DistantRows
from reducts.relations.grouped import Grouping
from reducts.relations.intervals import Likeness
from reducts.relations.named import NamedRows
from reducts.relations.relation import Relation
from reducts.relations.rows import Rows
from reducts.relations.tolerant import TolerantRows
from reducts.relations.wildcards import WildcardRows
from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import part
from reducts.tables.loading import load_literal, load_typed
from reducts.tables.measurements import bin_measurements
from reducts.tables.treatment import with_kinds


def table_for(
    X: Any, y: Any, reading: Reading, goal: Goal, take_out: Mapping[str, str] = frozendict()
) -> Binned:
    """The table as a question with this goal sees it: a column with a tolerance keeps its values.

    `take_out` names columns that have another role, such as dividing the folds, each with that reason.
    """
    if isinstance(X, Binned):
        return X
    if isinstance(goal.sample_weight, str):
        take_out = {**take_out, goal.sample_weight: ROLES["sample_weight"]}
    if not goal.tolerance and goal.radius is None:
        return bin_measurements(load_typed(X, y, reading, take_out=take_out), reading)

    table, options = load_literal(X, y, reading), part(Reading, reading)
    if named := list(named_tolerances(table, goal)):
        nominal = {*table.spell_labels(reading.nominal), *table.nominal}
        for option, columns in (("nominal", nominal), ("cuts", set(table.spell_labels(reading.cuts)))):
            if both := columns.intersection(named):
                raise InputError(
                    f"column {min(both)!r} is in {keyword(option)}, so it cannot have a tolerance"
                )
        options = replace(options, numeric=[*table.spell_labels(reading.numeric), *named])
    table = with_kinds(table, options, numeric_target=table.target.name in named, take_out=take_out)
    if goal.radius is not None:
        named += set(table.measurements).difference(table.spell_labels(reading.cuts))
    return bin_measurements(table, options, leave=named)


def resolved(goal: Goal, table: DecisionTable) -> Goal:
    """The goal, with what the table's format asks of missing cells unless the user has chosen."""
    return replace(goal, missing=table.missing) if goal.missing is None and table.missing else goal


def decisions_of(binned: Binned) -> NDArray[np.int32]:
    """Without a decision, each distinct row is its own."""
    table = binned.table
    return table.decisions if table.has_target else Rows(binned.codes, table.decisions).merged


def asks_every_pair(table: DecisionTable, goal: Goal) -> bool:
    """Whether two rows of different names must stay apart even if each has a twin or a failed call."""
    return (
        (table.tells_apart or table.missing == "wildcard")
        and goal.criterion == "positive"
        and not goal.may_lose
    )


def relation_of(
    binned: Binned,
    goal: Goal,
    decisions: NDArray[np.int32] | None = None,
    tolerances: dict[str, Amount] | None = None,
) -> Relation:
    """Which pairs of the table's rows must be told apart, and which columns do so."""
    table = binned.table
    decisions = decisions_of(binned) if decisions is None else decisions
    tolerances = tolerances_of(binned, goal) if tolerances is None else tolerances
    wildcards, every_pair = (goal.missing or table.missing) == "wildcard", asks_every_pair(table, goal)
    if tolerances:
        TOLERANCES.check(goal)
        likeness = likeness_of(table, tolerances, wildcards)
        if likeness.outcome is not None and goal.max_errors is not None:
            raise InputError(
                f"{keyword('max_errors')} needs classes to vote on, not a decision with a tolerance"
            )
        return TolerantRows(binned.codes, decisions, likeness, every_pair and likeness.outcome is None)
    if wildcards:
        WILDCARDS.check(goal)
        return WildcardRows(
            binned.codes, decisions, [column.missing for column in binned.columns], every_pair
        )
    return NamedRows(binned.codes, decisions) if every_pair else Rows(binned.codes, decisions, goal.criterion)


def with_distance(binned: Binned, goal: Goal, rows: Relation, grouping: Grouping | None) -> DistantRows:
    """The pairs of a relation in memory, each to be told apart `min_distance` times."""
    if isinstance(rows, Rows) and goal.criterion == "positive":
        decisions = binned.table.decisions if binned.table.has_target else rows.merged
        rows = TolerantRows(binned.codes, decisions, Likeness(), isinstance(rows, NamedRows), rows)
    elif isinstance(rows, Rows):
        labels = rows.packed.labels[rows.merged]
        rows = TolerantRows(binned.codes, labels - labels.min(), Likeness())
    assert isinstance(rows, TolerantRows)
    return DistantRows(rows, goal.min_distance, grouping)
