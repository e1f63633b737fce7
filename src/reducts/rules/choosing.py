"""Which columns rules may test, and which of them deserve a precise look."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reducts.options.prediction import FEW_ROWS, OWN_METHODS, Choosing, Induction
from reducts.predict.candidates import Candidates
from reducts.predict.choice import choose
from reducts.predict.clocks import idle_clocks
from reducts.predict.coded import Coded
from reducts.predict.ensemble import Ensemble
from reducts.predict.outcome import Outcome
from reducts.predict.sample import Sample, drawn
from reducts.predict.splitting import Split
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import keywords
from reducts.tables.measurements import bin_measurements
lazy from reducts.api import find_reduct

_SHORTLIST = 6  # attributes at least; among so few, growing a rule stumbles on an interaction by itself
_SHARES_KEPT = 0.5, 0.8  # in each round towards a quick shortlist, and towards a careful one
_FEWEST_ROWS = 50  # in which an interaction stands out
_MOST_ROWS = 4000  # from which the shortlist is drawn
_MAX_LOSS = 0.003  # of the predictive selection; it keeps more columns, since rules prune for themselves


def without_clocks(
    table: DecisionTable, outcome: Outcome, split: Split, how: Induction, seed: int
) -> DecisionTable:
    """Set aside the columns that only place a row in time, unless the user named the columns."""
    return table if how.columns is not None else table.without(idle_clocks(table, outcome, split, seed))


def choose_columns(
    table: DecisionTable, outcome: Outcome, split: Split, how: Any, budget: Budget
) -> list[int]:
    """The attributes of an unbinned table that rules may test. `how` joins `Induction` and `Reading`."""
    size, width = how.n_features_to_select, table.codes.shape[1]
    if size is not None and (how.method not in OWN_METHODS or how.columns is not None):
        raise InputError(f"{keyword('n_features_to_select')} applies only to the predictive selection")
    if how.columns is not None:
        if how.method not in OWN_METHODS:
            raise InputError(f"{keyword('columns')} and {keyword('method')} exclude each other")
        return sorted(set(table.locate(how.columns)))
    if size or (how.method == "predictive" and len(table.codes) >= FEW_ROWS):
        return _predictive(table, outcome, split, size, Meter(budget))
    if how.method in OWN_METHODS:
        return list(range(width))
    reduct = find_reduct(bin_measurements(table, how), method=how.method, **keywords(budget))
    return table.locate(reduct.attributes)


def _predictive(
    table: DecisionTable, outcome: Outcome, split: Split, size: int | None, meter: Meter
) -> list[int]:
    candidates = Candidates.of(table, Choosing())
    if size and size > len(candidates):
        raise InputError(
            f"{keyword('n_features_to_select')} is {size}, "
            f"but the table has {len(candidates):,} usable columns"
        )
    sample = Sample.of(table, outcome, split, np.random.default_rng(meter.seed))
    candidates = candidates.of_size(size) if size else candidates
    choice = choose(sample, candidates, meter, meter.seed, fixed_size=bool(size), max_loss=_MAX_LOSS)
    return sorted(candidates.attributes(choice.items).tolist())


def shortlists(coded: Coded, seed: int) -> Iterator[Integers]:
    """A few attributes with most importance in an ensemble: a quick choice, and then a careful one.

    A rule grows one test at a time, and among many columns it would miss two that matter only together.
    Without the rows to see such a pair, the one list has all attributes.
    """
    width, height = coded.lines.shape
    size = max(_SHORTLIST, round(width**0.5))
    if width <= size or height < max(width, _FEWEST_ROWS):
        yield np.arange(width)
        return
    classes = tuple(range(coded.labels.max() + 1))
    outcome = Outcome(coded.labels.astype(np.intp), classes, np.ones(height), np.ones(len(classes)))
    rows, outcome = drawn(outcome, _MOST_ROWS, np.random.default_rng(seed))
    sample = Sample((), coded.rows(rows), outcome, Split("shuffled"))
    for share in _SHARES_KEPT:
        attributes, importance = np.arange(width), np.zeros(width)
        while len(attributes) > size:
            # Each round holds out other rows, and the earlier rounds steady the ranking.
            importance = importance / 2 + Ensemble(sample, seed + len(attributes)).fit(attributes).importance
            best = np.argsort(-importance, kind="stable")[: max(size, int(share * len(attributes)))]
            attributes, importance = attributes[best], importance[best]
        yield np.sort(attributes)
