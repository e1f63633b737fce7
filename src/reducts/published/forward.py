"""What the greedy comparators share: limits, Ctrl-C, and pruning under their own criteria."""

from collections.abc import Callable, Iterator

import numpy as np

from reducts.problem.statement import Outcome, Problem
from reducts.relations.relation import Subset, subset_of
from reducts.support.budget import Meter

_SEARCH_SHARE = 2 / 3  # of a time limit


def select_forward(
    problem: Problem,
    meter: Meter,
    add_attributes: Callable[[list[int]], Iterator[int]],
    is_valid: Callable[[Subset], bool],
    criterion: str,
    monotone: bool = True,
    prune: bool = True,
) -> Outcome:
    """Run a greedy search, which appends to a list and yields how many subsets it examines next.

    The search stops early enough to leave part of each limit to pruning, and then takes all remaining
    attributes. Pruning always finishes, so that the answer is a reduct under the criterion. Without
    `prune`, the answer is what the search has chosen, also if it was stopped.
    """
    chosen = np.flatnonzero(problem.required).tolist()
    required, reason = len(chosen), None
    try:
        for subsets in add_attributes(chosen):
            if reason := _limit_met(
                meter, subsets + 2 * problem.rows.width * prune, _SEARCH_SHARE if prune else 1
            ):
                break
            meter.evaluations += subsets
    except KeyboardInterrupt:
        reason = "interrupted"

    kept = subset_of(chosen, problem.rows.width)
    if not prune:
        return Outcome(kept, reason or "finished", optimal=False, criterion=criterion)
    pending = [[attribute] for attribute in chosen[required:]]
    if reason and not kept.all():
        pending.append(np.flatnonzero(~kept).tolist())
        kept[:] = True
    while pending:
        length = kept.sum()
        _prune(kept, pending, is_valid, meter)
        if not monotone and kept.sum() < length:
            pending = [[attribute] for attribute in np.flatnonzero(kept & ~problem.required).tolist()]
    return Outcome(kept, reason or "finished", criterion=criterion)


def _limit_met(meter: Meter, evaluations: int, time_share: float) -> str | None:
    if evaluations > meter.evaluations_left:
        return "max_evaluations"
    limit = meter.budget.time_limit
    return "time_limit" if limit is not None and meter.seconds >= time_share * limit else None


def _prune(kept: Subset, pending: list[list[int]], is_valid: Callable[[Subset], bool], meter: Meter) -> None:
    """Drop each group that can be spared, the last first, and try the halves of any other."""
    while pending:
        group = pending.pop()
        kept[group] = False
        meter.evaluations += 1
        if not is_valid(kept):
            kept[group] = True
            if len(group) > 1:
                pending += [group[: len(group) // 2], group[len(group) // 2 :]]
