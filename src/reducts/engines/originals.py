"""Columns of text too long for memory, as `formats.originals` would write them.

That module converts the distinct texts, and a lookup applies the result. Plain numbers may be too many to
list, so some stand for all, and a cast converts the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

import polars as pl

from reducts.formats.options import FileOptions
from reducts.formats.originals import original_columns
from reducts.schema.numbers import looks_numeric
from reducts.schema.source import Block, Labels, Source
from reducts.schema.spelling import Marks
from reducts.schema.table import Column
from reducts.tables.loading import load_literal

_EXAMPLES = 1000  # texts that stand for the others of their form
_WHOLE = r"(0|-?[1-9][0-9]{0,14})"


def as_originals(
    rows: pl.LazyFrame,
    heading: Source,
    wanted: Sequence[int],
    targets: Sequence[str],
    options: FileOptions,
    typed: bool,
) -> list[pl.Expr]:
    """The columns at the `wanted` positions of `rows`, which `heading` names."""
    first = rows.head(_EXAMPLES).collect().fill_null("")
    texts = {j: first[:1, j].to_list() for j in range(first.width)}
    for j in wanted:
        texts[j] = first[:, j].unique(maintain_order=True).to_list()
        present = [text for text in map(str.strip, texts[j]) if not Marks().covers(text)]
        if heading.names[j] in targets or not present or any(map(looks_numeric, present)):
            texts[j] = _telling_texts(rows.select(text=pl.nth(j).fill_null("")), heading.decimal or ".")
        else:  # Words, of which only the marks change.
            texts[j] = list({*texts[j], *Marks(options.missing_values).anywhere})
    decisions = _decisions(heading, texts, targets, options)
    converted = []
    for j in wanted:
        alone = replace(heading, blocks=[([j], Labels.of(texts[j]))])
        (written,) = original_columns(alone, options, [heading.names[j]], typed, True, decisions)
        converted.append(_converted(pl.nth(j).fill_null(""), texts[j], written))
    return converted


def _telling_texts(column: pl.LazyFrame, mark: str) -> list[str]:
    """All texts that are no plain numbers, and examples of those that are."""
    is_whole = pl.col("text").str.contains(rf"^{_WHOLE}\z")
    is_fraction = pl.col("text").str.contains(rf"^(-0|{_WHOLE})[{mark}][0-9]+\z")
    is_round = pl.col("text").str.contains(rf"[{mark}]0+\z")
    parts = [column.filter(~is_whole & ~is_fraction).unique()]
    forms = is_whole, is_fraction & is_round, is_fraction & ~is_round
    parts += [column.filter(form).head(_EXAMPLES).unique() for form in forms]
    return [text for part in parts for text in part.collect(engine="streaming")["text"]]


def _decisions(
    heading: Source, texts: dict[int, list[str]], targets: Sequence[str], options: FileOptions
) -> list[Column]:
    """The decision's columns, which take other words for missing than attributes do."""
    if not targets:
        return []
    height = max(len(texts[heading.names.index(name)]) for name in targets)
    blocks: list[Block] = [([j], Labels.of(islice(cycle(some), height))) for j, some in texts.items()]
    table = load_literal(replace(heading, blocks=blocks, reread=None), list(targets), options)
    return [column for _, column in table.outcomes]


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
