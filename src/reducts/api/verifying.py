"""Hands an answer to the independent check in `verify/`.

The check reads the coded rows, the columns' values, the goal's amounts and the result's own claims. All it
takes from the solver is pairs of rows, as evidence that it tests, so a wrong pair confirms nothing.
"""

from typing import Literal

import numpy as np

from reducts.analysis.result import Reduct
from reducts.exact.witnesses import pairs_behind
from reducts.problem.question import Question
from reducts.published.methods import BUILT_IN
from reducts.relations.relation import Subset, without
from reducts.relations.working import WorkingSet
from reducts.schema.table import Column
from reducts.support.decimals import widened
from reducts.verify import TooMuchWork, VerificationError
from reducts.verify.answer import Checker
from reducts.verify.bound import confirm_bound
from reducts.verify.rows import CodedRows, Integers, Tolerance

# Work is counted and not timed, so that a table gets the same verdict on every machine.
_CELLS_COMPARED = 10_000_000  # pair by pair, and as many again as the table has
_CERTIFYING = 200_000_000  # effort of the solver, to find the pairs behind the bound
_CONFLICTS_VISITED = 200_000  # by the check's own branch and bound


def verified(
    question: Question, result: Reduct, selected: Subset | None = None
) -> Literal["answer", "proof"] | None:
    """What the independent check confirms of a result. It raises `VerificationError` on any mismatch.

    "answer": the columns are valid, and none is spare. "proof": no cheaper answer exists either.
    None: the check does not cover this goal, method or engine, or would take too much work.
    `selected` flags the problem's items. It is needed only where overlapping groups leave them in doubt.
    """
    if not _is_covered(question, result):
        return None
    table = question.table
    items = list(question.items.values()) or [[column] for column in range(len(table.names))]
    columns = set(table.locate(result.attributes))
    chosen = _items_within(columns, items) if selected is None else np.flatnonzero(selected).tolist()
    if chosen is None:
        return None
    insisted = set(table.locate(result.goal.require))
    required = [item for item, members in enumerate(items) if not insisted.isdisjoint(members)]
    costs = question.problem.costs.tolist()
    cost = sum(costs[item] for item in chosen)
    if {column for item in chosen for column in items[item]} != columns:
        raise VerificationError("its columns are not those of its groups")
    if not set(required) <= set(chosen):
        raise VerificationError("it lacks a required column")
    if question.problem.amount(cost) != result.cost:
        raise VerificationError("its cost is not that of its columns")
    if result.lower_bound > result.cost or (result.optimal and result.lower_bound < result.cost):
        raise VerificationError("its lower bound does not fit its cost")

    try:
        checker, every_pair = _checker(question, result, items)
        checker.confirm_valid(chosen, every_pair)
        if isinstance(question.rows, WorkingSet):  # That numbers only the rows that it holds.
            question = Question(question.binned, question.goal)
        checker.confirm_needed(chosen, required, _pairs_needing(question, chosen, required))
    except TooMuchWork:
        return None
    if not result.optimal or (pairs := pairs_behind(question.problem, cost, _CERTIFYING)) is None:
        return "answer"
    try:
        conflicts = checker.conflicts(_as_array(pairs))
        confirm_bound(conflicts, checker.distance, costs, required, cost, _CONFLICTS_VISITED)
    except TooMuchWork:
        return "answer"
    return "proof"


def _is_covered(question: Question, result: Reduct) -> bool:
    is_in_memory = type(question) is Question  # An engine poses a subclass, over a sample of its rows.
    # Only an answer that was repaired and pruned has a raw one. Others keep their method's own criterion.
    claims_a_reduct = result.method in BUILT_IN or result.raw is not None
    return is_in_memory and claims_a_reduct and result.criterion == "positive" and not result.goal.may_lose


def _items_within(columns: set[int], items: list[list[int]]) -> list[int] | None:
    """The items that make up the columns, unless some could be left out without losing a column."""
    within = [item for item, members in enumerate(items) if columns.issuperset(members)]
    holders = np.bincount([column for item in within for column in set(items[item])])
    return within if all(holders[items[item]].min() == 1 for item in within) else None


def _checker(question: Question, result: Reduct, items: list[list[int]]) -> tuple[Checker, bool]:
    """The check's view of the table, and whether undecided rows must be told apart too."""
    table, amounts = question.table, result.tolerances
    tolerances = {
        column: _tolerance(table.columns[column], amounts[name])
        for column, name in enumerate(table.names)
        if name in amounts
    }
    wildcards = {}
    if (result.goal.missing or table.missing) == "wildcard":
        wildcards = {
            at: column.missing
            for at, column in enumerate(question.binned.columns)
            if column.missing is not None
        }
    rows = CodedRows(question.binned.codes, tolerances, wildcards, _CELLS_COMPARED + table.codes.size)
    every_pair = table.tells_apart or table.missing == "wildcard"
    low: Integers = table.decisions
    high = low
    if not table.has_target:  # Each distinct row is its own outcome.
        low = high = rows.blocks(np.arange(len(low)), range(len(table.names)))
    elif table.target.name in amounts:
        high, every_pair = _tolerance(table.target, amounts[table.target.name]).reach()[low], False
    return Checker(rows, low, high.astype(low.dtype), items, result.goal.min_distance), every_pair


def _tolerance(column: Column, amount: float | str) -> Tolerance:
    known = column.known
    if known.dtype.kind in "mM":
        known = (known - known[:1]) / np.timedelta64(1, "D")
    values = np.append(widened(known), np.nan)
    if isinstance(amount, str):
        return Tolerance(values, 0, float(amount.removesuffix("%")) / 100)
    return Tolerance(values, amount, 0)


def _pairs_needing(question: Question, chosen: list[int], required: list[int]) -> Integers:
    """For each item that is not required, two rows that the solver says the others confuse."""
    rows = question.problem.rows
    subset = np.isin(np.arange(rows.width), chosen)
    pairs = (rows.clash(without(subset, item)) for item in chosen if item not in required)
    return _as_array([pair for pair in pairs if pair])


def _as_array(pairs: list[tuple[int, int]]) -> Integers:
    return np.array(pairs, np.int64).reshape(-1, 2).T
