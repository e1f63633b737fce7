"""Files as one table that an engine scans. It reads only Parquet: `formats` turns any other into that."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from reducts.engines.adapters import Adapter, Polars, stacked
from reducts.formats.columnar import scan_parquet
from reducts.formats.parts import ParquetParts

_IN_A_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}


def scanned(adapter: Adapter, session: Any, parts: ParquetParts) -> Any:
    """The engine's own frame of `parts.columns`, under numbers."""
    stored = {}
    for position, (name, dtype) in enumerate(scan_parquet(parts.paths[0]).collect_schema().items()):
        stored[name] = nw.col(f"c{position}")
        if dtype == pl.Duration and not isinstance(adapter, Polars):  # Others see only the stored integers.
            stored[name] /= _IN_A_SECOND[dtype.time_unit]
    partitions: dict[tuple[Any, ...], list[Path]] = defaultdict(list)
    for path, partition in zip(parts.paths, parts.partitions, strict=True):
        partitions[tuple(partition.items())].append(path)
    frames = []
    for partition, paths in partitions.items():
        cells = stored | {name: nw.lit(text, nw.String) for name, text in partition}
        frame = adapter.numbered(adapter.scan(session, paths))
        frames.append(frame.select(cells[name].alias(f"c{j}") for j, name in enumerate(parts.columns)))
    return stacked(frames).to_native()
