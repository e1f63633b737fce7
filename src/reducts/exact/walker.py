"""Local search for a cheaper valid subset: swaps, with weights on the conflicts that it keeps missing."""

import numpy as np
from numpy.typing import NDArray

from reducts.relations.relation import Conflicts, Subset
from reducts.support.jit import kernel, lowest_bit

_MOST_WORDS = 1 << 19


class Walker:
    """One walk, with the conflicts that it has met and their weights. It resumes where it paused."""

    def __init__(
        self, start: Subset, fixed: Subset, costs: NDArray[np.int64], rng: np.random.Generator
    ) -> None:
        self.subset, self._fixed, self._costs, self._rng = start.copy(), fixed, costs, rng
        words = (len(start) + 63) // 64
        capacity = 64 * max(4, _MOST_WORDS // words // 64)
        self._conflicts = np.zeros((capacity, words), np.uint64)
        self._holders = np.zeros((len(start), capacity // 64), np.uint64)  # for each attribute, its conflicts
        self._weights = np.zeros(capacity, np.int64)
        self._flipped = np.zeros(len(start), np.int64)  # the step at which each attribute last moved
        self._met = 0

    def learn(self, conflicts: Conflicts) -> None:
        """Remember conflicts, in place of the oldest once there is no room."""
        places = (self._met + np.arange(len(conflicts))) % len(self._weights)
        _store(conflicts, places, self._conflicts, self._holders, self._weights)
        self._met += len(conflicts)

    def walk(self, limit: int, effort: int, steps: int) -> tuple[bool, int, int]:
        """Whether `subset` came to hit every known conflict within the limit; the effort and steps taken."""
        known, seed = min(self._met, len(self._weights)), int(self._rng.integers(1 << 62))
        memory = self._conflicts[:known], self._holders, self._weights, self._flipped
        return _walk(memory, self.subset, self._fixed, self._costs, limit, effort, steps, seed)


@kernel
def _store(
    new: Conflicts,
    places: NDArray[np.int64],
    conflicts: Conflicts,
    holders: Conflicts,
    weights: NDArray[np.int64],
) -> None:
    for index in range(len(new)):
        place = places[index]
        weights[place] = 1
        for word in range(new.shape[1]):
            changed, conflicts[place, word] = conflicts[place, word] ^ new[index, word], new[index, word]
            while changed:
                holders[64 * word + lowest_bit(changed), place >> 6] ^= np.uint64(1) << np.uint64(place & 63)
                changed &= changed - np.uint64(1)


@kernel
def _walk(
    memory: tuple[Conflicts, Conflicts, NDArray[np.int64], NDArray[np.int64]],
    subset: Subset,
    fixed: Subset,
    costs: NDArray[np.int64],
    limit: int,
    effort: int,
    steps: int,
    seed: int,
) -> tuple[bool, int, int]:
    conflicts, holders, weights, flipped = memory
    (known, words), width, one = conflicts.shape, len(costs), np.uint64(1)
    parts, clock = (known + 63) // 64, 8
    for attribute in range(width):
        clock = clock if clock > flipped[attribute] else flipped[attribute]
    once, twice = np.zeros(parts, np.uint64), np.zeros(parts, np.uint64)
    scores, missed, work = np.zeros(width, np.int64), np.zeros(known, np.int64), 0
    for step in range(steps):
        if work >= effort:
            return False, work, step
        cost, misses = 0, 0
        for part in range(parts):
            once[part] = twice[part] = 0
        for attribute in range(width):
            scores[attribute] = 0
            if subset[attribute]:
                cost, work = cost + costs[attribute], work + 10 + parts // 2
                for part in range(parts):
                    twice[part] |= once[part] & holders[attribute, part]
                    once[part] |= holders[attribute, part]
        removing, seed = cost > limit, seed * 6364136223846793005 + 1442695040888963407
        # Removal looks at the conflicts hit once, addition at those missed.
        for part in range(parts):
            listed = once[part] & ~twice[part] if removing else ~once[part]
            while listed:
                index = 64 * part + lowest_bit(listed)
                listed &= listed - one
                if index < known:
                    missed[misses], misses = index, misses + 1
        if not removing and not misses:
            return True, work, step
        among = np.zeros(words, np.uint64)
        for attribute in range(width if removing else 0):
            among[attribute >> 6] |= np.uint64(subset[attribute]) << np.uint64(attribute & 63)
        for word in range(0 if removing else words):
            among[word] = conflicts[missed[(seed >> 33 & 0x3FFFFFFF) % misses], word]
        for index in missed[:misses]:
            weights[index] += not removing
            for word in range(words):
                members = conflicts[index, word] & among[word]
                while members:
                    scores[64 * word + lowest_bit(members)] += weights[index]
                    members &= members - one
                    work += 1
        work += 3 * width + 4 * misses * words

        best, best_score, rest = -1, -np.inf, 1 if removing else 2 + (seed >> 28 & 3)
        for attribute in range(width):
            if among[attribute >> 6] >> np.uint64(attribute & 63) & one and not fixed[attribute]:
                score = (-1 if removing else 1) * scores[attribute] / costs[attribute]
                score -= 1e15 * (flipped[attribute] > clock + step - rest)  # A fresh move is not undone.
                if score > best_score or (score == best_score and flipped[attribute] < flipped[best]):
                    best, best_score = attribute, score
        subset[best], flipped[best] = not removing, clock + step + 1
    return False, work, steps
