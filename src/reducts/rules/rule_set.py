"""A list of rules as a model: it predicts, explains itself and exports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.formats.options import FileOptions
from reducts.formats.writing import write_text
from reducts.rules.matching import Matcher
from reducts.rules.rule import Rule
from reducts.schema.source import Source
from reducts.schema.table import Column, DecisionTable
from reducts.support.display import Displayed
from reducts.support.errors import InputError, unknown
from reducts.support.options import (
    arguments,
    keywords,
    method_takes,
    option_group,
)
from reducts.tables.loading import as_source

_FIGURES = ("decision", "matched", "correct", "support", "confidence", "coverage")


@arguments
class OnRows:
    """The rows to decide."""

    X: Any


@option_group
class ApplyCall(FileOptions, OnRows):
    """The parameters of applying rules."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """What the rules say of some rows."""

    labels: NDArray[np.intp]  # of each row, a position in `RuleSet.classes`
    probabilities: NDArray[np.float64]  # rows by classes
    rules: NDArray[np.intp]  # of each row, the position of the rule that decided; -1 where none fired


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet(Sequence[Rule], Displayed):
    """Rules, the most reliable first. The first that a row meets decides; if none does, the `fallback`."""

    rules: tuple[Rule, ...]
    target: str
    classes: tuple[Any, ...]
    class_counts: tuple[int, ...]  # training rows, by class
    unmatched_counts: tuple[int, ...]  # those of them that meet no rule
    columns: Mapping[str, Column]  # how to find and read the columns that the rules test
    width: int  # of the training table, without its target
    target_position: int | None  # among that table's columns, if it was one of them
    missing_values: Sequence[Any] | None

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, index: Any) -> Any:
        return self.rules[index]

    @property
    def fallback_probabilities(self) -> NDArray[np.float64]:
        """The shares among the unmatched training rows, with one more row spread like all of them."""
        weights = np.add(self.unmatched_counts, np.divide(self.class_counts, sum(self.class_counts)))
        return weights / weights.sum()

    @property
    def fallback(self) -> Any:
        """The decision for a row that meets no rule."""
        return self.classes[self.fallback_probabilities.argmax()]

    @method_takes(ApplyCall)
    def apply(self, call: ApplyCall) -> Prediction:
        """Decide the rows of a file, a frame or an array. Columns are matched by name where X has names."""
        matcher = self._matcher(call.X, call)
        deciding = np.full(matcher.height, -1)
        for position in reversed(range(len(self))):
            np.copyto(deciding, position, where=matcher.meeting(self[position].conditions))
        outcomes = np.array([*(rule.probabilities for rule in self), self.fallback_probabilities])
        return Prediction(outcomes.argmax(axis=1)[deciding], outcomes[deciding], deciding)

    @method_takes(ApplyCall)
    def predict(self, call: ApplyCall) -> list[Any]:
        """The decision for each row."""
        return [self.classes[label] for label in self.apply(call.X, **keywords(call)).labels.tolist()]

    @method_takes(ApplyCall)
    def fired(self, call: ApplyCall) -> list[list[Rule]]:
        """For each row, all the rules that it meets. The first decides."""
        matcher = self._matcher(call.X, call)
        found: list[list[Rule]] = [[] for _ in range(matcher.height)]
        for rule in self:
            for row in np.flatnonzero(matcher.meeting(rule.conditions)).tolist():
                found[row].append(rule)
        return found

    def _matcher(self, X: Any, options: FileOptions) -> Matcher:
        if options.missing_values is None:
            options = replace(options, missing_values=self.missing_values)
        rows = X if isinstance(X, DecisionTable) else as_source(X, options)
        columns = self.columns
        if isinstance(rows, Source) and not rows.named and len(rows.names) != self.width:
            if self.target_position is None or len(rows.names) != self.width + 1:
                raise InputError(
                    f"the table has no header and {len(rows.names):,} columns; the rules need {self.width:,}"
                )
            columns = {
                name: replace(column, position=column.position + (column.position >= self.target_position))
                for name, column in columns.items()
            }
        return Matcher(rows, (test for rule in self for test in rule.conditions), columns, options)

    def _lines(self, limit: int | None) -> Iterator[str]:
        shown = self.rules[:limit]
        for number, rule in enumerate(shown, 1):
            yield f"{number:{len(str(len(shown)))}}. {rule}"
        if len(shown) < len(self):
            yield f"... and {len(self) - len(shown):,} more"
        yield f"{'otherwise' if self.rules else 'always'} {self.fallback}"

    def to_text(self, limit: int | None = None) -> str:
        """One line for each rule, or for the first `limit`, and one for the fallback."""
        return "\n".join(self._lines(limit))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self.to_text(limit=20)

    def to_frame(self, library: str = "polars") -> Any:
        """One row for each rule, as a frame of `polars` or of `pandas`."""
        if library not in ("polars", "pandas"):
            raise unknown("library", library, ("polars", "pandas"))
        figures = {name: [getattr(rule, name) for rule in self] for name in _FIGURES}
        return import_module(library).DataFrame({"conditions": [rule.premise for rule in self], **figures})

    def to_json(self) -> str:
        """The text of a model file."""
        from reducts.rules.model_file import dumps

        return dumps(self)

    def save(self, path: Any) -> None:
        """Write a model file, whole or not at all. `load_rules` and `reducts predict` read it."""
        write_text(path, self.to_json() + "\n")
