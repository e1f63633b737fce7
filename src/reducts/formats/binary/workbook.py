"""A sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable
from compression import zlib
from dataclasses import replace
from functools import partial
from typing import Any

lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum
lazy from xlsxwriter.utility import xl_cell_to_rowcol

from reducts.formats.binary.extents import check_excel_sheet, check_open_document, is_open_document, sheet_xml
from reducts.formats.footers import FOOTER_ROWS, count_footer
from reducts.formats.layout import REPEATED_HEADER, find_layout, is_like, with_names
from reducts.options.reading import Reading
from reducts.schema.source import Factorized, Source, check_size
from reducts.schema.spelling import as_text
from reducts.schema.table import listed
from reducts.support.errors import InputError, unknown
from reducts.support.notes import Note, counted, keyword

type CellRange = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cells

_SURELY_DATA = 10_000  # cells; the sheets after such a one need not be unpacked
# The end of a formula with no value after it, or with an empty one that is no empty text.
_UNSAVED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(data: bytes, options: Reading) -> Source:
    try:
        is_excel = not is_open_document(data)
        if not is_excel:
            check_open_document(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, notes = _choose(book, options.sheet, partial(_load, book, data, is_excel))
        check_size(sheet.height, sheet.width)
        rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"this is a damaged workbook, or another kind of archive ({error})") from error
    if not rows or sheet.start is None:
        raise InputError(f"the sheet {sheet.name!r} is empty")
    top, left = sheet.start
    notes += _blank_errors(rows)
    rows = [[""] * sheet.width] * top + rows  # Rows have the numbers that a spreadsheet shows.
    sampled = max(top, options.header_row or 0) + max(6, min(300, 20_000 // sheet.width))
    sample = _texts(rows[:sampled])
    layout = find_layout(sample, options)
    last = _texts(rows[layout.start + 1 :][-FOOTER_ROWS:])
    below = (list(map(as_text, row)) for row in rows[layout.start :])
    footer, footer_notes = count_footer(last, sample[layout.start :], below, layout)
    # Only now, since a title that is merged over all columns would look like a row of the table.
    _fill_merged(rows, (is_excel and sheet.merged_cell_ranges) or (), layout.start, left)
    body = range(layout.start, len(rows) - footer)
    kept = [rows[i] for i in body if any(as_text(cell).strip() for cell in rows[i])]
    if (header := layout.repeatable) and any(is_like(map(as_text, row), header) for row in kept):
        kept = [row for row in kept if not is_like(map(as_text, row), header)]
        notes.append(REPEATED_HEADER)
    columns = [_labels(column) for column in zip(*kept, strict=True)]
    if not kept or any("" in cells.distinct for cells in columns):
        notes += _check_formulas(data, book.sheet_names.index(sheet.name), body, columns, left)
    if not kept:
        raise InputError("the table has no rows")
    source = Source((), [([j], cells) for j, cells in enumerate(columns)], notes=footer_notes)
    return with_names(source, replace(layout, notes=(*notes, *layout.notes)), options.transpose)


def _blank_errors(rows: list[list[Any]]) -> list[Note]:
    """Empty the cells such as #DIV/0!, and say so."""
    errors: list[str] = []
    for row in (row for row in rows if CellError in map(type, row)):
        errors += [cell.value for cell in row if isinstance(cell, CellError)]
        row[:] = ["" if isinstance(cell, CellError) else cell for cell in row]
    said = f"Spreadsheet errors count as missing, in {counted(len(errors), 'cell')}"
    return [Note("errors", f"{said}: {listed(sorted(set(errors)))}.")] if errors else []


def _load(book: CalamineWorkbook, data: bytes, is_excel: bool, name: str) -> CalamineSheet:
    if is_excel:
        check_excel_sheet(data, book.sheet_names.index(name), name)
    return book.get_sheet_by_name(name, load_merged_cells=is_excel)  # Calamine has them only for Excel.


def _labels(column: tuple[Any, ...]) -> Factorized:
    kinds = set(map(type, column))
    if bool in kinds and kinds & {int, float}:  # To Python, TRUE is 1.
        return Factorized.of(str(cell) if isinstance(cell, bool) else cell for cell in column)
    return Factorized.of(column)


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(as_text, row)) for row in rows]


def _choose(
    book: CalamineWorkbook, wanted: str | int | None, load: Callable[[str], CalamineSheet]
) -> tuple[CalamineSheet, list[Note]]:
    """The sheet asked for, or else the first that is not dwarfed by another, as notes and legends are."""
    names = book.sheet_names
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        spellings = numbered | {name.casefold(): name for name in names}
        if (name := spellings.get(str(wanted).casefold())) is None:
            raise unknown("sheet", wanted, names)
        return load(name), []
    visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    sheets, sizes = {}, {}
    for name in visible or names:
        sheets[name] = cells = load(name)
        sizes[name] = cells.height * max(0, cells.width - 1)
        if sizes[name] > _SURELY_DATA:
            break
    name = next(name for name, size in sizes.items() if 3 * size >= max(sizes.values()))
    note = Note(
        "sheet", f"Read the sheet {name!r}, one of {len(names)} ({keyword('sheet')} chooses another)."
    )
    return sheets[name], [note] * (len(names) > 1)


def _fill_merged(rows: list[list[Any]], ranges: Iterable[CellRange], start: int, left: int) -> None:
    """Give every cell of a merged range below the header the value of its first."""
    for (first_row, first_column), (last_row, last_column) in ranges:
        if start <= first_row < len(rows) and 0 <= first_column - left < len(rows[0]):
            span = slice(first_column - left, last_column - left + 1)
            value = rows[first_row][span.start]
            for row in rows[first_row : last_row + 1]:
                row[span] = [value] * len(row[span])


def _check_formulas(data: bytes, sheet: int, body: range, columns: list[Factorized], left: int) -> list[Note]:
    """Report formulas that were saved without their values, as by a script. They read as empty cells."""
    found = [(letters.decode(), int(row)) for letters, row in _UNSAVED.findall(sheet_xml(data, sheet))]
    found = [(letters, row) for letters, row in found if row - 1 in body or not columns]
    if not found:
        return []
    first = "{}{}".format(*found[0])
    said = f"sheet has formulas without stored values: {counted(len(found), 'cell')}, from {first} on"
    remedy = "open the workbook in a spreadsheet and save it"
    positions = {xl_cell_to_rowcol(f"{letters}1")[1] - left for letters, _ in found}
    if not all(0 <= j < len(columns) and columns[j].distinct != [""] for j in positions):
        raise InputError(f"the {said}; {remedy}")  # A whole column would be lost.
    return [Note("formulas", f"The {said}. They count as missing until you {remedy}.")]
