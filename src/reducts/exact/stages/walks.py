"""The kernels of the local search: swaps under conflict weights, which rise while a conflict stays missed.

A step draws a missed conflict and adds one of its attributes. That one is chosen together with the member
to leave: a member is cheap to lose if the newcomer hits the conflicts that only this member did.

Invariant: `hits`, `hitters`, `missed`, `critical` and `losses` always describe the current members.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort as model
from reducts.kernels.intrinsics import add_where, count_bits, lowest_bit
from reducts.kernels.jit import kernel, step
from reducts.relations.bits import ONE, bit_of, transpose_part
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Integers, Matrix, Words

SIZE, COST, CLOCK, KNOWN, MISSES, RANDOM = range(6)  # places in `Walk.counters`
OUTSIDE = -1  # the slot of an attribute that is no member
_USUAL_RATE, _HIGHEST_RATE = 256, 1 << 14

# A score has the weight per price in its high bits. Its low bits break ties, by time since the last move.
_AGE_BITS = 20
_OLDEST, _WORST = (1 << _AGE_BITS) - 1, -(1 << 62)
_SLOTS_TRIED = 3  # members considered for leaving, where conflicts are dense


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


@kernel
def advance(walk: Walk, limit: int, effort: int, steps: int, is_dense: bool) -> tuple[bool, int, int]:
    """Walk until every conflict is hit within the limit. Returns whether it is, the effort and the steps."""
    counters, work = walk.counters, 0
    for taken in range(steps):
        tabu_after = counters[CLOCK] - 1 - random_below(walk, 3)  # Moves after this step are tabu.
        while counters[COST] > limit:
            work += remove(walk, _weakest_slot(walk, tabu_after)[0]) + counters[SIZE] // 2
        if not counters[MISSES] or work >= effort:
            return not counters[MISSES], work, taken
        conflict = random_missed(walk)
        if is_dense:
            newcomer, slot, spent = _best_swap_by_slot(walk, conflict, limit, tabu_after)
        else:
            newcomer, slot, spent = _best_swap_by_attribute(walk, conflict, limit, tabu_after)
        counters[CLOCK] += 1
        work += model.SWAP + spent + add(walk, newcomer)
        if counters[COST] > limit and slot != OUTSIDE:
            work += remove(walk, slot)
        raise_missed_weights(walk)
    return False, work, steps


@step
def _age(clock: int, moved: int) -> int:
    return clock - moved if clock - moved < _OLDEST else _OLDEST


@step
def _leaving_score(walk: Walk, slot: int, relief: int, tabu_after: int) -> int:
    """The score of removing a member, when a newcomer takes over `relief` of its weight."""
    score = (relief - walk.losses[slot]) * walk.slot_rates[slot] << _AGE_BITS
    moved = walk.slot_moved[slot]
    return score + _age(walk.counters[CLOCK], moved) if moved <= tabu_after else _WORST - moved


@step
def _weakest_slot(walk: Walk, tabu_after: int) -> tuple[int, int]:
    """The member that is cheapest to lose, and its score. There must be a member."""
    best, size = 2 * _WORST, walk.counters[SIZE]
    best_begin = 0
    for begin in range(0, size, 64):  # A vector loop finds the best score, and a short one its slot.
        top = best
        for offset in range(64 if begin + 64 < size else size - begin):
            score = _leaving_score(walk, np.uint64(begin + offset), 0, tabu_after)
            top = top if top > score else score
        if top > best:
            best, best_begin = top, begin
    slot = best_begin
    while _leaving_score(walk, np.uint64(slot), 0, tabu_after) != best:
        slot += 1
    return slot, best


@step
def _entering_score(walk: Walk, attribute: int, gain: int, tabu_after: int) -> int:
    moved = walk.moved[attribute]
    score = (gain * walk.rates[attribute] << _AGE_BITS) + _age(walk.counters[CLOCK], moved)
    return score if moved <= tabu_after else _WORST // 2 - moved


@step
def _best_swap_by_attribute(walk: Walk, conflict: int, limit: int, tabu_after: int) -> tuple[int, int, int]:
    """For short conflicts: go through each candidate's critical conflicts. Also returns the effort."""
    weakest, weakest_score = OUTSIDE, 0
    if walk.counters[SIZE]:
        weakest, weakest_score = _weakest_slot(walk, tabu_after)
    newcomer, leaving, best = OUTSIDE, OUTSIDE, 2 * _WORST
    work = walk.counters[SIZE] // 2 + walk.conflicts.shape[1]
    for word in range(walk.conflicts.shape[1]):
        listed = walk.conflicts[conflict, word]
        while listed:
            candidate = 64 * word + lowest_bit(listed)
            listed &= listed - ONE
            gain, count, spent = _tally_critical(walk, candidate)
            slot, leaving_score = weakest, weakest_score
            for index in range(count):
                touched = np.uint64(walk.touched[index])
                score = _leaving_score(walk, touched, walk.shared[touched], tabu_after)
                walk.shared[touched] = 0
                if score > leaving_score:
                    slot, leaving_score = walk.touched[index], score
            score = _entering_score(walk, candidate, gain, tabu_after)
            if walk.counters[COST] + walk.costs[candidate] > limit:
                score += leaving_score
            if score > best:
                newcomer, leaving, best = candidate, slot, score
            work += spent
    return newcomer, leaving, work


@step
def _tally_critical(walk: Walk, candidate: int) -> tuple[int, int, int]:
    """The missed weight that a candidate hits, the number of members that it relieves, and the effort.

    The slots of those members are left in `touched`, and the weight taken from each in `shared`.
    """
    gain, count, work = 0, 0, model.LOOP_START + 2 * parts_in_use(walk)
    for part in range(parts_in_use(walk)):
        listed = walk.occurrences[candidate, part] & walk.critical[part]
        while listed:
            conflict = np.uint64(64 * part + lowest_bit(listed))
            listed, work = listed & listed - ONE, work + 2 * model.SWAP_PER_CONFLICT
            if walk.hits[conflict]:
                slot = np.uint64(walk.slots[np.uint32(walk.hitters[conflict])])
                walk.touched[np.uint64(count)] = slot
                count += walk.shared[slot] == 0
                walk.shared[slot] += walk.weights[conflict]
            else:
                gain += walk.weights[conflict]
    return gain, count, work


@step
def _best_swap_by_slot(walk: Walk, conflict: int, limit: int, tabu_after: int) -> tuple[int, int, int]:
    """For long conflicts: score all candidates at once, against each of the weakest members in turn."""
    width, scores = len(walk.costs), walk.scores
    work = _sum_weights(walk, OUTSIDE)
    for attribute in range(width):
        score = _entering_score(walk, attribute, walk.sums[attribute], tabu_after)
        is_candidate = walk.conflicts[conflict, attribute >> 6] & bit_of(attribute)
        scores[attribute] = score if is_candidate else _WORST
    best, newcomer = _best_entering(walk, 0)
    if walk.counters[COST] + walk.costs[newcomer] <= limit or not walk.counters[SIZE]:
        return newcomer, OUTSIDE, work
    leaving, best = OUTSIDE, 2 * _WORST
    for tried in range(_SLOTS_TRIED):
        slot, leaving_score = _weakest_slot(walk, tabu_after)
        if tried and leaving_score <= _WORST:
            break
        work += _sum_weights(walk, walk.members[slot])
        score, candidate = _best_entering(walk, walk.slot_rates[slot] << _AGE_BITS)
        if score + leaving_score > best:
            newcomer, leaving, best = candidate, slot, score + leaving_score
        walk.slot_moved[slot] = walk.counters[CLOCK] + 1  # It is passed over from here on.
    for slot in range(walk.counters[SIZE]):
        walk.slot_moved[slot] = walk.moved[walk.members[slot]]
    return newcomer, leaving, work


@step
def _sum_weights(walk: Walk, member: int) -> int:
    """For each attribute, its weight among the conflicts that only `member` hits, or that none does."""
    words, work = walk.conflicts.shape[1], 2 * len(walk.sums)
    for attribute in range(len(walk.sums)):
        walk.sums[attribute] = 0
    for part in range(parts_in_use(walk)):
        listed = (
            walk.missed[part] if member == OUTSIDE else walk.critical[part] & walk.occurrences[member, part]
        )
        while listed:
            conflict = np.uint64(64 * part + lowest_bit(listed))
            listed, work = listed & listed - ONE, work + model.LOOP_START + model.SUMMING_PER_WORD * words
            weight = walk.weights[conflict]
            for word in range(words):
                add_where(walk.sums, 64 * word, walk.conflicts[conflict, word], weight)
    return work


@step
def _relieving_score(walk: Walk, attribute: int, rate: int) -> int:
    """A candidate's entering score, plus its sum of weights at the rate of the member that it relieves."""
    score = walk.scores[attribute]
    return score + walk.sums[attribute] * rate if score > _WORST else score


@step
def _best_entering(walk: Walk, rate: int) -> tuple[int, int]:
    """The best `_relieving_score`, and its attribute."""
    best, best_begin, width = 2 * _WORST, 0, len(walk.costs)
    for begin in range(0, width, 256):
        top = best
        for offset in range(256 if begin + 256 < width else width - begin):
            attribute = np.uint64(begin + offset)
            score = _relieving_score(walk, attribute, rate)
            top = top if top > score else score
        if top > best:
            best, best_begin = top, begin
    winner = best_begin
    while _relieving_score(walk, np.uint64(winner), rate) != best:
        winner += 1
    return best, winner
