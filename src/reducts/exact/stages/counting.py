"""The counting bound, for many classes: k attributes of v values split a block into at most v**k parts.

So a block with more classes than that cannot be decided by k more picks. Conflicts, which see only two
rows at a time, cannot tell. The tree here works on the rows, and tests that for 64 attributes at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.exact.branch import ALLOWED, CHOSEN, Explored, Nodes
from reducts.exact.stages.stage import Task, Tree
from reducts.exact.state import Report, State
from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ONE, bit_of, to_bits, to_flags
from reducts.relations.equality.greedy import split
from reducts.support.arrays import CodeMatrix, Codes, Cube, Integers, Positions, Words

UNTRIED = 2  # A node's third set: the attributes left to branch on. It is empty until the node is expanded.
_MOST_WORDS = 1 << 23  # of `SortedRows.holds`
_PAIRS_TRIED = 24  # pairs of rows compared to find a short conflict to branch on


class SortedRows(NamedTuple):
    """Distinct rows in order of label."""

    codes: CodeMatrix
    labels: Positions
    holds: Cube[np.uint64]  # words by values by rows: the attributes on which the row has the value
    costs: Integers
    least_costs: Integers  # by a number of picks, the least that they cost
    most_parts: Integers  # by a number of picks, the most parts that they split a block into


class Counting(Tree):
    """Takes part only where rows are compared by equality, and classes outnumber each attribute's values."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._table: SortedRows | None = None
        self._categories = state.rows.categories()
        if self._categories:
            codes, labels = self._categories
            self._values = codes.max(axis=0).astype(np.int64) + 1
            size = len(labels) * int(self._values.max()) * state.pool.shape[1]
            if len(np.unique(labels)) <= self._values.max() or size > _MOST_WORDS:
                self._categories = None

    def entry_effort(self) -> int | None:
        return 2 * self._categories[0].size if self._categories else None

    def root(self) -> Nodes:
        state = self.state
        return to_bits(np.array([[state.fixed, state.undecided, np.zeros_like(state.fixed)]]))

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        if self._table is None:
            assert self._categories
            self._table = new_table(*self._categories, self.state.costs, self.state.undecided)
        return super().tasks(slots, effort, quota)

    def descend(self, nodes: Nodes, effort: int, quota: int) -> Report:
        explored = Explored(*explore(self._table, nodes, self.limit, effort, quota))
        report = Report(model.CALL + explored.effort, explored.visited, nodes=explored.nodes)
        if explored.found:
            self.state.check(to_flags(explored.nodes[-1, CHOSEN], len(self.state.costs)), report)
        return report


def new_table(codes: Codes, labels: Positions, costs: Integers, undecided: NDArray[np.bool_]) -> SortedRows:
    order = labels.argsort(kind="stable")
    codes, values = codes[order], codes.max(axis=0).astype(np.int64) + 1
    codes.flags.writeable = False  # `split` is compiled for read-only codes.
    holds = np.stack([to_bits(codes == value).T for value in range(values.max())], axis=1)
    most_values = -np.sort(-values[undecided])
    with np.errstate(over="ignore"):
        most_parts = np.append(1, most_values).cumprod(dtype=np.float64).clip(max=len(labels))
    least_costs = np.append(0, np.sort(costs[undecided])).cumsum()
    return SortedRows(
        codes, labels[order], np.ascontiguousarray(holds), costs, least_costs, most_parts.astype(np.int64)
    )


@kernel
def explore(
    table: SortedRows, nodes: Nodes, limit: int, effort: int, visits: int
) -> tuple[Nodes, bool, int, int]:
    """Search as `branch.explore` does, with its invariant, for a subset that leaves no block mixed."""
    words = nodes.shape[2]
    stack = np.zeros((len(nodes) + _most_picks(table, limit) + 2, 3, words), np.uint64)
    for node in range(len(nodes)):
        for part in range(3):
            for word in range(words):
                stack[node, part, word] = nodes[node, part, word]
    top, work, visited = len(nodes) - 1, 0, 0
    while top >= 0 and work < effort and visited < visits:
        top = _branch(stack, top)
        rows, ends, budget, spent = _mixed_blocks(table, stack[top, CHOSEN], limit)
        visited, work = visited + 1, work + spent + 10 * words
        if budget >= 0 and not len(rows):
            return stack[: top + 1], True, work, visited
        picks = _most_picks(table, budget)
        if picks:
            work += _disallow_crowding(table, rows, ends, table.most_parts[picks - 1], stack[top, ALLOWED])
        if not picks or not _plan_branches(table, rows, ends, stack[top, ALLOWED], stack[top, UNTRIED]):
            top -= 1
    return stack[: top + 1], False, work, visited


@step
def _most_picks(table: SortedRows, budget: int) -> int:
    picks = 0
    while picks + 1 < len(table.least_costs) and table.least_costs[picks + 1] <= budget:
        picks += 1
    return picks


@step
def _branch(stack: Nodes, top: int) -> int:
    """If the top node is expanded, put its next child on top; the last child replaces it. Returns the top."""
    pick, untried, words = 0, 0, stack.shape[2]
    for word in range(words):
        listed = stack[top, UNTRIED, word]
        if listed:
            pick, untried = 64 * word + lowest_bit(listed), untried + count_bits(listed)
    if not untried:
        return top
    stack[top, UNTRIED, pick >> 6] ^= bit_of(pick)
    stack[top, ALLOWED, pick >> 6] ^= bit_of(pick)  # No set is reached twice.
    child = top + (untried > 1)
    for word in range(words):
        stack[child, CHOSEN, word] = stack[top, CHOSEN, word]
        stack[child, ALLOWED, word] = stack[top, ALLOWED, word]
        stack[child, UNTRIED, word] = 0
    stack[child, CHOSEN, pick >> 6] |= bit_of(pick)
    return child


@inlined
def _mixed_blocks(table: SortedRows, chosen: Words, limit: int) -> tuple[Positions, Positions, int, int]:
    """The rows and ends of the blocks that the chosen attributes leave mixed, the budget, and the effort."""
    everything, ends = np.empty(len(table.labels), np.int32), np.empty(1, np.int32)
    for row in range(len(everything)):
        everything[row] = row
    rows, ends[0], budget, work = everything, len(everything), limit, 0
    for word in range(len(chosen)):
        listed = chosen[word]
        while listed:
            attribute = 64 * word + lowest_bit(listed)
            listed, budget = listed & listed - ONE, budget - table.costs[attribute]
            work += model.SPLIT + model.SPLIT_PER_ROW * len(rows)
            rows, ends = split(
                table.codes, everything, table.labels, attribute, table.holds.shape[1], rows, ends
            )
    return rows, ends, budget, work


@inlined
def _disallow_crowding(table: SortedRows, rows: Positions, ends: Positions, room: int, allowed: Words) -> int:
    """Disallow each attribute that would leave a part with more than `room` classes. Returns the effort.

    The other picks could not split that part, in whatever order they were made.
    """
    counter, digits, begin, work = np.empty(32, np.uint64), 1, 0, 0
    while 1 << digits <= room:
        digits += 1
    for end in ends:
        if end - begin > room:
            for word in range(len(allowed)):
                value = 0
                while allowed[word] and value < table.holds.shape[1]:
                    holds = table.holds[word, value]
                    allowed[word] &= ~_crowded(holds, table.labels, rows, begin, end, room, counter, digits)
                    value, work = value + 1, work + model.LOOP_START + (end - begin) * (3 + digits)
        begin = end
    return work


@step
def _crowded(
    holds: Words,
    labels: Positions,
    rows: Positions,
    begin: int,
    end: int,
    room: int,
    counter: Words,
    digits: int,
) -> np.uint64:
    """Of 64 attributes, those on which more than `room` classes of a block have one value.

    Each attribute has a binary counter, with one digit in each word of `counter`. It starts so high that
    it overflows at the class that is one too many.
    """
    start, overflowed, present = (1 << digits) - 1 - room, np.uint64(0), np.uint64(0)
    for digit in range(digits):
        counter[digit] = np.uint64(-(start >> digit & 1))
    for position in range(begin, end):
        row = np.uint32(rows[np.uint64(position)])
        present |= holds[row]
        if position + 1 == end or labels[np.uint32(rows[np.uint64(position + 1)])] != labels[row]:
            for digit in range(digits):
                counter[digit], present = counter[digit] ^ present, counter[digit] & present
            overflowed, present = overflowed | present, np.uint64(0)
    return overflowed


@step
def _differing(table: SortedRows, word: int, row: int, other: int) -> np.uint64:
    agreeing = np.uint64(0)
    for value in range(table.holds.shape[1]):
        agreeing |= table.holds[word, value, row] & table.holds[word, value, other]
    return ~agreeing


@step
def _plan_branches(
    table: SortedRows, rows: Positions, ends: Positions, allowed: Words, untried: Words
) -> bool:
    """Branch on the shortest of a few open conflicts. Returns whether it has an allowed member."""
    row, other, least, begin = 0, 0, len(table.costs) + 1, 0
    for block in range(len(ends)):
        # A mixed block is in order of label, so its first and last rows differ in that.
        first, last, size = rows[begin], rows[ends[block] - 1], 0
        for word in range(len(allowed)):
            if allowed[word]:
                size += count_bits(allowed[word] & _differing(table, word, first, last))
        if size < least:
            row, other, least = first, last, size
        if not least or block == _PAIRS_TRIED:
            break
        begin = ends[block]
    for word in range(len(allowed) if least else 0):
        untried[word] = allowed[word] & _differing(table, word, row, other)
    return least > 0
