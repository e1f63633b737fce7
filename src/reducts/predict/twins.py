"""Prediction by looking up: a row gets the classes of the training rows that equal it on some columns."""

from collections.abc import Sequence

import numpy as np

from reducts.predict.folds import Fold
from reducts.predict.outcome import Outcome
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals


def blocks_on(table: DecisionTable, attributes: Sequence[int]) -> Integers:
    """A number for each row, shared by just the rows that agree on these attributes."""
    blocks, count = np.zeros(len(table.codes), np.int64), 1
    for codes in table.codes.T[list(attributes)]:
        values = int(codes.max()) + 1
        if count * values >= 1 << 62:
            used, blocks = np.unique(blocks, return_inverse=True)
            count = len(used)
        blocks, count = blocks * values + codes, count * values
    return np.unique(blocks, return_inverse=True)[1]


def looked_up(blocks: Integers, outcome: Outcome, fold: Fold, otherwise: Reals) -> tuple[Reals, float]:
    """Predictions for the held-out rows, and the share of them that have a twin. The rest get `otherwise`."""
    asked, place = np.unique(blocks[fold.held_out], return_inverse=True)
    place_of = np.full(
        blocks.max() + 1, len(asked)
    )  # The last line collects the blocks that nobody asks for.
    place_of[asked] = np.arange(len(asked))
    learnt, classes = outcome.rows(fold.training), len(outcome.classes)
    cells = place_of[blocks[fold.training]] * classes + learnt.values
    counts = np.bincount(cells, learnt.learning_weights, (len(asked) + 1) * classes).reshape(-1, classes)[
        place
    ]
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / totals.clip(1e-300), otherwise), float(np.mean(totals > 0))
