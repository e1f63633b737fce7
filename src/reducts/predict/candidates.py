"""What the selection chooses from: columns, or groups of them, each at a price and under the user's caps."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from reducts.options.prediction import Choosing
from reducts.problem.pricing import items_of, price
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.errors import InputError
from reducts.support.notes import keyword


@dataclass(frozen=True, eq=False)
class Candidates:
    """Numbered items, each a column or a group. An item is selected whole, and items may share attributes."""

    names: list[str]  # by item
    pair_items: Integers  # with `pair_attributes`: each pair says that an item holds an attribute
    pair_attributes: Integers
    prices: Integers  # by item, in steps; all 1 without costs
    step: Fraction  # the cost that a price of 1 stands for
    priced: bool
    required: Integers  # items
    most_items: int
    most_steps: int

    @classmethod
    def of(cls, table: DecisionTable, options: Choosing) -> Candidates:
        groups, costs, require = options.groups, options.costs, options.require
        max_size, max_cost = options.max_size, options.max_cost
        if max_cost is not None and costs is None:
            raise InputError(f"{keyword('max_cost')} needs {keyword('costs')}")
        held = items_of(table, groups or ())
        prices, step = (
            (np.ones(len(held), np.int64), Fraction(1)) if costs is None else price(table, held, costs)
        )
        items = np.repeat(np.arange(len(held)), [len(attributes) for attributes in held.values()])
        attributes = np.concatenate(list(held.values()))
        required: list[int] = []
        for attribute in table.locate(require):
            sharing = items[attributes == attribute]
            if not set(sharing) & set(required):
                required.append(sharing[prices[sharing].argmin()])
        total = int(prices.sum())
        candidates = cls(
            *(list(held), items, attributes, prices, step, costs is not None, np.array(required, np.int64)),
            most_items=len(held) if max_size is None else max_size,
            most_steps=total if max_cost in (None, np.inf) else int(Fraction(str(max_cost)) / step),
        )
        candidates._check_caps()
        return candidates

    def of_size(self, size: int) -> Candidates:
        """For a selection of just this many items."""
        if size > len(self):
            raise InputError(
                f"{keyword('n_features_to_select')} is {size}, but the table has {len(self):,} usable columns"
            )
        if not len(self.required) <= size <= self.most_items:
            reason = (
                "fewer than are required" if size <= self.most_items else f"more than {keyword('max_size')}"
            )
            raise InputError(f"{keyword('n_features_to_select')} is {size}, {reason}")
        others = np.sort(np.delete(self.prices, self.required))[: size - len(self.required)]
        if self.steps(self.required) + others.sum() > self.most_steps:
            raise InputError(f"{keyword('max_cost')} does not buy {size} columns")
        return replace(self, most_items=size)

    def _check_caps(self) -> None:
        if len(self.required) > self.most_items:
            raise InputError(
                f"{keyword('max_size')} is {self.most_items}, but {len(self.required)} columns are required"
            )
        if not self.allows(self.required):
            raise InputError(
                f"the required columns cost {self.cost(self.required):g}, more than {keyword('max_cost')}"
            )
        if self.prices.min() > self.most_steps:
            cheapest = int(self.prices.argmin())
            raise InputError(
                f"{keyword('max_cost')} buys nothing: the cheapest column, {self.names[cheapest]!r}, "
                f"costs {self.cost([cheapest]):g}"
            )

    def __len__(self) -> int:
        return len(self.names)

    def attributes(self, items: Collection[int]) -> Integers:
        """The attributes of some items, in the table's order."""
        return np.unique(self.pair_attributes[self._among(items)])

    def steps(self, items: Collection[int]) -> int:
        return int(self.prices[list(items)].sum())

    def cost(self, items: Collection[int]) -> float:
        return float(self.steps(items) * self.step) if self.priced else len(items)

    def allows(self, items: Collection[int]) -> bool:
        return len(items) <= self.most_items and self.steps(items) <= self.most_steps

    def importance(self, items: Integers, by_attribute: Reals) -> Reals:
        """Each item's importance, from that of `attributes(items)`. A shared attribute's is divided."""
        among = self._among(items)
        _, place, sharing = np.unique(self.pair_attributes[among], return_inverse=True, return_counts=True)
        return np.bincount(self.pair_items[among], (by_attribute / sharing)[place], len(self))[items].astype(
            np.float64
        )

    def _among(self, items: Collection[int]) -> Flags:
        """The pairs that belong to some items."""
        chosen = np.zeros(len(self), np.bool_)
        chosen[np.fromiter(items, np.int64, len(items))] = True
        return chosen[self.pair_items]
