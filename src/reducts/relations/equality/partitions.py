"""Trying many similar subsets on the rows, by refining the partition of what they have in common.

The partitions are stripped, as in TANE and HPIValid: a block is dropped once all its rows have one label.
So each further attribute reads fewer rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import kernel, step
from reducts.relations.bits import bit_of, smallest
from reducts.relations.equality.blocks import Owners, Packed, Planes
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Codes, Integers, Matrix, Positions, Words

MOST_MISSED = 32  # conflicts that one trial returns
DEPTH, CLOCK, TRIALS = range(3)  # places in `Partitions.counts`; the clock counts the rows that were split

_LEAST_PAIRS, _MOST_PAIRS, _ROWS_A_PAIR = 64, 4096, 8  # compared after a trial has failed
_SCANS_IN_ADVANCE = 16
_BAND = 1 << 16  # cells that are turned into columns at a time
_MIXED = 1 << 31


class Partitions(NamedTuple):
    """A stack of partitions. Level 0 is the start, and each next one is split by one more attribute.

    Invariant: up to `counts[DEPTH]`, a level holds just the rows that agree with a row of another label
    on the attributes so far. The rows of a block lie together.
    """

    columns: Matrix[np.uint32]  # attributes by rows
    planes: Planes
    owners: Owners
    labels: Positions
    rows: Matrix[np.uint32]  # by level
    starts: Matrix[np.uint32]  # by level: for each place, where its block begins
    sizes: Integers  # by level: the number of rows
    split_by: Integers  # by level: the attribute that gives the next
    counts: Integers
    latest: Integers  # scratch: by code, the clock plus the place where it last began a block
    scratch: Matrix[np.uint32]

    @property
    def is_wasteful(self) -> bool:
        """Whether scanning all rows for each trial would read fewer, as when subsets take most attributes."""
        return bool(self.counts[CLOCK] > (self.counts[TRIALS] + _SCANS_IN_ADVANCE) * len(self.labels))


def as_columns(codes: Codes) -> Matrix[np.uint32]:
    columns, height = np.empty(codes.shape[::-1], np.uint32), 64 + _BAND // (codes.shape[1] + 1)
    for top in range(0, len(codes), height):  # A band stays in the cache while it is turned.
        columns[:, top : top + height] = codes[top : top + height].T
    return columns


def partitions_of(
    columns: Matrix[np.uint32], packed: Packed, span: int, blocks: Positions | None
) -> Partitions:
    """The stack for rows whose codes are below `span`. It starts from the given blocks, or from one."""
    labels, levels = packed.labels, 2 + min(columns.shape)
    height = len(labels)
    rows, starts = np.empty((2, levels, height + 1), np.uint32)  # Pages that no level reaches cost nothing.
    stack = Partitions(
        *(columns, packed.planes, packed.owners, labels, rows, starts),
        sizes=np.zeros(levels, np.int64),
        split_by=np.zeros(levels, np.int64),
        counts=np.zeros(3, np.int64),
        latest=np.full(span if blocks is None else max(span, height), -1),
        scratch=np.empty((3, height), np.uint32),
    )
    rows[0, :height], starts[0] = np.arange(height), 0
    stack.sizes[0] = height * (labels != labels[:1]).any()
    if blocks is not None:
        _split(stack, 0, blocks.astype(np.uint32))
        rows[0], starts[0], stack.sizes[0] = rows[1], starts[1], stack.sizes[1]
    return stack


def no_partitions() -> Partitions:
    """A stack without rows, on which every trial succeeds."""
    nothing = Packed(np.empty((0, 0), np.uint64), np.empty(0, np.int64), np.empty(0, np.int32), 0)
    return partitions_of(np.empty((0, 0), np.uint32), nothing, 0, None)


@kernel
def missed_by(stack: Partitions, chosen: Words, members: Words) -> Conflicts:
    """Some small conflicts that a subset misses; none if it is valid.

    The subset is given as bits and as a list, in which the members that are likely to stay come first.
    """
    depth, left = 0, chosen.copy()
    while depth < stack.counts[DEPTH] and chosen[stack.split_by[depth] >> 6] & bit_of(stack.split_by[depth]):
        left[stack.split_by[depth] >> 6] ^= bit_of(stack.split_by[depth])
        depth += 1
    for index in range(len(members)):
        member = np.int64(members[index])
        if left[member >> 6] & bit_of(member) and stack.sizes[depth]:
            _split(stack, depth, stack.columns[member])
            stack.split_by[depth], depth = member, depth + 1
    stack.counts[DEPTH], stack.counts[TRIALS] = depth, stack.counts[TRIALS] + 1
    size = stack.sizes[depth]
    found = np.zeros((min(size, _LEAST_PAIRS + size // _ROWS_A_PAIR, _MOST_PAIRS), len(chosen)), np.uint64)
    return (
        smallest(found[: _compare_neighbours(stack, depth, found)], np.int64(MOST_MISSED)) if size else found
    )


@kernel
def _split(stack: Partitions, level: int, column: NDArray[np.uint32]) -> None:
    """Make the next level. Blocks are mostly tiny, so the loops have no branch that depends on them."""
    rows, starts, labels, latest = stack.rows[level], stack.starts[level], stack.labels, stack.latest
    heads, tallies, ends = stack.scratch[0], stack.scratch[1], stack.scratch[2]
    size, clock = stack.sizes[level], stack.counts[CLOCK]
    for place in range(size):  # A new block's head is the first place with its code in the old block.
        row = rows[place]
        seen = latest[column[row]] - clock
        head = np.uint32(seen if seen >= starts[place] else place)
        latest[column[row]], heads[place], tallies[place] = clock + head, head, 0
        tallies[head] = tallies[head] + 1 | _MIXED * (labels[row] != labels[rows[head]])
    new_rows, new_starts, total = stack.rows[level + 1], stack.starts[level + 1], 0
    for place in range(size):
        head, tally = heads[place], tallies[place]
        is_kept = tally >= _MIXED
        # From here on a head's entries say where its block begins and ends. Dropped rows go past the end.
        heads[place] = ends[place] = total if is_kept else size
        total += (tally - _MIXED) * is_kept
        to = ends[head]
        new_rows[to], new_starts[to], ends[head] = rows[place], heads[head], to + (to < size)
    stack.sizes[level + 1] = total
    stack.counts[CLOCK] += size


@step
def _compare_neighbours(stack: Partitions, level: int, found: Conflicts) -> int:
    """Fill in the conflicts of opposed neighbours, spread over the level. Every block has such a pair."""
    size, count, place = stack.sizes[level], 0, 1
    while place < size and count < len(found):
        row, other = stack.rows[level, place], stack.rows[level, place - 1]
        if stack.starts[level, place] == place or stack.labels[row] == stack.labels[other]:
            place += 1
            continue
        for plane in range(len(stack.owners)):
            found[count, stack.owners[plane]] |= stack.planes[row, plane] ^ stack.planes[other, plane]
        count, place = count + 1, place + size // len(found)
    return count
