"""Branch and bound with the linear relaxation at every node. Nodes and invariant are those of `branch`."""

import numpy as np

from reducts.exact import effort as model
from reducts.exact.branch import ALLOWED, CHOSEN, Nodes
from reducts.exact.relaxation import COLUMNS, LINES, SHIFT, Relaxation, ascend, certify, restrict
from reducts.kernels.intrinsics import lowest_bit
from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.bits import ONE, bit_of
from reducts.support.arrays import Words

_SWEEPS = 3  # passes over the multipliers between two tests of a node's bound
_LEAST_SWEEPS, _MOST_SWEEPS = 9, 45  # such passes at one node
_DIVE = 256  # nodes by which one call may deepen the stack
_JUST_OVER_ONE = 1.02  # Where no fraction is in doubt, a whole attribute is picked before an unused one.
_NO_PICK = -1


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
