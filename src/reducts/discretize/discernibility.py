"""Cuts by maximal discernibility: each one parts the most pairs of rows with different decisions.

Alone, that rule cuts near medians and misses a true threshold by a little, which costs a reduct several
noise columns. So the cuts that stand out from chance come first, each placed exactly given the others.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.rows import sample_rows
from reducts.kernels.jit import kernel
from reducts.support.arrays import Codes, Indices, Integers, Matrix, Reals
from reducts.support.bands import by_rows

type Cut = tuple[int, int]  # a column, and the first code above the cut

MOST_BINS = 16  # with more, a column begins to tell rows apart as an identifier does

_MOST_CLEAR_CUTS = 12
_MOST_PAIRED_COLUMNS = 1000
_CELLS_A_STEP = 400_000


@kernel
def _best_cuts(
    ordered: Matrix[np.int64],
    block_of: Integers,
    cell_of: Integers,
    sizes: Integers,
    cell_sizes: Integers,
    squares: Reals,
    gini: bool,
    out: tuple[Reals, Integers, Matrix[np.float64], Reals],
) -> None:
    """Sweep each column, moving rows to the left of a cut. A cell is one decision within one block."""
    gains, starts, state, cell_left = out
    for j in range(len(ordered)):
        for block in range(len(sizes)):
            state[block, 0], state[block, 1], state[block, 2] = 0.0, 0.0, squares[block]
            state[block, 3] = squares[block] / sizes[block]
        for cell in range(len(cell_left)):
            cell_left[cell] = 0.0
        gain, previous = 0.0, 1 << 32
        for i in range(ordered.shape[1]):
            code, row = ordered[j, i] >> 31, ordered[j, i] & 0x7FFFFFFF
            block, cell = block_of[row], cell_of[row]
            if block < 0:
                continue
            if gain > gains[j] + 1e-9 and code > previous:
                gains[j], starts[j] = gain, (previous + code + 1) // 2
            previous, left, alike = code, state[block, 0], cell_left[cell]
            state[block, 0], cell_left[cell] = left + 1, alike + 1
            if gini:
                state[block, 1] += 2 * alike + 1
                state[block, 2] -= 2 * (cell_sizes[cell] - alike) - 1
                right = sizes[block] - left - 1
                purity = state[block, 1] / (left + 1) + (state[block, 2] / right if right else 0.0)
                gain += purity - state[block, 3]
                state[block, 3] = purity
            else:
                gain += sizes[block] - cell_sizes[cell] - 2 * (left - alike)


def _rows_a_step(width: int) -> int:
    return max(2000, _CELLS_A_STEP // width)


def _renumbered(keys: NDArray[Any]) -> tuple[Indices, Indices]:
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
        (block_of, sizes), (cell_of, cell_sizes) = _renumbered(block_keys), _renumbered(cell_keys)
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

    def squares(self) -> NDArray[Any]:
        return np.bincount(self.block_of, self.cell_sizes[self.cell_of], len(self.sizes))

    def impurity(self) -> float:
        return len(self.rows) - (self.squares() / self.sizes).sum()

    def chance(self, candidates: int) -> float:
        """A fall in Gini impurity that the best of so many meaningless cuts is unlikely to reach."""
        impurity = 1 - self.squares() / self.sizes**2
        odds = math.log(candidates)
        return (
            impurity.sum() + 2 * math.sqrt(odds * (impurity @ impurity)) + 2 * odds * impurity.max(initial=0)
        )


class _Sorted:
    """Some rows in the order of each of some columns."""

    def __init__(self, codes: Codes, rows: Indices, columns: Sequence[int]) -> None:
        self.rows, self.columns = rows, list(columns)
        cells = codes[:, columns[0]][rows][None] if len(columns) == 1 else codes[rows].T[self.columns]
        self.ordered = cells.astype(np.int64, order="C")
        self.ordered <<= 31
        self.ordered |= np.arange(len(rows))
        self.ordered.sort()

    def best_cuts(
        self, blocks: _Blocks, gini: bool, only: slice = slice(None)
    ) -> tuple[NDArray[Any], Indices]:
        """What the best cut of each column gains, and its first code. The blocks hold no other rows."""
        block_of, cell_of = blocks.block_of, blocks.cell_of
        if len(blocks.rows) < len(self.rows):
            block_of, cell_of = np.full((2, len(self.rows)), -1)
            places = self.rows.searchsorted(blocks.rows)
            block_of[places], cell_of[places] = blocks.block_of, blocks.cell_of
        ordered = self.ordered[only]
        gains, starts = np.zeros(len(ordered)), np.zeros(len(ordered), np.intp)
        if len(blocks.rows):
            out = gains, starts, np.empty((len(blocks.sizes), 4)), np.empty(len(blocks.cell_sizes))
            _best_cuts(
                ordered, block_of, cell_of, blocks.sizes, blocks.cell_sizes, blocks.squares(), gini, out
            )
        return gains, starts


def discerning_cuts(
    codes: Codes, decisions: NDArray[np.int32], sizes: Mapping[int, int], bins: int | None
) -> dict[int, list[int]]:
    """The first code of each bin but the first, for the columns whose numbers of known values are given."""
    everyone = np.arange(len(codes))
    sample = _Sorted(codes, sample_rows(len(codes), _rows_a_step(codes.shape[1])), range(codes.shape[1]))
    clear = _clear_cuts(codes, decisions, sample)
    if len(sample.rows) < len(codes):
        columns = sorted({j for j, _ in clear})
        clear = clear and _settled(codes, decisions, clear, _Sorted(codes, everyone, columns))
    most = (bins or MOST_BINS) - 1
    starts: dict[int, list[int]] = {j: [] for j in sizes}
    blocks = _Blocks.keyed(everyone, _categories(codes, sizes), decisions)
    for j, start in clear:
        if start < sizes.get(j, 0) and len(starts[j]) < most:
            starts[j].append(start)
            blocks = blocks.split(codes, (j, start))
    whole = _blocks_under(codes, decisions, sample.rows, [])
    telling = {j: found for j, found in starts.items() if found}
    if telling and _blocks_under(codes, decisions, sample.rows, clear).impurity() < whole.impurity() / 4:
        # These columns all but decide the rows, so what remains is more likely their coarseness than noise.
        blocks = _discern(codes, blocks, telling, most)
    _discern(codes, blocks, starts, most)
    gains, best = sample.best_cuts(whole, gini=True)
    for j in np.flatnonzero(gains > whole.chance(len(sample.rows))).tolist():
        if starts.get(j) == [] and best[j] < sizes[j]:
            starts[j].append(int(best[j]))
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
    return _renumbered(np.concatenate(hashes))[0]


def _discern(codes: Codes, blocks: _Blocks, starts: dict[int, list[int]], most: int) -> _Blocks:
    """Add cuts until no pair of rows is left that a cut could part."""
    generator = np.random.default_rng(0)
    size = _rows_a_step(len(starts))
    view = None
    while len(blocks.rows) and (columns := [j for j, found in starts.items() if len(found) < most]):
        judges = blocks.sample(size, generator) if len(blocks.rows) > 2 * size else blocks
        if view is None or 2 * len(judges.rows) < len(view.rows) or len(columns) < len(view.columns):
            view = _Sorted(codes, judges.rows, columns)
        gains, best = view.best_cuts(judges, gini=False)
        at = int(gains.argmax())
        if judges is not blocks:
            view = None
        if gains[at]:
            starts[columns[at]].append(int(best[at]))
            blocks = blocks.split(codes, (columns[at], int(best[at])))
        elif judges is blocks:
            break
        else:
            size *= 4  # the sample held only rows that nothing can part
    return blocks


def _blocks_under(codes: Codes, decisions: NDArray[np.int32], rows: Indices, cuts: Sequence[Cut]) -> _Blocks:
    keys = np.zeros(len(rows), np.intp)
    for j, start in cuts:
        keys += keys + (codes[:, j][rows] >= start)
    return _Blocks.keyed(rows, keys, decisions)


def _clear_cuts(codes: Codes, decisions: NDArray[np.int32], sample: _Sorted) -> list[Cut]:
    """The cuts, of categories too, that purify the blocks more than chance would, alone or in pairs."""
    cuts: list[Cut] = []
    while len(cuts) < _MOST_CLEAR_CUTS:
        blocks = _blocks_under(codes, decisions, sample.rows, cuts)
        gains, starts = sample.best_cuts(blocks, gini=True)
        j = int(gains.argmax())
        if gains[j] > blocks.chance(sample.ordered.size):
            cuts.append((j, int(starts[j])))
        elif gains[j] and (pair := _interacting_pair(codes, decisions, blocks, sample)):
            cuts = _settled(codes, decisions, cuts + pair, sample, drop=False)
        else:
            break
    return _settled(codes, decisions, cuts, sample)


def _interacting_pair(
    codes: Codes, decisions: NDArray[np.int32], blocks: _Blocks, sample: _Sorted
) -> list[Cut]:
    """Two cuts at medians that say something only together, as those of an exclusive or do."""
    if not 2 <= codes.shape[1] <= _MOST_PAIRED_COLUMNS:
        return []
    lowest, medians = sample.ordered[:, [0, len(sample.rows) // 2]].T >> 31
    medians = np.maximum(medians, lowest + 1)
    sides = (codes[blocks.rows] >= medians).astype(np.float32)
    sides -= sides.mean(axis=0)
    labels, scores = decisions[blocks.rows], np.zeros((codes.shape[1],) * 2)
    counts = np.bincount(labels)
    for label in counts.argsort()[::-1][: min(3, np.count_nonzero(counts) - 1)]:
        surprise = (labels == label) - (np.bincount(blocks.block_of, labels == label) / blocks.sizes)[
            blocks.block_of
        ]
        weighted = sides * surprise.astype(np.float32)[:, None]
        scores = np.maximum(scores, (weighted.T @ sides) ** 2 / ((weighted**2).T @ sides**2 + 1e-3))
    np.fill_diagonal(scores, 0)
    if scores.max() < 2 * math.log(scores.size) + 6:
        return []
    return [(int(j), int(medians[j])) for j in np.unravel_index(scores.argmax(), scores.shape)]


def _settled(
    codes: Codes, decisions: NDArray[np.int32], cuts: list[Cut], view: _Sorted, drop: bool = True
) -> list[Cut]:
    """Move each cut to its best place given the others, and drop it if they leave it nothing to do."""
    placed: list[Cut | None] = list(cuts)
    for _ in range(3):
        before = list(placed)
        for i, cut in enumerate(before):
            if cut is not None:
                others = [other for k, other in enumerate(placed) if other and k != i]
                at = view.columns.index(cut[0])
                blocks = _blocks_under(codes, decisions, view.rows, others)
                [gain], [start] = view.best_cuts(blocks, gini=True, only=slice(at, at + 1))
                placed[i] = (cut[0], int(start)) if gain else None if drop else cut
        if placed == before:
            break
    return [cut for cut in placed if cut]
