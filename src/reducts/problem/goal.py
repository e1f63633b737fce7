"""The options that say which answer is wanted, and which method looks for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import isfinite
from os import PathLike
from typing import Any

from reducts.problem.weighting import Weighting
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import ColumnNames, comma_separated, option, option_group
lazy from reducts.tables.prices import read_costs


def _parse_groups(typed: Sequence[str]) -> dict[str, list[str]]:
    pairs = [text.partition("=") for text in typed]
    if not all(name and members for name, _, members in pairs):
        raise InputError("write a group as NAME=COLUMN,COLUMN, for example --groups lipids=hdl,ldl")
    groups: dict[str, list[str]] = {}
    for name, _, members in pairs:
        groups.setdefault(name.strip(), []).extend(comma_separated([members]))
    return groups


def _is_several(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def _as_columns(given: Any) -> list[Any]:
    return list(given) if _is_several(given) else [given]


def _as_groups(given: Any) -> dict[Any, list[Any]] | list[list[Any]]:
    if hasattr(given, "items"):
        return {name: _as_columns(members) for name, members in given.items()}
    groups = _as_columns(given)
    if groups and not any(map(_is_several, groups)):
        raise InputError("each group is a list of columns, as in groups=[['hdl', 'ldl']]")
    return list(map(_as_columns, groups))


def _as_costs(given: Any) -> dict[Any, Any] | list[Any]:
    if isinstance(given, str | PathLike):
        return read_costs(str(given))
    return dict(given.items()) if hasattr(given, "items") else _as_columns(given)


def _parse_tolerance(typed: Sequence[str]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in comma_separated(typed)]
    if not all(name for name, _, _ in pairs):
        raise InputError("write a tolerance as COLUMN=AMOUNT, for example --tolerance glucose=5,crp=10%")
    return {name.strip(): amount for name, _, amount in pairs}


def _amount_or_percentage(given: Any) -> float | str | None:
    """A number from 0 up, or such text as "10%" up to 100%; None for anything else."""
    is_share = isinstance(given, str) and given.strip().endswith("%")
    try:
        number = float(given.strip().removesuffix("%") if is_share else given)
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


@option_group
class Preserving:
    """What a subset must keep, and which cells count as alike."""

    criterion: str = option(
        "positive",
        "What to keep: the decided rows, each row's possible decisions, or their shares too.",
        str,
        choices=("positive", "generalized", "distribution"),
    )
    missing: str | None = option(
        None,
        "How missing cells compare: as a value of their own, or as a wildcard that matches any value, which "
        "is the default only for sequences.",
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


@option_group
class Spares:
    """How many columns may fail."""

    min_distance: int = option(
        1,
        "Keep spares: rows must differ in this many kept columns. With 2, any one column may fail.",
        int,
        minimum=1,
    )


@option_group
class Erring(Weighting):
    """How many labels may be wrong."""

    max_errors: int | str | None = option(
        None,
        "Allow for wrong labels: a majority vote may err on this many more rows than it does with all "
        "columns, such as 20 or 1%.",
        str,
        metavar="ROWS",
        convert=_as_errors,
    )


@option_group
class Grouped(Preserving):
    """What a subset must keep, and which columns count as one."""

    groups: Mapping[Any, ColumnNames] | Iterable[ColumnNames] | None = option(
        None,
        "Columns that are bought together and count once, as in lipids=hdl,ldl.",
        list[str],
        metavar="NAME=COLUMNS",
        parse=_parse_groups,
        convert=_as_groups,
    )


@option_group
class Constraints(Grouped):
    """Which subsets are allowed."""

    require: ColumnNames | None = option(
        None,
        "Columns that must stay.",
        list[str],
        metavar="COLUMNS",
        parse=comma_separated,
        convert=_as_columns,
    )


@option_group
class Bounded(Constraints):
    """Which subsets are allowed, up to a length."""

    max_size: int | None = option(None, "At most this many columns.", int, minimum=0)


@option_group
class Priced(Erring, Bounded):
    """Which subsets are allowed, and what they cost."""

    costs: Mapping[Any, Any] | Iterable[float] | str | PathLike[str] | None = option(
        None,
        "A file of two columns: each column or group, and its cost.",
        str,
        metavar="FILE",
        convert=_as_costs,
    )


@option_group
class Goal(Spares, Priced):
    """Which answer is best."""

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


@option_group
class Checking(Erring, Spares, Grouped):
    """What the columns are checked against."""


@option_group
class Tracing(Priced):
    """Which curve to trace."""

    errors: bool = option(False, "Count the errors of a majority vote, in place of the decided rows.", bool)


@option_group
class Listing(Spares, Bounded):
    """Which reducts to list or count."""

    shortest_only: bool = option(False, "Only those of the least length.", bool)
    limit: int | None = option(None, "Stop after this many.", int, minimum=0)
