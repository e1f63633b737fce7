"""A table with the rows of another below its own, so that a test table is just one more fold."""

from dataclasses import replace
from typing import Any

import numpy as np

from reducts.formats.files import as_source
from reducts.formats.frames import from_column
from reducts.schema.decisions import combine
from reducts.schema.encode_cells import distinct_cells
from reducts.schema.numbers import simplest
from reducts.schema.reading import read_cells
from reducts.schema.source import Source
from reducts.schema.spelling import tidied
from reducts.schema.table import Column, DecisionTable, Part, Values, locate
from reducts.support.errors import InputError
from reducts.support.notes import Note
from reducts.support.words import counted
from reducts.tables.lookup import look_up
from reducts.tables.new_rows import in_their_date_format, prepared, read_rows
from reducts.tables.outcome import find_targets


def with_rows(table: DecisionTable, X: Any, y: Any, options: Any) -> DecisionTable:
    """The table with the labelled rows of X appended, read by its own column types.

    `y` holds their decisions, or is None if X has them. Cuts stay, and any other column gains the values
    that are new to it. Columns that are set aside may be absent from X.
    """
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

    parts = _extended(table.outcomes, outcome, rows, options)
    decisions, target = combine(parts, len(table.codes) + len(rows))
    present = {name: part for name, part in table.aside_cells.items() if name in source.names}
    found = dict(zip(present, _extended(list(present.values()), source, rows, options), strict=True))
    aside = {
        name: found.get(name) or _joined(part, part[1], [None], np.zeros_like(rows))
        for name, part in table.aside_cells.items()
    }

    attributes = _extended(list(zip(table.codes.T, table.columns, strict=True)), source, rows, options)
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


def _extended(parts: list[Part], source: Source, rows: Any, options: Any) -> list[Part]:
    source, positions, readers = prepared(source, [column for _, column in parts], options)
    extended = []
    for part, reader, (cells, ids) in zip(parts, readers, distinct_cells(source, positions), strict=True):
        used, ids = np.unique(ids[rows], return_inverse=True)
        cells = cells[used] if isinstance(cells, np.ndarray) else [cells[i] for i in used.tolist()]
        extended.append(_joined(part, in_their_date_format(cells, reader)[0], cells, ids))
    return extended


def _joined(part: Part, reader: Column, cells: Any, ids: Any) -> Part:
    """A column with new cells below it. Codes follow the order of the values, so new values move them."""
    codes, column = part
    found = look_up(cells, reader)
    is_gap = found.missing | found.unreadable
    _, first, fresh = np.unique(found.codes[found.unseen], return_index=True, return_inverse=True)
    known, moved = column.known, np.arange(len(column.known))
    if len(first):
        samples = [cells[i] for i in np.flatnonzero(found.unseen)[first]]
        added = (
            np.array(tidied(samples), object) if column.kind == "text" else read_cells(samples, reader).values
        )
        known, moved = np.unique(np.concatenate([known, added]), return_inverse=True)
    new = np.full(len(cells), len(known))
    seen = ~(is_gap | found.unseen)
    new[seen], new[found.unseen] = moved[found.codes[seen]], moved[len(column.known) + fresh]
    old = np.append(moved[: len(column.known)], len(known))[codes]
    values = Values(simplest(known), column.missing is not None or bool(is_gap.any()))
    return np.append(old, new[ids]).astype(np.min_scalar_type(len(values))), column.holding(values)
