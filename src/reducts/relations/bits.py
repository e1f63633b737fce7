"""Sets as bits: member m is bit m % 64 of word m // 64. A matrix holds one set on each line."""

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import count_bits
from reducts.kernels.jit import kernel, step
from reducts.support.arrays import Matrix, Words

ONE, ALL = np.uint64(1), ~np.uint64(0)
_LOW_HALF = np.uint64(0xFFFFFFFF)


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
