"""Which rows meet which conditions. Training and prediction share it, so printed bounds are the real ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.options.reading import Reading
from reducts.rules.rule import Condition
from reducts.schema.source import Source
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Flags
from reducts.support.notes import Note
from reducts.tables.new_rows import read_rows

type Rows = NDArray[np.intp]
type Premise = Sequence[Condition]
type _Key = tuple[str, bool]  # a column's name, and whether it is compared with bounds and not with values


class _Probe:
    """A column encoded by just the bounds, or just the values, that conditions mention."""

    def __init__(self, column: Column, mentioned: list[Any], by_bounds: bool) -> None:
        if by_bounds:
            mentioned = sorted(mentioned, key=str if column.kind == "date" else None)  # Days and moments mix.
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
    """Some rows, ready to be held against the premises for which they were read."""

    columns: Mapping[str, Column]
    probes: Mapping[_Key, _Probe]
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
        probes = _probes(premises, columns)
        rows = read_rows(X, [probe.column for probe in probes.values()], options)
        for probe, column in zip(probes.values(), rows.columns, strict=True):
            probe.fill(column.found.codes, column.ids)
        return cls(columns, probes, rows.is_data, rows.notes)

    def rows_meeting(self, premise: Premise) -> Rows:
        flags = self.is_data.copy()
        for condition in premise:
            flags &= self.probes[_key(condition, self.columns)].holds(condition)
        return np.flatnonzero(flags)

    def blank(self) -> Flags:
        """The rows without a value in any tested column. There are none if no column is tested."""
        flags = np.full(len(self.is_data), bool(self.probes))
        for probe in self.probes.values():
            flags &= probe.line == probe.missing
        return flags

    def filled(self, name: str) -> int:
        """The number of rows with a value in a tested column."""
        probe = self.probes.get((name, True)) or self.probes[name, False]
        return int(np.count_nonzero(probe.line != probe.missing))

    def has_mentioned_value(self, name: str) -> bool:
        """Whether a row holds any of the values that conditions list for a column."""
        probe = self.probes[name, False]
        return bool((probe.line < probe.missing).any())


def _key(condition: Condition, columns: Mapping[str, Column]) -> _Key:
    # Bounds are the quicker way to find the gaps among many numbers.
    asks_for_gaps = not condition.values and columns[condition.column].numeric
    return condition.column, condition.is_interval or asks_for_gaps


def _probes(premises: Iterable[Premise], columns: Mapping[str, Column]) -> dict[_Key, _Probe]:
    mentioned: dict[_Key, dict[Any, None]] = defaultdict(dict)
    for premise in premises:
        for condition in premise:
            mentioned[_key(condition, columns)] |= dict.fromkeys(condition.values)
    return {key: _Probe(columns[key[0]], list(values), key[1]) for key, values in mentioned.items()}
