"""What a search knows: its best answer, its bound, and the pool of conflicts found so far."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from reducts.exact import effort
from reducts.exact.branch import Nodes
from reducts.exact.simplify import Narrowed, Simplified
from reducts.kernels.intrinsics import lowest_bit
from reducts.kernels.jit import kernel
from reducts.relations.bits import ONE, smallest, to_bits
from reducts.relations.equality.rows import rows_with_conflicts
from reducts.relations.relation import Conflicts, Relation, Subset, dearest_first, subset_of

PAIRS, KEEP = 1024, 64  # pairs of rows compared, and conflicts kept, to refute one subset
_FIRST_PAIRS, _FIRST_KEEP = 1 << 15, 256  # for the first pool
_MOST_PAIRS, _MOST_CONFLICTS, _MOST_WORDS = 1 << 27, 1 << 15, 1 << 21  # for any pool
_FEW_PAIRS_PER_ROW = 2  # With so few opposed pairs, all conflicts together are no larger than the table.
_WORTH_NARROWING = 0.75  # Stages start afresh once no more than this share of the attributes is of use.
_NEVER = 1 << 62


def is_proven(cost: int, bound: int) -> bool:
    """Whether a lower bound meets an answer's cost. One above it is false, so it must not pass as a proof."""
    if bound > cost:
        raise RuntimeError(f"internal error: the bound {bound} is above the cost {cost}")
    return bound == cost


@dataclass
class Report:
    """What one task learnt. Tasks only read the state, which takes in their reports in a fixed order."""

    effort: int = 0
    evaluations: int = 0
    bound: int = 0
    valid: Subset | None = None  # a subset that the rows have accepted
    conflicts: list[Conflicts] = field(default_factory=list)  # that a subset has missed
    bounds_with: NDArray[np.int64] | None = None  # for each attribute, a bound on the answers that use it
    nodes: Nodes | None = None  # what a tree has yet to explore


class State:
    """Invariant: some cheapest valid subset holds all `fixed` attributes, and only `allowed` ones.

    So it hits each conflict of the pool, which are cut down to the allowed attributes, and whatever
    bounds the cost of doing that bounds the answer.
    """

    def __init__(
        self,
        rows: Relation,
        costs: NDArray[np.int64],
        required: Subset,
        core: Subset,
        best: Subset,
        bound: int,
        seed: int,
        seconds_left: Callable[[], float],
    ) -> None:
        self.rows, self.costs, self.seed, self.seconds_left = rows, costs, seed, seconds_left
        self.best, self.cost, self.bound = best, int(costs @ best), bound
        self._needed = core | required
        self.fixed = self._needed | (costs == 0)
        self.allowed: Subset | None = None  # None allows all.
        self.pool: Conflicts = np.empty((0, (rows.width + 63) // 64), np.uint64)
        self.is_complete = False  # whether a subset that hits the whole pool is sure to be valid
        self.version = 0  # Within a version the pool only grows at its end, and nothing else above changes.
        self.effort = 0
        self._narrowed: Narrowed | None = None
        self.learnt: list[Conflicts] = []  # missed by subsets that were tried; a new sample keeps these
        self.next_sample = effort.FIRST_SAMPLE * effort.scan_effort(rows)

    @property
    def is_proven(self) -> bool:
        return is_proven(self.cost, self.bound)

    @property
    def undecided(self) -> Subset:
        """The attributes that are allowed and not fixed."""
        return ~self.fixed if self.allowed is None else self.allowed & ~self.fixed

    def narrowed(self) -> Narrowed:
        """The pool over the undecided attributes, as it was at the first call in this version."""
        if self._narrowed is None:
            self._narrowed = Narrowed(self.pool, self.costs, self.fixed, self.undecided.nonzero()[0])
        return self._narrowed

    def next_limit(self, bound: int) -> int:
        """The cost that a tree should rule out next, after this bound."""
        prices = self.costs[self.best & ~self._needed]
        return min(effort.next_limit(prices, bound), self.cost - 1)

    def check(self, subset: Subset, report: Report) -> Report:
        """Try a subset on the rows themselves."""
        report.effort += effort.scan_effort(self.rows)
        if len(missed := self.rows.conflicts(subset, PAIRS, KEEP)):
            report.conflicts.append(self._open_part(missed))
        else:
            report.valid = subset
        return report

    def take_in(self, reports: list[Report]) -> None:
        fresh: list[Conflicts] = []
        for report in reports:
            self.effort += report.effort
            self.bound = max(self.bound, report.bound)
            fresh += report.conflicts
            if report.valid is not None:
                self._offer(report.valid)
        if fresh:
            self.learnt += fresh
            self.pool = np.concatenate((self.pool, *fresh))
        for report in reports:
            if report.bounds_with is not None:
                self._narrow_if_worthwhile(report.bounds_with <= self.cost)

    def _offer(self, valid: Subset) -> None:
        """Keep a valid subset if it is the cheapest so far, less any members that it can spare."""
        if (cost := int(self.costs @ valid)) >= self.cost:
            return
        if cost > self.bound or not self.costs.all():
            doubtful = valid & ~self._needed
            if self.allowed is None or self.allowed[valid].all():
                doubtful &= ~self.fixed | (self.costs == 0)
                _clear_lone_hitters(self.pool, to_bits(valid), doubtful)
            valid = self.rows.prune(valid, dearest_first(doubtful.nonzero()[0], self.costs))
        self.best, self.cost = valid, int(self.costs @ valid)

    def sample_first_conflicts(self) -> None:
        self.pool = self.rows.conflicts(self.fixed, _FIRST_PAIRS, _FIRST_KEEP)

    def sample_if_due(self) -> None:
        """Spend a share of the effort so far on better conflicts, or on all of them if it pays for that."""
        if self.effort < self.next_sample:
            return
        rows, words = self.rows, self.pool.shape[1]
        pairs = min(2 * self.effort // effort.pair_effort(rows), _MOST_PAIRS)
        most = min(_MOST_CONFLICTS, _MOST_WORDS // words + KEEP)
        if rows.opposed_pairs <= _FEW_PAIRS_PER_ROW * rows.size:
            most = max(most, rows.opposed_pairs)
        keep = min(max(_FIRST_KEEP, self.effort // effort.EFFORT_PER_CONFLICT), most)
        affords_all = pairs >= rows.opposed_pairs
        is_hard = self.effort > effort.DIRECT_PROOF
        if is_hard and affords_all and rows.opposed_pairs <= most and self._complete(most):
            return
        found = rows.conflicts(self.fixed, 2 * rows.size**2 if affords_all else pairs, keep)
        self._replace_pool(np.concatenate((found, *self.learnt)))
        self.next_sample = effort.SAMPLE_GROWTH * self.effort
        if is_hard and affords_all and len(found) < keep and self._complete(most):
            return
        if (affords_all or pairs == _MOST_PAIRS) and keep == most:
            self.next_sample = _NEVER

    def _complete(self, most: int) -> bool:
        """Get every conflict, if the rows can give them. Dominated attributes are then dropped for good."""
        if (everything := self.rows.all_conflicts(self.fixed, most + 1)) is None:
            return False
        self.is_complete, self.next_sample = True, _NEVER
        self._replace_pool(everything, is_minimal=self.allowed is None)
        self._drop_dominated()
        return True

    def _narrow_if_worthwhile(self, of_use: Subset) -> None:
        undecided = self.undecided
        if np.count_nonzero(undecided & of_use) < _WORTH_NARROWING * np.count_nonzero(undecided):
            self.allowed = self.fixed | (undecided & of_use)
            self._replace_pool(self.pool)
            if self.is_complete:
                self._drop_dominated()

    def _drop_dominated(self) -> None:
        small = Simplified(self.pool, self.costs, self.fixed)
        if len(small.costs) < np.count_nonzero(self.undecided):
            self.fixed, self.allowed = small.forced, small.subset(np.ones(len(small.costs), np.bool_))
            self._replace_pool(self.pool)
            self.bound = max(self.bound, small.forced_cost)

    def _replace_pool(self, conflicts: Conflicts, is_minimal: bool = False) -> None:
        self.pool = conflicts if is_minimal else smallest(self._open_part(conflicts), len(conflicts))
        self.version, self._narrowed = self.version + 1, None

    def _open_part(self, conflicts: Conflicts) -> Conflicts:
        """The conflicts that hold no fixed attribute, cut down to the allowed ones."""
        if self.allowed is None:  # Then `fixed` is as it always was, and every subset tried has held it.
            return conflicts
        return conflicts[~(conflicts & to_bits(self.fixed)).any(axis=1)] & to_bits(self.allowed)


def state_of_sets(
    sets: NDArray[np.bool_], costs: NDArray[np.int64], seed: int, seconds_left: Callable[[], float]
) -> State:
    """The start of a search for the cheapest hitting set of given conflicts, one on each line of flags."""
    rows, nothing = rows_with_conflicts(sets), np.zeros(len(costs), np.bool_)
    grown = subset_of(rows.grow(nothing, costs), len(costs))
    return State(rows, costs, nothing, nothing, grown, 0, seed, seconds_left)


@kernel
def _clear_lone_hitters(conflicts: Conflicts, subset: NDArray[np.uint64], flags: Subset) -> None:
    """Clear the flag of each member that alone hits some conflict: the subset cannot spare it."""
    for conflict in range(len(conflicts)):
        hits, last = 0, 0
        for word in range(len(subset)):
            members = conflicts[conflict, word] & subset[word]
            if members:
                hits += 2 if members & members - ONE else 1
                last = 64 * word + lowest_bit(members)
        if hits == 1:
            flags[last] = False
