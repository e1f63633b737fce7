"""One run of a method, from its call to its outcome."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reducts.problem.statement import Outcome, Problem
from reducts.published.evaluator import Evaluator, LimitReached
from reducts.published.settings import Search
from reducts.relations.relation import Subset
from reducts.support.budget import Meter
from reducts.support.errors import InputError


class OwnAnswer(NamedTuple):
    """What a method returns to keep its answer as it is, under a criterion of its own."""

    subset: ArrayLike
    criterion: str


def run(method: Callable[..., Any], problem: Problem, meter: Meter) -> Outcome:
    """Run a method until it returns, meets a limit or is interrupted, and make its answer a reduct."""
    rng, answer = np.random.default_rng(meter.seed), None
    evaluator = Evaluator(problem, meter, rng, method if isinstance(method, Search) else Search())
    try:
        if not (isinstance(method, Search) and problem.rows.is_valid(problem.required)):
            answer = method(evaluator, rng)
    except LimitReached:
        pass
    except KeyboardInterrupt:
        evaluator.stop_reason = "interrupted"
    if isinstance(answer, Outcome):
        return answer
    if isinstance(answer, OwnAnswer):
        subset = _flags(answer.subset, problem)
        return Outcome(subset, "finished", optimal=False, criterion=str(answer.criterion))
    return evaluator.finish(_flags(evaluator.best if answer is None else answer, problem))


def _flags(answer: ArrayLike, problem: Problem) -> Subset:
    flags, width = np.asarray(answer), problem.rows.width
    if flags.shape != (width,) or not np.isin(flags, (0, 1)).all():
        raise InputError(f"a method must return None or {width} flags, one for each attribute")
    return flags.astype(np.bool_) | problem.required
