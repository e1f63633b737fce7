"""`reducts columns`."""

from reducts.cli.command import Json, Table, Target
from reducts.options.calls import TableCall
from reducts.report.terminal import note, print_json, print_table, say
from reducts.support.words import counted
lazy from reducts.report.columns import HEADERS, readings
lazy from reducts.tables.loading import load


def columns(source: Table, target: Target = None, json: Json = False, *, call: TableCall) -> None:
    """Show how each column will be read, or why it is set aside."""
    table = load(source, target, call).as_table()
    found = readings(table)
    if json:
        print_json({"rows": len(table.codes), "columns": found, "notes": table.notes})
        return
    print_table(HEADERS, (column.line() for column in found))
    say(f"\n{counted(len(table.codes), 'row')}, {counted(len(found), 'column')}.")
    for line in table.notes:
        note(line)
