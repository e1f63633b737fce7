"""Sorting rows into blocks of equal values. Every test of a subset under equality rests on `link`.

Rows are held as bit planes, so that a few word operations compare 64 attributes. A plane holds one bit of
the codes of 64 neighbouring attributes. Two rows differ on an attribute when any of its planes differs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import prefetch
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.planes import Owners, Planes
from reducts.relations.relation import Attributes, Subset
from reducts.support.arrays import Positions

HASH_FACTOR = 0x2545F4914F6CDD1D
_TILE = 64  # rows whose slots are fetched together
_CACHED_BITS = 17  # A hash table of up to 2**17 slots stays in the cache.
_PLANE, _MASK = 0, 1


class Packed(NamedTuple):
    """Labelled rows, as kernels take them."""

    planes: Planes
    owners: Owners
    labels: NDArray[np.int32]
    hash_factor: int


@kernel
def link(packed: Packed, subset: Subset, rows: Positions, most_clashes: int) -> tuple[Positions, int]:
    """For each position in `rows`, the previous one that agrees with it on the subset, or -1.

    A clash is a link between different labels. Returns the links up to the last clash allowed, and
    the number of clashes. Hashes only choose where to look: rows are always compared.
    """
    labels, compared = packed.labels, _compared_bits(packed, subset)
    bits = 4
    while 1 << bits < 2 * len(rows):
        bits += 1
    bits += bits < _CACHED_BITS  # Fewer probes, for as long as the table stays in the cache.
    slots, keys = np.zeros(1 << bits, np.uint32), np.empty(_TILE, np.uint64)
    previous, clashes = np.empty(len(rows), np.int32), 0
    for top in range(0, len(rows), _TILE):
        height = _TILE if top + _TILE < len(rows) else len(rows) - top
        for offset in range(height):
            keys[offset] = _hash(packed, compared, np.uint32(rows[np.uint64(top + offset)]))
            prefetch(slots, keys[offset] & np.uint64(len(slots) - 1))
        for offset in range(height):
            position = np.uint64(top + offset)
            before = previous[position] = _swap_in(packed, compared, rows, position, keys[offset], slots)
            if before >= 0:
                clashes += labels[np.uint32(rows[position])] != labels[np.uint32(rows[np.uint64(before)])]
            if clashes == most_clashes:
                return previous[: top + offset + 1], clashes
    return previous, clashes


@inlined
def _compared_bits(packed: Packed, subset: Subset) -> Planes:
    """A line for each plane that holds members of the subset: its number, and their bits."""
    chosen = np.zeros((len(subset) + 63) // 64, np.uint64)
    for attribute in range(len(subset)):
        chosen[attribute >> 6] |= np.uint64(subset[attribute]) << np.uint64(attribute & 63)
    compared, count = np.empty((len(packed.owners), 2), np.uint64), 0
    for plane in range(len(packed.owners)):
        compared[count, _PLANE], compared[count, _MASK] = plane, chosen[packed.owners[plane]]
        count += chosen[packed.owners[plane]] != 0
    return compared[:count]


@step
def _hash(packed: Packed, compared: Planes, row: int) -> np.uint64:
    """32 bits that depend on the row's compared bits alone."""
    key, half, base = np.uint64(0), np.uint64(32), np.uint64(packed.hash_factor)
    factor = base
    for line in range(len(compared)):
        word = packed.planes[row, compared[line, _PLANE]] & compared[line, _MASK]
        key, factor = key + (word ^ word >> half) * factor, factor * base
    return (key ^ key >> half) * base >> half


@step
def _agree(packed: Packed, compared: Planes, row: int, other: int) -> bool:
    for line in range(len(compared)):
        plane = compared[line, _PLANE]
        if (packed.planes[row, plane] ^ packed.planes[other, plane]) & compared[line, _MASK]:
            return False
    return True


@step
def _swap_in(
    packed: Packed,
    compared: Planes,
    rows: Positions,
    position: int,
    key: np.uint64,
    slots: NDArray[np.uint32],
) -> np.int64:
    """Make a position the latest of its block, and return the one that was, or -1.

    Each block has one slot, found by linear probing. It holds that position plus 1 in its low bits, and
    in the others the rest of the key, which spares most comparisons.
    """
    low, one = np.uint64(len(slots) - 1), np.uint64(1)
    slot, tag, row = key & low, key & ~low, np.uint32(rows[position])
    while slots[slot]:
        other = (slots[slot] & low) - one
        if slots[slot] & ~low == tag and _agree(packed, compared, row, np.uint32(rows[other])):
            break
        slot = slot + one & low
    before = np.int64(slots[slot] & low) - 1
    slots[slot] = tag | position + one
    return before


@kernel
def sorted_by(keys: Positions, positions: Positions) -> Positions:
    """A stable counting sort of positions by their keys, which may be negative."""
    lowest = highest = 0
    for position in positions:
        key = keys[np.uint32(position)]
        lowest, highest = key if key < lowest else lowest, key if key > highest else highest
    starts, order = np.zeros(highest - lowest + 2, np.int32), np.empty(len(positions), np.int32)
    for position in positions:
        starts[np.uint64(keys[np.uint32(position)] - lowest + 1)] += 1
    total = 0
    for index in range(len(starts)):
        total += starts[index]
        starts[index] = total
    for position in positions:
        bucket = np.uint64(keys[np.uint32(position)] - lowest)
        order[np.uint32(starts[bucket])] = position
        starts[bucket] += 1
    return order


@kernel
def number_blocks(
    previous: Positions, decisions: NDArray[np.int32]
) -> tuple[Positions, Positions, NDArray[np.int32], NDArray[np.int32]]:
    """Each row's block; then each block's first row, decision and size, or -1 and 0 if it is mixed."""
    blocks, first = np.empty(len(previous), np.int32), np.empty(len(previous), np.int32)
    labels, weights, count = np.empty(len(previous), np.int32), np.empty(len(previous), np.int32), 0
    for row in range(len(previous)):
        if previous[row] < 0:
            blocks[row], first[count], labels[count], weights[count] = count, row, decisions[row], 1
            count += 1
            continue
        block = blocks[row] = blocks[previous[row]]
        weights[block] += 1
        if labels[block] != decisions[row]:
            labels[block], weights[block] = -1, 0
    return blocks, first[:count], labels[:count], weights[:count]


@kernel
def in_mixed_block(previous: Positions, labels: NDArray[np.int32], rows: Positions) -> NDArray[np.bool_]:
    """For each linked position, whether its block holds more than one label."""
    mixed = np.empty(len(previous), np.bool_)
    for position in range(len(previous)):
        before = np.uint32(position if previous[position] < 0 else previous[position])
        mixed[position] = False
        mixed[position] = mixed[before] | (labels[rows[position]] != labels[rows[before]])
    for position in range(len(previous) - 1, -1, -1):  # Pass each block's result back from its last row.
        mixed[np.uint32(position if previous[position] < 0 else previous[position])] = mixed[position]
    return mixed


@kernel
def try_without(packed: Packed, subset: Subset, rows: Positions, members: Attributes, needed: Subset) -> None:
    """Record in `needed` whether the subset must have each member. Pass the subset itself to prune it."""
    for attribute in members:
        subset[attribute] = False
        clashes = link(packed, subset, rows, np.int64(1))[1]
        subset[attribute] = True
        needed[attribute] = clashes > 0
