"""`reducts tradeoff`."""

from pathlib import Path
from typing import Annotated

import typer

from reducts.cli.command import Json, Table, Target, read_and_note, until_interrupted
from reducts.options.calls import TradeoffCall
from reducts.report import sentences
from reducts.report.terminal import note, print_json, print_table, status
from reducts.support.options import keywords
lazy import reducts
lazy from reducts.report import plots

_BAR = 20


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
    table = read_and_note(source, target, call)
    with status("Searching (Ctrl-C stops here)"):
        curve = until_interrupted(reducts.tradeoff, table, **keywords(call))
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
    raise typer.Exit(130 if curve.stop_reason == "interrupted" else 0)


def _with_bar(cells: tuple[str, ...], share: float) -> tuple[str, ...]:
    """The cells, with a bar after the first two."""
    return *cells[:2], "#" * int(_BAR * share), *cells[2:]
