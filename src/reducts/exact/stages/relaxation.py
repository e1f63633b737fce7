"""The linear relaxation of a hitting-set problem, and the bound that it gives in whole numbers.

Give each conflict a multiplier from 0 up, and call the sum over an attribute's conflicts its load. A
hitting set collects every multiplier at least once, so it costs at least their sum, less the amounts by
which loads exceed prices. Floating point only proposes the multipliers. `certify` does the sums in
integers, so no rounding or failure to converge can make a bound untrue.

The proposals come from an augmented Lagrangian method, which adjusts one multiplier at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.exact.branch import ALLOWED, CHOSEN, Nodes
from reducts.kernels.intrinsics import lowest_bit
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ONE, bit_of, sizes_of
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Integers, Reals, Words

LINES, COLUMNS, SHIFT = range(3)  # places in `Relaxation.counters`

_NEARLY_USED = -0.08  # An attribute whose level is above this will respond to a multiplier.
_LONGEST_STEP = 0.2  # of one multiplier, as a share of the least price in its conflict
_PRECISION = 1 << 42  # Prices are scaled up to about this, so that sums of 2**18 of them stay in 64 bits.

_SWEEPS = 3  # passes over the multipliers between two tests of a node's bound
_LEAST_SWEEPS, _MOST_SWEEPS = 9, 45  # such passes at one node
_DIVE = 256  # nodes by which one call may deepen the stack
_JUST_OVER_ONE = 1.02  # Where no fraction is in doubt, a whole attribute is picked before an unused one.
_NO_PICK = -1


class Relaxation(NamedTuple):
    """The part of a problem that is open at one node, and its fractional solution so far."""

    counters: Integers
    costs: Integers
    inverse_costs: Reals
    conflicts: Conflicts
    # the open conflicts, as lists of their allowed attributes
    lines: Integers  # which conflict each is
    starts: Integers
    members: NDArray[np.uint32]
    columns: NDArray[np.uint32]  # the allowed attributes
    # the solution, which is also the start for the next node
    multipliers: Reals  # by conflict
    fractions: Reals  # by attribute: how much of it the relaxation takes
    levels: Reals  # its fraction plus load / price - 1; the part above 0 is its next fraction
    reduced_costs: Integers  # set by `certify`: price less load, shifted left by `counters[SHIFT]`


def new_relaxation(conflicts: Conflicts, costs: Integers, multipliers: Reals, fractions: Reals) -> Relaxation:
    """Prices must be positive. The starting solution is copied."""
    return Relaxation(
        counters=np.zeros(3, np.int64),
        costs=costs,
        inverse_costs=1 / costs,
        conflicts=conflicts,
        lines=np.empty(len(conflicts), np.int64),
        starts=np.zeros(len(conflicts) + 1, np.int64),
        members=np.empty(sizes_of(conflicts).sum(), np.uint32),
        columns=np.empty(len(costs), np.uint32),
        multipliers=multipliers.copy(),
        fractions=fractions.copy(),
        levels=np.empty(len(costs)),
        reduced_costs=np.zeros(len(costs), np.int64),
    )


@kernel
def restrict(relaxed: Relaxation, chosen: Words, allowed: Words) -> int:
    """Keep the conflicts that no chosen attribute hits, over the allowed ones. Returns the least size."""
    conflicts, words, count, least = relaxed.conflicts, len(chosen), 0, len(relaxed.costs)
    for word in range(words):
        listed = allowed[word]
        while listed:
            attribute = 64 * word + lowest_bit(listed)
            relaxed.columns[count], relaxed.levels[attribute] = attribute, relaxed.fractions[attribute] - 1
            listed, count = listed & listed - ONE, count + 1
    relaxed.counters[COLUMNS] = count
    lines, end = 0, 0
    for conflict in range(len(conflicts)):
        hit = np.uint64(0)
        for word in range(words):
            hit |= conflicts[conflict, word] & chosen[word]
        if hit:
            continue
        begin = end
        for word in range(words):
            listed = conflicts[conflict, word] & allowed[word]
            while listed:
                relaxed.members[np.uint64(end)] = 64 * word + lowest_bit(listed)
                listed, end = listed & listed - ONE, end + 1
        _shift_levels(relaxed, begin, end, relaxed.multipliers[conflict])
        relaxed.lines[lines], relaxed.starts[lines + 1] = conflict, end
        lines, least = lines + 1, least if least < end - begin else end - begin
    relaxed.counters[LINES] = lines
    return least


@step
def _shift_levels(relaxed: Relaxation, begin: int, end: int, change: float) -> None:
    if change:
        for entry in range(begin, end):
            member = relaxed.members[np.uint64(entry)]
            relaxed.levels[member] += change * relaxed.inverse_costs[member]


@kernel
def ascend(relaxed: Relaxation, sweeps: int) -> tuple[float, float]:
    """Improve the solution. Returns estimates of the bound so far, and of the bound that it tends to."""
    bound = goal = 0.0
    for _ in range(sweeps):
        bound = goal = 0.0
        for line in range(relaxed.counters[LINES]):
            bound += _adjust_multiplier(relaxed, line)
        for column in range(relaxed.counters[COLUMNS]):
            attribute = relaxed.columns[column]
            level, overload = (
                relaxed.levels[attribute],
                relaxed.levels[attribute] - relaxed.fractions[attribute],
            )
            fraction = level if level > 0 else 0.0
            relaxed.fractions[attribute], relaxed.levels[attribute] = fraction, fraction + overload
            bound -= relaxed.costs[attribute] * (overload if overload > 0 else 0.0)
            goal += relaxed.costs[attribute] * fraction
    return bound, goal


@step
def _adjust_multiplier(relaxed: Relaxation, line: int) -> float:
    """A Newton step towards fractions that add up to 1 within the conflict. Returns the multiplier."""
    begin, end, conflict = relaxed.starts[line], relaxed.starts[line + 1], np.uint64(relaxed.lines[line])
    cover, slope, steepest = 0.0, 0.0, 0.0
    for entry in range(begin, end):
        member = relaxed.members[np.uint64(entry)]
        level, rate = relaxed.levels[member], relaxed.inverse_costs[member]
        cover += level if level > 0 else 0.0
        slope += rate * (level > _NEARLY_USED)
        steepest = steepest if steepest > rate else rate
    change = (1 - cover) / slope  # infinite if no member responds yet
    if change * steepest > _LONGEST_STEP:
        change = _LONGEST_STEP / steepest
    if change < -relaxed.multipliers[conflict]:
        change = -relaxed.multipliers[conflict]
    _shift_levels(relaxed, begin, end, change)
    relaxed.multipliers[conflict] += change
    return relaxed.multipliers[conflict]


@kernel
def certify(relaxed: Relaxation) -> int:
    """A true bound on the cost of hitting the open conflicts, shifted left by `counters[SHIFT]`.

    A hitting set that holds an attribute costs at least that attribute's reduced cost more.
    """
    columns, reduced, dearest, shift = relaxed.counters[COLUMNS], relaxed.reduced_costs, 1, 0
    for column in range(columns):
        price = relaxed.costs[relaxed.columns[column]]
        dearest = dearest if dearest > price else price
    while dearest << shift + 1 <= _PRECISION:
        shift += 1
    relaxed.counters[SHIFT], highest, bound = shift, dearest << shift, 0
    for column in range(columns):
        reduced[relaxed.columns[column]] = relaxed.costs[relaxed.columns[column]] << shift
    for line in range(relaxed.counters[LINES]):
        proposed = relaxed.multipliers[relaxed.lines[line]] * (1 << shift)
        if proposed >= 1:
            multiplier = int(proposed) if proposed < highest else highest
            bound += multiplier
            for entry in range(relaxed.starts[line], relaxed.starts[line + 1]):
                reduced[relaxed.members[np.uint64(entry)]] -= multiplier
    for column in range(columns):
        attribute = relaxed.columns[column]
        if reduced[attribute] < 0:
            bound, reduced[attribute] = bound + reduced[attribute], 0
        if bound < 0:  # Stop before the sum can overflow. Without multipliers the bound is 0.
            for index in range(len(reduced)):
                reduced[index] = 0
            return 0
    return bound


@kernel
def covers(conflicts: Conflicts, fractions: Reals, used: Words) -> Reals:
    """For each conflict, the sum of its members' fractions. Only `used` attributes have any."""
    sums = np.zeros(len(conflicts))
    for conflict in range(len(conflicts)):
        for word in range(len(used)):
            listed = conflicts[conflict, word] & used[word]
            while listed:
                sums[conflict] += fractions[np.uint64(64 * word + lowest_bit(listed))]
                listed &= listed - ONE
    return sums


@kernel
def explore(
    relaxed: Relaxation, nodes: Nodes, limit: int, effort: int, visits: int
) -> tuple[Nodes, bool, int, int]:
    """Branch and bound with the relaxation at every node. Nodes and invariant are those of `branch`."""
    words = nodes.shape[2]
    stack = np.empty((len(nodes) + _DIVE, 2, words), np.uint64)
    for node in range(len(nodes)):
        _copy(nodes, node, stack, node)
    top, work, visited = len(nodes) - 1, 0, 0
    while 0 <= top < len(stack) - 1 and work < effort and visited < visits:
        chosen, allowed = stack[top, CHOSEN], stack[top, ALLOWED]
        budget = _afford(relaxed, chosen, allowed, limit)
        least_size = restrict(relaxed, chosen, allowed) if budget >= 0 else 0
        visited, work = visited + 1, work + relaxed.conflicts.size + 2 * _sweep_effort(relaxed)
        if not least_size:
            top -= 1
        elif not relaxed.counters[LINES]:
            return stack[: top + 1], True, work, visited
        elif least_size == 1:
            _choose_lone_members(relaxed, chosen, allowed)
        else:
            work += (1 + _solve(relaxed, budget)) * _sweep_effort(relaxed)
            pick = _fix_and_pick(relaxed, allowed, certify(relaxed), budget)
            if pick == _NO_PICK:
                top -= 1
                continue
            # One child does without the pick, and the other, which comes first, takes it.
            allowed[pick >> 6] ^= bit_of(pick)
            _copy(stack, top, stack, top + 1)
            top += 1
            stack[top, CHOSEN, pick >> 6] |= bit_of(pick)
    return stack[: top + 1], False, work, visited


@step
def _copy(source: Nodes, node: int, stack: Nodes, place: int) -> None:
    for word in range(source.shape[2]):
        stack[place, CHOSEN, word] = source[node, CHOSEN, word]
        stack[place, ALLOWED, word] = source[node, ALLOWED, word]


@step
def _sweep_effort(relaxed: Relaxation) -> int:
    lines = relaxed.counters[LINES]
    return model.SWEEP_PER_CONFLICT * lines + model.SWEEP_PER_ENTRY * (
        relaxed.starts[lines] + relaxed.counters[COLUMNS]
    )


@step
def _afford(relaxed: Relaxation, chosen: Words, allowed: Words, limit: int) -> int:
    """Returns the limit less the cost of the chosen attributes, and disallows those dearer than that."""
    budget = limit
    for word in range(len(chosen)):
        listed = chosen[word]
        while listed:
            budget -= relaxed.costs[64 * word + lowest_bit(listed)]
            listed &= listed - ONE
    for word in range(len(allowed)):
        listed = allowed[word]
        while listed:
            if relaxed.costs[64 * word + lowest_bit(listed)] > budget:
                allowed[word] ^= bit_of(lowest_bit(listed))
            listed &= listed - ONE
    return budget


@step
def _choose_lone_members(relaxed: Relaxation, chosen: Words, allowed: Words) -> None:
    for line in range(relaxed.counters[LINES]):
        if relaxed.starts[line + 1] == relaxed.starts[line] + 1:
            member = np.int64(relaxed.members[relaxed.starts[line]])
            chosen[member >> 6] |= bit_of(member)
            allowed[member >> 6] &= ~bit_of(member)


@inlined
def _solve(relaxed: Relaxation, budget: int) -> int:
    """Ascend until the bound passes the budget, or clearly will not. Returns the number of sweeps."""
    sweeps = 0
    while sweeps < _MOST_SWEEPS:
        bound, goal = ascend(relaxed, np.int64(_SWEEPS))
        sweeps += _SWEEPS
        if bound > budget + 1e-6 or (sweeps >= _LEAST_SWEEPS and goal <= budget):
            break
    return sweeps


@step
def _fix_and_pick(relaxed: Relaxation, allowed: Words, bound: int, budget: int) -> int:
    """Disallow each attribute whose reduced cost takes the bound past the budget, and pick one to branch on.

    With nothing to pick the node is closed, since some conflict is open.
    """
    shift, pick, best = relaxed.counters[SHIFT], _NO_PICK, -1.0
    for column in range(relaxed.counters[COLUMNS]):
        attribute = int(np.int64(relaxed.columns[column]))
        if (bound + relaxed.reduced_costs[attribute] - 1 >> shift) + 1 > budget:
            allowed[attribute >> 6] ^= bit_of(attribute)
            continue
        fraction = relaxed.fractions[attribute]
        fraction = fraction if fraction < 1 else 1.0
        doubt = relaxed.costs[attribute] * fraction * (_JUST_OVER_ONE - fraction)
        if pick == _NO_PICK or doubt > best:
            pick, best = attribute, doubt
    return pick
