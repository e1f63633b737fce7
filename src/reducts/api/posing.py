"""From any input to a `Question`: on all its rows, or on a working set of them."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from reducts.engines.opening import Lazy
from reducts.engines.options import Engine
from reducts.problem.goal import Constraints
from reducts.problem.question import Question
from reducts.relations.tall import TallRows
from reducts.support.budget import Meter
from reducts.tables.loading import load
from reducts.tables.options import Reading


def posed(
    X: Any,
    y: Any,
    reading: Reading,
    goal: Constraints,
    where: Engine,
    meter: Meter,
    costs: Any = None,
    may_sample: bool = False,
) -> AbstractContextManager[Question]:
    """X is what `opened` gives. `may_sample` allows a working set for a table in memory too."""
    if isinstance(X, Lazy):
        from reducts.engines.lazy import posed_lazily

        return posed_lazily(X, y, reading, goal, costs, meter, where.core)
    table, rows = load(X, y, reading), None
    if may_sample and table.has_target and (goal.criterion, goal.missing) == ("positive", "category"):
        rows = TallRows.if_faster(table.codes, table.decisions, meter.seed)
    return nullcontext(Question(table, goal, costs, rows))
