"""New rows in the codes of columns that were learnt from other rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.formats.files import as_source
from reducts.schema import numbers
from reducts.schema.dates import find_format, is_swappable, likely_formats
from reducts.schema.declarations import marks_by_position
from reducts.schema.encode_cells import distinct_cells
from reducts.schema.options import CellOptions
from reducts.schema.source import Cells, Labels, Source
from reducts.schema.spelling import Marks, general_marks, tidied
from reducts.schema.table import Column, listed, locate
from reducts.support.arrays import Flags
from reducts.support.errors import InputError
from reducts.support.notes import Note
from reducts.support.words import counted
from reducts.tables.lookup import look_up

_MOST_HEADER_ROWS = 2  # of units or remarks, below the names
_UNIT = re.compile(r"[^\W\d]/[^\W\d]|[°%]|^[(\[]")  # km/h, °C, (kg)


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows by columns. A value that a column never held has the code `len(column.values)`."""

    codes: NDArray[np.uint32]  # An unreadable cell has the code of a missing one.
    missing: Flags
    unreadable: Flags
    is_data: Flags  # for each row: false for a row of units
    notes: tuple[Note, ...]


def encode_rows(X: Any, columns: Sequence[Column], options: CellOptions | None = None) -> NDArray[np.uint32]:
    """The codes alone of `read_rows`."""
    return read_rows(X, columns, options).codes


def read_rows(X: Any, columns: Sequence[Column], options: CellOptions | None = None) -> NewRows:
    """The rows of a file, a frame or an array. Columns are found by name if X has names, else by position.

    `options` is any group with `missing_values`, and with the options for files where those matter.
    """
    options = options or CellOptions()
    source, positions, readers = prepared(as_source(X, options), columns, options)
    codes = np.empty((source.height, len(columns)), np.uint32, order="F")
    missing, unreadable = (np.zeros(codes.shape, bool, order="F") for _ in range(2))
    faults, notes = {}, []
    for j, (cells, ids) in enumerate(distinct_cells(source, positions)):
        reader, doubts = in_their_date_format(cells, readers[j])
        found = look_up(cells, reader)
        codes[:, j] = np.minimum(found.codes, len(reader.values))[ids]
        missing[:, j] = found.missing[ids]
        notes += doubts
        if found.unreadable.any():
            unreadable[:, j] = found.unreadable[ids]
            faults[j] = list(dict.fromkeys(tidied([cells[i] for i in np.flatnonzero(found.unreadable)])))
    is_data = np.ones(source.height, bool)
    rows = NewRows(codes, missing, unreadable, is_data, ())
    is_data[: _rows_of_units(source, positions, columns, rows)] = False
    absent = missing if is_data.all() else missing[is_data]
    for j in np.flatnonzero(absent.all(axis=0) & is_data.any()).tolist():
        notes.append(Note("empty_column", f"Column {columns[j].name!r} is empty."))
    for j, texts in faults.items():
        if count := int(unreadable[is_data, j].sum()):
            notes.append(_report_unreadable(columns[j], texts, count, int((~absent[:, j]).sum())))
    return replace(rows, notes=tuple(dict.fromkeys(notes)))


def translation(new: Column, learnt: Column) -> NDArray[np.uint32]:
    """For each code of a column with every distinct value, the code of that value in a learnt column."""
    cells = new.known if new.missing is None or new.kind != "text" else list(new.values)
    codes = np.minimum(look_up(cells, replace(learnt, lenient=True)).codes, len(learnt.values))
    missing = len(learnt.values) if learnt.missing is None else learnt.missing
    return np.append(codes, [missing] * (len(new.values) - len(codes))).astype(np.uint32)


def prepared(
    source: Source, columns: Sequence[Column], options: CellOptions
) -> tuple[Source, list[int], list[Column]]:
    """The source, where each learnt column stands in it, and that column as it applies to this source."""
    if not source.height:
        raise InputError("the table is empty")
    positions = [column.position for column in columns]
    if source.named:
        positions = locate([column.name for column in columns], source.names)
    elif max(positions, default=0) >= len(source.names):
        raise InputError(f"the table has {len(source.names):,} columns, and needs {max(positions) + 1:,}")
    general = general_marks(options.missing_values)
    own = marks_by_position(options.missing_values, source.names, skip_absent=True)
    readers = []
    for position, column in zip(positions, columns, strict=True):
        marks = own.get(position, column.marks if general is None else general)
        if marks == () and general is None and position not in source.exact and position not in own:
            marks = None  # The learnt file's format had marked its missing cells, and this one has not.
        reader = replace(column, marks=marks, lenient=column.lenient or column.kind != "text")
        if source.decimal and column.kind == "number":  # The new file's decimal mark is the one that counts.
            reader = replace(reader, notation=source.decimal, grouped=True)
        readers.append(reader)
    spelt = [p for p, c in zip(positions, readers, strict=True) if c.kind == "text" or c.marks is not None]
    return source.as_written(spelt), positions, readers


def in_their_date_format(cells: Any, column: Column) -> tuple[Column, list[Note]]:
    """The learnt format of dates stays, unless most of the new ones have another shape altogether."""
    if column.kind != "date" or isinstance(cells, np.ndarray):
        return column, []
    texts = tidied(cells)
    found = None if column.notation in likely_formats(texts) else find_format(texts)
    if not found or not is_swappable(found[0]):  # Those that leave no doubt are read anyway.
        return column, []
    doubts = [Note("notation", f"In {column.name!r}, {found[1]}.")] if found[1] else []
    return replace(column, notation=found[0]), doubts


def _rows_of_units(source: Source, positions: list[int], columns: Sequence[Column], rows: NewRows) -> int:
    """How many of the first rows have words and no value where quantities belong.

    A word such as "refused" may stand in a row of data. So unless the words are written as units are, the
    row must hold nothing else that data would.
    """
    for row in range(min(_MOST_HEADER_ROWS, source.height)):
        worded = np.flatnonzero(rows.unreadable[row]).tolist()
        filled = np.flatnonzero(~(rows.missing[row] | rows.unreadable[row])).tolist()
        if not worded or any(columns[j].kind != "text" for j in filled):
            return row
        found = distinct_cells(source, [positions[j] for j in worded])
        words = tidied([cells[ids[row]] for cells, ids in found])
        if all(word == columns[j].unit or _UNIT.search(word) for j, word in zip(worded, words, strict=True)):
            continue
        has_known_value = any(rows.codes[row, j] < len(columns[j].values) for j in filled)
        if has_known_value or any(_holds_data(cells, row) for _, cells in source.blocks):
            return row
    return _MOST_HEADER_ROWS if source.height > _MOST_HEADER_ROWS else 0


def _holds_data(cells: Cells, row: int) -> bool:
    """Whether a row has a number, or a word that comes again among the data in its column."""
    if not isinstance(cells, Labels):
        return bool((cells[row] == cells[row]).any())
    texts = tidied([cells.distinct[i] for i in cells.ids[row]])
    recurs, marks = (cells.ids[row + 1 :] == cells.ids[row]).any(axis=0), Marks()
    return any(
        numbers.any_number(text) is not None or (again and not marks.covers(text))
        for text, again in zip(texts, recurs, strict=True)
    )


def _report_unreadable(column: Column, texts: list[str], count: int, filled: int) -> Note:
    """A note on `count` unreadable cells among `filled`, or an error if they are no accident."""
    parts = map(numbers.split_quantity, texts if column.kind == "number" else ())
    units = Counter(part.unit for part in parts if part.unit and numbers.any_number(part.digits) is not None)
    if units.keys() - {column.unit} and column.unit is not None:
        learnt = f"in {column.unit!r}" if column.unit else "without a unit"
        found = units.most_common(1)[0][0]
        raise InputError(f"column {column.name!r} has values in {found!r}, but was learnt {learnt}")
    if 2 * count > filled and len(texts) > 1:
        raise InputError(f"column {column.name!r} should hold {column.kind}s, but has {listed(texts, 3)}")
    cells = counted(count, "cell")
    return Note(
        "unreadable",
        f"In {column.name!r}, {cells} held no {column.kind} and counted as missing: {listed(texts, 3)}.",
    )
