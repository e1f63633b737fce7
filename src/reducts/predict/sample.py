"""The rows that a model learns from and is tested on, in the layout of the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.predict.dealing import Fold, SplitPlan
from reducts.predict.outcome import Response, chance_deviation
from reducts.schema.identifiers import SMALL_SPAN
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Flags, Integers, Matrix, Reals
from reducts.support.errors import InputError
from reducts.support.sampling import class_chances

type Lines = Matrix[np.uint32]  # attributes by rows

MOST_CLASSES = 500

MOST_ROWS = 20_000  # to learn from; more would hardly change which columns matter
_MOST_CELLS, _FEWEST_ROWS = 5_000_000, 2000  # A wide table gives fewer rows, but at least these.
_RANKED_ROWS = 1000
_LIGHTEST = 1e-6  # of the mean weight; a lighter row would be lost in the rounding of sums
_MOST_CATEGORIES = 30  # of one column that get an indicator each


@dataclass(frozen=True, eq=False)
class Coded:
    """Rows as the kernels want them: one line of codes for each attribute.

    Codes below an attribute's `known` follow the order of its values; `known` itself is a missing cell.
    """

    lines: Lines
    labels: NDArray[np.uint32]
    known: Integers
    ordered: Flags  # attributes that may be compared with < and >=
    discrete: Flags  # attributes that may be compared with = and !=

    @classmethod
    def of(cls, table: DecisionTable, rows: Integers, attributes: Integers | list[int]) -> Coded:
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


@dataclass(frozen=True, eq=False)
class Sample:
    """Training rows, followed by test rows. It lacks the outcomes of those, so no model can see them."""

    columns: Sequence[Column]  # of the table, by attribute
    coded: Coded  # the training rows, then the test rows
    outcome: Response  # of the training rows, with the weights of their classes multiplied in
    split: SplitPlan  # of those rows

    @classmethod
    def of(
        cls,
        table: DecisionTable,
        outcome: Response,
        split: SplitPlan,
        rng: np.random.Generator,
        fold: Fold | None = None,
        most_rows: int = MOST_ROWS,
    ) -> Sample:
        """Without a fold, all rows of some weight are training rows, and there are no test rows."""
        training, test = fold or (np.flatnonzero(outcome.weights), np.zeros(0, np.int64))
        weights = outcome.rows(training).learning_weights
        if split.kind == "shuffled" and split.blocks is not None:
            training, weights = _without_copies(training, weights, split.blocks, table.decisions)
        learnt = Response(
            outcome.values[training], outcome.classes, weights, np.ones(len(outcome.classes)), outcome.metric
        )
        rows, learnt = subsample(
            learnt, min(most_rows, max(_FEWEST_ROWS, _MOST_CELLS // table.codes.shape[1])), rng
        )
        training = training[rows]
        coded = Coded.of(table, np.append(training, test), np.arange(table.codes.shape[1]))
        return cls(table.columns, replace(coded, labels=coded.labels * 0), learnt, split.rows(training))

    @property
    def height(self) -> int:
        """The number of training rows."""
        return len(self.outcome.values)

    @property
    def width(self) -> int:
        return len(self.coded.lines)

    @property
    def chance_deviation(self) -> float:
        """That of the outcome, but a subject's rows say less than their number, as far as they agree."""
        deviation = chance_deviation(self.outcome)
        if self.split.kind != "by" or self.split.blocks is None:
            return deviation
        shifts = (self.outcome.targets() * self.outcome.weights[:, None]).T
        by_block = sum(np.square(np.bincount(self.split.blocks, each)).sum() for each in shifts)
        return deviation * float(np.sqrt(max(1, by_block / (np.square(shifts).sum() or 1))))

    def fold(self, fold: Fold) -> Sample:
        """A fold of the training rows."""
        coded = self.coded.rows(np.append(fold.training, fold.held_out))
        return Sample(self.columns, coded, self.outcome.rows(fold.training), self.split.rows(fold.training))

    def ranks(self, attributes: Integers) -> Reals:
        """A line for each attribute, such that the product of two lines is their rank correlation.

        Codes serve as ranks. Categories have no order, and are ranked by how common they are.
        """
        lines = self.coded.lines[attributes, : self.height : 1 + self.height // _RANKED_ROWS]
        ranks = lines.astype(np.float64)
        for place in np.flatnonzero(~self.coded.ordered[attributes]):
            ranks[place] = np.bincount(lines[place]).argsort(kind="stable").argsort()[lines[place]]
        ranks -= ranks.mean(axis=1, keepdims=True)
        return ranks / np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-12)

    def numbers(self, attribute: int) -> Reals:
        """An attribute as a matrix with a line for each row: its values, or indicators of its categories.

        The training rows decide the commonest categories, and the median that fills a gap.
        """
        column: Column = self.columns[attribute]
        codes = self.coded.lines[attribute]
        if not column.numeric:
            counts = np.bincount(codes[: self.height])
            common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CATEGORIES)]
            return (codes[:, None] == common[len(common) == 2 :]).astype(np.float64)
        values = column.numbers[codes]
        known = np.isfinite(values)
        if not known.all():
            learnt = values[: self.height][known[: self.height]]
            values[~known] = np.median(learnt) if len(learnt) else 0
        return values[:, None]


def subsample(outcome: Response, most: int, rng: np.random.Generator) -> tuple[Integers, Response]:
    """About `most` of the rows, and their outcome, weighted to stand for the rows that were not drawn."""
    if outcome.numeric:
        chances = np.full(len(outcome.values), min(1.0, most / len(outcome.values)))
    else:
        chances = class_chances(outcome.values, most)[outcome.values]
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    weights = outcome.weights[rows] / chances[rows]
    return rows, replace(outcome.rows(rows), weights=(weights / weights.mean()).clip(_LIGHTEST))


def _without_copies(
    rows: Integers, weights: Reals, blocks: Integers, decisions: NDArray[np.int32]
) -> tuple[Integers, Reals]:
    """One row for all its copies, with the sum of their weights."""
    keys = blocks[rows] * (int(decisions.max()) + 1) + decisions[rows]
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], np.bincount(copy_of, weights).astype(np.float64)
