"""Scoring all small extensions of a subset, by splitting its blocks as bit sets.

Rows lie 64 to a word, in order of class, and each value of each attribute has a slot with the rows that
hold it. A block is a list of its non-empty words. One pass over it counts the rows of every slot, which
scores all candidates together. Pure blocks lose nothing however they are split, so they are dropped.
"""

from typing import Any, NamedTuple

import numpy as np

from reducts.kernels.intrinsics import count_bits
from reducts.kernels.jit import kernel, step
from reducts.relations.relation import Attributes
from reducts.support.arrays import Codes, Integers, Matrix, Positions, Words

MOST_DEPTH = 6  # attributes that one call may add
_MOST_VALUES = 24  # If the average attribute has more values, hashing each subset is quicker.
_MOST_WORDS = 1 << 23
_SPARE_COPIES = 1 << 20  # extra copies of rows allowed, since a weight takes one for each binary digit
_PASSES_PER_CHECK = 24  # passes over the slots between tests of whether every candidate has lost too much
_NO_LIMIT = 1 << 62


class _Rows(NamedTuple):
    """A row of weight w lies once in the words of each binary digit of w, so a word has one weight."""

    present: Words
    classes: Positions  # by word, ascending
    shifts: Integers  # by word: its rows weigh their class's factor, shifted by this
    factors: Integers  # by class
    by_majority: bool  # a mixed block loses its minority, and otherwise all its rows


class _Slots(NamedTuple):
    occurrences: Matrix[np.uint64]  # words by slots: the rows that hold each value
    starts: Integers  # for each attribute its first slot, and then the end


class _Blocks(NamedTuple):
    """The mixed blocks at each level of the search."""

    words: Matrix[np.uint32]
    bits: Matrix[np.uint64]
    ends: Matrix[np.int32]  # of each block's entries
    counts: Integers  # of blocks


class Refiner:
    """The weight that subsets lose. `order` lists the attributes; searches name them by place in it."""

    def __init__(self, rows: _Rows, slots: _Slots, order: Attributes) -> None:
        self._rows, self._slots, self.order = rows, slots, order
        shape = MOST_DEPTH + 1, 1 + int(np.bitwise_count(rows.present).sum())
        words, bits, ends = (np.empty(shape, kind) for kind in (np.uint32, np.uint64, np.int32))
        self._blocks = _Blocks(words, bits, ends, np.zeros(shape[0], np.int64))
        self.effort_per_node = 200 + slots.occurrences.size // 4  # a first guess

    @classmethod
    def if_faster(
        cls, codes: Codes, classes: Positions, weights: Integers, by_majority: bool
    ) -> Refiner | None:
        """For rows in order of class. None if attributes have too many values, or weights too many digits."""
        starts = np.append(0, (codes.max(axis=0).astype(np.int64) + 1).cumsum())
        if starts[-1] > _MOST_VALUES * codes.shape[1]:
            return None
        factors = np.zeros(classes[-1] + 1, np.int64)
        firsts = np.flatnonzero(np.diff(classes, prepend=-1))
        factors[classes[firsts]] = np.gcd.reduceat(weights, firsts)
        multiples = weights // factors.clip(1)[classes]
        if np.bitwise_count(multiples).sum() > _SPARE_COPIES + 2 * len(weights):
            return None
        digits = int(multiples.max()).bit_length()
        copies = [np.flatnonzero(multiples >> digit & 1) for digit in range(digits)]
        runs = np.concatenate([classes[rows] * np.int64(digits) + digit for digit, rows in enumerate(copies)])
        kinds, sizes = np.unique_counts(runs)
        lengths = (sizes + 63) // 64
        if lengths.sum() * starts[-1] > _MOST_WORDS:
            return None
        sources = np.concatenate(copies)[runs.argsort(kind="stable")]
        present, occurrences = _lay_out(codes, sources, sizes, starts, lengths.sum())
        word_classes, shifts = np.divmod(kinds.repeat(lengths), digits)
        rows = _Rows(present, word_classes.astype(np.int32), shifts, factors, by_majority)
        return cls(rows, _Slots(occurrences, starts), np.arange(codes.shape[1]))

    def reordered(self, order: Attributes) -> Refiner:
        """A copy with its attributes in another order. This refiner must have them in the table's order."""
        occurrences, starts = self._slots
        sizes = np.diff(starts)[order]
        ends = sizes.cumsum()
        slots = np.arange(ends[-1]) + (starts[order] - (ends - sizes)).repeat(sizes)
        return Refiner(self._rows, _Slots(occurrences.take(slots, axis=1), np.append(0, ends)), order)

    def losses(self, base: Attributes) -> tuple[Integers, int]:
        """The loss of `base` with each attribute added, and the effort."""
        return _all_losses(self._rows, self._slots, self._blocks, base)

    def best_extension(
        self, base: Attributes, first: int, costs: Integers, budget: int, most_lost: int
    ) -> tuple[Attributes, int, int, int]:
        """The additions from place `first` on, within the budget, that lose least, if at most `most_lost`.

        Also returns their loss, the effort and the subsets scored. At most `MOST_DEPTH` may be affordable.
        """
        picks, loss, effort, nodes, scored = _best_extension(
            self._rows, self._slots, self._blocks, base, first, costs, budget, most_lost
        )
        self.effort_per_node = 1 + (self.effort_per_node + effort) // (1 + nodes)
        return picks, loss, effort, scored


@kernel
def _lay_out(
    codes: Matrix[np.unsignedinteger[Any]], sources: Integers, sizes: Integers, starts: Integers, words: int
) -> tuple[Words, Words]:
    """`present` and `occurrences` for runs of rows of the given sizes. Each run starts a new word."""
    present, occurrences = np.zeros(words, np.uint64), np.zeros((words, starts[-1]), np.uint64)
    done, word = 0, -1
    for size in sizes:
        for index in range(size):
            word += index & 63 == 0
            row, bit = sources[done + index], np.uint64(1) << np.uint64(index & 63)
            present[word] |= bit
            for attribute in range(codes.shape[1]):
                slot = np.uint64(starts[attribute]) + codes[np.uint64(row), attribute]
                occurrences[np.uint64(word), slot] |= bit
        done += size
    return present, occurrences


@step
def _split(rows: _Rows, slots: _Slots, blocks: _Blocks, source: int, target: int, attribute: int) -> int:
    """Split the blocks of one level into another, keeping the mixed parts. Returns the effort."""
    words, bits, ends, old, new = blocks.words, blocks.bits, blocks.ends, np.uint64(source), np.uint64(target)
    begin = filled = count = 0
    for block in range(blocks.counts[source]):
        end = ends[old, block]
        for slot in range(np.uint64(slots.starts[attribute]), np.uint64(slots.starts[attribute + 1])):
            start = filled
            for entry in range(np.uint64(begin), np.uint64(end)):
                part = bits[old, entry] & slots.occurrences[words[old, entry], slot]
                words[new, np.uint64(filled)], bits[new, np.uint64(filled)] = words[old, entry], part
                filled += part != 0
            if filled > start and rows.classes[words[new, start]] != rows.classes[words[new, filled - 1]]:
                ends[new, count], count = filled, count + 1
            else:
                filled = start
        begin = end
    blocks.counts[target] = count
    return 2 * (begin + 4 * blocks.counts[source]) * (slots.starts[attribute + 1] - slots.starts[attribute])


@step
def _start(rows: _Rows, slots: _Slots, blocks: _Blocks, base: Attributes) -> int:
    """Put the blocks of `base` at level 0. Returns the effort."""
    level, effort = len(base) & 1, 0
    for word in range(len(rows.present)):
        blocks.words[level, word], blocks.bits[level, word] = word, rows.present[word]
    blocks.ends[level, 0], blocks.counts[level] = len(rows.present), 1
    for attribute in base:
        effort += _split(rows, slots, blocks, level, 1 - level, attribute)
        level = 1 - level
    return effort


@step
def _add_block(
    rows: _Rows, slots: _Slots, blocks: _Blocks, level: int, block: int, first: int, sums: Integers
) -> int:
    """Add to `sums[0]` what the block's part in each slot loses. The other lines begin and end as zeros."""
    lost, of_class, total, heaviest = 0, 1, 2, 3
    begin, end = blocks.ends[level, block - 1] if block else 0, blocks.ends[level, block]
    low, high, passes = np.uint64(slots.starts[first]), np.uint64(slots.starts[-1]), 1 + end - begin
    for entry in range(begin, end):
        word, bits = blocks.words[level, entry], blocks.bits[level, entry]
        shift, label = rows.shifts[word], rows.classes[word]
        for slot in range(low, high):
            sums[of_class, slot] += count_bits(bits & slots.occurrences[word, slot]) << (shift & 63)
        if entry + 1 == end or rows.classes[blocks.words[level, entry + 1]] != label:
            factor, passes = rows.factors[label], passes + 1
            for slot in range(low, high):
                weight, sums[of_class, slot] = sums[of_class, slot] * factor, 0
                sums[total, slot] += weight
                sums[heaviest, slot] = max(sums[heaviest, slot], weight)
    for slot in range(low, high):
        minority = sums[total, slot] - sums[heaviest, slot]
        sums[lost, slot] += minority if rows.by_majority or not minority else sums[total, slot]
        sums[total, slot] = sums[heaviest, slot] = 0
    return passes


@step
def _score(
    rows: _Rows,
    slots: _Slots,
    blocks: _Blocks,
    level: int,
    first: int,
    most_lost: int,
    sums: Integers,
    losses: Integers,
) -> int:
    """Fill in `losses` from attribute `first` on, until all exceed `most_lost`. Returns the effort."""
    starts, passes, checked, count = slots.starts, 0, 0, blocks.counts[level]
    for slot in range(starts[first], starts[-1]):
        sums[0, slot] = 0
    for block in range(count + 1):
        if block < count:
            passes += _add_block(rows, slots, blocks, level, block, first, sums)
        if block == count or passes >= checked + _PASSES_PER_CHECK:
            least, checked = _NO_LIMIT, passes
            for attribute in range(first, len(losses)):
                losses[attribute] = 0
                for slot in range(np.uint64(starts[attribute]), np.uint64(starts[attribute + 1])):
                    losses[attribute] += sums[0, slot]
                least = min(least, losses[attribute])
            if least > most_lost:
                break
    return (passes + 8) * (12 + (starts[-1] - starts[first]) // 4)


@kernel
def _all_losses(rows: _Rows, slots: _Slots, blocks: _Blocks, base: Attributes) -> tuple[Integers, int]:
    sums, losses = np.zeros((4, slots.starts[-1]), np.int64), np.zeros(len(slots.starts) - 1, np.int64)
    zero = np.int64(0)  # Numba gives a literal 0 a type of its own, and would compile `_score` again for it.
    effort = _start(rows, slots, blocks, base)
    return losses, effort + _score(rows, slots, blocks, zero, zero, zero + _NO_LIMIT, sums, losses)


@kernel
def _best_extension(
    rows: _Rows,
    slots: _Slots,
    blocks: _Blocks,
    base: Attributes,
    first: int,
    costs: Integers,
    budget: int,
    most_lost: int,
) -> tuple[Attributes, int, int, int, int]:
    """Each subset is reached once, with its members in rising order, and scored from its parent's blocks."""
    width = len(costs)
    sums, losses = np.zeros((4, slots.starts[-1]), np.int64), np.zeros(width, np.int64)
    picks, best = np.zeros(MOST_DEPTH, np.int64), np.zeros(MOST_DEPTH, np.int64)
    cheapest_after = np.full(width, _NO_LIMIT)
    for attribute in range(width - 2, -1, -1):
        cheapest_after[attribute] = min(cheapest_after[attribute + 1], costs[attribute + 1])

    level: Any = np.int64(0)
    effort = _start(rows, slots, blocks, base)
    nodes = scored = length = 0
    while level >= 0:
        effort += _score(rows, slots, blocks, level, first, most_lost, sums, losses)
        nodes += 1
        for attribute in range(first, width):
            scored += costs[attribute] <= budget
            if costs[attribute] <= budget and losses[attribute] <= most_lost:
                picks[level], length, most_lost = attribute, level + 1, losses[attribute] - 1
                for place in range(length):
                    best[place] = picks[place]

        # On to the next subset that can still be extended.
        while level >= 0 and (first == width or costs[first] + cheapest_after[first] > budget):
            if first < width:
                first += 1
                continue
            level -= 1
            if level >= 0:
                first, budget = picks[level] + 1, budget + costs[picks[level]]
        if level >= 0:
            effort += _split(rows, slots, blocks, level, level + 1, first)
            picks[level], budget = first, budget - costs[first]
            level, first = level + 1, first + 1
    return best[:length], most_lost + 1, effort, nodes, scored
