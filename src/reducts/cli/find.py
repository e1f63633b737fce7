"""`reducts find`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reducts.cli.command import (
    Json,
    Report,
    Settings,
    Table,
    Target,
    check_report,
    until_interrupted,
    write_report,
)
from reducts.engines.options import Engine
from reducts.problem.goal import Goal, Method
from reducts.published.methods import configure
from reducts.report import margins, sentences
from reducts.report.terminal import note, print_json, say, search_progress
from reducts.support.budget import Budget
from reducts.support.options import keywords
from reducts.support.threads import workers_of
from reducts.tables.options import Reading

if TYPE_CHECKING:
    from reducts.api.result import Reduct

Output = Annotated[Path | None, typer.Option(help="Write the reduced table: .csv, .parquet, .xlsx or .arff.")]


def find(
    typed: typer.Context,
    source: Table,
    target: Target = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    settings: Settings = None,
    *,
    how: Method,
    goal: Goal,
    reading: Reading,
    budget: Budget,
    where: Engine,
) -> None:
    """Find the fewest columns that decide the outcome, and prove it."""
    from reducts.analysis.caveats import caveats
    from reducts.api import find_reduct
    from reducts.engines.opening import Lazy, opened
    from reducts.formats.writing import check_output, write_columns
    from reducts.problem.posing import table_for

    how = Method(method=configure(str(how.method), settings or ()))
    if output:
        check_output(output, [source, typed.params["costs"]])
    check_report(report, [source])
    with ExitStack() as stack:
        with search_progress() as progress:
            budget = replace(budget, progress=progress)
            X = stack.enter_context(opened(source, reading, where, workers_of(budget.n_jobs)))
            if isinstance(X, Lazy):
                from reducts.engines.lazy import check_writable, write_lazily

                check_writable(X, output)
                table, options = None, keywords(how, goal, reading, budget, where)
                result = until_interrupted(find_reduct, X, target, **options)
            else:
                table = table_for(X, target, reading, goal)
                result = until_interrupted(find_reduct, table, **keywords(how, goal, budget))
        interrupted = result.stop_reason == "interrupted"
        if table and not interrupted:
            result = replace(result, notes=result.notes + caveats(table, result))
        if json:
            print_json(result)
        else:
            _show(result)
        if output and table:
            write_columns(X, [*result.attributes, *table.targets], output, reading)
        elif output:
            write_lazily(X, result.attributes, result.target, output)
    write_report(report, result, source, table)
    if interrupted:
        raise typer.Exit(130)


def _show(result: "Reduct") -> None:
    say(sentences.answer(result))
    core, width = set(result.core or ()), max(map(len, result.attributes), default=0)
    for name in result.attributes:
        say(f"  {name:{width}}  {sentences.core(result.for_these_cuts)}" if name in core else f"  {name}")
    say(sentences.proof(result))
    for line in (sentences.rows(result), *sentences.by_class(result.by_class), *margins.lines(result)):
        say(line)
    if result.raw:
        say(sentences.raw(result.raw))
    if result.passes:
        say(f"Passes over the data: {result.passes:,}.")
    for line in sentences.reading(result.set_aside, result.bins, result.lost):
        say(line)
    for line in result.notes:
        note(line)
