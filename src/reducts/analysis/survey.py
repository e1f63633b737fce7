"""The further analyses of an answer that its page shows, within a small, fixed effort.

Work is counted, so the same answer gives the same survey. A clock only stops a far slower machine.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from reducts.analysis.curve import Tradeoff, trace
from reducts.analysis.result import Reduct
from reducts.analysis.roles import Role, RowNumbers, role_of, voting_role
from reducts.discretize.binned import Binned
from reducts.exact import enumeration, greedy, solver
from reducts.exact.curve import Curve
from reducts.exact.effort import DEFAULT_EFFORT, scan_effort
from reducts.kernels import compiling
from reducts.options.goal import Goal
from reducts.problem.posing import relation_of
from reducts.problem.question import Question, flags_of, names_of
from reducts.problem.statement import Outcome, Problem
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Subset, without
from reducts.schema.table import DecisionTable
from reducts.support.budget import Budget, Meter

MOST_SHOWN = 10  # alternatives, and groups of contradicting rows
_EFFORT = 1_000_000_000  # of each analysis, in the units of work that the solver counts
_SECONDS = 2.5  # of each analysis
_SCANS_A_ROLE, _SCANS_A_REPAIR = 4, 20  # roughly what one takes, in passes over the rows
_MOST_CANDIDATES, _MOST_NODES = 400, 100_000  # in listing alternatives


@dataclass(frozen=True)
class Alternatives:
    """Other sets that keep everything and have nothing to spare, the cheapest first."""

    costs: Mapping[tuple[str, ...], float]
    complete: bool  # there are no others
    cut_short: bool  # the effort ran out before enough were found


@dataclass(frozen=True)
class Contradiction:
    """Rows that agree on every column, and differ in their decision."""

    rows: RowNumbers
    decisions: Mapping[Any, int]
    cells: Mapping[str, Any]  # in the answer's columns


@dataclass(frozen=True)
class Survey:
    """All the analyses of one answer. One that does not apply to its goal is None."""

    valid: bool  # the answer keeps everything
    required: tuple[str, ...]
    roles: Mapping[str, Role]  # of as many columns or groups as the effort allowed
    unexamined: int  # the columns or groups that were left without a role
    curve: Tradeoff | None
    alternatives: Alternatives | None
    contradicted: RowNumbers
    contradictions: tuple[Contradiction, ...]  # the largest groups. Under wildcards rows form none.
    groups: int  # of contradicting rows


class _StepMeter(Meter):
    """A meter that allows a number of steps, and whose clock stands still while kernels compile."""

    def __init__(
        self, steps: int = 0, time_limit: float | None = None, max_evaluations: int | None = None
    ) -> None:
        super().__init__(Budget(time_limit=time_limit, max_evaluations=max_evaluations))
        self._steps, self._compiled = steps, compiling.seconds

    @property
    def seconds(self) -> float:
        return super().seconds - (compiling.seconds - self._compiled)

    def stop_reason(self, share: float = 1) -> str | None:
        """Each call counts as one step."""
        self._steps -= 1
        return "effort" if self._steps < 0 else super().stop_reason(share)


def survey(binned: Binned, result: Reduct) -> Survey:
    """Analyse a result of `find_reduct` on the table that gave it."""
    table, goal = binned.table, result.goal
    question, answer = Question(binned, goal), flags_of(table, result.attributes)
    rows, kept = question.rows, question.rows.positive(answer)
    by_vote, wanted = goal.max_errors is not None, bool(answer.any() or kept < rows.full_positive)
    valid = not by_vote and rows.is_valid(answer)
    has_curve = wanted and goal.criterion == "positive" and goal.min_distance == 1
    has_curve &= by_vote or goal.costs is None
    start = _minimal_start(question, answer, valid, result.seed) if wanted and not by_vote else answer
    roles, unexamined = _roles(question, answer, valid, kept, result.core)
    return Survey(
        valid,
        names_of(table, flags_of(table, goal.require)),
        roles,
        unexamined,
        _curve(question, start, answer, goal.max_size) if has_curve else None,
        _alternatives(question, start, answer, goal.max_size) if wanted and valid else None,
        *_contradictions(table, goal, answer),
    )


def _scans(problem: Problem) -> int:
    """How often the effort allows the rows to be scanned."""
    return 1 + _EFFORT // scan_effort(problem.rows)


def _minimal_start(question: Question, answer: Subset, valid: bool, seed: int) -> Subset:
    """A minimal valid subset of the problem: the answer where that is one."""
    problem = question.problem
    if valid and not question.grouping:
        return greedy.prune(problem, answer, (answer & ~problem.required).nonzero()[0])
    outcome = solver.solve(problem, Meter(Budget(random_state=seed)), _EFFORT / DEFAULT_EFFORT)
    if outcome.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return outcome.subset


def _roles(
    question: Question, answer: Subset, valid: bool, kept: int, core: tuple[str, ...] | None
) -> tuple[dict[str, Role], int]:
    """The roles, and how many are missing. With `min_distance` or `max_errors`, a group has one role."""
    meter, roles = _StepMeter(MOST_SHOWN + _scans(question.problem) // _SCANS_A_ROLE, time_limit=_SECONDS), {}
    goal, rows, names = question.goal, question.rows, question.table.names
    if goal.min_distance > 1 or goal.max_errors is not None:
        rows, names, answer = question.problem.rows, question.member_names, question.members(answer)
        core = None
    for member in answer.nonzero()[0].tolist():
        name = names[member]
        in_core = None if core is None else name in core
        if goal.max_errors is not None:
            roles[name] = voting_role(question, answer, member)[0]
        elif valid:
            roles[name] = role_of(question, rows, names, answer, member, in_core)
        else:
            loss = kept - question.rows.positive(answer & (np.arange(len(answer)) != member))
            roles[name] = Role(name, loss / question.total, in_core, None, ())
        if meter.stop_reason():
            break
    return roles, int(answer.sum()) - len(roles)


def _curve(question: Question, start: Subset, answer: Subset, max_size: int | None) -> Tradeoff:
    problem = question.problem
    curve = Curve(problem, _StepMeter(), Outcome(start, "effort"), _EFFORT)
    curve.front.time_limit = _SECONDS
    members = question.members(answer)
    curve.front.record(members, int(curve.measure.kept(members[None])[0]))
    return trace(question, curve, max_size)


def _alternatives(question: Question, start: Subset, answer: Subset, max_size: int | None) -> Alternatives:
    """Lists them by rising length. Where that is too hard, repairs the answer around each member."""
    problem, found = question.problem, dict[tuple[str, ...], float]()
    largest = problem.rows.width if max_size is None else max_size

    def has_enough(subset: Subset) -> bool:
        attributes = question.attributes(subset)
        if (attributes != answer).any() and subset.sum() <= largest:
            found[names_of(question.table, attributes)] = problem.amount(int(problem.costs @ subset))
        return len(found) > MOST_SHOWN

    steps, length = min(_MOST_CANDIDATES, _scans(problem) // 2), int(start.sum())
    meter, cut_short = _StepMeter(steps, time_limit=_SECONDS / 2, max_evaluations=_MOST_NODES), False
    for size in sorted({min(size, largest) for size in (length, length + 1, length + 2, largest)}):
        batches = enumeration.reducts(problem, meter, size)
        try:
            while not any(map(has_enough, next(batches))):
                pass
            break
        except StopIteration as stop:
            if cut_short := stop.value != "finished":
                break
    if cut_short:
        any(map(has_enough, _repairs(problem, start)))
    cheapest = sorted(found.items(), key=lambda item: item[1])[:MOST_SHOWN]
    return Alternatives(dict(cheapest), len(found) <= MOST_SHOWN and not cut_short, cut_short)


def _repairs(problem: Problem, start: Subset) -> Iterator[Subset]:
    """For each member, a minimal valid subset that has greedily chosen others in its place."""
    meter = _StepMeter(1 + _scans(problem) // _SCANS_A_REPAIR, time_limit=_SECONDS / 2)
    members = (start & ~problem.required & ~problem.rows.core(start)).nonzero()[0]
    for member in members.tolist():
        if meter.stop_reason():
            return
        subset, costs = without(start, member), problem.costs.copy()
        costs[member] = 1000 * (1 + problem.costs.max())  # so that it is not chosen again
        subset[problem.rows.grow(subset, costs)] = True
        yield greedy.prune(problem, subset, (subset & ~problem.required).nonzero()[0])


def _contradictions(
    table: DecisionTable, goal: Goal, answer: Subset
) -> tuple[RowNumbers, tuple[Contradiction, ...], int]:
    """Of a table with every distinct value: rows that only share their bins do not contradict each other."""
    rows = relation_of(Binned.uncut(table), goal)
    if rows.full_positive == len(table.codes):
        return (), (), 0
    numbers, undecided = np.asarray(table.row_numbers), ~rows.positive_region(answer | True)
    contradicted = tuple(numbers[undecided].tolist())
    if not isinstance(rows, Rows):
        return contradicted, (), 0
    sizes, groups = np.bincount(rows.merged[undecided]), []
    for block in (-sizes).argsort(kind="stable")[: min(MOST_SHOWN, np.count_nonzero(sizes))]:
        members = (rows.merged == block).nonzero()[0]
        votes, codes = Counter(table.decisions[members].tolist()), table.codes[members[0]].tolist()
        decisions = {table.target.values[code]: count for code, count in votes.most_common()}
        cells = {table.names[a]: table.columns[a].values[codes[a]] for a in answer.nonzero()[0].tolist()}
        groups.append(Contradiction(tuple(numbers[members].tolist()), decisions, cells))
    return contradicted, tuple(groups), int(np.count_nonzero(sizes))
