"""A sheet of an Excel or OpenDocument workbook."""

import io
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from reducts.formats.layout import FOOTER_ROWS, count_footer, find_layout
from reducts.formats.naming import named_source
from reducts.schema.source import Labels, Source, check_size
from reducts.schema.spelling import as_text
from reducts.support.errors import InputError, unknown

_SURELY_DATA = 10_000  # cells; the sheets after such a one need not be unpacked


def read_workbook(data: bytes, sheet: str | int | None, header: bool | None) -> Source:
    try:
        name, cells, notes = _choose(CalamineWorkbook.from_filelike(io.BytesIO(data)), sheet)
        check_size(cells.height, cells.width)
        rows = cells.to_python()
    except CalamineError as error:
        raise InputError(f"this is a damaged workbook, or another kind of archive ({error})") from error
    sample = [list(map(as_text, row)) for row in rows[: max(6, min(300, 20_000 // max(1, cells.width)))]]
    if not sample:
        raise InputError(f"the sheet {name!r} is empty")
    layout = find_layout(sample, header)
    last = [list(map(as_text, row)) for row in rows[layout.start + 1 :][-FOOTER_ROWS:]]
    footer, footer_notes = count_footer(last, sample, layout.width)
    rows = [row for row in rows[layout.start : len(rows) - footer] if any(as_text(c).strip() for c in row)]
    if not rows:
        raise InputError("the table has no rows")
    blocks: Any = [([j], Labels.of(column)) for j, column in enumerate(zip(*rows, strict=True))]
    return named_source(replace(layout, notes=(*notes, *layout.notes, *footer_notes)), blocks)


def _choose(book: Any, sheet: str | int | None) -> tuple[str, Any, list[str]]:
    """The sheet asked for, or else the first that is not dwarfed by another, as notes and legends are."""
    names = book.sheet_names
    if sheet is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        spellings = numbered | {name.casefold(): name for name in names}
        if (name := spellings.get(str(sheet).casefold())) is None:
            raise unknown("sheet", sheet, names)
        return name, book.get_sheet_by_name(name, load_merged_cells=False), []
    visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    sheets, sizes = {}, {}
    for name in visible or names:
        sheets[name] = cells = book.get_sheet_by_name(name, load_merged_cells=False)
        sizes[name] = cells.height * max(0, cells.width - 1)
        if sizes[name] > _SURELY_DATA:
            break
    name = next(name for name, size in sizes.items() if 3 * size >= max(sizes.values()))
    note = f"Read the sheet {name!r}, one of {len(names)} (--sheet chooses another)."
    return name, sheets[name], [note] * (len(names) > 1)
