"""A selection as the user posed it: the table, what to predict, how rows are held out, and the candidates."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reducts.options.calls import SelectCall
from reducts.options.prediction import reserved
from reducts.predict.candidates import Candidates
from reducts.predict.choice import Choice, choose
from reducts.predict.clocks import idle_clocks
from reducts.predict.ensemble import Ensemble
from reducts.predict.evidence import Evidence, estimate, evidence_of
from reducts.predict.folds import Fold, TableFolds, make_folds
from reducts.predict.models import Linear, Predictor, UserModel
from reducts.predict.outcome import Response
from reducts.predict.sample import MOST_ROWS, Sample
from reducts.predict.splitting import SplitPlan, split_of
from reducts.problem.pricing import with_prices
from reducts.schema.identifiers import SMALL_SPAN
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter
from reducts.support.notes import Note, keyword
from reducts.support.threads import in_threads
from reducts.tables.loading import load_training
from reducts.tables.measurements import bin_measurements

_SAMPLED_CELLS, _FEWEST_ROWS = 1_000_000, 2000
# The share of the variance between classes that a line must explain. For k unordered labels it is about 1/k.
_FOLLOWS = 0.6

_REPEATED_CELLS, _REPEATED_ROWS = 100_000, 2000  # up to which the folds are dealt twice
_MOST_PREDICTIONS = 200_000  # held-out rows of a fold, times classes
_ALIKE = 0.5  # the rank correlation from which one column can be said to stand in for another
_STAND_INS = 3


@dataclass(frozen=True, eq=False)
class Task:
    """Everything about a selection that is settled once, and so is the same in every fold."""

    table: DecisionTable  # without the clocks that are of no use
    outcome: Response
    split: SplitPlan
    candidates: Candidates
    options: SelectCall
    seed: int

    @classmethod
    def read(cls, X: Any, y: Any, options: SelectCall, seed: int) -> Task:
        """From any input. A continuous outcome stays a number, unless the binning needs classes."""
        options = with_prices(options)
        numeric = options.binning in (None, "frequency", "width")
        table = load_training(X, y, options, numeric_target=numeric, take_out=reserved(options))
        if numeric and not options.as_is and options.class_weight is None:
            table = _with_total_as_number(table)
        return cls.of(table, options, seed)

    @classmethod
    def of(cls, table: DecisionTable, options: SelectCall, seed: int) -> Task:
        outcome = Response.of(table, options)
        split = split_of(table, outcome, options)
        groups = options.groups or ()
        named = [options.require, *(groups.values() if isinstance(groups, Mapping) else groups)]
        wanted = {attribute for names in named for attribute in table.locate(names)}
        if clocks := idle_clocks(table, outcome, split, seed, keep=wanted):
            table = table.without(clocks)
        return cls(table, outcome, split, Candidates.of(table, options), options, seed)

    @property
    def user_model(self) -> Callable[[Sample], Predictor] | None:
        """What makes the user's estimator a model of a sample."""
        estimator = self.options.estimator
        return None if estimator is None else partial(UserModel, estimator)

    def sample(self, folds: TableFolds | None = None, fold: Fold | None = None) -> Sample:
        """The rows of one of `folds`, or else all rows."""
        table, outcome = (self.table, self.outcome) if folds is None else (folds.table, folds.outcome)
        rng = np.random.default_rng([self.seed, 6])
        return Sample.of(self._binned(table, fold), outcome, self.split, rng, fold)

    def choose(self, sample: Sample, meter: Meter, size: int | None = None) -> Choice:
        """Run the selection on a sample. `size` fixes the number of items."""
        candidates = self.candidates.of_size(size) if size else self.candidates
        return choose(
            sample,
            candidates,
            meter,
            self.seed,
            fixed_size=bool(size),
            max_loss=self.options.max_loss,
            user_model=self.user_model,
        )

    def _binned(self, table: DecisionTable, fold: Fold | None) -> DecisionTable:
        """With the bins that the options ask for, if any. Only rows that are learnt from place the cuts."""
        options = self.options
        if not (options.binning or options.bins or options.cuts):
            return table
        if fold is not None:
            learnt = bin_measurements(table.only_rows(fold.training), options, on_request=True).bins
            cuts = {name: learnt[name] for name in table.names if name in learnt}
            options = replace(options, binning=None, bins=None, cuts=cuts)
        return bin_measurements(table, options, on_request=True).as_table()


def _with_total_as_number(table: DecisionTable) -> DecisionTable:
    """The table with its many numbered classes taken for a number, if the columns follow their order.

    Whole numbers may label classes or be a quantity, such as a questionnaire's total from 0 to 27.
    """
    target = table.target
    if target.kind != "number" or target.continuous or target.declared or target.cuts is not None:
        return table
    if np.count_nonzero(np.bincount(table.decisions)) <= SMALL_SPAN + 1 or not _follow_order(table):
        return table
    sentence = f"The decision {target.name!r} counts as a number ({keyword('nominal')} makes it classes)."
    notes = (*table.notes, Note("numeric_target", sentence))
    return replace(table, target=replace(target, continuous=True), notes=notes)


def _follow_order(table: DecisionTable) -> bool:
    """Whether straight lines explain most of how the columns differ between the values of the decision."""
    height, width = table.codes.shape
    step = 1 + height // max(_FEWEST_ROWS, _SAMPLED_CELLS // width)
    codes, labels = table.codes[::step].astype(np.float64), table.decisions[::step]
    codes -= codes.mean(axis=0)
    codes /= np.linalg.norm(codes, axis=0).clip(1e-12)
    _, ranks, counts = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), width))
    np.add.at(sums, ranks, codes)
    # Both shares of the variance are less what chance alone would give them.
    by_chance = np.count_nonzero(codes.any(axis=0)) / len(labels)
    by_classes = (np.square(sums) / counts[:, None]).sum() - (len(counts) - 1) * by_chance
    centred = ranks - ranks.mean()
    by_line = np.square(centred @ codes).sum() / max(centred @ centred, 1) - by_chance
    return bool(by_line > max(_FOLLOWS * by_classes, 3 * by_chance))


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
