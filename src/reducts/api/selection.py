"""`select_columns`: the fewest, or cheapest, columns that predict new rows, and the evidence that they do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from reducts.analysis.result import Origin, WithOrigin
from reducts.api.origin import path_of
from reducts.options.calls import SelectCall
from reducts.options.reading import Reading
from reducts.predict import gaps
from reducts.predict.choice import Choice
from reducts.predict.evidence import Evidence
from reducts.predict.folds import TableFolds
from reducts.predict.sample import Sample
from reducts.predict.short_form import ScaleKey, scoring_key
from reducts.predict.task import Task
from reducts.predict.validation import Validated, folds_for, sample_for, stand_ins, validate
from reducts.support.arrays import Indices
from reducts.support.budget import Meter, Progress
from reducts.support.display import Displayed
from reducts.support.errors import InputError, Interrupted
from reducts.support.notes import Note, keyword, no_evidence
from reducts.support.options import part, takes
lazy from reducts.api.bedside import check_scorable, rules_on
lazy from reducts.rules.rule_set import RuleSet

_LEAKING = 0.99  # the held-out score of one column


@dataclass(frozen=True)
class Purchase:
    """A column, or a group of columns that come together."""

    name: str
    attributes: tuple[str, ...]
    cost: float


@dataclass(frozen=True)
class CurvePoint:
    """One set of columns on the way from all of them to one."""

    size: int  # columns, with each group counted once
    cost: float
    attributes: tuple[str, ...]
    score: float | None  # of the sets that the folds had at the same step; None without evidence
    kept: bool  # whether this is the answer
    items: tuple[str, ...] = ()  # the names of its groups, and of its columns that are in none


@dataclass(frozen=True, kw_only=True)
class Selection(WithOrigin, Displayed):
    """Columns chosen on all rows, beside what the same procedure scores on rows that it has not seen."""

    attributes: tuple[str, ...]  # in input order; none if nothing predicts
    indices: tuple[int, ...]  # their 0-based positions in X
    cost: float  # without costs, their number with each group counted once
    full_cost: float
    evidence: Evidence | None  # None without folds
    curve: tuple[CurvePoint, ...]  # from the cheapest up
    frequency: Mapping[str, float] = field(hash=False)  # by column, the share of the folds that chose it
    stand_ins: Mapping[str, tuple[str, ...]] = field(hash=False)  # what folds chose in place of a kept one
    bought: tuple[Purchase, ...]  # the kept columns or groups, the most useful first
    groups: Mapping[str, tuple[str, ...]] = field(hash=False)  # the columns of each group, kept or not
    measured: Mapping[str, float] = field(hash=False)  # by kept column, the share of rows that have a value
    scales: Mapping[str, ScaleKey] = field(hash=False)  # a short form's scoring key
    informative: bool  # false if nothing predicts clearly better than guessing
    priced: bool
    class_weighted: bool  # whether some classes counted more than others in learning
    capped: bool  # whether `max_size` or `max_cost` ruled out what would have been kept
    model: str  # that scored the evidence: ensemble, which is our own, or the name of the user's estimator
    target: str
    rows: int
    columns: int  # attributes to choose from
    set_aside: Mapping[str, str] = field(hash=False)
    notes: tuple[str, ...]
    seed: int
    stop_reason: str
    seconds: float = field(compare=False)

    @cached_property
    def rules(self) -> RuleSet:
        """A points score on the kept columns, with its own `evidence`. It is drawn when first asked for."""
        if (draw := vars(self).get("_draw")) is None:
            raise InputError("a copied selection has no rows to draw from; read its rules before copying it")
        return draw()

    @property
    def has_rules(self) -> bool:
        """Whether `rules` have been drawn."""
        return "rules" in vars(self)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in super().__getstate__().items() if name != "_draw"}


@takes(SelectCall)
def select_columns(call: SelectCall) -> Selection:
    """Find the fewest, or cheapest, columns that predict new rows about as well as all of them do.

    X and y are as for `find_reduct`, but a continuous y stays a number and no column is binned. The
    selection is repeated inside each fold, so the evidence owes nothing to the rows that it is scored on.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (300, 8))
    >>> selection = select_columns(X, X[:, 3] ^ X[:, 5])
    >>> selection.attributes, selection.evidence.holds
    (('x3', 'x5'), True)
    """
    meter = Meter(call)
    task = Task.read(call.X, call.y, call, meter.seed)
    if call.max_conditions:
        check_scorable(task)
    folds = folds_for(task)
    selection, chosen = _select(task, folds, meter)
    kept = np.array(task.table.locate(selection.attributes), np.int64)
    selection = selection._amended(
        _origin=Origin(path_of(call.X), part(Reading, call), task.as_measured),
        _draw=lambda: rules_on(task, folds, kept, chosen),
    )
    if selection.stop_reason == "interrupted":
        raise Interrupted(selection)
    return selection._amended(rules=selection.rules) if call.max_conditions else selection


def _select(task: Task, folds: TableFolds, meter: Meter) -> tuple[Selection, Sequence[Indices]]:
    """The selection, and the attributes that each fold kept."""
    sample = sample_for(task, folds)
    choice = task.choose(sample, meter)
    notes = (*folds.table.notes, *_leak(task, sample, choice))
    selection = _unvalidated(task, choice, notes, meter)
    try:
        report = _reporter(meter, selection.cost, len(folds))
        validated = validate(task, folds, choice, meter, report)
    except KeyboardInterrupt:
        return _without_evidence(selection, "interrupted", "the run was interrupted"), ()
    if validated:
        # The held-out rows know better than the choice whether anything predicts.
        choice = replace(choice, informative=choice.informative or validated.evidence.informative)
        return _with_evidence(
            _unvalidated(task, choice, notes, meter), task, sample, choice, validated
        ), validated.chosen
    selection = replace(selection, seconds=meter.seconds)
    if limit := meter.stop_reason():
        return _without_evidence(selection, limit, f"{keyword(limit)} was reached"), ()
    if task.options.folds < 2 and not len(folds):
        return selection, ()
    return _without_evidence(selection, "finished", "too few rows differ in their outcome"), ()


def _leak(task: Task, sample: Sample, choice: Choice) -> list[Note]:
    """A column that predicts all but perfectly by itself is often derived from the outcome."""
    last, target = choice.rounds[-1], task.table.target.name
    alone = _names(task, task.candidates.attributes(last.items))
    if len(alone) > 1 or sample.width == 1 or not choice.out_of_bag[-1] >= _LEAKING:
        return []
    remedy = f"If it is derived from {target}, {keyword('ignore')} removes it."
    return [Note("leak", f"{alone[0]} alone gives {target} for all rows, or nearly. {remedy}")]


def _reporter(meter: Meter, cost: float, folds: int) -> Callable[[], None]:
    """Progress has the cost of the answer, and the folds done so far as its `passes`."""
    done = count()

    def report() -> None:
        if meter.budget.progress:
            meter.budget.progress(Progress(cost, 0, next(done)))

    if folds:
        report()
    return report


def _unvalidated(task: Task, choice: Choice, notes: Sequence[str], meter: Meter) -> Selection:
    table, candidates, estimator = task.table, task.candidates, task.options.estimator
    attributes = candidates.attributes(choice.items)
    paid = gaps.paid_gaps(task.as_measured, candidates)
    return Selection(
        attributes=_names(task, attributes),
        indices=tuple(int(table.positions[attribute]) for attribute in attributes),
        cost=candidates.cost(choice.items),
        full_cost=candidates.cost(range(len(candidates))),
        evidence=None,
        curve=_curve(task, choice, None),
        frequency={},
        stand_ins={},
        bought=tuple(
            Purchase(
                candidates.names[item], _names(task, candidates.attributes([item])), candidates.cost([item])
            )
            for item in choice.items
        ),
        groups=_groups(task),
        measured=gaps.measured(task.as_measured, attributes),
        scales=scoring_key(task.model(task.sample()), table, task.scales, attributes) if task.scales else {},
        informative=choice.informative,
        priced=candidates.priced,
        class_weighted=len(set(task.outcome.class_weights)) > 1,
        capped=choice.capped,
        model=("linear" if task.scales else "ensemble") if estimator is None else type(estimator).__name__,
        target=table.target.name,
        rows=len(table.codes),
        columns=table.codes.shape[1],
        set_aside=dict(table.set_aside),
        notes=(*notes, *gaps.notes_on_gaps(task.as_measured, task.outcome, attributes, paid)),
        seed=task.seed,
        stop_reason="finished",
        seconds=meter.seconds,
    )


def _with_evidence(
    selection: Selection, task: Task, sample: Sample, choice: Choice, validated: Validated
) -> Selection:
    names, chosen = task.table.names, validated.chosen
    shares = np.bincount(np.concatenate(chosen), minlength=len(names)) / len(chosen)
    others = stand_ins(sample, task.candidates.attributes(choice.items), chosen)
    without = validated.evidence.without or {}
    return replace(
        selection,
        evidence=validated.evidence,
        bought=tuple(sorted(selection.bought, key=lambda each: without.get(each.name, 0))),
        informative=choice.informative and validated.evidence.informative,
        curve=_curve(task, choice, validated),
        frequency=dict(zip(names, shares.tolist(), strict=True)),
        stand_ins={names[attribute]: _names(task, found) for attribute, found in others.items()},
    )


def _without_evidence(selection: Selection, stop_reason: str, cause: str) -> Selection:
    note = no_evidence(cause)
    return replace(selection, notes=(*selection.notes, note), stop_reason=stop_reason)


def _curve(task: Task, choice: Choice, validated: Validated | None) -> tuple[CurvePoint, ...]:
    """The rounds of the elimination, with the answer in place of the round that costs the same."""
    candidates = task.candidates

    def point(items: Indices, score: float | None, kept: bool) -> CurvePoint:
        names = tuple(candidates.names[item] for item in sorted(items))
        return CurvePoint(
            len(items), candidates.cost(items), _names(task, candidates.attributes(items)), score, kept, names
        )

    scores: Sequence[float | None] = validated.path_scores if validated else [None] * len(choice.rounds)
    answer = point(choice.items, validated.evidence.score if validated else None, True)
    rounds = [point(each.items, score, False) for each, score in zip(choice.rounds, scores, strict=True)]
    others = [each for each in rounds if (each.cost, each.size) != (answer.cost, answer.size)]
    return tuple(sorted([answer, *others], key=lambda each: (each.cost, each.size)))


def _groups(task: Task) -> dict[str, tuple[str, ...]]:
    candidates = task.candidates
    named = enumerate(candidates.names if task.options.groups else ())
    members = {name: _names(task, candidates.attributes([item])) for item, name in named}
    return {name: columns for name, columns in members.items() if columns != (name,)}


def _names(task: Task, attributes: Iterable[int]) -> tuple[str, ...]:
    names = task.table.names
    return tuple(names[attribute] for attribute in attributes)
