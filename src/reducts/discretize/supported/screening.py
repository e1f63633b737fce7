"""A quick look at all pairs of columns, for the few that deserve an exact search.

Each column offers a few halvings of the rows, kept as bits. Crossing two costs a count of shared bits.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.splitting import Groups, commonest, entropy, n_log_n
from reducts.discretize.supported.earning import LEAST_SHARE, LENIENCY, bar
from reducts.discretize.supported.sample import SampledColumns
from reducts.kernels.intrinsics import count_bits
from reducts.kernels.jit import kernel
from reducts.support.arrays import Integers, Matrix, Reals

_MOST_CLASSES = 8  # The rarer ones count as one here.
_SCREENED_LEVELS = 4  # of a category, the commonest


@kernel
def _cross(
    bits: Matrix[np.uint64],
    one: int,
    class_words: Integers,
    inside: Matrix[np.int64],
    sizes: Integers,
    table: Reals,
    out: tuple[Reals, Matrix[np.int64]],
) -> None:
    """The entropy left in the four cells that one halving makes with each halving.

    No word holds rows of two classes. The last row of `inside`, `sizes` and `shared` is for all classes.
    """
    entropies, shared = out
    total = len(sizes) - 1
    for label in range(total + 1):
        if label < total:
            for word in range(class_words[label], class_words[label + 1]):
                own = bits[word, one]
                for other in range(bits.shape[1]):
                    shared[label, other] += count_bits(own & bits[word, other])
        sign, rows, first = 1.0 if label == total else -1.0, sizes[label], inside[label, one]
        for other in range(bits.shape[1]):
            both, second = shared[label, other], inside[label, other]
            cells = table[both] + table[first - both] + table[second - both]
            entropies[other] += sign * (cells + table[rows - first - second + both])
            shared[total, other] += both


class _Halvings:
    """Sets of rows, and the entropy that each leaves by itself."""

    def __init__(self, masks: Sequence[NDArray[np.bool_]], classes: Groups) -> None:
        labels = commonest(classes.of, _MOST_CLASSES)[classes.of]
        sizes = np.bincount(labels)
        stacked = np.array(masks, bool).reshape(len(masks), len(labels))
        words, inside = [], []
        for label, size in enumerate(sizes.tolist()):
            padded = np.zeros((len(masks), 64 * math.ceil(size / 64)), bool)
            padded[:, :size] = stacked.compress(labels == label, axis=1)
            words.append(np.packbits(padded, axis=1).view(np.uint64))
            inside.append(np.bitwise_count(words[-1]).sum(axis=1, dtype=np.intp))
        self._bits = np.ascontiguousarray(np.concatenate(words, axis=1).T)
        self._class_words = np.cumsum([0, *(part.shape[1] for part in words)])
        self._inside = np.array([*inside, sum(inside)])
        self._sizes = np.append(sizes, len(labels))
        self.classes = len(sizes)
        self.whole = float(entropy(sizes))
        by_class = np.ascontiguousarray(self._inside[:-1].T)
        self.entropies = entropy(by_class) + entropy(sizes - by_class)

    def crossed(self, one: int) -> NDArray[np.float64]:
        """The entropy that one halving leaves together with each."""
        out = np.zeros(len(self.entropies)), np.zeros(self._inside.shape, np.intp)
        table = n_log_n(int(self._sizes[-1]))
        _cross(self._bits, one, self._class_words, self._inside, self._sizes, table, out)
        return out[0]


class Screen:
    """The usual halvings of all columns of a sample."""

    def __init__(self, sample: SampledColumns) -> None:
        self._sample = sample
        usual = [(j, place) for j in range(len(sample.cells)) for place in self._usual_places(j)]
        self._owners, self._places = np.array(usual, np.intp).reshape(-1, 2).T
        self._halvings = _Halvings([self._halving(j, place) for j, place in usual], sample.classes)
        self._needed = bar(self._halvings.classes - 1, len(sample.classes.of))

    def _usual_places(self, j: int) -> list[int]:
        """A measurement's quartiles and its first own cut, or a category's commonest codes."""
        if candidate := self._sample.candidates.get(j):
            return list(dict.fromkeys([*candidate.quartiles, *(split.place for split in candidate.own[:1])]))
        counts = np.bincount(self._sample.cells[j])
        levels = int(np.count_nonzero(counts))
        wanted = levels - 1 if levels <= 2 else min(levels, _SCREENED_LEVELS)
        return list(np.argsort(-counts, kind="stable")[:wanted])

    def _halving(self, j: int, place: int) -> Any:
        if candidate := self._sample.candidates.get(j):
            return candidate.column.codes < candidate.column.code_at(place)
        return self._sample.cells[j] == place

    def promising(self, j: int) -> Iterable[tuple[int, int]]:
        """Each partner that may interact with a measurement, and the place of its most promising halving."""
        halvings, owners = self._halvings, self._owners
        best = np.zeros(len(owners))
        for one in np.flatnonzero(owners == j).tolist():
            alone = max(self._sample.candidates[j].best_gain, halvings.whole - halvings.entropies[one])
            unexplained = halvings.entropies - alone
            synergy = unexplained - halvings.crossed(one)
            passes = synergy > np.maximum(LENIENCY * self._needed, LEAST_SHARE * unexplained)
            np.maximum(best, synergy, out=best, where=passes)
        passed = np.flatnonzero((best > 0) & (owners != j))
        weakest_first = passed[np.argsort(best[passed], kind="stable")]
        return dict(
            zip(owners[weakest_first].tolist(), self._places[weakest_first].tolist(), strict=True)
        ).items()
