"""The list of commands, and errors as one line."""

import sys
from importlib import import_module
from typing import NoReturn

import typer

from reducts.cli.command import as_command
from reducts.report.terminal import abandon, abandoned, note
from reducts.support.errors import InputError
from reducts.support.notes import on_command_line

_BAD_INPUT, _PIPE_CLOSED = 2, 141
COMMANDS = {  # name: module:function
    "find": "find:find",
    "select": "select:select",
    "list": "listing:list_reducts",
    "check": "check:check",
    "tradeoff": "tradeoff:tradeoff",
    "columns": "columns:columns",
    "rules": "rules:rules",
    "predict": "predict:predict",
    "compare": "compare:compare",
    "reproduce": "reproduce:reproduce",
}


def build() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_reducts)
    for name, place in COMMANDS.items():
        module, function = place.split(":")
        app.command(name)(as_command(getattr(import_module(f"reducts.cli.{module}"), function)))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"reducts {version('reducts')}")
        raise typer.Exit


def _reducts(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Print the version."),
) -> None:
    """Find the fewest columns of a table that decide its outcome, and prove that no fewer will do."""


def invoke() -> None:
    """Run the command line's command, and exit with its status."""
    speaking = on_command_line.set(True)
    try:
        # A pattern is for the reader of tables to expand, on Windows too.
        build()(prog_name="reducts", windows_expand_args=False)
    except (InputError, OSError, MemoryError) as error:
        _fail(error)
    except SystemExit as ending:
        if failure := _flush():
            _fail(failure)
        sys.exit(ending.code or (_PIPE_CLOSED if abandoned else 0))
    finally:
        on_command_line.reset(speaking)


def _fail(error: Exception) -> NoReturn:
    _flush()
    note(f"error: {'the table does not fit in memory' if isinstance(error, MemoryError) else error}")
    sys.exit(_BAD_INPUT)


def _flush() -> OSError | None:
    """Any failure but a closed pipe, such as a full disk. At exit, Python would print a traceback of it."""
    try:
        sys.stdout.flush()
    except OSError as error:
        abandon(sys.stdout)
        return None if isinstance(error, BrokenPipeError) else error
    return None
