"""From `max_errors` and the weights to a vote, and to the errors that it may make."""

from fractions import Fraction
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
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_TOTAL_BITS = 60  # of the summed weights, as whole numbers
_TRUSTED_BITS = 48  # of a weight that was worked out in floating point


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
