"""Examples for a plan that leads to a model's decision: its columns, cut at its thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reducts.discretize.intervals import bins_of, in_intervals
from reducts.options.calls import PlanCall
from reducts.plans.planning import Examples, Prices
from reducts.problem.pricing import items_of, price
from reducts.rules.rule import Condition
from reducts.rules.rule_set import RuleSet
from reducts.schema.reading import read_cells
from reducts.schema.table import Column, DecisionTable, Values
from reducts.support.arrays import Reals
from reducts.tables.new_rows import look_up, read_rows

_MIXTURES = 20_000


def model_prices(table: DecisionTable, model: RuleSet, call: PlanCall) -> Prices:
    """Of the items that hold the model's columns. No other column needs a price."""
    place = {j: own for own, j in enumerate(table.locate(list(model.columns)))}
    priced = call.costs if isinstance(call.costs, Mapping) else {}
    items = items_of(table, call.groups or ())
    items = {name: own for name, own in items.items() if name in priced or place.keys() & set(own)}
    whole, unit = (
        (np.ones(len(items), np.int64), 1) if call.costs is None else price(table, items, call.costs)
    )
    members = [[place[j] for j in own if j in place] for own in items.values()]
    return Prices(list(filter(None, members)), whole[[bool(own) for own in members]], unit)


def model_examples(
    table: DecisionTable, weights: Reals, model: RuleSet, prices: Prices, seed: int
) -> Examples:
    """The table's rows and then mixtures of them, with the model's decisions.

    A leaf that is pure on the table's rows alone often misses the model's decision on new ones. The
    mixtures have no weight, so they must be decided but do not count in the mean.
    """
    table = _with_mixtures(table, model, np.random.default_rng(seed))
    conditions = [condition for rule in model for condition in rule.conditions]
    readers = [
        _reader(learnt, own, [each for each in conditions if each.column == name])
        for (name, learnt), own in zip(model.columns.items(), table.columns, strict=True)
    ]
    columns, alike = [column for column, _ in readers], [groups for _, groups in readers]
    codes = read_rows(table, columns).codes
    for line, column, groups in zip(codes.T, columns, alike, strict=True):
        lookup = np.arange(len(column.values) + 1, dtype=np.uint32)
        for code, others in groups.items():
            lookup[others] = code
        line[:] = lookup[line]
    return Examples(
        columns=columns,
        codes=codes,
        decisions=model.apply(table).labels.astype(np.int32),
        classes=model.classes,
        weights=np.pad(weights, (0, _MIXTURES)),
        prices=prices,
        alike=alike,
    )


def _with_mixtures(table: DecisionTable, model: RuleSet, rng: np.random.Generator) -> DecisionTable:
    """The model's columns of a table, and below its rows others that take each cell from one of two of them.

    Those two are drawn evenly from the model's decisions, so that a rare one has its borders covered too.
    """
    kept, labels = table.locate(list(model.columns)), model.apply(table).labels
    codes, chances = table.codes[:, kept], 1 / np.bincount(labels)[labels]
    one, other = codes[rng.choice(len(codes), size=(2, _MIXTURES), p=chances / chances.sum())]
    codes = np.concatenate([codes, np.where(rng.random(one.shape) < 1 / 2, one, other)])
    columns = [table.columns[j] for j in kept]
    return DecisionTable(codes, np.zeros(len(codes), np.int32), columns, table.target, range(len(codes)))


def _reader(
    learnt: Column, own: Column, conditions: Sequence[Condition]
) -> tuple[Column, dict[int, list[int]]]:
    """A column as finely as some conditions test it, and the codes that they treat as an earlier one."""
    bounds: set[Any] = {bound for each in conditions if each.is_interval for bound in each.values}
    cuts = sorted(bounds, key=str if learnt.kind == "date" else None)  # Dates and datetimes do not compare.
    lists = [each.values for each in conditions if each.values and not each.is_interval]
    values = np.unique(read_cells(own.known, replace(learnt, lenient=True)).values)
    column = learnt.holding(Values(values, missing=True))
    if learnt.numeric and not lists and len(values):
        return in_intervals(column, cuts), {}
    tests = [np.isin(np.arange(len(values)), look_up(listed, column).codes) for listed in lists]
    groups: dict[tuple[int, ...], list[int]] = {}
    for code, results in enumerate(
        np.array([bins_of(values, cuts) if cuts else [0] * len(values), *tests]).T
    ):
        groups.setdefault(tuple(results), []).append(code)
    return column, {codes[0]: codes for codes in groups.values()}
