"""A table and a goal, posed as a problem on codes, and the way back to the user's names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.problem.goal import Constraints, Preserving
from reducts.problem.pricing import price, units_of
from reducts.problem.statement import Problem
from reducts.relations.grouped import GroupedRows
from reducts.relations.relation import Relation, Subset, subset_of
from reducts.relations.rows import Rows
from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError


def decisions_of(table: DecisionTable) -> NDArray[np.int32]:
    """Without a decision, each distinct row is its own."""
    return table.decisions if table.has_target else Rows(table.codes, table.decisions).merged


def rows_of(
    table: DecisionTable, preserving: Preserving, decisions: NDArray[np.int32] | None = None
) -> Relation:
    decisions = decisions_of(table) if decisions is None else decisions
    if preserving.missing == "category":
        return Rows(table.codes, decisions, preserving.criterion)
    if preserving.criterion != "positive":
        raise InputError(f"missing='wildcard' keeps the positive region only, not {preserving.criterion!r}")
    from reducts.relations.wildcards import WildcardRows

    return WildcardRows(table.codes, decisions, [column.missing for column in table.columns])


def flags_of(table: DecisionTable, wanted: Any) -> Subset:
    """The attributes that a user names."""
    width = table.codes.shape[1]
    return np.zeros(width, np.bool_) if wanted is None else subset_of(table.locate(wanted), width)


def names_of(table: DecisionTable, subset: Subset) -> tuple[str, ...]:
    names = table.names
    return tuple([names[attribute] for attribute in subset.nonzero()[0].tolist()])


def _required_groups(rows: GroupedRows, required: Subset) -> Subset:
    for attribute in required.nonzero()[0].tolist():
        if rows.holding(subset_of([attribute], len(required))).sum() > 1:
            raise InputError("a required column cannot be in more than one group")
    return rows.holding(required)


class Question:
    """`rows` is over the table's attributes; `problem` is over groups, if there are any."""

    def __init__(
        self, table: DecisionTable, goal: Constraints, costs: Any = None, rows: Relation | None = None
    ) -> None:
        self.table, self.goal, self.rows = table, goal, rows or rows_of(table, goal)
        rows, required = self.rows, flags_of(table, goal.require)
        self.constrained = bool(goal.groups or goal.require)
        units = units_of(table, goal.groups or ()) if goal.groups or costs is not None else {}
        if goal.groups:
            rows = GroupedRows(rows, list(units.values()))
            required = _required_groups(rows, required)
        prices, unit = (np.ones(rows.width, np.int64), 1) if costs is None else price(table, units, costs)
        self.problem = Problem(table, rows, prices, required, unit)

    @property
    def total(self) -> int:
        """The number of rows."""
        return len(self.table.decisions)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes

    def core(self, valid: Subset) -> Subset | None:
        return self.rows.whole_core(valid)

    def shown(self, pair: tuple[int, int] | None) -> Any:
        """Two rows that `clash` has just given, as the user knows them."""
        return pair and tuple(sorted(int(self.table.row_numbers[row]) for row in pair))

    def attributes(self, subset: Subset) -> Subset:
        """The attributes behind a subset of the problem."""
        rows = self.problem.rows
        return rows.attributes(subset) if isinstance(rows, GroupedRows) else subset

    def is_reduct(self, attributes: Subset) -> bool:
        rows = self.rows
        return (
            rows.is_valid(attributes)
            and (rows.prune(attributes, attributes.nonzero()[0]) == attributes).all().item()
        )

    def lost(self) -> dict[str, float]:
        """The dependency that the choices made in reading have cost."""
        table, lost, kept = self.table, {}, self.rows.full_positive
        for choice, fuller in (("ignore", table.unignored), ("binning", table.unbinned)):
            if fuller is not None:
                if not table.has_target:
                    kept = rows_of(table, self.goal, decisions_of(fuller)).full_positive
                total = len(table.decisions)
                before = kept if kept == total else rows_of(fuller, self.goal).full_positive
                lost[choice] = max(0, before - kept) / total
        return lost
