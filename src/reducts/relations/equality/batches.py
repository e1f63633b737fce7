"""The positive regions of many subsets, in loops without an unpredictable branch.

`blocks.link` keeps the order within a block and can stop early. A count needs neither, and is several
times faster without them: rows overwrite each other in their slots, and never probe. A short subset needs
no hashing at all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import lowest_bit
from reducts.kernels.jit import kernel, step
from reducts.relations.bits import ONE
from reducts.support.arrays import CodeMatrix, Integers, Matrix, Positions, Words

_ROWS_PER_CHUNK = 1024  # few enough for their slot numbers to stay in the L1 cache
_MIXED = -(1 << 31)  # marks a mixed slot; adding all of a table's weight still leaves it negative
_CACHED_ROWS = 1 << 17  # With fewer rows, a sparser hash table still fits the cache.


class Dense(NamedTuple):
    """Rows in order of label, with their codes side by side in as few words as will hold them."""

    words: Matrix[np.uint64]  # words by rows
    homes: Integers  # for each attribute, its word
    masks: Words  # for each attribute, its bits in that word
    spans: Integers  # for each attribute, how many codes it has
    labels: Positions
    weights: Positions
    hash_factor: int


@kernel
def lay_out(codes: CodeMatrix, rows: Positions, spans: Integers) -> tuple[Words, Integers, Words]:
    """The first three fields of `Dense`, for these input rows."""
    width = len(spans)
    homes, shifts, masks = np.empty(width, np.int64), np.empty(width, np.int64), np.empty(width, np.uint64)
    home, shift = 0, 0
    for attribute in range(width):
        bits = 1
        while 1 << bits < spans[attribute]:
            bits += 1
        if shift + bits > 64:
            home, shift = home + 1, 0
        homes[attribute], shifts[attribute], masks[attribute] = home, shift, (1 << bits) - 1 << shift
        shift += bits
    words = np.zeros((home + 1, len(rows)), np.uint64)
    for row in range(len(rows)):
        for attribute in range(width):
            words[homes[attribute], row] |= np.uint64(codes[rows[row], attribute]) << np.uint64(
                shifts[attribute]
            )
    return words, homes, masks


@step
def _slot(key: np.uint64, factor: np.uint64, bits: int) -> np.uint64:
    return (key ^ key >> np.uint64(32)) * factor >> np.uint64(64 - bits)


class _Scratch(NamedTuple):
    chosen: Words  # the subset's bits in each word
    table: Positions  # the slots
    keys: Words  # by row
    places: NDArray[np.uint32]
    open_rows: NDArray[np.uint32]  # those not yet known to be decided
    mixed: NDArray[np.bool_]


@kernel
def positive_weights(dense: Dense, subsets: Matrix[np.bool_]) -> Integers:
    """For each subset, the weight of the rows in blocks of one label. No collision changes a count."""
    size, bits, everything = len(dense.labels), 6, 0
    while 1 << bits < (4 if size < _CACHED_ROWS else 2) * size:
        bits += 1
    for weight in dense.weights:
        everything += weight
    scratch = _Scratch(
        chosen=np.empty(len(dense.words), np.uint64),
        table=np.empty(2 << bits, np.int32),
        keys=np.empty(size, np.uint64),
        places=np.empty(size, np.uint32),
        open_rows=np.empty(size, np.uint32),
        mixed=np.empty(size, np.bool_),
    )
    totals, odd = np.empty(len(subsets), np.int64), np.uint64(dense.hash_factor) | ONE
    for index in range(len(subsets)):
        combinations = _combinations(dense, subsets, index, size if size < _CACHED_ROWS else 1 << bits)
        if combinations:
            totals[index] = _tally(dense, scratch, subsets, index, combinations)
            continue
        _make_keys(dense, scratch, subsets, index, odd)
        factor, total, left = odd, everything, _list_open_rows(dense, scratch, odd, bits)
        while left:
            factor *= odd
            left, undecided = _settle_some_blocks(dense, scratch, left, factor, bits)
            total -= undecided
        totals[index] = total
    return totals


@step
def _combinations(dense: Dense, subsets: NDArray[np.bool_], index: int, slots: int) -> int:
    """How many combinations of codes the subset has, or 0 if they outnumber the slots."""
    count = 1
    for attribute in range(len(dense.spans)):
        count *= dense.spans[attribute] if subsets[index, attribute] else 1
        if count > slots:
            return 0
    return count


@step
def _tally(dense: Dense, scratch: _Scratch, subsets: NDArray[np.bool_], index: int, combinations: int) -> int:
    """Count in one pass, with a slot for each combination of codes.

    A slot holds the last label that it met and the weight so far, which is negative once two labels have met.
    """
    labels, table, places, size = dense.labels, scratch.table, scratch.places, len(dense.labels)
    for slot in range(2 * combinations):
        table[slot] = _MIXED * (1 - slot % 2)  # No row has this label.
    for begin in range(0, size, _ROWS_PER_CHUNK):
        first, count = np.uint64(begin), np.uint64(min(_ROWS_PER_CHUNK, size - begin))
        for row in range(count):
            places[row] = 0
        for attribute in range(len(dense.spans)):
            if subsets[index, attribute]:
                home, mask = np.uint64(dense.homes[attribute]), dense.masks[attribute]
                span, shift = np.uint32(dense.spans[attribute]), np.uint64(lowest_bit(mask))
                for row in range(count):
                    places[row] = places[row] * span + ((dense.words[home, first + row] & mask) >> shift)
        for row in range(count):
            place, label = np.uint64(places[row]) << ONE, labels[first + row]
            clashes = (table[place] != label) & (table[place] != _MIXED)
            table[place + ONE] = table[place + ONE] + dense.weights[first + row] | _MIXED * clashes
            table[place] = label
    total = 0
    for slot in range(combinations):
        total += max(0, table[2 * slot + 1])
    return total


@step
def _make_keys(
    dense: Dense, scratch: _Scratch, subsets: NDArray[np.bool_], index: int, factor: np.uint64
) -> None:
    """Rows that agree on the subset get one key. Given the later words, the key determines the first."""
    words, chosen, keys = dense.words, scratch.chosen, scratch.keys
    for word in range(len(words)):
        chosen[word] = 0
    for attribute in range(len(dense.homes)):
        chosen[dense.homes[attribute]] |= dense.masks[attribute] * np.uint64(subsets[index, attribute])
    mask = chosen[0]
    for row in range(len(keys)):
        keys[row] = words[0, row] & mask
    for word in range(1, len(words)):
        mask = chosen[word]
        for row in range(len(keys) if mask else 0):
            keys[row] = (keys[row] ^ keys[row] >> np.uint64(29)) * factor + (words[word, row] & mask)


@step
def _list_open_rows(dense: Dense, scratch: _Scratch, factor: np.uint64, bits: int) -> int:
    """A slot is left with its highest and lowest label. If they are equal, all its rows are decided."""
    labels, table, places, size = dense.labels, scratch.table, scratch.places, len(dense.labels)
    for row in range(size):
        places[row] = _slot(scratch.keys[row], factor, bits) << ONE
    for row in range(size):
        back = np.uint64(size - 1 - row)
        table[places[row]], table[places[back] + ONE] = labels[row], labels[back]
    left = 0
    for row in range(size):
        scratch.open_rows[np.uint64(left)] = row
        left += table[places[row]] != table[places[row] + ONE]
    return left


@step
def _settle_some_blocks(
    dense: Dense, scratch: _Scratch, left: int, factor: np.uint64, bits: int
) -> tuple[int, int]:
    """The last row of each slot settles its own block. Returns the rows still open, and the mixed weight."""
    words, labels = dense.words, dense.labels
    chosen, table, keys, places, open_rows, mixed = scratch
    for position in range(left):
        member = open_rows[position]
        places[position], mixed[member] = _slot(keys[member], factor, bits), False
        table[places[position]] = member
    unsettled = undecided = 0
    for position in range(left):
        member, last = open_rows[position], np.uint32(table[places[position]])
        differing = keys[member] ^ keys[last]
        for word in range(1, len(words)):
            differing |= (words[word, member] ^ words[word, last]) & chosen[word]
        # A block's first row has its lowest label, so the block is known to be mixed from there on.
        agrees = differing == 0
        mixed[last] = is_mixed = mixed[last] | agrees & (labels[member] != labels[last])
        undecided += dense.weights[member] * (agrees & is_mixed)
        open_rows[np.uint64(unsettled)] = member
        unsettled += not agrees
    return unsettled, undecided
