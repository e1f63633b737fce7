"""`find_reduct`."""

from typing import Any

import numpy as np

from reducts.api.posing import posed
from reducts.api.result import Reduct
from reducts.engines.opening import Lazy, opened
from reducts.engines.options import Engine
from reducts.exact import greedy, solver
from reducts.exact import working as search
from reducts.problem.goal import Goal, Method
from reducts.problem.question import Question, names_of
from reducts.problem.statement import Outcome
from reducts.published import methods
from reducts.relations.working import WorkingSet
from reducts.support import compiling
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError, Interrupted
from reducts.support.options import OnTable, option_group, part, takes
from reducts.tables.options import Reading

_NEEDS_EXACT = ("epsilon", "max_size")
_NEEDS_BUILT_IN = ("costs", "groups")


@option_group
class FindCall(Engine, Budget, Reading, Goal, Method, OnTable):
    """The parameters of `find_reduct`."""


@takes(FindCall)
def find_reduct(call: FindCall) -> Reduct:
    """Find the fewest columns of X that decide y as well as all of them do.

    X is a path, the name of an embedded table, a `DecisionTable`, a frame, an array or a list of rows.
    A DuckDB relation, a Polars LazyFrame or a PySpark DataFrame is searched where it is.
    y holds the decisions or names their column; for a file it defaults to the declared or last one.
    Ctrl-C raises `Interrupted`, whose `result` is the best answer so far.

    >>> best = find_reduct("flu")
    >>> best.attributes, best.optimal
    (('Headache', 'Snivel'), True)
    """
    meter, goal, compiled = Meter(call), part(Goal, call), compiling.seconds
    name = methods.name_of(call.method)
    _refuse_what_cannot_be_honoured(call.method, name, goal)
    needs_all_rows = _needs_all_rows(call.method, name, goal)
    with opened(call.X, call, call, meter.workers) as X:
        if needs_all_rows and isinstance(X, Lazy):
            raise InputError(f"{needs_all_rows} needs the table in memory")
        with posed(X, call.y, call, goal, call, meter, goal.costs, may_sample=not needs_all_rows) as question:
            outcome = _solve(call.method, question, goal, meter)
            result = _describe(question, outcome, goal, name, meter, compiling.seconds - compiled)
    if outcome.stop_reason == "interrupted":
        raise Interrupted(result)
    return result


def _refuse_what_cannot_be_honoured(method: Any, name: str, goal: Goal) -> None:
    if method == "exact":
        return
    if method != "greedy":
        methods.resolve(method)
    for option in _NEEDS_EXACT if method == "greedy" else _NEEDS_EXACT + _NEEDS_BUILT_IN:
        if getattr(goal, option) is not None:
            raise InputError(f"the method {name!r} cannot honour {option}; the method 'exact' can")
    if name in methods.OWN_CRITERION and goal.criterion != "positive":
        raise InputError(
            f"the method {name!r} has a criterion of its own, and cannot keep {goal.criterion!r}"
        )


def _needs_all_rows(method: Any, name: str, goal: Goal) -> str | None:
    """The method or option, if any, that cannot run on a working set."""
    if method not in methods.BUILT_IN:
        return f"the method {name!r}"
    return next((option for option in _NEEDS_EXACT if getattr(goal, option) is not None), None)


def _solve(method: Any, question: Question, goal: Goal, meter: Meter) -> Outcome:
    if isinstance(question.rows, WorkingSet):
        return search.solve(question.problem, question.rows, meter, prove=method == "exact")
    if goal.epsilon is not None or goal.max_size is not None:
        from reducts.api.tradeoff import solve_approximately

        return solve_approximately(question, goal, meter)
    if method in methods.BUILT_IN:
        return (solver if method == "exact" else greedy).solve(question.problem, meter)
    return methods.solve(method, question.problem, meter)


def _describe(
    question: Question, outcome: Outcome, goal: Goal, method: str, meter: Meter, compile_seconds: float
) -> Reduct:
    table, rows, problem = question.table, question.rows, question.problem
    attributes, total = question.attributes(outcome.subset), question.total
    cost = int(problem.costs @ outcome.subset)
    may_lose = goal.epsilon is not None or goal.max_size is not None or outcome.criterion is not None
    is_reduct = question.is_reduct(attributes) if may_lose or question.constrained else True
    core = outcome.core
    if core is None or problem.rows is not rows:
        is_valid = not may_lose or rows.is_valid(attributes)
        core = question.core(attributes if is_valid else np.ones(rows.width, np.bool_))
    return Reduct(
        attributes=names_of(table, attributes),
        indices=tuple([table.positions[attribute] for attribute in attributes.nonzero()[0].tolist()]),
        lower_bound=problem.amount(outcome.lower_bound),
        optimal=outcome.optimal if outcome.optimal is not None else outcome.lower_bound >= cost,
        criterion=outcome.criterion or goal.criterion,
        is_reduct=is_reduct,
        cost=problem.amount(cost),
        dependency=(rows.positive(attributes) if may_lose else rows.full_positive) / total,
        full_dependency=rows.full_positive / total,
        core=None if core is None else names_of(table, core),
        rows=total,
        contradicted=total - rows.full_positive,
        columns=rows.width,
        target=table.target.name,
        set_aside=table.set_aside,
        bins=table.bins,
        lost=question.lost(),
        notes=question.notes,
        method=method,
        seed=meter.seed,
        stop_reason=outcome.stop_reason,
        evaluations=meter.evaluations,
        seconds=meter.seconds,
        compile_seconds=compile_seconds,
        passes=meter.passes,
        has_target=table.has_target,
        goal=goal,
        raw=outcome.raw,
        history=outcome.history,
        found=tuple([names_of(table, subset) for subset in outcome.found]),
    )
