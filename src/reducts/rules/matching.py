"""Which rows meet which conditions. Training and prediction share it, so printed bounds are the real ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.options.reading import Reading
from reducts.rules.rule import Condition, Rule
from reducts.schema.source import Source
from reducts.schema.table import Column, DecisionTable, listed
from reducts.support.arrays import Flags
from reducts.support.notes import Note
from reducts.tables.new_rows import read_rows

type Rows = NDArray[np.intp]
type Premise = Sequence[Condition]
type _Key = tuple[str, bool]  # a column's name, and whether it is compared with bounds and not with values

_FEWEST_EXPECTED = 20  # rows, from which their absence is no accident
_FAR_FEWER = 0.25  # of the values that are expected


class _TestedColumn:
    """A column encoded by just the bounds, or just the values, that conditions mention."""

    def __init__(self, column: Column, mentioned: list[Any], by_bounds: bool) -> None:
        if by_bounds:
            # Dates and datetimes do not compare, but their texts do.
            mentioned = sorted(mentioned, key=str if column.kind == "date" else None)
            self.missing = len(mentioned) + 1
            column = replace(column, values=range(self.missing + 1), cuts=tuple(mentioned))
        else:
            self.missing = len(mentioned)
            column = replace(column, values=[*mentioned, None])
        self.column = replace(column, missing=self.missing)
        self._place = {value: place for place, value in enumerate(mentioned)}
        self.line: Any = None

    def fill(self, codes: NDArray[Any], cells: NDArray[Any]) -> None:
        """`codes` has the code of each distinct cell, and `cells` the cell of each row."""
        unseen = self.missing + 1
        self.line = codes.clip(max=unseen).astype(np.min_scalar_type(unseen)).take(cells)

    def holds(self, condition: Condition) -> Flags:
        operator, line = condition.operator, self.line
        places = [self._place[value] for value in condition.values]
        if operator == "missing":
            return line == self.missing
        if operator == "<":
            return line <= places[0]
        if condition.is_interval:
            return (line > places[0]) & (line < (self.missing if operator == ">=" else places[1] + 1))
        among = np.zeros(len(line), np.bool_)
        for place in places:
            among |= line == place
        return among if operator == "in" else ~among & (line != self.missing)


@dataclass(frozen=True, eq=False)
class Matcher:
    """Rows that were read for certain premises, and can say which of them meet each."""

    columns: Mapping[str, Column]
    tested: Mapping[_Key, _TestedColumn]
    is_data: Flags  # by row; false for a row of units
    notes: tuple[Note, ...] = ()  # on tested columns that are empty or unreadable

    @classmethod
    def of(
        cls,
        X: Source | DecisionTable,
        premises: Iterable[Premise],
        columns: Mapping[str, Column],
        options: Reading | None = None,
    ) -> Matcher:
        tested = _tested_columns(premises, columns)
        rows = read_rows(X, [each.column for each in tested.values()], options)
        for each, column in zip(tested.values(), rows.columns, strict=True):
            each.fill(column.found.codes, column.ids)
        return cls(columns, tested, rows.is_data, rows.notes)

    def rows_meeting(self, premise: Premise) -> Rows:
        flags = self.is_data.copy()
        for condition in premise:
            flags &= self.tested[_key(condition, self.columns)].holds(condition)
        return np.flatnonzero(flags)

    def blank(self) -> Flags:
        """The rows without a value in any tested column. There are none if no column is tested."""
        flags = np.full(len(self.is_data), bool(self.tested))
        for each in self.tested.values():
            flags &= each.line == each.missing
        return flags

    def filled(self, name: str) -> int:
        """The number of rows with a value in a tested column."""
        each = self.tested.get((name, True)) or self.tested[name, False]
        return int(np.count_nonzero(each.line != each.missing))

    def has_mentioned_value(self, name: str) -> bool:
        """Whether a row holds any of the values that conditions list for a column."""
        each = self.tested[name, False]
        return bool((each.line < each.missing).any())


def _key(condition: Condition, columns: Mapping[str, Column]) -> _Key:
    # Bounds are the quicker way to find the missing cells among many numbers.
    asks_for_gaps = not condition.values and columns[condition.column].numeric
    return condition.column, condition.is_interval or asks_for_gaps


def _tested_columns(premises: Iterable[Premise], columns: Mapping[str, Column]) -> dict[_Key, _TestedColumn]:
    mentioned: dict[_Key, dict[Any, None]] = defaultdict(dict)
    for premise in premises:
        for condition in premise:
            mentioned[_key(condition, columns)] |= dict.fromkeys(condition.values)
    return {key: _TestedColumn(columns[key[0]], list(values), key[1]) for key, values in mentioned.items()}


def mismatches(rules: Sequence[Rule], training_rows: float, matcher: Matcher) -> Iterator[Note]:
    """Notes on the columns that are nearly empty, and on those whose values no rule knows.

    A model keeps no training rows. But each rule says how many of them met its conditions, and so at least
    that share had a value in each column that it tests, and one of the values that it lists.
    """
    height = int(matcher.is_data.sum())
    expected: dict[str, float] = {}  # by column, the rows that should have a value
    wanted: dict[str, dict[object, None]] = {}  # by column, values of which some row should have one
    for rule in rules:
        rows = height * rule.matched / training_rows
        if rows < _FEWEST_EXPECTED:
            continue
        for condition in rule.conditions:
            if condition.operator != "missing":
                expected[condition.column] = max(rows, expected.get(condition.column, 0))
            if condition.operator == "in":
                wanted.setdefault(condition.column, {}).update(dict.fromkeys(condition.values))
    for name, rows in expected.items():
        filled = matcher.filled(name)
        if not filled:
            continue  # `read_rows` has a note on an empty column.
        if filled < _FAR_FEWER * rows:
            yield Note("mismatch", f"Column {name!r} has a value in only {filled:,} of {height:,} rows.")
        elif name in wanted and not matcher.has_mentioned_value(name):
            values = listed(list(map(str, wanted[name])), 3)
            yield Note("mismatch", f"Column {name!r} holds none of the values that rules ask for: {values}.")
