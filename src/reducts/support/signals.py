"""Holding back Ctrl-C during a step that cannot be left half way."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPPING = signal.SIGINT, signal.SIGTERM


@contextmanager
def signals_held() -> Iterator[None]:
    """Ctrl-C, or a request to terminate, takes effect when the block ends."""
    if threading.current_thread() is not threading.main_thread():  # Only that one runs handlers.
        yield
        return
    handlers = {number: handler for number in _STOPPING if callable(handler := signal.getsignal(number))}
    held: list[int] = []
    try:
        for number in handlers:
            signal.signal(number, lambda arrived, _: held.append(arrived))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
