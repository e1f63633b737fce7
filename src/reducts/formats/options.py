"""The options that say how to read a file."""

import codecs
from typing import Any, ClassVar

from reducts.schema.options import CellOptions
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import option, option_group


def _known_encoding(name: Any) -> str:
    try:
        "a".encode(name)  # Unlike a look-up, this refuses codecs such as base64.
    except (LookupError, TypeError, UnicodeError) as error:
        raise InputError(
            f"{keyword('encoding')} must name an encoding such as cp1250, not {name!r}"
        ) from error
    return codecs.lookup(name).name


@option_group
class FileOptions(CellOptions):
    """How the file is read."""

    sheet: str | int | None = option(None, "The sheet of a workbook: its name, or its number from 1.", str)
    header: bool | None = option(None, "Whether the first row holds the names. Detected by default.", bool)
    header_row: int | None = option(
        None, "The row that holds the names, counted from 1. Rows above it are skipped.", int, minimum=1
    )
    decimal: str | None = option(None, "The decimal mark. Detected by default.", str, choices=(".", ","))
    encoding: str | None = option(
        None,
        "The encoding of a text file, such as cp1250. By default Unicode, else Windows-1252.",
        str,
        convert=_known_encoding,
    )
    transpose: bool = option(False, "The file has one row for each column, as marker tables do.", bool)
    keeps_empty_rows: ClassVar[bool] = False  # A line of separators alone is usually a spacer.


@option_group
class NewRowOptions(FileOptions):
    """The same for rows to predict, where dropping an empty one would shift the predictions after it."""

    keeps_empty_rows: ClassVar[bool] = True
