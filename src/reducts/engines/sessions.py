"""Engines that a run starts for itself, and that leave nothing behind."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from reducts.support.errors import InputError, import_extra

_LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


@contextmanager
def duckdb_connection(memory: float, threads: int) -> Iterator[Any]:
    """It gets half of the memory, in bytes, and spills the rest of its work to a temporary folder."""
    duckdb = import_extra("duckdb", "duckdb")
    with TemporaryDirectory(prefix="reducts-") as spill:
        settings = {"memory_limit": f"{int(memory / 2)}B", "temp_directory": spill, "threads": threads}
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection


@contextmanager
def spark_session(master: str | None, memory: float = 4e9) -> Iterator[Any]:
    """The running session if there is one. Under spark-submit, its settings hold."""
    sql = import_extra("pyspark.sql", "spark")
    if running := sql.SparkSession.getActiveSession():
        if master not in (None, running.conf.get("spark.master")):
            raise InputError(f"a Spark session is already running on {running.conf.get('spark.master')}")
        yield running
        return
    settings = {"spark.app.name": "reducts"}
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        master = master or "local[*]"
        settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
        settings |= {"spark.log.level": "OFF", "spark.driver.memory": f"{max(1024, int(memory / 2e6))}m"}
        if master.startswith(("local", "spark://127.0.0.1:", "spark://localhost:")):
            settings |= _LOOPBACK
    builder = sql.SparkSession.builder.config(map=settings)
    session = (builder.master(master) if master else builder).getOrCreate()
    logging.root.addFilter(_is_not_from_bridge)  # It logs a traceback for a call that Ctrl-C cuts short.
    try:
        yield session
    finally:
        session.stop()
        logging.root.removeFilter(_is_not_from_bridge)


def _is_not_from_bridge(record: logging.LogRecord) -> bool:
    return "py4j" not in record.pathname
