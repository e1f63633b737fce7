"""The options that say what cells and columns mean."""

from collections.abc import Iterable, Sequence
from typing import Any

from reducts.support.options import ColumnNames, comma_separated, option, option_group


def _names(help: str) -> Any:
    return option(None, help, list[str], metavar="COLUMNS", parse=comma_separated)


def _parse_marks(typed: Sequence[str]) -> list[str] | dict[str | None, list[str]]:
    """The marks, or if some are written COLUMN=MARK, those of each column, with the others under None."""
    marks: dict[str | None, list[str]] = {}
    for item in comma_separated(typed):
        column, equals, mark = item.partition("=")
        key, mark = (column.strip(), mark) if column and equals else (None, item)
        marks.setdefault(key, []).append(mark)
    return marks if marks.keys() - {None} else marks.get(None, [])


@option_group
class CellOptions:
    """How to read the cells of any input."""

    missing_values: Iterable[Any] | float | None = option(
        None,
        "Which cells are missing, besides empty ones: marks such as -99, in place of ? and NA, or age=-1 for "
        "one column.",
        list[str],
        metavar="MARKS",
        parse=_parse_marks,
    )


@option_group
class AsWritten:
    """The columns whose cells are names, however much they look like numbers."""

    nominal: ColumnNames | None = _names(
        "Read these columns as categories, though they look like numbers or identifiers."
    )


@option_group
class Declarations(AsWritten):
    """What the user knows about the columns."""

    ignore: ColumnNames | None = _names("Leave these columns out.")
    numeric: ColumnNames | None = _names(
        "Read these columns as measurements, though they look like codes or identifiers."
    )
