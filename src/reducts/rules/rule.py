"""Conditions and rules, in the user's own names and values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

DOUBLING = 10  # the lead in points that makes one class twice as likely as another

# The number of values that each operator takes; None for one or more.
OPERATORS = frozendict({"in": None, "not in": None, "<": 1, ">=": 1, "between": 2, "missing": 0, "known": 0})


@dataclass(frozen=True)
class Condition:
    """A test of one column. A missing cell meets only `missing`; an unseen category `not in` and `known`."""

    column: str
    operator: str  # one of OPERATORS; `between` holds its first value and not its second
    values: tuple[Any, ...] = ()

    @property
    def is_interval(self) -> bool:
        return self.operator in ("<", ">=", "between")

    def __str__(self) -> str:
        column, operator, values = self.column, self.operator, self.values
        if not values:
            return f"{column} is {operator}"
        if operator == "between":
            return f"{values[0]} <= {column} < {values[1]}"
        if len(values) > 1:
            return f"{column} {operator} {{{', '.join(map(str, values))}}}"
        return f"{column} { {'in': '=', 'not in': '!='}.get(operator, operator) } {values[0]}"


@dataclass(frozen=True)
class Rule:
    """If every condition holds, the decision is likelier. The figures are those of the training rows.

    Where those rows had weights, each counts by its weight.
    """

    conditions: tuple[Condition, ...]
    decision: Any
    matched: float  # rows that meet the conditions
    correct: float  # those of them that have the decision
    support: float  # correct, as a share of all rows
    confidence: float  # correct, as a share of matched
    coverage: float  # correct, as a share of the rows that have the decision
    counts: tuple[float, ...]  # matched, by class
    base_rate: float  # the share of all rows that have the decision
    points: int | None  # that it adds to its decision; None in a list where the first rule decides

    @classmethod
    def of(
        cls,
        conditions: Sequence[Condition],
        counts: Sequence[float],
        classes: Sequence[Any],
        sizes: Sequence[float],
        label: int | None = None,
        points: int | None = None,
    ) -> Rule:
        """The rule for `classes[label]`, or for its commonest class. `sizes` counts each class's rows."""
        label = counts.index(max(counts)) if label is None else label
        correct, matched, size = counts[label], sum(counts), sum(sizes)
        shares = correct / size, correct / matched, correct / sizes[label]
        figures = matched, correct, *shares, tuple(counts), sizes[label] / size
        return cls(tuple(conditions), classes[label], *figures, points)

    @property
    def premise(self) -> str:
        return " and ".join(map(str, self.conditions)) or "true"

    def __str__(self) -> str:
        text = f"if {self.premise} then {self.decision} ({amount(self.correct)} of {amount(self.matched)})"
        if self.points is None:
            return text
        return f"{text}: {self.confidence:.1%} against {self.base_rate:.1%} overall, {self.points:+} points"


def amount(rows: float) -> str:
    """A number of rows, or the sum of their weights."""
    return f"{rows:,.0f}" if rows >= 100 else f"{rows:.3g}"
