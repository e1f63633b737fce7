"""A panel from a whole genome, whose conflicts are too many and too wide for the exact search.

That search then gets a greedy panel and the markers that separate most pairs. The greedy panel separates all
that can be, so whatever is valid among these markers is valid among all. Their bound holds for all only if
the others separate nothing.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from reducts.discretize.binned import Binned
from reducts.exact import greedy, solver
from reducts.problem.posing import asks_every_pair, relation_of, with_distance
from reducts.problem.question import Question
from reducts.problem.statement import Outcome, Problem
from reducts.relations.relation import subset_of
from reducts.schema.table import chosen_columns
from reducts.support.arrays import Indices
from reducts.support.budget import Meter
from reducts.tables.markers import pairs_separated

MOST_COMPARISONS = 2 * 10**9  # pairs of samples times markers, that the exact search takes whole
SHORTLIST = 2000  # markers


def is_too_wide(question: Question) -> bool:
    table, rows = question.table, question.rows
    is_plain = bool(table.markers) and not (question.grouping or table.measurements)
    return is_plain and asks_every_pair(table, question.goal) and _exceeds(question, rows.width)


def _exceeds(question: Question, markers: int) -> bool:
    return markers > 2 * SHORTLIST and markers * question.rows.opposed_pairs > MOST_COMPARISONS


def solve(question: Question, meter: Meter) -> Outcome:
    problem = question.problem
    first = greedy.solve(problem, meter)
    if first.stop_reason == "proven":
        return first
    separated = pairs_separated(question.table, wildcards=question.goal.missing == "wildcard")
    useful = separated.nonzero()[0]
    if is_partial := _exceeds(question, len(useful)):
        useful = np.argsort(-separated / (problem.costs + 1e-3), kind="stable")[:SHORTLIST]
    kept = np.union1d(useful, first.subset.nonzero()[0])
    bound, own = max(first.lower_bound, _bound_by_counting(question)), copy(meter)
    if is_partial:
        own.budget = replace(meter.budget, progress=lambda now: meter.report(now.best, problem.amount(bound)))
    found = solver.solve(_among(question, kept), own)
    meter.evaluations = own.evaluations
    subset = min(subset_of(kept[found.subset], len(separated)), first.subset, key=problem.costs.__matmul__)
    bound, reason = bound if is_partial else max(bound, found.lower_bound), found.stop_reason
    if reason != "interrupted" and problem.costs @ subset == bound:
        reason = "proven"
    elif is_partial and reason in ("proven", "effort"):
        reason = "shortlist"
    return Outcome(subset, reason, bound, core=first.core)


def _among(question: Question, kept: Indices) -> Problem:
    problem, table, goal = question.problem, question.table, question.goal
    columns = chosen_columns(table, kept.tolist(), table.columns.__getitem__)
    binned = Binned.uncut(replace(table, codes=table.codes.take(kept, axis=1), columns=columns))
    rows = relation_of(binned, goal)
    if goal.min_distance > 1:
        rows = with_distance(binned, goal, rows, None)
    return replace(
        problem, binned=binned, rows=rows, costs=problem.costs[kept], required=problem.required[kept]
    )


def _bound_by_counting(question: Question) -> int:
    """Each decided name needs a fingerprint of its own, and a marker multiplies those by its values."""
    table = question.table
    names = len(
        np.unique(table.decisions[question.rows.positive_region(np.ones(len(table.names), np.bool_))])
    )
    is_wild = question.goal.missing == "wildcard"
    values = sorted(len(column.known if is_wild else column.values) for column in table.columns)
    needed, fingerprints = 0, 1
    while fingerprints < names:
        needed, fingerprints = needed + 1, fingerprints * values.pop()
    return int(np.sort(question.problem.costs)[:needed].sum())
