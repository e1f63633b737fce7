"""However a run ends, it leaves nothing behind and takes nothing away."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reducts.engines import sessions

_ENDLESS_OUTPUT = """
import sys, duckdb, polars as pl
from pathlib import Path
from reducts.engines.lazy import write_lazily
from reducts.engines.opening import Lazy

if sys.argv[1] == "duckdb":
    native = duckdb.sql("SELECT i % 2 AS a, i % 3 AS y FROM range(1000000000000) AS numbers(i)")
else:
    digits = pl.LazyFrame({"a": range(100_000)})
    native = digits.join(digits.rename({"a": "y"}), how="cross")
try:
    write_lazily(Lazy(native), ["a"], "y", Path(sys.argv[2]))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("writer", ["duckdb", "polars"])
def test_ctrl_c_while_writing_leaves_the_old_file_and_no_draft(tmp_path, writer):
    (path := tmp_path / "few.parquet").write_text("old")
    with subprocess.Popen(
        [sys.executable, "-c", _ENDLESS_OUTPUT, writer, path], stderr=subprocess.PIPE
    ) as run:
        try:
            while run.poll() is None and not any(f.stat().st_size for f in tmp_path.iterdir() if f != path):
                time.sleep(0.02)
            run.send_signal(signal.SIGINT)
            assert (run.communicate(timeout=60)[1], run.returncode) == (b"", 130)
        finally:
            run.kill()
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_spark_session_outlives_a_run_on_another_thread(spark, monkeypatch, is_ours):
    if not is_ours:
        monkeypatch.setattr(sessions, "_spark_users", 0)
        monkeypatch.setattr(sessions, "_OURS", "spark.reducts.never.set")

    def borrow():
        with sessions.spark_session(None) as session:
            return session.sparkContext

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(borrow).result() is spark.sparkContext
    assert spark.range(3).count() == 3
