"""The options that say which answer is wanted, and which method looks for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from reducts.support.errors import InputError
from reducts.support.options import comma_separated, option, option_group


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
        from reducts.tables.prices import read_costs

        return read_costs(str(given))
    return dict(given.items()) if hasattr(given, "items") else _as_columns(given)


@option_group
class Preserving:
    """What a subset must keep."""

    criterion: str = option(
        "positive",
        "What to keep: the decided rows, each row's possible decisions, or their shares too.",
        str,
        choices=("positive", "generalized", "distribution"),
    )
    missing: str = option(
        "category",
        "A missing cell is a value of its own, or matches any.",
        str,
        choices=("category", "wildcard"),
    )


@option_group
class Constraints(Preserving):
    """Which subsets are allowed."""

    require: Sequence[str] | None = option(
        None,
        "Columns that must stay.",
        list[str],
        metavar="COLUMNS",
        parse=comma_separated,
        convert=_as_columns,
    )
    groups: Mapping[str, Sequence[str]] | Sequence[Sequence[str]] | None = option(
        None,
        "Columns that come together and count once, as in lipids=hdl,ldl.",
        list[str],
        metavar="NAME=COLUMNS",
        parse=_parse_groups,
        convert=_as_groups,
    )


@option_group
class Bounded(Constraints):
    """Which subsets are allowed, up to a length."""

    max_size: int | None = option(None, "At most this many columns.", int, minimum=0)


@option_group
class Goal(Bounded):
    """Which answer is best."""

    costs: Mapping[str, float] | Sequence[float] | str | None = option(
        None,
        "A file of two columns: each column or group, and its cost.",
        str,
        metavar="FILE",
        convert=_as_costs,
    )
    epsilon: float | None = option(
        None, "The share of the dependency that may be lost, such as 0.01.", float, minimum=0, maximum=1
    )


@option_group
class Method:
    """How to search."""

    method: str | Callable[..., Any] = option(
        "exact", "exact, greedy, a published method such as qssoar, or module:function.", str
    )


@option_group
class Listing(Bounded):
    """Which reducts to list or count."""

    shortest_only: bool = option(False, "Only those of the least length.", bool)
    limit: int | None = option(None, "Stop after this many.", int, minimum=0)
