"""The one statement of a problem, which every solver receives, and the outcome that it returns."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.relations.measures import Vote
from reducts.relations.relation import Relation, Subset
from reducts.schema.table import DecisionTable


@dataclass(frozen=True)
class Requirement:
    """What counts as enough. By default a subset must tell apart all that the relation asks for."""

    epsilon: float | None = None  # the share of the decided rows that may be lost
    max_size: int | None = None  # if no subset this short is enough, the best one is wanted
    vote: Vote | None = None  # if given, errors count and not decided rows
    allowed_errors: int = 0  # beyond those of all attributes, in the vote's units of weight


@dataclass(frozen=True, eq=False)
class Problem:
    """Which pairs of a table's rows must be told apart, what counts as enough, and at what cost."""

    binned: Binned
    rows: Relation
    costs: NDArray[np.int64]  # by attribute, in whole units
    required: Subset
    unit: Fraction | int = 1  # what a cost of 1 stands for
    requirement: Requirement = Requirement()

    @property
    def table(self) -> DecisionTable:
        """The codes that the search sees, for a user's own method."""
        return self.binned.as_table()

    def amount(self, cost: int) -> float:
        """A cost in the user's terms. Without costs it is a length, and stays an integer."""
        return cost if isinstance(self.unit, int) else float(cost * self.unit)


@dataclass(frozen=True)
class RawBest:
    """A population method's own answer, before repair and pruning. It need not be valid."""

    attributes: tuple[str, ...]
    fitness: float
    dependency: float
    is_valid: bool


@dataclass(frozen=True)
class Iteration:
    """One entry of a population method's history."""

    iteration: int  # from 1
    best_fitness: float  # so far
    mean_fitness: float  # of the subsets examined in this iteration
    length: int  # of the fittest subset so far
    evaluations: int  # so far, cache hits included
    cache_hits: int
    seconds: float
    size: int | None = None  # the k being searched, by a method that takes one size at a time


@dataclass(frozen=True, eq=False)
class Outcome:
    """A method's answer, on codes."""

    subset: Subset
    stop_reason: str
    lower_bound: int = 0  # in the units of `Problem.costs`
    optimal: bool | None = None  # where meeting the bound does not settle it
    core: Subset | None = None  # where the method came by it
    criterion: str | None = None  # where the method keeps one of its own
    raw: RawBest | None = None
    history: tuple[Iteration, ...] = ()
    found: tuple[Subset, ...] = ()  # other valid subsets that the method keeps
