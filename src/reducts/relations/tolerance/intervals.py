"""Cells as intervals of codes, so that one test serves equality, tolerances and wildcards.

Codes follow the order of the values. A cell reaches from its own code up to that of the largest value
within its tolerance, and a wildcard spans all codes. Two cells are alike when their intervals meet.
Floating point enters only here, once for each distinct value.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import lowest_bit
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ALL
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Codes, Integers, Matrix, Positions, Words

type Ends = Matrix[np.uint16 | np.uint32]  # of intervals of codes
type Reach = NDArray[np.int32]  # by code, the highest code that is alike

_EPSILON = float(np.finfo(np.float64).eps)
_AMOUNT_ROUNDING = 1e-12  # relative error allowed for in a tolerance, which may itself be computed
_MOST_ROUNDING = 1e-3  # Rounding widens a tolerance by at most this share, however large the values.

_BUCKETS = 64  # for a column, at most
_WORK_PER_SLICE = 1 << 25  # words read, after which the kernel returns to Python
_WORK_PER_PAIR = 64


@dataclass(frozen=True)
class Likeness:
    """Which different codes tell nothing apart. By default none."""

    reaches: Mapping[int, Reach] = field(default_factory=dict)  # by attribute
    wildcards: Sequence[int | None] = ()  # for each attribute, the code that matches any
    outcome: Reach | None = None


class Intervals(NamedTuple):
    """Rows in order of outcome. Two rows are opposed when their outcomes' intervals do not meet."""

    low: Ends  # rows by attributes
    high: Ends
    outcome_low: Positions
    outcome_high: Positions
    top: int  # the high end of a wildcard, above every code


def intervals_of(codes: Codes, outcomes: Positions, likeness: Likeness) -> Intervals:
    """The intervals of rows whose outcomes ascend."""
    highest = max([int(codes.max()), *(len(reach) for reach in likeness.reaches.values())])
    low: Ends = codes.astype(np.uint16 if highest < np.iinfo(np.uint16).max else np.uint32)
    top, high = int(np.iinfo(low.dtype).max), low
    if likeness.reaches or likeness.wildcards:
        high = low.copy()
    for attribute, reach in likeness.reaches.items():
        high[:, attribute] = reach.take(codes[:, attribute])
    if likeness.wildcards:
        gaps = codes == np.array([-1 if code is None else code for code in likeness.wildcards])
        low[gaps], high[gaps] = 0, top
    outcome_high = outcomes if likeness.outcome is None else likeness.outcome[outcomes]
    return Intervals(low, high, outcomes, outcome_high, top)


@inlined
def _is_within(lower: float, upper: float, amount: float, share: float) -> bool:
    """A difference of exactly the tolerance is within it, however 0.4 − 0.1 is rounded."""
    magnitude = max(abs(lower), abs(upper))
    allowed = amount + share * magnitude
    rounding = min(2 * _EPSILON * magnitude + _AMOUNT_ROUNDING * allowed, _MOST_ROUNDING * allowed)
    return magnitude < np.inf and upper - lower <= allowed + rounding


@kernel
def reach_of(values: NDArray[np.float64], amount: float, share: float) -> Reach:
    """For each of the sorted values, the highest code within `amount` plus `share` of the larger magnitude.

    A NaN comes last, and is alike to no other value.
    With a share below 1 the reach never falls as the value rises, so one pass finds it.
    """
    reach, upper = np.empty(len(values), np.int32), 0
    for code in range(len(values)):
        upper = max(upper, code)
        while upper + 1 < len(values) and _is_within(values[code], values[upper + 1], amount, share):
            upper += 1
        reach[code] = upper
    return reach


@step
def differs(low: Codes, high: Codes, one: int, other: int, attribute: int) -> bool:
    a, b, column = np.uint64(one), np.uint64(other), np.uint64(attribute)
    return (low[a, column] > high[b, column]) | (low[b, column] > high[a, column])


@kernel
def differences(cells: Intervals, pairs: Matrix[np.int32]) -> Conflicts:
    """For each line of two rows, the attributes that tell them apart."""
    low, high, width = cells.low, cells.high, cells.low.shape[1]
    found = np.empty((len(pairs), (width + 63) // 64), np.uint64)
    for index in range(len(pairs)):
        one, other = pairs[index, 0], pairs[index, 1]
        for word in range(found.shape[1]):
            bits = np.uint64(0)
            for bit in range(min(64, width - 64 * word)):
                bits |= np.uint64(differs(low, high, one, other, 64 * word + bit)) << np.uint64(bit)
            found[index, word] = bits
    return found


class Closeness(NamedTuple):
    """Two rows are close when fewer than `distance` items tell them apart. An item is a column or a group."""

    columns: Integers  # of the items, one item after another
    items: Integers  # for each of `columns`, its item
    distance: int
    elsewhere: Integers  # if there are any, one of these columns must tell the pair apart


class Tile(NamedTuple):
    """A few thousand rows, tabulated so that a query is compared with all of them at once.

    For each column, the rows are held as bit sets by where their intervals begin and end, so two look-ups
    give the rows that may be alike to a cell. Near codes share a bucket, which can only let too many rows
    through. So the tables never miss a close pair, and each pair that they suggest is then verified.
    """

    rows: Positions  # ascending
    scales: Matrix[np.int64]  # by tabulated column: lowest and highest code, shift to a bucket, first line
    begun: Matrix[np.uint64]  # line by line, the rows whose intervals begin in this bucket or before
    unended: Matrix[np.uint64]  # and those whose intervals end in this bucket or after
    anchors: Words  # the rows that must be told from every opposed row


@step
def _line(scales: Integers, place: int, code: int) -> np.uint64:
    """The line of the tables for a code. It never falls as the code rises."""
    lowest, highest = scales[place, 0], scales[place, 1]
    return np.uint64(
        scales[place, 3] + (min(max(np.int64(code), lowest), highest) - lowest >> scales[place, 2])
    )


@inlined
def _scales(cells: Intervals, columns: Integers, rows: Positions) -> Integers:
    """Buckets over the codes that the rows hold, and one code more on each side. A last line ends them."""
    low, high, top = cells.low, cells.high, cells.top
    scales = np.zeros((len(columns) + 1, 4), np.int64)
    for place in range(len(columns)):
        column, lowest, highest, shift = np.uint64(columns[place]), top, 0, 0
        for row in rows:
            end: Any = np.int64(high[np.uint32(row), column])
            begin: Any = np.int64(low[np.uint32(row), column])
            lowest = min(lowest, top if end == top else begin)
            highest = max(highest, 0 if end == top else end)
        lowest, highest = min(lowest, highest) - 1, highest + 1
        while highest - lowest >> shift >= _BUCKETS:
            shift += 1
        scales[place, 0], scales[place, 1], scales[place, 2] = lowest, highest, shift
        scales[place + 1, 3] = scales[place, 3] + (highest - lowest >> shift) + 1
    return scales


@kernel
def tabulate(
    cells: Intervals, columns: Integers, rows: Positions, is_anchor: NDArray[np.bool_]
) -> tuple[Integers, Words, Words, Words]:
    """The fields of a `Tile` after its rows."""
    low, high, words = cells.low, cells.high, (len(rows) + 63) // 64
    scales, anchors = _scales(cells, columns, rows), np.zeros(words, np.uint64)
    begun, unended = np.zeros((scales[-1, 3], words), np.uint64), np.zeros((scales[-1, 3], words), np.uint64)
    for position in range(len(rows)):
        row, home = np.uint32(rows[position]), np.uint64(position >> 6)
        bit = np.uint64(1) << np.uint64(position & 63)
        anchors[home] |= bit * np.uint64(is_anchor[row])
        for place in range(len(columns)):
            begun[_line(scales, place, low[row, np.uint64(columns[place])]), home] |= bit
            unended[_line(scales, place, high[row, np.uint64(columns[place])]), home] |= bit
    for place in range(len(columns)):
        first, last = scales[place, 3], scales[place + 1, 3] - 1
        for offset in range(last - first):
            for word in range(words):
                begun[np.uint64(first + offset + 1), word] |= begun[np.uint64(first + offset), word]
                unended[np.uint64(last - offset - 1), word] |= unended[np.uint64(last - offset), word]
    return scales, begun, unended, anchors


@inlined
def _bits_below(position: int, word: int) -> np.uint64:
    """The part of a word that stands for positions below the given one."""
    count = position - 64 * word
    return ALL if count >= 64 else (np.uint64(1) << np.uint64(max(count, 0))) - np.uint64(1)


@step
def _narrow(
    low: Codes, high: Codes, query: int, close: Closeness, tile: Tile, first: int, within: Words
) -> int:
    """Leave in `within[d]` the rows that at most d items surely tell from the query, from word `first` on.

    The last line of `within` is scratch. Returns the columns read, negated once no row is close.
    """
    columns, items, scales, begun, unended = close.columns, close.items, tile.scales, tile.begun, tile.unended
    start, end, scratch = np.uint64(first), np.uint64(within.shape[1]), np.uint64(close.distance)
    tabulated = len(scales) - 1
    for place in range(tabulated):
        upper = _line(scales, place, high[np.uint32(query), np.uint64(columns[place])])
        lower = _line(scales, place, low[np.uint32(query), np.uint64(columns[place])])
        left = np.uint64(0)
        if close.distance == 1:
            for word in range(start, end):
                within[0, word] &= begun[upper, word] & unended[lower, word]
                left |= within[0, word]
        else:
            opens_item = ALL if place == 0 or items[place - 1] != items[place] else np.uint64(0)
            for word in range(start, end):
                alike = begun[upper, word] & unended[lower, word]
                within[scratch, word] = (within[scratch, word] | opens_item) & alike
            if place + 1 < tabulated and items[place + 1] == items[place]:
                continue
            for level in range(close.distance - 1, 0, -1):
                this, fewer = np.uint64(level), np.uint64(level - 1)
                for word in range(start, end):
                    within[this, word] = within[this, word] & within[scratch, word] | within[fewer, word]
                    left |= within[this, word]
            for word in range(start, end):
                within[0, word] &= within[scratch, word]
        if not left:
            return -1 - place
    return tabulated


@step
def _is_close(low: Codes, high: Codes, close: Closeness, one: int, other: int) -> bool:
    count, counted = 0, -1
    for place in range(len(close.columns)):
        if differs(low, high, one, other, close.columns[place]) and close.items[place] != counted:
            count, counted = count + 1, close.items[place]
            if count == close.distance:
                return False
    for column in close.elsewhere:
        if differs(low, high, one, other, column):
            return True
    return len(close.elsewhere) == 0


@kernel
def compare(
    cells: Intervals,
    close: Closeness,
    tile: Tile,
    queries: Positions,
    is_anchor: NDArray[np.bool_],
    both_ways: bool,
    most_each: int,
    pairs: Matrix[np.int32],
) -> tuple[int, int]:
    """Write into `pairs` each query with up to `most_each` close, opposed rows, if either is an anchor.

    Rows and queries ascend by outcome, so the opposed rows are those before `below` and from `above` on.
    Unless `both_ways`, only the latter count. Returns how many queries are done, and the number of pairs.
    """
    low, high, rows, words = cells.low, cells.high, tile.rows, len(tile.anchors)
    within = np.zeros((close.distance + 1, words), np.uint64)
    opposed = np.zeros(words, np.uint64)
    below = above = count = work = 0
    for done in range(len(queries)):
        if work > _WORK_PER_SLICE or count + most_each > len(pairs):
            return done, count
        query, before = queries[done], below + above
        while above < len(rows) and cells.outcome_low[rows[above]] <= cells.outcome_high[query]:
            above += 1
        while both_ways and below < len(rows) and cells.outcome_high[rows[below]] < cells.outcome_low[query]:
            below += 1
        if not below and above == len(rows):
            continue
        for word in range(words if not done or below + above != before else 0):
            opposed[word] = _bits_below(below, word) | _bits_below(len(rows), word) & ~_bits_below(
                above, word
            )

        first, any_row = 0 if below else above >> 6, ALL * np.uint64(is_anchor[query])
        for level in range(close.distance):
            for word in range(np.uint64(first), np.uint64(words)):
                within[level, word] = opposed[word] & (tile.anchors[word] | any_row)
        read = _narrow(low, high, query, close, tile, first, within)
        work += abs(read) * (8 + words - first) * close.distance
        if read < 0:
            continue

        # Each query starts at another row, so that a few pairs for each make a fair sample.
        start, turn, full = first + done * 40503 % (words - first), done * 37 & 63, count + most_each
        for offset in range(words - first):
            word = start + offset if start + offset < words else start + offset - (words - first)
            bits = within[close.distance - 1, word]
            bits = bits >> np.uint64(turn) | bits << np.uint64(-turn & 63)
            while bits and count < full:
                other = rows[64 * word + (lowest_bit(bits) + turn & 63)]
                bits &= bits - np.uint64(1)
                pairs[count, 0], pairs[count, 1] = query, other
                count += _is_close(low, high, close, query, other)
                work += _WORK_PER_PAIR
            if count == full:
                break
    return len(queries), count
