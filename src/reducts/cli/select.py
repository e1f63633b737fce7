"""`reducts select`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from reducts.cli.command import (
    Json,
    Report,
    Table,
    Target,
    check_report,
    print_notes,
    until_interrupted,
    write_report,
)
from reducts.options.calls import SelectCall
from reducts.report import evidence as evidence_words
from reducts.report import selection as words
from reducts.report import sentences
from reducts.report.terminal import note, print_json, print_table, say, status
from reducts.support.options import keywords
lazy import reducts
lazy from reducts.api.selection import Selection
lazy from reducts.formats.writing import check_output

Output = Annotated[
    Path | None, typer.Option(help="Write the kept columns and the outcome: .csv, .parquet, .xlsx or .arff.")
]
_MOST_LINES = 30  # of one table in the terminal


def select(
    source: Table,
    target: Target = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    *,
    call: SelectCall,
) -> None:
    """Find the fewest, or cheapest, columns that predict new rows, with held-out evidence."""
    inputs = [source, call.costs, call.groups, call.test]
    if output:
        check_output(output, inputs)
    check_report(report, inputs)
    with status("Selecting") as show:
        call = replace(call, progress=lambda now: show(f"Scoring on held-out rows: {now.passes} folds done"))
        selection, exit_status = until_interrupted(
            lambda: reducts.select_columns(source, target, **keywords(call))
        )
    print_json(selection) if json else _show(selection)
    if output:
        reducts.write_table(selection, output)
        note(f"Wrote {output}.")
    write_report(report, selection)
    raise typer.Exit(exit_status)


def _show(selection: Selection) -> None:
    evidence = selection.evidence
    say(words.answer(selection))
    _table(*words.kept_table(selection))
    for line in (*words.verdict(selection), *(evidence_words.lines(evidence) if evidence else ())):
        say(line)
    if evidence and selection.informative:
        _table(*evidence_words.recall_table(evidence))
        _table(*words.curve_table(selection), after_blank=bool(evidence.recall))
    for line in sentences.reading(selection.set_aside, {}):
        say(line)
    print_notes(selection.notes)


def _table(headers: tuple[str, ...], rows: list[tuple[str, ...]], after_blank: bool = False) -> None:
    if not rows:
        return
    if not after_blank:
        say()
    print_table(headers, rows[:_MOST_LINES])
    if len(rows) > _MOST_LINES:
        say(f"... and {len(rows) - _MOST_LINES:,} more (--json and --report have all)")
    say()
