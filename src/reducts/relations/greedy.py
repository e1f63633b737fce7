"""Growing a valid subset: split the mixed blocks by the attribute that removes most entropy.

The blocks are runs of one array of rows, each run sorted by label. A row leaves once its block is pure.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.relations.blocks import Indices, Packed
from reducts.relations.relation import Attributes
from reducts.support.jit import inlined, kernel, lowest_bit, prefetch

Codes = NDArray[np.unsignedinteger[Any]]
Counts = NDArray[np.int64]

_FIRST_SAMPLE = 256
_CELLS_A_SLICE = 1 << 24
_HARD_SHARE = 8
_N_LOG_N = np.arange(2048) * np.log(np.arange(2048).clip(1))


class MixedBlocks:
    """The blocks that a growing subset leaves undecided. Row r has the codes of input row `first[r]`."""

    def __init__(self, packed: Packed, codes: Codes, first: Indices, spans: Counts) -> None:
        self._packed, self._codes, self._first, self._spans = packed, codes, first, spans
        self._tallies = np.zeros((4, spans.sum() + 1), np.int64)
        self._offsets = spans.cumsum() - spans
        labels = packed.labels
        narrow = labels.astype(np.int16) if labels.max() < 1 << 15 else labels  # NumPy sorts these by radix.
        self.rows = narrow.argsort(kind="stable").astype(np.int32)
        self.ends = np.array([len(labels)], np.int32)

    def split(self, attribute: int) -> None:
        labels, span = self._packed.labels, self._spans[attribute]
        self.rows, self.ends = split(self._codes, self._first, labels, attribute, span, self.rows, self.ends)

    def choose(self, costs: Counts, sample: int) -> tuple[int, NDArray[np.float64]]:
        """What `_choose` picks, and the entropy that each attribute removes from the sampled rows."""
        table = self._packed, self._codes, self._first, self._offsets
        return _choose(*table, costs, self.rows, self.ends, sample, self._tallies)

    def grow(self, costs: Counts) -> tuple[Attributes, Indices]:
        """Split until no block is mixed. Returns the attributes used, and the last rows to be decided."""
        table = self._packed, self._codes, self._first, self._offsets
        added, count, hardest = np.empty(len(costs), np.int64), 0, self.rows
        while len(self.rows):
            state = self.rows, self.ends, hardest, count
            self.rows, self.ends, hardest, count = _grow(
                *table, self._spans, costs, self._tallies, added, *state
            )
        return added[:count], hardest


@kernel
def _grow(
    packed: Packed,
    codes: Codes,
    first: Indices,
    offsets: Counts,
    spans: Counts,
    costs: Counts,
    tallies: Counts,
    added: Attributes,
    rows: Indices,
    ends: Indices,
    hardest: Indices,
    count: int,
) -> tuple[Indices, Indices, Indices, int]:
    cells = 0
    while len(rows) and cells < _CELLS_A_SLICE:
        if len(hardest) > len(first) // _HARD_SHARE:
            hardest = rows
        sample, best, cells = np.int64(_FIRST_SAMPLE), np.int64(-1), cells + len(rows) * len(costs)
        while best < 0:
            best = _choose(packed, codes, first, offsets, costs, rows, ends, sample, tallies)[0]
            sample *= 4
        added[count], count = best, count + 1
        rows, ends = split(codes, first, packed.labels, best, spans[best], rows, ends)
    return rows, ends, hardest, count


@kernel
def split(
    codes: Codes, first: Indices, labels: Indices, attribute: int, span: int, rows: Indices, ends: Indices
) -> tuple[Indices, Indices]:
    """Split each block by the attribute, in a stable counting sort, and keep the mixed parts."""
    values = np.empty(len(rows), np.int32)
    for position in range(len(rows)):
        values[position] = codes[np.uint32(first[np.uint32(rows[position])]), np.uint64(attribute)]
    sizes, places = np.zeros(span, np.int32), np.zeros(span, np.int32)
    earliest, latest, present = np.empty(span, np.int32), np.empty(span, np.int32), np.empty(span, np.int32)
    kept, kept_ends = np.empty(len(rows) + 1, np.int32), np.empty(len(rows) // 2 + 1, np.int32)
    begin, count, blocks = 0, 0, 0
    for end in ends:
        distinct = 0
        for position in range(begin, end):
            value = np.uint32(values[position])
            if not sizes[value]:
                present[distinct], earliest[value] = value, position
                distinct += 1
            sizes[value] += 1
            latest[value] = position
        for index in range(distinct):
            value = np.uint32(present[index])
            mixed = labels[rows[earliest[value]]] != labels[rows[latest[value]]]
            places[value] = count if mixed else len(rows)  # Rows of pure parts overwrite a spare place.
            count += sizes[value] * mixed
            kept_ends[blocks] = count
            blocks += mixed
            sizes[value] = 0
        for position in range(begin, end):
            value = np.uint32(values[position])
            kept[np.uint32(places[value])] = rows[position]
            places[value] += places[value] < len(rows)
        begin = end
    return kept[:count], kept_ends[:blocks]


@inlined
def _n_log_n(count: int) -> float:
    return _N_LOG_N[np.uint64(count)] if count < len(_N_LOG_N) else count * np.log(count)


@inlined
def _count_every_cell(
    codes: Codes, offsets: Counts, rows: NDArray[np.uint32], pivot: int, tallies: Counts
) -> int:
    """The quicker way through a long, dense run of rows. Lists the counts in use afresh."""
    for index, source in enumerate(rows):
        prefetch(codes, np.uint64(rows[index + 8 if index + 8 < len(rows) else index] * len(offsets)))
        for attribute in range(len(offsets)):
            tallies[0, np.uint64(offsets[attribute]) + codes[source, attribute]] += 1
    listed = 0
    for attribute in range(len(offsets)):
        tallies[0, offsets[attribute] + codes[pivot, attribute]] = 0
        end = offsets[attribute + 1] if attribute + 1 < len(offsets) else tallies.shape[1] - 1
        for slot in range(offsets[attribute], end):
            tallies[2, listed] = attribute << 40 | slot
            listed += tallies[0, slot] > 0
    return listed


@kernel
def _choose(
    packed: Packed,
    codes: Codes,
    first: Indices,
    offsets: Counts,
    costs: Counts,
    rows: Indices,
    ends: Indices,
    sample: int,
    tallies: Counts,
) -> tuple[int, NDArray[np.float64]]:
    """The best attribute for its cost, or -1 if `sample` rows leave it within the reach of chance.

    Only cells that differ from the block's first row are counted, which makes sparse tables cheap.
    Level 0 of the tallies is one label's part of a block and level 1 the block; each has a count for
    every value of every attribute, and a list of the counts in use.
    """
    planes, owners, labels, _ = packed
    width = len(costs)
    gains = np.zeros(width, np.float64)
    freedom, differing = np.zeros(width, np.int64), np.zeros(width, np.int64)
    share = 1.0 if len(rows) <= 2 * sample else sample / len(rows)
    picked, sources = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    begin, credit, classes = 0, 0.0, np.empty(len(rows), np.int32)
    for end in ends:
        pivot, size = np.uint32(rows[begin]), end - begin
        credit += size * share
        # Rows inform only beside others of their block, so small blocks are taken whole or not at all.
        if credit < size and credit < sample // 8:
            begin = end
            continue
        taken = size if credit >= size else np.int64(credit)
        credit -= taken
        stride, done, parts, block_listed = size / taken, 0, 0, 0
        for index in range(taken):
            picked[index] = rows[np.uint64(begin + np.int64(index * stride))]
            sources[index], classes[index] = first[picked[index]], labels[picked[index]]
        while done < taken:
            part_begin, listed, cells_seen = done, 0, 0
            while done < taken and classes[done] == classes[part_begin]:
                done += 1
            index = part_begin
            while index < done:
                row, source, plane, index = picked[index], sources[index], 0, index + 1
                while plane < len(owners):
                    base, cells = 64 * owners[plane], np.uint64(0)
                    while plane < len(owners) and 64 * owners[plane] == base:
                        cells |= planes[row, plane] ^ planes[pivot, plane]
                        plane += 1
                    while cells:
                        attribute = np.uint64(base + lowest_bit(cells))
                        cells &= cells - np.uint64(1)
                        slot = np.uint64(offsets[attribute]) + codes[source, attribute]
                        tallies[2, np.uint64(listed)] = attribute << np.uint64(40) | slot
                        listed, cells_seen = listed + (tallies[0, slot] == 0), cells_seen + 1
                        tallies[0, slot] += 1
                if (
                    index == part_begin + 8
                    and cells_seen > 2 * width
                    and (done - index) * width > 2 * tallies.shape[1]
                ):
                    listed = _count_every_cell(codes, offsets, sources[index:done], first[pivot], tallies)
                    break
            parts, last = parts + 1, done == taken
            for level in range(1 + last):
                sign, total = (-1.0, taken) if level else (1.0, done - part_begin)
                used = block_listed if level else listed
                for entry in range(used):
                    attribute = np.uint64(tallies[2 + level, entry] >> 40)
                    slot = np.uint64(tallies[2 + level, entry] & (1 << 40) - 1)
                    count, tallies[level, slot] = tallies[level, slot], 0
                    rest = total - differing[attribute]  # These rows still count as having the pivot's value.
                    gains[attribute] += sign * (_n_log_n(count) + _n_log_n(rest - count) - _n_log_n(rest))
                    differing[attribute] += count
                    if level:
                        freedom[attribute] += parts - 1
                    else:
                        tallies[3, np.uint64(block_listed)] = tallies[2, entry]
                        block_listed += tallies[1, slot] == 0
                        tallies[1, slot] += count
                for entry in range(used):
                    differing[np.uint64(tallies[2 + level, entry] >> 40)] = 0
        begin = end

    best, best_score = -1, -1.0
    for candidate in range(width):
        score = (gains[candidate] + 1e-6 * freedom[candidate]) / (costs[candidate] + 1e-3)
        if freedom[candidate] and score > best_score + 1e-12 * score:
            best, best_score = candidate, score
    # By chance alone, twice the gain is about the degrees of freedom (the G-test). Once the blocks
    # are tiny, any attribute that splits many will do.
    clear = share == 1.0 or len(rows) < 8 * len(ends) or gains[best] > freedom[best] + 15
    return best if clear else -1, gains
