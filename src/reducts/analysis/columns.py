"""How each column of a table was read, as fields and in plain words."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Codes
from reducts.support.notes import counted, listed

HEADERS = ("column", "use", "type", "read as", "missing cells")
_MOST_DESCRIBED = 2000  # columns described on a page besides the kept ones

_MOST_SHOWN = 5  # values of one column
_LONGEST_SHOWN = 40  # characters of one value
_DATE_PARTS = frozendict({"%Y": "YYYY", "%y": "YY", "%m": "MM", "%d": "DD", "%B": "Month"})


@dataclass(frozen=True)
class ColumnReading:
    """What was made of one column."""

    name: str
    use: str  # decision, attribute or set aside
    reason: str | None = None  # why it is set aside
    kind: str | None = None  # None, as all that follows, for a column that the file marks as no attribute
    notation: str | None = None
    unit: str | None = None
    count: int | None = None  # of its values, or of its intervals that hold a row
    examples: tuple[Any, ...] = ()  # the first few values
    cuts: tuple[Any, ...] | None = None
    missing: int | None = None  # cells

    def line(self, use: str | None = None) -> tuple[str, ...]:
        """The cells under `HEADERS`."""
        return (
            self.name,
            use or self.use,
            self._type(),
            self._values(),
            f"{self.missing:,}" if self.missing else "",
        )

    def _type(self) -> str:
        details = [self.unit] if self.unit else []
        if self.kind == "number" and self.notation == ",":
            details.append("decimal comma")
        elif self.kind == "date" and (notation := self.notation):
            for code, letters in _DATE_PARTS.items():
                notation = notation.replace(code, letters)
            details.append(notation)
        return f"{self.kind} ({', '.join(details)})" if details else self.kind or ""

    def _values(self) -> str:
        if self.reason:
            return self.reason
        if self.cuts:
            return f"{counted(len(self.cuts) + 1, 'interval')}, cut at {listed(map(str, self.cuts))}"
        if self.cuts is not None:
            return "a measurement, left uncut"
        shown = ", ".join(str(value)[:_LONGEST_SHOWN] for value in self.examples)
        more = ", ..." if (self.count or 0) > len(self.examples) else ""
        return counted(self.count or 0, "value") + (f": {shown}{more}" if self.examples else "")


@dataclass(frozen=True)
class ColumnDescriptions:
    """What `describe_columns` returns."""

    rows: int
    columns: tuple[ColumnReading, ...]  # in the order of the input
    notes: tuple[str, ...]


def readings(table: DecisionTable) -> list[ColumnReading]:
    """Every column, in the order of the input."""
    found = [*_decision(table), *(_attribute(table, j) for j in range(len(table.columns)))]
    found += [_set_aside(table, name) for name in table.set_aside]
    place = {name: position for position, name in enumerate(table.header or table.names)}
    return sorted(found, key=lambda reading: place.get(reading.name, len(place)))


def described(table: DecisionTable, kept: Collection[str]) -> list[tuple[str, ...]]:
    """The cells under `HEADERS`: the decision, the kept columns, those set aside, then the others."""
    wanted = set(kept)
    chosen = [j for j, name in enumerate(table.names) if name in wanted]
    others = [j for j, name in enumerate(table.names) if name not in wanted]
    return [
        *(reading.line() for reading in _decision(table)),
        *(_attribute(table, j).line("kept") for j in chosen),
        *(_set_aside(table, name).line() for name in list(table.set_aside)[:_MOST_DESCRIBED]),
        *(_attribute(table, j).line("not kept") for j in others[:_MOST_DESCRIBED]),
    ]


def _decision(table: DecisionTable) -> list[ColumnReading]:
    return [_reading(codes, column, "decision") for codes, column in table.outcomes]


def _attribute(table: DecisionTable, j: int) -> ColumnReading:
    return _reading(table.codes[:, j], table.columns[j], "attribute")


def _set_aside(table: DecisionTable, name: str) -> ColumnReading:
    if name not in table.aside_cells:
        return ColumnReading(name, "set aside", table.set_aside[name])
    return _reading(*table.aside_cells[name], "set aside", table.set_aside[name])


def _reading(codes: Codes, column: Column, use: str, reason: str | None = None) -> ColumnReading:
    counts = np.bincount(codes, minlength=len(column.values))
    used = np.flatnonzero(counts[: column.missing])
    return ColumnReading(
        column.name,
        use,
        reason,
        column.kind,
        None if column.kind == "text" else column.notation,
        column.unit or None,
        count=len(used),
        examples=tuple(column.values[code] for code in used[:_MOST_SHOWN].tolist()),
        cuts=column.cuts,
        missing=0 if column.missing is None else int(counts[column.missing]),
    )
