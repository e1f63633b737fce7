"""How an option is declared once, for the functions, the command and the estimators.

A group of options is a frozen dataclass. A public function takes one dataclass, a *call*, that joins its
arguments and its groups, and `takes` shows those fields to callers and to type checkers as plain
parameters. The command turns the same fields into flags, and an estimator inherits them as its parameters.
"""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from functools import cache, wraps
from numbers import Integral, Real
from typing import Any, Concatenate, dataclass_transform
lazy import csv

from reducts.support.errors import InputError, unknown
from reducts.support.notes import keyword
from reducts.support.threads import with_jobs

type ColumnNames = str | int | Iterable[str | int]  # one column or several, by name or position


@dataclass(frozen=True)
class Declaration:
    """What is known of an option besides its name and default."""

    help: str
    typed_as: Any  # bool, int, float, str or list[str] on the command line; None keeps it off
    metavar: str | None = None
    parse: Callable[[Any], Any] | None = None  # from what was typed to the Python value
    convert: Callable[[Any], Any] | None = None  # from any form that Python accepts to the one in use
    choices: Sequence[str] = ()
    minimum: float | None = None
    maximum: float = float("inf")
    takes_none: bool = False  # where None is not the default

    def check(self, name: str, value: Any) -> None:
        if self.choices and value not in self.choices:
            raise unknown(name, value, self.choices)
        if self.minimum is None or (value is None and self.takes_none):
            return
        kind, noun = (Integral, "a whole number") if self.typed_as is int else (Real, "a number")
        if not (isinstance(value, kind) and self.minimum <= float(value) <= self.maximum):
            upper = f"to {self.maximum:g}" if self.maximum < float("inf") else "up"
            raise InputError(f"{keyword(name)} must be {noun} from {self.minimum:g} {upper}, not {value!r}")


def option(default: Any, help: str, typed_as: Any, **details: Any) -> Any:
    """Declare one field of a group; `details` are the other fields of `Declaration`."""
    return field(default=default, metadata={"declaration": Declaration(help, typed_as, **details)})


@dataclass_transform(kw_only_default=True, eq_default=False, frozen_default=True)
def option_group[T](cls: type[T]) -> type[T]:
    """Make a group of options. It only stores them, as scikit-learn demands of a constructor."""
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)


type Offered = Mapping[type, Collection[str]]  # for some groups, the only options that can be set


@dataclass_transform(eq_default=False, frozen_default=True)
def call[T](only: Offered = frozendict()) -> Callable[[type[T]], type[T]]:
    """Make the parameters of a public function from groups, and from its arguments by position."""
    return lambda cls: dataclass(frozen=True, eq=False, repr=False)(_narrowed(cls, only))


@dataclass_transform(kw_only_default=True, eq_default=False, frozen_default=True)
def estimator[T](only: Offered = frozendict()) -> Callable[[type[T]], type[T]]:
    """Make an estimator whose parameters are its groups. `set_params` and `fit` may assign to it."""

    def make(cls: type[T]) -> type[T]:
        group: Any = option_group(_narrowed(cls, only))
        group.__setattr__, group.__delattr__ = object.__setattr__, object.__delattr__
        return group

    return make


def _narrowed[T](cls: type[T], only: Offered) -> type[T]:
    """Take inherited fields out of the constructor: those not offered, and those that are no options."""
    hidden = {name for group, offered in only.items() for name in all_but(group, *offered)}
    inherited = {item.name: item for base in cls.__bases__ if is_dataclass(base) for item in fields(base)}
    hidden |= {name for name, item in inherited.items() if not item.metadata}
    for name in hidden:
        setattr(cls, name, field(default=inherited[name].default, init=False))
    cls.__annotations__ |= {name: inherited[name].type for name in hidden}
    return cls


def all_but(group: type, *names: str) -> tuple[str, ...]:
    return tuple(name for name in declared(group) if name not in names)


def declared(group: object) -> dict[str, Field[Any]]:
    """The options that a group, a call or an estimator offers, by name; nothing for anything else."""
    return {item.name: item for item in fields(group) if item.metadata} if is_dataclass(group) else {}


def keywords(*groups: object) -> dict[str, Any]:
    """The values held by groups, to pass on to another public function."""
    return {name: getattr(group, name) for group in groups for name in declared(group)}


class Piece(str):
    """What stands between the commas of a typed `argument`, which may yet prove to be one name."""

    argument: str
    is_first: bool


def comma_separated(typed: Sequence[str]) -> list[str]:
    """Parse a flag that may be repeated, each time with one name or several."""
    found: list[str] = []
    for argument in typed:
        names = [name.strip() for row in csv.reader([argument], skipinitialspace=True) for name in row]
        for i, piece in enumerate(map(Piece, names)):
            piece.argument, piece.is_first = argument.strip(), not i
            found.append(piece if len(names) > 1 else str(piece))
    return found


def part[T](group: type[T], whole: object) -> T:
    """One of the groups that `whole` joins, by itself: a result that keeps it then holds no table."""
    options = _options(group)
    return filled(group, {name: value for name, value in vars(whole).items() if name in options})


def changed(group: object, among: type | None = None) -> dict[str, Any]:
    """The options of a group, or of one of the groups that it joins, that are not at their defaults."""
    options = _options(among or type(group))
    return {
        name: value
        for name, value in vars(group).items()
        if name in options and value is not None and not _is_default(value, options[name])
    }


def _is_default(value: Any, item: Field[Any]) -> bool:
    return isinstance(value, str | Real) and value == item.default


def checked[T](group: type[T], given: Mapping[str, Any]) -> T:
    """A group with the given fields, its options checked and in the forms that are in use."""
    options, values = _options(group), dict(given)
    for name, value in given.items():
        if (item := options.get(name)) and value is not item.default:
            declaration = item.metadata["declaration"]
            declaration.check(name, value)
            values[name] = declaration.convert(value) if declaration.convert else value
    return filled(group, values)


_options: Callable[[Any], dict[str, Field[Any]]] = cache(declared)


def filled[T](group: type[T], values: Mapping[str, Any]) -> T:
    """A frozen dataclass without its constructor, which would cost a small search a tenth of its time.

    Plain defaults stand on the class, so `values` need only hold the other fields.
    """
    made = object.__new__(group)
    vars(made).update(values)
    return made


def takes[**P, S, T](parameters: Callable[P, S]) -> Callable[[Callable[[S], T]], Callable[P, T]]:
    """Turn a function of one dataclass into a function of that dataclass's fields."""
    return lambda function: _spread(parameters, function)


def method_takes[**P, S, T](
    parameters: Callable[P, S],
) -> Callable[[Callable[[Any, S], T]], Callable[Concatenate[Any, P], T]]:
    """`takes` for a method."""
    return lambda function: _spread(parameters, function)


def _spread(call: Any, function: Callable[..., Any]) -> Any:
    own = inspect.signature(function)
    leading, parameters = list(own.parameters.values())[:-1], inspect.signature(call).parameters
    signature = own.replace(parameters=[*leading, *parameters.values()])
    positional = [item.name for item in fields(call) if item.init and not item.kw_only]
    needed = {item.name for item in fields(call) if item.default is MISSING}

    @wraps(function)
    def public(*by_position: Any, **by_name: Any) -> Any:
        values = by_position[len(leading) :]
        given = dict(zip(positional, values, strict=False), **by_name)
        if len(given) < len(values) + len(by_name) or not needed <= given.keys() <= parameters.keys():
            _refuse(function.__name__, signature, by_position, by_name)
        joined = checked(call, given)
        if "n_jobs" in given:
            return with_jobs(given["n_jobs"], function, *by_position[: len(leading)], joined)
        return function(*by_position[: len(leading)], joined)

    public.__signature__ = signature  # type: ignore[attr-defined]
    public.__doc__ = f"{inspect.getdoc(function)}\n\n{documented(call)}"
    return public


def _refuse(name: str, signature: inspect.Signature, by_position: Any, by_name: Any) -> None:
    try:
        signature.bind(*by_position, **by_name)
    except TypeError as error:
        raise TypeError(f"{name}() {error}") from None


def documented(group: Any) -> str:
    """The section of a docstring that explains a group's options."""
    lines = ["Other Parameters", "----------------"]
    for name, item in declared(group).items():
        declaration = item.metadata["declaration"]
        choices = "{" + ", ".join(map(repr, declaration.choices)) + "}, " if declaration.choices else ""
        lines += [f"{name} : {choices}default {item.default!r}", f"    {declaration.help}"]
    return "\n".join(lines)
