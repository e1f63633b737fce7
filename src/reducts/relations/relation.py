"""The question under every search: which pairs of rows does a subset fail to tell apart?"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.support.arrays import Matrix

type Subset = NDArray[np.bool_]  # one flag an attribute
type Conflicts = Matrix[np.uint64]  # one bit set a line: attribute a is bit a % 64 of word a // 64
type Attributes = NDArray[np.int64]  # positions, in an order that matters


def subset_of(attributes: Attributes | Sequence[int], width: int) -> Subset:
    """Flags from positions."""
    subset = np.zeros(width, np.bool_)
    subset[attributes] = True
    return subset


def without(subset: Subset, attribute: int) -> Subset:
    """A copy that lacks one attribute."""
    fewer = subset.copy()
    fewer[attribute] = False
    return fewer


def dearest_first(order: Attributes, costs: NDArray[np.int64]) -> Attributes:
    """The same attributes by falling cost. Ties keep their order."""
    return order[(-costs[order]).argsort(kind="stable")]


class Relation(ABC):
    """Rows of which some pairs must be told apart. A subset that does so for all of them is valid.

    A conflict is the set of attributes on which such a pair differs, so that reducts are the minimal
    hitting sets of the conflicts. Every method may be called from several threads.
    """

    width: int  # attributes
    size: int  # distinct rows
    effort_per_row = 4  # of testing a subset, in the units of `exact.effort`
    effort_per_pair = 4  # of comparing two rows, besides the words of their conflict
    full_positive: int  # input rows in the positive region of all attributes

    @abstractmethod
    def positive(self, subset: Subset) -> int:
        """The number of input rows in the subset's positive region."""

    @abstractmethod
    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        """One flag for each input row."""

    @abstractmethod
    def clash(self, subset: Subset) -> tuple[int, int] | None:
        """Two input rows that the subset confuses, or None if it is valid."""

    @abstractmethod
    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        """The `keep` smallest conflicts that the subset misses, among about `pairs` pairs of rows.

        They come smallest first. There are none only if the subset is valid.
        """

    @abstractmethod
    def grow(self, start: Subset, costs: NDArray[np.int64]) -> Attributes:
        """Attributes that make `start` valid, in the order of a greedy choice."""

    def positive_counts(self, subsets: NDArray[np.bool_]) -> NDArray[np.int64]:
        """`positive` for each line of a matrix."""
        return np.array([self.positive(subset) for subset in subsets], np.int64)

    def all_conflicts(self, subset: Subset, most: int) -> Conflicts | None:
        """Every minimal conflict that the subset misses, or None if they cannot be had within `most`."""
        return None

    @property
    def opposed_pairs(self) -> int:
        """At most so many pairs of rows must be told apart."""
        return self.size**2 // 2

    def categories(self) -> tuple[NDArray[np.unsignedinteger[Any]], NDArray[np.int32]] | None:
        """The codes and labels of the rows, if a subset confuses just those that are equal on it."""
        return None

    def is_valid(self, subset: Subset) -> bool:
        return self.clash(subset) is None

    def prune(self, subset: Subset, order: Attributes) -> Subset:
        """Drop from a valid subset, in turn, each member of `order` that it can spare."""
        kept = subset.copy()
        for attribute in order:
            kept[attribute] = False
            kept[attribute] = not self.is_valid(kept)
        return kept

    def whole_core(self, valid: Subset) -> Subset:
        """The whole core, also for a working set, whose `core` gives only the part that is cheap to find."""
        return self.core(valid)

    def core(self, valid: Subset) -> Subset:
        """The attributes of every reduct. Only members of a valid subset need testing."""
        core = valid.copy()
        for attribute in np.flatnonzero(valid):
            core[attribute] = not self.is_valid(np.arange(self.width) != attribute)
        return core
