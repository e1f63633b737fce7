"""From `max_errors` and the weights to a vote, and to the errors that it may make."""

from fractions import Fraction
from itertools import count
from math import floor, frexp

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.options.goal import Goal
from reducts.problem.weights import class_weights, row_weights
from reducts.relations.equality.rows import Rows
from reducts.relations.grouped import Grouping
from reducts.relations.measures import MOST_ROWS, BlockVote, NeighbourVote, Vote, WeighedRows
from reducts.relations.relation import Relation
from reducts.relations.tolerance.tolerant import TolerantRows
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_TOTAL_BITS = 60  # of the summed weights, as whole numbers
_TRUSTED_BITS = 48  # of a weight that was worked out in floating point
_MOST_PARTS = 1 << 32  # into which the least weight is divided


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
    errors = (
        Fraction(allowed.removesuffix("%")) * rows / 100 if isinstance(allowed, str) else Fraction(allowed)
    )
    # Errors of exactly the allowance are within it, however the weights were rounded.
    rounding = 0 if vote.total == rows else rows + (vote.total >> _TRUSTED_BITS)
    return min(floor(errors * vote.total / rows) + rounding, vote.total)


def _whole_weights(table: DecisionTable, goal: Goal) -> NDArray[np.int64] | None:
    """In the proportions that the user means, so that 0.1 and 0.2 tie with 0.3."""
    if goal.sample_weight is None and goal.class_weight is None:
        return None
    weights = row_weights(table, goal.sample_weight)
    weights = _in_lowest_terms(weights)
    if goal.class_weight is not None:
        if not table.has_target:
            raise InputError(f"{keyword('class_weight')} needs a decision")
        classes = tuple(table.target.values)
        totals = np.bincount(table.decisions, weights, len(classes)).astype(np.float64)
        weights *= class_weights(classes, totals, goal.class_weight)[table.decisions]
        weights = _in_lowest_terms(weights)
    # A power of two keeps whole numbers exact.
    return np.rint(np.ldexp(weights, _TOTAL_BITS - frexp(weights.sum())[1])).astype(np.int64)


def _in_lowest_terms(weights: Reals) -> Reals:
    """Whole numbers, if the weights are simple fractions of the least. Otherwise scaled to below 1."""
    scaled = np.ldexp(weights, -frexp(weights.max())[1])
    if (least := scaled[scaled > 0].min()) < 1 / _MOST_PARTS:
        return scaled
    ratios, parts = scaled / least, 1
    while parts <= _MOST_PARTS:
        whole = np.rint(multiples := ratios * parts)
        (broken,) = np.nonzero(abs(multiples - whole) > np.ldexp(multiples, -_TRUSTED_BITS))
        if not len(broken):
            return whole
        parts *= _simplest_denominator(Fraction(multiples[broken[0]]))
    return scaled


def _simplest_denominator(number: Fraction) -> int:
    """Of the first fraction that differs from a number only by rounding."""
    nearest = (number.limit_denominator(1 << bits) for bits in count(1))
    return max(
        2, next(near for near in nearest if abs(near - number) <= number / 2**_TRUSTED_BITS).denominator
    )
