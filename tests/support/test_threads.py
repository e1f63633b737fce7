import multiprocessing
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import reducts
from reducts.support import threads
from reducts.support.threads import in_threads, with_jobs


def thread_of(_):
    time.sleep(0.005)
    return threading.get_ident()


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_no_more_threads_work_than_n_jobs_allows_even_when_tasks_nest(n_jobs):
    nested = with_jobs(n_jobs, in_threads, lambda _: in_threads(thread_of, range(3)), range(9))
    assert all(len(set(inner)) == 1 for inner in nested)
    assert len({inner[0] for inner in nested}) <= n_jobs


def test_results_keep_their_order_and_a_failure_reaches_the_caller():
    assert in_threads(lambda n: n * n, range(50), 4) == [n * n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda n: 1 / (n - 20), range(50), 4)


def test_one_job_keeps_reading_and_searching_on_the_calling_thread(monkeypatch):
    monkeypatch.setattr(threads, "_pool", lambda: pytest.fail("a thread was asked for"))
    X = np.random.default_rng(0).integers(4, size=(60_000, 40)).astype(float)
    assert reducts.find_reduct(X, X[:, 3] > X[:, 7], n_jobs=1).indices == (3, 7)


def sizes():
    return threads.in_background(in_threads, abs, range(-3, 0), 2)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_a_pool_of_its_own():
    assert sizes() == [3, 2, 1]
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(sizes).get(timeout=60) == [3, 2, 1]


def test_ctrl_c_as_a_thread_starts_does_not_hang_the_exit():
    script = """if True:
        import signal, threading
        from reducts.support.threads import started

        start = threading.Thread.start
        threading.Thread.start = lambda thread: (start(thread), signal.raise_signal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            started(print)
        except KeyboardInterrupt:
            raise SystemExit(130)"""
    assert subprocess.run([sys.executable, "-c", script], timeout=30, capture_output=True).returncode == 130
