"""What is to be predicted for each row, a class or a number, and how much the row counts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.problem.weights import class_weights, row_weights
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.words import counted

_LARGEST = 1e100  # Larger outcomes are scaled down, since their squares would overflow.


@dataclass(frozen=True, eq=False)
class Outcome:
    """A prediction of it has one line for each row: a probability for each of `classes`, or one number."""

    values: NDArray[Any]  # by row: a place in `classes`, or the number itself
    classes: tuple[Any, ...]  # by the decision's codes; none if the outcome is a number
    weights: Reals  # by row. They count in learning and in scoring
    class_weights: Reals  # by class. They count in learning only

    @classmethod
    def of(cls, table: DecisionTable, options: Any = None) -> Outcome:
        """`options` is any group, and its `sample_weight` and `class_weight` apply if it has them."""
        target, class_weight = table.target, getattr(options, "class_weight", None)
        weights = row_weights(table, getattr(options, "sample_weight", None))
        if target.continuous:
            if class_weight is not None:
                raise InputError(f"{keyword('class_weight')} needs classes, but {target.name!r} is a number")
            values = target.numbers[table.decisions]
            if infinite := int(np.count_nonzero(~np.isfinite(values))):
                raise InputError(
                    f"{target.name!r} is infinite in {counted(infinite, 'row')}, which no model can predict"
                )
            return cls(values / max(1, np.abs(values).max() / _LARGEST), (), weights, np.ones(0))
        classes = tuple(target.values)
        totals = np.bincount(table.decisions, weights, len(classes))
        return cls(
            table.decisions, classes, weights, class_weights(classes, totals.astype(float), class_weight)
        )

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

    def rows(self, rows: Any) -> Outcome:
        return replace(self, values=self.values[rows], weights=self.weights[rows])
