"""Growing a valid subset: split the mixed blocks by the attribute that gains most, until none is left.

The blocks are runs of one array of rows, each run sorted by label. A row leaves once its block is pure.
Gains only guide the choice: no answer's validity or bound rests on them.
"""

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import inlined, kernel, step
from reducts.relations import gains
from reducts.relations.blocks import Packed, sorted_by
from reducts.relations.relation import Attributes
from reducts.support.arrays import CodeMatrix, Codes, Integers, Positions

_FIRST_SAMPLE = 96  # rows
_LONG_REDUCT, _SAMPLE_IF_LONG = 200, 1000  # After 200 attributes, a sample of 1,000 rows is always enough.
_CELLS_PER_SLICE = 1 << 24
_HARD_SHARE = 8  # The hardest rows are the last eighth to be decided.
_FEW_PAIRS = 1000  # Counting this many opposed pairs is quicker than taking a sample's entropy.


class MixedBlocks:
    """The blocks that a growing subset leaves undecided. Row r has the codes of input row `first[r]`."""

    def __init__(self, packed: Packed, codes: Codes, first: Positions, spans: Integers) -> None:
        self.rows, self.ends, offsets, tallies = _one_block(packed.labels, spans)
        self._table, self._spans = gains.GainCounter(packed, codes, first, offsets, tallies), spans

    def split(self, attribute: int) -> None:
        packed, codes, first, *_ = self._table
        self.rows, self.ends = split(
            codes, first, packed.labels, attribute, self._spans[attribute], self.rows, self.ends
        )

    def choose(self, costs: Integers, sample: int) -> tuple[int, NDArray[np.float64]]:
        """The best attribute for its cost, and the entropy that each removes from the sampled rows."""
        best, removed, _ = gains.by_entropy(self._table, costs, self.rows, self.ends, sample)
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
    """All rows as one block, unless it is pure; and the offsets and tallies of a `gains.GainCounter`."""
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
    table: gains.GainCounter,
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
            best = gains.by_pairs(table.packed, costs, rows, ends)
        else:
            best = _clear_choice(table, costs, rows, ends, count > _LONG_REDUCT)
        added[count], count, cells = best, count + 1, cells + len(rows) * len(costs)
        span = table.offsets[best + 1] - table.offsets[best]
        rows, ends = split(table.codes, table.first, table.packed.labels, best, span, rows, ends)
    return rows, ends, hardest, count


@inlined
def _clear_choice(
    table: gains.GainCounter, costs: Integers, rows: Positions, ends: Positions, is_long: bool
) -> int:
    """Enlarge the sample until the best attribute stands out. In a long reduct, one choice matters less."""
    sample = np.int64(_FIRST_SAMPLE)
    while True:
        best, _, is_clear = gains.by_entropy(table, costs, rows, ends, sample)
        if best != gains.NONE and (is_clear or (is_long and sample >= _SAMPLE_IF_LONG)):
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
