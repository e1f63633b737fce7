"""Cuts by maximal discernibility: each one parts the most pairs of rows with different decisions.

This is the greedy rule of Nguyen and Skowron. It goes on until no cut parts another pair.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import sample_rows
from reducts.kernels.jit import kernel
from reducts.support.arrays import Codes, Indices, Integers, Matrix
from reducts.support.bands import by_rows

type Cut = tuple[int, int]  # a column, and the first code above the cut

_CELLS_A_STEP, _FEWEST_ROWS = 400_000, 2000  # of a sample


@kernel
def _best_cuts(
    ordered: Matrix[np.int64], block_of: Integers, cell_of: Integers, sizes: Integers, cell_sizes: Integers
) -> tuple[Integers, Integers]:
    """For each column, the most pairs that one cut parts, and the first code above that cut.

    A cell is one decision within one block. Rows move to the left of the cut in rising order, and `parted` is
    always the number of pairs in one block, with different decisions, that lie on both sides of it.
    """
    gains, starts = np.zeros(len(ordered), np.int64), np.zeros(len(ordered), np.int64)
    for j in range(len(ordered)):
        block_left, cell_left = np.zeros(len(sizes), np.int64), np.zeros(len(cell_sizes), np.int64)
        parted, previous = 0, 1 << 32
        for i in range(ordered.shape[1]):
            code, row = ordered[j, i] >> 31, ordered[j, i] & 0x7FFFFFFF
            block, cell = block_of[row], cell_of[row]
            if block < 0:
                continue
            if parted > gains[j] and code > previous:
                gains[j], starts[j] = parted, (previous + code + 1) // 2
            parted += sizes[block] - cell_sizes[cell] - 2 * (block_left[block] - cell_left[cell])
            block_left[block] += 1
            cell_left[cell] += 1
            previous = code
    return gains, starts


def renumbered(keys: NDArray[Any]) -> tuple[Indices, Indices]:
    """Keys as numbers from 0, and how often each occurs."""
    if len(keys) and keys.max() < 4 * len(keys) + 4096:
        counts = np.bincount(keys.astype(np.intp, copy=False))
        return (np.cumsum(counts > 0) - 1)[keys], counts[counts > 0]
    return np.unique(keys, return_inverse=True, return_counts=True)[1:]


@dataclass(frozen=True, eq=False)
class _Blocks:
    """The rows that still share a block with a row of another decision."""

    rows: Indices
    block_of: Indices
    cell_of: Indices
    sizes: Indices
    cell_sizes: Indices

    @classmethod
    def of(cls, rows: Indices, block_keys: NDArray[Any], cell_keys: NDArray[Any]) -> _Blocks:
        (block_of, sizes), (cell_of, cell_sizes) = renumbered(block_keys), renumbered(cell_keys)
        mixed = sizes[block_of] > cell_sizes[cell_of]
        if mixed.all():
            return cls(rows, block_of, cell_of, sizes, cell_sizes)
        return cls.of(rows[mixed], block_of[mixed], cell_of[mixed])

    @classmethod
    def keyed(cls, rows: Indices, keys: NDArray[Any], decisions: NDArray[np.int32]) -> _Blocks:
        return cls.of(rows, keys, keys.astype(np.intp) * (int(decisions.max()) + 1) + decisions[rows])

    def split(self, codes: Codes, cut: Cut) -> _Blocks:
        side = codes[:, cut[0]][self.rows] >= cut[1]
        return self.of(self.rows, 2 * self.block_of + side, 2 * self.cell_of + side)

    def sample(self, size: int, generator: np.random.Generator) -> _Blocks:
        """Whole blocks where they are small, since a sample of their rows would hold no pairs."""
        share = size / len(self.rows)
        block_share = min(1.0, max(share, 64 / len(self.sizes)))
        chosen = np.flatnonzero((generator.random(len(self.sizes)) < block_share)[self.block_of])
        if share < block_share:
            chosen = chosen[sample_rows(len(chosen), size)]
        return self.of(self.rows[chosen], self.block_of[chosen], self.cell_of[chosen])


class _Sorted:
    """Some rows in the order of each of some columns."""

    def __init__(self, codes: Codes, rows: Indices, columns: Sequence[int]) -> None:
        self.rows, self.columns = rows, list(columns)
        cells = codes[:, columns[0]][rows][None] if len(columns) == 1 else codes[rows].T[self.columns]
        self.ordered = cells.astype(np.int64, order="C")
        self.ordered <<= 31
        self.ordered |= np.arange(len(rows))
        self.ordered.sort()

    def best_cuts(self, blocks: _Blocks) -> tuple[Integers, Integers]:
        """What the best cut of each column gains, and its first code. The blocks hold no other rows."""
        block_of, cell_of = blocks.block_of, blocks.cell_of
        if len(blocks.rows) < len(self.rows):
            block_of, cell_of = np.full((2, len(self.rows)), -1)
            places = self.rows.searchsorted(blocks.rows)
            block_of[places], cell_of[places] = blocks.block_of, blocks.cell_of
        return _best_cuts(self.ordered, block_of, cell_of, blocks.sizes, blocks.cell_sizes)


def discerning_cuts(
    codes: Codes, decisions: NDArray[np.int32], sizes: Mapping[int, int], bins: int
) -> dict[int, list[int]]:
    """The first code of each bin but the first, for the columns whose numbers of known values are given.

    While very many rows are left to part, each cut is chosen on a sample of them.
    """
    starts: dict[int, list[int]] = {j: [] for j in sizes}
    blocks = _Blocks.keyed(np.arange(len(codes)), _categories(codes, sizes), decisions)
    generator, size, view = np.random.default_rng(0), max(_FEWEST_ROWS, _CELLS_A_STEP // len(sizes)), None
    while len(blocks.rows) and (columns := [j for j, found in starts.items() if len(found) + 1 < bins]):
        sample = blocks.sample(size, generator) if len(blocks.rows) > 2 * size else blocks
        if view is None or 2 * len(sample.rows) < len(view.rows) or len(columns) < len(view.columns):
            view = _Sorted(codes, sample.rows, columns)
        gains, best = view.best_cuts(sample)
        at = int(gains.argmax())
        if sample is not blocks:
            view = None
        if gains[at]:
            starts[columns[at]].append(int(best[at]))
            blocks = blocks.split(codes, (columns[at], int(best[at])))
        elif sample is blocks:
            break
        else:
            size *= 4  # The sample held only rows that nothing can part.
    return starts


def _categories(codes: Codes, sizes: Mapping[int, int]) -> Indices:
    """A number for each combination of categories and missing cells, which tell rows apart without a cut."""
    weights: Any = np.random.default_rng(0).bit_generator.random_raw(codes.shape[1])
    limits = np.zeros(codes.shape[1], np.int64)
    limits[list(sizes)] = list(sizes.values())
    used = np.flatnonzero(limits <= codes.max(axis=0))
    floor = np.maximum(limits[used] - 1, 0).astype(codes.dtype)
    # A collision of these hashes could only cost a spare cut.
    hashes = by_rows(lambda rows: np.maximum(codes[rows][:, used], floor) @ weights[used], codes.shape)
    return renumbered(np.concatenate(hashes))[0]
