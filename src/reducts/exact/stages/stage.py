"""The stages among which a search shares its effort."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from reducts.exact.branch import Nodes
from reducts.exact.state import Report, State

type Task = Callable[[], Report]


class Stage(ABC):
    """One way to lower the cost or to raise the bound. It works in rounds, and resumes where it paused."""

    def __init__(self, state: State) -> None:
        self.state = state

    def entry_effort(self) -> int | None:
        """The effort of setting up, which must be due to it before it starts; None while it has no work."""
        return 0

    def is_on_trial(self) -> bool:
        """Whether the stage is still setting up, and so keeps its share when others raise the bound."""
        return False

    @abstractmethod
    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        """One to `slots` tasks that may run together. A slot is worth `effort`, and `quota` evaluations."""

    def conclude(self, reports: list[Report]) -> None:  # noqa: B027
        """See the round's reports, in the order of the tasks, and add to them before the state does."""

    def close(self) -> None:  # noqa: B027
        """Release whatever outlives a round."""


class Tree(Stage):
    """Rules out one cost limit after another.

    Invariant: if any answer is within `limit`, then some node on the stack stands for one. So an empty
    stack is a bound. Lowering the limit and adding conflicts both keep the invariant.
    """

    nodes: Nodes
    limit = -1

    @abstractmethod
    def root(self) -> Nodes:
        """A stack that stands for all answers."""

    @abstractmethod
    def descend(self, nodes: Nodes, effort: int, quota: int) -> Report:
        """Explore part of the stack, up to the first subset within the limit that seems valid."""

    def restart(self, limit: int) -> None:
        self.nodes, self.limit = self.root(), limit

    def tasks(self, slots: int, effort: int, quota: int) -> list[Task]:
        if self.limit < self.state.bound:
            self.restart(self.state.next_limit(self.state.bound))
        self.limit = min(self.limit, self.state.cost - 1)
        lanes = min(slots, len(self.nodes))
        if lanes == 1:
            return [partial(self.descend, self.nodes, effort, quota)]
        return [partial(self.descend, self.nodes[lane::lanes].copy(), effort, quota) for lane in range(lanes)]

    def conclude(self, reports: list[Report]) -> None:
        if stacks := [report.nodes for report in reports if report.nodes is not None]:
            self.nodes = stacks[0] if len(stacks) == 1 else np.concatenate(stacks)
            if not len(self.nodes):
                reports[0].bound = self.limit + 1
