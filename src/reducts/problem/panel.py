"""Many panels are equally short. A laboratory wants the one whose markers are easiest to call."""

from dataclasses import replace

from reducts.problem.question import Question
from reducts.problem.statement import Outcome
from reducts.relations.bits import to_flags
from reducts.relations.relation import Subset, dearest_first, subset_of, without
from reducts.tables.markers import flaws_of

_PAIRS, _CONFLICTS = 1024, 64  # by which substitutes are shortlisted
_MOST_TRIED = 16  # for each marker


def with_surer_markers(question: Question, outcome: Outcome) -> Outcome:
    """Each marker in turn gives way to a substitute that costs no more and fails less often.

    Of two that fail as often, the one with fewer heterozygotes wins, since those are miscalled most.
    """
    problem, subset = question.problem, outcome.subset
    if not question.table.markers or question.grouping or question.goal.may_lose:
        return outcome
    for member in (subset & ~problem.required).nonzero()[0].tolist():
        subset = _with_substitute(question, subset, member)
    if subset is outcome.subset:
        return outcome
    # A substitute may do the work of two.
    subset = problem.rows.prune(
        subset, dearest_first((subset & ~problem.required).nonzero()[0], problem.costs)
    )
    is_proven = problem.costs @ subset == outcome.lower_bound
    return replace(outcome, subset=subset, stop_reason="proven" if is_proven else outcome.stop_reason)


def _with_substitute(question: Question, subset: Subset, member: int) -> Subset:
    rows, costs, others = question.problem.rows, question.problem.costs, without(subset, member)
    hits_all = to_flags(rows.conflicts(others, _PAIRS, _CONFLICTS), rows.width).all(axis=0)
    flaws = flaws_of(question.table, (hits_all & ~others & (costs <= costs[member])).nonzero()[0].tolist())
    better = [j for j in flaws if member in flaws and flaws[j] < flaws[member]]
    for j in sorted(better, key=lambda j: (flaws[j], j))[:_MOST_TRIED]:
        if rows.is_valid(swapped := others | subset_of([j], rows.width)):
            return swapped
    return subset
