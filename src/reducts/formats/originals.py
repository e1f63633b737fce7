"""The columns of a source as Polars series, such that a file of them is read as the source was."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reducts.schema.column_type import ColumnType
from reducts.schema.declarations import Declared, positions_among
from reducts.schema.inference import infer, infer_leniently
from reducts.schema.numbers import other_mark
from reducts.schema.source import Labels, Source
from reducts.schema.spelling import Marks, as_text, tidied
from reducts.schema.table import Column
from reducts.support.errors import InputError

_MARK_IN_NUMBER = re.compile(r"(?<![^\W\d])[.,](?=\d)")  # not those of n.a. or Rs.450


def original_columns(
    source: Source,
    options: Any,
    names: Sequence[str],
    typed: bool,
    quotes_marks: bool,
    decisions: Sequence[Column],
) -> list[pl.Series]:
    """The named columns, in the source's order, but with a declared decision last, where a reader looks."""
    wanted = set(names)
    worded = {column.name: column for column in decisions if column.kind == "text"}
    nominal = positions_among(getattr(options, "nominal", None), source.names, source.targets)
    declared = Declared(source, options.missing_values, nominal)
    columns = {}
    for positions, cells in source.blocks:
        for j, position in enumerate(positions):
            if (name := source.names[position]) not in wanted:
                continue
            if source.frame is not None:
                series = source.frame[:, position]
            elif isinstance(cells, Labels):
                series = _series(cells, j, declared[position], typed, has_classes=name in worded)
            else:
                series = pl.Series(cells[:, j], nan_to_null=True)
            if typed and name in worded and worded[name].also_missing:
                series = _without_missing_words(series, worded[name])
            series = series.alias(name)
            if position in source.exact and not quotes_marks:
                _refuse_marks(series, Marks(options.missing_values))
            is_nominal = typed and series.dtype == pl.String and declared[position].declared == "nominal"
            columns[position] = series.cast(pl.Categorical) if is_nominal else series
    return [columns[position] for position in sorted(columns, key=lambda p: (p in source.targets, p))]


def _series(cells: Labels, j: int, given: ColumnType, typed: bool, has_classes: bool) -> pl.Series:
    """With `has_classes` the texts stay, since `None` beside 1 and 2 is then no missing number."""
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
