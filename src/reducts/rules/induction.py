"""From a table to a `RuleSet`: select columns, cover the classes, and put the tests in the user's terms."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from reducts.discretize.intervals import cut_below
from reducts.predict.coded import Coded, Flags
from reducts.predict.selection import FEW_ROWS, select
from reducts.rules.covering import Test, induce
from reducts.rules.matching import Matcher
from reducts.rules.options import OWN_METHODS, Induction
from reducts.rules.rule import Condition, Rule
from reducts.rules.rule_set import RuleSet
from reducts.schema.options import CellOptions
from reducts.schema.table import Column, DecisionTable
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError
from reducts.support.options import declared
from reducts.tables.options import Treatment
from reducts.tables.treatment import treat

MOST_ROWS = 100_000  # from which rules are drawn; their figures count every row
_MOST_LEVELS = 4096  # of an ordered column


def binned_for(literal: DecisionTable, how: Induction, treatment: Treatment) -> DecisionTable | None:
    """The table as `find_reduct` sees it, if one of its methods is to choose the columns."""
    return None if how.method in OWN_METHODS else treat(literal, treatment)


def choose_columns(
    table: DecisionTable, binned: DecisionTable | None, how: Induction, budget: Budget
) -> list[int]:
    """The attributes of `table` that rules may test. `binned` has the same rows, and is from `binned_for`."""
    size = how.n_features_to_select
    if size is not None and (how.method != "predictive" or how.columns is not None):
        raise InputError("n_features_to_select applies only to the predictive selection")
    if how.columns is not None:
        if how.method != "predictive":
            raise InputError("columns and method exclude each other")
        return sorted(set(table.locate(how.columns)))
    if how.method == "all" or (how.method == "predictive" and len(table.codes) < FEW_ROWS and not size):
        return list(range(table.codes.shape[1]))
    if how.method == "predictive":
        selection = select(table, Meter(budget), size, price=0.01, caution=0)  # Rules prune for themselves.
        return sorted(selection.order[: selection.size].tolist())
    from reducts.api import find_reduct

    limits = {name: getattr(budget, name) for name in declared(Budget)}
    reduct = find_reduct(binned, method=how.method, **limits)
    return table.locate(reduct.attributes)


def draw_rules(table: DecisionTable, attributes: list[int], penalty: float, seed: int) -> RuleSet:
    """Rules on some attributes of a treated table."""
    if table.parts:
        raise InputError("rules predict one column; name just one with --target")
    sizes = np.bincount(table.decisions)
    present = np.flatnonzero(sizes)
    classes, class_counts = tuple(table.target.values[c] for c in present.tolist()), sizes[present].tolist()
    premises = _premises(table, attributes, penalty, seed) if attributes else []
    columns = {
        c.name: Column(c.name, c.position, (), kind=c.kind, notation=c.notation, any_case=c.any_case)
        for c in (table.columns[attribute] for attribute in attributes)
    }
    conditions = (condition for premise in premises for condition in premise)
    matcher = Matcher(table, conditions, columns, CellOptions(missing_values=table.missing_values))

    def counts(rows: Flags) -> list[int]:
        return np.bincount(table.decisions[rows], minlength=len(sizes))[present].tolist()

    drawn = [
        Rule.of(premise, counts(matcher.meeting(premise)), classes, class_counts) for premise in premises
    ]
    rules, unmatched = [], np.ones(len(table.codes), np.bool_)
    for rule in sorted(drawn, key=lambda rule: -max(rule.probabilities)):
        if (decided := matcher.meeting(rule.conditions) & unmatched).any():
            rules.append(rule)
            unmatched &= ~decided
    tested = {condition.column for rule in rules for condition in rule.conditions}
    header = list(table.header or table.names)
    inside = table.target.name in header and len(header) > len(table.names) + len(table.set_aside)
    return RuleSet(
        rules=tuple(rules),
        target=table.target.name,
        classes=classes,
        class_counts=tuple(class_counts),
        unmatched_counts=tuple(counts(unmatched)),
        columns={name: column for name, column in columns.items() if name in tested},
        width=len(header) - inside,
        target_position=header.index(table.target.name) if inside else None,
        missing_values=table.missing_values,
    )


def _premises(
    table: DecisionTable, attributes: list[int], penalty: float, seed: int
) -> list[list[Condition]]:
    height, width = table.codes.shape
    rows = np.random.default_rng(seed).permutation(height)[:MOST_ROWS]
    fine = Coded.of(table, rows, attributes)
    # A test is found in time proportional to the codes, so neighbouring values of a long column share one.
    strides = np.where(fine.ordered & (penalty > 0), fine.known // _MOST_LEVELS + 1, 1)
    known = -(-fine.known // strides)
    lines = np.where(fine.lines == fine.known[:, None], known[:, None], fine.lines // strides[:, None])
    coded = replace(fine, lines=lines.astype(np.uint32), known=known)

    def conditions(tests: list[Test]) -> list[Condition]:
        allowed: dict[int, Any] = defaultdict(lambda: True)
        for test in tests:
            missing = known[test.attribute]
            allowed[test.attribute] &= test.passes(np.arange(missing + 1), missing)
        return [
            _condition(table.columns[attributes[j]], codes, int(strides[j]), bool(coded.discrete[j]))
            for j, codes in allowed.items()
        ]

    return [conditions(tests) for tests in induce(coded, width, penalty)]


def _condition(column: Column, allowed: Flags, stride: int, discrete: bool) -> Condition:
    """The one condition that allows these codes, of which the last is that of a missing cell."""
    name, inside, outside = column.name, np.flatnonzero(allowed[:-1]), np.flatnonzero(~allowed[:-1])
    if allowed[-1] or not len(outside):
        return Condition(name, "missing" if allowed[-1] else "known")
    if not column.numeric or (discrete and len(inside) == 1 and column.cuts is None):
        operator, codes = ("in", inside) if len(inside) <= len(outside) else ("not in", outside)
        return Condition(name, operator, tuple(column.values[code] for code in codes.tolist()))

    def bound(code: int) -> Any:
        return cut_below(column.known, code * stride) if column.cuts is None else column.cuts[code - 1]

    low, high = int(inside[0]), int(inside[-1]) + 1
    if low == 0:
        return Condition(name, "<", (bound(high),))
    if high == len(allowed) - 1:
        return Condition(name, ">=", (bound(low),))
    if column.cuts is None and column.known.dtype.kind in "iu" and bound(high) - bound(low) == 1:
        return Condition(name, "in", (column.values[low * stride],))
    return Condition(name, "between", (bound(low), bound(high)))
