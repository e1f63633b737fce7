"""The limits of a search, and the counters of one run under them."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

lazy import numpy as np

from reducts.support.errors import InputError
from reducts.support.options import option, option_group
from reducts.support.threads import MOST_THREADS, workers_of


@dataclass(frozen=True)
class Progress:
    """The state of a running search: the length or cost of its best answer, and the proven bound."""

    best: float  # infinite until there is an answer
    lower_bound: float
    passes: int = 0


@option_group
class Budget:
    """How long a search may run.

    Each run starts its own `Meter`, so a budget can be reused.
    """

    time_limit: float | None = option(
        None, "Stop after this many seconds. Runs that it stops may differ.", float, minimum=0
    )
    max_evaluations: int | None = option(None, "Stop after examining this many subsets.", int, minimum=0)
    random_state: int | None = option(0, "Seed of the random choices.", int)
    n_jobs: int | None = option(
        -1, "Threads to use; -1 for all cores.", int, minimum=-MOST_THREADS, takes_none=True
    )
    progress: Callable[[Progress], None] | None = option(None, "Called as the search advances.", None)


class Meter:
    """The clock and the count of evaluations of one run."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.seed = seed_of(budget.random_state)
        self.evaluations = self.passes = 0
        self._reported = float("inf"), 0.0
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def evaluations_left(self) -> int:
        limit = self.budget.max_evaluations
        return sys.maxsize if limit is None else max(0, limit - self.evaluations)

    @property
    def workers(self) -> int:
        return workers_of(self.budget.n_jobs)

    def stop_reason(self, share: float = 1) -> str | None:
        """The limit that has been reached, if any. A first stage may be held to a share of the time."""
        if not self.evaluations_left:
            return "max_evaluations"
        if self.budget.time_limit is not None and self.seconds >= share * self.budget.time_limit:
            return "time_limit"
        return None

    def report(self, best: float, lower_bound: float) -> None:
        self._reported = best, lower_bound
        if self.budget.progress:
            self.budget.progress(Progress(best, lower_bound, self.passes))

    def count_pass(self) -> None:
        """An engine begins a scan of the table."""
        self.passes += 1
        self.report(*self._reported)


def seed_of(random_state: object) -> int:
    """One recordable seed from anything that scikit-learn accepts as a random state."""
    if type(random_state) is int and random_state >= 0:
        return random_state
    if isinstance(random_state, np.integer) and random_state >= 0:
        return int(random_state)
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4))
    raise InputError(f"the seed must be a whole number from 0 up, not {random_state!r}")
