"""The one evaluator under all population methods, and the run of a method from its call to its outcome."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from timeit import repeat
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reducts.problem.statement import Iteration, Outcome, Problem, RawBest
from reducts.published.counting import PositiveCounter, Subsets, score, with_each
from reducts.published.settings import Search
from reducts.published.values import real_values
from reducts.relations.relation import Subset
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter
from reducts.support.errors import InputError

_SLICE_SECONDS = 0.05  # between two looks at the clock
_LEAST_DROPPED_AT_ONCE = 32
_CANDIDATES_AT_ONCE = 512
_SECONDS_AFTER_CTRL_C = 1  # for the repair


class LimitReached(BaseException):
    """Unwinds a method from any depth. Not an `Exception`, so that no method swallows it."""


class Evaluator:
    """A method's view of the table. Subsets are boolean arrays of `width` flags, and a batch has one a line.

    Every subset examined counts as one evaluation, cached or not. The call that meets a limit does not
    return: the run ends there, with the best subset so far.
    """

    def __init__(self, problem: Problem, meter: Meter, rng: np.random.Generator, settings: Search) -> None:
        self.problem, self.meter = problem, meter
        self.width = problem.rows.width
        self.row_count = len(problem.binned.table.decisions)
        self.full_positive = problem.rows.full_positive
        self.dependency_weight = float(settings.dependency_weight)
        self.best, self.best_fitness = problem.required, -np.inf  # the fittest subset examined
        self.found: list[Subset] = []  # valid subsets that the method wants reported
        self.stop_reason = "finished"

        self._rows, self._rng = problem.rows, rng
        self._counter = PositiveCounter(problem.rows, meter.workers, settings.cache)
        self._any_required = bool(problem.required.any())
        self._core: Subset | None = None
        self._valid, self._valid_length = np.ones(self.width, np.bool_), self.width  # the shortest seen
        self._reduct: Subset | None = None  # the shortest that `prune` has made
        self._fallback = self._valid  # the answer when the limit leaves no room to prune another
        self._history: list[Iteration] = []
        self._size: int | None = None
        self._fitness_sum, self._scored = 0.0, 0  # since the last entry of the history
        self._limited = (meter.budget.max_evaluations, meter.budget.time_limit) != (None, None)
        # Some evaluations are reserved for the end: a repair that adds an attribute or two, and pruning.
        finishing = 3 * self.width + 4
        self._reserve = min(finishing, meter.evaluations_left // 2)
        self._needs_fallback = self._reserve < self.width + 2
        self._deadline, self._batch = np.inf, sys.maxsize
        if (limit := meter.budget.time_limit) is not None:
            scan = min(repeat(lambda: self._rows.positive(self._valid), number=1, repeat=2))
            self._deadline = limit - min(finishing * scan + _SLICE_SECONDS, limit / 2)
            self._batch = meter.workers + int(_SLICE_SECONDS / (scan + 1e-6))

    @cached_property
    def values(self) -> Reals:
        """The table before binning, rows by attributes. A category is its code, and a missing cell NaN."""
        return real_values(self.problem.binned.table)

    @cached_property
    def numeric(self) -> Subset:
        """For each attribute, whether its `values` are quantities."""
        return np.array([column.numeric for column in self.problem.binned.columns], np.bool_)

    @property
    def decisions(self) -> NDArray[np.int32]:
        """The class of each row, as a number from 0."""
        return self.problem.binned.table.decisions

    def fitness(self, subsets: ArrayLike) -> Reals:
        """For each subset, 0.9 × dependency + 0.1 × the share of attributes left out."""
        return self._examine(subsets)[1]

    def positive(self, subsets: ArrayLike) -> Integers:
        """For each subset, the rows in its positive region. It is valid if they are `full_positive`."""
        return self._examine(subsets)[0]

    def probe(self, subsets: Subsets) -> Integers:
        """`positive` for subsets that are only tests: none of them becomes `best`."""
        return self._probe(subsets | self.problem.required, self._counter)

    def repair(self, subset: Subset) -> Subset:
        """Make a subset valid, by adding the attribute that decides most rows, again and again.

        Each attribute that is tried counts as an evaluation. Ties are broken at random, also at no gain.
        """
        subset = subset | self.problem.required
        [decided] = self.probe(subset[None])
        while decided < self.full_positive or not self._rows.is_valid(subset):
            candidates = self._rng.permutation(np.flatnonzero(~subset))
            parts = np.split(candidates, range(_CANDIDATES_AT_ONCE, len(candidates), _CANDIDATES_AT_ONCE))
            counter = self._counter.for_supersets(subset, self.problem.binned)
            counts = np.concatenate([self._probe(with_each(subset, part), counter) for part in parts])
            subset[candidates[counts.argmax()]], decided = True, counts.max()
        self._note_valid(subset)
        return subset

    def prune(self, subset: Subset) -> Subset:
        """Make a valid subset a reduct, by trying to drop each member in random order."""
        subset = subset | self.problem.required
        self.spend(1)
        if not self._rows.is_valid(subset):
            raise InputError("only a valid subset can be pruned: repair it first")
        members = self._rng.permutation(np.flatnonzero(subset & ~self._fixed))
        while (half := len(members) // 2) >= _LEAST_DROPPED_AT_ONCE:  # Halves go at once, in fewer tests.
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
            valid = self._greedy_cover()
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
        """The attributes that every answer is known to hold."""
        return self.problem.required if self._core is None else self.problem.required | self._core

    def _probe(self, subsets: Subsets, counter: Callable[[Subsets], Integers]) -> Integers:
        counts = [np.empty(0, np.int64)]
        while len(subsets):
            allowed = self._affordable(len(subsets))
            self.meter.evaluations += allowed
            counts.append(counter(subsets[:allowed]))
            subsets = subsets[allowed:]
        return np.concatenate(counts)

    def _examine(self, given: ArrayLike) -> tuple[Integers, Reals]:
        subsets = np.ascontiguousarray(given, np.bool_)
        if subsets.ndim != 2 or subsets.shape[1] != self.width:
            raise InputError(
                f"a batch of subsets must have the shape (any, {self.width}), not {subsets.shape}"
            )
        if not len(subsets):
            return np.empty(0, np.int64), np.empty(0)
        allowed = self._affordable(len(subsets))
        if len(subsets) > allowed:
            parts = [self._examine(part) for part in np.split(subsets, range(allowed, len(subsets), allowed))]
            return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        if self._any_required:
            subsets = subsets | self.problem.required

        self.meter.evaluations += len(subsets)
        counts, fitness = self._counter(subsets), np.empty(len(subsets))
        total, fittest, shortest = score(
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

    def _affordable(self, wanted: int) -> int:
        """How many of so many subsets may be examined next. Ends the run if none may."""
        allowed = min(wanted, self._batch, self._allowance()) if self._limited else wanted
        if not allowed:
            self._stop("max_evaluations")
        return allowed

    def _allowance(self) -> int:
        """The evaluations left for the method. Ends the run when the time left is needed to finish."""
        self._prepare_fallback()
        if self.meter.seconds >= self._deadline:
            self._stop("time_limit")
        return max(0, self.meter.evaluations_left - self._reserve)

    def _stop(self, reason: str) -> NoReturn:
        self.stop_reason = reason
        raise LimitReached

    def _greedy_cover(self) -> Subset:
        """A short valid subset, which no method gets to see. The core lies within it."""
        valid = self.problem.required.copy()
        self.spend(1)
        valid[self._rows.grow(valid, self.problem.costs)] = True
        return valid

    def _prepare_fallback(self) -> None:
        """If the reserve is too small to prune an answer, make a greedy reduct now, past any limit."""
        if self._needs_fallback:
            self._needs_fallback = self._limited = False
            valid = self._greedy_cover()
            members = np.flatnonzero(valid & ~self.problem.required)
            self.spend(len(members))
            self._fallback, self._limited = self._rows.prune(valid, members), True

    def _record(self) -> None:
        """Add an entry to the history, if any subset was scored since the last."""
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

    def _repaired_in_time(self, raw: Subset) -> Subset | None:
        """The repair of the raw answer, unless a limit ends it. It may use half the time that is left."""
        now, limit = self.meter.seconds, self.meter.budget.time_limit
        self._deadline = np.inf if limit is None else (now + limit) / 2
        if self.stop_reason == "interrupted":
            self._deadline = min(self._deadline, now + _SECONDS_AFTER_CTRL_C)
            self._limited, self._batch = True, min(self._batch, _CANDIDATES_AT_ONCE)
        if self._rows.is_valid(raw):
            self._note_valid(raw)
            return raw
        with suppress(LimitReached):
            return self.repair(raw)
        return None

    def finish(self, raw: Subset) -> Outcome:
        """Repair and prune the raw answer, prune the shortest valid subset seen, and keep the shorter."""
        self._record()
        self._prepare_fallback()
        reason, seen = self.stop_reason, self._valid
        worth_pruning = (
            not any(np.array_equal(seen, done) for done in (raw, self._reduct) if done is not None)
            and not seen.all()
        )
        self._reserve = min(self._reserve, self._valid_length + 2)
        repaired = self._repaired_in_time(raw)
        self._deadline = np.inf
        if repaired is not None:
            self._reserve = min(self._reserve, self._valid_length + 2)
            with suppress(LimitReached):
                self.prune(repaired)
        self._reserve = 0
        if self._reduct is None or (worth_pruning and not self.meter.stop_reason()):
            with suppress(LimitReached):
                self.prune(self._valid if self._reduct is None else seen)
        if repaired is None and reason == "finished":
            reason = self.stop_reason  # The limit has changed the answer.
        reduct = self._fallback if self._reduct is None else self._reduct

        if self._core is None:  # Every result reports it. It plays no part in the search, so is not counted.
            self._core = self._rows.core(reduct)
        dependency, fixed = self._rows.positive(raw) / self.row_count, self._fixed
        left_out = 1 - raw.sum() / max(1, self.width)
        # If a reduct needs more than the fixed attributes, so does every other answer.
        return Outcome(
            subset=reduct,
            stop_reason=reason,
            lower_bound=int(fixed.sum() + (reduct != fixed).any()),
            core=self._core,
            raw=RawBest(
                attributes=tuple(
                    self.problem.binned.table.columns[index].name for index in raw.nonzero()[0].tolist()
                ),
                fitness=float(self.dependency_weight * dependency + (1 - self.dependency_weight) * left_out),
                dependency=dependency,
                is_valid=self._rows.is_valid(raw),
            ),
            history=tuple(self._history),
            found=tuple(self.found),
        )


class OwnAnswer(NamedTuple):
    """What a method returns to keep its answer as it is, under a criterion of its own."""

    subset: ArrayLike
    criterion: str


def run(method: Callable[..., Any], problem: Problem, meter: Meter) -> Outcome:
    """Run a method until it returns, meets a limit or is interrupted, and make its answer a reduct."""
    rng, answer = np.random.default_rng(meter.seed), None
    evaluator = Evaluator(problem, meter, rng, method if isinstance(method, Search) else Search())
    try:
        if not (isinstance(method, Search) and problem.rows.is_valid(problem.required)):
            answer = method(evaluator, rng)
    except LimitReached:
        pass
    except KeyboardInterrupt:
        evaluator.stop_reason = "interrupted"
    if isinstance(answer, Outcome):
        return answer
    if isinstance(answer, OwnAnswer):
        subset = _flags(answer.subset, problem)
        return Outcome(subset, "finished", optimal=False, criterion=str(answer.criterion))
    return evaluator.finish(_flags(evaluator.best if answer is None else answer, problem))


def _flags(answer: ArrayLike, problem: Problem) -> Subset:
    flags, width = np.asarray(answer), problem.rows.width
    if flags.shape != (width,) or not np.isin(flags, (0, 1)).all():
        raise InputError(f"a method must return None or {width} flags, one for each attribute")
    return flags.astype(np.bool_) | problem.required
