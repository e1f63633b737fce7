"""The most that each number of columns, or each cost, keeps, in the user's names."""

from dataclasses import dataclass, field

from reducts.analysis.notes import on_reading
from reducts.exact.curve import Curve
from reducts.problem.question import ClassRows, Question, names_of
from reducts.support.display import Displayed
from reducts.support.errors import Interrupted


@dataclass(frozen=True)
class Point:
    """The best subset found with at most `size` columns, each group counted once, or within `cost`."""

    size: int
    attributes: tuple[str, ...]
    positive_rows: int
    dependency: float
    proven: bool  # no subset of this size, or of this cost, does better
    is_reduct: bool
    by_class: tuple[ClassRows, ...] = ()  # where the dependency is below 1
    cost: float | None = None  # if there are costs
    errors: float | None = None  # if those are counted; an average row weighs 1


@dataclass(frozen=True)
class Tradeoff(Displayed):
    """The best dependency, or the fewest errors, at each size or cost, until nothing more is needed."""

    points: tuple[Point, ...]
    rows: int
    full_dependency: float
    stop_reason: str
    seconds: float = field(compare=False)
    for_these_cuts: bool = False  # as in `Reduct`
    full_errors: float | None = None  # of all columns, if errors are counted
    by_cost: bool = False
    notes: tuple[str, ...] = ()  # on how the table was read


def trace(question: Question, curve: Curve, max_size: int | None) -> Tradeoff:
    """Search each size or cost, and name the best subsets."""
    measure, front, by_cost = curve.measure, curve.front, question.goal.costs is not None
    wanted = measure.full - question.problem.requirement.allowed_errors
    if by_cost:
        highest = curve.proven_cost(wanted)
        proven = [cost for cost in front.steps() if cost <= highest]
        limits = [
            cost for cost in front.steps() if front.within(cost)[1].any() or front.cheapest(wanted) == 0
        ]
    else:
        largest = question.problem.rows.width if max_size is None else max_size
        proven = curve.proven_sizes(largest, wanted)
        largest = min(largest, front.cheapest(wanted))
        limits = list(range(max(curve.least, min(1, largest)), largest + 1))
    points = []
    for limit in limits:
        is_whole = measure.is_monotone and front.within(limit)[0] == measure.full
        points.append(_point(question, curve, limit, limit in proven or (is_whole and not by_cost)))
        if front.within(limit)[0] >= wanted:
            break

    settled = curve.stop_reason != "interrupted" and all(point.proven for point in points)
    result = Tradeoff(
        points=tuple(points),
        rows=question.total,
        full_dependency=question.rows.full_positive / question.total,
        stop_reason="proven" if settled else curve.stop_reason,
        seconds=curve.meter.seconds,
        for_these_cuts=question.binned.for_these_cuts,
        full_errors=question.in_rows(measure.total - measure.full)
        if question.problem.requirement.vote
        else None,
        by_cost=by_cost,
        notes=(*on_reading(question.binned), *question.notes),
    )
    if result.stop_reason == "interrupted":
        raise Interrupted(result)
    return result


def _point(question: Question, curve: Curve, limit: int, proven: bool) -> Point:
    problem, by_cost = question.problem, question.goal.costs is not None
    kept, subset = curve.front.within(limit)
    attributes, vote = question.attributes(subset), problem.requirement.vote
    decided = question.rows.positive(attributes) if vote else kept
    return Point(
        size=int(subset.sum()) if by_cost else limit,
        attributes=names_of(question.table, attributes),
        positive_rows=decided,
        dependency=decided / question.total,
        proven=proven,
        is_reduct=decided == question.rows.full_positive and question.is_reduct(attributes),
        by_class=question.by_class(attributes, decided),
        cost=problem.amount(limit) if by_cost else None,
        errors=question.in_rows(vote.total - kept) if vote else None,
    )
