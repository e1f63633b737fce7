"""`reducts rules` and `reducts predict`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from reducts.cli.command import Json, Report, Settings, Table, Target, check_report, print_notes, write_report
from reducts.options.calls import ApplyCall, RulesCall
from reducts.options.prediction import OWN_METHODS
from reducts.published.methods import configure
from reducts.report import rules as words
from reducts.report import sentences
from reducts.report.terminal import print_json, print_table, say, status
from reducts.support.errors import InputError
from reducts.support.options import keywords
lazy import reducts
lazy from reducts.api.rules import RuleReport
lazy from reducts.formats.writing import check_output, without_formulas, write_frame
lazy from reducts.rules.rule_set import RuleSet

Save = Annotated[Path | None, typer.Option(help="Store the rules as a JSON model file, for predict.")]
Output = Annotated[Path | None, typer.Option(help="Write the rules as a table: .csv, .parquet or .xlsx.")]
Limit = Annotated[int, typer.Option(min=0, help="Print at most this many rules; 0 for all.")]
Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file that rules or select wrote with --save.")
]
New = Annotated[
    str, typer.Argument(metavar="NEW", help="The rows to decide: a file, or - for standard input.")
]
Predictions = Annotated[
    Path | None, typer.Option(help="Write the rows with their predictions: .csv, .parquet, .xlsx or .arff.")
]

_PLURALS = frozendict(
    prediction="predictions", probability="probabilities", rule="rules", total="totals", risk="risks"
)


def rules(
    source: Table,
    target: Target = None,
    save: Save = None,
    output: Output = None,
    report: Report = None,
    limit: Limit = 40,
    json: Json = False,
    settings: Settings = None,
    *,
    call: RulesCall,
) -> None:
    """Draw short if-then rules, and measure how well they predict new rows."""
    if call.method not in OWN_METHODS:
        call = replace(call, method=configure(str(call.method), settings or ()))
    elif settings:
        raise InputError(f"the method {call.method!r} has no settings")
    inputs = [source, call.test]
    if save:
        check_output(save, inputs, suffixes=(".json",))
    if output:
        check_output(output, inputs)
    check_report(report, inputs)
    with status("Drawing rules"):
        found = reducts.find_rules(source, target, **keywords(call))
    if save:
        found.rules.save(save)
    if output:
        write_frame(found.rules.to_frame(), output)
    if json:
        print_json(vars(found) | {"rules": found.rules.to_dict()})
    else:
        _show(found, limit or None)
    write_report(report, found, source)


def show_card(rules: RuleSet) -> None:
    for grid in words.card_grid(rules), words.risk_grid(rules):
        say()
        print_table(*grid)
    say()


def _show(report: RuleReport, limit: int | None) -> None:
    say(words.overview(report))
    if report.rules and report.rules.card:
        show_card(report.rules)
    elif report.rules:
        say()
        print_table(*words.rule_grid(report.rules, limit))
        if limit and len(report.rules) > limit:
            say(f"... and {len(report.rules) - limit:,} more (--limit 0 prints all)")
        say()
        say(words.LEGEND)
    say("\n".join([*words.deciding(report.rules), "", *words.held_out(report)]))
    if report.evidence and report.rules:
        say()
        print_table(*words.class_grid(report.evidence))
    for line in words.advice(report):
        say(f"\n{line}")
    print_notes((*sentences.reading(report.set_aside, {}), *report.notes))


def predict(
    model: Model, source: New, output: Predictions = None, json: Json = False, *, call: ApplyCall
) -> None:
    """Apply saved rules to new rows, matching columns by name. Rows with an outcome are scored."""
    if output:
        check_output(output, [source, model])
    rules = reducts.load_rules(model)
    prediction = rules.apply(source, **keywords(call))
    if output:
        prediction.write(output)
    if json:
        lists = {_PLURALS.get(column.name, column.name): column.to_list() for column in prediction.to_frame()}
        print_json(
            {"target": rules.target, **lists, "evidence": prediction.evidence, "notes": prediction.notes}
        )
    elif not output:
        say(without_formulas(prediction.to_frame(flat=True)).write_csv().removesuffix("\n"))
    print_notes((*prediction.notes, *(words.scored(prediction.evidence) if prediction.evidence else ())))
