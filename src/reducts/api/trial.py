"""Trying the columns of an exact answer on held-out rows."""

from collections.abc import Sequence
from functools import partial

from reducts.api.solvers import solver_for
from reducts.options.calls import CheckCall, FindCall
from reducts.options.prediction import Validation
from reducts.problem.question import Question
from reducts.relations.relation import Subset
from reducts.schema.table import DecisionTable
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import changed
from reducts.support.threads import workers
from reducts.tables.measurements import bin_measurements
lazy from reducts.predict.evidence import Evidence
lazy from reducts.predict.verdict import verdict

_EVALUATIONS_A_FOLD = 20_000


def refuse_idle_folds(call: FindCall | CheckCall) -> None:
    """The options for folds do nothing without the evidence."""
    if not call.evidence and call.folds and (idle := changed(call, Validation)):
        raise InputError(f"{keyword(min(idle))} applies only with {keyword('evidence', True)}")


def evidence_for(
    question: Question, attributes: Subset, call: FindCall | CheckCall, seed: int, searched: bool
) -> Evidence | None:
    """If the attributes were `searched` for on these rows, the search is repeated inside the folds too."""
    search = partial(_found_again, question, call, seed) if searched else None
    return verdict(question.binned, attributes.nonzero()[0].tolist(), call, seed, search)


def _found_again(
    whole: Question, call: FindCall | CheckCall, seed: int, fold: DecisionTable
) -> Sequence[int]:
    """What a short exact search finds on a fold's rows, with cuts of their own."""
    question = Question(bin_measurements(fold, call, leave=whole.tolerances), whole.goal)
    meter = Meter(Budget(max_evaluations=_EVALUATIONS_A_FOLD, random_state=seed, n_jobs=workers()))
    outcome = solver_for("exact", whole.goal).solve(question, meter)
    if outcome.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return question.attributes(outcome.subset).nonzero()[0].tolist()
