"""Training rows as the kernels want them: one line of codes for each attribute."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.identifiers import SMALL_SPAN
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Flags, Integers, Matrix
from reducts.support.errors import InputError

type Lines = Matrix[np.uint32]  # attributes by rows

MOST_CLASSES = 500


@dataclass(frozen=True, eq=False)
class Coded:
    """Codes below an attribute's `known` follow the order of its values; `known` itself is a missing cell."""

    lines: Lines
    labels: NDArray[np.uint32]
    known: Integers
    ordered: Flags  # attributes that may be compared with < and >=
    discrete: Flags  # attributes that may be compared with = and !=

    @classmethod
    def of(cls, table: DecisionTable, rows: Integers, attributes: Any) -> Coded:
        if not table.target.continuous and (classes := len(table.target.values)) > MOST_CLASSES:
            raise InputError(
                f"the decision has {classes:,} classes; the limit for prediction is {MOST_CLASSES}"
            )
        columns = [table.columns[attribute] for attribute in attributes]
        known = np.array([len(column.values) - (column.missing is not None) for column in columns], np.int64)
        ordered = np.array([column.numeric for column in columns], np.bool_)
        graded = np.array([c.cuts is not None or c.known.dtype.kind in "iu" for c in columns], np.bool_)
        lines = np.ascontiguousarray(table.codes.take(rows, axis=0).T[attributes], np.uint32)
        discrete = ~ordered | (graded & (known <= SMALL_SPAN + 1))
        return cls(lines, table.decisions[rows].astype(np.uint32), known, ordered, discrete)

    def rows(self, rows: NDArray[Any]) -> Coded:
        return replace(self, lines=self.lines.take(rows, axis=1), labels=self.labels[rows])

    def attributes(self, kept: NDArray[Any]) -> Coded:
        return Coded(self.lines[kept], self.labels, self.known[kept], self.ordered[kept], self.discrete[kept])
