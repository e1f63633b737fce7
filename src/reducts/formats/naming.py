"""Names and cells put together, either way round."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from reducts.formats.layout import Layout
from reducts.schema.source import Block, Cells, Labels, Source, check_size, distinct_names, without
from reducts.schema.spelling import as_text
from reducts.schema.table import DefaultNames
from reducts.support.errors import InputError


def with_names(body: Source, layout: Layout, transposing: bool = False) -> Source:
    """Put the names to the cells of a text file or a sheet, and drop the columns that have neither."""
    doubtful = set(nameless(layout))
    empty = {
        position
        for positions, cells in body.blocks
        for j, position in enumerate(positions if doubtful else ())
        if position in doubtful and _is_empty(cells, j)
    }
    kept = [position for position in range(layout.width) if position not in empty]
    source = headed(layout, kept)
    if transposing and layout.header:
        source.names = [layout.header[position] for position in kept]  # They become cells, which may repeat.
    source.blocks, source.reread, source.notes = body.blocks, body.reread, (*layout.notes, *body.notes)
    if empty:
        source.blocks = _renumbered(without(body.blocks, empty), kept)
        if reread := body.reread:
            source.reread = lambda positions: _renumbered(reread([kept[p] for p in positions]), kept)
    return source


def nameless(layout: Layout) -> list[int]:
    """The columns that are none if they are empty. Without a header, one between others has its place."""
    if layout.header is None:
        return [0, layout.width - 1]
    return [position for position, name in enumerate(layout.header) if not name]


def headed(layout: Layout, kept: Sequence[int]) -> Source:
    """What a layout says of some of its columns, as a source without cells."""
    if layout.header is None:
        return Source(DefaultNames(len(kept)), [], notes=layout.notes, decimal=layout.decimal, named=False)
    names = [layout.header[position] for position in kept]
    declared = {} if names[0] else {0: "index"}
    return Source(distinct_names(names), [], declared, notes=layout.notes, decimal=layout.decimal)


def _renumbered(blocks: list[Block], kept: list[int]) -> list[Block]:
    return [(np.searchsorted(kept, positions).tolist(), cells) for positions, cells in blocks]


def _is_empty(cells: Cells, j: int) -> bool:
    if isinstance(cells, Labels):
        blank = not as_text(cells.distinct[cells.ids[0, j]]).strip()
        return blank and not any(as_text(cells.distinct[i]).strip() for i in np.unique(cells.ids[:, j]))
    return bool(np.isnan(cells[:, j]).all())


def transposed(source: Source) -> Source:
    """Rows for columns. The first column gives the names, and the names become the first column."""
    check_size(len(source.names), source.height + 1)
    if len(source.names) < 2:
        raise InputError("a table to be transposed needs a column of names and one of cells")
    names = list(source.names) if source.named else []
    blocks = [(positions, _as_labels(cells)) for positions, cells in source.blocks]
    shared = Labels.of(chain(names, *(cells.distinct for _, cells in blocks)))
    ids = np.empty((len(source.names), source.height), np.min_scalar_type(len(shared.distinct)))
    offset = len(names)
    for positions, cells in blocks:
        ids[np.asarray(positions)] = shared.ids[offset:, 0][cells.ids.T]
        offset += len(cells.distinct)
    if not source.named:
        cells = Labels(ids, shared.distinct)
        return Source(DefaultNames(source.height), [(range(source.height), cells)], named=False)
    is_blank = np.array([not as_text(cell).strip() for cell in shared.distinct])
    ids = ids[:, ~is_blank[ids].all(axis=0)]  # With neither a name nor cells, a row makes no column.
    header = [names[0] or "name", *(as_text(shared.distinct[i]) for i in ids[0])]
    cells = Labels(np.hstack([shared.ids[1 : len(names)].astype(ids.dtype), ids[1:]]), shared.distinct)
    return Source(distinct_names(header), [(range(len(header)), cells)])


def _as_labels(cells: Cells) -> Labels:
    if isinstance(cells, Labels):
        return cells
    distinct, ids = np.unique(cells, return_inverse=True)
    return Labels(ids.reshape(cells.shape), list(distinct) if cells.dtype.kind == "M" else distinct.tolist())
