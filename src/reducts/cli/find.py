"""`reducts find`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from reducts.cli.command import (
    Evidence,
    Json,
    Report,
    Settings,
    Table,
    Target,
    check_report,
    print_notes,
    until_interrupted,
    write_report,
)
from reducts.options.calls import FindCall, OpenCall
from reducts.options.reading import Reading
from reducts.published.methods import configure
from reducts.report import evidence as evidence_words
from reducts.report import markers, sentences
from reducts.report.terminal import note, print_json, print_table, say, search_progress, status
from reducts.support.errors import InputError
from reducts.support.notes import counted
from reducts.support.options import declared, keywords, part
lazy import reducts
lazy from reducts.analysis.result import Reduct
lazy from reducts.api.certificate import CERTIFICATE_SUFFIXES, check_certifiable
lazy from reducts.engines.opening import EngineTable
lazy from reducts.engines.output import check_writable
lazy from reducts.formats.writing import check_output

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
        check_output(output, [source, call.costs, call.groups, call.test])
    check_report(report, [source])
    if certificate:
        check_certifiable(call)
        check_output(certificate, [source], CERTIFICATE_SUFFIXES)
    with ExitStack() as stack:  # An engine stays open for the output, after the progress line has gone.
        with search_progress() as progress:
            options = keywords(replace(call, progress=progress))
            X = stack.enter_context(
                reducts.open_table(source, target, **{name: options[name] for name in declared(OpenCall)})
            )
            if in_engine := isinstance(X, EngineTable):
                check_writable(X, output)
                if certificate:
                    raise InputError("a certificate needs the table in memory")
            # `open_table` has chosen where the table goes, so `find_reduct` need not choose again.
            options |= {"verify": True, "engine": call.engine if in_engine else "memory"}
            result, exit_status = until_interrupted(lambda: reducts.find_reduct(X, target, **options))
        print_json(result) if json else _show(result)
        if output:
            reducts.write_table(result, output, X if in_engine else None, **keywords(part(Reading, call)))
    if certificate:
        _write_certificate(certificate, result)
    write_report(report, result)
    raise typer.Exit(exit_status)


def _write_certificate(path: Path, result: Reduct) -> None:
    with status("Writing the certificate"):
        written = reducts.write_certificate(result, path)
    note(f"Wrote {path}, with {counted(written.conflicts, 'conflict')}.")
    if not written.is_complete:
        note(written.note)


def _show_columns(result: Reduct) -> None:
    """Markers come in a table, and any other columns in a list."""
    core, label = set(result.core or ()), sentences.core(result.for_these_cuts)
    if result.markers:
        headers, lines = markers.grid(result.markers)
        print_table(
            [f"  {headers[0]}", *headers[1:], ""],
            ([f"  {name}", *rest, label * (name in core)] for name, *rest in lines),
        )
    shown, width = {marker.name for marker in result.markers}, max(map(len, result.attributes), default=0)
    for name in (name for name in result.attributes if name not in shown):
        say(f"  {name:{width}}  {label}" if name in core else f"  {name}")


def _show(result: Reduct) -> None:
    if (warning := evidence_words.warning(result.evidence)) and not sentences.is_exact_but_unlearnt(result):
        say("\n".join([*warning, ""]))
    say(sentences.answer(result))
    _show_columns(result)
    say(sentences.proof(result))
    for line in (
        *sentences.verified(result),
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
    print_notes(result.notes)
