"""A table with the rows of another below its own, so that a test table is just one more fold."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.formats.databases.reading import is_database
from reducts.formats.files import as_source
from reducts.formats.frames import from_column
from reducts.options.reading import Reading
from reducts.schema.numbers import simplest
from reducts.schema.reading import read_cells
from reducts.schema.source import Source
from reducts.schema.spelling import tidied
from reducts.schema.table import DecisionTable, Part, Values, locate
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted
from reducts.tables.literal import combine, find_targets
from reducts.tables.new_rows import NewColumn, new_columns, read_rows


def with_rows(table: DecisionTable, X: Any, y: Any, options: Reading) -> DecisionTable:
    """The table with the labelled rows of X appended, read by its own column types.

    `y` holds their decisions, or is None if X has them. A column gains the values that are new to it.
    Columns that are set aside may be absent from X.
    """
    if not (isinstance(X, str | os.PathLike) and is_database(os.fspath(X))):
        options = replace(options, table=None, query=None)  # Those chose the training rows.
    source = _named_like(table, as_source(X, options))
    outcome = _outcome_source(table, source, y)
    labels = read_rows(outcome, [column for _, column in table.outcomes], options)
    cells = read_rows(source, table.columns, options)
    rows = np.flatnonzero(cells.is_data & ~(labels.missing | labels.unreadable).any(axis=1))
    if not len(rows):
        raise InputError("no row of the test table has a decision")
    notes = [Note(note.kind, f"Test table: {note}") for note in (*cells.notes, *labels.notes)]
    if skipped := source.height - len(rows):
        notes.append(Note("unlabelled_test", f"Left out {counted(skipped, 'test row')} without a decision."))

    parts = _extended(table.outcomes, labels.columns, rows)
    decisions, target = combine(parts, len(table.codes) + len(rows))
    attributes = _extended(list(zip(table.codes.T, table.columns, strict=True)), cells.columns, rows)
    present = {name: part for name, part in table.aside_cells.items() if name in source.names}
    found = dict(
        zip(present, new_columns(source, [column for _, column in present.values()], options), strict=True)
    )
    aside = {
        name: _with_cells(part, found[name], rows) if name in found else _with_gaps(part, len(rows))
        for name, part in table.aside_cells.items()
    }
    numbers: Any = np.append(table.row_numbers, len(table.codes) + table.unlabelled + rows)
    return replace(
        table,
        codes=np.ascontiguousarray(np.column_stack([codes for codes, _ in attributes])),
        columns=[column for _, column in attributes],
        decisions=decisions,
        target=target,
        parts=tuple(parts) if table.parts else (),
        row_numbers=numbers,
        aside_cells=aside,
        notes=(*table.notes, *notes),
        source=None,
    )


def _named_like(table: DecisionTable, source: Source) -> Source:
    """Columns without names stand where the table's do, with or without its decision."""
    if source.named:
        return source
    header = list(table.header or table.names)
    for names in header, [name for name in header if name not in table.targets]:
        if len(names) == len(source.names):
            return replace(source, names=names, named=True)
    raise InputError(f"the test table has {len(source.names):,} columns without names, not {len(header):,}")


def _outcome_source(table: DecisionTable, source: Source, y: Any) -> Source:
    """A source in which the new decisions go by the names of the table's."""
    found = locate(table.targets, source.names) if y is None else find_targets(source, y, from_file=False)
    outcome = source if found else from_column(y)
    positions = found or range(len(outcome.names))
    if outcome.height != source.height:
        raise InputError(f"the test table has {source.height:,} rows, but its y has {outcome.height:,}")
    if len(positions) != len(table.targets):
        raise InputError(f"the test table needs a decision of {counted(len(table.targets), 'column')}")
    name_at = dict(zip(positions, table.targets, strict=True))
    return replace(outcome, names=[name_at.get(p, "") for p in range(len(outcome.names))], named=True)


def _extended(parts: Sequence[Part], columns: Sequence[NewColumn], rows: NDArray[np.intp]) -> list[Part]:
    return [_with_cells(part, new, rows) for part, new in zip(parts, columns, strict=True)]


def _with_cells(part: Part, new: NewColumn, rows: NDArray[np.intp]) -> Part:
    """A column with some new rows below it. Codes follow the order of the values, so new values move them."""
    (codes, column), found, ids = part, new.found, new.ids[rows]
    is_used = np.zeros(len(found.codes), np.bool_)
    is_used[ids] = True
    is_gap, unseen = found.missing | found.unreadable, np.flatnonzero(found.unseen & is_used)
    _, first, fresh = np.unique(found.codes[unseen], return_index=True, return_inverse=True)
    known, moved = column.known, np.arange(len(column.known))
    if len(first):
        cells = [new.cells[i] for i in unseen[first].tolist()]
        added = (
            np.array(tidied(cells), object) if column.kind == "text" else read_cells(cells, new.learnt).values
        )
        known, moved = np.unique(np.concatenate([known, added]), return_inverse=True)
    lookup, seen = np.full(len(found.codes), len(known)), ~(is_gap | found.unseen)
    lookup[seen], lookup[unseen] = moved[found.codes[seen]], moved[len(column.known) + fresh]
    old = np.append(moved[: len(column.known)], len(known))[codes]
    values = Values(simplest(known), column.missing is not None or bool(is_gap[ids].any()))
    return np.append(old, lookup[ids]).astype(np.min_scalar_type(len(values))), column.holding(values)


def _with_gaps(part: Part, count: int) -> Part:
    """A column with so many missing cells below it."""
    codes, column = part
    values = Values(column.known, missing=True)
    longer = np.append(codes, np.full(count, len(column.known)))
    return longer.astype(np.min_scalar_type(len(values))), column.holding(values)
