"""A price list: a file of names and costs."""

from typing import Any

from reducts.support.errors import InputError
from reducts.tables.loading import read_table


def read_costs(path: str) -> dict[str, Any]:
    """The names and prices in a file of two columns, with or without a header."""
    table = read_table(path, no_target=True)
    if len(table.columns) != 2:
        raise InputError(f"{path} must have two columns, a name and a cost; it has {len(table.columns)}")
    names, prices = (
        [column.values[code] for code in table.codes[:, i]] for i, column in enumerate(table.columns)
    )
    costs: dict[str, Any] = {}
    for name, price in zip(map(str, names), prices, strict=True):
        if costs.setdefault(name, price) != price:
            raise InputError(f"{path} gives two costs for {name!r}")
    return costs
