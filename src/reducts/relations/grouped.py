"""Rows seen through groups of attributes, each of which acts as one attribute."""

import numpy as np
from numpy.typing import NDArray

from reducts.relations.bits import smallest, to_bits, to_flags
from reducts.relations.relation import Attributes, Conflicts, Relation, Subset, dearest_first


class Grouping:
    """`members` lists the attributes of each group. Groups may overlap, and cover all `width` attributes."""

    def __init__(self, members: list[list[int]], width: int) -> None:
        self.groups, self.size, self.width = members, len(members), width
        sizes = np.array([len(group) for group in members])
        self._attributes, self._starts = np.concatenate(members), sizes.cumsum() - sizes
        self._groups = np.arange(self.size).repeat(sizes)

    def attributes(self, subset: Subset) -> Subset:
        """The attributes of the flagged groups, along the last axis."""
        flags = np.zeros((*subset.shape[:-1], self.width), np.bool_)
        *lines, places = subset[..., self._groups].nonzero()
        flags[*lines, self._attributes[places]] = True
        return flags

    def members(self, subset: Subset) -> tuple[Attributes, Attributes]:
        """The attributes of one flagged group after another, and the group of each."""
        places = subset[self._groups]
        return self._attributes[places], self._groups[places]

    def holding(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The groups that hold any of the flagged attributes, along the last axis."""
        return np.logical_or.reduceat(flags[..., self._attributes], self._starts, axis=-1)

    def regroup(self, conflicts: Conflicts) -> Conflicts:
        return to_bits(self.holding(to_flags(conflicts, self.width)))

    def shared(self) -> Subset:
        """The attributes that lie in several groups."""
        return np.bincount(self._attributes) > 1

    def cheapest(self, costs: NDArray[np.int64]) -> Attributes:
        """For each attribute, the cheapest group that holds it."""
        places = dearest_first(np.arange(len(self._groups)), costs[self._groups])[::-1]
        return self._groups[places[np.unique(self._attributes[places], return_index=True)[1]]]


class GroupedRows(Relation):
    """The members of a subset are groups."""

    def __init__(self, rows: Relation, grouping: Grouping) -> None:
        self.rows, self.grouping, self.width = rows, grouping, grouping.size
        self.size, self.full_positive = rows.size, rows.full_positive
        self.effort_per_row, self.effort_per_pair = rows.effort_per_row, rows.effort_per_pair

    @property
    def opposed_pairs(self) -> int:
        return self.rows.opposed_pairs

    def positive(self, subset: Subset) -> int:
        return self.rows.positive(self.grouping.attributes(subset))

    def positive_counts(self, subsets: NDArray[np.bool_]) -> NDArray[np.int64]:
        return self.rows.positive_counts(self.grouping.attributes(subsets))

    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        return self.rows.positive_region(self.grouping.attributes(subset))

    def clash(self, subset: Subset) -> tuple[int, int] | None:
        return self.rows.clash(self.grouping.attributes(subset))

    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        return self._regroup(self.rows.conflicts(self.grouping.attributes(subset), pairs, keep))

    def all_conflicts(self, subset: Subset, most: int) -> Conflicts | None:
        found = self.rows.all_conflicts(self.grouping.attributes(subset), most)
        return None if found is None else self._regroup(found)

    def _regroup(self, found: Conflicts) -> Conflicts:
        return smallest(self.grouping.regroup(found), len(found))

    def grow(self, start: Subset, costs: NDArray[np.int64]) -> Attributes:
        groups, subset, added = self.grouping.cheapest(costs), start.copy(), []
        for group in groups[self.rows.grow(self.grouping.attributes(start), costs[groups])]:
            if not subset[group] and not self.is_valid(subset):
                subset[group] = True
                added.append(group)
        return np.array(added, np.int64)
