"""Collecting small conflicts from the rows that share a block."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reducts.relations.blocks import Indices, Packed
from reducts.relations.planes import Owners, Planes
from reducts.relations.relation import Conflicts
from reducts.support.jit import count_bits, kernel

_WORDS_A_SLICE = 1 << 17
_WORDS_COMPARED_A_SLICE = 1 << 26
_ABSORPTION_WORK = 1 << 25


def to_bits(flags: NDArray[np.bool_]) -> Conflicts:
    """Bit sets from flags, along the last axis."""
    width = flags.shape[-1]
    packed = np.zeros((*flags.shape[:-1], (width + 63) // 64 * 8), np.uint8)
    packed[..., : (width + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def to_flags(bits: Conflicts, width: int) -> NDArray[np.bool_]:
    """Flags from bit sets, along the last axis."""
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=width, bitorder="little").view(np.bool_)


def collect(
    packed: Packed, rows: Indices, previous: Indices, width: int, pairs: int, keep: int, sift: int
) -> Iterator[Conflicts]:
    """Compare about `pairs` pairs of linked rows that differ in label. Yields the smallest conflicts so far.

    Only about the `sift` smallest pairs are looked at closely, since many give the same conflict.
    """
    words, (planes, ranges) = (width + 63) // 64, _line_up(packed, rows, previous)
    reach = min(max(1, pairs // (len(ranges) + 1)), len(ranges))
    tally = np.zeros(width + 2, np.int64)
    room, found, row, limit = (
        np.empty((reach + min(pairs, _WORDS_A_SLICE // words), words), np.uint64),
        None,
        0,
        width + 1,
    )
    while found is None or row < len(ranges):
        count, row, limit = _pair_up(planes, packed.owners, ranges, row, reach, sift, limit, tally, room)
        found = smallest(room[:count] if found is None else np.concatenate((found, room[:count])), keep)
        yield found


@kernel
def _line_up(packed: Packed, rows: Indices, previous: Indices) -> tuple[Planes, Indices]:
    """The planes of the mixed blocks' rows, by block and label; and for each row, its range of opponents."""
    planes, total, lowest, highest = packed.planes, len(previous), 0, 0
    labels = np.empty(total, np.int32)
    heads, sizes = np.empty(total, np.int32), np.zeros(total, np.int32)
    mixed = np.zeros(total, np.bool_)
    for row in range(total):
        heads[row], labels[row] = row, packed.labels[np.uint32(rows[row])]
        head = heads[row] = heads[np.uint32(row if previous[row] < 0 else previous[row])]
        sizes[np.uint32(head)] += 1
        mixed[np.uint32(head)] |= labels[row] != labels[np.uint32(head)]
        lowest, highest = (
            labels[row] if labels[row] < lowest else lowest,
            labels[row] if labels[row] > highest else highest,
        )
    members, starts, count, place = (
        np.empty(total + 1, np.int32),
        np.zeros(highest - lowest + 2, np.int32),
        0,
        0,
    )
    for row in range(total):
        members[count] = row
        count += mixed[np.uint32(heads[row])]
        sizes[row], place = place, place + sizes[row] * mixed[row]  # now the next free place of a block

    by_label, order = np.empty(count, np.int32), np.empty(count, np.int32)
    for index in range(count):
        starts[labels[members[index]] - lowest + 1] += 1
    for label in range(highest - lowest):
        starts[label + 1] += starts[label]
    for index in range(count):
        label = labels[members[index]] - lowest
        by_label[starts[label]] = members[index]
        starts[label] += 1
    for index in range(count):
        order[sizes[heads[by_label[index]]]] = by_label[index]
        sizes[heads[by_label[index]]] += 1

    lined, ranges = np.empty((planes.shape[1], count), np.uint64), np.empty((count, 2), np.int32)
    for index in range(count):
        row, before = order[index], order[index - 1]
        same_block = index > 0 and heads[row] == heads[before]
        ranges[index, 0] = ranges[index - 1, 0] if same_block else index
        ranges[index, 1] = ranges[index - 1, 1] if same_block and labels[row] == labels[before] else index
        for plane in range(planes.shape[1]):
            lined[plane, index] = planes[rows[row], plane]
    return lined, ranges


@kernel
def _pair_up(
    planes: Planes,
    owners: Owners,
    ranges: Indices,
    first: int,
    reach: int,
    sift: int,
    limit: int,
    tally: NDArray[np.int64],
    room: Conflicts,
) -> tuple[int, int, int]:
    """Store the conflicts smaller than `limit`, which falls as `tally` counts `sift` of them by size.

    Returns how many it stored, the row to go on with, and the limit.
    """
    words, count, work = room.shape[1], 0, 0
    differing, sizes = np.empty((words, reach), np.uint64), np.empty(reach, np.int64)
    for row in range(first, len(ranges)):
        if count + reach > len(room) or work > _WORDS_COMPARED_A_SLICE:
            return count, row, limit
        begin, length = np.uint64(ranges[row, 0]), ranges[row, 1] - ranges[row, 0]
        if not length:
            continue
        if length > reach:  # Each row sees another stretch of a long block.
            begin, length = begin + np.uint64((row * 40503 & 0xFFFF) * (length - reach + 1) >> 16), reach
        work, plane = work + length * len(owners), 0
        for word in range(words):
            stale = np.uint64(0)
            while plane < len(owners) and owners[plane] == word:
                own = planes[plane, row]
                for other in range(length):
                    differing[word, other] = (
                        differing[word, other] & stale | own ^ planes[plane, begin + np.uint64(other)]
                    )
                plane, stale = plane + 1, ~np.uint64(0)
            for other in range(length):
                differing[word, other] &= stale
                sizes[other] = count_bits(differing[word, other]) + (sizes[other] if word else 0)
        for other in range(length):
            if sizes[other] < limit:
                for word in range(words):
                    room[count, word] = differing[word, other]
                count += 1
                tally[sizes[other]] += 1
                tally[-1] += 1
                while tally[-1] >= sift:
                    limit -= 1
                    tally[-1] -= tally[limit]
    return count, len(ranges), limit


@kernel
def smallest(conflicts: Conflicts, keep: int) -> Conflicts:
    """The `keep` smallest conflicts in order, without those that contain another.

    In a long list only the smallest are tried as the other, which keeps the work linear.
    """
    total, words = conflicts.shape
    sizes, starts = np.zeros(total, np.int64), np.zeros(64 * words + 2, np.int64)
    for index in range(total):
        for word in range(words):
            sizes[index] += count_bits(conflicts[index, word])
        starts[sizes[index] + 1] += 1
    for size in range(64 * words):
        starts[size + 1] += starts[size]
    order = np.zeros(total, np.int64)
    for index in range(total):
        order[starts[sizes[index]]] = index
        starts[sizes[index]] += 1

    room = keep if keep < total else total
    kept, digests, count = np.empty((room, words), np.uint64), np.empty(room, np.uint64), 0
    absorbers = 64 + _ABSORPTION_WORK // (total * words + 1)
    for rank in range(total):
        index = order[rank]
        digest = np.uint64(0)  # All words folded into one rule out most pairs at a glance.
        for word in range(words):
            kept[count, word] = conflicts[index, word]
            digest |= conflicts[index, word]
        absorbed = False
        for other in range(count if count < absorbers else absorbers):
            if not digests[other] & ~digest:
                inside = 0
                while inside < words and not kept[other, inside] & ~kept[count, inside]:
                    inside += 1
                if inside == words:
                    absorbed = True
                    break
        if not absorbed:
            digests[count] = digest
            count += 1
            if count == room:
                break
    return kept[:count]
