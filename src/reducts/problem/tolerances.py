"""From the user's tolerances, in each column's own unit, to the codes that are alike."""

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.kernels.jit import kernel
from reducts.options.goal import Goal
from reducts.relations.intervals import Likeness, Reach, reach_of
from reducts.schema.table import Column, DecisionTable
from reducts.support.errors import InputError
from reducts.support.notes import keyword

type Amount = float | str  # in the column's unit, or a percentage


def named_tolerances(table: DecisionTable, goal: Goal) -> dict[str, Amount]:
    """Those of `tolerance`, by the columns' exact names."""
    given = goal.tolerance or {}
    return dict(zip(table.spell_labels(list(given)), given.values(), strict=True))


def tolerances_of(binned: Binned, goal: Goal) -> dict[str, Amount]:
    """Every tolerance that applies, with the radius turned into each measurement's own unit."""
    table = binned.table
    amounts = named_tolerances(table, goal)
    if goal.radius is None:
        return amounts
    if not table.measurements:
        raise InputError(
            f"{keyword('radius')} is for measurements, and no column is read as one; "
            f"name them with {keyword('numeric')}"
        )
    measured = set(table.measurements).difference(amounts, binned.bins)
    for attribute, name in enumerate(table.names):
        if name in measured:
            numbers = _numbers(table.columns[attribute])
            counts = np.bincount(table.codes[:, attribute], minlength=len(numbers))
            amounts[name] = goal.radius * _deviation(numbers, counts)
    return amounts


def likeness_of(table: DecisionTable, amounts: dict[str, Amount], wildcards: bool) -> Likeness:
    reaches, others, outcome = {}, dict(amounts), None
    for attribute, name in enumerate(table.names):
        if name in others:
            reaches[attribute] = _reach(table.columns[attribute], others.pop(name))
    for name, amount in others.items():
        if name not in table.targets:
            table.locate(name)  # says why it is set aside
        if table.parts:
            raise InputError("a decision that combines several columns cannot have a tolerance")
        outcome = _reach(table.target, amount)
    return Likeness(reaches, [column.missing for column in table.columns] if wildcards else (), outcome)


def _reach(column: Column, amount: Amount) -> Reach:
    if column.cuts is not None:
        raise InputError(f"column {column.name!r} is binned, and cannot have a tolerance too")
    if not column.numeric:
        raise InputError(f"column {column.name!r} does not hold quantities, and cannot have a tolerance")
    if not isinstance(amount, str):
        return reach_of(_numbers(column), float(amount), 0.0)
    if column.kind == "date":
        raise InputError(f"the tolerance of the dates in {column.name!r} must be a number of days")
    return reach_of(_numbers(column), 0.0, float(amount.removesuffix("%")) / 100)


def _numbers(column: Column) -> NDArray[np.float64]:
    """By code, with dates in days."""
    known = column.known
    if known.dtype.kind not in "mM" or not len(known):
        return column.numbers
    days = (known - known[0]) / np.timedelta64(1, "D")
    return days if column.missing is None else np.append(days, np.nan)


@kernel
def _deviation(numbers: NDArray[np.float64], counts: NDArray[np.int64]) -> float:
    """The population standard deviation of a column's finite cells, scaled so that no square overflows."""
    scale = 1e-300
    for code in range(len(numbers)):
        if counts[code] and np.isfinite(numbers[code]):
            scale = max(scale, abs(numbers[code]))
    total, mean, squares = 0, 0.0, 0.0
    for code in range(len(numbers)):
        if counts[code] and np.isfinite(numbers[code]):  # Welford's update loses no digits to a large mean.
            total, gap = total + counts[code], numbers[code] / scale - mean
            mean += gap * counts[code] / total
            squares += counts[code] * gap * (numbers[code] / scale - mean)
    return scale * np.sqrt(max(squares, 0.0) / max(total, 1))
