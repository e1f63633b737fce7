"""A selection as the user posed it: the table, what to predict, how rows are held out, and the candidates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reducts.options.calls import SelectCall
from reducts.options.prediction import reserved
from reducts.predict import gaps
from reducts.predict.candidates import Candidates
from reducts.predict.choice import Choice, choose
from reducts.predict.clocks import idle_clocks
from reducts.predict.folds import Fold, TableFolds
from reducts.predict.joint import Joint
from reducts.predict.metrics import Metric
from reducts.predict.models import Predictor, UserModel
from reducts.predict.outcome import Response
from reducts.predict.sample import MOST_ROWS, Sample
from reducts.predict.several import model_of
from reducts.predict.short_form import LeastSquares, choose_form
from reducts.predict.splitting import SplitPlan, split_of
from reducts.problem.pricing import with_prices
from reducts.schema.identifiers import SMALL_SPAN
from reducts.schema.table import DecisionTable
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.tables.literal import combine
from reducts.tables.loading import load_training
from reducts.tables.measurements import bin_measurements
from reducts.tables.scales import Scales, read_scales, with_totals

_FEW_CODES = 4  # values, up to which each of several outcomes may be a class
_SAMPLED_CELLS, _FEWEST_ROWS = 1_000_000, 2000
# The share of the variance between classes that a line must explain. For k unordered labels it is about 1/k.
_FOLLOWS = 0.6


@dataclass(frozen=True, eq=False)
class Task:
    """Everything about a selection that is settled once, and so is the same in every fold."""

    table: DecisionTable  # without the clocks that are of no use
    outcome: Response
    split: SplitPlan
    candidates: Candidates
    options: SelectCall
    seed: int
    as_measured: DecisionTable  # `table`, before the gaps of its priced columns were filled
    scales: Scales = frozendict()

    @classmethod
    def read(cls, X: Any, y: Any, options: SelectCall, seed: int) -> Task:
        """From any input. A continuous outcome stays a number, unless the binning needs classes."""
        options = with_prices(options)
        scales: Scales = {}
        if options.scales is not None or options.per_scale:
            _check_short_form(y, options)
            X, scales = read_scales(X, options.scales, options, reserved(options))
            if options.test is not None:
                options = replace(options, test=with_totals(options.test, scales, options))
        numeric = options.binning in (None, "frequency", "width")
        table = load_training(X, y, options, numeric_target=numeric, take_out=reserved(options))
        if numeric and (table.parts or scales or options.metric == "r2"):
            table = _with_numbers(table, options, surely=bool(scales) or options.metric == "r2")
        elif numeric and not options.as_is and options.class_weight is None and not options.metric:
            table = _with_total_as_number(table)
        return replace(cls.of(table, options, seed), scales=scales)

    @classmethod
    def of(cls, table: DecisionTable, options: SelectCall, seed: int) -> Task:
        outcome = Response.of(table, options)
        totals = np.zeros(0) if outcome.numeric else outcome.prior
        outcome = replace(outcome, metric=Metric.of(options, outcome.classes, totals))
        first = outcome.singly()[0]
        if options.estimator is not None and outcome.values.ndim > 1:
            raise InputError(f"{keyword('estimator')} needs one outcome")
        split = split_of(table, first, options)
        groups: Any = options.groups or ()
        named = [options.require, *(groups.values() if isinstance(groups, Mapping) else groups)]
        wanted = {attribute for names in named for attribute in table.locate(names)}
        if clocks := idle_clocks(table, first, split, seed, keep=wanted):
            table = table.without(clocks)
        candidates = Candidates.of(table, options)
        complete = gaps.filled(table, gaps.paid_gaps(table, candidates), seed)
        return cls(complete, outcome, split, candidates, options, seed, table)

    def model(self, sample: Sample) -> Any:
        """Our own model of a sample. A short form's is its scoring key."""
        return LeastSquares(sample) if self.scales else model_of(sample, self.seed)

    @property
    def user_model(self) -> Callable[[Sample], Predictor] | None:
        """What makes the user's estimator a model of a sample."""
        estimator = self.options.estimator
        return None if estimator is None else partial(UserModel, estimator)

    def sample(
        self, folds: TableFolds | None = None, fold: Fold | None = None, most_rows: int = MOST_ROWS
    ) -> Sample:
        """The rows of one of `folds`, or else all rows."""
        table, outcome = (self.table, self.outcome) if folds is None else (folds.table, folds.outcome)
        rng = np.random.default_rng([self.seed, 6])
        return Sample.of(self._binned(table, fold), outcome, self.split, rng, fold, most_rows)

    def choose(
        self, sample: Sample, meter: Meter, size: int | None = None, model: Joint | None = None
    ) -> Choice:
        """Run the selection on a sample. `size` fixes the number of items."""
        if self.scales:
            members = np.array([np.isin(self.table.names, list(each.signs)) for each in self.scales.values()])
            limits = self.options.per_scale, self.options.max_loss
            return choose_form(model or self.model(sample), self.candidates, members, *limits, meter)  # type: ignore[arg-type]
        candidates = self.candidates.of_size(size) if size else self.candidates
        return choose(
            sample,
            candidates,
            meter,
            self.seed,
            fixed_size=bool(size),
            max_loss=self.options.max_loss,
            user_model=self.user_model,
            model=model,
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


def _check_short_form(y: Any, options: SelectCall) -> None:
    if options.scales is None:
        raise InputError(f"{keyword('per_scale')} needs {keyword('scales')}")
    if y is not None:
        raise InputError(f"{keyword('scales')} gives the outcomes, so leave out {keyword('y')}")
    for name in ("groups", "estimator", "binning", "bins", "cuts"):
        if getattr(options, name) is not None:
            raise InputError(f"{keyword('scales')} and {keyword(name)} exclude each other")
    for name in ("max_size", "max_cost"):
        if options.per_scale and getattr(options, name) is not None:
            raise InputError(f"{keyword('per_scale')} and {keyword(name)} exclude each other")


def _with_numbers(table: DecisionTable, options: SelectCall, *, surely: bool) -> DecisionTable:
    """The table with each outcome taken for a number. Unless that is sure, a few codes each stay classes."""
    columns = [column for _, column in table.outcomes]
    nominal = {*table.nominal, *table.spell_labels(options.nominal)}
    if not all(c.kind == "number" and c.cuts is None and c.name not in nominal for c in columns):
        return table
    has_many = not options.as_is and all(len(column.values) > _FEW_CODES for column in columns)
    if not (surely or has_many or any(column.continuous for column in columns)):
        return table
    parts = tuple((codes, replace(column, continuous=True)) for codes, column in table.outcomes)
    decisions, target = combine(parts, len(table.codes))
    sentence = f"Each of {target.name} counts as a number ({keyword('nominal')} crosses them into classes)."
    notes = (*table.notes, *[Note("numeric_target", sentence)] * (not surely))
    return replace(table, decisions=decisions, target=target, parts=parts if table.parts else (), notes=notes)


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
