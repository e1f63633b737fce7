"""From a function with option groups to a Typer command, and the parameters that commands share."""

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from reducts.report.terminal import abandon, note, status
from reducts.support.errors import Interrupted
from reducts.support.notes import flag_of
from reducts.support.options import Declaration, checked, declared
from reducts.support.threads import with_jobs
lazy import reducts
lazy from reducts.formats.writing import PAGE_SUFFIXES, check_output

INTERRUPTED = 130  # the exit status
Table = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A file, a database's URL, - for standard input, or an embedded table such as flu.",
    ),
]
Target = Annotated[
    str | None,
    typer.Option(help="The outcome's column: a name or a number from 1, or several. By default the last."),
]
Evidence = Annotated[bool, typer.Option(metavar="", help="Also say whether the columns hold on new rows.")]
Json = Annotated[bool, typer.Option("--json", metavar="", help="Print one JSON object.")]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a self-contained page about the result.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A setting of the method.", rich_help_panel="How to search"
    ),
]
# These are shown first, among a command's own options.
_EVERYDAY = {"table", "query", "ignore", "costs", "require", "max_size", "max_cost", "time_limit"}
_CONFUSED = frozendict(  # an option, the one that it is taken for, and what that one is for
    missing=("missing_values", "To say which cells are missing"),
    missing_values=("missing", "To say how they compare"),
    groups=("split_by", "For rows that belong together"),
    epsilon=("max_errors", "For wrong labels"),
    radius=("tolerance", "For amounts in a column's own unit"),
    header=("header_row", "For names below a title"),
    bins=("cuts", "To place the cuts yourself"),
    time_limit=("max_evaluations", "For a limit that gives the same answer every time"),
)


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Give a flag to each option of the call that is the function's last parameter."""
    *own, last = inspect.signature(function).parameters.values()
    call = last.annotation
    # A command's own parameter stands in for the option of that name, to give it another default.
    options = {name: item for name, item in declared(call).items() if name not in {one.name for one in own}}
    declarations: dict[str, Declaration] = {
        name: item.metadata["declaration"] for name, item in options.items()
    }
    parameters = own + [
        _flag(name, options[name].default, declaration, _heading(call, name), set(options))
        for name, declaration in declarations.items()
        if declaration.typed_as
    ]

    @wraps(function)
    def command(**typed: Any) -> None:
        given = {name: typed.pop(name) for name in options if name in typed}
        for name, value in given.items():
            if value is not None and (parse := declarations[name].parse):
                given[name] = parse(value)
        # The table and the other arguments are the command's to pass on.
        given |= {item.name: None for item in fields(call) if item.default is MISSING}
        given |= {name: typed[name] for name in declared(call) if name in typed}
        try:
            with_jobs(given.get("n_jobs", -1), function, **typed, **{last.name: checked(call, given)})
        except BrokenPipeError:  # Typer would exit with 1, which means that `check` says no.
            abandon(sys.stdout)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _heading(call: type, name: str) -> str | None:
    """The first line of the docstring of an option's group, such as "How to search"."""
    groups = [group for group in call.__bases__ if name in declared(group)]
    return str(groups[0].__doc__).partition("\n")[0].removesuffix(".") if groups else None


def _flag(
    name: str, default: object, declaration: Declaration, heading: str | None, offered: set[str]
) -> inspect.Parameter:
    flag = flag_of(name)
    if declaration.typed_as is bool and default is not False:
        flag += f"/--no-{flag[2:]}"
    choices = f" One of: {' | '.join(declaration.choices)}." if declaration.choices else ""
    other, purpose = _CONFUSED.get(name, ("", ""))
    pointer = f" {purpose}, use {flag_of(other)}." if other in offered else ""
    details = typer.Option(
        flag,
        help=declaration.help + choices + pointer,
        metavar="" if declaration.typed_as is bool else declaration.metavar,
        rich_help_panel=None if name in _EVERYDAY else heading,
    )
    annotation = Annotated[declaration.typed_as | None, details]  # type: ignore[name-defined]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def check_report(path: Path | None, inputs: Sequence[object]) -> None:
    """Refuse a page that could not be written, before the work starts."""
    if path:
        check_output(path, inputs, PAGE_SUFFIXES)


def write_report(path: Path | None, result: object, source: str | None = None) -> None:
    if path:
        with status("Writing the report"):
            reducts.write_report(result, path, source)
        note(f"Wrote {path}.")


def print_notes(notes: Iterable[str]) -> None:
    for line in notes:
        note(line)


def until_interrupted[T](search: Callable[[], T]) -> tuple[T, int]:
    """The result and the exit status 0, or after Ctrl-C the best result so far and 130."""
    try:
        return search(), 0
    except Interrupted as interruption:
        return interruption.result, INTERRUPTED
