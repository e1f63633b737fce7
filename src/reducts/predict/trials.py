"""What all columns score when rows are held out in one way or another."""

from typing import NamedTuple

import numpy as np

from reducts.predict.dealing import Fold, SplitPlan, deal
from reducts.predict.joint import Joint
from reducts.predict.outcome import Response, metric_score, subset_score
from reducts.predict.sample import MOST_CLASSES, Sample
from reducts.predict.several import model_of
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals
from reducts.support.threads import in_threads

_FOLDS, _SCORED_ROWS = 5, 4000


def shuffled_score(table: DecisionTable, outcome: Response) -> float | None:
    """The score in plain shuffled folds, of which a long table needs only one."""
    if len(outcome.classes) > MOST_CLASSES:
        return None
    rng, split = np.random.default_rng(0), SplitPlan("shuffled")
    folds = deal(outcome, split, np.flatnonzero(outcome.weights), _FOLDS, rng)

    def scored(fold: Fold) -> float:
        rows = fold.held_out[:: 1 + len(fold.held_out) // _SCORED_ROWS]
        sample = Sample.of(table, outcome, split, np.random.default_rng(0), Fold(fold.training, rows))
        return metric_score(outcome.rows(rows), model_of(sample, 0).predict(np.arange(sample.width)))

    scores = np.array(in_threads(scored, folds[: 1 + _FOLDS * _SCORED_ROWS // len(table.codes)]))
    return None if np.isnan(scores).all() else float(np.nanmean(scores))


class Trial(NamedTuple):
    """What holding rows out in blocks showed."""

    leak: float  # how much higher they score when held out singly
    persistence: float  # the correlation of a row's error with that of the next row


def trial(table: DecisionTable, outcome: Response, split: SplitPlan, rows: Integers) -> Trial:
    """Fit the model to some rows, with the blocks of `split` and without."""
    if len(outcome.classes) > MOST_CLASSES or not len(rows):
        return Trial(0, 0)

    def fitted(blocks: Integers | None) -> tuple[float, Reals]:
        plan = SplitPlan("by", blocks)  # Unlike "shuffled", it leaves copies as rows of their own.
        sample = Sample.of(table, outcome, plan, np.random.default_rng(0), Fold(rows, rows[:0]))
        predictions = Joint(sample, 0).fit(np.arange(sample.width)).out_of_bag
        return subset_score(sample.outcome, predictions), sample.outcome.targets(whole=True) - predictions

    (singly, _), (together, errors) = in_threads(fitted, [None, split.blocks])
    persistence = np.vdot(errors[1:], errors[:-1]) / (np.vdot(errors, errors) or 1)
    return Trial(float(np.nan_to_num(singly - together)), float(persistence))
