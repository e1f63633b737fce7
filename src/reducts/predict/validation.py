"""The evidence for a selection: it is repeated in each fold, and scored on that fold's held-out rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reducts.options.prediction import Validation
from reducts.predict import gaps
from reducts.predict.choice import Choice
from reducts.predict.dealing import Fold
from reducts.predict.elimination import SLIGHT
from reducts.predict.evidence import Evidence, evidence_of
from reducts.predict.findings import thresholds, with_failures, with_findings
from reducts.predict.folds import TableFolds, make_folds
from reducts.predict.intervals import estimate
from reducts.predict.outcome import chance_deviation
from reducts.predict.sample import MOST_ROWS, Sample
from reducts.predict.task import Task
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter
from reducts.support.threads import in_threads

_REPEATED_CELLS, _REPEATED_ROWS = 100_000, 2000  # up to which the folds are dealt twice
_LONG = 50_000  # rows
_MOST_PREDICTIONS = 200_000  # held-out rows of a fold, times classes
_ALIKE = 0.5  # the rank correlation from which one column can be said to stand in for another
_STAND_INS = 3


@dataclass(frozen=True, eq=False)
class Validated:
    """What the folds say of a `Choice`."""

    evidence: Evidence
    path_scores: list[float]  # by round of the elimination
    chosen: list[Integers]  # the attributes that each fold kept


@dataclass(frozen=True, eq=False)
class _Run:
    """One fold's choice, and its predictions for the held-out rows."""

    attributes: Integers
    kept: Reals
    path: list[Reals]  # by round; the first round has all columns
    thresholds: list[float]  # for the kept columns and for all, if a rate is fixed


def folds_for(task: Task) -> TableFolds:
    """A small table's folds are dealt twice, which narrows the interval.

    A long one without a rare class has more rows than the selection learns from, and needs only one fold.
    """
    height, width = task.table.codes.shape
    quick = height <= _REPEATED_ROWS and height * width <= _REPEATED_CELLS and not task.user_model
    options, repeats = task.options, 2 if quick else 1
    folds = make_folds(
        task.table,
        options,
        task.seed,
        repeats=repeats,
        split=task.split,
        outcome=task.outcome,
        reading=options,
    )
    if folds.kind == "test":
        paid = gaps.paid_gaps(folds.table, task.candidates)
        return replace(folds, table=gaps.filled(folds.table, paid, task.seed))
    most_rows = min(MOST_ROWS, _MOST_PREDICTIONS // len(task.outcome.prior))
    if height >= _LONG and folds.kind == "shuffled" and options.folds == Validation.folds:
        one = replace(folds, parts=folds.parts[:1]).scored_on(most_rows, task.seed)
        if chance_deviation(task.outcome.rows(one.parts[0].held_out)) <= SLIGHT:
            return one
    return folds.scored_on(most_rows, task.seed)


def sample_for(task: Task, folds: TableFolds) -> Sample:
    """The rows that the answer is chosen on: all, but for the one held-out part of a long table."""
    if _is_one_part(folds):
        return task.sample(folds, Fold(folds.parts[0].training, np.zeros(0, np.int64)))
    return task.sample()


def _is_one_part(folds: TableFolds) -> bool:
    return len(folds) == 1 and folds.kind == "shuffled"


def validate(
    task: Task, folds: TableFolds, choice: Choice, meter: Meter, report: Callable[[], None]
) -> Validated | None:
    """None without folds, or if a limit cuts them short. `report` is called as each fold ends."""
    keeps_all = len(choice.best) == len(task.candidates)
    unseen = folds.kind == "test" or _is_one_part(folds)  # The choice did not see the held-out rows.
    scored = (
        1 if _is_one_part(folds) and not task.user_model and not task.outcome.metric.name else None
    )  # rounds; on so many rows their out-of-bag scores will do

    def run(fold: Fold) -> _Run | None:
        if meter.stop_reason():
            return None
        sample = task.sample(folds, fold)
        joint = task.model(sample)
        own = choice if unseen else task.choose(sample, meter, model=joint)
        if meter.stop_reason():
            return None
        # A fold keeps its best columns even if its fewer rows leave a doubt that anything predicts.
        attributes = task.candidates.attributes(own.best)
        model = task.user_model(sample) if task.user_model else joint
        path = [model.predict(task.candidates.attributes(each.items)) for each in own.rounds[:scored]]
        kept = path[0] if keeps_all else model.predict(attributes)
        whole = np.arange(sample.width)
        cuts = thresholds(task, sample, model, [whole if keeps_all else attributes, whole])
        report()
        return _Run(attributes, kept, path, cuts)

    runs = [each for each in in_threads(run, folds) if each]
    if not runs or len(runs) < len(folds):
        return None
    kept, paths = [each.kept for each in runs], list(zip(*(each.path for each in runs), strict=True))
    # The answer may be longer or shorter than the folds' own, and lose what they lose at its length.
    same = [set(each.items) == set(choice.best) for each in choice.rounds]
    rival = paths[same.index(True)] if any(same) and not unseen else None
    evidence = evidence_of(folds, kept, paths[0], max_loss=task.options.max_loss, rival=rival)
    if evidence is None:
        return None
    evidence = with_findings(
        evidence, task, folds, kept, paths[0], np.array([each.thresholds for each in runs])
    )
    evidence = with_failures(evidence, task, folds, replace(choice, informative=True))
    scores = [estimate(folds, by_fold).mean for by_fold in paths]
    scores += [min(1.0, scores[0] - lost) for lost in choice.out_of_bag[0] - choice.out_of_bag[len(scores) :]]
    return Validated(evidence, scores, [each.attributes for each in runs])


def stand_ins(sample: Sample, kept: Integers, chosen: Sequence[Integers]) -> dict[int, list[int]]:
    """For each kept attribute, those most like it that were chosen by the folds that left it out."""
    found = {}
    others = np.setdiff1d(np.concatenate(chosen), kept)
    likeness = np.abs(sample.ranks(kept) @ sample.ranks(others).T)
    for attribute, alike in zip(kept.tolist(), likeness, strict=True):
        offers = (alike * np.isin(others, fold) for fold in chosen if attribute not in fold)
        counts = Counter(int(others[offer.argmax()]) for offer in offers if offer.max(initial=0) >= _ALIKE)
        if counts:
            found[attribute] = [other for other, _ in counts.most_common(_STAND_INS)]
    return found
