"""How much each row and each class counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.decimals import widened
from reducts.support.errors import InputError, unknown
from reducts.support.notes import keyword


def by_row(table: DecisionTable, given: Any, name: str) -> NDArray[Any]:
    """An option's value for each row of the input, without the rows that have no decision."""
    values, height = np.asarray(given), len(table.codes) + table.unlabelled
    if values.shape != (height,):
        raise InputError(
            f"{keyword(name)} needs a column's name, or one value for each of the {height:,} rows"
        )
    return values[np.asarray(table.row_numbers)] if table.unlabelled else values


def checked_weights(values: Any) -> Reals:
    """Weights as numbers, or an error that says what is wrong with them."""
    try:
        weights = widened(np.asarray(values))
    except TypeError, ValueError:
        raise InputError(f"{keyword('sample_weight')} must hold numbers") from None
    if wrong := np.count_nonzero(~np.isfinite(weights) | (weights < 0)):
        raise InputError(
            f"{keyword('sample_weight')} must be a number from 0 up in every row; it is not in {wrong:,}"
        )
    if not weights.any():
        raise InputError(f"{keyword('sample_weight')} is zero in every row")
    return weights


def row_weights(table: DecisionTable, given: Any) -> Reals:
    if given is None:
        return np.ones(len(table.codes))
    if not isinstance(given, str):
        return checked_weights(by_row(table, given, "sample_weight"))
    codes, column = table.cells(given)
    if column.kind != "number":
        raise InputError(f"the weights in {column.name!r} must be numbers")
    return checked_weights(np.append(widened(column.known), np.nan)[codes])


def class_weights(classes: tuple[Any, ...], totals: Reals, given: Any) -> Reals:
    weights, present = np.ones(len(classes)), totals > 0
    if given is None:
        return weights
    if isinstance(given, str) and given == "balanced":
        weights[present] = totals[present].mean() / totals[present]
        return weights
    if not isinstance(given, Mapping):
        raise InputError(f"{keyword('class_weight')} must be 'balanced', or map classes to weights")
    by_value = {value: code for code, value in enumerate(classes)}
    by_text = {str(value).casefold(): code for code, value in enumerate(classes)}
    for name, weight in given.items():
        code = by_value.get(name, by_text.get(str(name).casefold()))
        if code is None:
            raise unknown("class", name, [str(classes[each]) for each in np.flatnonzero(present)])
        try:
            weights[code] = float(weight)
        except TypeError, ValueError:
            weights[code] = np.nan
        if not 0 < weights[code] < np.inf:
            raise InputError(f"the weight of class {name!r} must be a number above 0, not {weight!r}")
    return weights
