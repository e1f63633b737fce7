"""The cells of all rows, read as `schema` reads them.

An engine interprets no text. It returns the distinct texts of a column, `schema` reads them, and a lookup
takes each to the one way of writing its value. A column may have more texts than can be returned, so *plain*
ones, such as 1.25, stay behind: they need no lookup, and a cast reads them as `schema` does.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import zip_longest
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from reducts.engines.adapters import Adapter, Bounds, Frame, TimeUnit
from reducts.schema.reading import Readings, read_cells
from reducts.schema.spelling import Marks, as_text, folded
from reducts.schema.table import Column

_MOST_INLINED = 32  # entries of a lookup; a longer one is joined, which makes every query read its column
_LONG = 10**15  # a float may round an integer from here on

# In the syntax that the three engines' regular expressions share.
_INTEGER = r"0|-?([1-9][0-9]{0,17}|[1-8][0-9]{18})"
_FRACTION = r"-?(0|[1-9][0-9]{0,14})([POINT][0-9]+)?([eE][-+]?[0-9]{1,2})?"
_DAY = r"[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_MOMENT = _DAY + r"([T ]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?Z?)?"
_LETTER = r"0-9A-Za-z\x{C0}-\x{24F}\x{400}-\x{482}\x{4E00}-\x{9FFF}"  # none needs normalising
_WORDS = rf"[{_LETTER}][ -~{_LETTER}]{{4,}}[!-~{_LETTER}]"  # unpadded, and longer than a mark or "false"


def holds_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)


class ColumnReader:
    """How the engine's column `name`, of this Polars type, becomes values that are equal where codes are.

    `texts` are the distinct ones that are known. `is_cut` asks for values in order, and `is_various` says
    that the texts may be too many to list.
    """

    def __init__(
        self, name: str, dtype: pl.DataType, column: Column, texts: pl.Series, is_cut: bool, is_various: bool
    ) -> None:
        self.name, self.dtype, self.column, self.is_various = name, dtype, column, is_various
        self._texts = pl.concat([texts, pl.Series(column.marks or (), dtype=pl.String)])
        has_many_values = is_various and column.kind in ("number", "date") and not self._has_long_integers
        self._is_measured = is_cut or (has_many_values and column.declared != "nominal")

    @cached_property
    def _has_long_integers(self) -> bool:
        known = self.column.known
        return known.dtype.kind in "iu" and len(known) > 0 and max(-int(known[0]), int(known[-1])) >= _LONG

    @cached_property
    def plain(self) -> str | None:
        """The pattern of the texts that need not be listed, if there are such."""
        column = self.column
        if column.kind == "text":
            pattern = _WORDS if self.is_various and not column.any_case else None
        elif column.kind == "date":
            pattern = _MOMENT if self._is_measured and column.notation == "%Y-%m-%d" else None
        elif self._has_long_integers or not self._is_measured:
            pattern = _INTEGER if self._is_measured or self.is_various else None
        else:
            pattern = _FRACTION.replace("POINT", column.notation or ".")
        return pattern and rf"^({pattern})\z"

    @cached_property
    def listed(self) -> pl.Series:
        """The texts that `schema` reads."""
        texts = self._texts
        if self.plain:
            texts = texts.filter(~texts.str.contains(self.plain) | texts.is_in(self.column.marks or ()))
        return texts.unique().sort()

    @cached_property
    def cells(self) -> Readings:
        return read_cells(self.listed.to_list(), self.column)

    @cached_property
    def lookup(self) -> pl.DataFrame:
        """Each `text` that is not the `spelling` of its value. That of a missing cell is empty."""
        column, spellings = self.column, np.full(len(self.listed), "", object)
        values = [as_text(value) for value in self.cells.values.tolist()]
        if column.kind == "text" and (column.lenient or column.any_case):
            values = [folded(text, column.any_case) for text in values]
        spellings[self.cells.readable] = values
        pairs = pl.DataFrame(
            {"text": self.listed, "spelling": pl.Series(spellings.tolist(), dtype=pl.String)}
        )
        return pairs.filter((pl.col("text") != pl.col("spelling")) | (pl.col("text") == ""))

    @property
    def time_unit(self) -> TimeUnit | None:
        """The unit in which the engine counts the values, if they are times in order."""
        if not self._is_measured:
            return None
        if self.column.kind == "date" or self.dtype == pl.Duration:
            return "us"
        return "ns" if self.dtype == pl.Datetime else None  # `schema` reads the finest moments as numbers.

    def steps(self) -> Iterator[nw.Expr]:
        """Expressions that turn the cells into values, to be applied one after another.

        They are not nested, since an engine would compute an inner one once for each mention.
        """
        cells, dtype = nw.col(self.name), self.dtype
        if holds_text(dtype):
            if 0 < len(self.lookup) <= _MOST_INLINED:
                yield cells.replace_strict(dict(self.lookup.rows()), default=cells, return_dtype=nw.String)
            if "" in self.lookup["spelling"]:
                yield nw.when(cells != "").then(cells)
            if not self._is_measured:
                return
            if self.column.kind == "date":
                yield cells.str.replace_all("T", " ", literal=True).str.replace_all("Z", "", literal=True)
                return
            if self.column.notation == ",":
                yield cells.str.replace_all(",", ".", literal=True)
            dtype = pl.Int64() if self._has_long_integers else pl.Float64()
        if dtype.is_float() or (isinstance(dtype, pl.Decimal) and dtype.scale and self._is_measured):
            yield cells.cast(nw.Float64)
            yield nw.when(~cells.is_nan()).then(cells)
            yield nw.when(cells == 0).then(0.0).otherwise(cells)  # -0.0 may hash apart
        elif dtype != self.dtype:
            yield cells.cast(nw.Int64)
        if dtype.is_numeric() and (marks := Marks(self.column.marks).numbers):
            yield nw.when(~cells.cast(nw.Float64).is_in([self.comparable(float(m)) for m in marks])).then(
                cells
            )

    def comparable(self, value: Any) -> Any:
        """One of the column's values, as the engine holds it."""
        if isinstance(value, date):
            return int(np.datetime64(value, "us").astype(np.int64))
        if self.dtype == pl.Duration:
            return round(value * 1e6)
        # A float32 0.7 lies below 0.7, and should still count as on that cut.
        return float(np.float32(value)) if self.dtype == pl.Float32 else value

    def as_array(self, values: pl.Series) -> np.ndarray:
        """The inverse of `comparable`, for a series."""
        if self.column.kind == "date":
            return values.cast(pl.Int64).cast(pl.Datetime("us")).to_numpy()
        if self.dtype == pl.Duration:
            return values.to_numpy() / 1e6
        if values.dtype.is_decimal():
            return values.cast(pl.Float64).to_numpy()
        return (values.cast(pl.Float32) if self.dtype == pl.Float32 else values).to_numpy()

    def bounds(self, cuts: Sequence[Any]) -> Bounds:
        return self.name, [self.comparable(cut) for cut in cuts]


def read(adapter: Adapter, frame: Frame, readers: Sequence[ColumnReader]) -> Frame:
    """The frame with values in place of the cells of these columns."""
    if texts := [reader.name for reader in readers if holds_text(reader.dtype)]:
        frame = frame.with_columns(nw.col(texts).cast(nw.String))
    for reader in readers:
        if len(reader.lookup) > _MOST_INLINED:
            lookup = adapter.upload(frame, reader.lookup)
            frame = frame.join(lookup, left_on=reader.name, right_on="text", how="left")
            frame = frame.with_columns(nw.coalesce("spelling", reader.name).alias(reader.name)).drop(
                "spelling"
            )
    for steps in zip_longest(*([step.alias(one.name) for step in one.steps()] for one in readers)):
        frame = frame.with_columns(step for step in steps if step is not None)
    times = {reader.name: (reader.dtype, reader.time_unit) for reader in readers if reader.time_unit}
    return adapter.as_counts(frame, times) if times else frame
