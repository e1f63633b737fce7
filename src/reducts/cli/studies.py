"""`reducts compare` and `reducts reproduce`, which deliver a study in the same ways."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
lazy import polars as pl

from reducts.cli.command import (
    INTERRUPTED,
    Json,
    Report,
    Target,
    check_report,
    print_notes,
    until_interrupted,
    write_report,
)
from reducts.options.calls import CompareCall, ReproduceCall
from reducts.options.running import DEFAULT_METHODS, PAPERS
from reducts.published.methods import BUILT_IN, MethodLike, configure, resolve
from reducts.report import plots
from reducts.report.terminal import note, print_json, print_table, say, status
from reducts.support.errors import InputError, unknown
from reducts.support.options import comma_separated, declared, keywords
lazy import reducts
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
Tables = Annotated[
    list[str], typer.Argument(metavar="TABLE...", help="Files, or embedded tables such as wine.")
]
Methods = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAMES",
        help="Methods, or module:function for your own. The others are tested against the first.",
        show_default=",".join(DEFAULT_METHODS),
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of every method that has it, or of one: gars.mutation=0.2.",
    ),
]
Paper = Annotated[str, typer.Argument(metavar="PAPER", help=" | ".join(PAPERS))]
Data = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Where its tables are, as zoo.csv and so on. By default, on OpenML."),
]
_BAR = 30  # characters


def compare(
    sources: Tables,
    methods: Methods = None,
    settings: Settings = None,
    target: Target = None,
    output: Output = None,
    plot: Plots = None,
    report: Report = None,
    json: Json = False,
    *,
    call: CompareCall,
) -> None:
    """Run several methods on equal terms, and test whether they differ."""
    chosen = _configured(comma_separated(methods or DEFAULT_METHODS), settings or ())
    delivery = _Delivery(output, plot, report, json, sources)
    with _progress_bar() as progress:
        call = replace(call, progress=progress)
        study, _ = until_interrupted(lambda: reducts.compare(sources, chosen, target, **keywords(call)))
    delivery.deliver(study)
    raise typer.Exit(INTERRUPTED if study.interrupted else 0)


def _configured(names: Sequence[str], assignments: Sequence[str]) -> list[MethodLike]:
    """Hand each assignment to the method that it names, or to all that have such a setting."""
    known = {name: {} if name in BUILT_IN else declared(resolve(name)) for name in names}
    given: dict[str, list[str]] = {name: [] for name in names}
    for assignment in assignments:
        left, equals, value = assignment.partition("=")
        owner, _, key = left.strip().rpartition(".")
        if owner and owner not in names:
            raise unknown("compared method", owner, names)
        takers = [owner] if owner else [name for name in known if key.replace("-", "_") in known[name]]
        if not takers:
            raise InputError(f"none of the compared methods has the setting {key!r}")
        for name in takers:
            given[name].append(key + equals + value)
    return [configure(name, given[name]) if given[name] else name for name in names]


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
    delivery = _Delivery(output, plot, report, json, files)
    with _progress_bar() as progress:
        study = reducts.reproduce(paper, data, **keywords(replace(call, progress=progress)))
    delivery.deliver(study)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    with status("Reading the tables and proving their minima") as show:

        def update(done: int, total: int) -> None:
            show(f"{'━' * (_BAR * done // max(1, total)):·<{_BAR}} {done:,} of {total:,} runs")

        yield update


@dataclass(frozen=True)
class _Delivery:
    """Where a study goes. Files that could not be written are refused before the work starts."""

    output: Path | None
    plot: Path | None
    report: Path | None
    as_json: bool
    inputs: Sequence[str | Path]

    def __post_init__(self) -> None:
        if self.output:
            check_output(self.output, self.inputs, (*TABLE_SUFFIXES, ".json", ".tex"))
        if self.plot:
            plots.check_picture(self.plot)
        check_report(self.report, self.inputs)

    def deliver(self, study: Study) -> None:
        (print_json if self.as_json else _show)(study)
        print_notes(study.notes)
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

    def _write[T](self, first: Path, parts: Mapping[str, T], write: Callable[[T, Path], None]) -> None:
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
