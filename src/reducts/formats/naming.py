"""Names and cells of a text file or a sheet, put together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reducts.formats.layout import Layout
from reducts.schema.source import Block, Labels, Source, distinct_names
from reducts.schema.spelling import as_text
from reducts.schema.table import DefaultNames


def named_source(layout: Layout, blocks: list[Block]) -> Source:
    """Put the names to the cells, and drop the columns that have neither."""
    header = layout.header or [""] * layout.width
    # Without a header, an empty column between others still has its place.
    nameless = {p for p, name in enumerate(header) if not name} if layout.header else {0, layout.width - 1}
    empty = {
        position
        for positions, cells in blocks
        for j, position in enumerate(positions)
        if position in nameless and _is_empty(cells, j)
    }
    if empty:
        moved = np.cumsum([position not in empty for position in range(layout.width)]) - 1
        blocks = [
            (moved[np.asarray(positions)[kept]].tolist(), _columns_of(cells, kept))
            for positions, cells in blocks
            if (kept := [j for j, position in enumerate(positions) if position not in empty])
        ]
        header = [name for position, name in enumerate(header) if position not in empty]
    if layout.header is None:
        return Source(
            DefaultNames(len(header)), blocks, notes=layout.notes, decimal=layout.decimal, named=False
        )
    declared = {} if header[0] else {0: "index"}
    source = Source(distinct_names(header), blocks, declared, notes=layout.notes, decimal=layout.decimal)
    repeated = _repeats_of(header, source)
    if not repeated.any() or repeated.all():
        return source
    source = source.only(np.flatnonzero(~repeated))
    return replace(source, notes=(*source.notes, "Skipped the rows that repeat the header."))


def _repeats_of(header: Sequence[str], source: Source) -> np.ndarray:
    """The rows that hold the names again, as in files that were joined."""
    none = np.zeros(source.height, bool)
    if len(header) < 2 or all(map(str.isdecimal, header)):
        return none
    alike, rarest = ~none, source.height
    for positions, cells in source.blocks:
        for j, position in enumerate(positions):
            if not (isinstance(cells, Labels) and alike.any() and header[position] in cells.distinct):
                return none
            named = cells.ids[:, j] == cells.distinct.index(header[position])
            alike, rarest = alike & named, min(rarest, named.sum())
    # Where every name is also a value in other rows, such a row is data.
    return alike if alike.sum() == rarest else none


def _is_empty(cells: np.ndarray | Labels, j: int) -> bool:
    if isinstance(cells, Labels):
        blank = not as_text(cells.distinct[cells.ids[0, j]]).strip()
        return blank and not any(as_text(cells.distinct[i]).strip() for i in np.unique(cells.ids[:, j]))
    return bool(np.isnan(cells[:, j]).all())


def _columns_of(cells: np.ndarray | Labels, kept: list[int]) -> np.ndarray | Labels:
    return replace(cells, ids=cells.ids[:, kept]) if isinstance(cells, Labels) else cells[:, kept]
