"""What is to be predicted for each row, a class or a number, and how much the row counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError, unknown
from reducts.support.notes import keyword

Reals = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A prediction of it has one line for each row: a probability for each of `classes`, or one number."""

    values: NDArray[Any]  # by row: a place in `classes`, or the number itself
    classes: tuple[Any, ...]  # by the decision's codes; none if the outcome is a number
    weights: Reals  # by row. They count in learning and in scoring
    class_weights: Reals  # by class. They count in learning only

    @classmethod
    def of(cls, table: DecisionTable, options: Any = None) -> "Outcome":
        """`options` is any group, and its `sample_weight` and `class_weight` apply if it has them."""
        target, class_weight = table.target, getattr(options, "class_weight", None)
        weights = _row_weights(table, getattr(options, "sample_weight", None))
        if target.continuous:
            if class_weight is not None:
                raise InputError(f"{keyword('class_weight')} needs classes, but {target.name!r} is a number")
            return cls(target.numbers[table.decisions], (), weights, np.ones(0))
        classes = tuple(target.values)
        totals = np.bincount(table.decisions, weights, len(classes))
        return cls(table.decisions, classes, weights, _class_weights(classes, totals, class_weight))

    @property
    def numeric(self) -> bool:
        return not self.classes

    @property
    def learning_weights(self) -> Reals:
        """The weight of each row, times that of its class."""
        return self.weights if self.numeric else self.weights * self.class_weights[self.values]

    @property
    def prior(self) -> Reals:
        """The prediction that knows nothing of a row: the mean, or the share of each class."""
        if self.numeric:
            return np.array([np.average(self.values, weights=self.weights)])
        return np.bincount(self.values, self.weights, len(self.classes)) / self.weights.sum()

    def rows(self, rows: Any) -> "Outcome":
        return replace(self, values=self.values[rows], weights=self.weights[rows])


def by_row(table: DecisionTable, given: Any, name: str) -> NDArray[Any]:
    """An option's value for each row of the input, without the rows that have no decision."""
    values, height = np.asarray(given), len(table.codes) + table.unlabelled
    if values.shape != (height,):
        raise InputError(
            f"{keyword(name)} needs a column's name, or one value for each of the {height:,} rows"
        )
    return values[np.asarray(table.row_numbers)] if table.unlabelled else values


def checked_weights(values: Any) -> Reals:
    """Weights as numbers, or an error that says what is wrong with them."""
    try:
        weights = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{keyword('sample_weight')} must hold numbers") from None
    if wrong := np.count_nonzero(~np.isfinite(weights) | (weights < 0)):
        raise InputError(
            f"{keyword('sample_weight')} must be a number from 0 up in every row; it is not in {wrong:,}"
        )
    if not weights.any():
        raise InputError(f"{keyword('sample_weight')} is zero in every row")
    return weights


def _row_weights(table: DecisionTable, given: Any) -> Reals:
    if given is None:
        return np.ones(len(table.codes))
    if not isinstance(given, str):
        return checked_weights(by_row(table, given, "sample_weight"))
    codes, column = table.cells(given)
    if column.kind != "number":
        raise InputError(f"the weights in {column.name!r} must be numbers")
    return checked_weights(column.numbers[codes])


def _class_weights(classes: tuple[Any, ...], totals: Reals, given: Any) -> Reals:
    weights, present = np.ones(len(classes)), totals > 0
    if given is None:
        return weights
    if isinstance(given, str) and given == "balanced":
        weights[present] = totals[present].mean() / totals[present]
        return weights
    if not isinstance(given, Mapping):
        raise InputError(f"{keyword('class_weight')} must be 'balanced', or map classes to weights")
    by_value = {value: code for code, value in enumerate(classes)}
    by_text = {str(value).casefold(): code for code, value in enumerate(classes)}
    for name, weight in given.items():
        code = by_value.get(name, by_text.get(str(name).casefold()))
        if code is None:
            raise unknown("class", name, [str(classes[each]) for each in np.flatnonzero(present)])
        try:
            weights[code] = float(weight)
        except (TypeError, ValueError):
            weights[code] = np.nan
        if not 0 < weights[code] < np.inf:
            raise InputError(f"the weight of class {name!r} must be a number above 0, not {weight!r}")
    return weights
