"""A table and a goal, posed as a problem on codes, and the way back to the user's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.options.goal import Goal
from reducts.problem.posing import decisions_of, relation_of, resolved, tolerances_of, with_distance
from reducts.problem.pricing import items_of, price
from reducts.problem.statement import Problem, Requirement
from reducts.problem.supported_options import as_category
from reducts.problem.voting import allowed_errors, vote_of
from reducts.relations.equality.rows import Rows
from reducts.relations.grouped import GroupedRows, Grouping
from reducts.relations.relation import Relation, Subset, subset_of
from reducts.relations.tolerance.tolerant import TolerantRows, alike_on
from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted

MOST_CLASSES = 1000  # for which dependency is given by class
MOST_COUNTED = 1_000_000  # pairs
_WEIGHT_DIGITS = 6  # decimals of a summed weight that are reported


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

    def __init__(self, binned: Binned, goal: Goal, rows: Relation | None = None) -> None:
        table = binned.table
        self.binned, self.table, self.goal = binned, table, resolved(goal, table)
        self._is_wild_by_default = goal.missing is None and table.missing == "wildcard" and table.has_target
        self.tolerances = tolerances_of(binned, goal) if goal.tolerance or goal.radius is not None else {}
        self.rows = rows or relation_of(binned, self.goal, tolerances=self.tolerances)
        self.constrained = bool(goal.groups or goal.require or goal.min_distance > 1)
        self.items = items_of(table, goal.groups or ()) if goal.groups or goal.costs is not None else {}
        self.grouping = Grouping(list(self.items.values()), self.rows.width) if goal.groups else None

        rows, required = self.rows, flags_of(table, goal.require)
        if goal.min_distance > 1:
            rows = with_distance(binned, goal, rows, self.grouping)
        elif self.grouping:
            rows = GroupedRows(rows, self.grouping)
        if self.grouping:
            required = _required_groups(self.grouping, required)
        prices, unit = (
            (np.ones(rows.width, np.int64), 1) if goal.costs is None else price(table, self.items, goal.costs)
        )
        self.problem = Problem(binned, rows, prices, required, unit, self._requirement())

    def _requirement(self) -> Requirement:
        binned, goal = self.binned, self.goal
        if goal.max_errors is None:
            return Requirement(goal.epsilon, goal.max_size)
        vote = vote_of(binned, goal, decisions_of(binned), self.rows, self.grouping)
        return Requirement(None, goal.max_size, vote, allowed_errors(goal, vote, self.total))

    @property
    def member_names(self) -> Sequence[str]:
        """Of the problem's members."""
        return list(self.items) if self.grouping else self.table.names

    def members(self, attributes: Subset) -> Subset:
        """The members of the problem that lie wholly among some attributes."""
        return ~self.grouping.holding(~attributes) if self.grouping else attributes

    def in_rows(self, weight: int) -> float:
        """A weight of the vote in the user's terms, where an average row weighs 1."""
        assert self.problem.requirement.vote
        total = self.problem.requirement.vote.total
        return weight if total == self.total else round(weight * self.total / total, _WEIGHT_DIGITS)

    @property
    def total(self) -> int:
        """The number of rows."""
        return len(self.table.decisions)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.table.notes, *self._on_wildcards())

    def _on_wildcards(self) -> list[Note]:
        """Where the table has asked for wildcards, and not the user: how many pairs they leave together."""
        rows = self.rows
        if not (self._is_wild_by_default and isinstance(rows, TolerantRows)) or self.tolerances:
            return []
        near, together = rows.neighbours, 0
        if not any(column.missing is not None for column in self.binned.columns):
            return []
        if rows.full_positive < self.total:
            for pairs in near.pairs(alike_on(np.ones(rows.width, np.bool_)), near.everyone):
                one, other = pairs[np.not_equal(*rows.equal.merged[near.first[pairs.T]])].T
                if (together := together + int(near.weights[one] @ near.weights[other])) >= MOST_COUNTED:
                    break
        count = "at least " * (together >= MOST_COUNTED) + counted(min(together, MOST_COUNTED), "pair")
        effect = f"which leaves {count} together" if together else "and no pair differs only by one"
        return [Note("wildcards", f"A missing cell separates nothing, {effect}; {as_category()}.")]

    def core(self, valid: Subset) -> Subset | None:
        return self.rows.whole_core(valid)

    def by_class(self, attributes: Subset, kept: int) -> tuple[ClassRows, ...]:
        """What attributes that decide `kept` rows do for each class; nothing if they decide every row."""
        if kept == self.total or not self.table.has_target or len(self.table.target.values) > MOST_CLASSES:
            return ()
        if self.table.tells_apart or self.table.target.name in self.tolerances:  # These have no classes.
            return ()
        if self.problem.requirement.vote:  # Errors count then, and not decided rows.
            return ()
        if isinstance(self.rows, TolerantRows) and kept == self.rows.full_positive:
            attributes = np.ones_like(attributes)  # They decide the same rows, which are known.
        if type(self.rows) is Rows and kept == self.rows.full_positive:  # This spares a scan.
            counts = self._counted((self.rows.weights > 0)[self.rows.merged])
        else:
            counts = self._class_counts(attributes)
        return tuple(ClassRows(decision, rows, decided, decided / rows) for decision, rows, decided in counts)

    def _class_counts(self, attributes: Subset) -> list[tuple[Any, int, int]]:
        """Each class that occurs, its rows, and those of them that the attributes decide."""
        return self._counted(self.rows.positive_region(attributes))

    def _counted(self, region: NDArray[np.bool_]) -> list[tuple[Any, int, int]]:
        decisions, classes = self.table.decisions, self.table.target.values
        rows = np.bincount(decisions).tolist()
        decided = np.bincount(decisions[region], minlength=len(rows)).tolist()
        return [(classes[code], count, decided[code]) for code, count in enumerate(rows) if count]

    def identical(self) -> int:
        """The rows that repeat an earlier one in every column, where no decision sets rows apart."""
        return 0 if self.table.has_target else self.total - self.rows.size

    def shown(self, pair: tuple[int, int] | None) -> Any:
        """Two rows that `clash` has just given, as the user knows them."""
        return pair and tuple(sorted(int(self.table.row_numbers[row]) for row in pair))

    def attributes(self, subset: Subset) -> Subset:
        """The attributes behind a subset of the problem."""
        return self.grouping.attributes(subset) if self.grouping else subset

    def is_reduct(self, attributes: Subset) -> bool:
        rows = self.rows
        return (
            rows.is_valid(attributes)
            and (rows.prune(attributes, attributes.nonzero()[0]) == attributes).all().item()
        )

    def lost(self) -> dict[str, float]:
        """The dependency that the choices made in reading have cost."""
        lost, kept, total = {}, self.rows.full_positive, self.total
        for choice, fuller in self.binned.fuller().items():
            if not self.table.has_target:
                kept = relation_of(self.binned, self.goal, decisions_of(fuller)).full_positive
            before = kept if kept == total else relation_of(fuller, self.goal).full_positive
            lost[choice] = max(0, before - kept) / total
        return lost
