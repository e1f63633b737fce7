"""Sharing a search's effort among its stages, by what each is gaining.

A round is dealt out as a fixed list of tasks, whose reports are taken in that order. Every choice here
rests on counted effort, so a seed gives one answer on any number of threads.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from reducts.exact import effort as model
from reducts.exact.stages.branching import Branching, ConstraintGeneration
from reducts.exact.stages.stage import Stage, Task
from reducts.exact.state import Report, State
from reducts.support.threads import in_threads, workers_of
lazy from reducts.exact.stages.components import Components
lazy from reducts.exact.stages.counting import Counting
lazy from reducts.exact.stages.cutting_planes import CuttingPlanes
lazy from reducts.exact.stages.lagrangian import Lagrangian
lazy from reducts.exact.stages.local_search import LocalSearch

_PENALTY, _MOST_LOSSES = 3, 3  # A stage's share is divided by 3 for each of its losses, up to three.
_FINISHING = 0.92  # the share of the branching tree while it expects to finish soon


@dataclass(eq=False)
class StageStatistics:
    """What a stage has spent and gained, which sets its share of the next round."""

    stage: Stage
    losses: int = 0  # times that others have raised the bound since this stage did
    spent: int = 0
    spent_at_loss: int = 0  # what it had spent when it last lost
    credit: float = 0  # its share of all effort so far, less what it has spent

    @property
    def weight(self) -> float:
        return 1 if self.stage.is_on_trial() else 1 / _PENALTY**self.losses


class Portfolio:
    """The branching tree works alone at first, so that an easy table pays for no other stage."""

    def __init__(self, state: State) -> None:
        state.sample_first_conflicts()
        self._state, self._tree = state, Branching(state)
        self._statistics: list[StageStatistics] = []

    def advance(self, quota: int, n_jobs: int | None) -> int:
        """Work for one round, on at most `quota` subsets. Returns how many were examined."""
        state, tree = self._state, self._tree
        state.sample_if_due()
        if state.is_proven:
            return 0
        if tree.explored < model.OPENING or quota < model.WORTH_SHARING or not len(state.pool):
            reports = [task() for task in tree.tasks(1, min(model.DIRECT_PROOF, state.next_sample), quota)]
            tree.conclude(reports)
        else:
            reports = self._shared_round(quota // model.SLOTS, workers_of(n_jobs))
        state.take_in(reports)
        return sum(report.evaluations for report in reports)

    def close(self) -> None:
        for stats in self._statistics:
            stats.stage.close()

    def _shared_round(self, quota: int, workers: int) -> list[Report]:
        if not self._statistics:
            self._start_stages()
        effort = model.slot_effort(self._state.effort)
        shares = self._shares()
        tasks = {a: a.stage.tasks(slots, effort, quota) for a, slots in self._deal(shares, effort).items()}
        reports = _perform(tasks, workers, self._state)
        total = 0
        for stats, own in reports.items():
            # A task lost to the time limit returns no nodes, so its tree would wrongly seem exhausted.
            if len(own) == len(tasks[stats]):
                stats.stage.conclude(own)
            spent = sum(report.effort for report in own)
            stats.spent += spent
            stats.credit -= spent
            total += spent
        for stats, share in shares.items():
            stats.credit += share * total
        self._rank(reports)
        return [report for own in reports.values() for report in own]

    def _start_stages(self) -> None:
        """These stages are imported lazily, so only hard tables pay for that."""
        state = self._state
        self._local = LocalSearch(state)
        lagrangian = Lagrangian(state)
        # Stages whose tasks cannot be split come first, so that they start first.
        whole = CuttingPlanes(state, lagrangian), self._local, ConstraintGeneration(state)
        divisible = lagrangian, Components(state, Portfolio), Counting(state), self._tree
        self._statistics = [StageStatistics(stage) for stage in (*whole, *divisible)]

    def _shares(self) -> dict[StageStatistics, float]:
        """The part of the effort that is due to each stage that has something to do."""
        busy = [stats for stats in self._statistics if stats.stage.entry_effort() is not None]
        weights = {a: a.weight for a in busy if a.stage is not self._local}
        for_bounds = (1 - self._local.share()) / sum(weights.values())
        shares = {a: weights[a] * for_bounds if a in weights else self._local.share() for a in busy}
        if self._tree.effort_to_the_proof() < model.horizon(self._state.effort):
            return {a: _FINISHING * (a.stage is self._tree) + (1 - _FINISHING) * shares[a] for a in busy}
        return shares

    def _deal(self, shares: dict[StageStatistics, float], effort: int) -> dict[StageStatistics, int]:
        """Give each slot to the stage that is furthest behind its share. A new one must afford its set-up."""
        owed = {a: a.credit + share * effort * model.SLOTS for a, share in shares.items()}
        owed = {a: due for a, due in owed.items() if a.spent or due >= (a.stage.entry_effort() or -due)}
        slots: Counter[StageStatistics] = Counter()
        for _ in range(model.SLOTS):
            neediest = max(owed, key=owed.__getitem__)
            owed[neediest] -= effort
            slots[neediest] += 1
        return {stats: slots[stats] for stats in owed if slots[stats]}

    def _rank(self, reports: dict[StageStatistics, list[Report]]) -> None:
        """Clear the losses of the stages that raised the bound furthest, and count one for each other.

        A stage loses again only once it has doubled its effort, so that a slow starter gets a fair trial.
        """
        bounds = {stats: max([0, *(report.bound for report in own)]) for stats, own in reports.items()}
        if (highest := max(bounds.values())) <= self._state.bound:
            return
        for stats in self._statistics:
            if bounds.get(stats) == highest:
                stats.losses = stats.spent_at_loss = 0
            elif stats.spent > 2 * stats.spent_at_loss:
                stats.losses, stats.spent_at_loss = min(stats.losses + 1, _MOST_LOSSES), stats.spent


class SingleStage:
    """Stands in for the portfolio while one stage has all the effort."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def advance(self, quota: int, n_jobs: int | None) -> int:
        reports = [task() for task in self._stage.tasks(1, model.SINGLE_STAGE_ROUND, quota)]
        self._stage.conclude(reports)
        self._stage.state.take_in(reports)
        return sum(report.evaluations for report in reports)

    def close(self) -> None:
        self._stage.close()


def _perform(
    tasks: dict[StageStatistics, list[Task]], workers: int, state: State
) -> dict[StageStatistics, list[Report]]:
    """Tasks that have not begun when the time is up give no report."""
    everything = [task for own in tasks.values() for task in own]
    done = iter(in_threads(lambda task: task() if state.seconds_left() else None, everything, workers))
    return {stats: list(filter(None, islice(done, len(own)))) for stats, own in tasks.items()}
