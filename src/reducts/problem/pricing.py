"""Groups and costs: from the user's names and prices to items that are selected whole, at whole prices."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from math import gcd, isfinite
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.options.goal import Goal
from reducts.options.prediction import Choosing
from reducts.schema.table import DecisionTable, locate
from reducts.support.errors import InputError
lazy from reducts.tables.memberships import read_memberships
lazy from reducts.tables.prices import read_costs

type Items = dict[str, list[int]]  # the name of a group or of a column on its own -> its attributes
_DIGITS = 13  # of the highest price that count; sums then stay far inside 64 bits
_MOST_ROUNDING = Decimal("1e-4")  # of any one price


def items_of(table: DecisionTable, groups: Any) -> Items:
    """Each group, then each column that is in no group."""
    groups = named_groups(groups)
    named = list(groups.items()) if isinstance(groups, Mapping) else [(None, members) for members in groups]
    # All at once, since each search by name goes through every column.
    located = iter(table.locate([member for _, members in named for member in members]) if named else ())
    items: Items = {}
    names = table.names
    for name, members in named:
        if not (attributes := list(islice(located, len(members)))):
            raise InputError("a group needs at least one column")
        items["+".join(names[a] for a in attributes) if name is None else str(name)] = attributes
    grouped = {attribute for attributes in items.values() for attribute in attributes}
    for attribute, name in enumerate(names):
        if attribute not in grouped and items.setdefault(name, [attribute]) != [attribute]:
            raise InputError(f"the group {name!r} has the name of a column that is not in it")
    return items


def named_groups(groups: Any) -> Any:
    """The groups themselves, where a file was named."""
    return read_memberships(groups, "column", "group") if isinstance(groups, str | PathLike) else groups


def with_prices[Options: Goal | Choosing](options: Options) -> Options:
    """The options with files of costs and groups read, once and before the work starts."""
    if isinstance(options.groups, str | PathLike):
        options = replace(options, groups=named_groups(options.groups))
    is_file = isinstance(options.costs, str | PathLike)
    return replace(options, costs=read_costs(str(options.costs))) if is_file else options


def price(table: DecisionTable, items: Items, costs: Any) -> tuple[NDArray[np.int64], Fraction]:
    """The price of each item as a whole number, and what 1 stands for."""
    prices, names = _by_name(table, items, costs), table.names
    amounts = [_price_of(name, [names[a] for a in members], prices) for name, members in items.items()]
    step = Decimal(1).scaleb(max(amounts, default=Decimal(0)).adjusted() - _DIGITS + 1)
    whole = [round(amount / step) for amount in amounts]
    for name, amount, steps in zip(items, amounts, whole, strict=True):
        if abs(steps * step - amount) > amount * _MOST_ROUNDING:
            raise InputError(
                f"the cost of {name!r} is lost beside the highest, {max(amounts):g}; "
                "to rule a column out, use ignore"
            )
    divisor = gcd(*whole) or 1
    return np.array(whole, np.int64) // divisor, Fraction(step) * divisor


def _by_name(table: DecisionTable, items: Items, costs: Any) -> dict[str, Decimal]:
    """The costs under their exact names. They may well cover columns that are not in question."""
    width = len(table.names) + len(table.set_aside)
    if not isinstance(costs, Mapping):
        if len(costs) != width:
            raise InputError(
                f"a list of costs needs one for each of the {width:,} columns, not {len(costs):,}"
            )
        costs = dict(enumerate(costs))
    # An integer is a position in X, where columns that are set aside keep their places.
    placed = {key for key in costs if isinstance(key, int | np.integer) and 0 <= key < width}
    prices = {
        name: _amount(name, costs[position])
        for name, position in zip(table.names, table.positions, strict=True)
        if position in placed
    }
    names = list(dict.fromkeys([*table.names, *items, *table.set_aside, *table.targets]))
    keys = [key for key in costs if key not in placed]
    for key, at in zip(keys, locate(map(str, keys), names), strict=True):
        if names[at] not in table.set_aside or names[at] in items:
            prices[names[at]] = _amount(key, costs[key])
    return prices


def _amount(name: object, value: Any) -> Decimal:
    if value is None:
        raise InputError(f"there is no cost for {name!r}: its cell is empty")
    try:
        if isfinite(number := float(value)) and number >= 0:
            return Decimal(repr(number))
    except TypeError, ValueError:
        pass
    raise InputError(f"the cost of {name!r} must be a number from 0 up, not {value!r}")


def _price_of(name: str, members: list[str], prices: dict[str, Decimal]) -> Decimal:
    """A group without a price of its own has the one price that its columns share."""
    candidates = (
        {prices[name]} if name in prices else {prices[column] for column in members if column in prices}
    )
    if len(candidates) > 1:
        raise InputError(f"the columns of group {name!r} differ in cost; give the group a cost of its own")
    if not candidates:
        raise InputError(
            f"there is no cost for {name!r}; every column needs one, or leave it out with ignore"
        )
    return candidates.pop()
