"""Growing a valid subset: split the mixed blocks by the attribute that gains most, until none is left.

The blocks are runs of one array of rows, each run sorted by label. A row leaves once its block is pure.
Gains only guide the choice: no answer's validity or bound rests on them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import add_where, lowest_bit, prefetch
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ONE, sorted_by
from reducts.relations.equality.blocks import Packed
from reducts.relations.relation import Attributes
from reducts.support.arrays import CodeMatrix, Codes, Integers, Matrix, Positions

type Gains = NDArray[np.float64]

NONE = -1  # in place of an attribute
_FIRST_SAMPLE = 96  # rows
_LONG_REDUCT, _SAMPLE_IF_LONG = 200, 1000  # After 200 attributes, a sample of 1,000 rows is always enough.
_CELLS_PER_SLICE = 1 << 24
_HARD_SHARE = 8  # The hardest rows are the last eighth to be decided.
_FEW_PAIRS = 1000  # Counting this many opposed pairs is quicker than taking a sample's entropy.

# A part is the rows of one label in a block, and a slot is one value of one attribute. Lines `_PART` and
# `_BLOCK` of `GainCounter.tallies` count rows by slot, and are zero between uses. Lines `_USED + _PART` and
# `_USED + _BLOCK` list the slots whose count is not zero.
_PART, _BLOCK, _USED = 0, 1, 2
_SLOT_BITS = 40  # An entry of such a list has the attribute above the slot.
_ROWS_PROBED = 8  # The first rows of a part show whether it is dense.
_AMPLE = 1500  # a sample of rows that is trusted where the test against chance does not apply
_BEYOND_CHANCE = 15  # nats by which a gain must exceed what chance gives
_TINY_BLOCK = 8  # rows, on average
_N_LOG_N = np.arange(2048) * np.log(np.arange(2048).clip(1))


class GainCounter(NamedTuple):
    """The rows, and room to count their values. Row r has the codes of input row `first[r]`."""

    packed: Packed
    codes: CodeMatrix
    first: Positions
    offsets: Integers  # each attribute's first slot, and last the number of slots
    tallies: Matrix[np.int64]


class MixedBlocks:
    """The blocks that a growing subset leaves undecided. Row r has the codes of input row `first[r]`."""

    def __init__(self, packed: Packed, codes: Codes, first: Positions, spans: Integers) -> None:
        self.rows, self.ends, offsets, tallies = _one_block(packed.labels, spans)
        self._table, self._spans = GainCounter(packed, codes, first, offsets, tallies), spans

    def split(self, attribute: int) -> None:
        packed, codes, first, *_ = self._table
        self.rows, self.ends = split(
            codes, first, packed.labels, attribute, self._spans[attribute], self.rows, self.ends
        )

    def choose(self, costs: Integers, sample: int) -> tuple[int, NDArray[np.float64]]:
        """The best attribute for its cost, and the entropy that each removes from the sampled rows."""
        best, removed, _ = by_entropy(self._table, costs, self.rows, self.ends, sample)
        return best, removed

    def grow(self, costs: Integers) -> tuple[Attributes, Positions]:
        """Split until no block is mixed. Returns the attributes used, and the last rows to be decided."""
        added, count, hardest = np.empty(len(costs), np.int64), 0, self.rows
        while len(self.rows):
            self.rows, self.ends, hardest, count = _grow(
                self._table, costs, added, count, self.rows, self.ends, hardest
            )
        return added[:count], hardest


@kernel
def _one_block(labels: Positions, spans: Integers) -> tuple[Positions, Positions, Integers, Integers]:
    """All rows as one block, unless it is pure; and the offsets and tallies of a `GainCounter`."""
    rows, ends = np.empty(len(labels), np.int32), np.empty(1, np.int32)
    for row in range(len(rows)):
        rows[row] = row
    rows, ends[0] = sorted_by(labels, rows), len(rows)
    offsets = np.zeros(len(spans) + 1, np.int64)
    for attribute in range(len(spans)):
        offsets[attribute + 1] = offsets[attribute] + spans[attribute]
    is_mixed = len(rows) > 0 and labels[rows[0]] != labels[rows[-1]]
    return (
        rows[: len(rows) * is_mixed],
        ends[: 1 * is_mixed],
        offsets,
        np.zeros((4, offsets[-1] + 1), np.int64),
    )


@kernel
def _grow(
    table: GainCounter,
    costs: Integers,
    added: Attributes,
    count: int,
    rows: Positions,
    ends: Positions,
    hardest: Positions,
) -> tuple[Positions, Positions, Positions, int]:
    """One slice of `MixedBlocks.grow`, which has added `count` attributes so far."""
    cells = 0
    while len(rows) and cells < _CELLS_PER_SLICE:
        if len(hardest) > len(table.first) // _HARD_SHARE:
            hardest = rows
        if _has_few_pairs(table.packed.labels, rows, ends):
            best = by_pairs(table.packed, costs, rows, ends)
        else:
            best = _clear_choice(table, costs, rows, ends, count > _LONG_REDUCT)
        added[count], count, cells = best, count + 1, cells + len(rows) * len(costs)
        span = table.offsets[best + 1] - table.offsets[best]
        rows, ends = split(table.codes, table.first, table.packed.labels, best, span, rows, ends)
    return rows, ends, hardest, count


@inlined
def _clear_choice(
    table: GainCounter, costs: Integers, rows: Positions, ends: Positions, is_long: bool
) -> int:
    """Enlarge the sample until the best attribute stands out. In a long reduct, one choice matters less."""
    sample = np.int64(_FIRST_SAMPLE)
    while True:
        best, _, is_clear = by_entropy(table, costs, rows, ends, sample)
        if best != NONE and (is_clear or (is_long and sample >= _SAMPLE_IF_LONG)):
            return best
        sample *= 4


@step
def _has_few_pairs(labels: Positions, rows: Positions, ends: Positions) -> bool:
    allowed, begin = _FEW_PAIRS, 0
    for end in ends:
        label_begin = begin
        for position in range(begin + 1, end):
            if labels[rows[position]] != labels[rows[label_begin]]:
                label_begin = position
            allowed -= label_begin - begin
            if allowed < 0:
                return False
        begin = end
    return True


@kernel
def split(
    codes: CodeMatrix,
    first: Positions,
    labels: Positions,
    attribute: int,
    span: int,
    rows: Positions,
    ends: Positions,
) -> tuple[Positions, Positions]:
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
def by_pairs(packed: Packed, costs: Integers, rows: Positions, ends: Positions) -> int:
    """The attribute that tells most opposed pairs apart for its cost. This is quick while blocks are tiny."""
    planes, owners, labels, _ = packed
    counts, begin = np.zeros(len(costs) + 63, np.int32), 0
    for end in ends:
        label_begin = begin
        for position in range(begin + 1, end):
            row = np.uint32(rows[np.uint64(position)])
            if labels[row] != labels[np.uint32(rows[np.uint64(label_begin)])]:
                label_begin = position
            for earlier in range(begin, label_begin):
                other, plane = np.uint32(rows[np.uint64(earlier)]), 0
                while plane < len(owners):
                    word, differing, plane = _next_word(planes, owners, plane, row, other)
                    if differing:
                        add_where(counts, 64 * word, differing, np.int32(1))
        begin = end
    best, best_score = 0, 0.0
    for attribute in range(len(costs)):
        score = counts[attribute] / (costs[attribute] + 1e-3)
        if score > best_score:
            best, best_score = attribute, score
    return best


@step
def _next_word(
    planes: NDArray[np.uint64], owners: Integers, plane: int, row: int, other: int
) -> tuple[int, np.uint64, int]:
    """The word of attributes that a plane begins, those on which two rows differ, and the plane after it."""
    word, differing = owners[np.uint64(plane)], np.uint64(0)
    while plane < len(owners) and owners[np.uint64(plane)] == word:
        differing |= planes[row, np.uint64(plane)] ^ planes[other, np.uint64(plane)]
        plane += 1
    return word, differing, plane


@kernel
def by_entropy(
    table: GainCounter, costs: Integers, rows: Positions, ends: Positions, sample: int
) -> tuple[int, Gains, bool]:
    """The best attribute for its cost, and the entropy that each removes from about `sample` rows.

    Also whether that choice is beyond the reach of chance. It is `NONE` if those rows show no gain.
    """
    gains, freedom = np.zeros(len(costs), np.float64), np.zeros(len(costs), np.int64)
    differing, picked = np.zeros(len(costs), np.int64), np.empty(len(rows), np.uint32)
    share = 1.0 if len(rows) <= 3 * sample else sample / len(rows)
    begin, credit = 0, 0.0
    for end in ends:
        size = end - begin
        credit += size * share
        # Rows inform only beside others of their block, so small blocks are taken whole or not at all.
        if credit >= size or credit >= sample // 8:
            taken = size if credit >= size else np.int64(credit)
            stride, credit = size / taken, credit - taken
            for index in range(taken):
                picked[index] = rows[np.uint64(begin + np.int64(index * stride))]
            _add_block(table, picked, taken, gains, freedom, differing)
        begin = end

    best, best_score = NONE, -1.0
    for candidate in range(len(costs)):
        score = (gains[candidate] + 1e-6 * freedom[candidate]) / (costs[candidate] + 1e-3)
        if freedom[candidate] and score > best_score + 1e-12 * score:
            best, best_score = candidate, score
    # By chance alone, twice the gain is about the degrees of freedom (the G-test). Once the blocks
    # are tiny, any attribute that splits many will do.
    is_tiny = len(rows) < _TINY_BLOCK * len(ends)
    # Where most rows have a label of their own, as for a key, no gain can pass that test.
    is_untestable = sample >= _AMPLE and freedom[best] > share * len(rows)
    return (
        best,
        gains,
        share == 1.0 or is_tiny or is_untestable or gains[best] > freedom[best] + _BEYOND_CHANCE,
    )


@step
def _add_block(
    table: GainCounter,
    rows: NDArray[np.uint32],
    size: int,
    gains: Gains,
    freedom: Integers,
    differing: Integers,
) -> None:
    """Add one block's gains: the entropy of each attribute's values in it, less that within its parts."""
    labels, tallies = table.packed.labels, table.tallies
    begin, parts, block_used = 0, 0, 0
    while begin < size:
        end = begin + 1
        while end < size and labels[rows[end]] == labels[rows[begin]]:
            end += 1
        part_used = _count_part(table, rows, begin, end)
        for entry in range(part_used):
            slot = _slot_of(tallies[_USED + _PART, entry])
            tallies[_USED + _BLOCK, np.uint64(block_used)] = tallies[_USED + _PART, entry]
            block_used += tallies[_BLOCK, slot] == 0
            tallies[_BLOCK, slot] += tallies[_PART, slot]
        _add_entropies(tallies, _PART, part_used, end - begin, gains, differing)
        begin, parts = end, parts + 1
    for entry in range(block_used):
        freedom[np.uint64(tallies[_USED + _BLOCK, entry] >> _SLOT_BITS)] += parts - 1
    _add_entropies(tallies, _BLOCK, block_used, size, gains, differing)


@step
def _count_part(table: GainCounter, rows: NDArray[np.uint32], begin: int, end: int) -> int:
    """Count the values of some rows, and return the number of slots used.

    Only cells that differ from the block's first row are counted, which makes sparse tables cheap.
    """
    planes, owners, tallies, width = (
        table.packed.planes,
        table.packed.owners,
        table.tallies,
        len(table.offsets),
    )
    used = cells = 0
    for index in range(begin, end):
        if (
            index == begin + _ROWS_PROBED
            and cells > 2 * width
            and (end - index) * width > 2 * tallies.shape[1]
        ):
            return _count_every_cell(table, rows, index, end)
        row, plane = rows[np.uint64(index)], 0
        source = np.uint32(table.first[row])
        while plane < len(owners):
            word, listed, plane = _next_word(planes, owners, plane, row, rows[0])
            while listed:
                attribute = np.uint64(64 * word + lowest_bit(listed))
                slot = np.uint64(table.offsets[attribute]) + table.codes[source, attribute]
                tallies[_USED + _PART, np.uint64(used)] = attribute << np.uint64(_SLOT_BITS) | slot
                listed, used, cells = listed & listed - ONE, used + (tallies[_PART, slot] == 0), cells + 1
                tallies[_PART, slot] += 1
    return used


@step
def _count_every_cell(table: GainCounter, rows: NDArray[np.uint32], begin: int, end: int) -> int:
    """The quicker way through a long, dense run of rows. Lists the slots in use afresh."""
    codes, offsets, tallies, width = table.codes, table.offsets, table.tallies, len(table.offsets) - 1
    for index in range(begin, end):
        ahead = table.first[rows[index + 8 if index + 8 < end else index]]
        prefetch(codes, np.uint64(ahead * width))
        source = np.uint32(table.first[rows[index]])
        for attribute in range(width):
            tallies[_PART, np.uint64(offsets[attribute]) + codes[source, attribute]] += 1
    used = 0
    for attribute in range(width):
        tallies[_PART, offsets[attribute] + codes[table.first[rows[0]], attribute]] = 0
        for slot in range(offsets[attribute], offsets[attribute + 1]):
            tallies[_USED + _PART, used] = attribute << _SLOT_BITS | slot
            used += tallies[_PART, slot] > 0
    return used


@step
def _add_entropies(
    tallies: Integers, line: int, used: int, total: int, gains: Gains, differing: Integers
) -> None:
    """Turn a part's or a block's counts into gains, and clear them."""
    sign = 1.0 if line == _PART else -1.0
    for entry in range(used):
        attribute, slot = (
            np.uint64(tallies[_USED + line, entry] >> _SLOT_BITS),
            _slot_of(tallies[_USED + line, entry]),
        )
        count, tallies[line, slot] = tallies[line, slot], 0
        rest = total - differing[attribute]  # These rows still count as having the first row's value.
        gains[attribute] += sign * (_n_log_n(count) + _n_log_n(rest - count) - _n_log_n(rest))
        differing[attribute] += count
    for entry in range(used):
        differing[np.uint64(tallies[_USED + line, entry] >> _SLOT_BITS)] = 0


@step
def _slot_of(entry: int) -> np.uint64:
    return np.uint64(entry & (1 << _SLOT_BITS) - 1)


@step
def _n_log_n(count: int) -> float:
    return _N_LOG_N[np.uint64(count)] if count < len(_N_LOG_N) else count * np.log(count)
