"""The answer of `find_reduct`, and what it remembers of the table that gave it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from reducts.discretize.binned import Binned
from reducts.options.goal import Goal
from reducts.options.reading import Reading
from reducts.problem.margins import Margins
from reducts.problem.question import ClassRows
from reducts.problem.statement import Iteration, RawBest
from reducts.schema.table import DecisionTable
from reducts.support.display import Displayed
lazy from reducts.predict.evidence import Evidence


class Origin(NamedTuple):
    """What writing a file about a result needs, so that the input is neither read nor binned again."""

    path: str | os.PathLike[str] | None = None  # of the file, folder or pattern, if X was one
    reading: Reading = Reading()
    table: DecisionTable | None = None  # None on an engine
    binned: Binned | None = None  # as it was searched; None for a selection too


class WithOrigin:
    """A frozen result whose `Origin` is no field: pickles, copies, comparisons and JSON all leave it out."""

    _origin = Origin()

    def _amended(self, **changes: object) -> Self:
        """Unlike `dataclasses.replace`, this keeps the origin, and leaves deferred notes unread."""
        amended = object.__new__(type(self))
        vars(amended).update(vars(self), **changes)
        return amended

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in vars(self) if name != "_origin"}


class DeferredNotes:
    """A field of notes that may be given as a function of the result, to be called on the first reading."""

    def __get__(self, result: Reduct | None, owner: type | None = None) -> tuple[str, ...]:
        if result is None:
            raise AttributeError("notes")  # This tells `dataclass` that the field has no default.
        if callable(notes := vars(result)["notes"]):
            notes = vars(result)["notes"] = notes(result)
        return notes

    def __set__(self, result: Reduct, notes: tuple[str, ...] | Callable[[Reduct], tuple[str, ...]]) -> None:
        vars(result)["notes"] = notes


@dataclass(frozen=True, kw_only=True)
class Reduct(Margins, WithOrigin, Displayed):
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
    for_these_cuts: bool  # some column is binned, so the proof and the core are about the intervals in `bins`
    lost: Mapping[str, float] = field(hash=False)  # the dependency lost to "ignore" and to "binning"
    notes: DeferredNotes = DeferredNotes()
    method: str
    seed: int
    stop_reason: str
    evaluations: int
    seconds: float = field(compare=False)
    compile_seconds: float = field(compare=False)  # the part of `seconds` that went on compiling
    evidence: Evidence | None = field(default=None, repr=False, hash=False)  # from held-out rows, if asked
    verified: Literal["answer", "proof"] | None = None  # what the independent check confirmed, if asked
    passes: int = 0  # scans by an engine outside memory
    has_target: bool = field(default=True, repr=False)
    goal: Goal = field(default_factory=Goal, repr=False, compare=False)  # what the proof is about
    raw: RawBest | None = field(default=None, repr=False)
    history: tuple[Iteration, ...] = field(default=(), repr=False, compare=False)
    found: tuple[tuple[str, ...], ...] = field(default=(), repr=False)  # valid subsets that the method met
