"""Which columns rules may test, and which of them deserve a closer look."""

import numpy as np

from reducts.predict.coded import Coded, Counts
from reducts.predict.evidence import FEW_ROWS
from reducts.predict.outcome import Outcome
from reducts.predict.selection import _eliminate, select
from reducts.rules.options import OWN_METHODS, Induction
from reducts.schema.table import DecisionTable
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.options import keywords, part
from reducts.tables.measurements import bin_measurements
from reducts.tables.options import Treatment

_FEW_ATTRIBUTES = 4  # Among these few, growing a rule stumbles on an interaction by itself.
_FEWEST_ROWS = 50  # in which an interaction stands out


def choose_columns(
    table: DecisionTable, outcome: Outcome, how: Induction, treatment: Treatment, budget: Budget
) -> list[int]:
    """The attributes of an unbinned table that rules may test."""
    size, width = how.n_features_to_select, table.codes.shape[1]
    if size is not None and (how.method not in OWN_METHODS or how.columns is not None):
        raise InputError(f"{keyword('n_features_to_select')} applies only to the predictive selection")
    if how.columns is not None:
        if how.method not in OWN_METHODS:
            raise InputError(f"{keyword('columns')} and {keyword('method')} exclude each other")
        return sorted(set(table.locate(how.columns)))
    if size or (how.method == "predictive" and len(table.codes) >= FEW_ROWS):
        selection = select(table, Meter(budget), size, price=0.01, caution=0)  # Rules prune for themselves.
        return sorted(selection.order[: selection.size].tolist())
    if how.method in OWN_METHODS:
        return list(range(width))
    from reducts.api import find_reduct

    limits = keywords(part(Budget, budget))
    return table.locate(
        find_reduct(bin_measurements(table, treatment), method=how.method, **limits).attributes
    )


def promising(coded: Coded, meter: Meter) -> Counts:
    """The attributes that a quick selection keeps, where it has the rows to see interactions; else all.

    A rule grows one test at a time, and among many columns it would miss two that matter only together.
    """
    width, height = coded.lines.shape
    if width <= _FEW_ATTRIBUTES or height < max(width, _FEWEST_ROWS):
        return np.arange(width)
    rounds = list(
        _eliminate(
            coded.rows(np.arange(min(height, 20000))), 1, meter, np.random.default_rng(meter.seed), map
        )
    )
    return np.sort(min(rounds, key=lambda r: r.loss + 0.01 * np.sqrt(len(r.attributes) / width)).attributes)
