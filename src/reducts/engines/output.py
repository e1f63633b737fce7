"""Writing some columns of files that do not fit in memory. Polars streams them, whichever engine searched."""

import io
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from reducts.engines.adapters import Polars
from reducts.engines.opening import Lazy
from reducts.engines.originals import as_originals
from reducts.formats.columnar import scan_parquet
from reducts.formats.writing import replacing
from reducts.support.errors import InputError
from reducts.support.threads import in_background


class _Draft(io.FileIO):
    """Closing it stops Polars, which would go on writing to the descriptor of a plain file."""


def check_writable(X: Lazy, path: Path | None) -> None:
    if path and not (X.parts and path.suffix.lower() in (".parquet", ".csv")):
        raise InputError("output from an engine is a .parquet or .csv file, made from files on this machine")


def write_lazily(X: Lazy, attributes: Sequence[str], target: str, path: Path) -> None:
    """Write these columns and the decision, with all rows in their order."""
    assert X.parts
    with Polars().reporting(), replacing(path) as draft, _Draft(draft, "w") as file:
        rows = pl.concat(
            scan_parquet(part).with_columns(**{key: pl.lit(text, pl.String) for key, text in keys.items()})
            for part, keys in zip(X.parts.paths, X.parts.partitions, strict=True)
        )
        stored = {name: pl.nth(position) for position, name in enumerate(rows.collect_schema())}
        rows = rows.select(stored[name] for name in X.parts.columns)
        heading = X.parts.source(rows.head(1).collect())
        named = [target] if target in heading.names else target.split(", ")
        targets = [name for name in named if name in heading.names]
        kept, typed = {*attributes, *targets}, path.suffix.lower() == ".parquet"
        # A partition's column must not come after the decision, or it would read back as that.
        order = sorted(range(len(heading.names)), key=lambda j: j in heading.targets)
        wanted = [j for j in order if heading.names[j] in kept]
        columns = [pl.nth(j) for j in wanted]
        if (options := X.parts.text_options) and (typed or heading.decimal == ","):
            columns = as_originals(rows, heading, wanted, targets, options, typed)
        rows = rows.select(cells.alias(heading.names[j]) for j, cells in zip(wanted, columns, strict=True))
        # On another thread, so that a signal reaches this one at once.
        if typed:
            in_background(rows.sink_parquet, file)
        else:
            rows = rows.with_columns(pl.col(pl.Duration).dt.total_microseconds() / 1e6)
            in_background(rows.sink_csv, file)
