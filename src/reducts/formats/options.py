"""The options that say how to read a file."""

from reducts.schema.options import CellOptions
from reducts.support.options import option, option_group


@option_group
class FileOptions(CellOptions):
    """What cannot always be told from a file itself."""

    sheet: str | int | None = option(None, "The sheet of a workbook: its name, or its number from 1.", str)
    header: bool | None = option(None, "Whether the first row holds the names. Detected by default.", bool)
    decimal: str | None = option(None, "The decimal mark. Detected by default.", str, choices=(".", ","))
