"""From any input in memory and a goal to the table, its tolerances, and the relation between its rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.kernels.jit import kernel
from reducts.options.goal import Goal
from reducts.options.prediction import ROLES
from reducts.options.reading import Reading
from reducts.problem.supported_options import TOLERANCES, WILDCARDS
from reducts.relations.equality.rows import NamedRows, Rows
from reducts.relations.grouped import Grouping
from reducts.relations.relation import Relation
from reducts.relations.tolerance.intervals import Likeness, Reach, reach_of
from reducts.relations.tolerance.tolerant import DistantRows, IncompleteRows, TolerantRows
from reducts.schema.table import Column, DecisionTable
from reducts.support.decimals import widened
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.tables.loading import load_literal, load_typed
from reducts.tables.measurements import bin_measurements
from reducts.tables.named import keeping
from reducts.tables.preprocessing import with_kinds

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
    numbers = (known - known[:1]) / np.timedelta64(1, "D") if known.dtype.kind in "mM" else widened(known)
    return numbers if column.missing is None else np.append(numbers, np.nan)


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


def table_for(
    X: Any, y: Any, reading: Reading, goal: Goal, take_out: Mapping[str, str] = frozendict()
) -> Binned:
    """The table as a question with this goal sees it: a column with a tolerance keeps its values.

    `take_out` names columns that have another role, such as dividing the folds, each with that reason.
    """
    if isinstance(X, Binned):
        return X
    if isinstance(goal.sample_weight, str):
        take_out = {**take_out, goal.sample_weight: ROLES["sample_weight"]}
    if not goal.tolerance and goal.radius is None:
        return bin_measurements(load_typed(X, y, reading, take_out=take_out), reading)

    table, options = load_literal(X, y, reading), keeping(reading, goal)
    if named := list(named_tolerances(table, goal)):
        nominal = {*table.spell_labels(reading.nominal), *table.nominal}
        for option, columns in (("nominal", nominal), ("cuts", set(table.spell_labels(reading.cuts)))):
            if both := columns.intersection(named):
                raise InputError(
                    f"column {min(both)!r} is in {keyword(option)}, so it cannot have a tolerance"
                )
        options = replace(options, numeric=[*table.spell_labels(reading.numeric), *named])
    table = with_kinds(table, options, numeric_target=table.target.name in named, take_out=take_out)
    if goal.radius is not None:
        named += set(table.measurements).difference(table.spell_labels(reading.cuts))
    return bin_measurements(table, options, leave=named)


def resolved(goal: Goal, table: DecisionTable) -> Goal:
    """The goal, with what the table's format asks of missing cells unless the user has chosen."""
    return replace(goal, missing=table.missing) if goal.missing is None and table.missing else goal


def decisions_of(binned: Binned) -> NDArray[np.int32]:
    """Without a decision, each distinct row is its own."""
    table = binned.table
    return table.decisions if table.has_target else Rows(binned.codes, table.decisions).merged


def asks_every_pair(table: DecisionTable, goal: Goal) -> bool:
    """Whether two rows of different names must stay apart even if each has a twin or a failed call."""
    return (
        (table.tells_apart or table.missing == "wildcard")
        and goal.criterion == "positive"
        and not goal.may_lose
    )


def relation_of(
    binned: Binned,
    goal: Goal,
    decisions: NDArray[np.int32] | None = None,
    tolerances: dict[str, Amount] | None = None,
) -> Relation:
    """Which pairs of the table's rows must be told apart, and which columns do so."""
    table = binned.table
    tolerances = tolerances_of(binned, goal) if tolerances is None else tolerances
    wildcards, every_pair = (goal.missing or table.missing) == "wildcard", asks_every_pair(table, goal)
    if decisions is None and not (table.has_target or tolerances or wildcards):
        return Rows(binned.codes, None)
    decisions = decisions_of(binned) if decisions is None else decisions
    if tolerances:
        TOLERANCES.check(goal)
        likeness = likeness_of(table, tolerances, wildcards)
        if likeness.outcome is not None and goal.max_errors is not None:
            raise InputError(
                f"{keyword('max_errors')} needs classes to vote on, not a decision with a tolerance"
            )
        return TolerantRows(binned.codes, decisions, likeness, every_pair and likeness.outcome is None)
    if wildcards:
        WILDCARDS.check_wildcards(goal)
        return IncompleteRows(
            binned.codes, decisions, [column.missing for column in binned.columns], every_pair
        )
    return NamedRows(binned.codes, decisions) if every_pair else Rows(binned.codes, decisions, goal.criterion)


def with_distance(binned: Binned, goal: Goal, rows: Relation, grouping: Grouping | None) -> DistantRows:
    """The pairs of a relation in memory, each to be told apart `min_distance` times."""
    if isinstance(rows, Rows) and goal.criterion == "positive":
        decisions = binned.table.decisions if binned.table.has_target else rows.merged
        rows = TolerantRows(binned.codes, decisions, Likeness(), isinstance(rows, NamedRows), rows)
    elif isinstance(rows, Rows):
        labels = rows.packed.labels[rows.merged]
        rows = TolerantRows(binned.codes, labels - labels.min(), Likeness())
    assert isinstance(rows, TolerantRows)
    return DistantRows(rows, goal.min_distance, grouping)
