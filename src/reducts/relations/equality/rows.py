"""The distinct rows of a table, labelled so that a valid subset separates all different labels."""

from collections import defaultdict, deque
from copy import copy
from functools import cached_property
from math import gcd

import numpy as np
from numpy.typing import NDArray

from reducts.relations.equality import batches, blocks, conflicts, greedy
from reducts.relations.equality.blocks import Packed, pack
from reducts.relations.equality.partitions import Partitions, as_columns, partitions_of
from reducts.relations.relation import Attributes, Conflicts, Relation, Subset
from reducts.support.arrays import Codes, Matrix, Positions

_WORDS_PER_SLICE = 1 << 22  # about as much as a kernel reads before it returns to Python
_SIFTED = 4  # pairs examined for each conflict kept, since many pairs give the same conflict
_ROWS_WORTH_SAMPLING = 1000
_ROWS_WORTH_NARROWING = 1 << 14


class Rows(Relation):
    """Rows that agree on all attributes, merged. The criterion picks the label of contradicted ones.

    Without decisions, each distinct row has a label of its own.
    """

    def __init__(self, codes: Codes, decisions: Positions | None, criterion: str = "positive") -> None:
        # Copies and read-only views keep each kernel to one compiled signature.
        self._codes, are_keys = np.ascontiguousarray(codes).view(), decisions is None
        decisions = np.zeros(len(codes), np.int32) if decisions is None else decisions.astype(np.int32)
        self._codes.flags.writeable = False
        self.width = codes.shape[1]
        planes, owners, self._spans = pack(self._codes)
        everything = np.arange(len(codes), dtype=np.int32)
        self._all = ~np.zeros(self.width, np.bool_)
        whole = Packed(planes, owners, decisions, blocks.HASH_FACTOR)
        previous, clashes = blocks.link(whole, self._all, everything, -1)
        self.merged, self.first, labels, self.weights = blocks.number_blocks(previous, decisions)
        if clashes and criterion != "positive":
            _label_by_decisions(labels, self.merged, decisions, with_shares=criterion == "distribution")
        self.size = len(self.first)
        self.indices = everything[: self.size]
        labels = self.indices.copy() if are_keys else labels
        # Rows to try first, since they refute most subsets. `grow` finds them.
        self._hardest = everything[:0]
        self.full_positive = int(self.weights.sum()) if clashes else len(codes)
        if self.size < len(codes):
            planes = planes.take(self.first, axis=0)
        self.packed = Packed(planes, owners, labels, blocks.HASH_FACTOR)
        self._scans_per_slice = 1 + _WORDS_PER_SLICE // (planes.size + 1)

    @property
    def opposed_pairs(self) -> int:
        sizes = np.bincount(self.packed.labels - self.packed.labels.min())
        return (self.size**2 - int(sizes @ sizes)) // 2

    def categories(self) -> tuple[Codes, Positions]:
        codes = self._codes if self.size == len(self._codes) else self._codes[self.first]
        return codes, self.packed.labels

    def positive(self, subset: Subset) -> int:
        return int(self.weights.sum(where=~self._mixed(subset, self.indices)))

    def positive_counts(self, subsets: NDArray[np.bool_]) -> NDArray[np.int64]:
        counts = np.empty(len(subsets), np.int64)
        for begin in range(0, len(subsets), self._scans_per_slice):
            part = slice(begin, begin + self._scans_per_slice)
            batch = np.ascontiguousarray(subsets[part])
            counts[part] = batches.positive_weights(self._dense, batch)
        return counts

    @cached_property
    def _dense(self) -> batches.Dense:
        order = self.packed.labels.argsort(kind="stable")
        words, homes, masks = batches.lay_out(self._codes, self.first[order], self._spans)
        labels, weights = self.packed.labels[order], self.weights[order]
        return batches.Dense(words, homes, masks, self._spans, labels, weights, self.packed.hash_factor)

    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        return (~self._mixed(subset, self.indices) & (self.weights > 0))[self.merged]

    def blocks(self, subset: Subset) -> Positions:
        """The partition: a number for each input row, counted from 0 in order of appearance."""
        previous, _ = blocks.link(self.packed, subset, self.indices, -1)
        return blocks.number_blocks(previous, self.packed.labels)[0][self.merged]

    def clash(self, subset: Subset) -> tuple[int, int] | None:
        previous, clashes = blocks.link(self.packed, subset, self.indices, 1)
        return (int(self.first[previous[-1]]), int(self.first[len(previous) - 1])) if clashes else None

    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        for rows in (self._hardest, self.indices) if 2 * pairs < len(self._hardest) ** 2 else (self.indices,):
            previous, clashes = blocks.link(self.packed, subset, rows, pairs)
            if clashes:
                break
        else:
            return np.empty((0, (self.width + 63) // 64), np.uint64)
        return deque(
            conflicts.collect(self.packed, rows, previous, self.width, pairs, keep, _SIFTED * keep), maxlen=1
        )[0]

    def all_conflicts(self, subset: Subset, most: int) -> Conflicts | None:
        previous, _ = blocks.link(self.packed, subset, self.indices, -1)
        for found in conflicts.collect(
            self.packed, self.indices, previous, self.width, 2 * self.size**2, most, self.size**2
        ):
            if len(found) == most:
                return None
        return found

    def grow(self, start: Subset, costs: NDArray[np.int64]) -> Attributes:
        members = start.nonzero()[0].tolist()
        if members and self.is_valid(start):
            return np.empty(0, np.int64)
        mixed = self.mixed_blocks()
        for member in members:
            mixed.split(member)
        added, hardest = mixed.grow(costs)
        if self.size > _ROWS_WORTH_SAMPLING and 2 * len(hardest) < self.size:
            self._hardest = np.sort(hardest)
        return added

    def partitions(self, start: Subset) -> Partitions:
        """The means to try many subsets that all hold `start`."""
        blocks = self.blocks(start)[self.first] if start.any() else None
        return partitions_of(self._columns, self.packed, int(self._spans.max(initial=1)), blocks)

    @cached_property
    def _columns(self) -> Matrix[np.uint32]:
        return as_columns(self.categories()[0])

    def labelled_by(self, attribute: int) -> Rows:
        """The same distinct rows, of which a subset must tell apart those that differ in one attribute."""
        labels, rows = self._columns[attribute].view(np.int32), copy(self)
        rows.packed = self.packed._replace(labels=labels)
        return rows

    def mixed_blocks(self) -> greedy.MixedBlocks:
        """All rows in one block, to be split one attribute at a time."""
        return greedy.MixedBlocks(self.packed, self._codes, self.first, self._spans)

    def prune(self, subset: Subset, order: Attributes) -> Subset:
        kept = subset.copy()
        if len(self._hardest):
            needed = np.zeros(self.width, np.bool_)
            blocks.try_without(
                self.packed, kept, self._hardest, np.ascontiguousarray(order, np.int64), needed
            )
            order = order[~needed[order]]
        for begin in range(0, len(order), self._scans_per_slice):
            members = np.ascontiguousarray(order[begin : begin + self._scans_per_slice], np.int64)
            blocks.try_without(self.packed, kept, self.indices, members, kept)
        return kept

    def core(self, valid: Subset) -> Subset:
        core, others = np.zeros(self.width, np.bool_), self._all.copy()
        members = valid.nonzero()[0]
        # A reduct that takes much of the table tends to be mostly core, and a few rows show that.
        if 4 * len(members) > self.width and len(members) * self.size > _ROWS_WORTH_NARROWING:
            few = self._hardest if len(self._hardest) else self.indices
            blocks.try_without(self.packed, others, few[:_ROWS_WORTH_SAMPLING], members, core)
            members = members[~core[members]]
        pending = [(members, self.indices)]
        while pending:
            members, rows = pending.pop()
            if len(members) <= 1 or len(members) * len(rows) <= _ROWS_WORTH_NARROWING:
                blocks.try_without(self.packed, others, rows, members, core)
                continue
            # A row that is decided without all of these attributes is decided without any one of them.
            if 4 * len(members) <= self.width:
                others[members] = False
                rows = rows.take(self._mixed(others, rows).nonzero()[0])
                others[members] = True
            pending += [(members[::2].copy(), rows), (members[1::2].copy(), rows)]
        return core

    def _mixed(self, subset: Subset, rows: Positions) -> NDArray[np.bool_]:
        return blocks.in_mixed_block(blocks.link(self.packed, subset, rows, -1)[0], self.packed.labels, rows)


def rows_with_conflicts(flags: NDArray[np.bool_]) -> Rows:
    """A table with the given conflicts and no others: a row for each, all opposed to one row of zeros."""
    codes = np.zeros((len(flags) + 1, flags.shape[1]), np.uint8)
    codes[1:] = flags
    return Rows(codes, np.arange(len(codes), dtype=np.int32).clip(max=1))


def _label_by_decisions(
    labels: Positions, merged: Positions, decisions: Positions, with_shares: bool
) -> None:
    """Give contradicted rows a negative label for each set of decisions, or each distribution of them."""
    contradicted, classes = labels[merged] < 0, int(decisions.max()) + 1
    keys = merged[contradicted].astype(np.int64) * classes + decisions[contradicted]
    seen: dict[int, dict[int, int]] = defaultdict(dict)
    for key, count in zip(*(part.tolist() for part in np.unique_counts(keys)), strict=True):
        seen[key // classes][key % classes] = count if with_shares else 1
    numbers: dict[frozenset[tuple[int, int]], int] = {}
    for row, counts in seen.items():
        divisor = gcd(*counts.values())
        shares = frozenset((decision, count // divisor) for decision, count in counts.items())
        labels[row] = numbers.setdefault(shares, -1 - len(numbers))


class NamedRows(Rows):
    """Rows to be identified: any two of different names that some column tells apart must stay so.

    The positive region would let two pairs of twins fall together, since none of the four is decided.
    """

    def __init__(self, codes: Codes, names: Positions) -> None:
        super().__init__(codes, names)
        twins = self.packed.labels < 0
        self.packed.labels[twins] = -1 - np.arange(np.count_nonzero(twins))
