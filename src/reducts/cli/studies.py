"""What `compare` and `reproduce` share: the progress bar, the printed tables and the files."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer
lazy import polars as pl

from reducts.cli.command import check_report, write_report
from reducts.report import plots
from reducts.report.terminal import note, print_json, print_table, say, status
lazy from reducts.experiments.study import Record, Sheet, Study
lazy from reducts.formats.writing import TABLE_SUFFIXES, check_output, write_frame, write_text

Output = Annotated[
    Path | None,
    typer.Option(
        help="Write every run here, and each table beside it: .csv, .parquet or .xlsx. "
        "Or all as .json, or the tables as .tex."
    ),
]
Plots = Annotated[
    Path | None, typer.Option(help="Draw the first plot here, and the others beside it: .png, .svg or .pdf.")
]
_BAR = 30


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    with status("Reading the tables and proving their minima") as show:

        def update(done: int, total: int) -> None:
            show(f"{'━' * (_BAR * done // max(1, total)):·<{_BAR}} {done:,} of {total:,} runs")

        yield update


@dataclass(frozen=True)
class Delivery:
    """Where a study goes. Files that could not be written are refused before the work starts."""

    output: Path | None
    plot: Path | None
    report: Path | None
    as_json: bool
    inputs: Sequence[Any]

    def __post_init__(self) -> None:
        if self.output:
            check_output(self.output, self.inputs, (*TABLE_SUFFIXES, ".json", ".tex"))
        if self.plot:
            plots.check_picture(self.plot)
        check_report(self.report, self.inputs)

    def deliver(self, study: Study) -> None:
        (print_json if self.as_json else _show)(study)
        for line in study.notes:
            note(line)
        if self.output and self.output.suffix.lower() == ".json":
            self._write(self.output, {"": json.dumps(study.to_dict())}, lambda text, at: write_text(at, text))
        elif self.output and self.output.suffix.lower() == ".tex":
            self._write(self.output, {"": study.to_latex()}, lambda text, at: write_text(at, text))
        elif self.output:
            sheets = {name: sheet.rows for name, sheet in study.tables.items()}
            self._write(self.output, {"runs": study.runs, **sheets}, _write_rows)
        if self.plot and not study.plots:
            note("There is nothing to draw: there is one method, and it has no iterations.")
        elif self.plot:
            self._write(self.plot, study.plots, lambda plot, at: plots.save(plots.draw(plot), at))
        write_report(self.report, study)

    def _write(self, first: Path, parts: Mapping[str, Any], write: Callable[[Any, Path], None]) -> None:
        paths = [first, *(first.with_stem(f"{first.stem}-{name}") for name in list(parts)[1:])]
        for path in paths:
            check_output(path, self.inputs, ())
        for path, part in zip(paths, parts.values(), strict=True):
            write(part, path)
        note(f"Wrote {', '.join(map(str, paths))}.")


def _show(study: Study) -> None:
    say(study.title)
    for sheet in study.tables.values():
        say(f"\n{sheet.title}")
        print_table(*(_narrow if sys.stdout.isatty() else _wide)(sheet))
        if sheet.note:
            say(sheet.note)


def _wide(sheet: Sheet) -> tuple[list[str], list[list[str]]]:
    return sheet.headings(), sheet.cells()


def _narrow(sheet: Sheet) -> tuple[list[str], list[list[str]]]:
    """For a screen: a word a line in the headings, and each table's name once, above its methods."""
    headings, cells = [heading.replace(" ", "\n") for heading in sheet.headings()], sheet.cells()
    if headings[:2] != ["table", "method"]:
        return headings, cells
    rows = []
    for table, lines in groupby(cells, key=lambda line: line[0]):
        rows += [[table], *([f"  {method}", *rest] for _, method, *rest in lines)]
    return ["", *headings[2:]], rows


def _write_rows(rows: Sequence[Record], path: Path) -> None:
    flat = [
        {
            key: json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell
            for key, cell in row.items()
        }
        for row in rows
    ]
    write_frame(pl.DataFrame(flat, infer_schema_length=None), path)
