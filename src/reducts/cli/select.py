"""`reducts select`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from reducts.cli.command import Json, Report, Table, Target, check_report, until_interrupted, write_report
from reducts.options.calls import SelectCall
from reducts.report import evidence as evidence_words
from reducts.report import selection as words
from reducts.report import sentences
from reducts.report.terminal import note, print_json, print_table, say, status
from reducts.support.budget import Meter
lazy from reducts.api.selection import Selection, select_for
lazy from reducts.formats.paths import expand
lazy from reducts.formats.writing import check_output, write_columns
lazy from reducts.predict.task import Task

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
    inputs = [source, call.costs, call.test, *expand(source)[0]]
    if output:
        check_output(output, inputs)
    check_report(report, inputs)
    with status("Reading") as show:
        call = replace(call, progress=lambda now: show(f"Scoring on held-out rows: {now.passes} folds done"))
        meter = Meter(call)
        task = Task.read(source, target, call, meter.seed)
        show("Selecting")
        selection = until_interrupted(select_for, task, meter)
    if json:
        print_json(selection)
    else:
        _show(selection)
    if output:
        names, outcomes = [*selection.attributes, *task.table.targets], task.table.outcomes
        write_columns(source, names, output, call, [column for _, column in outcomes])
        note(f"Wrote {output}.")
    write_report(report, selection, source)
    if selection.stop_reason == "interrupted":
        raise typer.Exit(130)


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
    for line in selection.notes:
        note(line)


def _table(headers: tuple[str, ...], rows: list[tuple[str, ...]], after_blank: bool = False) -> None:
    if not rows:
        return
    if not after_blank:
        say()
    print_table(headers, rows[:_MOST_LINES])
    if len(rows) > _MOST_LINES:
        say(f"... and {len(rows) - _MOST_LINES:,} more (--json and --report have all)")
    say()
