"""`reducts select`."""

from dataclasses import fields, replace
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
from reducts.cli.rules import show_card
from reducts.options.calls import SelectCall
from reducts.report import evidence as evidence_words
from reducts.report import jobs, sentences
from reducts.report import rules as rule_words
from reducts.report import selection as words
from reducts.report.terminal import note, print_json, print_table, say, status
from reducts.support.options import keywords
lazy import reducts
lazy from reducts.api.selection import Selection
lazy from reducts.formats.writing import check_output
lazy from reducts.rules.rule_set import RuleSet

Output = Annotated[
    Path | None, typer.Option(help="Write the kept columns and the outcome: .csv, .parquet, .xlsx or .arff.")
]
Save = Annotated[
    Path | None,
    typer.Option(help="Store a points score on the kept columns as a JSON model file, for predict."),
]
_MOST_LINES = 30  # of one table in the terminal


def select(
    source: Table,
    target: Target = None,
    output: Output = None,
    save: Save = None,
    report: Report = None,
    json: Json = False,
    *,
    call: SelectCall,
) -> None:
    """Find the fewest, or cheapest, columns that predict new rows, with held-out evidence."""
    inputs = [source, call.costs, call.groups, call.scales, call.test]
    if save:
        check_output(save, inputs, suffixes=(".json",))
    if output:
        check_output(output, inputs)
    check_report(report, inputs)
    with status("Selecting") as show:
        call = replace(call, progress=lambda now: show(f"Scoring on held-out rows: {now.passes} folds done"))
        selection, exit_status = until_interrupted(
            lambda: reducts.select_columns(source, target, **keywords(call))
        )
        rules = selection.rules if (save and not exit_status) or selection.has_rules else None
    if json:
        stored = None if rules is None else rules.to_dict() | {"evidence": rules.evidence}
        print_json(
            {item.name: getattr(selection, item.name) for item in fields(selection)} | {"rules": stored}
        )
    else:
        _show(selection)
    if save and rules is not None:
        rules.save(save)
        note(f"Wrote {save}.")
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
    _show_jobs(selection)
    for line in sentences.reading(selection.set_aside, {}):
        say(line)
    print_notes(selection.notes)


def _show_jobs(selection: Selection) -> None:
    if about := jobs.operating(selection):
        say(about)
        _table(*jobs.operating_table(selection))
    if selection.has_rules:
        _show_score(selection.rules)
    _table(*jobs.outcome_table(selection), after_blank=True)
    if selection.scales:
        say("\n".join([*jobs.on_alpha(selection), jobs.KEY, ""]))
        print_table(*jobs.key_table(selection))


def _show_score(rules: RuleSet) -> None:
    say(jobs.about_score(rules))
    if rules and rules.card:
        show_card(rules)
    else:
        _table(*rule_words.rule_grid(rules))
    say("\n".join([*rule_words.deciding(rules), *jobs.score_evidence(rules)]))
    _table(*jobs.score_table(rules))


def _table(headers: tuple[str, ...], rows: list[tuple[str, ...]], after_blank: bool = False) -> None:
    if not rows:
        return
    if not after_blank:
        say()
    print_table(headers, rows[:_MOST_LINES])
    if len(rows) > _MOST_LINES:
        say(f"... and {len(rows) - _MOST_LINES:,} more (--json and --report have all)")
    say()
