"""The parts that one question makes of a set of rows, and a lower bound on the cost of each."""

from typing import Any

import numpy as np

from reducts.kernels.jit import step
from reducts.plans.memo import GAP, Cases, find, record

# Of the rows with one value. `run` is the weight so far of the latest label, since rows come in that order.
TALLY = record("rows size first hash label labels entry place", "weight owed run disorder floor")


@step
def splits(cases: Cases, work: Any, frame: Any, item: int) -> bool:
    """Whether the frame's rows have two values of the item."""
    met = GAP
    for place in range(frame.begin, frame.end):
        value = cases.codes[item, work.cells[np.uint64(place)].row]
        if met == GAP:
            met = value
        elif value != met and value != GAP:
            return True
    return False


@step
def survey(cases: Cases, work: Any, depth: int, item: int, with_disorder: bool) -> float:
    """Tally the frame's rows by their values, which `work.values` then lists.

    Returns a lower bound on the total of any plan that asks this item first.
    """
    frame, price, with_disorder = work.frames[depth], cases.prices[item], with_disorder or cases.has_gaps
    cheapest = frame.second_price if price == frame.least_price else frame.least_price
    for index in range(work.state.values):
        work.tallies[work.values[index]].rows = 0
    if cases.has_gaps:
        count = _tally_with_gaps(cases, work, frame, item)
    else:
        count, codes, forced = 0, cases.codes[item], cases.forced[item]
        for place in range(frame.begin, frame.end):
            cell = work.cells[np.uint64(place)]
            tally = work.tallies[codes[cell.row]]
            if not tally.rows:
                work.values[count], count = codes[cell.row], count + 1
                _begin(tally, cell.row)
            tally.hash += np.int64(cases.salts[cell.row])
            owed = max(cell.owed - price * forced[cell.row], cheapest)
            _count(tally, cell.label, cell.weight, owed, with_disorder)
    work.state.values = count
    work.state.effort += frame.end - frame.begin + 8 * count

    total = price * frame.weight
    for index in range(count):
        tally = work.tallies[work.values[index]]
        tally.floor, tally.entry = 0.0, -1
        if tally.labels > 1:
            if with_disorder:
                tally.disorder += _spread(tally.weight) - _spread(tally.run)
            tally.size = work.values[index] if cases.has_gaps else tally.rows
            tally.floor = _floor(cases, tally, cheapest, frame.branches)
            tally.entry = find(cases, work, depth, item, tally)
            if tally.entry >= 0:
                tally.floor = max(tally.floor, work.entries[tally.entry].lower)
            total += tally.floor
    return total


@step
def _begin(tally: Any, first: int) -> None:
    tally.first, tally.hash, tally.label, tally.labels = first, 0, -1, 0
    tally.weight = tally.owed = tally.run = tally.disorder = 0.0


@step
def _count(tally: Any, label: int, weight: float, owed: float, with_disorder: bool) -> None:
    if with_disorder:
        if label != tally.label:
            tally.disorder -= _spread(tally.run)
            tally.run = 0.0
        tally.run += weight
    tally.labels += label != tally.label
    tally.label = label
    tally.rows += 1
    tally.weight += weight
    tally.owed += weight * owed


@step
def _tally_with_gaps(cases: Cases, work: Any, frame: Any, item: int) -> int:
    """A row with a gap counts under every value, with an even share of its weight."""
    count = 0
    for place in range(frame.begin, frame.end):
        value = cases.codes[item, work.cells[place].row]
        if value != GAP and not work.tallies[value].rows:
            work.values[count], count = value, count + 1
            tally = work.tallies[value]
            _begin(tally, frame.entry)
            tally.rows = 1
            tally.hash = ((frame.entry * len(cases.prices) + item) * 8191 + value) * 0x5851F42D4C957F2D
    for index in range(count):
        work.tallies[work.values[index]].rows = 0
    for place in range(frame.begin, frame.end):
        cell = work.cells[place]
        value = cases.codes[item, cell.row]
        shares = count if value == GAP else 1
        for index in range(shares):
            tally = work.tallies[work.values[index] if value == GAP else value]
            _count(tally, cell.label, cell.weight / shares, cell.owed, True)
        work.state.effort += 3 * shares
    return count


@step
def _spread(weight: float) -> float:
    return weight * np.log(weight) if weight > 0 else 0.0


@step
def _floor(cases: Cases, tally: Any, cheapest: float, branches: int) -> float:
    """A lower bound for rows of several labels, where no question has more than so many branches.

    Each row pays for its forced items, or else for the cheapest. And each label needs a leaf of its own.
    With gaps, `owed` is the weight of the rows that some other label can never be told from. If there are
    none, the entropy of the labels bounds the number of questions.
    """
    if cases.has_gaps:
        if tally.owed:
            return cheapest * max(0.0, tally.weight - tally.owed)
        return cheapest * max(tally.weight, tally.disorder / np.log(branches))
    further = _further_questions(tally.labels, branches) if tally.labels > branches else 0
    return max(tally.owed, cheapest * (tally.weight + cases.lightest * further))


@step
def _further_questions(leaves: int, branches: int) -> int:
    """The least sum of the depths of so many leaves, without the first question."""
    depth, full = 0, branches
    while full * branches <= leaves:
        depth, full = depth + 1, full * branches
    extra = leaves - full
    return leaves * depth + extra + (extra + branches - 2) // (branches - 1)
