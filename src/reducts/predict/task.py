"""A selection as the user posed it: the table, what to predict, how rows are held out, and the choices."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reducts.options.prediction import MAX_LOSS, reserved
from reducts.options.reading import Reading
from reducts.predict.candidates import Candidates
from reducts.predict.choice import Choice, choose
from reducts.predict.clocks import idle_clocks
from reducts.predict.folds import Fold, Folds
from reducts.predict.models import Predictor, UserModel
from reducts.predict.outcome import Outcome
from reducts.predict.sample import Sample
from reducts.predict.splitting import Split, split_of
from reducts.predict.totals import with_total_as_number
from reducts.problem.pricing import with_prices
from reducts.schema.table import DecisionTable
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.tables.loading import load_training
from reducts.tables.measurements import bin_measurements


@dataclass(frozen=True, eq=False)
class Task:
    """`options` is any group with `Splitting`. `Choosing` and the weights apply if it has them."""

    table: DecisionTable  # typed, and without the clocks that are of no use
    outcome: Outcome
    split: Split
    candidates: Candidates
    options: Any
    seed: int

    @classmethod
    def read(cls, X: Any, y: Any, options: Any, seed: int) -> Task:
        """From any input. A continuous outcome stays a number, unless the binning needs classes."""
        options = with_prices(options)
        numeric = options.binning in (None, "frequency", "width")
        table = load_training(X, y, options, numeric_target=numeric, take_out=reserved(options))
        if numeric and not options.as_is and options.class_weight is None:
            table = with_total_as_number(table)
        return cls.of(table, options, seed)

    @classmethod
    def of(cls, table: DecisionTable, options: Any, seed: int) -> Task:
        outcome = Outcome.of(table, options)
        split = split_of(table, outcome, options)
        groups = getattr(options, "groups", None) or ()
        named = [
            getattr(options, "require", None),
            *(groups.values() if isinstance(groups, Mapping) else groups),
        ]
        wanted = {attribute for names in named for attribute in table.locate(names)}
        if clocks := idle_clocks(table, outcome, split, seed, keep=wanted):
            table = table.without(clocks)
        return cls(table, outcome, split, Candidates.of(table, options), options, seed)

    @property
    def menu(self) -> Candidates:
        return self.candidates

    @property
    def max_loss(self) -> float:
        return getattr(self.options, "max_loss", MAX_LOSS)

    @property
    def user_model(self) -> Callable[[Sample], Predictor] | None:
        """What makes the user's estimator a model of a sample."""
        if (estimator := getattr(self.options, "estimator", None)) is None:
            return None
        return partial(UserModel, estimator)

    def sample(self, folds: Folds | None = None, fold: Fold | None = None) -> Sample:
        """The rows of one of `folds`, or else all rows."""
        table, outcome = (self.table, self.outcome) if folds is None else (folds.table, folds.outcome)
        rng = np.random.default_rng([self.seed, 6])
        return Sample.of(self._binned(table, fold), outcome, self.split, rng, fold)

    def choose(self, sample: Sample, meter: Meter, size: int | None = None) -> Choice:
        if size and size > len(self.candidates):
            raise InputError(
                f"{keyword('n_features_to_select')} is {size}, "
                f"but the table has {len(self.candidates):,} usable columns"
            )
        candidates = self.candidates.of_size(size) if size else self.candidates
        return choose(
            sample,
            candidates,
            meter,
            self.seed,
            fixed_size=bool(size),
            max_loss=self.max_loss,
            user_model=self.user_model,
        )

    def _binned(self, table: DecisionTable, fold: Fold | None) -> DecisionTable:
        """With the bins that the options ask for, if any. Only rows that are learnt from place the cuts."""
        options = self.options
        if not isinstance(options, Reading) or not (options.binning or options.bins or options.cuts):
            return table
        if fold is not None:
            learnt = bin_measurements(table.only_rows(fold.training), options, on_request=True).bins
            cuts = {name: learnt[name] for name in table.names if name in learnt}
            options = replace(options, binning=None, bins=None, cuts=cuts)
        return bin_measurements(table, options, on_request=True).as_table()
