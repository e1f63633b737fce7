"""The positive regions of many subsets, in loops without an unpredictable branch.

`blocks.link` keeps the order within a block and can stop early. A count needs neither, and is several
times faster without them: rows overwrite each other in their slots, and never probe.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.relations.blocks import Indices
from reducts.relations.greedy import Codes, Counts
from reducts.support.jit import inlined, kernel

Words = NDArray[np.uint64]


class Dense(NamedTuple):
    """Rows in order of label, with their codes side by side in as few words as will hold them."""

    words: Words  # words by rows
    homes: Counts  # for each attribute, its word
    masks: Words  # and its bits there
    labels: Indices
    weights: Indices
    hash_factor: int


@kernel
def lay_out(codes: Codes, rows: Indices, spans: Counts) -> tuple[Words, Counts, Words]:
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


@inlined
def _slot(key: np.uint64, factor: np.uint64, bits: int) -> np.uint64:
    return (key ^ key >> np.uint64(32)) * factor >> np.uint64(64 - bits)


@kernel
def positive_weights(dense: Dense, subsets: NDArray[np.bool_]) -> Counts:
    """For each subset, the weight of the rows in blocks of one label. No collision changes a count."""
    words, homes, masks, labels, weights, hash_factor = dense
    size, bits, everything = len(labels), 6, 0
    while 1 << bits < (4 if size < 1 << 17 else 2) * size:
        bits += 1
    for weight in weights:
        everything += weight
    table, places, open_rows = (
        np.empty(2 << bits, np.int32),
        np.empty(size, np.uint32),
        np.empty(size, np.uint32),
    )
    keys, mixed = np.empty(size, np.uint64), np.empty(size, np.bool_)
    totals, chosen, one = np.empty(len(subsets), np.int64), np.empty(len(words), np.uint64), np.uint64(1)
    odd = np.uint64(hash_factor) | one
    for index in range(len(subsets)):
        for word in range(len(words)):
            chosen[word] = 0
        for attribute in range(len(homes)):
            chosen[homes[attribute]] |= masks[attribute] * np.uint64(subsets[index, attribute])
        factor, mask = odd, chosen[0]
        for row in range(size):
            keys[row] = words[0, row] & mask
        for word in range(1, len(words)):
            mask = chosen[word]
            for row in range(size if mask else 0):
                keys[row] = (keys[row] ^ keys[row] >> np.uint64(29)) * factor + (words[word, row] & mask)
        for row in range(size):
            places[row] = _slot(keys[row], factor, bits) << one

        # A slot is left with its highest and lowest label. If they are equal, all its rows are decided.
        for row in range(size):
            back = np.uint64(size - 1 - row)
            table[places[row]], table[places[back] + one] = labels[row], labels[back]
        left = 0
        for row in range(size):
            open_rows[np.uint64(left)] = row
            left += table[places[row]] != table[places[row] + one]

        # Among the others, the last row of a slot settles its own block. The rest are hashed again.
        total = everything
        while left:
            factor *= odd
            for position in range(left):
                member = open_rows[position]
                places[position], mixed[member] = _slot(keys[member], factor, bits), False
                table[places[position]] = member
            unsettled = 0
            for position in range(left):
                member, last = open_rows[position], np.uint32(table[places[position]])
                differing = keys[member] ^ keys[last]
                for word in range(1, len(words)):  # Given these words, the key determines the first.
                    differing |= (words[word, member] ^ words[word, last]) & chosen[word]
                # A block's first row has its lowest label, so the block is known to be mixed from there on.
                agrees = differing == 0
                mixed[last] = is_mixed = mixed[last] | agrees & (labels[member] != labels[last])
                total -= weights[member] * (agrees & is_mixed)
                open_rows[np.uint64(unsettled)] = member
                unsettled += not agrees
            left = unsettled
        totals[index] = total
    return totals
