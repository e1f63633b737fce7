"""`reducts compare`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from reducts.cli.command import Json, Report, Target, until_interrupted
from reducts.cli.studies import Delivery, Output, Plots, progress_bar
from reducts.options.calls import CompareCall
from reducts.options.running import DEFAULT_METHODS
from reducts.published.methods import BUILT_IN, MethodLike, configure, resolve
from reducts.support.errors import InputError, unknown
from reducts.support.options import comma_separated, declared, keywords
lazy import reducts

Tables = Annotated[
    list[str], typer.Argument(metavar="TABLE...", help="Files, or embedded tables such as wine.")
]
Methods = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAMES",
        help="Methods, or module:function for your own. The others are tested against the first.",
        show_default=",".join(DEFAULT_METHODS),
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of every method that has it, or of one: gars.mutation=0.2.",
    ),
]


def compare(
    sources: Tables,
    methods: Methods = None,
    settings: Settings = None,
    target: Target = None,
    output: Output = None,
    plot: Plots = None,
    report: Report = None,
    json: Json = False,
    *,
    call: CompareCall,
) -> None:
    """Run several methods on equal terms, and test whether they differ."""
    chosen = _configured(comma_separated(methods or DEFAULT_METHODS), settings or ())
    delivery = Delivery(output, plot, report, json, sources)
    with progress_bar() as progress:
        call = replace(call, progress=progress)
        study = until_interrupted(reducts.compare, sources, chosen, target, **keywords(call))
    delivery.deliver(study)
    raise typer.Exit(130 if study.interrupted else 0)


def _configured(names: Sequence[str], assignments: Sequence[str]) -> list[MethodLike]:
    """Hand each assignment to the method that it names, or to all that have such a setting."""
    known = {name: {} if name in BUILT_IN else declared(resolve(name)) for name in names}
    given: dict[str, list[str]] = {name: [] for name in names}
    for assignment in assignments:
        left, equals, value = assignment.partition("=")
        owner, _, key = left.strip().rpartition(".")
        if owner and owner not in names:
            raise unknown("compared method", owner, names)
        takers = [owner] if owner else [name for name in known if key.replace("-", "_") in known[name]]
        if not takers:
            raise InputError(f"none of the compared methods has the setting {key!r}")
        for name in takers:
            given[name].append(key + equals + value)
    return [configure(name, given[name]) if given[name] else name for name in names]
