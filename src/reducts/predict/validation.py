"""The selection, repeated inside each fold. Only then do the held-out rows say what it is worth."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reducts.predict.choice import Choice
from reducts.predict.ensemble import Ensemble
from reducts.predict.evidence import Evidence, estimate, evidence_of
from reducts.predict.folds import Fold, TableFolds, make_folds
from reducts.predict.models import Linear, Predictor
from reducts.predict.sample import MOST_ROWS, Sample
from reducts.predict.task import Task
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter
from reducts.support.threads import in_threads

_REPEATED_CELLS, _REPEATED_ROWS = 100_000, 2000  # up to which the folds are dealt twice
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
    attributes: Integers
    kept: Reals
    path: list[Reals]  # predictions by round; the first round has all columns


def folds_for(task: Task) -> TableFolds:
    """A small table's folds are dealt twice, which narrows the interval."""
    height, width = task.table.codes.shape
    quick = height <= _REPEATED_ROWS and height * width <= _REPEATED_CELLS and not task.user_model
    options, repeats = task.options, 2 if quick else 1
    return make_folds(
        task.table,
        options,
        task.seed,
        repeats=repeats,
        split=task.split,
        outcome=task.outcome,
        reading=options,
    )


def validate(
    task: Task, folds: TableFolds, choice: Choice, meter: Meter, report: Callable[[], None]
) -> Validated | None:
    """None without folds, or if a limit cuts them short. `report` is called as each fold ends."""
    if folds.kind != "test":
        folds = folds.scored_on(min(MOST_ROWS, _MOST_PREDICTIONS // len(task.outcome.prior)), task.seed)

    def run(fold: Fold) -> _Run | None:
        if meter.stop_reason():
            return None
        sample = task.sample(folds, fold)
        own = choice if folds.kind == "test" else task.choose(sample, meter)
        if meter.stop_reason():
            return None
        model, attributes = _model(task, sample, own), task.candidates.attributes(own.items)
        path = [model.predict(task.candidates.attributes(items)) for items in own.path]
        report()
        return _Run(attributes, model.predict(attributes), path)

    runs = [each for each in in_threads(run, folds) if each]
    if len(runs) < len(folds):
        return None
    kept, full = [each.kept for each in runs], [each.path[0] for each in runs]
    if (evidence := evidence_of(folds, kept, full, max_loss=task.options.max_loss)) is None:
        return None
    scores = [estimate(folds, by_fold).mean for by_fold in zip(*(each.path for each in runs), strict=True)]
    return Validated(evidence, scores, [each.attributes for each in runs])


def _model(task: Task, sample: Sample, choice: Choice) -> Predictor:
    if task.user_model:
        return task.user_model(sample)
    return Linear(sample) if choice.linear else Ensemble(sample, task.seed)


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
