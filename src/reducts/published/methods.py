"""The table of published methods, and how one is named, configured and run.

A method is any callable of an `Evaluator` and a random generator. It returns its answer, or None for
the fittest subset that it examined; either is then repaired and pruned. A method with a criterion of
its own returns an `OwnAnswer`, or works on `evaluator.problem` and `.meter` and returns a whole `Outcome`.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from inspect import signature
from pkgutil import resolve_name
from typing import Any

from reducts.options.calls import MethodLike
from reducts.support.errors import InputError, unknown
from reducts.support.options import declared
lazy from reducts.problem.statement import Outcome, Problem
lazy from reducts.published.evaluator import run
lazy from reducts.support.budget import Meter

METHODS = frozendict(  # name: module, class of its settings
    qssoar=("qssoar", "Qssoar"),
    rfsa=("rfsa", "Rfsa"),
    eerqg=("eerqg", "Eerqg"),
    issoar=("qssoar", "Issoar"),
    gars=("baselines", "Gars"),
    igraraco=("igraraco", "Igraraco"),
    fsrswoa=("baselines", "Fsrswoa"),
    flrsar=("baselines", "Flrsar"),
    rga=("baselines", "Rga"),
    pso=("baselines", "Pso"),
    dmtrs=("dmtrs", "Dmtrs"),
    fsce=("fsce", "Fsce"),
    frfs=("frfs", "Frfs"),
    nrs=("nrs", "Nrs"),
    random=("uniform", "Random"),
)
BUILT_IN = ("exact", "greedy")  # run by the API itself
OWN_CRITERION = ("dmtrs", "fsce", "frfs", "nrs")
_SWITCHES = frozendict(
    {
        "true": True,
        "on": True,
        "yes": True,
        "1": True,
        "false": False,
        "off": False,
        "no": False,
        "0": False,
    }
)


def solve(method: MethodLike, problem: Problem, meter: Meter) -> Outcome:
    """Run a method within the meter's limits."""
    return run(resolve(method), problem, meter)


def name_of(method: MethodLike) -> str:
    """The name under which a result records its method."""
    if isinstance(method, str):
        return method
    names = {settings: name for name, (_, settings) in METHODS.items()}
    name = str(getattr(method, "__name__", type(method).__name__))
    return names.get(name, name)


def configure(name: str, assignments: Sequence[str] = ()) -> MethodLike:
    """The method for a name or `module:function`, with settings typed as `population=50`."""
    if not assignments and (name in BUILT_IN or name in METHODS):
        return name
    method = name if name in BUILT_IN else resolve(name)
    settings, changes = declared(method), {}
    for assignment in assignments:
        key, equals, typed = (part.strip() for part in assignment.partition("="))
        key = key.replace("-", "_")
        if not settings:
            raise InputError(f"the method {name!r} has no settings")
        if not equals:
            raise InputError(f"a setting is written as name=value, not {assignment!r}")
        if key not in settings:
            raise unknown(f"{name} setting", key, settings)
        changes[key] = _parse(typed, settings[key].metadata["declaration"].typed_as)
    return replace(method, **changes) if changes else method  # type: ignore[type-var]


def resolve(method: MethodLike) -> Callable[..., Any]:
    """The callable behind a name, `module:function`, a class of settings or a callable."""
    found: Any = method
    if isinstance(method, str) and ":" in method:
        found = _import_own(method)
    elif isinstance(method, str):
        if method not in METHODS:
            raise unknown("method", method, [*BUILT_IN, *METHODS])
        module, settings = METHODS[method]
        return getattr(import_module(f"reducts.published.{module}"), settings)()
    found = found() if isinstance(found, type) else found
    try:
        signature(found).bind("evaluator", "rng")
    except TypeError, ValueError:
        wanted = "a name, a settings object or a function of (evaluator, rng)"
        raise InputError(f"a method is {wanted}, not {method!r}") from None
    return found


def _import_own(reference: str) -> Any:
    if "" not in sys.path:  # An installed command does not look in the current folder by itself.
        sys.path.append("")
    try:
        return resolve_name(reference)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"cannot load the method {reference!r}: {error}") from error


def _parse(typed: str, kind: type) -> object:
    """The value of a typed setting. Text that does not parse is left for the settings to refuse."""
    if kind is bool:
        return _SWITCHES.get(typed.lower(), typed)
    try:
        return kind(typed)
    except ValueError:
        return typed
