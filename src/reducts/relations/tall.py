"""A working set of a table that is in memory, but so tall that only a few scans of it should be made."""

import numpy as np
from numpy.typing import NDArray

from reducts.relations import blocks
from reducts.relations.blocks import pack
from reducts.relations.relation import Subset
from reducts.relations.rows import Rows
from reducts.relations.working import WorkingSet, capacity
from reducts.support.arrays import Codes, Positions

_TALL = 3  # A table in memory gets a working set if it has this many times the rows of one.
_ROWS_A_COLUMN = 50  # With fewer, reducts may be so long that verifying them costs more than it saves.


class TallRows(WorkingSet):
    """A table in memory with millions of rows. Searching a sample, and scanning all rows only to verify its
    answers, is two to three times as fast as searching them all.
    """

    def __init__(self, codes: Codes, decisions: NDArray[np.int32], drawn: Positions, held: Rows) -> None:
        super().__init__(codes.shape[1])
        self.total, self._codes, self._drawn = len(codes), codes, drawn
        self._hold(held)
        planes, owners, _ = pack(np.ascontiguousarray(codes))
        self._packed = blocks.Packed(planes, owners, decisions.astype(np.int32), blocks.HASH_FACTOR)
        self._everything = np.arange(self.total, dtype=np.int32)

    @classmethod
    def if_faster(cls, codes: Codes, decisions: NDArray[np.int32], seed: int) -> TallRows | None:
        """None for a table that is short or wide, or would be short once its equal rows were merged."""
        most = capacity(codes.shape[1])
        if len(codes) < max(_TALL * most, _ROWS_A_COLUMN * codes.shape[1]):
            return None
        starts = np.linspace(0, len(codes), most + 1).astype(np.int32)
        drawn = np.random.default_rng(seed).integers(starts[:-1], starts[1:], dtype=np.int32)
        held = Rows(codes.take(drawn, axis=0), decisions[drawn])
        return cls(codes, decisions, drawn, held) if held.size > 0.8 * most else None

    def positive(self, subset: Subset) -> int:
        return int(self.positive_region(subset).sum())

    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        """One flag for each row of the whole table."""
        self._settle_labels(subset)
        decided = self._packed.labels >= 0
        decided[self._in_mixed_blocks(subset, self._everything)] = False
        return decided

    def _fetch(self, subset: Subset) -> bool:
        confused, labels = self._in_mixed_blocks(subset, self._everything), self._packed.labels
        if self._contradicted is None:
            contradicted = self._in_mixed_blocks(np.ones(self.width, np.bool_), confused)
            labels[contradicted], self._contradicted = -1, len(contradicted)
            if self._contradicted:
                self._add(contradicted[: capacity(self.width) // 2])
                confused = self._in_mixed_blocks(subset, confused)
        is_complete = len(confused) <= self.most_fetched
        if len(confused):
            self._add(confused if is_complete else self._sample_of(subset, confused))
        return is_complete

    def _sample_of(self, subset: Subset, confused: Positions) -> Positions:
        """Some of the confused rows: pairs that clash, and others too, since a huge block may clash once."""
        previous, labels = blocks.link(self._packed, subset, confused, -1)[0], self._packed.labels[confused]
        clashing = ((previous >= 0) & (labels != labels[previous])).nonzero()[0]
        clashing = clashing[:: 1 + 4 * len(clashing) // self.most_fetched]
        others = confused[:: 1 + 2 * len(confused) // self.most_fetched]
        return np.concatenate((confused[clashing], confused[previous[clashing]], others))

    def _add(self, rows: Positions) -> None:
        self._drawn = np.concatenate((self._drawn, rows))
        self._hold(Rows(self._codes.take(self._drawn, axis=0), self._packed.labels[self._drawn] + 1))

    def _in_mixed_blocks(self, subset: Subset, rows: Positions) -> Positions:
        previous, clashes = blocks.link(self._packed, subset, rows, -1)
        return rows[blocks.in_mixed_block(previous, self._packed.labels, rows)] if clashes else rows[:0]
