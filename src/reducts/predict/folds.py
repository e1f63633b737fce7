"""The one splitter: which rows to learn from, and which to score on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from reducts.options.prediction import Validation
from reducts.options.reading import Reading
from reducts.predict.dealing import Fold as Fold
from reducts.predict.dealing import SplitPlan, deal, forward_folds
from reducts.predict.outcome import Response
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword, listed
from reducts.tables.appending import with_rows
lazy from reducts.predict.splitting import split_of
lazy from reducts.predict.trials import shuffled_score

_ROWS_OF_A_CLASS = 50  # that a sample keeps,
_ADDED_SHARE = 0.01  # as far as that adds no more than this to it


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

    @property
    def shuffled_score(self) -> float | None:
        return None

    def each_row_once(self, predictions: Sequence[Reals]) -> tuple[Response, Reals]:
        """The outcome of the held-out rows, and for each the first of the folds' predictions."""
        rows, first = np.unique(np.concatenate([fold.held_out for fold in self]), return_index=True)
        return self.outcome.rows(rows), np.concatenate(predictions)[first]


@dataclass(frozen=True, eq=False)
class TableFolds(Folds):
    """Folds, with the table whose rows they number."""

    table: DecisionTable  # the one that was given, followed by the rows of a test table

    @cached_property
    def shuffled_score(self) -> float | None:
        """If rows are kept together, what all columns would score in shuffled folds."""
        if self.kind != self.split.kind or (self.kind == "shuffled" and not self.split.reason):
            return None
        return shuffled_score(self.table, self.outcome)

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
        parts = (
            Fold(training, _sample(self.outcome, held_out, most_rows, rng)) for training, held_out in self
        )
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
        kind, parts = "cv", _given_folds(table, outcome, split, options.cv)
        repeats = getattr(options.cv, "n_repeats", 1)
    elif split.kind == "forward":
        kind, repeats, parts = split.kind, 1, forward_folds(rows, count)
    else:
        if most_rows and count > 1:
            rows = _sample(outcome, rows, most_rows * count // (count - 1), rng)
        kind = split.kind
        parts = [fold for _ in range(repeats) for fold in deal(outcome, split, rows, count, rng)]
    if most_rows:
        parts = [Fold(*(_sample(outcome, side, most_rows, rng) for side in fold)) for fold in parts]
    return TableFolds(outcome, split, kind, tuple(parts), repeats, table)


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
    return longer, replace(
        joined, metric=outcome.metric, class_weights=np.array([weight_of.get(c, 1.0) for c in joined.classes])
    )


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


def _sample(outcome: Response, rows: Integers, most: int, rng: np.random.Generator) -> Integers:
    """A random sample, with a few more rows of any class that it would all but miss."""
    if len(rows) <= most:
        return rows
    drawn = np.zeros(len(rows), np.bool_)
    drawn[rng.choice(len(rows), most, replace=False, shuffle=False)] = True
    if not outcome.numeric:
        labels = outcome.values[rows]
        counts, found = (
            np.bincount(each, minlength=len(outcome.classes)) for each in (labels, labels[drawn])
        )
        rare = np.flatnonzero(found < np.minimum(counts, _ROWS_OF_A_CLASS))
        for label in rare:
            wanted = np.clip(int(_ADDED_SHARE * most) // len(rare), 1, _ROWS_OF_A_CLASS) - found[label]
            drawn[rng.permutation(np.flatnonzero(~drawn & (labels == label)))[: max(0, wanted)]] = True
    return rows[drawn]
