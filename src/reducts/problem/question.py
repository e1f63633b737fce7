"""A table and a goal, posed as a problem on codes, and the way back to the user's names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reducts.problem.posing import decisions_of, relation_of
from reducts.problem.pricing import price, units_of
from reducts.problem.statement import Problem, Requirement
from reducts.relations.grouped import GroupedRows, Grouping
from reducts.relations.relation import Relation, Subset, subset_of
from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError

MOST_CLASSES = 1000  # for which dependency is given by class


def flags_of(table: DecisionTable, wanted: Any) -> Subset:
    """The attributes that a user names."""
    width = table.codes.shape[1]
    return np.zeros(width, np.bool_) if wanted is None else subset_of(table.locate(wanted), width)


def names_of(table: DecisionTable, subset: Subset) -> tuple[str, ...]:
    names = table.names
    return tuple([names[attribute] for attribute in subset.nonzero()[0].tolist()])


def _required_groups(grouping: Grouping, required: Subset) -> Subset:
    if (required & grouping.shared()).any():
        raise InputError("a required column cannot be in more than one group")
    return grouping.holding(required)


@dataclass(frozen=True)
class ClassRows:
    """How many rows of one class a subset decides."""

    decision: Any
    rows: int
    decided: int
    dependency: float


class Question:
    """`rows` is over the table's attributes; `problem` is over groups, if there are any."""

    def __init__(
        self, table: DecisionTable, goal: Any, costs: Any = None, rows: Relation | None = None
    ) -> None:
        self.table, self.goal, self.rows = table, goal, rows or relation_of(table, goal)
        rows, required, costs = self.rows, flags_of(table, goal.require), goal.costs
        self.constrained = bool(goal.groups or goal.require)
        units = units_of(table, goal.groups or ()) if goal.groups or costs is not None else {}
        if goal.groups:
            grouping = Grouping(list(units.values()), rows.width)
            rows, required = GroupedRows(rows, grouping), _required_groups(grouping, required)
        prices, unit = (np.ones(rows.width, np.int64), 1) if costs is None else price(table, units, costs)
        self.problem = Problem(table, rows, prices, required, unit, Requirement(goal.epsilon, goal.max_size))

    @property
    def total(self) -> int:
        """The number of rows."""
        return len(self.table.decisions)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes

    def core(self, valid: Subset) -> Subset | None:
        return self.rows.whole_core(valid)

    def by_class(self, attributes: Subset, kept: int) -> tuple[ClassRows, ...]:
        """What attributes that decide `kept` rows do for each class; nothing if they decide every row."""
        if kept == self.total or not self.table.has_target or len(self.table.target.values) > MOST_CLASSES:
            return ()
        if hasattr(self.rows, "held"):
            return ()
        counts = self._class_counts(attributes)
        return tuple(ClassRows(decision, rows, decided, decided / rows) for decision, rows, decided in counts)

    def _class_counts(self, attributes: Subset) -> list[tuple[Any, int, int]]:
        """Each class that occurs, its rows, and those of them that the attributes decide."""
        decisions, classes = self.table.decisions, self.table.target.values
        rows = np.bincount(decisions).tolist()
        decided = np.bincount(decisions[self.rows.positive_region(attributes)], minlength=len(rows)).tolist()
        return [(classes[code], count, decided[code]) for code, count in enumerate(rows) if count]

    def identical(self) -> int:
        """The rows that repeat an earlier one in every column, where no decision sets rows apart."""
        return 0 if self.table.has_target else self.total - self.rows.size

    def shown(self, pair: tuple[int, int] | None) -> Any:
        """Two rows that `clash` has just given, as the user knows them."""
        return pair and tuple(sorted(int(self.table.row_numbers[row]) for row in pair))

    def attributes(self, subset: Subset) -> Subset:
        """The attributes behind a subset of the problem."""
        rows = self.problem.rows
        return rows.grouping.attributes(subset) if isinstance(rows, GroupedRows) else subset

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
                    kept = relation_of(table, self.goal, decisions_of(fuller)).full_positive
                total = len(table.decisions)
                before = kept if kept == total else relation_of(fuller, self.goal).full_positive
                lost[choice] = max(0, before - kept) / total
        return lost
