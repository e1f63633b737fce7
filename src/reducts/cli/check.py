"""`reducts check`."""

from typing import Annotated

import typer

from reducts.cli.command import Evidence, Json, Table, Target, read_and_note
from reducts.options.calls import CheckCall
from reducts.options.goal import Goal
from reducts.options.prediction import Validation, reserved
from reducts.options.running import Engine
from reducts.report import evidence as evidence_words
from reducts.report import sentences
from reducts.report.sentences import percent, row_numbers
from reducts.report.terminal import print_json, print_table, say
from reducts.support.errors import InputError
from reducts.support.options import changed, comma_separated, keywords
from reducts.support.threads import workers_of
lazy import reducts
lazy from reducts.api.explain import Approximations, Check
lazy from reducts.engines.opening import Lazy, opened

_BLOCKS_SHOWN = 20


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
        regions = reducts.approximations(read_and_note(source, target, call), attributes=names)
        print_json(regions) if json else _show_regions(regions)
        return
    with opened(source, call, call, workers_of(-1)) as X:
        if isinstance(X, Lazy):
            verdict = reducts.check_reduct(X, target, names, **keywords(call))
        else:
            table = read_and_note(X, target, call, reserved(call))
            verdict = reducts.check_reduct(table, attributes=names, **keywords(call))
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
