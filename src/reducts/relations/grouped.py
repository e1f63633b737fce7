"""Rows seen through groups of attributes, each of which acts as one attribute."""

import numpy as np
from numpy.typing import NDArray

from reducts.relations.conflicts import smallest, to_bits, to_flags
from reducts.relations.relation import Attributes, Conflicts, Relation, Subset, dearest_first


class GroupedRows(Relation):
    """`members` lists the attributes of each group. Groups may overlap, and cover all attributes."""

    def __init__(self, rows: Relation, members: list[list[int]]) -> None:
        self.rows, self.width = rows, len(members)
        self.size, self.full_positive, self.effort_a_row = rows.size, rows.full_positive, rows.effort_a_row
        sizes = np.array([len(group) for group in members])
        self._attributes, self._starts = np.concatenate(members), sizes.cumsum() - sizes
        self._groups = np.arange(self.width).repeat(sizes)

    def attributes(self, subset: Subset) -> Subset:
        """The attributes of the flagged groups, along the last axis."""
        flags = np.zeros((*subset.shape[:-1], self.rows.width), np.bool_)
        *lines, places = subset[..., self._groups].nonzero()
        flags[*lines, self._attributes[places]] = True
        return flags

    def holding(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The groups that hold any of the flagged attributes, along the last axis."""
        return np.logical_or.reduceat(flags[..., self._attributes], self._starts, axis=-1)

    def positive(self, subset: Subset) -> int:
        return self.rows.positive(self.attributes(subset))

    def positive_region(self, subset: Subset) -> NDArray[np.bool_]:
        return self.rows.positive_region(self.attributes(subset))

    def clash(self, subset: Subset) -> tuple[int, int] | None:
        return self.rows.clash(self.attributes(subset))

    def conflicts(self, subset: Subset, pairs: int, keep: int) -> Conflicts:
        return self._regroup(self.rows.conflicts(self.attributes(subset), pairs, keep))

    def all_conflicts(self, subset: Subset, most: int) -> Conflicts | None:
        found = self.rows.all_conflicts(self.attributes(subset), most)
        return None if found is None else self._regroup(found)

    def _regroup(self, found: Conflicts) -> Conflicts:
        return smallest(to_bits(self.holding(to_flags(found, self.rows.width))), len(found))

    def grow(self, start: Subset, costs: NDArray[np.int64]) -> Attributes:
        places = dearest_first(np.arange(len(self._groups)), costs[self._groups])
        cheapest = dict(zip(self._attributes[places], self._groups[places], strict=True))
        groups = np.array([cheapest[attribute] for attribute in range(self.rows.width)])
        subset, added = start.copy(), []
        for group in groups[self.rows.grow(self.attributes(start), costs[groups])]:
            if not self.is_valid(subset) and not subset[group]:
                subset[group] = True
                added.append(group)
        return np.array(added, np.int64)
