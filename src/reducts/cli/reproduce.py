"""`reducts reproduce`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from reducts.cli.command import Json, Report
from reducts.cli.studies import Delivery, Output, Plots, progress_bar
from reducts.options.calls import ReproduceCall
from reducts.options.running import PAPERS
from reducts.support.options import keywords
lazy import reducts

Paper = Annotated[str, typer.Argument(metavar="PAPER", help=" | ".join(PAPERS))]
Data = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Where its tables are, as zoo.csv and so on. By default, on OpenML."),
]


def reproduce(
    paper: Paper,
    data: Data = None,
    output: Output = None,
    plot: Plots = None,
    report: Report = None,
    json: Json = False,
    *,
    call: ReproduceCall,
) -> None:
    """Run a paper's experiments, and set our figures beside its own and the proven minimum."""
    files = [file for name in PAPERS.get(paper, ()) for file in data.glob(f"{name}.*")] if data else []
    delivery = Delivery(output, plot, report, json, files)
    with progress_bar() as progress:
        study = reducts.reproduce(paper, data, **keywords(replace(call, progress=progress)))
    delivery.deliver(study)
