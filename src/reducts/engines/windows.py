"""The rows around each cut, on which `discretize` places what it chose on the sample."""

from collections.abc import Sequence

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from reducts.discretize.placing import Nearby, Window
from reducts.engines.adapters import Polars
from reducts.engines.sample import Sample
from reducts.relations.working import MOST_CELLS


def rows_within(sample: Sample, windows: Sequence[Window]) -> list[Nearby | None]:
    """One pass fetches the smallest windows, as many as fit. The others get None."""
    table, readers = sample.table, sample.readers
    seen = Polars().collect(sample.clean(here=True))
    decision = sample.names(sample.targets)
    columns = {readers[name].name for w in windows for name in (w.column, w.partner) if name is not None}
    columns |= set(decision)
    tests = [_test(sample, window) for window in windows]
    sizes = np.array([nw.from_native(seen).select(test.sum()).item() for test in tests]) / sample.share
    room, order = MOST_CELLS // len(columns), sizes.argsort(kind="stable")
    taken = order[sizes[order].cumsum() <= room / 2].tolist()  # The sizes are estimates.
    found: list[Nearby | None] = [None] * len(windows)
    if not taken:
        return found
    inside = nw.any_horizontal((tests[i] for i in taken), ignore_nulls=True)
    rows = sample.scanner.run(sample.clean().select(sorted(columns)).filter(inside).head(room))
    for i in taken if len(rows) < room else ():
        window, near = windows[i], nw.from_native(rows).filter(tests[i]).to_native()
        partners = None
        if window.partner in sample.binned.bins:
            partners = readers[window.partner].as_array(near[readers[window.partner].name])
        elif window.partner is not None:
            (j,), name = table.locate(window.partner), readers[window.partner].name
            partners = codes_of(near, seen.select(name), table.codes[:, j], len(table.columns[j].values))
        reader = readers[window.column]
        values = _like(reader.column.known, reader.as_array(near[reader.name]))
        decisions = codes_of(near, seen.select(decision), table.decisions, len(table.target.values))
        found[i] = Nearby(values, partners, decisions)
    return found


def _test(sample: Sample, window: Window) -> nw.Expr:
    reader = sample.readers[window.column]
    return nw.col(reader.name).is_between(reader.comparable(window.low), reader.comparable(window.high))


def _like(known: NDArray[np.generic], values: NDArray[np.generic]) -> NDArray[np.generic]:
    """Whole numbers as integers and midnights as days, if the sample's are such."""
    with np.errstate(invalid="ignore"):
        alike = values.astype(known.dtype)
    return alike if (alike == values).all() else values


def codes_of(
    rows: pl.DataFrame, seen: pl.DataFrame, codes: NDArray[np.integer], unseen: int
) -> NDArray[np.int64]:
    """The codes of some rows, given those of the rows `seen`, which has just the columns that count."""
    known = seen.with_columns(code=pl.Series(codes, dtype=pl.Int64)).unique(seen.columns)
    found = rows.select(seen.columns).cast(seen.schema)
    found = found.join(known, on=seen.columns, how="left", nulls_equal=True, maintain_order="left")
    return found["code"].fill_null(unseen).to_numpy()
