"""The time that this process has spent compiling kernels, known without importing Numba."""

import time
from collections.abc import Callable

seconds = 0.0
announce: Callable[[], None] | None = None  # called once, before the first wait
_starts: list[float] = []  # A kernel's helpers compile inside its own compilation.


def begin() -> None:
    if announce and not seconds and not _starts:
        announce()
    _starts.append(time.perf_counter())


def end() -> None:
    global seconds
    started = _starts.pop()
    if not _starts:
        seconds += time.perf_counter() - started
