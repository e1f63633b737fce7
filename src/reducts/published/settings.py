"""What the settings of all methods share: they are frozen, and check themselves."""

from dataclasses import dataclass
from typing import Any

from reducts.support.errors import InputError
from reducts.support.options import declared, option

LARGEST_POPULATION = 1000


def count(default: int, help: str, minimum: int = 1, maximum: float = float("inf")) -> Any:
    return option(default, help, int, minimum=minimum, maximum=maximum)


def individuals(default: int, help: str) -> Any:
    return count(default, help, 2, LARGEST_POPULATION)


def share(default: float | None, help: str) -> Any:
    return option(default, help, float, minimum=0, maximum=1)


def switch(default: bool, help: str) -> Any:
    return option(default, help, bool)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The parameters of a method, each declared with `option`. Calling the object runs the method."""

    def __post_init__(self) -> None:
        for name, item in declared(self).items():
            declaration, value = item.metadata["declaration"], getattr(self, name)
            if declaration.typed_as is bool and value not in (True, False):
                raise InputError(f"{name} must be true or false, not {value!r}")
            if value is not item.default:
                declaration.check(name, value)


@dataclass(frozen=True, kw_only=True)
class Search(Settings):
    """The settings that the evaluator reads."""

    cache: bool = switch(True, "Remember the subsets examined.")
    dependency_weight: float = share(0.9, "The weight of dependency in the fitness; length has the rest.")
