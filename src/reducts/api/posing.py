"""From any input to a `Question`: on all its rows, or on a working set of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reducts.engines.opening import Lazy, opened
from reducts.options.calls import CheckCall, FindCall, ListCall, TradeoffCall
from reducts.options.goal import Goal
from reducts.options.prediction import reserved
from reducts.problem.abilities import ENGINE, TALL, Abilities
from reducts.problem.posing import asks_every_pair, table_for
from reducts.problem.question import Question
from reducts.relations.tall import TallRows
from reducts.schema.table import DecisionTable
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import part
lazy from reducts.engines.lazy import lazy_question


def posed_in_memory(call: ListCall | TradeoffCall, solver: Abilities) -> Question:
    """The question of a call, whose options of a `Goal` the solver must support."""
    solver.check(goal := part(Goal, call))
    return Question(table_for(call.X, call.y, call, goal), goal)


@contextmanager
def posed(
    call: FindCall | CheckCall, y: Any, solver: Abilities, meter: Meter, may_sample: bool
) -> Iterator[Question]:
    """The same, wherever the table is. `may_sample` allows a working set for a table in memory too."""
    solver.check(goal := part(Goal, call))
    with opened(call.X, call, call, meter.workers) as X:
        if isinstance(X, Lazy):
            yield from _in_engine(X, y, call, goal, solver, meter)
            return
        binned, rows = table_for(X, y, call, goal, reserved(call)), None
        if may_sample and not solver.needs_all_rows and _suits_a_working_set(binned.table, goal):
            rows = TallRows.if_faster(binned.codes, binned.table.decisions, meter.seed)
        yield Question(binned, goal, rows=rows)


def _suits_a_working_set(table: DecisionTable, goal: Goal) -> bool:
    has_plain_classes = table.has_target and not (table.tells_apart or table.missing)
    return has_plain_classes and TALL.allows(goal)


def _in_engine(
    X: Lazy, y: Any, call: FindCall | CheckCall, goal: Goal, solver: Abilities, meter: Meter
) -> Iterator[Question]:
    ENGINE.check(goal)
    if call.split_by is not None:
        raise InputError(f"{keyword('split_by')} needs the table in memory")
    if solver.needs_all_rows:
        raise InputError(f"{solver.name} needs the table in memory")
    with lazy_question(X, y, call, goal, meter, call.core) as question:
        if asks_every_pair(question.table, goal) and question.rows.full_positive < question.total:
            raise InputError("some rows of different names are equal, which needs the table in memory")
        yield question
