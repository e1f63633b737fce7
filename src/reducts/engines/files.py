"""Files as one table that an engine scans. It reads only Parquet: `formats` turns any other into that."""

import os
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from reducts.engines.adapters import Adapter, Polars
from reducts.formats.columnar import scan_parquet
from reducts.formats.parts import ParquetParts

_IN_A_SECOND = frozendict(ms=1e3, us=1e6, ns=1e9)


def scanned(adapter: Adapter, session: Any, parts: ParquetParts) -> Any:
    """The engine's own frame of `parts.columns`, under numbers."""
    paths = [Path(os.path.normpath(path.absolute())).as_posix() for path in parts.paths]
    frame, cells = adapter.numbered(adapter.scan(session, paths)), {}
    for position, (name, dtype) in enumerate(scan_parquet(paths[0]).collect_schema().items()):
        cells[name] = nw.col(f"c{position}")
        if dtype == pl.Duration and not isinstance(adapter, Polars):  # Others see only the stored integers.
            cells[name] /= _IN_A_SECOND[dtype.time_unit]
    if keys := {name: f"key{j}" for j, name in enumerate(parts.partitions[0])}:
        values = {key: [found[name] or "" for found in parts.partitions] for name, key in keys.items()}
        partitions = adapter.upload(frame, pl.DataFrame({"path": paths} | values))
        frame = frame.join(partitions, left_on=f"c{len(cells)}", right_on="path", how="left")
        cells |= {name: nw.col(key) for name, key in keys.items()}
    return frame.select(cells[name].alias(f"c{j}") for j, name in enumerate(parts.columns)).to_native()
