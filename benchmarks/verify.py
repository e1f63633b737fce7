"""What the independent check confirms, and the time that it adds."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import TWELVE, heading, line, run_sections, source, timed

import reducts
from reducts.api.verifying import verified
from reducts.options.reading import Reading
from reducts.problem.posing import table_for
from reducts.problem.question import Question

LONG_ROWS = 1_000_000


def checked(path):
    """The seconds that the check takes, and its verdict."""
    result = reducts.find_reduct(path)
    question = Question(table_for(path, None, Reading(), result.goal), result.goal)
    return timed(lambda: verified(question, result))


def twelve():
    heading("The twelve tables", "table", "check, s", "confirmed")
    for name in TWELVE:
        line(name, *checked(source(name)))


def long():
    heading("A million rows", "columns", "wrong labels", "command, s", "check, s", "share", "confirmed")
    rng = np.random.default_rng(0)
    for width, wrong in ((10, 0), (10, 10_000), (50, 0), (24, 20)):
        X = rng.integers(0, 4, (LONG_ROWS, width), np.uint8)
        y = X[:, :6].sum(axis=1) % 3
        y[rng.choice(LONG_ROWS, wrong)] = 3
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder) / "long.csv")
            pl.DataFrame(np.column_stack((X, y))).write_csv(path)
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "reducts", "find", path], check=True, capture_output=True)
            command, (seconds, verdict) = time.perf_counter() - start, checked(path)
        line(width, wrong, command, seconds, f"{seconds / command:.0%}", verdict)


if __name__ == "__main__":
    run_sections(twelve=twelve, long=long)
