"""Which rows match when a missing cell matches anything, without comparing all pairs.

Two lists of rows, the askers and the others, are split on one column after another. Askers with a value
go on with the others that have it, askers with any value go on with the others that lack one, and
askers without one go on with everybody. Each matching pair therefore ends in exactly one group.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.support.jit import inlined, kernel

Positions = NDArray[np.int32]

_BATCH = 1 << 15  # members, after which groups are handed over
_SLICE = 1 << 21  # rows moved, after which the kernel returns to Python
_FEW = 4  # pairs for each row, up to which comparing them all beats splitting


class Cells(NamedTuple):
    """A table by column. A column without missing cells has `spare` as its missing code."""

    columns: NDArray[np.unsignedinteger[Any]]
    missing: NDArray[np.int64]
    decisions: NDArray[np.int32]
    spare: int  # above every code and every block number


class Groups(NamedTuple):
    """In group g, each of `members[cuts[2g]:cuts[2g+1]]` matches each of `members[cuts[2g+1]:cuts[2g+2]]`."""

    members: Positions
    cuts: NDArray[np.int64]


def matching_groups(
    cells: Cells,
    blocks: Positions,
    order: NDArray[np.int64],
    askers: Positions,
    mixed_only: bool,
    first_only: bool = False,
) -> Iterator[Groups]:
    """Batches of the rows that share a block with askers and match them on the columns of `order`.

    `mixed_only` leaves out groups of one decision. Each batch overwrites the one before.
    """
    size = len(blocks)
    lists = np.concatenate((askers, np.arange(size, dtype=np.int32)))
    stack = np.empty((size + 2 * len(order) + 4, 5), np.int64)
    stack[0] = 0, len(askers), len(askers), len(lists), -1
    slots = np.zeros(cells.spare + 1, np.int32)
    scratch = np.empty((5, size + 3), np.int32)
    batch = 1 if first_only else _BATCH
    members = np.empty(batch + (_FEW + 1) * len(lists), np.int32)
    cuts = np.empty(len(members) + 1, np.int64)
    top = int(len(askers) > 0)
    while top:
        top, end = _split_until_full(
            *cells, blocks, order, mixed_only, lists, stack, top, slots, scratch, batch, members, cuts
        )
        if end:
            yield Groups(members[: cuts[end]], cuts[: end + 1])


@kernel
def _split_until_full(
    columns: Any,
    missing: Any,
    decisions: Any,
    spare: int,
    blocks: Any,
    order: Any,
    mixed_only: bool,
    lists: Any,
    stack: Any,
    top: int,
    slots: Any,
    scratch: Any,
    batch: int,
    members: Any,
    cuts: Any,
) -> tuple[int, int]:
    keys, values, moved = scratch[0], scratch[1], scratch[2]
    used = end = work = cuts[0] = 0
    while top and used < batch and work < _SLICE:
        top -= 1
        a0, a1, b0, b1, depth = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3], stack[top, 4]
        work += a1 - a0 + b1 - b0
        if mixed_only and _one_decision(decisions, lists, a0, a1, b0, b1):
            continue
        if depth == len(order):
            for side in range(2):
                for i in range(b0 if side else a0, b1 if side else a1):
                    members[used] = lists[i]
                    used += 1
                end += 1
                cuts[end] = used
            continue
        if depth >= 0 and (a1 - a0) * (b1 - b0) <= _FEW * (a1 - a0 + b1 - b0):
            for i in range(a0, a1):
                asker, filled = lists[i], used + 1
                for j in range(b0, b1):
                    if not (mixed_only and decisions[lists[j]] == decisions[asker]):
                        members[filled] = lists[j]
                        filled += _match(columns, missing, order, depth, asker, lists[j])
                if filled > used + 1:
                    members[used], cuts[end + 1], cuts[end + 2] = asker, used + 1, filled
                    used, end = filled, end + 2
            continue

        # Sort both lists by key: 0 is missing, 1 a value that no asker has, then the askers' values.
        column = order[depth] if depth >= 0 else 0
        blank = missing[column] if depth >= 0 else spare
        count = 2
        for side in range(2):
            low, high, starts = (b0 if side else a0), (b1 if side else a1), scratch[3 + side]
            for i in range(low, high):
                value = np.int64(columns[column, lists[i]]) if depth >= 0 else np.int64(blocks[lists[i]])
                if not side and value != blank and not slots[value]:
                    slots[value], values[count] = count, value
                    count += 1
                keys[i - low] = 0 if value == blank else max(1, slots[value])
            _sort_by_key(lists, low, high, keys, count, starts, moved)

        # The two tasks that span other tasks' rows go in first, so that they reorder them last.
        a, b = scratch[3], scratch[4]
        top = _push(stack, top, a0, a[1], b0, b1, depth + 1)
        top = _push(stack, top, a[1], a1, b0, b[1], depth + 1)
        for key in range(2, count):
            slots[values[key]] = 0
            top = _push(stack, top, a[key], a[key + 1], b[key], b[key + 1], depth + 1)
    return top, end


@inlined
def _one_decision(decisions: Any, lists: Any, a0: int, a1: int, b0: int, b1: int) -> bool:
    decision = decisions[lists[a0]]
    while b0 < b1 and decisions[lists[b0]] == decision:
        b0 += 1
    while b0 == b1 and a0 < a1 and decisions[lists[a0]] == decision:
        a0 += 1
    return a0 == a1


@inlined
def _match(columns: Any, missing: Any, order: Any, depth: int, first: int, second: int) -> bool:
    while depth < len(order):
        one, other = columns[order[depth], first], columns[order[depth], second]
        if one != other and one != missing[order[depth]] and other != missing[order[depth]]:
            break
        depth += 1
    return depth == len(order)


@inlined
def _sort_by_key(lists: Any, low: int, high: int, keys: Any, count: int, starts: Any, moved: Any) -> None:
    """A counting sort, which leaves each key's first position in `starts`."""
    for key in range(count + 1):
        starts[key] = 0
    for i in range(high - low):
        starts[keys[i]] += 1
        moved[i] = lists[low + i]
    starts[0] += low
    for key in range(count):
        starts[key + 1] += starts[key]
    for i in range(high - low):
        starts[keys[i]] -= 1
        lists[starts[keys[i]]] = moved[i]


@inlined
def _push(stack: Any, top: int, a0: int, a1: int, b0: int, b1: int, depth: int) -> int:
    stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3], stack[top, 4] = a0, a1, b0, b1, depth
    return top + (a0 < a1 and b0 < b1)


@kernel
def note_opponents(members: Any, cuts: Any, decisions: Any, opponents: Any) -> None:
    """For each asker that matches a row of another decision, write one such row into `opponents`."""
    for g in range(0, len(cuts) - 1, 2):
        first = unlike = members[cuts[g + 1]]
        for j in range(cuts[g + 1], cuts[g + 2]):
            if decisions[members[j]] != decisions[first]:
                unlike = members[j]
                break
        for i in range(cuts[g], cuts[g + 1]):
            other = unlike if decisions[members[i]] == decisions[first] else first
            if decisions[other] != decisions[members[i]]:
                opponents[members[i]] = other


@kernel
def add_matches(
    members: Any, cuts: Any, column: Any, blank: int, weights: Any, places: Any, tally: Any, sums: Any
) -> None:
    """Add to `sums[places[asker]]` the weight of its groups' rows that also match it on `column`."""
    for g in range(0, len(cuts) - 1, 2):
        total = 0
        for j in range(cuts[g + 1], cuts[g + 2]):
            tally[column[members[j]]] += weights[members[j]]
            total += weights[members[j]]
        for i in range(cuts[g], cuts[g + 1]):
            value = column[members[i]]
            sums[places[members[i]]] += total if value == blank else tally[value] + tally[blank]
        for j in range(cuts[g + 1], cuts[g + 2]):
            tally[column[members[j]]] = 0
