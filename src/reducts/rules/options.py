"""The options of rules."""

from collections.abc import Callable
from typing import Any

from reducts.predict.options import Size
from reducts.support.options import ColumnNames, comma_separated, option, option_group

OWN_METHODS = ("predictive", "all")  # besides those of `find_reduct`


@option_group
class Induction(Size):
    """Which columns rules may use, and how hard they are pruned."""

    method: str | Callable[..., Any] = option(
        "all",
        "Which columns rules may test: all, predictive, or those of a method of find, such as exact.",
        str,
    )
    columns: ColumnNames | None = option(
        None,
        "Use these columns, in place of a selection.",
        list[str],
        metavar="COLUMNS",
        parse=comma_separated,
    )
    penalty: float = option(
        1.0, "The price of a condition. More gives fewer rules; 0 fits the rows exactly.", float, minimum=0
    )
