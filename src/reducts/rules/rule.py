"""Conditions and rules, in the user's own names and values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# The number of values that each operator takes; None for one or more.
OPERATORS = {"in": None, "not in": None, "<": 1, ">=": 1, "between": 2, "missing": 0, "known": 0}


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
    """If every condition holds, then the decision. The figures are those of the training rows."""

    conditions: tuple[Condition, ...]
    decision: Any
    matched: int  # rows that meet the conditions
    correct: int  # those of them that have the decision
    support: float  # correct, as a share of all rows
    confidence: float  # correct, as a share of matched
    coverage: float  # correct, as a share of the rows that have the decision
    counts: tuple[int, ...]  # matched, by class

    @classmethod
    def of(
        cls,
        conditions: Sequence[Condition],
        counts: Sequence[int],
        classes: Sequence[Any],
        sizes: Sequence[int],
    ) -> "Rule":
        """The rule that decides for the commonest class among its rows. `sizes` counts each class's rows."""
        correct, matched = max(counts), sum(counts)
        label = counts.index(correct)
        shares = correct / sum(sizes), correct / matched, correct / sizes[label]
        return cls(tuple(conditions), classes[label], matched, correct, *shares, tuple(counts))

    @property
    def probabilities(self) -> list[float]:
        """The share of each class, with two more rows spread evenly, so that a small rule is less sure."""
        return [(count + 2 / len(self.counts)) / (self.matched + 2) for count in self.counts]

    @property
    def premise(self) -> str:
        return " and ".join(map(str, self.conditions)) or "true"

    def __str__(self) -> str:
        return f"if {self.premise} then {self.decision} ({self.correct:,} of {self.matched:,})"
