"""What the search knows of each set of rows that it has met: two bounds, and the best first question.

A set is stored as its first row, its size and the items asked on one way to it. It then holds exactly the
rows that agree with the first on those items. A hash only finds candidates, which `_is_same` confirms.
"""

from typing import Any, NamedTuple

import numpy as np

from reducts.kernels.intrinsics import lowest_bit
from reducts.kernels.jit import kernel, step
from reducts.relations.bits import ONE, bit_of
from reducts.support.arrays import Flags, Matrix, Reals, Words

GAP = np.uint32(0xFFFFFFFF)  # the code of a cell that follows every branch
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)


def record(whole: str, real: str = "") -> np.dtype[Any]:
    """The type of a record with these integer and floating fields."""
    return np.dtype([(name, np.int64) for name in whole.split()] + [(name, float) for name in real.split()])


# `choice` begins a plan whose total is at most `upper`. `level` is the deepest pass that has finished it.
ENTRY = np.dtype(
    [("lower", "f8"), ("upper", "f8"), ("first", "u4"), ("size", "u4"), ("choice", "i4"), ("level", "i4")]
)
# A row within a set. It has yet to pay `owed`, for the items that alone tell it from another label.
CELL = np.dtype([("row", "u4"), ("label", "u4"), ("weight", "f8"), ("owed", "f8")])


class Cases(NamedTuple):
    """Distinct rows in the order of their labels, and the items that can be asked about them."""

    codes: Matrix[np.uint32]  # items by rows
    forced: Matrix[np.bool_]  # items by rows: whether the item alone tells the row from another label
    prices: Reals
    fixed: Flags  # the items of a set that decides every row
    salts: Words  # by row; the hash of a set is their sum
    lightest: float  # the least weight of a row
    has_gaps: bool


@step
def find(cases: Cases, work: Any, depth: int, item: int, tally: Any) -> int:
    """The entry of the part that one value of an item makes of a frame's rows, or -1."""
    mark, last = np.uint64(tally.hash) >> _HALF, np.uint64(len(work.slots) - 1)
    slot = mark & last
    while work.slots[slot]:
        if work.slots[slot] >> _HALF == mark:
            entry = np.int64(work.slots[slot] & _LOW_HALF)
            if _is_same(cases, work, depth, item, tally, entry):
                return int(entry)
        slot = (slot + ONE) & last
    return -1


@step
def _is_same(cases: Cases, work: Any, depth: int, item: int, tally: Any, entry: int) -> bool:
    """Sets of one size and first row are equal if the part is constant on all that the entry was asked."""
    if work.entries[entry].first != tally.first or work.entries[entry].size != tally.size:
        return False
    if cases.has_gaps:  # Weights then depend on the path, so `first` numbers the parent and `size` the value.
        return work.entry_asked[entry, item >> 6] & bit_of(item) != 0
    frame, codes = work.frames[depth], cases.codes
    for word in range(work.asked.shape[1]):
        doubtful = work.entry_asked[entry, word] & ~work.constant[depth, word]
        while doubtful:
            other = 64 * word + lowest_bit(doubtful)
            doubtful &= doubtful - ONE
            value, wanted = codes[item, tally.first], codes[other, tally.first]
            for place in range(frame.begin, frame.end if other != item else 0):
                row = work.cells[np.uint64(place)].row
                if (codes[item, row] == value) & (codes[other, row] != wanted):
                    return False
    return True


@step
def add(work: Any, depth: int, part: Any) -> int:
    """A new entry for a part, whose frame is at this depth."""
    number = work.state.entries
    work.state.entries += 1
    entry = work.entries[number]
    entry.lower, entry.upper, entry.choice, entry.level = part.floor, np.inf, -1, 0
    entry.first, entry.size = part.first, part.size
    for word in range(work.asked.shape[1]):
        work.entry_asked[number, word] = work.asked[depth, word]
    _put(work.slots, np.uint64(part.hash) & ~_LOW_HALF | np.uint64(number))
    return number


@step
def _put(slots: Words, content: np.uint64) -> None:
    last = np.uint64(len(slots) - 1)
    slot = content >> _HALF & last
    while slots[slot]:
        slot = (slot + ONE) & last
    slots[slot] = content


@kernel
def move_slots(slots: Words, larger: Words) -> None:
    """A slot holds half of a hash and an entry's number, which is never 0."""
    for content in slots:
        if content:
            _put(larger, content)
