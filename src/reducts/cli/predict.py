"""`reducts predict`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
lazy import numpy as np
lazy import polars as pl

from reducts.cli.command import Json
from reducts.options.calls import ApplyCall
from reducts.options.reading import Reading
from reducts.report import rules as words
from reducts.report.terminal import note, print_json, say
from reducts.support.options import keywords
from reducts.support.words import counted
lazy from reducts.formats.writing import check_output, original_frame, write_frame
lazy from reducts.rules.model_file import load_rules
lazy from reducts.rules.rule_set import Prediction, RuleSet, unmatched
lazy from reducts.rules.scoring import score_on
lazy from reducts.schema.source import distinct_names

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that rules --save wrote.")]
New = Annotated[
    str, typer.Argument(metavar="NEW", help="The rows to decide: a file, or - for standard input.")
]
Output = Annotated[
    Path | None, typer.Option(help="Write the rows with their predictions: .csv, .parquet, .xlsx or .arff.")
]

_PLURALS = frozendict(prediction="predictions", probability="probabilities", rule="rules")


def predict(model: Model, source: New, output: Output = None, json: Json = False, *, call: ApplyCall) -> None:
    """Apply saved rules to new rows, matching columns by name. Rows with an outcome are scored."""
    if output:
        check_output(output, [source, model])
    rules = load_rules(model)
    reading: Reading = call
    # A few rows of text may not show that their first line is a header.
    if reading.header is None and not all(re.fullmatch(r"x\d+", name) for name in rules.columns):
        reading = replace(reading, header=True)
    cells, reading = rules.source_of(source, reading)
    prediction = rules.apply(cells, **keywords(call))
    evidence, doubts = score_on(rules, cells, reading, prediction)
    notes = [*cells.notes, *prediction.notes, *doubts]
    notes += [words.WEIGHTED] * (len(set(rules.class_weights)) > 1)
    frame = _as_frame(rules, prediction)
    if output:
        suffix = output.suffix.lower()
        given = original_frame(
            source, reading, typed=suffix not in (".csv", ".tsv"), decisions=[rules.outcome]
        )
        added = _flat(frame)
        added.columns = distinct_names([*given.columns, *added.columns])[given.width :]
        write_frame(pl.concat([given, added], how="horizontal"), output)
    if json:
        lists = {_PLURALS.get(column.name, column.name): column.to_list() for column in frame}
        print_json({"target": rules.target, **lists, "evidence": evidence, "notes": notes})
    elif not output:
        say(_flat(frame).write_csv().removesuffix("\n"))
    for line in (*notes, *_on_fallback(rules, prediction), *(words.scored(evidence) if evidence else ())):
        note(line)


def _as_frame(rules: RuleSet, prediction: Prediction) -> pl.DataFrame:
    """A line for each row, which is empty if the row got no class."""
    frame = pl.DataFrame(
        {
            "prediction": pl.Series(rules.classes, strict=False).gather(prediction.labels),
            "probability": prediction.probabilities.max(axis=1).round(4),
            "rule": pl.Series([None, *range(1, len(rules) + 1)], dtype=pl.Int64).gather(prediction.rules + 1),
        }
    )
    frame = frame.select(pl.when(pl.Series(prediction.decided)).then(pl.all()).name.keep())
    return frame if rules.start is None else frame.with_columns(fired=_fired(prediction))


def _fired(prediction: Prediction) -> pl.Series:
    """For each row, the numbers of all the rules that it meets."""
    # Each row also meets a rule 0, so that it has a list.
    meeting = [np.arange(len(prediction.labels)), *prediction.meeting]
    numbers = np.arange(len(meeting), dtype=np.int32).repeat(list(map(len, meeting)))
    pairs = pl.DataFrame({"row": np.concatenate(meeting), "rule": numbers})
    return pairs.group_by("row", maintain_order=True).agg("rule")["rule"].list.slice(1)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    lists = pl.col(pl.List(pl.Int32))
    return frame.with_columns(lists.cast(pl.List(pl.String)).list.join(" ").replace("", None))


def _on_fallback(rules: RuleSet, prediction: Prediction) -> list[str]:
    height = len(prediction.labels)
    count = int((unmatched(prediction.meeting, height) & prediction.decided).sum())
    return [f"{count:,} of {counted(height, 'row')} met no rule and got {rules.fallback}."] if count else []
