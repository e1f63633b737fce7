"""The most that each number of columns keeps, in the user's names."""

from dataclasses import dataclass, field

from reducts.exact.curve import Curve
from reducts.problem.question import ClassRows, Question, names_of
from reducts.support.display import Displayed
from reducts.support.errors import Interrupted


@dataclass(frozen=True)
class Point:
    """The best subset found with at most `size` columns, each group counted once."""

    size: int
    attributes: tuple[str, ...]
    positive_rows: int
    dependency: float
    proven: bool  # no subset of this size keeps more
    is_reduct: bool
    by_class: tuple[ClassRows, ...] = ()  # where the dependency is below 1


@dataclass(frozen=True)
class Tradeoff(Displayed):
    """The best dependency at each size, up to that of the shortest reduct found."""

    points: tuple[Point, ...]
    rows: int
    full_dependency: float
    stop_reason: str
    seconds: float = field(compare=False)
    for_these_cuts: bool = False  # as in `Reduct`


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
        by_class = question.by_class(attributes, kept)
        points.append(Point(size, names, kept, kept / total, whole or size in proven, is_reduct, by_class))
        if whole:
            break
    settled = curve.stop_reason != "interrupted" and all(point.proven for point in points)
    reason = "proven" if settled else curve.stop_reason
    dependency = question.rows.full_positive / total
    result = Tradeoff(tuple(points), total, dependency, reason, meter.seconds, question.table.for_these_cuts)
    if reason == "interrupted":
        raise Interrupted(result)
    return result
