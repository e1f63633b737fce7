"""How far a workbook's cells reach, from its XML. Calamine fills all the space between them, or aborts."""

import io
import math
import re
import zipfile
lazy from xml.etree import ElementTree

lazy from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from reducts.formats.paths import ZIP
from reducts.schema.source import MAX_MOSTLY_EMPTY, check_filled

_HEAD = 4096  # bytes of a sheet's source that hold its stated size
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+\d+)"')
_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>/]*><(?!/)')
_OPEN_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)(?=[ />])([^>]*)>")
_REPEATS = re.compile(rb'-repeated="(\d{1,9})"')


def check_excel_sheet(data: bytes, sheet: int, name: str) -> None:
    """Refuse a sheet that a far cell stretches. Its stated size also counts cells with only a format."""
    stated = _DIMENSION.search(sheet_xml(data, sheet, _HEAD))
    if stated and math.prod(n + 1 for n in xl_cell_to_rowcol(stated[1].decode())) <= MAX_MOSTLY_EMPTY:
        return
    if cells := _FILLED.findall(sheet_xml(data, sheet)):
        across = [xl_cell_to_rowcol(f"{letters.decode()}1")[1] for letters in {cell[0] for cell in cells}]
        _check(f"the sheet {name!r}", max(int(row) for _, row in cells), max(across) + 1, len(cells))


def is_open_document(data: bytes) -> bool:
    return data[:4] == ZIP and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def check_open_document(data: bytes) -> None:
    """The same for all sheets of an OpenDocument file, which are loaded together. Rows and cells repeat."""
    row = column = height = bottom = right = filled = 0
    for tag in _OPEN_TAG.finditer(zipfile.ZipFile(io.BytesIO(data)).read("content.xml") + b"<table:table>"):
        count = int(repeats[1]) if (repeats := _REPEATS.search(tag[2])) else 1
        if tag[1] == b"table":
            _check("a sheet", bottom, right, filled)
            row = bottom = right = filled = 0
        elif tag[1] == b"table-row":
            row, column, height = row + count, 0, count
        else:
            column += count
            if b"value-type" in tag[2]:
                bottom, right, filled = row, max(right, column), filled + count * height


def _check(sheet: str, rows: int, columns: int, filled: int) -> None:
    if filled:
        reach = f"{sheet} reaches row {rows:,} and column {xl_col_to_name(min(columns, 16_384) - 1)}"
        check_filled(rows, columns, filled, f"{reach}, so clear any stray cell")


def sheet_xml(data: bytes, sheet: int, size: int = -1) -> bytes:
    """The source of a sheet in an .xlsx file, or its start; nothing for other workbooks."""
    if data[:4] != ZIP:
        return b""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        try:
            sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall("{*}sheets/*")
            link = next(value for key, value in sheets[sheet].items() if key.endswith("}id"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            target = next(item.attrib["Target"] for item in links if item.get("Id") == link)
            return archive.open(target[1:] if target.startswith("/") else f"xl/{target}").read(size)
        except KeyError:
            return b""
