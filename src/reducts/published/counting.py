"""The positive regions of batches of subsets, behind a bounded cache, and their fitness."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.kernels.jit import kernel
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Relation, Subset
from reducts.support.arrays import Integers, Matrix
from reducts.support.threads import in_threads

type Subsets = Matrix[np.bool_]  # one subset a line

CACHE_BYTES = 1 << 27
_BYTES_AN_ENTRY = 130  # besides the key's bits
_ROWS_A_THREAD = 1 << 16  # Less work than this is done before another thread wakes.
_CELLS_WORTH_NARROWING = 200_000  # From this size on, a repair looks only at the undecided rows.


class PositiveCounter:
    """Counts the rows that subsets decide. Only a valid subset reaches `rows.full_positive`."""

    def __init__(self, rows: Relation, workers: int, cache: bool) -> None:
        self.rows, self._workers = rows, workers
        self.hits = 0
        self._key = np.dtype((np.void, (rows.width + 7) // 8))
        self._cache: dict[object, int] | None = {} if cache else None
        self._capacity = CACHE_BYTES // (_BYTES_AN_ENTRY + self._key.itemsize)
        self._count_shows_validity = not isinstance(rows, Rows) or rows.packed.labels.min() >= -1

    def __call__(self, subsets: Subsets) -> Integers:
        """The count for each subset. The cache is QSSOAR's "quick extraction" (section 3.5)."""
        cache = self._cache
        if cache is None:
            return self._compute(subsets)
        if len(cache) > self._capacity:
            cache.clear()
        keys = np.packbits(subsets, axis=1).view(self._key).ravel().tolist()
        fresh = {key: index for index, key in enumerate(keys) if key not in cache}
        if fresh:
            counts = self._compute(subsets.take(list(fresh.values()), axis=0))
            cache.update(zip(fresh, counts.tolist(), strict=True))
        self.hits += len(keys) - len(fresh)
        return np.fromiter(map(cache.__getitem__, keys), np.int64, len(keys))

    def for_supersets(self, subset: Subset, binned: Binned) -> Callable[[Subsets], Integers]:
        """A counter for supersets of a subset. They decide all that it does, so only the other rows count."""
        rows = self.rows
        is_plain = isinstance(rows, Rows) and self._count_shows_validity and binned.table.has_target
        if not is_plain or rows.size * rows.width < _CELLS_WORTH_NARROWING:
            return self
        undecided = np.flatnonzero(~rows.positive_region(subset))
        others = Rows(binned.codes[undecided], binned.table.decisions[undecided])
        return lambda subsets: len(binned.codes) - len(undecided) + others.positive_counts(subsets)

    def _compute(self, subsets: Subsets) -> Integers:
        rows = self.rows
        if (threads := min(self._workers, len(subsets), len(subsets) * rows.size // _ROWS_A_THREAD)) > 1:
            counts = np.concatenate(
                in_threads(rows.positive_counts, np.array_split(subsets, threads), threads)
            )
        else:
            counts = rows.positive_counts(subsets)
        if not self._count_shows_validity:  # A subset that fails a stricter criterion loses a row.
            for index in np.flatnonzero(counts == rows.full_positive):
                counts[index] -= not rows.is_valid(subsets[index])
        return counts


def with_each(subset: Subset, attributes: NDArray[np.intp]) -> Subsets:
    """The subset with one of the attributes added, a line for each."""
    longer = subset[None].repeat(len(attributes), axis=0)
    longer[np.arange(len(attributes)), attributes] = True
    return longer


@kernel
def score(
    subsets: Subsets,
    counts: Integers,
    fitness: NDArray[np.float64],
    rows: int,
    weight: float,
    full: int,
    to_beat: int,
) -> tuple[float, int, int]:
    """Fill in QSSOAR's equation 17.

    Returns the summed fitness, the index of the fittest subset, and that of the shortest valid one if it
    has fewer than `to_beat` attributes, or else -1. A subset is valid if its count is `full`.
    """
    width, total, fittest, shortest = subsets.shape[1], 0.0, 0, -1
    for index in range(len(subsets)):
        length = 0
        for attribute in range(width):
            length += subsets[index, attribute]
        fitness[index] = weight * counts[index] / rows + (1 - weight) * (width - length) / width
        total += fitness[index]
        if fitness[index] > fitness[fittest]:
            fittest = index
        if counts[index] == full and length < to_beat:
            shortest, to_beat = index, length
    return total, fittest, shortest
