"""`find_reduct`: the search, its independent check, and the score of its answer on held-out rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reducts.analysis.notes import with_caveats
from reducts.analysis.result import Origin, Reduct
from reducts.api.posing import posed, solver_for
from reducts.kernels import compiling
from reducts.options.calls import CheckCall, FindCall, PlanCall
from reducts.options.prediction import Validation
from reducts.problem.margins import margins_of
from reducts.problem.pricing import with_prices
from reducts.problem.question import Question, names_of
from reducts.problem.statement import Outcome
from reducts.published import methods
from reducts.relations.relation import Subset
from reducts.schema.table import DecisionTable
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError, Interrupted
from reducts.support.notes import keyword, out_of_time
from reducts.support.options import changed, filled, takes
from reducts.support.threads import workers
from reducts.tables.measurements import bin_measurements
lazy from reducts.api.verifying import verified
lazy from reducts.predict.evidence import Evidence
lazy from reducts.predict.verdict import verdict

_EVALUATIONS_A_FOLD = 20_000


@takes(FindCall)
def find_reduct(call: FindCall) -> Reduct:
    """Find the fewest columns of X that decide y as well as all of them do.

    X is a path, the name of an embedded table, a `DecisionTable`, a frame, an array or a list of rows.
    A DuckDB relation, a Polars LazyFrame or a PySpark DataFrame is searched where it is.
    y holds the decisions or names their column; for a file it defaults to the declared or last one.
    The answer describes these rows; `evidence=True` also scores it on held-out ones.
    `verify=True` checks it independently, and raises `VerificationError` on a mismatch.
    Ctrl-C raises `Interrupted`, whose `result` is the best answer so far.

    >>> best = find_reduct("flu")
    >>> best.attributes, best.optimal
    (('Headache', 'Snivel'), True)
    """
    meter, compiled = Meter(call), compiling.seconds
    refuse_idle_folds(call)
    call = with_prices(call)
    solver = solver_for(call.method, call)
    with posed(call, call.y, solver.supported, meter, may_sample=True) as (question, origin):
        outcome = solver.solve(question, meter)
        result = _describe(question, outcome, methods.name_of(call.method), meter, compiled, origin)
    try:
        if call.verify:
            result = result._amended(verified=verified(question, result, outcome.subset))
        if call.evidence and outcome.stop_reason != "interrupted":
            result = _with_evidence(result, question, outcome, call, meter)
    except KeyboardInterrupt:
        raise Interrupted(result) from None
    if outcome.stop_reason == "interrupted":
        raise Interrupted(result)
    return result


def _with_evidence(
    result: Reduct, question: Question, outcome: Outcome, call: FindCall, meter: Meter
) -> Reduct:
    if evidence := evidence_for(question, question.attributes(outcome.subset), call, meter, searched=True):
        return result._amended(evidence=evidence)
    is_due = call.folds and question.table.has_target and not question.table.tells_apart
    if not is_due or call.time_limit is None or meter.seconds < call.time_limit:
        return result
    return result._amended(notes=partial(with_caveats, (*question.notes, out_of_time()), question.binned))


def _describe(
    question: Question, outcome: Outcome, method: str, meter: Meter, compiled: float, origin: Origin
) -> Reduct:
    table, rows, problem, goal = question.table, question.rows, question.problem, question.goal
    attributes, total = question.attributes(outcome.subset), question.total
    cost = int(problem.costs @ outcome.subset)
    may_lose = goal.may_lose or outcome.criterion is not None
    is_reduct = question.is_reduct(attributes) if may_lose or question.constrained else True
    core = outcome.core  # The solver's is of groups, if there are groups; the result's is of columns.
    if problem.requirement.vote:  # With `max_errors`, an answer may lack columns of the core.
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
        notes=partial(with_caveats, question.notes, question.binned),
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
        _origin=origin,
        **margins_of(question, attributes),
    )
    return filled(Reduct, fields)


def refuse_idle_folds(call: FindCall | CheckCall | PlanCall) -> None:
    """Refuse the options for folds without `evidence`, since they would do nothing."""
    if not call.evidence and call.folds and (idle := changed(call, Validation)):
        raise InputError(f"{keyword(min(idle))} applies only with {keyword('evidence', True)}")


def evidence_for(
    question: Question, attributes: Subset, call: FindCall | CheckCall, meter: Meter, searched: bool
) -> Evidence | None:
    """If the attributes were `searched` for on these rows, the search is repeated inside the folds too."""
    search = partial(_found_again, question, call, meter) if searched else None
    return verdict(question.binned, attributes.nonzero()[0].tolist(), call, meter.seed, search, meter=meter)


def _found_again(
    whole: Question, call: FindCall | CheckCall, whole_run: Meter, fold: DecisionTable
) -> Sequence[int]:
    """What a short exact search finds on a fold's rows, with cuts of their own."""
    question = Question(bin_measurements(fold, call, leave=whole.tolerances), whole.goal)
    time_left = None if (limit := whole_run.budget.time_limit) is None else max(0, limit - whole_run.seconds)
    budget = Budget(
        time_limit=time_left,
        max_evaluations=_EVALUATIONS_A_FOLD,
        random_state=whole_run.seed,
        n_jobs=workers(),
    )
    outcome = solver_for("exact", whole.goal).solve(question, Meter(budget))
    if outcome.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return question.attributes(outcome.subset).nonzero()[0].tolist()
