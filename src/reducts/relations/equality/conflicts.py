"""Collecting small conflicts from the rows that share a block."""

from collections.abc import Iterator

import numpy as np

from reducts.kernels.intrinsics import count_bits
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ALL, smallest, sorted_by
from reducts.relations.equality.blocks import Owners, Packed, Planes
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Integers, Matrix, Positions, Words

_WORDS_PER_SLICE = 1 << 17  # stored before a kernel returns to Python
_WORDS_COMPARED_PER_SLICE = 1 << 26
_WORDS_PER_STRETCH = 1 << 12  # A row is compared with as many others at once as fit this, in the L1 cache.
_GOLDEN_RATIO = 40503  # 0.618 in 16 bits, whose multiples spread evenly


def collect(
    packed: Packed, rows: Positions, previous: Positions, width: int, pairs: int, keep: int, sift: int
) -> Iterator[Conflicts]:
    """Compare about `pairs` pairs of linked rows that differ in label. Yields the smallest conflicts so far.

    Only about the `sift` smallest pairs are looked at closely, since many give the same conflict.
    """
    words, (planes, opponents) = (width + 63) // 64, _line_up(packed, rows, previous)
    total = len(opponents)
    reach = min(max(1, pairs // (total + 1)), total)
    room = np.empty((reach + min(pairs, _WORDS_PER_SLICE // words), words), np.uint64)
    tally, row, limit = np.zeros(width + 2, np.int64), 0, width + 1
    found, waiting = room[:0], 0
    pending: list[Conflicts] = []
    while True:
        count, row, limit = _pair_up(planes, packed.owners, opponents, row, reach, sift, limit, tally, room)
        if row == total:
            is_first = not pending and not len(found)
            yield smallest(
                room[:count] if is_first else np.concatenate((found, *pending, room[:count])), keep
            )
            return
        pending.append(room[:count].copy())
        if (waiting := waiting + count) > len(found):  # Merging less often as the list grows keeps it linear.
            found, pending, waiting = smallest(np.concatenate((found, *pending)), keep), [], 0
            yield found


@kernel
def _line_up(packed: Packed, rows: Positions, previous: Positions) -> tuple[Planes, Positions]:
    """The planes of the mixed blocks' rows, in order of block and label, with rows along the second axis.

    A row's opponents are the rows of its block with a lower label. They lie together; their range is
    returned too. So each pair that must be told apart appears once.
    """
    labels = np.empty(len(previous), np.int32)
    for position in range(len(previous)):
        labels[position] = packed.labels[np.uint32(rows[position])]
    heads, members = _in_mixed_blocks(previous, labels)
    order = sorted_by(heads, sorted_by(labels, members))
    lined = np.empty((packed.planes.shape[1], len(order)), np.uint64)
    opponents = np.empty((len(order), 2), np.int32)
    block_begin = label_begin = 0
    for index in range(len(order)):
        position, before = order[index], order[index - 1]
        if heads[position] != heads[before]:
            block_begin = label_begin = index
        elif labels[position] != labels[before]:
            label_begin = index
        opponents[index, 0], opponents[index, 1] = block_begin, label_begin
        for plane in range(len(lined)):
            lined[plane, index] = packed.planes[rows[position], plane]
    return lined, opponents


@inlined
def _in_mixed_blocks(previous: Positions, labels: Positions) -> tuple[Positions, Positions]:
    """For each position, the first of its block; and the positions whose block has several labels."""
    heads, is_mixed = np.empty(len(previous), np.int32), np.zeros(len(previous), np.bool_)
    for position in range(len(previous)):
        heads[position] = position
        head = heads[position] = heads[np.uint32(position if previous[position] < 0 else previous[position])]
        is_mixed[np.uint32(head)] |= labels[position] != labels[np.uint32(head)]
    members, count = np.empty(len(previous) + 1, np.int32), 0
    for position in range(len(previous)):
        members[count] = position
        count += is_mixed[np.uint32(heads[position])]
    return heads, members[:count]


@kernel
def _pair_up(
    planes: Planes,
    owners: Owners,
    opponents: Matrix[np.int32],
    first: int,
    reach: int,
    sift: int,
    limit: int,
    tally: Integers,
    room: Conflicts,
) -> tuple[int, int, int]:
    """Compare rows from `first` on with up to `reach` opponents each, and store conflicts below `limit`.

    `tally` counts those by size, and in all in its last place. The limit falls so as to keep that count
    below `sift`. Returns how many conflicts were stored, the row to go on with, and the limit.
    """
    words, count, work = room.shape[1], 0, 0
    stretch = 64 + _WORDS_PER_STRETCH // words
    differing, sizes = np.empty((words, stretch), np.uint64), np.empty(stretch, np.int64)
    for row in range(first, len(opponents)):
        if count + reach > len(room) or work > _WORDS_COMPARED_PER_SLICE:
            return count, row, limit
        begin, end = np.int64(opponents[row, 0]), np.int64(opponents[row, 1])
        if end - begin > reach:  # Each row sees another part of a long block.
            begin += (row * _GOLDEN_RATIO & 0xFFFF) * (end - begin - reach + 1) >> 16
            end = begin + reach
        work += int(end - begin) * len(owners)
        while begin < end:
            length = stretch if begin + stretch < end else end - begin
            _compare(planes, owners, row, begin, length, differing, sizes)
            begin += length
            for other in range(length):
                if sizes[other] < limit:
                    for word in range(words):
                        room[count, word] = differing[word, other]
                    count, limit = count + 1, _count_in(tally, sizes[other], sift, limit)
    return count, len(opponents), limit


@step
def _compare(
    planes: Planes, owners: Owners, row: int, begin: int, length: int, differing: Words, sizes: Integers
) -> None:
    """The conflicts of one row with a stretch of others, word by word, and their sizes."""
    plane = 0
    for word in range(len(differing)):
        so_far = np.uint64(0)  # masks what an earlier call left in `differing`
        while plane < len(owners) and owners[plane] == word:
            own = planes[plane, row]
            for other in range(length):
                theirs = planes[plane, np.uint64(begin + other)]
                differing[word, other] = differing[word, other] & so_far | own ^ theirs
            plane, so_far = plane + 1, ALL
        for other in range(length):
            differing[word, other] &= so_far
            sizes[other] = count_bits(differing[word, other]) + (sizes[other] if word else 0)


@step
def _count_in(tally: Integers, size: int, sift: int, limit: int) -> int:
    """Count one more conflict, and return the new limit."""
    tally[size] += 1
    tally[-1] += 1
    while tally[-1] >= sift:
        limit -= 1
        tally[-1] -= tally[limit]
    return limit
