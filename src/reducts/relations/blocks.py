"""Kernels that sort rows into blocks of equal values. Everything here rests on `link`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.relations.planes import Owners, Planes
from reducts.relations.relation import Attributes, Subset
from reducts.support.jit import kernel, prefetch

Indices = NDArray[np.int32]
HASH_FACTOR = 0x2545F4914F6CDD1D
_TILE = 64  # rows whose slots are fetched together


class Packed(NamedTuple):
    """Labelled rows, as kernels take them."""

    planes: Planes
    owners: Owners
    labels: NDArray[np.int32]
    hash_factor: int


@kernel
def link(packed: Packed, subset: Subset, rows: Indices, most_clashes: int) -> tuple[Indices, int]:
    """For each position in `rows`, the previous one that agrees with it on the subset, or -1.

    A clash is a link between different labels. Returns the links up to the last clash allowed, and
    the number of clashes. Hashes only choose where to look: rows are always compared.
    """
    planes, owners, labels, hash_factor = packed
    chosen = np.zeros((len(subset) + 63) // 64, np.int64)
    for attribute in range(len(subset)):
        chosen[attribute >> 6] |= np.int64(subset[attribute]) << (attribute & 63)
    active, masks, count = np.empty(len(owners), np.uint64), np.empty(len(owners), np.uint64), 0
    for plane in range(len(owners)):
        active[count], masks[count] = plane, chosen[owners[plane]]
        count += chosen[owners[plane]] != 0

    bits = 4
    while 1 << bits < 2 * len(rows):
        bits += 1
    bits += bits < 17  # Fewer probes, for as long as the table stays in the cache.
    slots = np.zeros(1 << bits, np.uint32)  # the latest position of a block, plus 1, under spare hash bits
    low, keys = np.uint64(len(slots) - 1), np.empty(_TILE, np.uint64)
    previous, clashes = np.empty(len(rows), np.int32), 0
    for top in range(0, len(rows), _TILE):
        height = _TILE if top + _TILE < len(rows) else len(rows) - top
        for offset in range(height):
            row, key, factor = np.uint32(rows[np.uint64(top + offset)]), np.uint64(0), np.uint64(hash_factor)
            for index in range(count):
                word = planes[row, active[index]] & masks[index]
                key, factor = key + (word ^ word >> np.uint64(32)) * factor, factor * np.uint64(hash_factor)
            keys[offset] = (key ^ key >> np.uint64(32)) * np.uint64(hash_factor) >> np.uint64(32)
            prefetch(slots, keys[offset] & low)
        for offset in range(height):
            position, slot, tag = np.uint64(top + offset), keys[offset] & low, keys[offset] & ~low
            row = np.uint32(rows[position])
            while slots[slot]:
                if slots[slot] & ~low == tag:
                    other, differing = np.uint32(rows[(slots[slot] & low) - np.uint64(1)]), np.uint64(0)
                    for index in range(count):
                        differing |= (planes[row, active[index]] ^ planes[other, active[index]]) & masks[
                            index
                        ]
                    if not differing:
                        clashes += labels[row] != labels[other]
                        break
                slot = slot + np.uint64(1) & low
            previous[position] = np.int64(slots[slot] & low) - 1
            slots[slot] = tag | position + np.uint64(1)
            if clashes == most_clashes:
                return previous[: top + offset + 1], clashes
    return previous, clashes


@kernel
def number_blocks(
    previous: Indices, decisions: NDArray[np.int32]
) -> tuple[Indices, Indices, NDArray[np.int32], NDArray[np.int32]]:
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
def in_mixed_block(previous: Indices, labels: NDArray[np.int32], rows: Indices) -> NDArray[np.bool_]:
    """For each linked position, whether its block holds more than one label."""
    mixed = np.empty(len(previous), np.bool_)
    for position in range(len(previous)):
        before = np.uint32(position if previous[position] < 0 else previous[position])
        mixed[position] = False
        mixed[position] = mixed[before] | (labels[rows[position]] != labels[rows[before]])
    for position in range(len(previous) - 1, -1, -1):  # The last of a block knows the whole of it.
        mixed[np.uint32(position if previous[position] < 0 else previous[position])] = mixed[position]
    return mixed


@kernel
def try_without(packed: Packed, subset: Subset, rows: Indices, members: Attributes, needed: Subset) -> None:
    """Record in `needed` whether the subset must have each member. Pass the subset itself to prune it."""
    for attribute in members:
        subset[attribute] = False
        clashes = link(packed, subset, rows, np.int64(1))[1]
        subset[attribute] = True
        needed[attribute] = clashes > 0
