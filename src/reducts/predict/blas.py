"""Keeping BLAS to one thread. Its own threads would spin beside ours, and ignore `n_jobs`."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

lazy from threadpoolctl import ThreadpoolController

_lock, _limit = threading.Lock(), ExitStack()
_inside: list[None] = []


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first to enter sets it and the last to leave lifts it."""
    with _lock:
        if not _inside:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _inside.append(None)
    try:
        yield
    finally:
        with _lock:
            _inside.pop()
            if not _inside:
                _limit.close()
