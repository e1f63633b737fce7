"""`find_reduct`."""

from dataclasses import replace

import numpy as np

from reducts.analysis.alone import borrowed_cuts
from reducts.api.posing import posed
from reducts.api.solvers import solver_for
from reducts.api.trial import evidence_for, refuse_idle_folds
from reducts.kernels import compiling
from reducts.options.calls import FindCall
from reducts.problem.margins import margins_of
from reducts.problem.pricing import with_prices
from reducts.problem.question import Question, names_of
from reducts.problem.result import Reduct
from reducts.problem.statement import Outcome
from reducts.published import methods
from reducts.support.budget import Meter
from reducts.support.errors import Interrupted
from reducts.support.options import filled, takes


@takes(FindCall)
def find_reduct(call: FindCall) -> Reduct:
    """Find the fewest columns of X that decide y as well as all of them do.

    X is a path, the name of an embedded table, a `DecisionTable`, a frame, an array or a list of rows.
    A DuckDB relation, a Polars LazyFrame or a PySpark DataFrame is searched where it is.
    y holds the decisions or names their column; for a file it defaults to the declared or last one.
    The answer describes these rows; `evidence=True` also scores it on held-out ones.
    Ctrl-C raises `Interrupted`, whose `result` is the best answer so far.

    >>> best = find_reduct("flu")
    >>> best.attributes, best.optimal
    (('Headache', 'Snivel'), True)
    """
    meter, compiled = Meter(call), compiling.seconds
    refuse_idle_folds(call)
    call = with_prices(call)
    solver = solver_for(call.method, call)
    with posed(call, call.y, solver.abilities, meter, may_sample=True) as question:
        outcome = solver.solve(question, meter)
        result = _describe(question, outcome, methods.name_of(call.method), meter, compiled)
    if outcome.stop_reason == "interrupted":
        raise Interrupted(result)
    if not call.evidence:
        return result
    try:
        attributes = question.attributes(outcome.subset)
        return replace(result, evidence=evidence_for(question, attributes, call, meter.seed, searched=True))
    except KeyboardInterrupt:
        raise Interrupted(result) from None


def _describe(question: Question, outcome: Outcome, method: str, meter: Meter, compiled: float) -> Reduct:
    table, rows, problem, goal = question.table, question.rows, question.problem, question.goal
    attributes, total = question.attributes(outcome.subset), question.total
    cost = int(problem.costs @ outcome.subset)
    may_lose = goal.may_lose or outcome.criterion is not None
    is_reduct = question.is_reduct(attributes) if may_lose or question.constrained else True
    core = outcome.core
    if problem.requirement.vote:  # A vote need not keep the columns of every reduct.
        core = None
    elif core is None or problem.rows is not rows:
        is_valid = not may_lose or rows.is_valid(attributes)
        core = question.core(attributes if is_valid else np.ones(rows.width, np.bool_))
    kept, lost = rows.positive(attributes) if may_lose else rows.full_positive, question.lost()
    unseparated = round(lost.get("binning", 0) * total)
    fields = dict(
        attributes=names_of(table, attributes),
        indices=tuple([table.positions[attribute] for attribute in attributes.nonzero()[0].tolist()]),
        lower_bound=problem.amount(outcome.lower_bound),
        optimal=outcome.optimal if outcome.optimal is not None else outcome.lower_bound >= cost,
        criterion=outcome.criterion or goal.criterion,
        is_reduct=is_reduct,
        cost=problem.amount(cost),
        full_cost=len(problem.costs) if goal.costs is None else problem.amount(int(problem.costs.sum())),
        dependency=kept / total,
        by_class=question.by_class(attributes, kept),
        full_dependency=rows.full_positive / total,
        core=None if core is None else names_of(table, core),
        rows=total,
        contradicted=total - rows.full_positive - unseparated,
        unseparated=unseparated,
        identical=question.identical(),
        columns=rows.width,
        target=table.target.name,
        set_aside=table.set_aside,
        bins=question.binned.bins,
        for_these_cuts=question.binned.for_these_cuts,
        lost=lost,
        notes=question.notes + (() if question.tolerances else borrowed_cuts(question, attributes)),
        method=method,
        seed=meter.seed,
        stop_reason=outcome.stop_reason,
        evaluations=meter.evaluations,
        seconds=meter.seconds,
        compile_seconds=compiling.seconds - compiled,
        passes=meter.passes,
        has_target=table.has_target,
        goal=goal,
        raw=outcome.raw,
        history=outcome.history,
        found=tuple([names_of(table, subset) for subset in outcome.found]),
        **margins_of(question, attributes),
    )
    return filled(Reduct, fields)
