"""The original cells of a source as a Polars frame, such that a file of it is read as the source was."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from reducts.formats.writing import has_types
from reducts.options.reading import Reading
from reducts.schema.column_type import ColumnType
from reducts.schema.declarations import Declared, positions_among
from reducts.schema.inference import infer, infer_leniently
from reducts.schema.numbers import other_mark
from reducts.schema.source import Cells, Factorized, Source
from reducts.schema.spelling import Marks, as_text, tidied
from reducts.schema.table import Column
from reducts.support.errors import InputError
from reducts.support.forks import require_polars

_MARK_IN_NUMBER = re.compile(r"(?<![^\W\d])[.,](?=\d)")  # not those of n.a. or Rs.450


def output_order(source: Source, names: Collection[str], last: Sequence[str] | None = None) -> list[int]:
    """The positions of these columns, with the decision at the end, where a reader looks for it.

    `last` names the columns that go there. By default they are the decision that the source declares.
    """
    wanted = set(names)
    last = [source.names[position] for position in source.targets] if last is None else last
    positions = (position for position, name in enumerate(source.names) if name in wanted)
    return sorted(positions, key=lambda position: source.names[position] in last)


def declarations(source: Source, options: Reading) -> Declared:
    return Declared(
        source, options.missing_values, positions_among(options.nominal, source.names, source.targets)
    )


def original_frame(
    source: Source, positions: Sequence[int], path: Path, options: Reading, decisions: Sequence[Column] = ()
) -> pl.DataFrame:
    """Some columns with all their rows, as a file at `path` must hold them to be read as the source was.

    `decisions` are the columns of the outcome, which takes other words for missing than attributes do.
    """
    require_polars()
    source, typed = source.verbatim(positions), has_types(path)
    worded = {column.name: column for column in decisions if column.kind == "text"}
    declared = declarations(source, options)
    places = {position: (cells, j) for held, cells in source.blocks for j, position in enumerate(held)}
    columns = []
    for position in positions:
        name, given = source.names[position], declared[position]
        if source.frame is not None:
            series = source.frame[:, position]
        else:
            series = _series(*places[position], given, typed, has_classes=name in worded)
        if typed and name in worded and worded[name].also_missing:
            series = _without_missing_words(series, worded[name])
        series = series.alias(name)
        if position in source.exact and path.suffix.lower() != ".arff":  # Only ARFF can quote a mark.
            _refuse_marks(series, Marks(options.missing_values))
        is_nominal = typed and series.dtype == pl.String and given.declared == "nominal"
        columns.append(series.cast(pl.Categorical) if is_nominal else series)
    return pl.DataFrame(columns)


def _series(cells: Cells, j: int, given: ColumnType, typed: bool, has_classes: bool) -> pl.Series:
    """One column: as numbers, truths or dates if the format is `typed` and nothing is lost, else as text.

    With `has_classes` the texts stay, since `None` beside 1 and 2 is then a class, not a missing number.
    """
    if not isinstance(cells, Factorized):
        return pl.Series(cells[:, j], nan_to_null=True)
    used, ids = np.unique(cells.ids[:, j], return_inverse=True)
    distinct = [cells.distinct[i] for i in used]
    texts = [as_text(cell) for cell in distinct]
    # Once it has left its file, 1,250 no longer shows that its comma is a decimal one.
    needs_point = given.notation == "," and given.declared != "nominal"
    if (typed or needs_point) and not has_classes:
        is_text = given.declared == "nominal" and any(isinstance(cell, str) for cell in distinct)
        meaning = infer(distinct, given, keep_text=is_text)
        found = meaning.type
        is_plain = found.kind != "text" and not found.unit and meaning.known.dtype != object
        if is_plain and (found.kind == "number" or (typed and not found.notation)):
            return pl.Series(meaning.known).extend_constant(None, 1).gather(meaning.lookup[ids])
        is_misread = needs_point and found.kind == "text" and _would_turn_to_thousands(texts, given)
        if is_misread or (found.kind == "number" and found.notation == ","):
            texts = [_MARK_IN_NUMBER.sub(lambda mark: other_mark(mark[0]), text) for text in texts]
    absent = Marks(given.marks).anywhere if typed else {""}
    return pl.Series([None if text.strip() in absent else text for text in texts], dtype=pl.String).gather(
        ids
    )


def _would_turn_to_thousands(texts: list[str], given: ColumnType) -> bool:
    """Whether these are quantities such as 1,250 kg, whose decimal comma only their file shows."""
    elsewhere = infer_leniently(tidied(texts), replace(given, notation=None), demanded=False)
    return elsewhere is not None and elsewhere.type.kind == "number" and elsewhere.doubt is not None


def _without_missing_words(cells: pl.Series, decision: Column) -> pl.Series:
    """A format that has types would declare `NA` a class, so it gets its own empty value."""
    is_missing = cells.cast(pl.String).str.strip_chars().is_in(decision.also_missing)
    return pl.select(pl.when(~is_missing).then(cells)).to_series()


def _refuse_marks(cells: pl.Series, marks: Marks) -> None:
    if cells.dtype == pl.String and len(found := cells.filter(cells.is_in(list(marks.anywhere)))):
        raise InputError(f"{found[0]!r} is a value of {cells.name!r}, and would read as missing; write .arff")
