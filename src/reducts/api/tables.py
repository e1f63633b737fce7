"""A table before and after the search: `describe_columns`, `open_table` and `write_table`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import polars as pl

from reducts.analysis.columns import ColumnDescriptions, readings
from reducts.formats.files import as_source
from reducts.options.calls import OpenCall, TableCall, WriteCall
from reducts.options.reading import Reading
from reducts.options.running import Engine
from reducts.schema.source import Source, distinct_names
from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError, unknown
from reducts.support.notes import Note
from reducts.support.options import takes
from reducts.support.threads import workers_of
from reducts.tables.literal import find_targets
from reducts.tables.loading import load
from reducts.tables.named import with_header_names
lazy from reducts.analysis.result import Reduct
lazy from reducts.api.origin import OpenFiles, path_of
lazy from reducts.api.selection import Selection
lazy from reducts.engines.opening import EngineTable, opened
lazy from reducts.engines.output import write_columns
lazy from reducts.formats.frames import from_column
lazy from reducts.formats.originals import original_frame, output_order
lazy from reducts.formats.writing import check_output, write_frame

_NO_CELLS = "pass the file, frame or array with the original cells as X, and y with it"


@takes(TableCall)
def describe_columns(call: TableCall) -> ColumnDescriptions:
    """Say how each column is read: its type, its values or cuts, its missing cells, or why it is set aside.

    >>> [(column.name, column.use) for column in describe_columns("flu").columns][-2:]
    [('Snivel', 'attribute'), ('Flu', 'decision')]
    """
    table = load(call.X, call.y, call).as_table()
    return ColumnDescriptions(len(table.codes), tuple(readings(table)), table.notes)


@takes(OpenCall)
@contextmanager
def open_table(call: OpenCall) -> Iterator[Any]:
    """Keep files open in an engine for a `with` block, so that several calls convert their text only once.

    It gives an X for `find_reduct`, `check_reduct` and `write_table`, which need the same reading options.
    If the table is for memory and not for an engine, that X is the path itself. The outcome's name
    as `y` shows which row is the header.
    """
    with opened(call.path, call, call, workers_of(call.n_jobs), call.y) as X:
        yield OpenFiles(**vars(X), path=call.path) if isinstance(X, EngineTable) else X


@takes(WriteCall)
def write_table(call: WriteCall) -> None:
    """Write the kept columns and then the outcome, with all rows and their original values.

    The result is of `find_reduct` or `select_columns`. The path ends in .csv, .tsv, .parquet, .xlsx or .arff.
    Without X the rows are those that gave the result. X, y and the reading options give any other table
    with these columns, and are needed if y was no column of X, or if the result was copied or pickled.

    >>> from reducts import find_reduct
    >>> write_table(find_reduct("flu"), "reduced.csv")  # doctest: +SKIP
    """
    result, X, path = call.result, call.X, Path(call.path)
    if not isinstance(result, Reduct | Selection):
        raise InputError("write_table needs a result of find_reduct or select_columns")
    check_output(path, [path_of(X, result)])
    reading: Reading = call if X is not None else result._origin.reading
    table = result._origin.table if X is None else X
    if isinstance(table, DecisionTable):
        if table.source is None or not set(table.targets) <= set(table.source.names):
            raise InputError(_NO_CELLS)
        reading = Reading(missing_values=table.missing_values, nominal=reading.nominal or table.nominal)
        _require_columns(result.attributes, table.source)
        write_columns(table.source, result.attributes, table.targets, path, reading, table.tells_apart)
        return
    if X is None and (X := result._origin.path) is None:
        raise InputError(_NO_CELLS)
    # Whichever engine searched, the files are streamed by Polars.
    needs_engine = isinstance(result, Reduct) and result.passes and isinstance(X, str | os.PathLike)
    reading = with_header_names(reading, result.target if call.y is None else call.y)
    with opened(X, reading, Engine(engine="polars" if needs_engine else "auto"), threads=1) as rows:
        if isinstance(rows, EngineTable):
            write_columns(rows, result.attributes, [result.target], path, reading, _names_rows(result))
        else:
            _write_cells(result, as_source(rows, reading), call.y, path, reading)


def _write_cells(result: Reduct | Selection, cells: Source, y: Any, path: Path, reading: Reading) -> None:
    _require_columns(result.attributes, cells)
    if y is None:
        targets = [result.target] if result.target in cells.names else result.target.split(", ")
    else:
        targets = [cells.names[position] for position in find_targets(cells, y, cells.path is not None)]
    if targets or y is None:
        write_columns(cells, result.attributes, targets, path, reading, _names_rows(result))
        return
    outcome = from_column(y)
    if outcome.height != cells.height:
        raise InputError(f"X has {cells.height:,} rows, but y has {outcome.height:,}")
    kept = original_frame(cells, output_order(cells, result.attributes), path, reading)
    added = original_frame(outcome, range(len(outcome.names)), path, Reading())
    added.columns = distinct_names([*kept.columns, *added.columns])[kept.width :]
    write_frame(pl.DataFrame([*kept, *added]), path, copied=kept.width + added.width)


def _names_rows(result: Reduct | Selection) -> bool:
    return any(isinstance(note, Note) and note.kind == "tell_apart" for note in result.notes)


def _require_columns(names: Sequence[str], cells: Source) -> None:
    if absent := set(names).difference(cells.names):
        raise unknown("column", min(absent), cells.names)
