"""`reducts list`."""

import csv
import json as jsonlib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated

import typer

from reducts.cli.command import Json, Table, Target, read_and_note, until_interrupted
from reducts.options.calls import ListCall
from reducts.report import sentences
from reducts.report.terminal import note, plain, print_json, print_table, say, status
from reducts.support.options import keywords
lazy from reducts import all_reducts, count_reducts
lazy from reducts.api.listing import ReductCount, ReductStream

_A_SCREENFUL = 40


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
    table = read_and_note(source, target, call)
    noun = "minimal set" if call.require or call.groups or call.min_distance > 1 else "reduct"
    if count:
        with status("Counting (Ctrl-C stops here)"):
            result = until_interrupted(count_reducts, table, **keywords(call))
        print_json(result) if json else _show_count(result, noun)
        raise typer.Exit(130 if result.stop_reason == "interrupted" else 0)
    if call.limit is None and sys.stdout.isatty() and not json:
        call = replace(call, limit=_A_SCREENFUL)
    stream = all_reducts(table, **keywords(call))
    shown = _write_json(stream) if json else _write_lines(stream, table.table.names)
    note(sentences.tally(shown, noun, stream.stop_reason))
    raise typer.Exit(130 if stream.stop_reason == "interrupted" else 0)


def _guarded(stream: ReductStream) -> Iterator[tuple[str, ...]]:
    try:
        yield from stream
    except KeyboardInterrupt:
        stream.stop_reason = "interrupted"


def _write_lines(stream: ReductStream, names: Iterable[str]) -> int:
    writer, shown = csv.writer(sys.stdout, lineterminator="\n"), 0
    harmless = all(plain(name) == name for name in names)
    for reduct in _guarded(stream):
        writer.writerow(reduct if harmless else map(plain, reduct))
        shown += 1
    return shown


def _write_json(stream: ReductStream) -> int:
    """One object, written as the reducts come."""
    sys.stdout.write('{"reducts": [')
    shown = 0
    for reduct in _guarded(stream):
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
