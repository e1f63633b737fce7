"""From any input in memory and a goal to the table, and to the relation between its rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.problem.abilities import WILDCARDS
from reducts.problem.goal import Goal
from reducts.relations.relation import Relation
from reducts.relations.rows import Rows
from reducts.schema.table import DecisionTable
from reducts.tables.loading import load
from reducts.tables.options import Reading


def table_for(X: Any, y: Any, reading: Reading, goal: Goal) -> DecisionTable:
    """The table as a question with this goal reads it."""
    return load(X, y, reading)


def decisions_of(table: DecisionTable) -> NDArray[np.int32]:
    """Without a decision, each distinct row is its own."""
    return table.decisions if table.has_target else Rows(table.codes, table.decisions).merged


def relation_of(table: DecisionTable, goal: Goal, decisions: NDArray[np.int32] | None = None) -> Relation:
    """Which pairs of the table's rows must be told apart, and which columns do so."""
    decisions = decisions_of(table) if decisions is None else decisions
    if goal.missing == "category":
        return Rows(table.codes, decisions, goal.criterion)
    from reducts.relations.wildcards import WildcardRows

    WILDCARDS.check(goal)
    return WildcardRows(table.codes, decisions, [column.missing for column in table.columns])
