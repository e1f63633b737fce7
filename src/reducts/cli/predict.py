"""`reducts predict`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reducts.cli.command import Json
from reducts.formats.options import FileOptions
from reducts.report.terminal import note, print_json, say
from reducts.support.options import keywords
from reducts.support.words import counted

if TYPE_CHECKING:
    import polars as pl

    from reducts.rules.rule_set import Prediction, RuleSet

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that rules --save wrote.")]
New = Annotated[
    str, typer.Argument(metavar="NEW", help="The rows to decide: a file, or - for standard input.")
]
Output = Annotated[
    Path | None, typer.Option(help="Write the rows with their predictions: .csv, .parquet, .xlsx or .arff.")
]


def predict(
    model: Model, source: New, output: Output = None, json: Json = False, *, reading: FileOptions
) -> None:
    """Apply saved rules to new rows, matching columns by name."""
    import polars as pl

    from reducts.formats.writing import check_output, original_frame, write_frame
    from reducts.rules.model_file import load_rules
    from reducts.schema.source import distinct_names

    if output:
        check_output(output, [source, model])
    rules = load_rules(model)
    # A few rows of text may not show that their first line is a header.
    if reading.header is None and not all(re.fullmatch(r"x\d+", name) for name in rules.columns):
        reading = replace(reading, header=True)
    prediction = rules.apply(source, **keywords(reading))
    frame = _as_frame(rules, prediction)
    if output:
        given = original_frame(source, reading, typed=output.suffix.lower() not in (".csv", ".tsv"))
        frame.columns = distinct_names([*given.columns, *frame.columns])[given.width :]
        write_frame(pl.concat([given, frame], how="horizontal"), output)
    if json:
        columns = dict(zip(("predictions", "probabilities", "rules"), map(list, frame), strict=True))
        print_json({"target": rules.target, **columns})
    elif not output:
        say(frame.write_csv().removesuffix("\n"))
    if unmatched := int((prediction.rules < 0).sum()):
        note(f"{unmatched:,} of {counted(frame.height, 'row')} met no rule and got {rules.fallback}.")


def _as_frame(rules: "RuleSet", prediction: "Prediction") -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(
        {
            "prediction": pl.Series(rules.classes, strict=False).gather(prediction.labels),
            "probability": prediction.probabilities.max(axis=1).round(4),
            "rule": pl.Series([None, *range(1, len(rules) + 1)], dtype=pl.Int64).gather(prediction.rules + 1),
        }
    )
