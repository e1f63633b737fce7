"""The options that say what cells and columns mean."""

from collections.abc import Sequence
from typing import Any

from reducts.support.options import comma_separated, option, option_group


def _names(help: str) -> Any:
    return option(None, help, list[str], metavar="COLUMNS", parse=comma_separated)


@option_group
class CellOptions:
    """How to read the cells of any input."""

    missing_values: Sequence[Any] | None = option(
        None,
        "What marks a missing cell, in place of ? and NA. Empty cells are always missing.",
        list[str],
        metavar="MARKS",
        parse=comma_separated,
    )


@option_group
class Declarations:
    """What the user knows about the columns."""

    ignore: Sequence[str] | None = _names("Leave these columns out.")
    nominal: Sequence[str] | None = _names("Keep these columns, with each value as a category.")
    numeric: Sequence[str] | None = _names("Keep these columns, and bin them.")
