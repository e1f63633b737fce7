"""The kernel that searches for plans: depth first over sets of rows, with a memo of their bounds.

The total of a set is the price of its first question times its weight, plus the totals of the parts. One loop
makes every pass, and the passes differ in which first questions they try:

- `GREEDY`: the one that removes most entropy for its price. `FIXED` prefers the items of the fixed set.
- `LOOKAHEAD`: each one with greedy plans below it, and then the best of them with this pass below it.
- `EXACT`: each one that its bound allows, the best known first. A set of more than the `largest`
  number of rows is `NARROW`: it tries only so many as the `width`, the others by their greedy merit.
- `TRACE`: the best known one, to write the plan down.
"""

from collections import namedtuple
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import kernel, step
from reducts.plans.memo import CELL, ENTRY, GAP, Cases, add, record
from reducts.plans.splits import TALLY, splits, survey
from reducts.relations.bits import bit_of
from reducts.support.arrays import Matrix, Words

GREEDY, FIXED, LOOKAHEAD, NARROW, EXACT, TRACE = range(1, 7)
DONE, PAUSED, FULL = range(3)

STATE = record("depth entries nodes values effort evaluations largest width")
# A set that is being searched. `item` is the question on trial, whose parts from `part` on are yet to come.
# `total` has the results of the earlier parts, and the floors of the others.
FRAME = record(
    "begin end entry node level part_level item option options part parts_end cells_end branches",
    "weight limit total lowest least_price second_price",
)
PART = record("begin rows size first hash entry node", "weight floor")
OPTION = record("item", "rank")
NODE = record(
    "parent value label item"
)  # of the traced plan. A leaf has the item -1, mixed rows the label -1

type Bytes = NDArray[np.uint8]


class Storage(NamedTuple):
    """The search's memory. Records travel as bytes, since a signature cannot name their types."""

    state: Bytes
    frames: Bytes  # by depth; the first only holds the root as its part
    options: Bytes  # for each depth, the items that split the frame's rows
    parts: Bytes
    cells: Bytes
    tallies: Bytes  # by value
    entries: Bytes
    nodes: Bytes
    values: NDArray[np.uint32]
    slots: Words
    asked: Matrix[np.uint64]  # by depth, the items on the path
    constant: Matrix[np.uint64]  # by depth, the items that do not split the rows
    entry_asked: Matrix[np.uint64]


_Work = cast(Any, namedtuple("_Work", Storage._fields))  # the same, as records


@kernel
def advance(cases: Cases, storage: Storage, most_effort: int, most_evaluations: int) -> int:
    """Go on with a pass until it is done, a count is reached, or the storage is full.

    At every step an entry's `lower` is at most the least total of its rows. If its `upper` is finite, so is
    that of each mixed part of its `choice`, and following the choices gives a plan that costs no more.
    """
    work = _Work(
        storage.state.view(STATE)[0],
        storage.frames.view(FRAME),
        storage.options.view(OPTION),
        storage.parts.view(PART),
        storage.cells.view(CELL),
        storage.tallies.view(TALLY),
        storage.entries.view(ENTRY),
        storage.nodes.view(NODE),
        storage.values,
        storage.slots,
        storage.asked,
        storage.constant,
        storage.entry_asked,
    )
    return _run(cases, work, most_effort, most_evaluations)


@step
def _run(cases: Cases, work: Any, most_effort: int, most_evaluations: int) -> int:
    state = work.state
    while state.effort < most_effort and state.evaluations < most_evaluations:
        frame = work.frames[state.depth]
        cutoff = _cutoff(work, frame)
        if frame.part < frame.parts_end and frame.total < cutoff:
            part = work.parts[frame.part]
            if part.entry >= 0 and _is_finished(work.entries[part.entry], frame.part_level):
                _take_result(work, frame, cutoff)
            elif part.entry < 0 and 2 * state.entries >= len(work.slots):
                return PAUSED
            elif part.entry < 0 and state.entries == len(work.entries):
                return FULL
            else:
                state.depth += 1
                _open(cases, work, state.depth, part, part.floor + cutoff - frame.total)
        elif not state.depth:
            return DONE
        elif frame.item >= 0:
            _close_option(cases, work, frame, cutoff)
        elif not _has_room(cases, work, frame):
            return FULL
        elif _choose_option(cases, work, state.depth, cutoff):
            _lay_out(cases, work, state.depth)
        else:
            _close(work, frame, cutoff)
            state.depth -= 1
            parent = work.frames[state.depth]
            _take_result(work, parent, _cutoff(work, parent))
    return PAUSED


@step
def _cutoff(work: Any, frame: Any) -> float:
    """The total from which an option is of no use."""
    return np.inf if frame.level == TRACE else min(frame.limit, work.entries[frame.entry].upper)


@step
def _is_greedy(frame: Any) -> bool:
    return frame.level <= FIXED or frame.level == NARROW


@step
def _is_finished(entry: Any, level: int) -> bool:
    return level != TRACE and (entry.lower >= entry.upper or entry.level >= level)


@step
def _has_room(cases: Cases, work: Any, frame: Any) -> bool:
    cells = (frame.end - frame.begin) * (frame.branches if cases.has_gaps else 1)
    return (
        work.frames[work.state.depth - 1].cells_end + cells <= len(work.cells)
        and work.frames[work.state.depth - 1].parts_end + frame.branches < len(work.parts)
        and work.state.nodes + frame.branches <= len(work.nodes)
    )


@step
def _open(cases: Cases, work: Any, depth: int, part: Any, limit: float) -> None:
    """Begin the frame of a part, and rank its options."""
    frame, parent = work.frames[depth], work.frames[depth - 1]
    frame.begin, frame.end, frame.weight, frame.node = (
        part.begin,
        part.begin + part.rows,
        part.weight,
        part.node,
    )
    frame.level, frame.branches = parent.part_level, parent.branches
    frame.part_level = GREEDY if frame.level == LOOKAHEAD else frame.level
    if frame.level == EXACT and part.rows > work.state.largest:
        frame.level = NARROW
    frame.limit, frame.lowest = limit if frame.level == EXACT else np.inf, np.inf
    frame.item, frame.option, frame.part, frame.parts_end = -1, 0, 0, 0
    for word in range(work.asked.shape[1]):
        work.asked[depth, word] = work.asked[depth - 1, word]
        work.constant[depth, word] = work.constant[depth - 1, word]
    if parent.item >= 0:
        work.asked[depth, parent.item >> 6] |= bit_of(parent.item)
    if part.entry < 0:
        part.entry = add(work, depth, part)
    frame.entry = part.entry
    if frame.level != TRACE:
        work.state.evaluations += 1
        _list_options(cases, work, depth)
        _rank_options(cases, work, depth)


@step
def _list_options(cases: Cases, work: Any, depth: int) -> None:
    """Those of the parent's items that split the rows, and their two lowest prices."""
    frame, parent, width = work.frames[depth], work.frames[depth - 1], len(cases.prices)
    frame.options, frame.least_price, frame.second_price = 0, np.inf, np.inf
    for index in range(parent.options):
        item = work.options[(depth - 1) * width + index].item
        if item != parent.item and splits(cases, work, frame, item):
            work.options[depth * width + frame.options].item = item
            frame.options += 1
            frame.second_price = min(frame.second_price, max(frame.least_price, cases.prices[item]))
            frame.least_price = min(frame.least_price, cases.prices[item])
        else:
            work.constant[depth, item >> 6] |= bit_of(item)
            work.state.effort += (frame.end - frame.begin) // 4
    if frame.options < 2:
        frame.second_price = 0.0


@step
def _rank_options(cases: Cases, work: Any, depth: int) -> None:
    """A rank is the option's lower bound or, in a greedy pass, its loss of merit."""
    frame = work.frames[depth]
    entry, is_greedy, lowest, branches = work.entries[frame.entry], _is_greedy(frame), np.inf, 2
    if not frame.options:  # Only rows with gaps can differ in their labels and in nothing else.
        entry.lower = entry.upper = 0.0
        return
    before = _disorder(work, frame) if is_greedy else 0.0
    for index in range(frame.options):
        option = work.options[depth * len(cases.prices) + index]
        price = cases.prices[option.item]
        option.rank = total = survey(cases, work, depth, option.item, is_greedy)
        lowest, branches = min(lowest, total), max(branches, work.state.values)
        _raise_by_parts(cases, entry, total - price * frame.weight)
        if entry.lower >= _cutoff(work, frame):
            return
        if is_greedy:
            gain = before
            for value in range(work.state.values):
                gain -= work.tallies[work.values[value]].disorder
            # Where nothing gains, as in a parity, the small addend lets the cheapest win.
            option.rank = -(np.float32(max(gain / frame.weight, 0.0)) + 1e-9) / max(price, 1e-9)
            if frame.level == FIXED and not cases.fixed[option.item]:
                option.rank = -1 / option.rank
    entry.lower, frame.branches = max(entry.lower, lowest), branches


@step
def _disorder(work: Any, frame: Any) -> float:
    """The entropy of the labels, times the weight of the rows."""
    disorder, run = frame.weight * np.log(frame.weight), 0.0
    for place in range(frame.begin, frame.end):
        run += work.cells[place].weight
        if place + 1 == frame.end or work.cells[place + 1].label != work.cells[place].label:
            disorder, run = disorder - run * np.log(run), 0.0
    return disorder


@step
def _raise_by_parts(cases: Cases, entry: Any, parts_total: float) -> None:
    """A plan for the whole serves each part, so the parts together cost no more than the whole."""
    if not cases.has_gaps:
        entry.lower = max(entry.lower, parts_total)


@step
def _choose_option(cases: Cases, work: Any, depth: int, cutoff: float) -> bool:
    """Set the frame's next `item`, if there is one to try."""
    frame = work.frames[depth]
    entry, first = work.entries[frame.entry], depth * len(cases.prices)
    if frame.level == TRACE:
        if not frame.option:
            frame.item = work.nodes[frame.node].item = entry.choice
        frame.option = 1
        return frame.item >= 0
    if entry.lower >= cutoff or frame.part_level == LOOKAHEAD:
        return False
    if _is_greedy(frame) and frame.option == (work.state.width if frame.level == NARROW else 1):
        return False
    if frame.option < frame.options:
        following = best = work.options[first + frame.option]
        leading = entry.choice if frame.level >= NARROW and not frame.option else -1
        for index in range(frame.option, frame.options):
            option = work.options[first + index]
            if option.item == leading:
                best = option
                break
            if option.rank < best.rank or (option.rank == best.rank and option.item < best.item):
                best = option
        if _is_greedy(frame) or best.item == leading or best.rank < cutoff:
            frame.item, frame.option = best.item, frame.option + 1
            best.item, best.rank, following.item = following.item, following.rank, frame.item
            return True
        frame.lowest = min(frame.lowest, best.rank)
    if frame.level == LOOKAHEAD:
        frame.item, frame.part_level = entry.choice, LOOKAHEAD
    return frame.item >= 0


@step
def _lay_out(cases: Cases, work: Any, depth: int) -> None:
    """Put the mixed parts of the frame's item on the stacks."""
    frame, parent, state = work.frames[depth], work.frames[depth - 1], work.state
    frame.total = survey(cases, work, depth, frame.item, False)
    frame.part, frame.parts_end, frame.cells_end = parent.parts_end, parent.parts_end, parent.cells_end
    if frame.level == TRACE:
        frame.total = 0.0
    elif frame.total >= _cutoff(work, frame):
        return
    # A pass that tries one option needs the frame's rows no more, so the parts take their place.
    in_place = not cases.has_gaps and (frame.level <= FIXED or frame.level == TRACE)
    shift = parent.cells_end - frame.begin if in_place else 0
    for index in range(state.values):
        tally = work.tallies[work.values[index]]
        if tally.labels > 1:
            part = work.parts[frame.parts_end]
            part.begin, part.rows, part.node = frame.cells_end - shift, tally.rows, state.nodes
            part.size, part.first, part.hash, part.entry = tally.size, tally.first, tally.hash, tally.entry
            part.weight, part.floor, tally.place = tally.weight, tally.floor, frame.cells_end
            frame.parts_end, frame.cells_end = frame.parts_end + 1, frame.cells_end + tally.rows
        if frame.level == TRACE:
            node = work.nodes[state.nodes]
            node.parent, node.value, node.item = frame.node, work.values[index], -1
            node.label = -1 if tally.labels > 1 else tally.label
            state.nodes += 1
    _deal_cells(cases, work, frame)
    if in_place:
        for place in range(parent.cells_end, frame.cells_end):
            work.cells[place - shift] = work.cells[place]
        frame.cells_end = parent.cells_end
    _smallest_first(work, frame)


@step
def _deal_cells(cases: Cases, work: Any, frame: Any) -> None:
    for place in range(frame.begin, frame.end):
        cell = work.cells[np.uint64(place)]
        value = cases.codes[frame.item, cell.row]
        shares = work.state.values if value == GAP else 1
        for index in range(shares):
            tally = work.tallies[work.values[index] if value == GAP else value]
            if tally.labels > 1:
                copy = work.cells[np.uint64(tally.place)]
                copy.row, copy.label, copy.weight = cell.row, cell.label, cell.weight / shares
                copy.owed = cell.owed - cases.prices[frame.item] * cases.forced[frame.item, cell.row]
                tally.place += 1


@step
def _smallest_first(work: Any, frame: Any) -> None:
    """Small parts are solved soonest, and each result leaves the large ones less room."""
    if frame.level == EXACT:
        for index in range(frame.part + 1, frame.parts_end):
            if work.parts[index].rows < work.parts[frame.part].rows:
                work.parts[frame.parts_end] = work.parts[index]
                work.parts[index] = work.parts[frame.part]
                work.parts[frame.part] = work.parts[frame.parts_end]


@step
def _take_result(work: Any, frame: Any, cutoff: float) -> None:
    """Put the result of the frame's current part in place of its floor."""
    part = work.parts[frame.part]
    entry = work.entries[part.entry]
    frame.total += (entry.lower if frame.level == EXACT else entry.upper) - part.floor
    if frame.level == EXACT and entry.lower < entry.upper:  # It ran into its limit, whatever rounding says.
        frame.total = max(frame.total, cutoff)
    frame.part += 1
    _smallest_first(work, frame)


@step
def _close_option(cases: Cases, work: Any, frame: Any, cutoff: float) -> None:
    entry = work.entries[frame.entry]
    if frame.level != TRACE and frame.total < cutoff:
        entry.upper, entry.choice = frame.total, frame.item
    if frame.level == EXACT:
        frame.lowest = min(frame.lowest, frame.total)
        _raise_by_parts(cases, entry, frame.total - cases.prices[frame.item] * frame.weight)
    frame.item, frame.part = -1, frame.parts_end


@step
def _close(work: Any, frame: Any, cutoff: float) -> None:
    """After an exact search, the rows are solved or their bound has reached the frame's limit."""
    entry = work.entries[frame.entry]
    if frame.level == EXACT and entry.lower < cutoff:
        entry.lower = frame.lowest
    elif frame.level < NARROW:
        entry.level = frame.level
    entry.lower = min(entry.lower, entry.upper)
