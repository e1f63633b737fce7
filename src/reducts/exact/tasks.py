"""The pieces of work that a search hands out. Each reads the shared state and only reports back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from reducts.exact import branch
from reducts.exact.effort import scan_effort
from reducts.exact.simplify import Simplified
from reducts.exact.walker import Walker
from reducts.relations.relation import Conflicts, Relation, Subset

PAIRS, KEEP = 1024, 64  # for the conflicts that refute one subset
SLICE = 8_000_000  # most effort before a kernel returns to Python


@dataclass
class Report:
    """What one task learnt."""

    effort: int = 0
    evaluations: int = 0
    branching: int = 0  # the part of the effort that went on the tree
    bound: int = 0
    valid: Subset | None = None
    conflicts: list[Conflicts] = field(default_factory=list)
    nodes: branch.Nodes | None = None


def check(rows: Relation, subset: Subset, report: Report) -> Report:
    """Try a subset on the rows themselves."""
    report.effort += scan_effort(rows)
    if len(missed := rows.conflicts(subset, PAIRS, KEEP)):
        report.conflicts.append(missed)
    else:
        report.valid = subset
    return report


def descend(
    rows: Relation, small: Simplified, limit: int, nodes: branch.Nodes, effort: int, quota: int
) -> Report:
    """Explore part of the tree, up to the first subset within the limit that hits all known conflicts."""
    explored = branch.explore(small.conflicts, small.costs, nodes, limit - small.forced_cost, effort, quota)
    report = Report(10_000 + explored.effort, max(1, explored.visited), explored.effort, nodes=explored.nodes)
    return check(rows, small.subset(explored.nodes[-1, 0]), report) if explored.found else report


def wander(
    rows: Relation, walker: Walker, limit: int, effort: int, quota: int, seconds_left: Callable[[], float]
) -> Report:
    """Walk on, up to the first valid subset within the limit."""
    report = Report()
    while report.effort < effort and report.evaluations < quota and report.valid is None and seconds_left():
        found, spent, steps = walker.walk(
            limit, min(SLICE, effort - report.effort), quota - report.evaluations
        )
        report.effort, report.evaluations = report.effort + spent, report.evaluations + max(1, steps)
        if found and check(rows, walker.subset.copy(), report).conflicts:
            walker.learn(report.conflicts.pop())
    return report
