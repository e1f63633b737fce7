"""The options that make some rows count more than others."""

from collections.abc import Mapping, Sequence
from typing import Any

from reducts.support.errors import InputError
from reducts.support.options import comma_separated, option, option_group


def _parse_class_weight(typed: Sequence[str]) -> str | dict[str, str]:
    items = comma_separated(typed)
    if items == ["balanced"]:
        return "balanced"
    pairs = [item.rpartition("=") for item in items]
    if not all(name for name, _, _ in pairs):
        raise InputError("write --class-weight as balanced, or as CLASS=WEIGHT, for example sick=5")
    return {name.strip(): weight for name, _, weight in pairs}


@option_group
class ClassWeighting:
    """How much each class counts."""

    class_weight: str | Mapping[Any, Any] | None = option(
        None,
        "balanced, so that rare classes count as much as common ones; or weights, as in sick=5.",
        list[str],
        metavar="CLASS=WEIGHT",
        parse=_parse_class_weight,
    )


@option_group
class Weighting(ClassWeighting):
    """How much each row counts."""

    sample_weight: Any = option(None, "The column that holds the weight of each row.", str, metavar="COLUMN")
