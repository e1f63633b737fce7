"""The options that say which answer is wanted, and which method looks for it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any

from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import ColumnNames, comma_separated, option, option_group


def _is_file(given: str | PathLike[str]) -> bool:
    return str(given).startswith("~/") or Path(given).is_file()


def _parse_groups(typed: Sequence[str]) -> dict[str, list[str]] | str:
    if len(typed) == 1 and _is_file(typed[0]):
        return typed[0]
    pairs = [text.partition("=") for text in typed]
    if not all(name and members for name, _, members in pairs):
        raise InputError(
            "name a file that exists, or write a group as NAME=COLUMN,COLUMN, as in --groups lipids=hdl,ldl"
        )
    groups: dict[str, list[str]] = {}
    for name, _, members in pairs:
        groups.setdefault(name.strip(), []).extend(comma_separated([members]))
    return groups


def _is_several(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def _as_columns(given: Any) -> list[Any]:
    return list(given) if _is_several(given) else [given]


def _as_groups(given: Any) -> dict[Any, list[Any]] | list[list[Any]] | str | PathLike[str]:
    if isinstance(given, str | PathLike) and _is_file(given):
        return given  # `problem.pricing.named_groups` reads the file.
    if isinstance(given, str | PathLike):
        raise InputError(
            f"there is no file {str(given)!r}; each group is a list of columns, as in groups=[['hdl', 'ldl']]"
        )
    if hasattr(given, "items"):
        return {name: _as_columns(members) for name, members in given.items()}
    groups = _as_columns(given)
    if groups and not any(map(_is_several, groups)):
        raise InputError("each group is a list of columns, as in groups=[['hdl', 'ldl']]")
    return list(map(_as_columns, groups))


def _as_costs(given: Any) -> dict[Any, Any] | list[Any] | str | PathLike[str]:
    if isinstance(given, str | PathLike):
        return given  # `problem.pricing.with_prices` reads the file.
    return dict(given.items()) if hasattr(given, "items") else _as_columns(given)


def _parse_tolerance(typed: Sequence[str]) -> dict[str, str]:
    # With one equals sign, any comma before it is part of the name.
    items = ([text] if re.fullmatch(r'[^="]*=[^=,]*', text) else comma_separated([text]) for text in typed)
    pairs = [item.rpartition("=") for each in items for item in each]
    if not all(name for name, _, _ in pairs):
        raise InputError("write a tolerance as COLUMN=AMOUNT, for example --tolerance glucose=5,crp=10%")
    return {name.strip(): amount for name, _, amount in pairs}


def _amount_or_percentage(given: Any) -> float | str | None:
    """A number from 0 up, or such text as "10%" up to 100%; None for anything else."""
    is_share = isinstance(given, str) and given.strip().endswith("%")
    try:
        number = float(given.strip().removesuffix("%") if is_share else str(given))  # A float32 0.7 is 0.7.
    except TypeError, ValueError:
        return None
    if isinstance(given, bool) or not isfinite(number) or number < 0 or (is_share and number > 100):
        return None
    return f"{number:.15g}%" if is_share else number


def _as_tolerances(given: Any) -> dict[Any, float | str]:
    if not hasattr(given, "items"):
        raise InputError(
            f"{keyword('tolerance')} maps columns to amounts; {keyword('radius')} is for all columns"
        )
    amounts = {}
    for name, amount in given.items():
        if (parsed := _amount_or_percentage(amount)) is None or parsed == "100%":
            raise InputError(
                f"the tolerance of {name!r} must be a number from 0 up or a percentage below 100%, "
                f"not {amount!r}"
            )
        amounts[name] = parsed
    return amounts


def _as_errors(given: Any) -> int | str:
    amount = _amount_or_percentage(given)
    if amount is None or (isinstance(amount, float) and not amount.is_integer()):
        raise InputError(
            f"{keyword('max_errors')} must be a number of rows or a share such as '1%', not {given!r}"
        )
    return amount if isinstance(amount, str) else int(amount)


def _parse_class_weight(typed: Sequence[str]) -> str | dict[str, str]:
    items = comma_separated(typed)
    if items == ["balanced"]:
        return "balanced"
    pairs = [item.rpartition("=") for item in items]
    if not all(name for name, _, _ in pairs):
        raise InputError("write --class-weight as balanced, or as CLASS=WEIGHT, for example sick=5")
    return {name.strip(): weight for name, _, weight in pairs}


type Costs = Mapping[Any, Any] | Iterable[float] | str | PathLike[str]
type Groups = Mapping[Any, ColumnNames] | Iterable[ColumnNames] | PathLike[str]


@option_group
class Weighting:
    """How much each row counts."""

    class_weight: str | Mapping[Any, Any] | None = option(
        None,
        "balanced, so that rare classes count as much as common ones; or weights, as in sick=5.",
        list[str],
        metavar="CLASS=WEIGHT",
        parse=_parse_class_weight,
    )
    sample_weight: Any = option(None, "The column that holds the weight of each row.", str, metavar="COLUMN")


@option_group
class Goal(Weighting):
    """Which answer is best."""

    criterion: str = option(
        "positive",
        "What to keep: the decided rows, each row's possible decisions, or their shares too.",
        str,
        choices=("positive", "generalized", "distribution"),
    )
    missing: str | None = option(
        None,
        "How missing cells compare: as a value of their own, or as a wildcard that matches any value, which "
        "is the default where the outcome names the rows.",
        str,
        choices=("category", "wildcard"),
    )
    tolerance: Mapping[Any, float | str] | None = option(
        None,
        "The measurement error of named columns, as in glucose=5 or crp=10%. Closer values count as alike.",
        list[str],
        metavar="COLUMN=AMOUNT",
        parse=_parse_tolerance,
        convert=_as_tolerances,
    )
    radius: float | None = option(
        None,
        "One tolerance for all measurements that have none of their own, in standard deviations.",
        float,
        minimum=0,
        maximum=100,
    )
    groups: Groups | None = option(
        None,
        "Columns that are bought together, as in lipids=hdl,ldl; or a file headed column,group.",
        list[str],
        metavar="NAME=COLUMNS",
        parse=_parse_groups,
        convert=_as_groups,
    )
    require: ColumnNames | None = option(
        None,
        "Columns that must stay.",
        list[str],
        metavar="COLUMNS",
        parse=comma_separated,
        convert=_as_columns,
    )
    max_size: int | None = option(None, "At most this many columns.", int, minimum=0)
    max_errors: int | str | None = option(
        None,
        "Allow for wrong labels: a majority vote may err on this many more rows than it does with all "
        "columns, such as 20 or 1%.",
        str,
        metavar="ROWS",
        convert=_as_errors,
    )
    costs: Costs | None = option(
        None,
        "A file of two columns: each column or group, and its cost.",
        str,
        metavar="FILE",
        convert=_as_costs,
    )
    min_distance: int = option(
        1,
        "Keep spares: rows must differ in this many kept columns. With 2, any one column may fail.",
        int,
        minimum=1,
    )
    epsilon: float | None = option(
        None,
        "The share of the decided rows that may be left undecided, such as 0.01.",
        float,
        minimum=0,
        maximum=1,
    )

    @property
    def may_lose(self) -> bool:
        return not (self.epsilon is None and self.max_size is None and self.max_errors is None)


@option_group
class Method:
    """How to search."""

    method: str | Callable[..., Any] = option(
        "exact", "exact, greedy, a published method such as qssoar, or module:function.", str
    )
