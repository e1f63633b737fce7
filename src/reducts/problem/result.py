"""The answer of `find_reduct`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reducts.options.goal import Goal
from reducts.problem.margins import Margins
from reducts.problem.question import ClassRows
from reducts.problem.statement import Iteration, RawBest
from reducts.support.display import Displayed
lazy from reducts.predict.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class Reduct(Margins, Displayed):
    """A subset of the attributes, what it keeps, and how far it is proven to be the best."""

    attributes: tuple[str, ...]  # in input order
    indices: tuple[int, ...]  # their 0-based positions in X
    lower_bound: float  # no answer is shorter or, with costs, cheaper
    optimal: bool
    criterion: str
    is_reduct: bool  # it keeps everything, and no attribute can be dropped
    cost: float  # without costs, the length with each group counted once
    full_cost: float  # of all the columns
    dependency: float
    full_dependency: float
    by_class: tuple[ClassRows, ...] = field(repr=False)  # where the dependency is below 1
    core: tuple[str, ...] | None
    rows: int
    contradicted: int  # rows that agree in every cell with a row of another decision
    unseparated: int  # other rows that no column decides, since they share every bin with such a row
    identical: int  # without a decision, the rows that repeat an earlier one
    columns: int  # attributes to choose from
    target: str
    set_aside: Mapping[str, str] = field(hash=False)
    bins: Mapping[str, Sequence[Any]] = field(hash=False)
    for_these_cuts: bool  # a part of the table may get other cuts, and with them a better answer
    lost: Mapping[str, float] = field(hash=False)  # the dependency lost to "ignore" and to "binning"
    notes: tuple[str, ...]
    method: str
    seed: int
    stop_reason: str
    evaluations: int
    seconds: float = field(compare=False)
    compile_seconds: float = field(compare=False)  # the part of `seconds` that went on compiling
    evidence: Evidence | None = field(default=None, repr=False, hash=False)  # from held-out rows, if asked
    passes: int = 0  # scans by an engine outside memory
    has_target: bool = field(default=True, repr=False)
    goal: Goal = field(default_factory=Goal, repr=False, compare=False)  # what the proof is about
    raw: RawBest | None = field(default=None, repr=False)
    history: tuple[Iteration, ...] = field(default=(), repr=False, compare=False)
    found: tuple[tuple[str, ...], ...] = field(default=(), repr=False)  # valid subsets that the method met
