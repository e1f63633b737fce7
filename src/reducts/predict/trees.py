"""The kernel of the ensemble: growing its trees, and sending their out-of-bag rows down them.

The outcome of a row is a vector with one entry filled: the row's target, at the row's slot. A number, or
one of two classes, needs one entry, and more classes need one each. A test is as good as the variance of
that vector which it explains. A block is the rows at one node of a tree.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import kernel, step
from reducts.predict.sample import Lines
from reducts.support.arrays import Flags, Integers, Matrix, Reals

type Rows = NDArray[np.uint32]
type State = NDArray[np.uint64]
type Targets = tuple[Rows, Reals, Reals]  # by row: its slot, its weight, and its target times its weight

_SMALLEST_BLOCK = 4  # that is still split
_SHARPENED_BLOCK = 32  # rows, from which the winning test moves to its best threshold
_BINS = 64
_SHRINKAGE = 4.0  # A block of this many rows passes on half of the difference between it and its parts.


@kernel
def grow(
    lines: Lines,
    known: Integers,
    attributes: Rows,
    targets: Targets,
    seen: Matrix[np.bool_],
    tries: int,
    state: State,
    importance: Reals,
    votes: Matrix[np.float64],
) -> None:
    """Grow a tree for each line of `seen`, and add to `importance` by attribute and to `votes` by row.

    `known` is an ordered attribute's number of values, and 0 for categories. In `rows`, each waiting block
    owns one run of seen rows and one of held-out rows; `estimates` has its prediction, by place in the stack.
    """
    height, places = votes.shape
    rows = np.empty(height, np.uint32)
    stack, estimates = np.empty((height + 1, 4), np.int64), np.empty((height + 1, places))
    sums = np.empty((4, places + 1))  # Each line has the sum for each slot, and then the sum of the weights.
    bins = np.empty((_BINS, places + 1))
    total, passing, failing, trial = sums[0], sums[1], sums[2], sums[3]

    for tree in range(len(seen)):
        seen_end = _seen_first(seen[tree], rows)
        _tally(lines[0], 0, 1 << 32, targets, rows, 0, seen_end, total)
        for place in range(places):
            estimates[0, place] = total[place] / total[places]
        _push(stack, 0, 0, seen_end, seen_end, height)
        waiting = 1
        while waiting:
            waiting -= 1
            top = waiting
            begin, end, held_begin, held_end = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
            if held_begin == held_end:
                continue

            winner, low, span, best = -1, 0, 0, -np.inf
            if end - begin >= _SMALLEST_BLOCK and _is_mixed(targets, rows, begin, end):
                _tally(lines[0], 0, 1 << 32, targets, rows, begin, end, total)
                for attempt in range(max(tries, 2 * len(attributes))):
                    if attempt >= tries and winner >= 0:
                        break
                    attribute = _draw(attributes, attempt % len(attributes), state)
                    line = lines[attribute]
                    start, length = _random_test(line, known[attribute], rows, begin, end, state)
                    if length:
                        _tally(line, start, length, targets, rows, begin, end, trial)
                        explained = _explained(trial, total)
                        if explained > best:
                            winner, low, span, best = attribute, start, length, explained
                            passing, trial = trial, passing
            if winner < 0:
                for at in range(held_begin, held_end):
                    for place in range(places):
                        votes[rows[at], place] += estimates[top, place]
                continue

            if end - begin >= _SHARPENED_BLOCK and known[winner] > 2:
                low, span = _sharpened(
                    lines[winner], known[winner], low, span, targets, rows, begin, end, total, bins, trial
                )
                _tally(lines[winner], low, span, targets, rows, begin, end, passing)
            middle = _split(lines[winner], low, span, rows, begin, end)
            held_middle = _split(lines[winner], low, span, rows, held_begin, held_end)
            trust = (end - begin) / (end - begin + _SHRINKAGE)
            for place in range(places):  # `total` becomes the block's mean, and each part its shift from it.
                mean = total[place] / total[places]
                failing[place] = (total[place] - passing[place]) / (total[places] - passing[places]) - mean
                passing[place] = passing[place] / passing[places] - mean
                total[place] = mean
                estimates[top + 1, place] = estimates[top, place] + trust * failing[place]
                estimates[top, place] += trust * passing[place]
            importance[winner] += trust * _agreement(passing, total, targets, rows, held_begin, held_middle)
            importance[winner] += trust * _agreement(failing, total, targets, rows, held_middle, held_end)
            _push(stack, top, begin, middle, held_begin, held_middle)
            _push(stack, top + 1, middle, end, held_middle, held_end)
            waiting += 2


@step
def _push(stack: Integers, top: int, begin: int, end: int, held_begin: int, held_end: int) -> None:
    stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3] = begin, end, held_begin, held_end


@step
def _seen_first(seen: Flags, rows: Rows) -> int:
    """Put the seen rows before the others, and return how many they are."""
    front, back = 0, len(rows) - 1
    for row in range(len(rows)):
        rows[front] = rows[back] = row
        front, back = front + int(seen[row]), back - int(not seen[row])
    return front


@step
def _below(limit: int, state: State) -> int:
    """A random number from the high half of Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((state[0] >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@step
def _draw(items: Rows, place: int, state: State) -> int:
    """One step of a shuffle: move a random one of the later items to `place`."""
    other = place + _below(len(items) - place, state)
    items[place], items[other] = items[other], items[place]
    return np.int64(items[place])  # type: ignore[return-value]


@step
def _is_mixed(targets: Targets, rows: Rows, begin: int, end: int) -> bool:
    slots, weights, amounts = targets
    first = rows[begin]
    for at in range(begin + 1, end):
        row = rows[at]
        if slots[row] != slots[first]:
            return True
        if abs(amounts[row] / weights[row] - amounts[first] / weights[first]) > 1e-9:
            return True
    return False


@step
def _random_test(line: Rows, known: int, rows: Rows, begin: int, end: int, state: State) -> Any:
    """A random test, as the first code that passes and the number of codes that do.

    They are one row's category, or the codes on one side of a point between two rows' values. Missing cells
    fail either way. No code passes if the block has but one value.
    """
    one = np.int64(line[rows[begin + _below(end - begin, state)]])
    other = np.int64(line[rows[begin + _below(end - begin, state)]])
    while other == one and begin < end:
        other, begin = np.int64(line[rows[begin]]), begin + 1
    if other == one:
        return 0, 0
    if not known:
        return one, 1
    draw = _below(2 * abs(one - other), state)
    point = min(one, other) + 1 + (draw >> 1)
    above = draw & int(max(one, other) < known)
    return above * point, point + above * (known - 2 * point)


@step
def _tally(
    line: Rows, low: int, span: int, targets: Targets, rows: Rows, begin: int, end: int, sums: Reals
) -> None:
    """Sum the weighted targets of the rows that pass a test, and their weights."""
    slots, weights, amounts = targets
    weight = amount = 0.0
    if len(sums) == 2:  # One place fits in a register.
        for at in range(begin, end):
            row = rows[np.uint64(at)]
            passes = np.float64(np.uint64(line[row] - low) < np.uint64(span))
            weight += passes * weights[row]
            amount += passes * amounts[row]
        sums[0] = amount
    else:
        for place in range(len(sums)):
            sums[place] = 0
        for at in range(begin, end):
            row = rows[np.uint64(at)]
            passes = np.float64(np.uint64(line[row] - low) < np.uint64(span))
            weight += passes * weights[row]
            sums[slots[row]] += passes * amounts[row]
    sums[len(sums) - 1] = weight


@step
def _sharpened(
    line: Rows,
    known: int,
    low: int,
    span: int,
    targets: Targets,
    rows: Rows,
    begin: int,
    end: int,
    total: Reals,
    bins: Reals,
    part: Reals,
) -> Any:
    """The best test on the same side of a threshold, among the edges of a histogram of the block.

    Random thresholds alone would blur a sharp limit, such as that of a lab test.
    """
    slots, weights, amounts = targets
    least, most, places = known, 0, len(total) - 1
    for at in range(begin, end):
        code: Any = np.int64(line[rows[np.uint64(at)]])
        least, most = min(least, code), max(most, code * int(code < known))
    shift = 0
    while (most - least) >> shift >= _BINS:
        shift += 1
    count = ((most - least) >> shift) + 1
    for place in range(places + 1):
        part[place] = 0
        for each in range(count):
            bins[each, place] = 0
    for at in range(begin, end):
        row = rows[np.uint64(at)]
        if line[row] < known:
            holder = (np.int64(line[row]) - least) >> shift
            bins[holder, slots[row]] += amounts[row]
            bins[holder, places] += weights[row]

    above, best = low > 0, -np.inf
    if not above and low + span > most:  # The test separates the missing cells, and has no threshold.
        return low, span
    for taken in range(count - 1):
        each = count - 1 - taken if above else taken
        for place in range(places + 1):
            part[place] += bins[each, place]
        explained = _explained(part, total)
        if explained > best:
            best, edge = explained, least + ((each + int(not above)) << shift)
            low, span = (edge, known - edge) if above else (0, edge)
    return low, span


@step
def _explained(part: Reals, total: Reals) -> float:
    """The sum of squares between a part of a block and the rest, but for a constant of the block."""
    places = len(total) - 1
    inside = outside = 0.0
    for place in range(places):
        inside += part[place] ** 2
        outside += (total[place] - part[place]) ** 2
    rest = total[places] - part[places]
    return inside / part[places] + outside / rest if rest > 0 else -np.inf


@step
def _agreement(shift: Reals, mean: Reals, targets: Targets, rows: Rows, begin: int, end: int) -> float:
    """How far held-out rows depart from their block's mean in the direction in which their part does."""
    slots, weights, amounts = targets
    expected = 0.0
    for place in range(len(shift) - 1):
        expected += shift[place] * mean[place]
    agreement = 0.0
    for at in range(begin, end):
        row = rows[np.uint64(at)]
        agreement += shift[slots[row]] * amounts[row] - expected * weights[row]
    return agreement


@step
def _split(line: Rows, low: int, span: int, rows: Rows, begin: int, end: int) -> int:
    """Move the rows that pass a test to the front, and return where the others start."""
    middle = begin
    for at in range(begin, end):
        row = rows[np.uint64(at)]
        rows[np.uint64(at)], rows[np.uint64(middle)] = rows[np.uint64(middle)], row
        middle += int(np.uint64(line[row] - low) < np.uint64(span))
    return middle
