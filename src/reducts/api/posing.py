"""From a call to its `Question`, on all rows or on a working set, and to the solver that answers it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from reducts.analysis.result import Origin
from reducts.api.origin import path_of
from reducts.engines.opening import EngineTable, opened
from reducts.exact import curve, greedy, shortlist, solver
from reducts.options.calls import CheckCall, FindCall, ListCall, MethodLike, TradeoffCall
from reducts.options.goal import Goal
from reducts.options.prediction import reserved
from reducts.options.reading import Reading
from reducts.problem import supported_options
from reducts.problem.panel import with_surer_markers
from reducts.problem.posing import asks_every_pair, table_for
from reducts.problem.question import Question
from reducts.problem.statement import Outcome, Problem
from reducts.problem.supported_options import ENGINE, TALL, SupportedOptions, as_category
from reducts.published import methods
from reducts.relations.working import TallRows, WorkingSet
from reducts.schema.table import DecisionTable
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.support.options import part
lazy from reducts.engines.question import EngineQuestion, engine_question


class Solver(NamedTuple):
    supported: supported_options.SupportedOptions
    search: Callable[[Problem, Meter], Outcome]

    def solve(self, question: Question, meter: Meter) -> Outcome:
        if isinstance(question.rows, WorkingSet):
            return solver.solve_on_working_set(question.problem, question.rows, meter, prove=self is _EXACT)
        if self is _EXACT and shortlist.is_too_wide(question):
            outcome = shortlist.solve(question, meter)
        else:
            outcome = self.search(question.problem, meter)
        is_ours = (self is _EXACT or self is _GREEDY) and outcome.stop_reason != "interrupted"
        return with_surer_markers(question, outcome) if is_ours else outcome


_EXACT = Solver(supported_options.EXACT, solver.solve)
_GREEDY = Solver(supported_options.GREEDY, greedy.solve)


def solver_for(method: MethodLike, goal: Goal) -> Solver:
    if method == "greedy":
        return _GREEDY
    if method != "exact":
        name = methods.name_of(method)
        search = partial(methods.solve, methods.resolve(method))
        return Solver(supported_options.published(name, name in methods.OWN_CRITERION), search)
    if goal.may_lose:
        return Solver(supported_options.approximate(goal), curve.solve)
    return _EXACT


def posed_in_memory(call: ListCall | TradeoffCall, supported: SupportedOptions) -> Question:
    """The question of a call, whose options of a `Goal` the solver must support."""
    supported.check(goal := part(Goal, call))
    return Question(table_for(call.X, call.y, call, goal), goal)


@contextmanager
def posed(
    call: FindCall | CheckCall, y: Any, supported: SupportedOptions, meter: Meter, may_sample: bool
) -> Iterator[tuple[Question, Origin]]:
    """The same, wherever the table is. `may_sample` allows a working set for a table in memory too."""
    supported.check(goal := part(Goal, call))
    origin = Origin(path_of(call.X), part(Reading, call))
    with opened(call.X, call, call, meter.workers, y) as X:
        if isinstance(X, EngineTable):
            with _in_engine(X, y, call, goal, supported, meter) as question:
                yield question, origin
            return
        binned, rows = table_for(X, y, call, goal, reserved(call)), None
        if may_sample and not supported.needs_all_rows and _suits_a_working_set(binned.table, goal):
            rows = TallRows.if_faster(binned.codes, binned.table.decisions, meter.seed)
        yield Question(binned, goal, rows=rows), origin._replace(table=binned.table, binned=binned)


def _suits_a_working_set(table: DecisionTable, goal: Goal) -> bool:
    has_plain_classes = table.has_target and not (table.tells_apart or table.missing)
    return has_plain_classes and TALL.allows(goal)


@contextmanager
def _in_engine(
    X: EngineTable, y: Any, call: FindCall | CheckCall, goal: Goal, supported: SupportedOptions, meter: Meter
) -> Iterator[Question]:
    ENGINE.check(goal)
    if call.split_by is not None:
        raise InputError(f"{keyword('split_by')} needs the table in memory")
    if supported.needs_all_rows:
        raise InputError(f"{supported.name} needs the table in memory")
    with engine_question(X, y, call, goal, meter, call.core) as question:
        if question.table.tells_apart:
            _refuse_failed_calls(question, goal)
        if asks_every_pair(question.table, goal) and question.rows.full_positive < question.total:
            raise InputError("some rows of different names are equal, which needs the table in memory")
        yield question


def _refuse_failed_calls(question: Question, goal: Goal) -> None:
    """An engine compares cells as they are written, so it would let these tell two names apart."""
    assert isinstance(question, EngineQuestion)
    if goal.missing is None and (question.table.missing or question.has_unsampled_gaps()):
        raise InputError(
            "a missing cell separates nothing where the rows have names, which needs the table in memory; "
            f"on an engine, {as_category()}"
        )
    if any(isinstance(note, Note) and note.kind == "merged_genotypes" for note in question.notes):
        raise InputError(
            "some genotypes are written in several ways, which needs the table in memory; "
            f"on an engine, {keyword('as_is', True)} compares them as written"
        )
