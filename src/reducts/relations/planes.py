"""Rows as bit planes, so that a few word operations compare 64 attributes.

A plane holds one bit of the codes of 64 neighbouring attributes. Two rows differ on an attribute when
any of its planes differs.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.intrinsics import bit_plane
from reducts.kernels.jit import kernel
from reducts.support.arrays import Codes, Matrix, ReadOnly

type Planes = Matrix[np.uint64]  # rows by planes
type Owners = NDArray[np.int64]  # for each plane, which 64 attributes it belongs to


def pack(codes: NDArray[np.unsignedinteger[Any]]) -> tuple[Planes, Owners, NDArray[np.int64]]:
    """The planes of a table, their owners, and for each attribute a number above all its codes."""
    cells = codes.reshape(-1)
    cells = np.pad(cells, (0, 64)) if len(cells) < 64 else cells
    cells.flags.writeable = False  # One compiled signature, whether or not the caller's array is read-only.
    return _pack(cells, *codes.shape)


@kernel
def _pack(cells: ReadOnly[Codes], rows: int, width: int) -> tuple[Planes, Owners, NDArray[np.int64]]:
    words, used = (width + 63) // 64, np.zeros(1, cells.dtype)
    for index in range(len(cells)):
        used[0] |= cells[index]
    depth = 0
    while used[0] >> depth:
        depth += 1
    masks, seen = np.empty(words, np.uint64), np.zeros((words, depth), np.uint64)
    for word in range(words):
        masks[word] = ~np.uint64(0) >> np.uint64(0 if word < words - 1 else -width & 63)
    for row in range(rows):
        for word in range(words):
            for shift in range(depth):
                seen[word, shift] |= bit_plane(cells, row * width + 64 * word, shift) & masks[word]

    spans, count = np.zeros(width, np.int64), 0
    owners, shifts = np.empty(words * depth, np.int64), np.empty(words * depth, np.int64)
    for word in range(words):
        for shift in range(depth):
            owners[count], shifts[count] = word, shift
            count += seen[word, shift] != 0
    for attribute in range(width):
        spans[attribute] = 1
        for shift in range(depth):
            spans[attribute] += (np.int64(seen[attribute >> 6, shift]) >> (attribute & 63) & 1) << shift

    planes = np.empty((rows, count), np.uint64)
    for row in range(rows):
        for plane in range(count):
            owner = np.uint64(owners[plane])
            planes[row, plane] = (
                bit_plane(cells, row * width + 64 * owners[plane], shifts[plane]) & masks[owner]
            )
    return planes, owners[:count], spans
