"""The sizes of tolerance classes in an incomplete table, for entropies, without comparing all pairs.

A missing cell matches any value, and a row's tolerance class holds the rows that match it.

Two lists of rows, the queries and the others, are split on one column after another. Queries with a value
go on with the others that have it, queries with any value go on with the others that lack one, and
queries without one go on with everybody. Each matching pair therefore ends in exactly one group.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import kernel, step
from reducts.relations.relation import Attributes, Subset
from reducts.relations.tolerance.tolerant import IncompleteRows, alike_on
from reducts.support.arrays import Cube, Integers, Matrix, Positions

type Sizes = NDArray[np.int64]  # candidates by rows

_CELLS_PER_SLICE = 1 << 21
_PROBES = 16  # queries by which the size of a class is estimated
_PAIRS_PER_MEMBER = 4  # Counting four pairs takes as long as counting one member of a group.

_BATCH = 1 << 15  # members, after which groups are handed over
_SLICE = 1 << 21  # rows moved, after which the kernel returns to Python
_MISSING, _UNQUERIED, _FIRST_VALUE = 0, 1, 2  # keys: no value, one that no query has, the queries' values


class WildcardRows(IncompleteRows):
    """Incomplete rows that also count their tolerance classes."""

    @property
    def indices(self) -> Positions:
        return self.neighbours.indices

    @property
    def weights(self) -> Integers:
        return self.neighbours.weights

    @property
    def no_candidate(self) -> Attributes:
        """The candidates to pass for the classes of a subset as it is."""
        return np.array([self.width])

    @cached_property
    def _cells(self) -> ColumnCodes:
        """With two more columns: a constant one, which stands for no candidate, and the decision."""
        low, high, decisions, _, top = self.neighbours.cells
        missing = max(self.size, int(low.max()) + 1, int(decisions[-1]) + 1)
        columns = np.zeros((self.width + 2, self.size), np.uint32)
        columns[: self.width], columns[-1] = np.where(high == top, np.uint32(missing), low).T, decisions
        return ColumnCodes(columns, missing)

    @cached_property
    def _missing_shares(self) -> NDArray[np.float64]:
        return (self._cells.columns[: self.width] == self._cells.missing).mean(axis=1)

    def undecided(self, subset: Subset, queries: Positions) -> Positions:
        """Those of the ascending merged rows `queries` whose tolerance class holds more than one decision."""
        return queries[self.neighbours.opposed_closely(alike_on(subset), queries)[queries]]

    def class_sizes(
        self, subset: Subset, queries: Positions, candidates: Attributes
    ) -> Iterator[tuple[Sizes, Sizes]]:
        """The sizes of the queries' tolerance classes, and of the parts that share their decision.

        Each line is for the subset with one candidate added; the lines come a few at a time.
        """
        count = self._count_by_pairs if self._has_small_classes(subset, queries) else self._count_by_groups
        places = np.empty(self.size, np.int32)
        places[queries] = self.indices[: len(queries)]
        step = 1 + _CELLS_PER_SLICE // (len(queries) + 1)
        for begin in range(0, len(candidates), step):
            some = candidates[begin : begin + step]
            sizes = np.zeros((2, len(some), len(queries)), np.int64)
            count(subset, queries, some, places, sizes)
            yield sizes[0], sizes[1]

    def _has_small_classes(self, subset: Subset, queries: Positions) -> bool:
        """Groups cost nothing for each pair, but each incomplete column nearly doubles their members."""
        shares = self._missing_shares[subset]
        if not shares.any():
            return False
        probes = queries[:: 1 + len(queries) // _PROBES].copy()
        pairs = sum(map(len, self.neighbours.neighbourhoods(alike_on(subset), probes)))
        doublings = np.log2(2 - shares[shares > 0]).sum()
        return bool(np.log2((1 + pairs) / (1 + len(probes)) / _PAIRS_PER_MEMBER) < doublings)

    def _count_by_pairs(
        self, subset: Subset, queries: Positions, candidates: Attributes, places: Positions, sizes: Sizes
    ) -> None:
        sizes += self.weights[queries]  # A row matches itself.
        for pairs in self.neighbours.neighbourhoods(alike_on(subset), queries):
            add_pairs(self._cells, pairs, candidates, self.weights, places, sizes)

    def _count_by_groups(
        self, subset: Subset, queries: Positions, candidates: Attributes, places: Positions, sizes: Sizes
    ) -> None:
        """Hashing settles the complete columns at once; the others follow, the fullest first."""
        cells, shares = self._cells, self._missing_shares
        blocks = self.equal.blocks(subset & (shares == 0))[self.neighbours.first]
        order = shares.argsort(kind="stable")
        order, tally = order[(subset & (shares > 0))[order]], np.zeros(cells.missing + 1, np.int64)
        for lines, columns in zip(sizes, (order, np.append(self.width + 1, order)), strict=True):
            for groups in matching_groups(cells, blocks, columns, queries):
                for candidate, sums in zip(candidates.tolist(), lines, strict=True):
                    add_matches(groups, cells, candidate, self.weights, places, tally, sums)


class ColumnCodes(NamedTuple):
    """A table by column, of which the last is the decision."""

    columns: Matrix[np.uint32]
    missing: int  # the code of a missing cell, above every other code and every block number


class Groups(NamedTuple):
    """In group g, each of `members[cuts[2g]:cuts[2g+1]]` matches each of `members[cuts[2g+1]:cuts[2g+2]]`."""

    members: Positions
    cuts: Integers


class _Splitting(NamedTuple):
    """The state of the splitting, which lasts from one batch to the next."""

    lists: Positions  # the queries, then the others
    tasks: Matrix[np.int64]  # a stack of: a range of queries, a range of others, the columns matched so far
    key_of: Positions  # by value; 0 between tasks
    value_of: Positions  # by key
    keys: Positions  # of the rows being sorted
    moved: Positions
    starts: Matrix[np.int32]  # for queries and for others, where each key's rows begin


def matching_groups(
    cells: ColumnCodes, blocks: Positions, order: Integers, queries: Positions
) -> Iterator[Groups]:
    """Batches of the rows that share a block with queries and match them on the columns of `order`.

    Each batch overwrites the one before.
    """
    size = len(blocks)
    columns = np.concatenate((blocks[None].astype(np.uint32), cells.columns[order]))
    lists = np.concatenate((queries, np.arange(size, dtype=np.int32)))
    tasks = np.empty((size + 2 * len(columns) + 4, 5), np.int64)
    tasks[0] = 0, len(queries), len(queries), len(lists), 0
    scratch, key_of = np.empty((5, size + 3), np.int32), np.zeros(cells.missing + 1, np.int32)
    state = _Splitting(lists, tasks, key_of, scratch[0], scratch[1], scratch[2], scratch[3:])
    room = Groups(np.empty(_BATCH + len(lists), np.int32), np.zeros(_BATCH + 3, np.int64))
    top = int(len(queries) > 0)
    while top:
        top, end = _split_until_full(ColumnCodes(columns, cells.missing), state, top, _BATCH, room)
        if end:
            yield Groups(room.members, room.cuts[: end + 1])


@kernel
def _split_until_full(
    cells: ColumnCodes, state: _Splitting, top: int, batch: int, room: Groups
) -> tuple[int, int]:
    """Work off tasks until a batch is full. Returns the height of the stack and the last cut written.

    Each matching pair not yet handed over lies in exactly one task. Sorting a task's ranges disturbs no
    other: a task lower in the stack either shares no row with it or spans the whole of its range.
    """
    end = work = 0
    while top and room.cuts[end] < batch and work < _SLICE:
        top -= 1
        task = state.tasks[top]  # Unpacking an array would put this file's path into the machine code.
        query_begin, query_end, begin, other_end, depth = task[0], task[1], task[2], task[3], task[4]
        work += query_end - query_begin + other_end - begin
        if depth == len(cells.columns):
            _hand_over(state.lists, query_begin, query_end, room, end)
            _hand_over(state.lists, begin, other_end, room, end + 1)
            end += 2
            continue
        count = _number_values(cells, depth, state, query_begin, query_end)
        _sort_by_key(cells, depth, state, query_begin, query_end, count, 0)
        _sort_by_key(cells, depth, state, begin, other_end, count, 1)
        queries, others = state.starts[0], state.starts[1]
        top = _push(state.tasks, top, query_begin, queries[_UNQUERIED], begin, other_end, depth + 1)
        top = _push(state.tasks, top, queries[_UNQUERIED], query_end, begin, others[_UNQUERIED], depth + 1)
        for key in range(_FIRST_VALUE, count):
            state.key_of[state.value_of[key]] = 0
            top = _push(
                state.tasks, top, queries[key], queries[key + 1], others[key], others[key + 1], depth + 1
            )
    return top, end


@step
def _hand_over(lists: Positions, begin: int, end: int, room: Groups, cut: int) -> None:
    for position in range(begin, end):
        room.members[room.cuts[cut] + position - begin] = lists[position]
    room.cuts[cut + 1] = room.cuts[cut] + end - begin


@step
def _number_values(cells: ColumnCodes, column: int, state: _Splitting, begin: int, end: int) -> int:
    """Give each value of these queries a key. Returns the number of keys."""
    count = _FIRST_VALUE
    for position in range(begin, end):
        value = cells.columns[column, state.lists[position]]
        if value != cells.missing and not state.key_of[value]:
            state.key_of[value], state.value_of[count] = count, value
            count += 1
    return count


@step
def _sort_by_key(
    cells: ColumnCodes, column: int, state: _Splitting, begin: int, end: int, count: int, side: int
) -> None:
    """A counting sort, which leaves each key's first position in `starts[side]`."""
    lists, keys, moved, starts = state.lists, state.keys, state.moved, state.starts
    for key in range(count + 1):
        starts[side, key] = 0
    for index in range(end - begin):
        moved[index] = lists[begin + index]
        value = cells.columns[column, moved[index]]
        keys[index] = _MISSING if value == cells.missing else max(_UNQUERIED, state.key_of[value])
        starts[side, keys[index]] += 1
    starts[side, 0] += begin
    for key in range(count):
        starts[side, key + 1] += starts[side, key]
    for index in range(end - begin):
        starts[side, keys[index]] -= 1
        lists[starts[side, keys[index]]] = moved[index]


@step
def _push(
    tasks: Integers, top: int, query_begin: int, query_end: int, begin: int, end: int, depth: int
) -> int:
    """Add a task, unless either of its ranges is empty."""
    tasks[top, 0], tasks[top, 1] = query_begin, query_end
    tasks[top, 2], tasks[top, 3], tasks[top, 4] = begin, end, depth
    return top + (query_begin < query_end and begin < end)


@kernel
def add_matches(
    groups: Groups,
    cells: ColumnCodes,
    candidate: int,
    weights: Integers,
    places: Positions,
    tally: Integers,
    sums: Integers,
) -> None:
    """Add to `sums[places[query]]` the weight of its groups' rows that also match it on the candidate."""
    (members, cuts), column = groups, cells.columns[candidate]
    for cut in range(0, len(cuts) - 1, 2):
        total = 0
        for position in range(cuts[cut + 1], cuts[cut + 2]):
            tally[column[members[position]]] += weights[members[position]]
            total += weights[members[position]]
        for position in range(cuts[cut], cuts[cut + 1]):
            value = column[members[position]]
            matching = total if value == cells.missing else tally[value] + tally[cells.missing]
            sums[places[members[position]]] += matching
        for position in range(cuts[cut + 1], cuts[cut + 2]):
            tally[column[members[position]]] = 0


@kernel
def add_pairs(
    cells: ColumnCodes,
    pairs: Matrix[np.int32],
    candidates: Integers,
    weights: Integers,
    places: Positions,
    sizes: Cube[np.int64],
) -> None:
    """The same for pairs and all candidates: in `sizes[0]`, and in `sizes[1]` if the decisions agree."""
    columns, missing, decision = cells.columns, cells.missing, len(cells.columns) - 1
    for line in range(len(candidates)):
        candidate, total, alike = np.uint64(candidates[line]), 0, 0
        for index in range(len(pairs)):
            query, other = np.uint32(pairs[index, 0]), np.uint32(pairs[index, 1])
            one, two = columns[candidate, query], columns[candidate, other]
            weight = weights[other] * ((one == two) | (one == missing) | (two == missing))
            total += weight
            alike += weight * (columns[decision, query] == columns[decision, other])
            if index + 1 == len(pairs) or pairs[index + 1, 0] != query:
                sizes[0, line, places[query]] += total
                sizes[1, line, places[query]] += alike
                total = alike = 0
