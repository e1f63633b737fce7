"""`reducts find`."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from reducts.cli.command import Evidence, Json, Report, Settings, Table, Target, check_report, write_report
from reducts.options.calls import FindCall
from reducts.options.goal import Goal
from reducts.options.prediction import reserved
from reducts.published.methods import configure
from reducts.report import evidence as evidence_words
from reducts.report import sentences
from reducts.report.terminal import note, print_json, say, search_progress, status
from reducts.support.errors import InputError, Interrupted
from reducts.support.options import keywords
from reducts.support.threads import workers_of
from reducts.support.words import counted
lazy from reducts.analysis.caveats import caveats
lazy from reducts.api import find_reduct
lazy from reducts.api.certificate import CERTIFICATE_SUFFIXES, check_certifiable, write_certified
lazy from reducts.engines.opening import Lazy, opened
lazy from reducts.engines.output import check_writable, write_lazily
lazy from reducts.formats.writing import check_output, write_columns
lazy from reducts.problem.posing import table_for
lazy from reducts.problem.question import Question
lazy from reducts.problem.result import Reduct

Output = Annotated[Path | None, typer.Option(help="Write the reduced table: .csv, .parquet, .xlsx or .arff.")]
Certificate = Annotated[
    Path | None, typer.Option(metavar="FILE.lp", help="Write the proof, for any integer solver to check.")
]


def find(
    source: Table,
    target: Target = None,
    output: Output = None,
    report: Report = None,
    certificate: Certificate = None,
    json: Json = False,
    settings: Settings = None,
    evidence: Evidence = True,
    *,
    call: FindCall,
) -> None:
    """Find the fewest columns that decide the outcome, and prove it."""
    call = replace(call, method=configure(str(call.method), settings or ()))
    if output:
        check_output(output, [source, call.costs, call.test])
    check_report(report, [source])
    if certificate:
        _check_certificate(certificate, source, call)
    with ExitStack() as stack:
        with search_progress() as progress:
            options = keywords(replace(call, progress=progress))
            X = stack.enter_context(opened(source, call, call, workers_of(call.n_jobs)))
            if isinstance(X, Lazy):
                check_writable(X, output)
                if certificate:
                    raise InputError("a certificate needs the table in memory")
                table, find_it = None, partial(find_reduct, X, target, **options)
            else:
                table = table_for(X, target, call, call, reserved(call))
                find_it = partial(find_reduct, table, **options)
            try:
                result, interrupted = find_it(), False
            except Interrupted as interruption:
                result, interrupted = interruption.result, True
        if table and not interrupted:
            result = replace(result, notes=result.notes + caveats(table, result))
        if json:
            print_json(result)
        else:
            _show(result)
        if output and table:
            decisions = [column for _, column in table.table.outcomes]
            write_columns(X, [*result.attributes, *table.table.targets], output, call, decisions)
        elif output:
            write_lazily(X, result.attributes, result.target, output)
    if certificate:
        _write_certificate(certificate, result, table)
    write_report(report, result, source, table)
    if interrupted:
        raise typer.Exit(130)


def _check_certificate(path: Path, source: str, goal: Goal) -> None:
    """Refuse a certificate that could not be written, before the work starts."""
    check_certifiable(goal)
    check_output(path, [source], CERTIFICATE_SUFFIXES)


def _write_certificate(path: Path, result: Reduct, table: Any) -> None:
    with status("Writing the certificate"):
        written = write_certified(result, path, Question(table, result.goal))
    note(f"Wrote {path}, with {counted(written.conflicts, 'conflict')}.")
    if not written.is_complete:
        note(written.note)


def _show(result: Reduct) -> None:
    if warning := evidence_words.warning(result.evidence):
        say("\n".join([*warning, ""]))
    say(sentences.answer(result))
    core, width = set(result.core or ()), max(map(len, result.attributes), default=0)
    for name in result.attributes:
        say(f"  {name:{width}}  {sentences.core(result.for_these_cuts)}" if name in core else f"  {name}")
    say(sentences.proof(result))
    for line in (
        sentences.rows(result),
        *sentences.by_class(result.by_class),
        *sentences.margin_lines(result),
    ):
        say(line)
    if result.raw:
        say(sentences.raw(result.raw))
    if result.passes:
        say(f"Passes over the data: {result.passes:,}.")
    reading = sentences.reading(result.set_aside, result.bins, result.lost)
    for line in (*reading, *evidence_words.after_answer(result.evidence)):
        say(line)
    for line in result.notes:
        note(line)
