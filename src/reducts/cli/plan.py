"""`reducts plan`."""

import sys
from dataclasses import replace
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
from reducts.options.calls import PlanCall
from reducts.report import plans as words
from reducts.report import sentences
from reducts.report.terminal import print_json, say, search_progress
from reducts.support.options import keywords
lazy import reducts
lazy from reducts.plans.result import Plan

Limit = Annotated[int, typer.Option(min=0, help="Print at most this many questions; 0 for all.")]
Evidence = Annotated[bool, typer.Option(metavar="", help="Also say whether the plan holds on new rows.")]

_CALLS_A_QUESTION = 8  # that writing JSON nests


def plan(
    source: Table,
    target: Target = None,
    report: Report = None,
    limit: Limit = 40,
    json: Json = False,
    evidence: Evidence = True,
    *,
    call: PlanCall,
) -> None:
    """Ask the next question only while in doubt, at the least mean cost."""
    check_report(report, [source, call.costs, call.test, call.model])
    with search_progress() as progress:
        options = keywords(replace(call, progress=progress))
        found, exit_status = until_interrupted(lambda: reducts.find_plan(source, target, **options))
    if json:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + _CALLS_A_QUESTION * len(found.attributes)))
        print_json(found)
    else:
        _show(found, limit or None)
    write_report(report, found)
    raise typer.Exit(exit_status)


def _show(found: Plan, limit: int | None) -> None:
    paragraphs = (
        words.warning(found),
        [words.answer(found)],
        list(words.key(found, limit)),
        [
            words.proof(found),
            *words.remarks(found),
            *sentences.reading(found.set_aside, found.bins),
            *words.held_out(found),
        ],
    )
    say("\n\n".join("\n".join(lines) for lines in paragraphs if lines))
    print_notes(found.notes)
