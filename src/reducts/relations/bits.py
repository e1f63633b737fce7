"""Sets as bits: member m is bit m % 64 of word m // 64. A matrix holds one set on each line."""

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import count_bits
from reducts.kernels.jit import kernel, step
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Matrix, Positions, Words

ONE, ALL = np.uint64(1), ~np.uint64(0)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_ABSORPTION_WORK = 1 << 25  # words that `smallest` may compare to find supersets
_LEAST_ABSORBERS = 64  # It tries at least this many of the smallest sets as the subset.
_CHUNK = 32  # digests that one vector loop compares


def to_bits(flags: NDArray[np.bool_]) -> Words:
    """Bit sets from flags, along the last axis."""
    width = flags.shape[-1]
    packed = np.zeros((*flags.shape[:-1], (width + 63) // 64 * 8), np.uint8)
    packed[..., : (width + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def to_flags(bits: Words, width: int) -> NDArray[np.bool_]:
    """Flags from bit sets, along the last axis."""
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=width, bitorder="little").view(np.bool_)


def sizes_of(sets: Words) -> NDArray[np.int64]:
    """The number of members on each line."""
    return np.bitwise_count(sets).sum(axis=1, dtype=np.int64)


@step
def bit_of(member: int) -> np.uint64:
    """The member's bit within its word."""
    return ONE << np.uint64(member & 63)


@step
def size_of(sets: Words, line: int) -> int:
    size = 0
    for word in range(sets.shape[1]):
        size += count_bits(sets[line, word])
    return size


@step
def is_inside(sets: Words, inner: int, outer: int) -> bool:
    """Whether the set on one line is part of that on another."""
    word = 0
    while word < sets.shape[1] and not sets[inner, word] & ~sets[outer, word]:
        word += 1
    return word == sets.shape[1]


@step
def _transpose_tile(tile: Words) -> None:
    """Mirror 64 by 64 bits, by swapping ever smaller squares (Warren, "Hacker's Delight")."""
    side, mask = 32, _LOW_HALF
    while side:
        shift, line = np.uint64(side), 0
        while line < 64:
            near, far = np.uint64(line), np.uint64(line + side)
            swapped = (tile[near] >> shift ^ tile[far]) & mask
            tile[near] ^= swapped << shift
            tile[far] ^= swapped
            line = (line + side + 1) & ~side
        side >>= 1
        mask ^= mask << np.uint64(side)


@step
def transpose_part(sets: Words, part: int, occurrences: Words, tile: Words) -> None:
    """Fill in one word of each occurrence list, from 64 lines. Where those are empty it is left alone."""
    for word in range((len(occurrences) + 63) // 64):
        used = np.uint64(0)
        for offset in range(64):
            line = 64 * part + offset
            tile[offset] = sets[line, word] if line < len(sets) else np.uint64(0)
            used |= tile[offset]
        if used:
            _transpose_tile(tile)
            for offset in range(64):
                if 64 * word + offset < len(occurrences):
                    occurrences[64 * word + offset, part] = tile[offset]


@kernel
def transposed(sets: Matrix[np.uint64], width: int) -> Words:
    """The occurrence lists: for each of `width` members, the set of the lines that hold it."""
    occurrences, tile = np.zeros((width, (len(sets) + 63) // 64), np.uint64), np.empty(64, np.uint64)
    for part in range(occurrences.shape[1]):
        transpose_part(sets, part, occurrences, tile)
    return occurrences


@kernel
def renumbered(sets: Matrix[np.uint64], members: NDArray[np.int64]) -> Words:
    """The same sets over the given members only, which are numbered in the given order."""
    occurrences = transposed(sets, 64 * sets.shape[1])
    taken = np.empty((len(members), occurrences.shape[1]), np.uint64)
    for number in range(len(members)):
        for part in range(occurrences.shape[1]):
            taken[number, part] = occurrences[members[number], part]
    return transposed(taken, len(sets))


@kernel
def sorted_by(keys: Positions, positions: Positions) -> Positions:
    """A stable counting sort of positions by their keys, which may be negative."""
    lowest = highest = 0
    for position in positions:
        key = keys[np.uint32(position)]
        lowest, highest = key if key < lowest else lowest, key if key > highest else highest
    starts, order = np.zeros(highest - lowest + 2, np.int32), np.empty(len(positions), np.int32)
    for position in positions:
        starts[np.uint64(keys[np.uint32(position)] - lowest + 1)] += 1
    total = 0
    for index in range(len(starts)):
        total += starts[index]
        starts[index] = total
    for position in positions:
        bucket = np.uint64(keys[np.uint32(position)] - lowest)
        order[np.uint32(starts[bucket])] = position
        starts[bucket] += 1
    return order


@kernel
def smallest(conflicts: Conflicts, keep: int) -> Conflicts:
    """The `keep` smallest conflicts in order, without those that contain another.

    Whatever hits the other hits those too. In a long list only the smallest are tried as the other,
    which keeps the work linear.
    """
    total, words = conflicts.shape
    sizes, lines = np.empty(total, np.int32), np.empty(total, np.int32)
    for line in range(total):
        sizes[line], lines[line] = size_of(conflicts, line), line
    room = keep if keep < total else total
    kept, digests, count = np.empty((room, words), np.uint64), np.empty(room + _CHUNK, np.uint64), 0
    for index in range(len(digests)):
        digests[index] = ALL
    absorbers = _LEAST_ABSORBERS + _ABSORPTION_WORK // (total * words + 1)
    for line in sorted_by(sizes, lines):
        if count == room:
            break
        digest = np.uint64(0)  # All words folded into one rule out most pairs at a glance.
        for word in range(words):
            kept[count, word] = conflicts[line, word]
            digest |= conflicts[line, word]
        if not _is_absorbed(kept, count, digest, digests, count if count < absorbers else absorbers):
            digests[count], count = digest, count + 1
    return kept[:count]


@step
def _is_absorbed(kept: Conflicts, line: int, digest: np.uint64, digests: Words, absorbers: int) -> bool:
    """Whether one of the first lines is inside this one. Digests past the lines in use are all ones."""
    for chunk in range(0, absorbers, _CHUNK):
        possible = 0
        # `line < 0` is never true. It hides the length, so that LLVM vectorises instead of unrolling.
        for offset in range(_CHUNK + (line < 0)):
            possible += not digests[np.uint64(chunk + offset)] & ~digest
        if possible and kept.shape[1] == 1 and digest != ALL:  # A single word is its own digest.
            return True
        for other in range(chunk, chunk + _CHUNK if possible else 0):
            if other < line and not digests[other] & ~digest and is_inside(kept, other, line):
                return True
    return False
