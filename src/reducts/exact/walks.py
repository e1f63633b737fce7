"""The kernels of the local search: swaps under conflict weights, which rise while a conflict stays missed.

A step draws a missed conflict and adds one of its attributes. That one is chosen together with the member
to leave: a member is cheap to lose if the newcomer hits the conflicts that only this member did.

Invariant: `hits`, `hitters`, `missed`, `critical` and `losses` always describe the current members.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.kernels.intrinsics import count_bits, lowest_bit
from reducts.kernels.jit import kernel, step
from reducts.relations.bits import ONE, bit_of, transpose_part
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Integers, Matrix, Words

SIZE, COST, CLOCK, KNOWN, MISSES, RANDOM = range(6)  # places in `Walk.counters`
OUTSIDE = -1  # the slot of an attribute that is no member
_USUAL_RATE, _HIGHEST_RATE = 256, 1 << 14


class Walk(NamedTuple):
    """All that one walk remembers. Members sit in the first `counters[SIZE]` slots."""

    counters: Integers
    # by attribute
    costs: Integers
    rates: Integers  # what a unit of weight scores: the cheaper the attribute, the more
    moved: Integers  # the step at which it last came or went
    slots: Integers
    occurrences: Matrix[np.uint64]  # its conflicts
    # by slot
    members: Integers
    losses: Integers  # the weight of the conflicts that this member alone hits
    slot_rates: Integers
    slot_moved: Integers
    # by conflict
    conflicts: Conflicts
    weights: NDArray[np.int32]
    hits: NDArray[np.int32]  # the number of members in it
    hitters: NDArray[np.int32]  # their XOR, which names a lone one
    # sets of conflicts
    missed: Words
    critical: Words  # hit at most once
    # scratch
    shared: Integers  # by slot; zero between uses
    touched: Integers
    sums: NDArray[np.int32]  # by attribute
    scores: Integers


def new_walk(costs: NDArray[np.int64], start: NDArray[np.int64], room: int, seed: int) -> Walk:
    """A walk from the attributes `start`, with room for so many conflicts but none known yet."""
    width, size = len(costs), len(start)
    words, parts = (width + 63) // 64, room // 64 + 1
    usual_price = np.median(costs[start] if size else costs)
    rates = (_USUAL_RATE * usual_price / costs).clip(1, _HIGHEST_RATE).astype(np.int64)
    slots, members = np.full(width, OUTSIDE), np.zeros(width, np.int64)
    slots[start], members[:size] = np.arange(size), start
    counters = np.zeros(6, np.int64)
    counters[[SIZE, COST, CLOCK, RANDOM]] = size, costs[start].sum(), 8, seed
    return Walk(
        counters=counters,
        costs=costs,
        rates=rates,
        moved=np.zeros(width, np.int64),
        slots=slots,
        occurrences=np.zeros((width, parts), np.uint64),
        members=members,
        losses=np.zeros(width, np.int64),
        slot_rates=rates[members],
        slot_moved=np.zeros(width, np.int64),
        conflicts=np.zeros((64 * parts, words), np.uint64),
        weights=np.zeros(64 * parts, np.int32),
        hits=np.zeros(64 * parts, np.int32),
        hitters=np.zeros(64 * parts, np.int32),
        missed=np.zeros(parts, np.uint64),
        critical=np.zeros(parts, np.uint64),
        shared=np.zeros(width, np.int64),
        touched=np.zeros(width + 1, np.int64),
        sums=np.zeros(64 * words, np.int32),
        scores=np.zeros(width, np.int64),
    )


@kernel
def learn(walk: Walk, conflicts: Conflicts, weights: NDArray[np.int32]) -> None:
    """Add conflicts, for which there must be room."""
    known, chosen = walk.counters[KNOWN], np.zeros(conflicts.shape[1], np.uint64)
    for slot in range(walk.counters[SIZE]):
        chosen[walk.members[slot] >> 6] |= bit_of(walk.members[slot])
    for index in range(len(conflicts)):
        conflict, hits, hitters = known + index, 0, 0
        for word in range(conflicts.shape[1]):
            walk.conflicts[conflict, word] = conflicts[index, word]
            listed = conflicts[index, word] & chosen[word]
            while listed:
                hits, hitters = hits + 1, hitters ^ 64 * word + lowest_bit(listed)
                listed &= listed - ONE
        walk.weights[conflict], walk.hits[conflict], walk.hitters[conflict] = weights[index], hits, hitters
        if hits <= 1:
            walk.critical[conflict >> 6] |= bit_of(conflict)
        if hits == 1:
            walk.losses[walk.slots[hitters]] += weights[index]
        if hits == 0:
            walk.missed[conflict >> 6] |= bit_of(conflict)
            walk.counters[MISSES] += 1
    walk.counters[KNOWN] += len(conflicts)
    tile = np.empty(64, np.uint64)
    for part in range(known >> 6, parts_in_use(walk)):
        transpose_part(walk.conflicts, part, walk.occurrences, tile)


@step
def random_below(walk: Walk, top: int) -> int:
    """Knuth's linear congruential generator."""
    walk.counters[RANDOM] = walk.counters[RANDOM] * 6364136223846793005 + 1442695040888963407
    return (walk.counters[RANDOM] >> 33 & 0x7FFFFFFF) * top >> 31


@step
def random_missed(walk: Walk) -> int:
    skipped, part = random_below(walk, walk.counters[MISSES]), np.uint64(0)
    while skipped >= count_bits(walk.missed[part]):
        skipped, part = skipped - count_bits(walk.missed[part]), part + ONE
    listed = walk.missed[part]
    for _ in range(skipped):
        listed &= listed - ONE
    return 64 * np.int64(part) + lowest_bit(listed)


@step
def raise_missed_weights(walk: Walk) -> None:
    for part in range(parts_in_use(walk)):
        listed = walk.missed[part]
        while listed:
            walk.weights[np.uint64(64 * part + lowest_bit(listed))] += 1
            listed &= listed - ONE


@step
def parts_in_use(walk: Walk) -> int:
    """The words in use of a set of conflicts."""
    return (walk.counters[KNOWN] + 63) >> 6


@step
def add(walk: Walk, attribute: int) -> int:
    """Make an attribute a member. Returns the effort."""
    slot, loss, work = walk.counters[SIZE], 0, 2 * parts_in_use(walk)
    for part in range(parts_in_use(walk)):
        listed = walk.occurrences[attribute, part]
        while listed:
            conflict, bit = np.uint64(64 * part + lowest_bit(listed)), listed & ~(listed - ONE)
            listed, work = listed ^ bit, work + model.SWAP_PER_CONFLICT
            if walk.hits[conflict] == 0:
                walk.missed[part] ^= bit
                walk.counters[MISSES] -= 1
                loss += walk.weights[conflict]
            elif walk.hits[conflict] == 1:
                walk.critical[part] ^= bit
                walk.losses[walk.slots[walk.hitters[conflict]]] -= walk.weights[conflict]
            walk.hits[conflict] += 1
            walk.hitters[conflict] ^= attribute
    walk.slots[attribute], walk.members[slot], walk.losses[slot] = slot, attribute, loss
    walk.slot_rates[slot] = walk.rates[attribute]
    walk.slot_moved[slot] = walk.moved[attribute] = walk.counters[CLOCK]
    walk.counters[SIZE] += 1
    walk.counters[COST] += walk.costs[attribute]
    return work


@step
def remove(walk: Walk, slot: int) -> int:
    """Remove the member in a slot, which the last member takes over. Returns the effort."""
    attribute, last, work = walk.members[slot], walk.counters[SIZE] - 1, 2 * parts_in_use(walk)
    walk.members[slot], walk.losses[slot] = walk.members[last], walk.losses[last]
    walk.slot_rates[slot], walk.slot_moved[slot] = walk.slot_rates[last], walk.slot_moved[last]
    walk.slots[walk.members[slot]] = slot
    walk.slots[attribute], walk.moved[attribute] = OUTSIDE, walk.counters[CLOCK]
    walk.counters[SIZE] -= 1
    walk.counters[COST] -= walk.costs[attribute]
    for part in range(parts_in_use(walk)):
        listed = walk.occurrences[attribute, part]
        while listed:
            conflict, bit = np.uint64(64 * part + lowest_bit(listed)), listed & ~(listed - ONE)
            listed, work = listed ^ bit, work + model.SWAP_PER_CONFLICT
            walk.hits[conflict] -= 1
            walk.hitters[conflict] ^= attribute
            if walk.hits[conflict] == 0:
                walk.missed[part] ^= bit
                walk.counters[MISSES] += 1
            elif walk.hits[conflict] == 1:
                walk.critical[part] ^= bit
                walk.losses[walk.slots[walk.hitters[conflict]]] += walk.weights[conflict]
    return work
