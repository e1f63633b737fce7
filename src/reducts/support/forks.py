"""Whether Polars can run here. A forked child lacks its threads, and would wait for them for ever."""

import os
import sys
import threading
from functools import cache

lazy import polars as pl

from reducts.support.errors import InputError

_PATIENCE = 2.0  # seconds, for a query that takes a millisecond
_FIRST_PROCESS = os.getpid()


def polars_runs() -> bool:
    processes = sys.modules.get("multiprocessing")
    # This module may have been imported only after the fork.
    is_worker = processes and processes.parent_process() and processes.get_start_method() == "fork"
    is_child = os.getpid() != _FIRST_PROCESS or is_worker
    return not (is_child and "polars" in sys.modules) or _trial(os.getpid()).is_set()


def require_polars() -> None:
    if not polars_runs():
        raise InputError(
            "this needs Polars, which cannot run in a process forked from one that has used it; "
            'start workers with multiprocessing.get_context("spawn")'
        )


@cache
def _trial(process: int) -> threading.Event:
    """An event that is set once a small query has ended in this process."""
    ended = threading.Event()

    def query() -> None:
        pl.scan_csv(b"a,b\n1,2\n").collect(engine="streaming").select(pl.all() + 1).to_numpy()
        ended.set()

    # Not a thread of the pool: one that waits for ever would keep the process from ending.
    threading.Thread(target=query, daemon=True).start()
    ended.wait(_PATIENCE)
    return ended
