"""However a run ends, it leaves nothing behind and takes nothing away."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from reducts.engines import adapters


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals to one process")
@pytest.mark.parametrize(("name", "ending"), [("few.csv", signal.SIGINT), ("few.parquet", signal.SIGTERM)])
def test_a_signal_while_writing_leaves_the_old_file_and_nothing_else(tmp_path, name, ending):
    for folder in "parts", "out", "scratch":
        (tmp_path / folder).mkdir()
    pl.DataFrame({"a": [0, 1] * 500_000, "y": [0, 1] * 500_000}).write_parquet(part := tmp_path / "part")
    for number in range(40):  # enough rows for the writing to last
        (tmp_path / "parts" / f"{number}.parquet").hardlink_to(part)
    (path := tmp_path / "out" / name).write_text("old")
    command = [
        sys.executable,
        "-m",
        "reducts",
        "find",
        tmp_path / "parts",
        "--engine=duckdb",
        "--output",
        path,
    ]
    settings = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not any(f.stat().st_size for f in path.parent.iterdir() if f != path):
            time.sleep(0.005)
        run.send_signal(ending)
        assert b"Traceback" not in run.communicate()[1] and run.returncode == 128 + ending
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_spark_session_outlives_a_run_on_another_thread(spark, monkeypatch, is_ours):
    if not is_ours:
        monkeypatch.setattr(adapters, "_spark_users", 0)
        monkeypatch.setattr(adapters, "_OURS", "spark.reducts.never.set")

    def borrow():
        with adapters.spark_session(None) as session:
            return session.sparkContext

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(borrow).result() is spark.sparkContext
    assert spark.range(3).count() == 3
