"""Which rows meet which conditions. Training and prediction share it, so printed bounds are the real ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reducts.predict.coded import Flags
from reducts.rules.rule import Condition
from reducts.schema.options import CellOptions
from reducts.schema.source import Source
from reducts.schema.spelling import Marks
from reducts.schema.table import Column, DecisionTable, locate
from reducts.tables.new_rows import encode_rows, translation


class Matcher:
    """Some rows, encoded by just the bounds and the values that the conditions mention."""

    def __init__(
        self,
        rows: Source | DecisionTable,
        conditions: Iterable[Condition],
        columns: Mapping[str, Column],
        options: CellOptions,
    ) -> None:
        mentioned: dict[tuple[str, bool], dict[Any, None]] = defaultdict(dict)
        for condition in conditions:
            mentioned[condition.column, condition.is_interval] |= dict.fromkeys(condition.values)
        probes = [_probe(columns[name], list(values), cut) for (name, cut), values in mentioned.items()]
        lines: Any
        if isinstance(rows, DecisionTable):
            self.height, lines = len(rows.codes), _translated(rows.unbinned or rows, probes, options)
        else:
            self.height, lines = rows.height, encode_rows(rows, probes, options).T if probes else []
        self._encoded = {
            key: (probe, line.astype(np.min_scalar_type(len(probe.values))))
            for key, probe, line in zip(mentioned, probes, lines, strict=True)
        }

    def meeting(self, conditions: Sequence[Condition]) -> Flags:
        """One flag for each row."""
        flags = np.ones(self.height, np.bool_)
        for condition in conditions:
            flags &= _holds(condition, *self._encoded[condition.column, condition.is_interval])
        return flags


def _probe(column: Column, values: list[Any], as_cuts: bool) -> Column:
    if not as_cuts:
        return replace(column, values=[*values, None], missing=len(values))
    cuts = tuple(sorted(values, key=str if column.kind == "date" else None))  # Days and moments mix.
    return replace(column, values=range(len(cuts) + 2), missing=len(cuts) + 1, cuts=cuts)


def _translated(table: DecisionTable, probes: list[Column], options: CellOptions) -> list[Any]:
    places, marks = locate([probe.name for probe in probes], table.names), Marks(options.missing_values)
    return [
        translation(table.columns[j], probe, marks)[table.codes[:, j]]
        for j, probe in zip(places, probes, strict=True)
    ]


def _holds(condition: Condition, probe: Column, line: Any) -> Flags:
    operator = condition.operator
    if probe.cuts is not None:
        low = 0 if operator == "<" else probe.cuts.index(condition.values[0]) + 1
        high = probe.missing if operator == ">=" else probe.cuts.index(condition.values[-1]) + 1
        return (line >= low) & (line < high)
    if operator == "missing":
        return line == probe.missing
    among = np.zeros(len(line), np.bool_)
    for value in condition.values:
        among |= line == probe.values.index(value)
    return among if operator == "in" else ~among & (line != probe.missing)
