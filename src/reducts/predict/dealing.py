"""Blocks of rows that are held out together, and dealing them to folds."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reducts.predict.outcome import Response
from reducts.support.arrays import Integers


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """How the rows of a table are held out."""

    kind: str  # shuffled, stretches, forward or by
    blocks: Integers | None = None  # by row; None if each row stands alone
    column: str | None = None  # whose values are the blocks
    ordered: bool = False  # whether neighbouring rows are alike
    reason: str | None = None  # why rows are kept together, unless the user asked for it

    def rows(self, rows: Integers) -> SplitPlan:
        return self if self.blocks is None else replace(self, blocks=self.blocks[rows])


class Fold(NamedTuple):
    """The numbers of some rows, in rising order."""

    training: Integers
    held_out: Integers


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
