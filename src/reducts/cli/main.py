"""The list of commands, and errors as one line."""

import inspect
import sys
from importlib import import_module
from typing import Any, NoReturn
lazy from importlib.metadata import version

import typer
from typer.core import TyperCommand

from reducts.cli.command import as_command
from reducts.report.terminal import abandon, abandoned, note
from reducts.support.errors import InputError
from reducts.support.notes import on_command_line
from reducts.support.urls import without_password
from reducts.verify import VerificationError

_BAD_INPUT, _INTERNAL_ERROR, _PIPE_CLOSED = 2, 70, 141
COMMANDS = frozendict(  # name: its module and function, and the arguments of an example
    find=("find:find", "patients.csv --target diagnosis --output reduced.csv"),
    select=("select:select", "patients.csv --target diagnosis --costs prices.csv"),
    columns=("questions:columns", "patients.csv"),
    list=("questions:list_reducts", "led --shortest-only"),
    dependencies=("dependencies:dependencies", "shop.sqlite --table orders --max-size 3"),
    check=("questions:check", "flu --attributes Headache,Snivel"),
    tradeoff=("questions:tradeoff", "tic-tac-toe --plot curve.png"),
    rules=("rules:rules", "loans.csv --target repaid --save model.json"),
    predict=("rules:predict", "model.json applicants.csv"),
    plan=("plan:plan", "faults.csv --target cause --costs prices.csv"),
    compare=("studies:compare", "wine monk1 --methods qssoar,rfsa --runs 20"),
    reproduce=("studies:reproduce", "qssoar --data tables/"),
)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # An error of usage repeats the argument, which may be a database's URL.
            if hasattr(error, "message"):
                error.message = without_password(error.message)
            raise


def build() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_reducts)
    for name, (place, example) in COMMANDS.items():
        module, function = place.split(":")
        command = as_command(getattr(import_module(f"reducts.cli.{module}"), function))
        app.command(
            name, cls=_Command, help=f"{inspect.getdoc(command)}\n\nExample: reducts {name} {example}"
        )(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"reducts {version('reducts')}")
        raise typer.Exit


def _reducts(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Print the version."),
) -> None:
    """Find the fewest columns of a table that decide its outcome.

    Use find for a proof about the rows that you have, and select for columns that predict new rows.
    """


def invoke() -> None:
    """Run the command line's command, and exit with its status."""
    speaking = on_command_line.set(True)
    try:
        # A pattern is for the reader of tables to expand, on Windows too.
        build()(prog_name="reducts", windows_expand_args=False)
    except (InputError, OSError, MemoryError) as error:
        _fail(error)
    except VerificationError as mismatch:
        note(str(mismatch))
        sys.exit(_INTERNAL_ERROR)
    except SystemExit as ending:
        if failure := _flush():
            _fail(failure)
        sys.exit(ending.code or (_PIPE_CLOSED if abandoned else 0))
    finally:
        on_command_line.reset(speaking)


def _fail(error: Exception) -> NoReturn:
    _flush()
    cause = "the table does not fit in memory" if isinstance(error, MemoryError) else str(error)
    note(f"error: {without_password(cause)}")
    sys.exit(_BAD_INPUT)


def _flush() -> OSError | None:
    """Any failure but a closed pipe, such as a full disk. At exit, Python would print a traceback of it."""
    try:
        sys.stdout.flush()
    except OSError as error:
        abandon(sys.stdout)
        return None if isinstance(error, BrokenPipeError) else error
    return None
