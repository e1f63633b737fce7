"""Writing some columns of a table with their original cells, from memory or from an engine's files.

`formats.originals` says how a cell is written. Files that do not fit in memory are streamed by Polars,
whichever engine searched: only their distinct texts are converted, and a lookup applies the result. Plain
numbers may be too many to list, so some stand for all, and a cast converts the rest.
"""

import io
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from reducts.engines.opening import EngineTable
from reducts.formats.binary.typed import scan_parquet
from reducts.formats.originals import declarations, original_frame, output_order
from reducts.formats.text.large import blocks_of
from reducts.formats.writing import check_output, has_types, replacing, write_frame
from reducts.options.reading import Reading
from reducts.schema.numbers import looks_numeric
from reducts.schema.source import Factorized, Source
from reducts.schema.spelling import Marks
from reducts.support.errors import InputError
from reducts.support.threads import in_background
from reducts.tables.literal import read_outcome
lazy from reducts.engines.adapters import Polars
lazy from reducts.formats.parts import ParquetParts

_EXAMPLES = 1000  # texts that stand for the others of their form
_WHOLE = r"(0|-?[1-9][0-9]{0,14})"


def check_writable(X: EngineTable, path: Path | None) -> None:
    """Refuse an output that an engine's table cannot be streamed to, before the work starts."""
    if path and not (X.parts and path.suffix.lower() in (".parquet", ".csv")):
        raise InputError("output from an engine is a .parquet or .csv file, made from files on this machine")


def write_columns(
    X: Source | EngineTable,
    attributes: Sequence[str],
    targets: Sequence[str],
    path: str | os.PathLike[str],
    options: Reading,
    names_rows: bool = False,
) -> None:
    """Write the attributes and then the targets, with all rows, in the format that `path` names.

    `options` are those with which X was read. A target that is no column of X is left out, and one that
    `names_rows` keeps its place.
    """
    path = Path(path)
    if isinstance(X, Source):
        check_output(path, [X.path])
        positions = output_order(X, [*attributes, *targets], None if names_rows else targets)
        write_frame(_originals(X, positions, targets, path, options), path, copied=len(positions))
    else:
        check_output(path)
        check_writable(X, path)
        assert X.parts
        _stream(X.parts, attributes, targets, path, names_rows)


def _originals(
    source: Source, positions: Sequence[int], targets: Sequence[str], path: Path, options: Reading
) -> pl.DataFrame:
    """The columns to write. Targets are read once more, to learn which of their words mean no outcome."""
    source, decisions = source.verbatim(positions), []
    declared = declarations(source, options)
    for position in (position for position in positions if source.names[position] in targets):
        # A source that is kept for writing has no blocks beside its frame.
        cells = (
            source if source.frame is None else replace(source, blocks=blocks_of(source.frame, [position]))
        )
        (_, column), _ = read_outcome(cells, position, declared, keep_text=False)
        decisions.append(column)
    return original_frame(source, positions, path, options, decisions)


class _Draft(io.FileIO):
    """Closing it stops Polars, which would go on writing to the descriptor of a plain file."""


def _stream(
    parts: ParquetParts, attributes: Sequence[str], targets: Sequence[str], path: Path, names_rows: bool
) -> None:
    with Polars().reporting(), replacing(path) as draft, _Draft(draft, "w") as file:
        rows = pl.concat(
            scan_parquet(part).with_columns(**{key: pl.lit(text, pl.String) for key, text in keys.items()})
            for part, keys in zip(parts.paths, parts.partitions, strict=True)
        )
        stored = {name: pl.nth(position) for position, name in enumerate(rows.collect_schema())}
        rows = rows.select(stored[name] for name in parts.columns)
        heading = parts.source(rows.head(1).collect())
        # A decision of several columns goes by their names joined.
        targets = [
            name
            for target in targets
            for name in ([target] if target in heading.names else target.split(", "))
        ]
        order = output_order(heading, [*attributes, *targets], None if names_rows else targets)
        columns = {j: pl.nth(j) for j in order}
        if (options := parts.text_options) and (has_types(path) or heading.decimal == ","):
            first = rows.head(_EXAMPLES).collect().fill_null("")
            for j, cells in columns.items():
                texts = first[:, j].unique(maintain_order=True).to_list()
                if heading.names[j] in targets or not _are_words(texts):
                    texts = _telling_texts(rows.select(text=cells.fill_null("")), heading.decimal or ".")
                else:  # Among words, only the marks of a missing cell change.
                    texts = list({*texts, *Marks(options.missing_values).anywhere})
                alone = replace(heading, blocks=[([j], Factorized.of(texts))], reread=None)
                written = _originals(alone, [j], targets, path, options).to_series()
                columns[j] = _converted(cells.fill_null(""), texts, written)
        rows = rows.select(cells.alias(heading.names[j]) for j, cells in columns.items())
        # On another thread, so that a signal reaches this one at once.
        if has_types(path):
            in_background(rows.sink_parquet, file)
        else:
            rows = rows.with_columns(pl.col(pl.Duration).dt.total_microseconds() / 1e6)
            in_background(rows.sink_csv, file)


def _are_words(texts: list[str]) -> bool:
    present = [text for text in map(str.strip, texts) if not Marks().covers(text)]
    return bool(present) and not any(map(looks_numeric, present))


def _telling_texts(column: pl.LazyFrame, mark: str) -> list[str]:
    """All texts that are no plain numbers, and examples of those that are."""
    is_whole = pl.col("text").str.contains(rf"^{_WHOLE}\z")
    is_fraction = pl.col("text").str.contains(rf"^(-0|{_WHOLE})[{mark}][0-9]+\z")
    is_round = pl.col("text").str.contains(rf"[{mark}]0+\z")
    parts = [column.filter(~is_whole & ~is_fraction).unique()]
    forms = is_whole, is_fraction & is_round, is_fraction & ~is_round
    parts += [column.filter(form).head(_EXAMPLES).unique() for form in forms]
    return [text for part in parts for text in part.collect(engine="streaming")["text"]]


def _converted(cells: pl.Expr, texts: list[str], written: pl.Series) -> pl.Expr:
    """The cells with `written` in place of the `texts`, and any others changed likewise."""
    dtype, others = written.dtype, cells
    if dtype.is_numeric():
        others = (
            cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).cast(dtype, strict=False)
        )
    else:
        written = written.cast(pl.String)
        if any(new and "," in old and "," not in new for old, new in zip(texts, written, strict=True)):
            others = cells.str.replace(",", ".", literal=True)
    return cells.replace_strict(texts, written, default=others, return_dtype=written.dtype).cast(dtype)
