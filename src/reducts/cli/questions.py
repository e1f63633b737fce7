"""The commands that ask about a table and write no other: `columns`, `check`, `list` and `tradeoff`."""

import csv
import json as jsonlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from reducts.cli.command import INTERRUPTED, Evidence, Json, Table, Target, print_notes, until_interrupted
from reducts.options.calls import CheckCall, ListCall, TableCall, TradeoffCall
from reducts.options.goal import Goal
from reducts.options.prediction import Validation
from reducts.options.reading import Reading
from reducts.options.running import Engine
from reducts.report import evidence as evidence_words
from reducts.report import sentences
from reducts.report.sentences import percent, row_numbers
from reducts.report.terminal import note, plain, print_json, print_table, say, status
from reducts.support.errors import InputError
from reducts.support.notes import counted
from reducts.support.options import changed, comma_separated, keywords, part
lazy import reducts
lazy from reducts.analysis.columns import HEADERS
lazy from reducts.api.explain import Approximations, Check
lazy from reducts.api.listing import ReductCount, ReductStream
lazy from reducts.report import plots

_BLOCKS_SHOWN = 20  # groups of contradicting rows
_A_SCREENFUL = 40  # reducts
_BAR = 20  # characters


def columns(source: Table, target: Target = None, json: Json = False, *, call: TableCall) -> None:
    """Show how each column will be read, or why it is set aside."""
    found = reducts.describe_columns(source, target, **keywords(call))
    if json:
        print_json(found)
        return
    print_table(HEADERS, (column.line() for column in found.columns))
    say(f"\n{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}.")
    print_notes(found.notes)


def check(
    source: Table,
    attributes: Annotated[
        list[str] | None, typer.Option(metavar="COLUMNS", help="The columns to check.")
    ] = None,
    approximations: Annotated[
        bool,
        typer.Option(
            "--approximations", metavar="", help="Show each class's rough sets and the contradicting rows."
        ),
    ] = False,
    target: Target = None,
    json: Json = False,
    evidence: Evidence = True,
    *,
    call: CheckCall,
) -> None:
    """Say whether some columns are a reduct, and why. Exits with 1 if they are not."""
    if attributes is None and not approximations:
        raise InputError("name the columns to check, as in --attributes a,b,c")
    if approximations and any(changed(call, group) for group in (Goal, Validation, Engine)):
        raise InputError("--approximations takes only the options for reading a table")
    names = None if attributes is None else comma_separated(attributes)
    if approximations:
        regions = reducts.approximations(source, target, names, **keywords(part(Reading, call)))
        print_notes(regions.notes)
        print_json(regions) if json else _show_regions(regions)
        return
    verdict = reducts.check_reduct(source, target, names, **keywords(call))
    print_notes(verdict.notes)
    print_json(verdict) if json else _show_verdict(verdict)
    raise typer.Exit(0 if verdict else 1)


def _show_verdict(verdict: Check) -> None:
    say(sentences.verdict(verdict))
    for line in (
        sentences.dependency(verdict),
        *sentences.by_class(verdict.by_class),
        *sentences.margin_lines(verdict),
        *evidence_words.warning(verdict.evidence),
        *evidence_words.after_answer(verdict.evidence),
    ):
        say(line)
    if verdict.roles:
        say()
        print_table(*sentences.roles(verdict))
    say(f"Passes over the data: {verdict.passes:,}." if verdict.passes else sentences.ROW_NUMBERING)


def _show_regions(regions: Approximations) -> None:
    say(f"{len(regions.positive):,} rows are decided (dependency {percent(regions.dependency)}).")
    say()
    print_table(
        ["class", "lower", "upper", "certainly in it", "also possibly in it"],
        [
            (name, len(lower), len(upper), row_numbers(lower), row_numbers(sorted({*upper} - {*lower})))
            for (name, lower), upper in zip(regions.lower.items(), regions.upper.values(), strict=True)
        ],
    )
    say()
    say(f"{len(regions.boundary):,} rows share their values, or their bins, with a row of another class.")
    for block in regions.contradicting[:_BLOCKS_SHOWN]:
        say(f"  rows {row_numbers(block)}")
    if len(regions.contradicting) > _BLOCKS_SHOWN:
        say(f"  and {len(regions.contradicting) - _BLOCKS_SHOWN:,} more such groups; --json has them all")
    say(sentences.ROW_NUMBERING)


def list_reducts(
    source: Table,
    target: Target = None,
    count: Annotated[
        bool, typer.Option("--count", metavar="", help="Count them, and how often each column occurs.")
    ] = False,
    json: Json = False,
    *,
    call: ListCall,
) -> None:
    """List all reducts, one a line, or count them."""
    noun = "minimal set" if call.require or call.groups or call.min_distance > 1 else "reduct"
    if count:
        with status("Counting (Ctrl-C stops here)"):
            result, exit_status = until_interrupted(
                lambda: reducts.count_reducts(source, target, **keywords(call))
            )
        print_notes(result.notes)
        print_json(result) if json else _show_count(result, noun)
        raise typer.Exit(exit_status)
    if call.limit is None and sys.stdout.isatty() and not json:
        call = replace(call, limit=_A_SCREENFUL)
    stream = reducts.all_reducts(source, target, **keywords(call))
    print_notes(stream.notes)
    shown = _write_json(stream) if json else _write_lines(stream)
    note(sentences.tally(shown, noun, stream.stop_reason))
    raise typer.Exit(INTERRUPTED if stream.stop_reason == "interrupted" else 0)


def _until_ctrl_c(stream: ReductStream) -> Iterator[tuple[str, ...]]:
    try:
        yield from stream
    except KeyboardInterrupt:
        stream.stop_reason = "interrupted"


def _write_lines(stream: ReductStream) -> int:
    writer, shown = csv.writer(sys.stdout, lineterminator="\n"), 0
    harmless = all(plain(name) == name for name in stream.columns)
    for reduct in _until_ctrl_c(stream):
        writer.writerow(reduct if harmless else map(plain, reduct))
        shown += 1
    return shown


def _write_json(stream: ReductStream) -> int:
    """One object, written as the reducts come."""
    sys.stdout.write('{"reducts": [')
    shown = 0
    for reduct in _until_ctrl_c(stream):
        sys.stdout.write(", " * (shown > 0) + jsonlib.dumps(reduct))
        shown += 1
    ending = {"count": shown, "complete": stream.complete, "stop_reason": stream.stop_reason}
    print("], " + jsonlib.dumps(ending).removeprefix("{"))
    return shown


def _show_count(result: ReductCount, noun: str) -> None:
    say(sentences.tally(result.count, noun, result.stop_reason))
    if result.count:
        say()
        print_table(["length", f"{noun}s"], [(length, f"{n:,}") for length, n in result.by_length.items()])
        say()
        ranked = sorted(result.shares.items(), key=lambda item: -item[1])
        print_table(
            ["column", f"share of {noun}s"], [(name, sentences.percent(share)) for name, share in ranked]
        )


def tradeoff(
    source: Table,
    target: Target = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the curve: .png, .svg or .pdf.")] = None,
    json: Json = False,
    *,
    call: TradeoffCall,
) -> None:
    """Show the best dependency, or the fewest errors, at each number of columns or each cost."""
    if plot:
        plots.check_picture(plot)
    with status("Searching (Ctrl-C stops here)"):
        curve, exit_status = until_interrupted(lambda: reducts.tradeoff(source, target, **keywords(call)))
    print_notes(curve.notes)
    if json:
        print_json(curve)
    else:
        rows = [
            _with_bar(sentences.point(point, curve), sentences.point_share(point, curve))
            for point in curve.points
        ]
        print_table(_with_bar(sentences.point_headers(curve), 0), rows)
    if plot:
        plots.save(plots.draw_tradeoff(curve), plot)
    if curve.stop_reason in sentences.STOPS:
        note(sentences.STOPS[curve.stop_reason])
    raise typer.Exit(exit_status)


def _with_bar(cells: tuple[str, ...], share: float) -> tuple[str, ...]:
    """The cells, with a bar after the first two."""
    return *cells[:2], "#" * int(_BAR * share), *cells[2:]
