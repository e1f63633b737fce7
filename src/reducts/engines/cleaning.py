"""The reading that `tables` gave a sample, as expressions that an engine applies to every row."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import reduce
from itertools import zip_longest
from operator import add
from typing import Any
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import polars as pl

from reducts.engines.adapters import Frame
from reducts.schema.spelling import TRUTH_WORDS, Marks
from reducts.schema.table import Codes, Column, DecisionTable
from reducts.support.errors import InputError

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"

# For each clean column, the steps that make it. The first reads an input, and each other the one before:
# an engine would compute a nested expression once for each mention.
Recipes = dict[str, list[nw.Expr]]


class Cleaner:
    """`table` was read from `sample`, whose columns are named by position."""

    def __init__(self, table: DecisionTable, sample: pl.DataFrame, as_is: bool) -> None:
        self._marks, self._as_is, self._types = Marks(table.missing_values), as_is, sample.schema
        self._inputs = dict(zip(table.header, sample.columns, strict=True))
        self._sample = sample[table.row_numbers] if table.unlabelled else sample
        parts: Any = table.parts or [(table.decisions, table.target)] * table.has_target
        self.decision = dict(self._recipe(column, codes) for codes, column in parts)

    def attributes(self, table: DecisionTable) -> Recipes:
        return dict(self._recipe(column, table.codes[:, j]) for j, column in enumerate(table.columns))

    def apply(self, frame: Frame, attributes: Recipes) -> Frame:
        """The clean cells of the rows that have a decision."""
        frame = _follow(attributes | self.decision, frame)
        return frame.drop_nulls(list(self.decision)) if self.decision else frame

    def _recipe(self, column: Column, codes: Codes) -> tuple[str, list[nw.Expr]]:
        source = self._inputs[column.name]
        name, dtype = source if column.cuts is None else f"{source}_bin", self._types[source]
        cells, steps = nw.col(name), [nw.col(source)]
        if dtype not in (pl.String, pl.Categorical, pl.Enum):
            return name, [*steps, *self._from_values(cells, column, dtype)]
        steps += self._tidied(cells, column)
        seen = self._sample.select(source, code=codes).unique()
        if column.cuts is None:
            return name, [*steps, *_respelt(cells, _tried(name, steps, seen), seen["code"], column.missing)]
        steps += self._binned_text(cells, column)
        try:
            is_faithful = (
                _tried(name, steps, seen).eq_missing(seen["code"].replace(column.missing, None)).all()
            )
        except (pl.exceptions.PolarsError, nw.exceptions.NarwhalsError):
            is_faithful = False
        if not is_faithful:
            raise InputError(
                f"an engine cannot read the {column.kind}s of column {column.name!r} as they are written; "
                "give the column a type, or leave it out with ignore"
            )
        return name, steps

    def _from_values(self, cells: nw.Expr, column: Column, dtype: Any) -> Iterator[nw.Expr]:
        cuts: Sequence[Any] = column.cuts or ()
        precision = np.float32 if dtype == pl.Float32 else np.float64
        if dtype.is_float() or (dtype.is_decimal() and dtype.scale):
            yield cells.cast(nw.Float64)
            yield nw.when(~cells.is_nan()).then(cells)
            yield nw.when(cells == 0).then(0.0).otherwise(cells)  # -0.0 may hash apart
            cuts = np.array(cuts, precision).tolist()
        elif dtype == pl.Duration:
            cuts = [timedelta(seconds=cut) for cut in cuts]
        elif dtype == pl.Datetime:
            cuts = [_moment(cut, dtype.time_zone) for cut in cuts]
        if dtype.is_numeric():
            yield from self._unmarked(cells, precision)
        if column.cuts is not None:
            yield _bin(cells, cuts)

    def _unmarked(self, numbers: nw.Expr, precision: Any = np.float64) -> Iterator[nw.Expr]:
        if marks := np.array(self._marks.numbers, precision).tolist():
            yield nw.when(~numbers.cast(nw.Float64).is_in(marks)).then(numbers)

    def _tidied(self, text: nw.Expr, column: Column) -> Iterator[nw.Expr]:
        lower = text.str.to_lowercase()
        yield text.cast(nw.String)
        # Stripping every cell is slow. Other padding is learnt as a spelling.
        is_padded = text.str.starts_with(" ") | text.str.ends_with(" ")
        yield nw.when(is_padded).then(text.str.strip_chars()).otherwise(text)
        yield nw.when(~text.is_in(sorted(self._marks.anywhere))).then(text)
        if column.kind != "text":
            # DuckDB makes a join of a long `is_in`, and then reads the column for every query.
            marks = "|".join(map(re.escape, sorted(self._marks.among_numbers)))
            yield nw.when(~text.str.contains(f"(?i)^(?:{marks})$")).then(text)
        elif column.any_case:
            yield lower
        elif not self._as_is and any(str(value).lower() in TRUTH_WORDS for value in column.known[:100]):
            yield nw.when(lower.is_in(sorted(TRUTH_WORDS))).then(lower).otherwise(text)

    def _binned_text(self, cells: nw.Expr, column: Column) -> Iterator[nw.Expr]:
        cuts: Sequence[Any] = column.cuts or ()
        if column.kind == "number":
            yield cells.str.replace_all(f"[{'.' if column.notation == ',' else ','} '$€£¥%]", "")
            yield cells.str.replace_all(",", ".", literal=True)
            yield nw.when(cells.str.contains(_NUMBER)).then(cells).cast(nw.Float64)
            yield from self._unmarked(cells)
        elif column.notation == "%Y-%m-%d":  # These sort as text, with or without a time of day.
            yield cells.str.replace_all("T", " ", literal=True)
            cuts = [str(cut).rstrip("0:. ") for cut in cuts]
        else:
            yield cells.str.to_datetime(column.notation)
            cuts = [_moment(cut) for cut in cuts]
        yield _bin(cells, cuts)


def _follow(recipes: Recipes, frame: Frame) -> Frame:
    first, *others = zip_longest(*([step.alias(name) for step in steps] for name, steps in recipes.items()))
    frame = frame.select(first)
    for steps in others:
        frame = frame.with_columns(step for step in steps if step is not None)
    return frame


def _tried(name: str, steps: list[nw.Expr], rows: pl.DataFrame) -> pl.Series:
    return _follow({name: steps}, nw.from_native(rows.lazy())).collect().to_native().to_series()


def _moment(cut: date, zone: str | None = None) -> datetime:
    moment = cut if isinstance(cut, datetime) else datetime.combine(cut, time())
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) if zone else moment


def _bin(cells: nw.Expr, cuts: Sequence[Any]) -> nw.Expr:
    reached = ((cells >= nw.lit(cut)).cast(nw.Int16) for cut in cuts)
    return reduce(add, reached, nw.when(~cells.is_null()).then(nw.lit(0, nw.Int16))).cast(nw.Int16)


def _respelt(text: nw.Expr, seen: pl.Series, codes: pl.Series, missing: int | None) -> Iterator[nw.Expr]:
    """One spelling for the texts that were read as one value, such as 1 and 1.0."""
    spellings = pl.DataFrame({"text": seen, "code": codes}).drop_nulls().unique().sort("text")
    usual = pl.when(pl.col("code").ne_missing(missing)).then(pl.col("text").first().over("code"))
    unusual = spellings.with_columns(usual=usual).filter(pl.col("text").ne_missing(pl.col("usual")))
    if marked := unusual.filter(pl.col("usual").is_null())["text"].to_list():
        yield nw.when(~text.is_in(marked)).then(text)
    if merged := dict(unusual.drop_nulls().select("text", "usual").iter_rows()):
        yield text.replace_strict(merged, default=text, return_dtype=nw.String)
