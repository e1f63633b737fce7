"""Sharing a search's effort among its stages, by what each is gaining.

A round is dealt out as a fixed list of tasks, whose reports are taken in that order. Every choice here
rests on counted effort, so a seed gives one answer on any number of threads.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from reducts.exact import effort as model
from reducts.exact.branching import Branching
from reducts.exact.stage import Stage, Task
from reducts.exact.state import Report, State
from reducts.support.threads import in_threads, workers_of
lazy from reducts.exact.components import Components
lazy from reducts.exact.counting import Counting
lazy from reducts.exact.cutting import Cutting
lazy from reducts.exact.excerpt import Excerpt
lazy from reducts.exact.lagrangian import Lagrangian
lazy from reducts.exact.local_search import LocalSearch

_PENALTY, _MOST_LOSSES = 3, 3  # Each loss in a row divides the share of a stage that seeks bounds.
_FINISHING = 0.92  # the share of the branching tree while its proof is in sight


@dataclass(eq=False)
class Account:
    """One stage's standing."""

    stage: Stage
    losses: int = 0  # times that others have raised the bound since this stage did
    spent: int = 0
    spent_at_loss: int = 0
    credit: float = 0  # its share of all effort so far, less what it has spent

    @property
    def weight(self) -> float:
        return 1 if self.stage.is_on_trial() else 1 / _PENALTY**self.losses


class Portfolio:
    """The branching tree works alone at first, so that an easy table pays for no other stage."""

    def __init__(self, state: State) -> None:
        state.sample_first_conflicts()
        self._state, self._tree = state, Branching(state)
        self._accounts: list[Account] = []

    def advance(self, quota: int, n_jobs: int | None) -> int:
        """Work for one round, on at most `quota` subsets. Returns how many were examined."""
        state, tree = self._state, self._tree
        state.harvest_if_due()
        if state.is_proven:
            return 0
        if tree.explored < model.ALONE or quota < model.WORTH_SHARING or not len(state.pool):
            reports = [task() for task in tree.tasks(1, min(model.BOLD, state.next_harvest), quota)]
            tree.conclude(reports)
        else:
            reports = self._shared_round(quota // model.SLOTS, workers_of(n_jobs))
        state.take_in(reports)
        return sum(report.evaluations for report in reports)

    def close(self) -> None:
        for account in self._accounts:
            account.stage.close()

    def _shared_round(self, quota: int, workers: int) -> list[Report]:
        if not self._accounts:
            self._open_accounts()
        effort = model.slot_effort(self._state.effort)
        shares = self._shares()
        tasks = {a: a.stage.tasks(slots, effort, quota) for a, slots in self._deal(shares, effort).items()}
        reports = _perform(tasks, workers, self._state)
        total = 0
        for account, own in reports.items():
            if len(own) == len(tasks[account]):  # A tree that lacks a lane's nodes would seem exhausted.
                account.stage.conclude(own)
            spent = sum(report.effort for report in own)
            account.spent, account.credit, total = (
                account.spent + spent,
                account.credit - spent,
                total + spent,
            )
        for account, share in shares.items():
            account.credit += share * total
        self._rank(reports)
        return [report for own in reports.values() for report in own]

    def _open_accounts(self) -> None:
        """Only hard tables pay for importing these stages."""
        state = self._state
        self._local = LocalSearch(state)
        lagrangian = Lagrangian(state)
        # Stages whose tasks cannot be split come first, so that they start first.
        whole = Cutting(state, lagrangian), self._local, Excerpt(state)
        divisible = lagrangian, Components(state), Counting(state), self._tree
        self._accounts = [Account(stage) for stage in (*whole, *divisible)]

    def _shares(self) -> dict[Account, float]:
        """The part of the effort that is due to each stage that has something to do."""
        busy = [account for account in self._accounts if account.stage.entry_effort() is not None]
        weights = {a: a.weight for a in busy if a.stage is not self._local}
        for_bounds = (1 - self._local.share()) / sum(weights.values())
        shares = {a: weights[a] * for_bounds if a in weights else self._local.share() for a in busy}
        if self._tree.effort_to_the_proof() < model.horizon(self._state.effort):
            return {a: _FINISHING * (a.stage is self._tree) + (1 - _FINISHING) * shares[a] for a in busy}
        return shares

    def _deal(self, shares: dict[Account, float], effort: int) -> dict[Account, int]:
        """Each slot goes to the stage that is owed most."""
        owed = {a: a.credit + share * effort * model.SLOTS for a, share in shares.items()}
        owed = {a: due for a, due in owed.items() if a.spent or due >= (a.stage.entry_effort() or -due)}
        slots: Counter[Account] = Counter()
        for _ in range(model.SLOTS):
            creditor = max(owed, key=owed.__getitem__)
            owed[creditor] -= effort
            slots[creditor] += 1
        return {account: slots[account] for account in owed if slots[account]}

    def _rank(self, reports: dict[Account, list[Report]]) -> None:
        """The stages that have raised the bound furthest lead. Each other loses, once for a fair trial."""
        bounds = {account: max([0, *(report.bound for report in own)]) for account, own in reports.items()}
        if (highest := max(bounds.values())) <= self._state.bound:
            return
        for account in self._accounts:
            if bounds.get(account) == highest:
                account.losses = account.spent_at_loss = 0
            elif account.spent > 2 * account.spent_at_loss:
                account.losses, account.spent_at_loss = min(account.losses + 1, _MOST_LOSSES), account.spent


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


def _perform(tasks: dict[Account, list[Task]], workers: int, state: State) -> dict[Account, list[Report]]:
    """Tasks that have not begun when the time is up give no report."""
    everything = [task for own in tasks.values() for task in own]
    done = iter(in_threads(lambda task: task() if state.seconds_left() else None, everything, workers))
    return {account: list(filter(None, islice(done, len(own)))) for account, own in tasks.items()}
