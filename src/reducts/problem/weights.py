"""How much each row and each class counts, and the majority vote that they weigh in."""

from collections.abc import Mapping
from fractions import Fraction
from math import floor, frexp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.options.goal import Goal
from reducts.relations.equality.rows import Rows
from reducts.relations.grouped import Grouping
from reducts.relations.measures import MOST_ROWS, BlockVote, NeighbourVote, Vote, WeighedRows
from reducts.relations.relation import Relation
from reducts.relations.tolerance.tolerant import TolerantRows
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.errors import InputError, unknown
from reducts.support.notes import keyword

_TOTAL_BITS = 60  # of the summed weights, as whole numbers
_TRUSTED_BITS = 48  # of a weight that was worked out in floating point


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
        weights = np.asarray(values, np.float64)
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
    return checked_weights(column.numbers[codes])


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


def vote_of(
    binned: Binned, goal: Goal, decisions: NDArray[np.int32], rows: Relation, grouping: Grouping | None
) -> Vote:
    weights = _whole_weights(binned.table, goal)
    if isinstance(rows, Rows):
        return BlockVote(WeighedRows(binned.codes, decisions, rows, weights, grouping))
    assert isinstance(rows, TolerantRows)
    if rows.size > MOST_ROWS:
        raise InputError(
            f"with tolerances or wildcards, {keyword('max_errors')} takes at most {MOST_ROWS:,} distinct "
            f"rows, and this table has {rows.size:,}"
        )
    return NeighbourVote(WeighedRows(binned.codes, decisions, rows.equal, weights, grouping), rows)


def allowed_errors(goal: Goal, vote: Vote, rows: int) -> int:
    """In the vote's units, of which an average row has `vote.total / rows`."""
    allowed = goal.max_errors or 0
    count = (
        Fraction(allowed.removesuffix("%")) * rows / 100 if isinstance(allowed, str) else Fraction(allowed)
    )
    # Errors of exactly the allowance are within it, however the weights were rounded.
    rounding = 0 if vote.total == rows else rows + (vote.total >> _TRUSTED_BITS)
    return min(floor(count * vote.total / rows) + rounding, vote.total)


def _whole_weights(table: DecisionTable, goal: Goal) -> NDArray[np.int64] | None:
    """Scaled by a power of two, so that weights that are counts stay exact."""
    if goal.sample_weight is None and goal.class_weight is None:
        return None
    weights = row_weights(table, goal.sample_weight)
    weights = np.ldexp(weights, -frexp(weights.max())[1])
    if goal.class_weight is not None:
        if not table.has_target:
            raise InputError(f"{keyword('class_weight')} needs a decision")
        classes = tuple(table.target.values)
        totals = np.bincount(table.decisions, weights, len(classes)).astype(np.float64)
        weights *= class_weights(classes, totals, goal.class_weight)[table.decisions]
    return np.rint(np.ldexp(weights, _TOTAL_BITS - frexp(weights.sum())[1])).astype(np.int64)
