"""The command `dependencies`."""

import sys

import typer

from reducts.cli.command import Json, Table, print_notes, until_interrupted
from reducts.options.calls import DependenciesCall
from reducts.report.dependencies import lines
from reducts.report.terminal import print_json, say, status
from reducts.support.options import keywords
lazy import reducts
lazy from reducts.api.dependencies import Dependencies, means_all_tables

_MOST_IN_A_TERMINAL = 20  # sets under one heading


def dependencies(source: Table, json: Json = False, *, call: DependenciesCall) -> None:
    """List the keys and functional dependencies of a table, or of each table of a database."""
    search = reducts.database_dependencies if means_all_tables(source, call) else reducts.all_dependencies
    with status("Searching (Ctrl-C stops here)"):
        result, exit_status = until_interrupted(lambda: search(source, **keywords(call)))
    if json:
        print_json(result)
    elif isinstance(result, Dependencies):
        _show(result)
    else:
        for number, (name, table) in enumerate(result.tables.items()):
            say("\n" * (number > 0) + f"== {name} ==")
            _show(table)
    raise typer.Exit(exit_status)


def _show(result: Dependencies) -> None:
    say("\n".join(lines(result, _MOST_IN_A_TERMINAL if sys.stdout.isatty() else None)))
    print_notes(result.notes)
