"""An ensemble of local approximate reducts, judged on the rows that each member has not seen.

A member refines the partition of a sample of the rows until its blocks are pure or small. Each block
takes the best of a few random tests, so the attributes on the way to a block are a reduct for that
block alone. The held-out rows follow the same tests. An attribute is credited with the rise that its
tests bring to their rough membership in their own class, which is zero on average for noise.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.predict.coded import Coded, Counts, Flags, Lines
from reducts.support.jit import inlined, kernel

Reals = NDArray[np.float64]
Rows = NDArray[np.uint32]
State = NDArray[np.uint64]

MOST_ROWS = 20_000  # about as many as `judge` may be given
_BATCHES = 4  # fixed, so that the result does not depend on the number of threads
_ROWS_IN_ALL = 64_000  # members times rows: a small table gets more members
_SEEN_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the held-out rows say of a set of attributes."""

    credit: Reals  # by attribute
    membership: Reals  # rows by classes, averaged over the members that held the row out


def judge(coded: Coded, rng: np.random.Generator, spread: Callable[..., Iterable[Any]] = map) -> Verdict:
    """Grow an ensemble on all attributes of `coded`. `spread` is `map`, or that of a thread pool."""
    width, height = coded.lines.shape
    members = int(np.clip(_ROWS_IN_ALL // height, 16, 200)) // _BATCHES
    tries = max(2, -(-width // 3))
    smallest = 4 if height >= 50 else 2

    def grow(seed: int) -> tuple[Reals, Reals]:
        state = np.array([seed], np.uint64)
        return _grow(coded.lines, coded.ordered, coded.labels, members, tries, smallest, state)

    batches = list(spread(grow, rng.integers(1 << 63, size=_BATCHES)))
    credit = np.mean([credit for credit, _ in batches], axis=0) / members
    # The trace of the prior is for a row that no member held out.
    votes = sum((votes for _, votes in batches), 1e-9 * np.bincount(coded.labels))
    return Verdict(credit, votes / votes.sum(axis=1, keepdims=True))


@kernel
def _grow(
    lines: Lines, ordered: Flags, labels: Rows, members: int, tries: int, smallest: int, state: State
) -> tuple[Reals, Reals]:
    width, height = lines.shape
    classes, seen = 0, max(1, int(height * _SEEN_SHARE))
    rows, attributes, n_log_n = np.empty(height, np.uint32), np.empty(width, np.uint32), np.zeros(height + 1)
    for row in range(height):
        rows[row], classes = row, max(classes, labels[row] + 1)
        n_log_n[row + 1] = (row + 1) * np.log(row + 1)
    for attribute in range(width):
        attributes[attribute] = attribute
    credit, votes = np.zeros(width), np.zeros((height, classes))
    counts = np.zeros((3, classes), np.int64)
    total, passing, trial = counts[0], counts[1], counts[2]

    for _ in range(members):
        for place in range(seen):
            _draw(rows, place, state)
        blocks = [(0, seen, seen, height)]  # where a block's seen rows and its held-out rows lie in `rows`
        while blocks:
            begin, end, held_begin, held_end = blocks.pop()
            if held_begin == held_end:
                continue
            size = end - begin
            _tally(lines[0], 0, 1 << 32, labels, rows, begin, end, total)
            mixed = size >= smallest and total[labels[rows[begin]]] < size

            winner, low, span, passed, best = -1, 0, 0, 0, -np.inf
            for attempt in range(2 * width if mixed else 0):
                if attempt >= tries and winner >= 0:
                    break
                attribute = _draw(attributes, attempt % width, state)
                line = lines[attribute]
                start, length = _random_test(line, ordered[attribute], rows, begin, end, state)
                count = _tally(line, start, length, labels, rows, begin, end, trial) if length else size
                if count == size:
                    continue
                purity = -n_log_n[count] - n_log_n[size - count]
                for label in range(classes):
                    purity += n_log_n[trial[label]] + n_log_n[total[label] - trial[label]]
                if purity > best:
                    winner, low, span, passed, best = attribute, start, length, count, purity
                    passing, trial = trial, passing

            if winner < 0:
                for place in range(held_begin, held_end):
                    for label in range(classes):
                        votes[rows[place], label] += total[label] / size
                continue
            middle = _split(lines[winner], low, span, rows, begin, end)
            held_middle = _split(lines[winner], low, span, rows, held_begin, held_end)
            rise = 0.0
            for place in range(held_begin, held_end):
                label = labels[rows[place]]
                if place < held_middle:
                    rise += passing[label] / passed - total[label] / size
                else:
                    rise += (total[label] - passing[label]) / (size - passed) - total[label] / size
            credit[winner] += rise / (height - seen)
            blocks.append((begin, middle, held_begin, held_middle))
            blocks.append((middle, end, held_middle, held_end))
    return credit, votes


@inlined
def _below(limit: int, state: State) -> int:
    """A random number from the high half of Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((state[0] >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def _draw(items: Rows, place: int, state: State) -> int:
    """One step of a shuffle: move a random one of the later items to `place`."""
    other = place + _below(len(items) - place, state)
    items[place], items[other] = items[other], items[place]
    return np.int64(items[place])  # type: ignore[return-value]


@inlined
def _random_test(line: Rows, ordered: bool, rows: Rows, begin: int, end: int, state: State) -> Any:
    """The first code and the number of codes that pass: one row's category, or all below a point between
    two rows. No code passes if an ordered attribute is constant in the block."""
    one = np.int64(line[rows[begin + _below(end - begin, state)]])
    if not ordered:
        return one, 1
    other = np.int64(line[rows[begin + _below(end - begin, state)]])
    while other == one and begin < end:
        other, begin = np.int64(line[rows[begin]]), begin + 1
    return 0, 0 if other == one else min(one, other) + 1 + _below(abs(one - other), state)


@inlined
def _tally(
    line: Rows, low: int, span: int, labels: Rows, rows: Rows, begin: int, end: int, by: Counts
) -> int:
    """Count the rows that pass a test, by class and in all."""
    count = 0
    if len(by) <= 4:  # Sixteen bits a class, in a register: enough for MOST_ROWS.
        packed = 0
        for place in range(begin, end):
            row = rows[np.uint64(place)]
            packed += int(np.uint64(line[row] - low) < np.uint64(span)) << (16 * labels[row])
        for label in range(len(by)):
            by[label] = (packed >> (16 * label)) & 0xFFFF
            count += by[label]
        return count
    for label in range(len(by)):
        by[label] = 0
    for place in range(begin, end):
        row = rows[np.uint64(place)]
        passes = int(np.uint64(line[row] - low) < np.uint64(span))
        by[labels[row]] += passes
        count += passes
    return count


@inlined
def _split(line: Rows, low: int, span: int, rows: Rows, begin: int, end: int) -> int:
    """Move the rows that pass a test to the front, and return where the others start."""
    middle = begin
    for place in range(begin, end):
        row = rows[np.uint64(place)]
        rows[np.uint64(place)], rows[np.uint64(middle)] = rows[np.uint64(middle)], row
        middle += int(np.uint64(line[row] - low) < np.uint64(span))
    return middle
