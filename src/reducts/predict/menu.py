"""What the selection chooses from: columns, or groups of them, each at a price and under the user's caps."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from reducts.problem.pricing import price, units_of
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError
from reducts.support.notes import keyword


@dataclass(frozen=True, eq=False)
class Menu:
    """A unit is bought whole and counts once. Units go by their numbers, and may share attributes."""

    names: list[str]  # by unit
    units: Integers  # with `members`: each pair says that a unit holds an attribute
    members: Integers
    prices: Integers  # by unit, in steps; all 1 without costs
    step: Fraction
    priced: bool
    required: Integers  # units
    most_units: int
    most_steps: int

    @classmethod
    def of(cls, table: DecisionTable, options: Any = None) -> Menu:
        """`options` is any group; its `groups`, `costs`, `require` and caps apply if it has them."""
        groups, costs, require, max_size, max_cost = (
            getattr(options, name, None) for name in ("groups", "costs", "require", "max_size", "max_cost")
        )
        if max_cost is not None and costs is None:
            raise InputError(f"{keyword('max_cost')} needs {keyword('costs')}")
        held = units_of(table, groups or ())
        prices, step = (
            (np.ones(len(held), np.int64), Fraction(1)) if costs is None else price(table, held, costs)
        )
        units = np.repeat(np.arange(len(held)), [len(members) for members in held.values()])
        members = np.concatenate(list(held.values()))
        required: list[int] = []
        for attribute in table.locate(require):
            holders = units[members == attribute]
            if not set(holders) & set(required):
                required.append(holders[prices[holders].argmin()])
        total = int(prices.sum())
        menu = cls(
            *(list(held), units, members, prices, step, costs is not None, np.array(required, np.int64)),
            most_units=len(held) if max_size is None else max_size,
            most_steps=total if max_cost in (None, np.inf) else int(Fraction(str(max_cost)) / step),
        )
        menu._check_caps()
        return menu

    def of_size(self, size: int) -> Menu:
        """For a selection of just this many units."""
        if not len(self.required) <= size <= self.most_units:
            reason = (
                "fewer than are required" if size <= self.most_units else f"more than {keyword('max_size')}"
            )
            raise InputError(f"{keyword('n_features_to_select')} is {size}, {reason}")
        others = np.sort(np.delete(self.prices, self.required))[: size - len(self.required)]
        if self.steps(self.required) + others.sum() > self.most_steps:
            raise InputError(f"{keyword('max_cost')} does not buy {size} columns")
        return replace(self, most_units=size)

    def _check_caps(self) -> None:
        if len(self.required) > self.most_units:
            raise InputError(
                f"{keyword('max_size')} is {self.most_units}, but {len(self.required)} columns are required"
            )
        if not self.allows(self.required):
            raise InputError(
                f"the required columns cost {self.cost(self.required):g}, more than {keyword('max_cost')}"
            )
        if self.prices.min() > self.most_steps:
            cheapest = self.prices.argmin()
            raise InputError(
                f"{keyword('max_cost')} buys nothing: the cheapest column, {self.names[cheapest]!r}, "
                f"costs {self.cost([cheapest]):g}"
            )

    @property
    def has_groups(self) -> bool:
        """If not, `members` has the one attribute of each unit."""
        return len(self.members) > len(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def attributes(self, units: Any) -> Integers:
        """The attributes of some units, in the table's order."""
        return np.unique(self.members[self._among(units)])

    def steps(self, units: Any) -> int:
        return int(self.prices[list(units)].sum())

    def cost(self, units: Any) -> float:
        return float(self.steps(units) * self.step) if self.priced else len(units)

    def allows(self, units: Any) -> bool:
        return len(units) <= self.most_units and self.steps(units) <= self.most_steps

    def credit(self, units: Integers, by_attribute: Reals) -> Reals:
        """Each unit's credit, from that of `attributes(units)`. Units that share an attribute share its."""
        among = self._among(units)
        _, place, holders = np.unique(self.members[among], return_inverse=True, return_counts=True)
        return np.bincount(self.units[among], (by_attribute / holders)[place], len(self))[units].astype(
            np.float64
        )

    def _among(self, units: Any) -> Any:
        chosen = np.zeros(len(self), np.bool_)
        chosen[np.asarray(units, np.int64)] = True
        return chosen[self.units]
