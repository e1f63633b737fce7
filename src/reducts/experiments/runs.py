"""Running many searches, on several processes, and what is kept of each."""

import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numba.core.event import install_recorder
from numpy.typing import NDArray
lazy from joblib import Parallel, delayed

from reducts.analysis.result import Reduct
from reducts.api import find_reduct
from reducts.discretize.binned import Binned
from reducts.experiments.holdout import CrossValidation, Holdout
from reducts.experiments.study import Record
from reducts.options.running import Repetition
from reducts.published.methods import MethodLike
from reducts.schema.table import DecisionTable
from reducts.support.errors import Interrupted
from reducts.support.threads import workers_of

_SECONDS_ALONE = 2  # Until this much work lies ahead, starting other processes costs more than it saves.
_TALL = 50_000  # rows, above which a run is first rehearsed on a few
_REHEARSED = 200  # the rows of such a rehearsal, and its evaluations
_HISTORY = ("iteration", "best_fitness", "evaluations", "seconds", "size")


@dataclass(frozen=True, eq=False)
class Job:
    """One search. A traced one is only for its peak memory, since tracing slows it down."""

    name: str
    table: Binned
    label: str
    method: MethodLike | None  # None keeps all columns, as the baseline of a holdout
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)  # for `find_reduct`
    tags: Mapping[str, Any] = field(default_factory=dict)  # for its record, and for `select`
    holdout: Holdout | CrossValidation | None = None
    binning: Callable[[DecisionTable], Binned] | None = None  # of a holdout's training rows
    traced: bool = False


@dataclass(frozen=True, eq=False)
class Run:
    """What a job gave."""

    record: Record
    history: Mapping[str, NDArray[np.float64]]  # by iteration; empty for a method without them
    traced: bool
    peak_mib: float | None = None

    @property
    def pairing(self) -> tuple[int, int | None]:
        """What the runs of different methods share when a test pairs them."""
        return self.record["seed"], self.record.get("fold")


type Results = dict[tuple[str, str], list[Run]]  # by table and method


def repeated(job: Job, runs: int, traced: bool = False) -> list[Job]:
    """The job under one seed after another and, for the peak memory, once more under the first."""
    later = [replace(job, seed=job.seed + run) for run in range(1, runs)]
    return [job, *later] + [replace(job, traced=True)] * traced


def execute(jobs: Sequence[Job], repetition: Repetition, known: Mapping[Job, Run] | None = None) -> list[Run]:
    """Do all jobs, one seed after another, so that those done before a Ctrl-C still make a fair sample.

    `known` has the runs of jobs that were done before.
    """
    done = {job: known[job] for job in jobs if job in known} if known else {}
    order = sorted((job for job in jobs if job not in done), key=lambda job: (job.traced, job.seed))
    report = repetition.progress or (lambda done, total: None)
    try:
        report(len(done), len(jobs))
        for job, run in zip(order, _runs(order, repetition.n_jobs), strict=True):
            done[job] = run
            report(len(done), len(jobs))
    except KeyboardInterrupt:
        raise Interrupted([done[job] for job in jobs if job in done]) from None
    return [done[job] for job in jobs]


def select(runs: Sequence[Run], **tags: Any) -> Results:
    """The runs with these tags. A traced one only gives its peak memory to the first of its kind."""
    results: Results = {}
    for run in runs:
        if all(run.record.get(key) == value for key, value in tags.items()):
            cell = results.setdefault((run.record["table"], run.record["method"]), [])
            if run.traced:
                cell[0] = replace(cell[0], peak_mib=run.peak_mib)
            else:
                cell.append(run)
    return results


def records(runs: Sequence[Run]) -> list[Record]:
    return [run.record for run in runs if not run.traced]


def _runs(jobs: Sequence[Job], n_jobs: int | None) -> Iterator[Run]:
    """Start in this process, and hand the rest to a pool once the jobs so far show that it will pay."""
    workers, spent = workers_of(n_jobs), 0.0
    for done, job in enumerate(jobs):
        left = len(jobs) - done
        if min(workers, left) > 1 and spent * left > _SECONDS_ALONE * done and spent > _SECONDS_ALONE / 4:
            pool = Parallel(min(workers, left), return_as="generator")
            yield from (run for run, _ in pool(map(delayed(_warm_run), jobs[done:])))
            return
        run, seconds = _warm_run(job)
        spent += seconds
        yield run


def _warm_run(job: Job) -> tuple[Run, float]:
    """Repeat a run that had to import modules or load kernels, so that neither counts against a method."""
    if job.method is not None and len(job.table.codes) > _TALL:
        _rehearse(job)
    modules, started = len(sys.modules), time.perf_counter()
    with install_recorder("numba:compiler_lock") as compiled:
        run = _run(job)
    if compiled.buffer or len(sys.modules) > modules:
        started = time.perf_counter()
        run = _run(job)
    return run, time.perf_counter() - started


def _rehearse(job: Job) -> None:
    """Load what a run needs on a few rows, which costs far less than repeating it on a tall table."""
    few = job.table.only_rows(np.linspace(0, len(job.table.codes) - 1, _REHEARSED, dtype=np.int64))
    brief = {**job.options, "max_evaluations": _REHEARSED}
    with suppress(Exception):  # A method may need more rows. A real fault recurs in the run itself.
        _run(replace(job, table=few, options=brief, holdout=None, traced=False))


def _run(job: Job) -> Run:
    record = {"table": job.name, "method": job.label, **job.tags, "seed": job.seed}
    trial = job.holdout.trial(job.seed) if job.holdout else None
    peak, curves = list[float](), {}
    if job.method is not None:
        table = job.table
        if trial:
            table = job.binning(trial.training) if job.binning else Binned.uncut(trial.training)
        with _peak_memory(job.traced) as peak:
            result = find_reduct(table, method=job.method, random_state=job.seed, n_jobs=1, **job.options)
        record |= _measured(result)
        if result.history:
            curves = {
                key: np.array([getattr(e, key) for e in result.history], np.float64) for key in _HISTORY
            }
    else:
        record["length"] = job.table.codes.shape[1]
    if trial:
        record |= _scored(trial.score, record.get("attributes"), record.get("raw_attributes"))
    return Run(record, curves, job.traced, *peak)


def _scored(
    score: Callable[[list[str] | None], Record], attributes: list[str] | None, raw: list[str] | None
) -> Record:
    """The scores of an answer, and the accuracies of the method's own answer if it had one."""
    scores = score(attributes)
    if raw is None:
        return scores
    raw_scores = scores if raw == attributes else score(raw)
    return scores | {f"raw_{key}": value for key, value in raw_scores.items() if key.endswith("accuracy")}


def _measured(result: Reduct) -> Record:
    raw, history = result.raw, result.history
    return {
        "length": len(result.attributes),
        "criterion": result.criterion,
        "is_reduct": result.is_reduct,
        "dependency": result.dependency,
        "lower_bound": result.lower_bound,
        "raw_length": raw and len(raw.attributes),
        "raw_is_valid": raw and raw.is_valid,
        "raw_dependency": raw and raw.dependency,
        "raw_fitness": raw and raw.fitness,
        "iterations": len(history) or None,
        "evaluations": result.evaluations,
        "cache_hits": history[-1].cache_hits if history else None,
        "seconds": result.seconds,
        "stop_reason": result.stop_reason,
        "attributes": list(result.attributes),
        "raw_attributes": raw and list(raw.attributes),
    }


@contextmanager
def _peak_memory(wanted: bool) -> Iterator[list[float]]:
    """Appends the most MiB that Python, NumPy and the kernels held at once, beyond what they began with."""
    peak: list[float] = []
    if not wanted or tracemalloc.is_tracing():  # Somebody else's trace is not ours to reset.
        yield peak
        return
    tracemalloc.start()
    try:
        yield peak
        peak.append(tracemalloc.get_traced_memory()[1] / 2**20)
    finally:
        tracemalloc.stop()
