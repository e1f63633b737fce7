"""The one thread pool. A call uses as many of its threads as `n_jobs` allows, and Ctrl-C still reaches it."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

_STOPPING = signal.SIGINT, signal.SIGTERM

MOST_THREADS = 1024
_WAKE_SECONDS = 0.1  # On Windows, Ctrl-C cannot end a wait that has no timeout.
_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=-1)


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


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS, "reducts")  # A thread starts only when none is idle.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child has none of its parent's threads.


def workers_of(n_jobs: int | None) -> int:
    """The number of threads, with scikit-learn's reading of None and of negative numbers."""
    jobs = n_jobs or 1
    return jobs if jobs > 0 else max(1, (os.process_cpu_count() or 1) + 1 + jobs)


def workers() -> int:
    """The number of threads that the running call may use."""
    return workers_of(_n_jobs.get())


def with_jobs[T](n_jobs: int | None, function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    """Call a function, and hold all that it does to `n_jobs`."""
    token = _n_jobs.set(n_jobs)
    try:
        return function(*arguments, **keywords)
    finally:
        _n_jobs.reset(token)


def in_threads[T](job: Callable[[Any], T], tasks: Iterable[Any], threads: int | None = None) -> list[T]:
    """Map a job that releases the GIL, in order. The caller is one of the threads, and tasks start none."""
    waiting = deque(enumerate(tasks))
    threads = min(workers() if threads is None else threads, len(waiting))
    if threads < 2:
        return [job(task) for _, task in waiting]
    results: list[Any] = [None] * len(waiting)

    def work() -> None:
        try:
            while numbered := _next(waiting):
                results[numbered[0]] = job(numbered[1])
        finally:
            waiting.clear()  # After a failure or Ctrl-C, no thread takes another task.

    others = [started(with_jobs, 1, work) for _ in range(threads - 1)]
    with_jobs(1, work)
    for other in others:
        if not other.cancel():
            result_of(other)
    return results


def in_background[T](function: Callable[..., T], *arguments: Any) -> T:
    """Wait for a long call into a library, on another thread so that Ctrl-C still reaches this one."""
    return result_of(started(function, *arguments))


def _next[T](waiting: deque[T]) -> T | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def started[T](function: Callable[..., T], *arguments: Any) -> Future[T]:
    """Begin a call on a thread of the pool. The interpreter will not exit until it has ended."""
    with signals_held():  # The pool would lose a thread that it was starting, and the exit wait for it.
        return _pool().submit(copy_context().run, function, *arguments)


def result_of[T](future: Future[T]) -> T:
    while not wait([future], _WAKE_SECONDS).done:
        pass
    return future.result()
