"""A table whose decision names the rows asks for a panel, and no panel may rest on a test that failed."""

from dataclasses import replace
from typing import Any

import numpy as np

from reducts.schema.encode_cells import distinct_cells
from reducts.schema.identifiers import Profile
from reducts.schema.spelling import tidied
from reducts.schema.table import Column, DecisionTable, Values, chosen_columns
from reducts.tables.measurements import ColumnOptions

_UNTICKED: frozendict[str, Any] = frozendict(text="", number=0, boolean=False)  # by the kind of column


def with_wildcards(table: DecisionTable) -> DecisionTable:
    """The table with its missing cells separating nothing. The blank of a tick box is not one of those."""
    if table.missing:  # Its format has settled that.
        return table
    original = table.columns
    gaps = [j for j, column in enumerate(original) if _has_gaps(table.codes[:, j], column)]
    if ticks := _tick_boxes(table, gaps):
        codes = table.codes.copy()
        for j in ticks:
            codes[:, j] = codes[:, j] != original[j].missing
        columns = chosen_columns(table, range(len(original)), lambda j: ticks.get(j) or original[j])
        table = replace(table, codes=codes, columns=columns)
    return replace(table, missing="wildcard") if len(gaps) > len(ticks) else table


def _has_gaps(codes: np.ndarray, column: Column) -> bool:
    return column.missing is not None and bool((codes == column.missing).any())


def _tick_boxes(table: DecisionTable, gaps: list[int]) -> dict[int, Column]:
    """The columns of one value and blanks, with the blank as a second value.

    A marker that never varies looks the same, but its value is one of those that other markers vary among.
    """
    columns = table.columns
    if not (gaps := [j for j in gaps if columns[j].name not in table.markers]):
        return {}
    held = [Profile(column, table.codes[:, j]).values for j, column in enumerate(columns)]
    varied = {
        value
        for column, values in zip(columns, held, strict=True)
        if len(values) > 1 and (column.kind == "text" or (len(values) <= 3 and values[0] == 0))
        for value in values.tolist()
    }
    lone = {j: held[j] for j in gaps if len(held[j]) == 1 and columns[j].kind in _UNTICKED}
    ticks = [
        j for j, (value,) in lone.items() if value not in varied and (isinstance(value, str) or value == 1)
    ]
    return {
        j: columns[j].holding(Values(np.insert(lone[j], 0, _UNTICKED[columns[j].kind])))
        for j in _with_only_blanks(table, ticks)
    }


def _with_only_blanks(table: DecisionTable, columns: list[int]) -> list[int]:
    """Those whose missing cells are empty, and not marks such as `?`, which say that nobody knows."""
    if not columns or table.source is None:
        return columns
    place = {name: position for position, name in enumerate(table.source.names)}
    positions = [place[table.columns[j].name] for j in columns]
    if not (source := table.source.verbatim(positions)).blocks:  # A typed frame has no marks.
        return columns
    return [
        j
        for j, (cells, _) in zip(columns, distinct_cells(source, positions), strict=True)
        if len({text.casefold() for text in tidied(cells)} - {""}) == 1
    ]


def saved_indexes(table: DecisionTable, declared: ColumnOptions) -> dict[str, str]:
    """The row numbers that R or pandas saved with a table, and the reason why they are no part of a key."""
    source = table.source
    if table.has_target or declared.options.as_is or source is None or len(table.names) < 2:
        return {}
    names = {source.names[position] for position, role in source.declared.items() if role == "index"}
    parts = (table.cells(name) for name in table.names if name in names)
    return {
        column.name: "row number"
        for codes, column in parts
        if not declared.names(column)
        and (profile := Profile(column, codes)).whole
        and profile.distinct == len(codes)
    }
