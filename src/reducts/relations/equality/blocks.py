"""Sorting rows into blocks of equal values. Every test of a subset under equality rests on `link`.

Rows are held as bit planes, so that a few word operations compare 64 attributes. A plane holds one bit of
the codes of 64 neighbouring attributes. Two rows differ on an attribute when any of its planes differs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import bit_plane, prefetch
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.relation import Attributes, Subset
from reducts.support.arrays import Codes, Matrix, Positions, ReadOnly

type Planes = Matrix[np.uint64]  # rows by planes
type Owners = NDArray[np.int64]  # for each plane, which 64 attributes it belongs to

HASH_FACTOR = 0x2545F4914F6CDD1D
_TILE = 64  # rows whose slots are fetched together
_CACHED_BITS = 17  # A hash table of up to 2**17 slots stays in the cache.
_STRETCH = 256  # cells that one vector loop reads
_PLANE, _MASK = 0, 1


def pack(codes: NDArray[np.unsignedinteger[Any]]) -> tuple[Planes, Owners, NDArray[np.int64]]:
    """The planes of a table, their owners, and for each attribute a number above all its codes."""
    cells = codes.reshape(-1)
    cells = np.pad(cells, (0, 64)) if len(cells) < 64 else cells
    cells.flags.writeable = False  # One compiled signature, whether or not the caller's array is read-only.
    return _pack(cells, *codes.shape)


@kernel
def _pack(cells: ReadOnly[Codes], rows: int, width: int) -> tuple[Planes, Owners, NDArray[np.int64]]:
    words, spans = (width + 63) // 64, _spans(cells, rows, width)
    masks, count = np.empty(words, np.uint64), 0
    owners, shifts = np.empty(words * 32, np.int64), np.empty(words * 32, np.int64)
    for word in range(words):
        masks[word], used = ~np.uint64(0) >> np.uint64(0 if word < words - 1 else -width & 63), 0
        for attribute in range(64 * word, min(64 * word + 64, width)):
            used |= spans[attribute] - 1
        for shift in range(32):
            owners[count], shifts[count] = word, shift
            count += used >> shift & 1

    planes = np.empty((rows, count), np.uint64)
    for row in range(rows):
        for plane in range(count):
            owner = np.uint64(owners[plane])
            planes[row, plane] = (
                bit_plane(cells, row * width + 64 * owners[plane], shifts[plane]) & masks[owner]
            )
    return planes, owners[:count], spans


@inlined
def _spans(cells: Codes, rows: int, width: int) -> NDArray[np.int64]:
    """For each attribute, 1 plus all the bits that its codes use. Narrow rows are read several at a time."""
    stretch = max(1, width * (1 + _STRETCH // (width + 1)))
    used = np.zeros(stretch, cells.dtype)
    for begin in range(0, rows * width, stretch):
        for offset in range(min(stretch, rows * width - begin)):
            used[offset] |= cells[np.uint64(begin + offset)]
    spans = np.empty(width, np.int64)
    for attribute in range(width):
        bits = np.int64(0)
        for offset in range(attribute, stretch, width):
            bits |= np.int64(used[offset])
        spans[attribute] = 1 + bits
    return spans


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
