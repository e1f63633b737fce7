"""New rows in the codes of columns that were learnt from other rows."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import bins_of
from reducts.formats.files import as_source
from reducts.options.reading import Reading
from reducts.schema import numbers
from reducts.schema.dates import find_format, is_swappable, likely_formats
from reducts.schema.declarations import marks_by_position
from reducts.schema.encode_cells import distinct_cells
from reducts.schema.numbers import any_number
from reducts.schema.reading import read_cells
from reducts.schema.source import Cells, Factorized, Source
from reducts.schema.spelling import Marks, as_text, folded, general_marks, tidied
from reducts.schema.table import Column, DecisionTable, listed, locate
from reducts.support.arrays import Flags
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted

_MOST_HEADER_ROWS = 2  # of units or remarks, below the names
_UNIT = re.compile(r"[^\W\d]/[^\W\d]|[°%]|^[(\[]")  # km/h, °C, (kg)


@dataclass(frozen=True, eq=False)
class Lookup:
    """For each cell, its code and what became of it."""

    codes: NDArray[np.uint32]  # Unseen values get codes past `len(column.values)`, equal ones the same.
    missing: Flags
    unreadable: Flags  # These have the code of a missing cell: `len(column.values)` where there was none.
    unseen: Flags


def look_up(cells: Sequence[Any] | NDArray[Any], column: Column) -> Lookup:
    """Read cells as the column's own were read, and find their values or their bins."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufM" and column.cuts is None:
        distinct, ids = np.unique(cells, return_inverse=True)
        found = _look_up(distinct, column)
        return Lookup(found.codes[ids], found.missing[ids], found.unreadable[ids], found.unseen[ids])
    return _look_up(cells, column)


def _look_up(cells: Any, column: Column) -> Lookup:
    read = read_cells(cells, column)
    count = len(column.values)
    codes = np.full(len(read.readable), count if column.missing is None else column.missing, np.uint32)
    if column.cuts is not None:
        codes[read.readable] = bins_of(read.values, column.cuts)
    else:
        code_of = _codes_by_value(column)
        if column.kind == "text":
            code_of = _numbers_as_texts(cells, column) | code_of
        numbering = defaultdict(itertools.count(count + 1).__next__, code_of)
        codes[read.readable] = np.fromiter(map(numbering.__getitem__, _comparable(read.values)), np.uint32)
    return Lookup(codes, read.missing, read.unreadable, codes > count)


def _comparable(values: NDArray[Any]) -> list[Any]:
    """Python values that are equal where the cells mean the same."""
    if values.dtype.kind == "M":
        return values.astype("datetime64[us]").tolist()
    if values.dtype == np.float32:  # A float32 0.1 stands for 0.1.
        return values.astype(str).astype(np.float64).tolist()
    return values.tolist()


def _codes_by_value(column: Column) -> dict[Any, int]:
    if column.kind == "date":
        known = _comparable(column.known.astype("datetime64[us]"))
    elif isinstance(column.values, list | tuple):  # NumPy would round long integers beside fractions.
        known = list(column.values[: column.missing])
    else:
        known = _comparable(column.known)
    if column.kind == "text" and (column.lenient or column.any_case):
        known = [folded(text, column.any_case) for text in known]
    return dict(zip(known, range(len(known)), strict=True))


def _numbers_as_texts(cells: Any, column: Column) -> dict[str, int]:
    """A frame may hold the number 7 where a file had the text 007 or 7.0."""
    typed = [
        cell for cell in np.asarray(cells, object).tolist() if type(cell) in (int, float) and cell == cell
    ]
    if not typed:
        return {}
    code_of = {any_number(text): code for code, text in enumerate(column.known.tolist())}
    return {as_text(cell): code_of[cell] for cell in typed if cell in code_of}


@dataclass(frozen=True, eq=False)
class NewColumn:
    """The cells of one column of new rows, looked up in the column that was learnt."""

    cells: Sequence[Any] | NDArray[Any]  # the distinct ones, or an array of all
    ids: NDArray[np.integer]  # for each row, the index of its cell
    learnt: Column  # with the marks and the notation of the new input
    found: Lookup  # for each of `cells`
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class NewRows:
    """New rows in the codes of learnt columns. The arrays are rows by columns."""

    columns: Sequence[NewColumn]
    is_data: Flags  # for each row: false for a row of units
    notes: tuple[Note, ...] = ()

    @cached_property
    def codes(self) -> NDArray[np.uint32]:
        """An unseen value has the code `len(column.values)`, and an unreadable cell that of a missing one."""
        return self._by_row(lambda new: np.minimum(new.found.codes, len(new.learnt.values)), np.uint32)

    @cached_property
    def missing(self) -> Flags:
        return self._by_row(lambda new: new.found.missing, np.bool_)

    @cached_property
    def unreadable(self) -> Flags:
        return self._by_row(lambda new: new.found.unreadable, np.bool_)

    def _by_row(self, by_cell: Callable[[NewColumn], NDArray[Any]], dtype: type) -> NDArray[Any]:
        lines: NDArray[Any] = np.zeros((len(self.is_data), len(self.columns)), dtype, order="F")
        for line, new in zip(lines.T, self.columns, strict=True):
            if (values := by_cell(new)).any():
                values.take(new.ids, out=line, mode="clip")
        return lines


def read_rows(X: Any, columns: Sequence[Column], options: Reading | None = None) -> NewRows:
    """The rows of a file, a frame, an array, a source or a table, in the codes of learnt columns.

    Columns are found by name if X has names, else by position. A table was checked when it was read, so
    its rows get no notes.
    """
    if isinstance(X, DecisionTable):
        table = X
        found = zip(locate([column.name for column in columns], table.names), columns, strict=True)
        translated = [_translated(table.codes[:, j], table.columns[j], learnt) for j, learnt in found]
        return NewRows(translated, np.ones(len(table.codes), np.bool_))
    options = options or Reading()
    source = as_source(X, options)
    rows = NewRows(new_columns(source, columns, options), np.ones(source.height, np.bool_))
    rows.is_data[: _rows_of_units(source, rows)] = False
    return replace(rows, notes=tuple(dict.fromkeys(_notes_on(rows))))


def new_columns(source: Source, columns: Sequence[Column], options: Reading) -> list[NewColumn]:
    """Each learnt column's cells in a source, with no check that they make sense."""
    source, positions, readers = _adapted(source, columns, options)
    found = []
    for reader, (cells, ids) in zip(readers, distinct_cells(source, positions), strict=True):
        learnt, doubts = _in_their_date_format(cells, reader)
        found.append(NewColumn(cells, ids, learnt, look_up(cells, learnt), tuple(doubts)))
    return found


def _translated(codes: NDArray[Any], own: Column, learnt: Column) -> NewColumn:
    """A column of a table, whose codes stand for distinct values, with the missing one last."""
    found = look_up(own.known, replace(learnt, lenient=True))
    gap = np.uint32(len(learnt.values) if learnt.missing is None else learnt.missing)
    with_gap = Lookup(
        np.append(found.codes, gap),
        np.append(found.missing, True),
        np.append(found.unreadable, False),
        np.append(found.unseen, False),
    )
    return NewColumn(own.values, codes, learnt, with_gap)


def _notes_on(rows: NewRows) -> Iterator[Note]:
    """On doubtful dates, then on empty columns, then on unreadable cells."""
    is_data = rows.is_data
    absent = rows.missing if is_data.all() else rows.missing[is_data]
    for new in rows.columns:
        yield from new.notes
    for j in np.flatnonzero(absent.all(axis=0) & is_data.any()).tolist():
        yield Note("empty_column", f"Column {rows.columns[j].learnt.name!r} is empty.")
    for j, new in enumerate(rows.columns):
        if new.found.unreadable.any() and (count := int(rows.unreadable[is_data, j].sum())):
            faulty = np.flatnonzero(new.found.unreadable).tolist()
            texts = dict.fromkeys(tidied([new.cells[i] for i in faulty]))
            yield _report_unreadable(new.learnt, list(texts), count, int((~absent[:, j]).sum()))


def _adapted(
    source: Source, columns: Sequence[Column], options: Reading
) -> tuple[Source, list[int], list[Column]]:
    """The source with text where spelling matters, the learnt columns' positions, and their types for it."""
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


def _in_their_date_format(cells: Any, column: Column) -> tuple[Column, list[Note]]:
    """The learnt format of dates stays, unless most of the new ones have another shape altogether."""
    if column.kind != "date" or isinstance(cells, np.ndarray):
        return column, []
    texts = tidied(cells)
    found = None if column.notation in likely_formats(texts) else find_format(texts)
    if not found or not is_swappable(found[0]):  # Those that leave no doubt are read anyway.
        return column, []
    doubts = [Note("notation", f"In {column.name!r}, {found[1]}.")] if found[1] else []
    return replace(column, notation=found[0]), doubts


def _rows_of_units(source: Source, rows: NewRows) -> int:
    """How many of the first rows have words and no value where quantities belong.

    A word such as "refused" may stand in a row of data. So unless the words are written as units are, the
    row must hold nothing else that data would.
    """
    for row in range(min(_MOST_HEADER_ROWS, source.height)):
        first = [(new, new.ids[row]) for new in rows.columns]
        worded = [(new, i) for new, i in first if new.found.unreadable[i]]
        filled = [(new, i) for new, i in first if not (new.found.missing[i] or new.found.unreadable[i])]
        if not worded or any(new.learnt.kind != "text" for new, _ in filled):
            return row
        words = zip(tidied([new.cells[i] for new, i in worded]), worded, strict=True)
        if all(word == new.learnt.unit or _UNIT.search(word) for word, (new, _) in words):
            continue
        has_known_value = any(not new.found.unseen[i] for new, i in filled)
        if has_known_value or any(_holds_data(cells, row) for _, cells in source.blocks):
            return row
    return _MOST_HEADER_ROWS if source.height > _MOST_HEADER_ROWS else 0


def _holds_data(cells: Cells, row: int) -> bool:
    """Whether a row has a number, or a word that comes again among the data in its column."""
    if not isinstance(cells, Factorized):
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
