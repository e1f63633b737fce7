"""The one evaluator under all population methods: it scores, counts, stops, repairs and prunes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from timeit import repeat
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reducts.problem.statement import Iteration, Outcome, Problem, RawBest
from reducts.published.counting import Counter, Counts, Subsets
from reducts.published.settings import Search
from reducts.relations.conflicts import to_flags
from reducts.relations.relation import Subset
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.jit import kernel

Reals = NDArray[np.floating[Any]]

_SLICE_SECONDS = 0.05  # between two looks at the clock
_LEAST_DROPPED_AT_ONCE = 32
_REPAIR_PAIRS, _REPAIR_CONFLICTS = 1024, 128


class _LimitReached(BaseException):
    """Unwinds a method from any depth. Not an `Exception`, so that no method swallows it."""


class Evaluator:
    """A method's view of the table. Subsets are boolean arrays of `width` flags, and a batch has one a line.

    Every subset examined counts as one evaluation, cached or not. The call that meets a limit does not
    return: the run ends there, with the best subset so far.
    """

    def __init__(self, problem: Problem, meter: Meter, rng: np.random.Generator, settings: Search) -> None:
        self.problem, self.meter = problem, meter
        self.width = problem.rows.width
        self.row_count = len(problem.table.decisions)
        self.full_positive = problem.rows.full_positive
        self.dependency_weight = float(settings.dependency_weight)
        self.best, self.best_fitness = problem.required, -np.inf  # the fittest subset examined
        self.found: list[Subset] = []  # valid subsets that the method wants reported
        self.stop_reason = "finished"

        self._rows, self._rng = problem.rows, rng
        self._counter = Counter(problem.rows, meter.workers, settings.cache)
        self._any_required = bool(problem.required.any())
        self._core: Subset | None = None
        self._valid, self._valid_length = np.ones(self.width, np.bool_), self.width  # the shortest seen
        self._reduct: Subset | None = None  # the shortest that `prune` has made
        self._lifeline = self._valid  # the answer when the limit leaves no room to prune another
        self._history: list[Iteration] = []
        self._size: int | None = None
        self._fitness_sum, self._scored = 0.0, 0  # since the last entry of the history
        self._limited = (meter.budget.max_evaluations, meter.budget.time_limit) != (None, None)
        # Repairing one subset and pruning two take about this many evaluations at most.
        finishing = 3 * self.width + 4
        self._reserve = min(finishing, meter.evaluations_left // 2)
        self._needs_lifeline = self._reserve < self.width + 2
        self._deadline, self._batch = np.inf, sys.maxsize
        if (limit := meter.budget.time_limit) is not None:
            scan = min(repeat(lambda: self._rows.positive(self._valid), number=1, repeat=2))
            self._deadline = limit - min(finishing * scan + _SLICE_SECONDS, limit / 2)
            self._batch = meter.workers + int(_SLICE_SECONDS / (scan + 1e-6))

    def fitness(self, subsets: ArrayLike) -> Reals:
        """For each subset, 0.9 × dependency + 0.1 × the share of attributes left out."""
        return self._examine(subsets)[1]

    def positive(self, subsets: ArrayLike) -> Counts:
        """For each subset, the rows in its positive region. It is valid if they are `full_positive`."""
        return self._examine(subsets)[0]

    def repair(self, subset: Subset) -> Subset:
        """Make a subset valid, by adding the attributes that tell most of its confused rows apart."""
        valid = self._mended(subset | self.problem.required)
        self._note_valid(valid)
        return valid

    def prune(self, subset: Subset) -> Subset:
        """Make a valid subset a reduct, by trying to drop each member in random order."""
        subset = subset | self.problem.required
        self.spend(1)
        if not self._rows.is_valid(subset):
            raise InputError("only a valid subset can be pruned: repair it first")
        members = self._rng.permutation(np.flatnonzero(subset & ~self._fixed))
        while (half := len(members) // 2) >= _LEAST_DROPPED_AT_ONCE:  # The same result, in fewer tests.
            shorter = subset.copy()
            shorter[members[:half]] = False
            self.spend(1)
            if not self._rows.is_valid(shorter):
                break
            subset, members = shorter, members[half:]
        self.spend(len(members))
        reduct = self._rows.prune(subset, members)
        self._note_valid(reduct)
        if self._reduct is None or np.count_nonzero(reduct) < np.count_nonzero(self._reduct):
            self._reduct = reduct.copy()
        return reduct

    def core(self) -> Subset:
        """The attributes of every reduct."""
        if self._core is None:
            valid = self._mended(self.problem.required.copy())
            self.spend(int(valid.sum()))
            self._core = self._rows.core(valid)
        return self._fixed.copy()

    def iterations(self, count: int, size: int | None = None) -> Iterator[int]:
        """Count from 1, and record each turn of the loop in the history, under the size being searched."""
        if self._size is not None:  # The loop of the previous size may have been left half way.
            self._record()
        self._size = size
        for iteration in range(1, count + 1):
            yield iteration
            self._record()

    def spend(self, evaluations: int, cached: bool = False) -> None:
        """Count subsets that a method examines by means of its own."""
        if self._limited and self._allowance() < evaluations:
            self._stop("max_evaluations")
        self.meter.evaluations += int(evaluations)
        self._counter.hits += int(evaluations) * cached

    @property
    def _fixed(self) -> Subset:
        return self.problem.required if self._core is None else self.problem.required | self._core

    def _examine(self, given: ArrayLike) -> tuple[Counts, Reals]:
        subsets = np.ascontiguousarray(given, np.bool_)
        if subsets.ndim != 2 or subsets.shape[1] != self.width:
            raise InputError(
                f"a batch of subsets must have the shape (any, {self.width}), not {subsets.shape}"
            )
        allowed = min(self._batch, self._allowance()) if self._limited else len(subsets)
        if not len(subsets):
            return np.empty(0, np.int64), np.empty(0)
        if not allowed:
            self._stop("max_evaluations")
        if len(subsets) > allowed:
            parts = [self._examine(part) for part in np.split(subsets, range(allowed, len(subsets), allowed))]
            return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        if self._any_required:
            subsets = subsets | self.problem.required

        self.meter.evaluations += len(subsets)
        counts, fitness = self._counter(subsets), np.empty(len(subsets))
        total, fittest, shortest = _score(
            subsets,
            counts,
            fitness,
            self.row_count,
            self.dependency_weight,
            self.full_positive,
            self._valid_length,
        )
        self._fitness_sum += total
        self._scored += len(subsets)
        if fitness[fittest] > self.best_fitness:
            self.best, self.best_fitness = subsets[fittest].copy(), float(fitness[fittest])
        if shortest >= 0:
            self._note_valid(subsets[shortest])
        return counts, fitness

    def _note_valid(self, subset: Subset) -> None:
        if (length := int(np.count_nonzero(subset))) < self._valid_length:
            self._valid, self._valid_length = subset.copy(), length

    def _allowance(self) -> int:
        """The evaluations left for the method. Ends the run when the time left is needed to finish."""
        self._keep_a_lifeline()
        if self.meter.seconds >= self._deadline:
            self._stop("time_limit")
        return max(0, self.meter.evaluations_left - self._reserve)

    def _stop(self, reason: str) -> NoReturn:
        self.stop_reason = reason
        raise _LimitReached

    def _mended(self, subset: Subset) -> Subset:
        """Extend a subset in place over a sample of its conflicts, again and again until it has none."""
        while True:
            self.spend(1)
            conflicts = to_flags(self._rows.conflicts(subset, _REPAIR_PAIRS, _REPAIR_CONFLICTS), self.width)
            if not len(conflicts):
                return subset
            ties = self._rng.random(self.width)
            while len(conflicts):
                attribute = (conflicts.sum(axis=0) + ties).argmax()
                subset[attribute] = True
                conflicts = conflicts[~conflicts[:, attribute]]

    def _keep_a_lifeline(self) -> None:
        """Where the reserve might not even prune all attributes, make a reduct first. This is the floor."""
        if self._needs_lifeline:
            self._needs_lifeline = self._limited = False
            valid = self._mended(self.problem.required.copy())
            members = np.flatnonzero(valid & ~self.problem.required)
            self.spend(len(members))
            self._lifeline, self._limited = self._rows.prune(valid, members), True

    def _record(self) -> None:
        if not self._scored:
            return
        meter, mean = self.meter, self._fitness_sum / self._scored
        self._fitness_sum, self._scored = 0.0, 0
        self._history.append(
            Iteration(
                iteration=len(self._history) + 1,
                best_fitness=self.best_fitness,
                mean_fitness=mean,
                length=int(np.count_nonzero(self.best)),
                evaluations=meter.evaluations,
                cache_hits=self._counter.hits,
                seconds=meter.seconds,
                size=self._size,
            )
        )
        if meter.budget.progress:
            meter.report(self._valid_length, int(np.count_nonzero(self._fixed)))

    def _finish(self, raw: Subset) -> Outcome:
        """Repair and prune the raw answer, prune the shortest valid subset seen, and keep the shorter."""
        self._record()
        self._keep_a_lifeline()
        reason, seen, self._deadline = self.stop_reason, self._valid, np.inf
        worth_pruning = (
            not any(np.array_equal(seen, done) for done in (raw, self._reduct) if done is not None)
            and not seen.all()
        )
        self._reserve = min(self._reserve, self._valid_length + 2)
        with suppress(_LimitReached):
            self.prune(self.repair(raw))
        self._reserve = 0
        if self._reduct is None or (worth_pruning and not self.meter.stop_reason()):
            with suppress(_LimitReached):
                self.prune(self._valid if self._reduct is None else seen)
        reduct = self._lifeline if self._reduct is None else self._reduct

        if self._core is None:  # Every result reports it. It plays no part in the search, so is not counted.
            self._core = self._rows.core(reduct)
        dependency, fixed = self._rows.positive(raw) / self.row_count, self._fixed
        left_out = 1 - raw.sum() / max(1, self.width)
        return Outcome(
            subset=reduct,
            stop_reason=reason,
            lower_bound=int(fixed.sum() + (reduct != fixed).any()),  # A reduct holds no smaller valid subset.
            core=self._core,
            raw=RawBest(
                attributes=tuple(
                    self.problem.table.columns[index].name for index in raw.nonzero()[0].tolist()
                ),
                fitness=float(self.dependency_weight * dependency + (1 - self.dependency_weight) * left_out),
                dependency=dependency,
                is_valid=self._rows.is_valid(raw),
            ),
            history=tuple(self._history),
            found=tuple(self.found),
        )


def run(method: Callable[..., Any], problem: Problem, meter: Meter) -> Outcome:
    """Run a method until it returns, meets a limit or is interrupted, and make its answer a reduct."""
    rng, answer = np.random.default_rng(meter.seed), None
    evaluator = Evaluator(problem, meter, rng, method if isinstance(method, Search) else Search())
    try:
        if not (isinstance(method, Search) and problem.rows.is_valid(problem.required)):
            answer = method(evaluator, rng)
    except _LimitReached:
        pass
    except KeyboardInterrupt:
        evaluator.stop_reason = "interrupted"
    if isinstance(answer, Outcome):
        return answer
    raw = evaluator.best if answer is None else np.asarray(answer)
    if raw.shape != (evaluator.width,) or not np.isin(raw, (0, 1)).all():
        raise InputError(f"a method must return None or {evaluator.width} flags, one for each attribute")
    return evaluator._finish(raw.astype(np.bool_) | problem.required)


@kernel
def _score(
    subsets: Subsets, counts: Counts, fitness: Reals, rows: int, weight: float, full: int, to_beat: int
) -> tuple[float, int, int]:
    """Fill in QSSOAR's equation 17. Returns its sum, the fittest, and the shortest valid one or -1."""
    width, total, fittest, shortest = subsets.shape[1], 0.0, 0, -1
    for index in range(len(subsets)):
        length = 0
        for attribute in range(width):
            length += subsets[index, attribute]
        fitness[index] = weight * counts[index] / rows + (1 - weight) * (width - length) / width
        total += fitness[index]
        if fitness[index] > fitness[fittest]:
            fittest = index
        if counts[index] == full and length < to_beat:
            shortest, to_beat = index, length
    return total, fittest, shortest
