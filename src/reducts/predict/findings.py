"""What is added to a selection's evidence for those who must act on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reducts.predict.choice import Choice
from reducts.predict.dealing import deal
from reducts.predict.evidence import Evidence, OutcomeScore, Replacement
from reducts.predict.failures import failures
from reducts.predict.folds import TableFolds
from reducts.predict.intervals import estimate
from reducts.predict.models import Fit, Predictor
from reducts.predict.operating import calibration, operating_point, roc_points, threshold_on
from reducts.predict.sample import Sample
from reducts.predict.task import Task
from reducts.support.arrays import Integers, Reals

_INNER_FOLDS = 3
_FAILURE_CELLS, _FAILURE_ROWS = 40_000, (1000, 5000)  # of the kept columns, from which failures are scored


def fitter(task: Task, sample: Sample, model: Predictor) -> Callable[[Integers], Fit]:
    """A model's `fit`. The user's has none, so inner folds predict its training rows."""
    if (user_model := task.user_model) is None:
        return model.fit  # type: ignore[attr-defined]
    rng = np.random.default_rng([task.seed, 4])
    folds = deal(sample.outcome, sample.split, np.arange(sample.height), _INNER_FOLDS, rng)

    def fit(attributes: Integers) -> Fit:
        out_of_bag = np.tile(sample.outcome.prior, (sample.height, 1))
        for fold in folds:
            out_of_bag[fold.held_out] = user_model(sample.fold(fold)).predict(attributes)
        has_test_rows = sample.coded.lines.shape[1] > sample.height
        return Fit(np.zeros(0), out_of_bag, model.predict(attributes) if has_test_rows else out_of_bag[:0])

    return fit


def thresholds(task: Task, sample: Sample, model: Predictor, subsets: Sequence[Integers]) -> list[float]:
    """For each subset, the threshold that gives the fixed rate on the training rows, if a rate is fixed."""
    if not sample.outcome.metric.fixes_a_rate:
        return []
    fit = fitter(task, sample, model)
    return [threshold_on(sample.outcome, fit(attributes).out_of_bag) for attributes in subsets]


def with_findings(
    evidence: Evidence,
    task: Task,
    folds: TableFolds,
    kept: Sequence[Reals],
    full: Sequence[Reals],
    cuts: Reals,
) -> Evidence:
    """`cuts` has each fold's `thresholds`, for the kept columns and for all."""
    outcome = folds.outcome
    if task.scales or outcome.values.ndim > 1:
        scores = {}
        for place, (name, single) in enumerate(zip(task.table.targets, outcome.singly(), strict=True)):
            alone = replace(folds, outcome=single)
            means = (estimate(alone, [each[:, [place]] for each in both]).mean for both in (kept, full))
            scores[name] = OutcomeScore(*means)
        return replace(evidence, by_outcome=scores)
    if outcome.metric.positive is None:
        return evidence
    (once, own), (_, whole) = folds.each_row_once(kept), folds.each_row_once(full)
    curves = roc_points(once.roc(own)), roc_points(once.roc(whole))
    evidence = replace(evidence, roc=curves[0], full_roc=curves[1], calibration=calibration(once, own))
    if not cuts.size:
        return evidence
    own_point, full_point = (
        operating_point(
            folds,
            [each[:, outcome.positive] >= cut for each, cut in zip(predictions, by_fold, strict=True)],
            float(np.median(by_fold)),
        )
        for predictions, by_fold in zip((kept, full), cuts.T, strict=True)
    )
    return replace(evidence, operating_point=own_point, full_operating_point=full_point)


def with_failures(evidence: Evidence, task: Task, folds: TableFolds, choice: Choice) -> Evidence:
    """Each change in the score is measured on the delivered columns, and added to `evidence.score`."""
    candidates, kept = task.candidates, choice.items
    if not len(kept) or not evidence.informative:
        return evidence
    if folds.kind == "test":
        [fold] = folds
        sample, tested = task.sample(folds, fold), folds.outcome.rows(fold.held_out)
    else:
        rows = int(np.clip(_FAILURE_CELLS // len(kept), *_FAILURE_ROWS))
        sample, tested = task.sample(most_rows=rows), None
    model = task.user_model(sample) if task.user_model else task.model(sample)
    found = failures(fitter(task, sample, model), sample, candidates, kept, choice.ranking, tested)

    def moved(change: float) -> float:
        return float(np.clip(evidence.score + change, -np.inf if task.outcome.numeric else 0, 1))

    without, replacements = {}, {}
    for item, each in zip(kept, found, strict=True):
        without[candidates.names[item]] = moved(each.change)
        if each.replacement is not None:
            spare = Replacement(candidates.names[each.replacement], moved(each.change_if_replaced or 0))
            replacements[candidates.names[item]] = spare
    return replace(evidence, without=without, replacements=replacements)
