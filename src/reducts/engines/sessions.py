"""Engines that a run starts for itself, and that leave nothing behind."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from reducts.support.errors import InputError, import_extra

_LOOPBACK = frozendict({"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"})
_OURS = "spark.reducts.started"  # a setting that only a context started here has
_spark_users = 0  # the runs, on any thread, that are using the process's one Spark context
_spark_lock = Lock()


@contextmanager
def duckdb_connection(memory: float, threads: int, spill: Path) -> Iterator[Any]:
    """It gets half of the memory, in bytes, and spills the rest of its work to a folder."""
    settings = {"memory_limit": f"{int(memory / 2)}B", "temp_directory": str(spill), "threads": threads}
    with import_extra("duckdb", "duckdb").connect(config=settings) as connection:
        connection.execute("SET enable_progress_bar = false")
        yield connection


@contextmanager
def spark_session(master: str | None, memory: float = 4e9) -> Iterator[Any]:
    """The running session if there is one. One that is started here stops when its last user leaves."""
    global _spark_users
    sql = import_extra("pyspark.sql", "spark")
    with _spark_lock:
        session = _running(sql.SparkSession, master) or _started(sql.SparkSession, master, memory)
        _spark_users += 1
    try:
        yield session
    finally:
        with _spark_lock:
            _spark_users -= 1
            if not _spark_users:
                _stop_if_ours(session)


def _running(sessions: Any, master: str | None) -> Any:
    try:
        session = sessions.active()  # Unlike `getActiveSession`, it sees those of other threads.
    except import_extra("pyspark.errors", "spark").PySparkRuntimeError:
        return None
    if master not in (None, session.conf.get("spark.master", master)):
        raise InputError(f"a Spark session is already running on {session.conf.get('spark.master')}")
    return session


def _started(sessions: Any, master: str | None, memory: float) -> Any:
    settings = {"spark.app.name": "reducts", _OURS: "true"}
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # Under spark-submit, its settings hold.
        master = master or "local[*]"
        settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
        settings |= {"spark.log.level": "OFF", "spark.driver.memory": f"{max(1024, int(memory / 2e6))}m"}
        if master.startswith(("local", "spark://127.0.0.1:", "spark://localhost:")):
            settings |= _LOOPBACK
    builder = sessions.builder.config(map=settings)
    session = (builder.master(master) if master else builder).getOrCreate()
    logging.root.addFilter(_is_not_from_bridge)  # It logs a traceback for a call that Ctrl-C cuts short.
    return session


def _stop_if_ours(session: Any) -> None:
    """A new session may wrap a context that the user started, and would stop that too."""
    context = getattr(session, "sparkContext", None)  # Spark Connect has none.
    if context and context.getConf().get(_OURS):
        session.stop()
    logging.root.removeFilter(_is_not_from_bridge)


def _is_not_from_bridge(record: logging.LogRecord) -> bool:
    return "py4j" not in record.pathname
