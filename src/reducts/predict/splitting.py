"""Which rows must be held out together.

A held-out row flatters a model if the model has seen a near copy of it: the reading of a second earlier, or
another visit of the same patient. Such rows form a block, and a fold takes whole blocks. Copies and the rows
of a repeating identifier are blocks. The other `groupings` are added if the model then scores clearly lower.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from reducts.options.prediction import FEW_ROWS, Splitting
from reducts.predict import groupings
from reducts.predict.dealing import SplitPlan as SplitPlan
from reducts.predict.outcome import Response
from reducts.predict.sample import MOST_ROWS
from reducts.predict.trials import Trial, trial
from reducts.problem.weights import by_row
from reducts.schema.identifiers import subject_columns
from reducts.schema.source import Factorized
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_CLEAR = 0.02  # the fall in the score from which a grouping leaks
_PERSISTENT = 0.5  # the correlation of a row's error with the next row's
_MOST_COPIES = 0.8  # of the rows of a table of categories; with more, new rows will be copies too
_BEYOND_CHANCE = 0.25  # more copies than chance gives, or fewer distinct rows, by this share
_CERTAIN = 100  # times as many copies as chance gives
_FEWEST_BLOCKS = 5
_REPEATING_SHARE = 0.05  # of the rows; a few repeats of an identifier are slips, and cannot flatter much


def split_of(table: DecisionTable, outcome: Response, options: Splitting) -> SplitPlan:
    """The split that the options ask for, or else the one that the rows call for."""
    if options.split_by is not None and options.split != "auto":
        raise InputError(f"{keyword('split')} and {keyword('split_by')} exclude each other")
    if options.split == "shuffled":
        return _copies(table, outcome) or SplitPlan("shuffled")
    if options.split != "auto":
        return SplitPlan(options.split, groupings.stretches(table, outcome), ordered=True)
    runs = groupings.runs(table, outcome) if len(table.codes) >= FEW_ROWS else None
    dated = groupings.in_date_order(table)
    if options.split_by is not None:
        return replace(_given_blocks(table, options.split_by), ordered=dated or bool(runs and runs.ordered))
    subjects = _repeating_subjects(table)
    split = _joined(subjects, _copies(table, outcome)) or subjects
    if len(table.codes) >= FEW_ROWS:
        split = _with_leaking(table, outcome, split, [groupings.by_a_column(table, outcome), runs])
    split = split or SplitPlan("shuffled")
    in_runs = split.kind in ("stretches", "forward") or bool(subjects and runs and runs.ordered)
    return replace(split, ordered=dated or in_runs)


def _with_leaking(
    table: DecisionTable, outcome: Response, known: SplitPlan | None, found: list[SplitPlan | None]
) -> SplitPlan | None:
    """The known blocks, joined with those found if these leak clearly more. The earlier found wins a tie."""

    def tried(split: SplitPlan) -> Trial:
        return trial(table, outcome, split, groupings.excerpt(outcome, np.asarray(split.blocks)))

    plans = [plan for plan in found if plan and not (known and plan.column and plan.column == known.column)]
    in_episodes = not outcome.numeric and len(groupings.class_runs(outcome)) == 1
    best, most = None, max(0, tried(known).leak) if known and known.reason and plans else 0
    for plan in plans:
        result = tried(plan)
        # Errors that persist from row to row show related rows even where the leak is small.
        in_time = plan.ordered if plan.kind == "forward" else plan.kind == "stretches" and in_episodes
        persists = in_time and result.persistence > _PERSISTENT
        if result.leak > most + _CLEAR or (persists and not (best or (known and known.column))):
            best, most = plan, result.leak
    if best is None or best.kind == "forward":
        return best or known
    # Subjects may be interleaved in time, as aircraft are. No blocks can then keep both together.
    return _joined(best, known) or best


def _joined(split: SplitPlan | None, other: SplitPlan | None) -> SplitPlan | None:
    """The first split, with blocks that also keep those of the other whole. None if too few would be left."""
    if split is None or other is None:
        return split or other
    blocks = _components(np.asarray(split.blocks), np.asarray(other.blocks))
    return (
        replace(split, blocks=blocks) if np.bincount(blocks).max() * _FEWEST_BLOCKS <= len(blocks) else None
    )


def _components(one: Integers, other: Integers) -> Integers:
    """For each row, the first row that a chain of shared blocks leads to."""
    first = np.arange(len(one))
    while True:
        before = first
        for blocks in one, other:
            least = np.full(blocks.max() + 1, len(one))
            np.minimum.at(least, blocks, first)
            first = least[blocks]
        np.minimum.at(first, before, first.copy())
        first = first[first]
        if np.array_equal(first, before):
            return first


def _copies(table: DecisionTable, outcome: Response) -> SplitPlan | None:
    """Blocks of equal rows, unless rows are equal by chance or by nature, as new ones then will be."""
    found, by_chance = groupings.copies(table)
    matter = found >= groupings.COPIED
    natural = found > _MOST_COPIES and not table.measurements
    if natural or (by_chance and found - by_chance < _BEYOND_CHANCE * min(by_chance, 1 - by_chance)):
        return None
    # A few copies flatter nothing, but their blocks free a sample of the order in which rows were given.
    if not matter and len(table.codes) > MOST_ROWS:
        return None
    blocks = np.unique(groupings.row_keys(table.codes), return_inverse=True)[1]
    reason = "more rows are copies of another than chance would give" if matter else None
    split = SplitPlan("shuffled", blocks, reason=reason)
    if by_chance <= found / _CERTAIN:
        return split
    # Columns that depend on each other also make equal rows, so these copies must be seen to leak.
    return split if trial(table, outcome, split, groupings.excerpt(outcome, blocks)).leak > _CLEAR else None


def _given_blocks(table: DecisionTable, given: Any) -> SplitPlan:
    if isinstance(given, str):
        codes, column = table.cells(given)
        split = SplitPlan("by", groupings.blocks_of(codes, column.missing), column.name)
    else:
        values = by_row(table, given, "split_by").tolist()
        split = SplitPlan("by", Factorized.of(values).ids.ravel().astype(np.int64))
    if not np.ptp(np.asarray(split.blocks)):
        raise InputError(f"{keyword('split_by')} has the same value in every row, so no row can be held out")
    return split


def _repeating_subjects(table: DecisionTable) -> SplitPlan | None:
    """Blocks by the identifier with the fewest values, of those that repeat."""
    splits = {}
    for name in subject_columns(table):
        codes, column = table.cells(name)
        blocks = groupings.blocks_of(codes, column.missing)
        subjects = np.count_nonzero(np.bincount(blocks))
        if _FEWEST_BLOCKS <= subjects <= (1 - _REPEATING_SHARE) * len(blocks):
            splits[subjects] = SplitPlan("by", blocks, name, reason=f"{name} names subjects, and repeats")
    return splits[min(splits)] if splits else None
