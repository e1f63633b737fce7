"""Reading and encoding, against Polars' reading alone.

    python benchmarks/reading.py [files] [shortcuts] [growth] [memory]

The files are written to a temporary folder, one at a time, and take up to 200 MB.
"""

import gzip
import tempfile
import timeit
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import polars as pl
from common import heading, line, run_sections, source, timed

from reducts import read_table
from reducts.options.reading import Reading
from reducts.tables.loading import load

ROWS = 200_000
COLOURS = pl.Series(["red", "green", "blue", "yellow", "black"])
KINDS = {
    "digits": lambda random, rows: pl.Series(random.integers(0, 5, rows)),
    "integers": lambda random, rows: pl.Series(random.integers(0, 50_000, rows)),
    "text": lambda random, rows: COLOURS.gather(random.integers(0, 5, rows)),
    "decimals": lambda random, rows: pl.Series(random.normal(50, 10, rows).round(2)),
    "floats": lambda random, rows: pl.Series(random.normal(size=rows)),
}
KINDS["mixed"] = lambda random, rows: KINDS[random.choice(["digits", "integers", "text", "decimals"])](
    random, rows
)


@contextmanager
def holding(write):
    """A temporary CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "table.csv")
        yield path


def made(kind, rows=ROWS, **style):
    """A file of 50 attributes and a decision."""

    def write(path):
        random = np.random.default_rng(0)
        columns = {f"a{j}": KINDS[kind](random, rows) for j in range(50)}
        pl.DataFrame(columns | {"class": random.integers(0, 2, rows)}).write_csv(path, **style)

    return holding(write)


def best(read, path):
    """The best of three runs. The first, on fresh memory, can take four times as long."""
    return min(timeit.repeat(lambda: read(path), number=1, repeat=3))


def files():
    heading("Files", "file", "polars.read_csv, s", "read_table, s", "ratio")
    leukemia = gzip.decompress(Path(source("leukemia")).read_bytes())
    tables = {f"{kind}, {ROWS:,} x 50": made(kind) for kind in KINDS}
    tables["mixed, with text in quotes"] = made("mixed", quote_style="non_numeric")
    tables["leukemia, 72 x 7,070"] = holding(lambda path: path.write_bytes(leukemia))
    ratios = []
    for name, file in tables.items():
        with file as path:
            theirs, ours = best(pl.read_csv, path), best(read_table, path)
        ratios.append(ours / theirs)
        line(name, theirs, ours, ratios[-1])
    print(f"\nMedian ratio {median(ratios):.2g}, from {min(ratios):.2g} to {max(ratios):.2g}.")


def shortcuts():
    """Each piece of code that exists only for speed must earn its place."""
    heading("Shortcuts", "shortcut", "cells", "with, s", "without, s", "ratio")
    for name, kind, target, off in [
        ("Polars in place of the csv module", "mixed", "delimited._SMALL_FILE", float("inf")),
        ("types from the first rows", "mixed", "large_text._parsed_as_sampled", lambda *_: None),
        ("mapping the file into memory", "floats", "unpacking._WORTH_MAPPING", float("inf")),
    ]:
        with made(kind) as path:
            usual = best(read_table, path)
            with patch(f"reducts.formats.{target}", off):
                without = best(read_table, path)
        line(name, kind, usual, without, without / usual)


def growth():
    heading("Ten times the rows", "cells", "50,000 rows, s", "500,000 rows, s", "ratio")
    for kind in ("digits", "text", "mixed"):
        with made(kind, 50_000) as short, made(kind, 500_000) as tall:
            small, large = best(read_table, short), best(read_table, tall)
        line(kind, small, large, large / small)


def memory():
    heading("Arrays", "array", "as is, ms", "by default, ms")
    random = np.random.default_rng(0)
    for shape, dtype in [
        ((101, 16), np.int64),
        ((3279, 1558), np.int8),
        ((1_000_000, 50), np.int64),
        ((100, 10_000), np.int64),
        ((100, 10_000), np.float64),
        ((100_000, 50), np.float64),
    ]:
        X = random.normal(size=shape) if dtype is np.float64 else random.integers(0, 4, shape, dtype)
        y = ((X[:, 0] > 0.5) ^ (X[:, 1] > 0)).astype(np.int64)
        load(X[:100], y[:100], Reading())  # loads the kernel
        times = (
            timed(lambda X=X, y=y, r=r: load(X, y, r))[0] * 1000 for r in (Reading(as_is=True), Reading())
        )
        line(f"{shape[0]:,} x {shape[1]:,} {dtype.__name__}", *times)


if __name__ == "__main__":
    run_sections(files=files, shortcuts=shortcuts, growth=growth, memory=memory)
