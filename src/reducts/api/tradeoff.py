"""Fewer columns for a little loss: `tradeoff`, and `find_reduct` with `epsilon` or `max_size`."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil

from reducts.exact.curve import Curve
from reducts.problem.goal import Bounded, Goal
from reducts.problem.question import Question, names_of
from reducts.problem.statement import Outcome
from reducts.support.budget import Budget, Meter
from reducts.support.display import Displayed
from reducts.support.errors import InputError, Interrupted
from reducts.support.options import OnTable, option_group, takes
from reducts.tables.loading import load
from reducts.tables.options import Reading


@dataclass(frozen=True)
class Point:
    """The best subset found with at most `size` columns, each group counted once."""

    size: int
    attributes: tuple[str, ...]
    positive_rows: int
    dependency: float
    proven: bool  # no subset of this size keeps more
    is_reduct: bool


@dataclass(frozen=True)
class Tradeoff(Displayed):
    """The best dependency at each size, up to that of the shortest reduct found."""

    points: tuple[Point, ...]
    rows: int
    full_dependency: float
    stop_reason: str
    seconds: float = field(compare=False)


@option_group
class TradeoffCall(Budget, Reading, Bounded, OnTable):
    """The parameters of `tradeoff`."""


@takes(TradeoffCall)
def tradeoff(call: TradeoffCall) -> Tradeoff:
    """The most that 1, 2, ... columns can keep of the dependency.

    >>> [(point.size, point.dependency) for point in tradeoff("flu").points]
    [(1, 0.4), (2, 1.0)]
    """
    meter = Meter(call)
    question = Question(load(call.X, call.y, call), call)
    return trace(question, _start(question, call, meter), call.max_size)


def trace(question: Question, curve: Curve, max_size: int | None) -> Tradeoff:
    """Search each size, and name the best subsets."""
    meter, total = curve.meter, question.total
    shortest = int(curve.reduct.subset.sum())
    largest = shortest if max_size is None else min(shortest, max_size)
    proven, points = curve.proven_sizes(largest), []
    for size in range(max(curve.least, min(1, largest)), largest + 1):
        kept, subset = curve.front.within(size)
        attributes, whole = question.attributes(subset), kept == question.rows.full_positive
        names, is_reduct = names_of(question.table, attributes), whole and question.is_reduct(attributes)
        points.append(Point(size, names, kept, kept / total, whole or size in proven, is_reduct))
        if whole:
            break
    settled = curve.stop_reason != "interrupted" and all(point.proven for point in points)
    reason = "proven" if settled else curve.stop_reason
    result = Tradeoff(tuple(points), total, question.rows.full_positive / total, reason, meter.seconds)
    if reason == "interrupted":
        raise Interrupted(result)
    return result


def solve_approximately(question: Question, goal: Goal, meter: Meter) -> Outcome:
    """The cheapest subset that keeps enough; failing that within `max_size`, the best of that size."""
    if goal.costs is not None and goal.max_size is not None:
        raise InputError("max_size asks for the best columns whatever they cost; with costs, use epsilon")
    curve = _start(question, goal, meter)
    if goal.epsilon is not None:
        wanted = ceil((1 - Fraction(str(goal.epsilon))) * question.rows.full_positive)
        outcome = curve.cheapest_keeping(wanted)
        if goal.max_size is None or outcome.subset.sum() <= goal.max_size:
            return outcome
    assert goal.max_size is not None
    return curve.best_of_size(goal.max_size)


def _start(question: Question, bounded: Bounded, meter: Meter) -> Curve:
    if bounded.criterion != "positive":
        raise InputError(f"approximate subsets are for the positive region only, not {bounded.criterion!r}")
    if bounded.max_size is not None and (required := question.problem.required.sum()) > bounded.max_size:
        raise InputError(f"max_size is {bounded.max_size}, but {required} columns are required")
    return Curve(question.problem, meter)
