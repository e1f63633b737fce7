"""The one splitter: which rows to learn from, and which to score on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from reducts.options.prediction import Validation
from reducts.options.reading import Reading
from reducts.predict.outcome import Response
from reducts.predict.splitting import SplitPlan, split_of
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword, listed
from reducts.tables.appending import with_rows


class Fold(NamedTuple):
    """The numbers of some rows, in rising order."""

    training: Integers
    held_out: Integers


@dataclass(frozen=True, eq=False)
class Folds:
    """Training and held-out rows of an outcome. There are none if the user wants none, or has but one row."""

    outcome: Response  # of the table that was given, followed by that of a test table
    split: SplitPlan  # of the table that was given
    kind: str  # that of the split, or else test or cv
    parts: tuple[Fold, ...]  # one repeat after another
    repeats: int

    def __iter__(self) -> Iterator[Fold]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)


@dataclass(frozen=True, eq=False)
class TableFolds(Folds):
    """Folds, with the table whose rows they number."""

    table: DecisionTable  # the one that was given, followed by the rows of a test table

    def compacted(self) -> TableFolds:
        """The same folds, of a table without the rows that none of them uses."""
        used = np.zeros(len(self.table.codes), np.bool_)
        for fold in self:
            used[fold.training] = used[fold.held_out] = True
        if used.all():
            return self
        rows, place = np.flatnonzero(used), used.cumsum() - 1
        parts = tuple(Fold(place[training], place[held_out]) for training, held_out in self)
        return replace(self, table=self.table.only_rows(rows), outcome=self.outcome.rows(rows), parts=parts)

    def scored_on(self, most_rows: int, seed: int) -> TableFolds:
        """With a random sample of each fold's held-out rows."""
        rng = np.random.default_rng([seed, 7])
        parts = (Fold(training, _sample(held_out, most_rows, rng)) for training, held_out in self)
        return replace(self, parts=tuple(parts))


def make_folds(
    table: DecisionTable,
    options: Validation,
    seed: int,
    *,
    repeats: int = 1,
    most_rows: int | None = None,
    split: SplitPlan | None = None,
    outcome: Response | None = None,
    reading: Reading | None = None,
) -> TableFolds:
    """Folds that keep the blocks of the table's `SplitPlan` whole. Rows of no weight are in none.

    `most_rows` caps each side of a fold by a random sample. `split` spares the search for one that is
    already known. `outcome` carries the weights of the rows, and `reading` applies to a test table.
    """
    outcome, rng = outcome or Response.of(table), np.random.default_rng([seed, 2])
    split = split or split_of(table, outcome, options)
    rows, height = np.flatnonzero(outcome.weights), len(table.codes)
    count = int(options.cv) if isinstance(options.cv, Integral) else options.folds
    if options.test is not None:
        if options.cv is not None:
            raise InputError(f"{keyword('test')} and {keyword('cv')} exclude each other")
        table, outcome = _with_test_rows(table, outcome, options.test, reading or Reading())
        kind, repeats, parts = "test", 1, [Fold(rows, np.arange(height, len(table.codes)))]
    elif options.cv is not None and not isinstance(options.cv, Integral):
        kind, repeats, parts = "cv", 1, _given_folds(table, outcome, split, options.cv)
    elif split.kind == "forward":
        kind, repeats, parts = split.kind, 1, forward_folds(rows, count)
    else:
        if most_rows and count > 1:
            rows = _sample(rows, most_rows * count // (count - 1), rng)
        kind = split.kind
        parts = [fold for _ in range(repeats) for fold in deal(outcome, split, rows, count, rng)]
    if most_rows:
        parts = [Fold(*(_sample(side, most_rows, rng) for side in fold)) for fold in parts]
    return TableFolds(outcome, split, kind, tuple(parts), repeats, table)


def deal(
    outcome: Response, split: SplitPlan, rows: Integers, count: int, rng: np.random.Generator
) -> list[Fold]:
    """Deal the blocks of some rows to `count` folds, so that each class is spread evenly."""
    if split.blocks is None:
        blocks, block_count = np.arange(len(rows)), len(rows)
    else:
        used, blocks = np.unique(split.blocks[rows], return_inverse=True)
        block_count = len(used)
    if (count := min(count, block_count)) < 2:
        return []
    if split.kind in ("stretches", "forward"):  # Two neighbours in one fold would leave a gap twice as long.
        order = np.lexsort((rng.random(block_count), np.arange(block_count) // count))
    else:
        order = rng.permutation(block_count)
    if not outcome.numeric:
        # A block goes by the rarest class in it, which has the most need of being spread.
        labels = outcome.values[rows]
        rarity = np.bincount(labels).argsort(kind="stable").argsort()
        rarest = np.full(block_count, len(rarity))
        np.minimum.at(rarest, blocks, rarity[labels])
        order = order[rarest[order].argsort(kind="stable")]
    fold_of_block = np.empty(block_count, np.int64)
    fold_of_block[order] = np.arange(block_count) % count
    dealt = fold_of_block[blocks]
    return [Fold(rows[dealt != fold], rows[dealt == fold]) for fold in range(count)]


def forward_folds(rows: Integers, count: int) -> list[Fold]:
    """The later half of the rows in `count` stretches, each learnt from all the rows before it."""
    if count < 2 or len(rows) < 2:
        return []
    edges = np.unique(np.linspace(len(rows) // 2, len(rows), count + 1).astype(int))
    return [Fold(rows[:begin], rows[begin:end]) for begin, end in pairwise(edges)]


def _given_folds(table: DecisionTable, outcome: Response, split: SplitPlan, cv: Any) -> list[Fold]:
    """The folds of a scikit-learn splitter, or of pairs of positions in the user's input."""
    height = len(table.codes)
    if hasattr(cv, "split") and not isinstance(cv, str):
        groups = {"groups": split.blocks} if split.kind == "by" else {}
        try:
            pairs, row_at = list(cv.split(table.codes, outcome.values, **groups)), np.arange(height)
        except ValueError as error:
            advice = " Give a splitter its groups as split_by." * ("groups" in str(error) and not groups)
            raise InputError(f"cv cannot split this table: {error}{advice}") from error
    else:
        pairs, row_at = cv, np.full(height + table.unlabelled, -1)
        row_at[np.asarray(table.row_numbers)] = np.arange(height)
    row_at[(row_at >= 0) & (outcome.weights[row_at] == 0)] = -1
    try:
        sides = [(row_at[training], row_at[held_out]) for training, held_out in pairs]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"cv must be a splitter, a number or pairs of row positions ({error})") from error
    folds = [Fold(np.unique(one[one >= 0]), np.unique(other[other >= 0])) for one, other in sides]
    if not folds or not all(len(side) for fold in folds for side in fold):
        raise InputError("each fold of cv needs rows to learn from and rows to score on")
    if any(len(np.intersect1d(*fold, assume_unique=True)) for fold in folds):
        raise InputError("a fold of cv scores on rows that it learns from")
    return folds


def _with_test_rows(
    table: DecisionTable, outcome: Response, test: Any, reading: Reading
) -> tuple[DecisionTable, Response]:
    """`test` is a table with the decision in it, or a pair of X and y. Its rows count alike."""
    X, y = test if isinstance(test, tuple) else (test, None)
    longer = with_rows(table, X, y, reading)
    joined = Response.of(longer)
    if not joined.numeric:
        longer = replace(longer, notes=(*longer.notes, *_new_classes(joined, len(outcome.values))))
    joined.weights[: len(outcome.weights)] = outcome.weights
    # A class that only the test rows have may have moved the codes of the others.
    weight_of = dict(zip(outcome.classes, outcome.class_weights, strict=True))
    return longer, replace(joined, class_weights=np.array([weight_of.get(c, 1.0) for c in joined.classes]))


def _new_classes(joined: Response, height: int) -> list[Note]:
    """A note on the classes that only the test rows have. If they have no others, nothing can be scored."""
    learnt, tested = (np.unique(labels) for labels in np.split(joined.values, [height]))
    new, old = (
        [repr(joined.classes[code]) for code in codes] for codes in (np.setdiff1d(tested, learnt), learnt)
    )
    if len(new) == len(tested):
        raise InputError(f"the test table has none of the classes {listed(old)}; it has {listed(new)}")
    sentence = f"Only the test table has these classes, so they are never predicted: {listed(new)}."
    return [Note("new_classes", sentence)] if new else []


def _sample(rows: Integers, most: int, rng: np.random.Generator) -> Integers:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False, shuffle=False))
