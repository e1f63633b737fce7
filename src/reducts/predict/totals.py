"""Whole numbers that could label classes or be a quantity, such as a questionnaire's total from 0 to 27."""

from dataclasses import replace

import numpy as np

from reducts.schema.identifiers import SMALL_SPAN
from reducts.schema.table import DecisionTable
from reducts.support.notes import Note, keyword

_SAMPLED_CELLS, _FEWEST_ROWS = 1_000_000, 2000
_FOLLOWS = 0.6  # Labels in no order reach about one over their number.


def with_total_as_number(table: DecisionTable) -> DecisionTable:
    """The table with its many numbered classes taken for a number, if the columns follow their order."""
    target = table.target
    if target.kind != "number" or target.continuous or target.declared or target.cuts is not None:
        return table
    if np.count_nonzero(np.bincount(table.decisions)) <= SMALL_SPAN + 1 or not _follow_order(table):
        return table
    sentence = f"The decision {target.name!r} counts as a number ({keyword('nominal')} makes it classes)."
    notes = (*table.notes, Note("numeric_target", sentence))
    return replace(table, target=replace(target, continuous=True), notes=notes)


def _follow_order(table: DecisionTable) -> bool:
    """Whether straight lines explain most of how the columns differ between the values of the decision."""
    height, width = table.codes.shape
    step = 1 + height // max(_FEWEST_ROWS, _SAMPLED_CELLS // width)
    codes, labels = table.codes[::step].astype(np.float64), table.decisions[::step]
    codes -= codes.mean(axis=0)
    codes /= np.linalg.norm(codes, axis=0).clip(1e-12)
    _, ranks, counts = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), width))
    np.add.at(sums, ranks, codes)
    # Both shares of the variance are less what chance alone would give them.
    by_chance = np.count_nonzero(codes.any(axis=0)) / len(labels)
    by_classes = (np.square(sums) / counts[:, None]).sum() - (len(counts) - 1) * by_chance
    centred = ranks - ranks.mean()
    by_line = np.square(centred @ codes).sum() / max(centred @ centred, 1) - by_chance
    return bool(by_line > max(_FOLLOWS * by_classes, 3 * by_chance))
