"""The rows of an engine that a staircase, finished on its sample, still leaves undecided."""

from collections.abc import Sequence

import narwhals as nw
import numpy as np
import polars as pl

from reducts.discretize.supported.staircase import Fetched
from reducts.engines.adapters import Polars
from reducts.engines.queries import Queries
from reducts.engines.sample import EngineSample, like
from reducts.relations import working
from reducts.schema.table import Values
from reducts.support.arrays import Codes


def with_undecided_rows(sample: EngineSample, names: Sequence[str]) -> Fetched | None:
    """The sample's rows, and all rows in the mixed blocks of some columns. None if those are too many."""
    columns = [sample.binned.columns[j] for j in sample.table.locate(names)]
    bins, decision = sample.names(columns), sample.names(sample.targets)
    wanted = list(dict.fromkeys([*bins, *decision, *(sample.readers[name].name for name in names)]))
    queries = Queries(sample.scanner, sample.clean().select(wanted), bins, decision, sample.seed)
    blocks, room = queries.blocks(bins), working.MOST_CELLS // len(wanted)
    if blocks.mixed_rows is None or not 0 < blocks.mixed_rows <= room:
        return None
    frames = sample.clean(here=True), queries.within(blocks, room).frame
    rows = pl.concat(
        [Polars().collect(frame.select(nw.col(wanted))) for frame in frames], how="vertical_relaxed"
    )
    codes, values = [], {}
    for name, binned in zip(names, bins, strict=True):
        reader, is_measured = sample.readers[name], name in sample.binned.bins
        cells = rows[reader.name if is_measured else binned]
        codes.append(_codes(cells))
        if is_measured:
            known = reader.as_array(cells.drop_nulls().unique().sort())
            values[name] = Values(like(reader.column.known, known), cells.has_nulls())
    return Fetched(np.column_stack(codes), values, _codes(rows.select(decision).to_struct()))


def _codes(cells: pl.Series) -> Codes:
    """In the order of the values, with missing cells last."""
    return (cells.rank("dense") - 1).fill_null(cells.drop_nulls().n_unique()).cast(pl.UInt32).to_numpy()
