"""Backward elimination: rounds that each drop the units with least credit for their price."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reducts.predict.menu import Menu
from reducts.predict.models import Fit, Judge
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter

_FEW, _MANY = 12, 60  # units: a round drops one of few, and the larger share of many
_FEW_IF_FINE = 40
_KEPT_OF_MANY, _KEPT_OF_SOME = 0.55, 0.8
_FREE = 1e-3  # the price, in steps, by which a unit that costs nothing is ranked


@dataclass(frozen=True, eq=False)
class Round:
    """Some units, and what the model makes of them."""

    units: Integers  # the required ones, then the best first
    credit: Reals  # of each of them
    fit: Fit


def eliminate(judge: Judge, menu: Menu, meter: Meter, finely: bool = False) -> Iterator[Round]:
    """Rounds from all units down to one, or to the required. Their sizes do not depend on the rows.

    `finely` makes more rounds, for a judge that can afford them.
    """
    units, credit = np.arange(len(menu)), np.zeros(len(menu))
    fewest = max(len(menu.required), 1)
    while True:
        fit = judge.fit(menu.attributes(units))
        meter.evaluations += 1
        credit = (2 * menu.credit(units, fit.credit) + credit) / 3  # Earlier rounds steady the ranking.
        best = _best_first(menu, units, credit)
        if len(units) < _MANY and not menu.has_groups:
            # Else a cluster of strong columns would outlast the weak ones that add something to it.
            novelty = judge.novelty(menu.members[units[best]])[best.argsort()]
            best = _best_first(menu, units, np.minimum(credit, credit * novelty))
        yield Round(units[best], credit[best], fit)
        if len(units) <= fewest or meter.stop_reason():
            return
        best = best[: _next_size(len(units), fewest, _FEW_IF_FINE if finely else _FEW)]
        units, credit = units[best], credit[best]


def _next_size(size: int, fewest: int, few: int) -> int:
    if size <= few:
        return size - 1
    return max(fewest, few, round(size * (_KEPT_OF_MANY if size >= _MANY else _KEPT_OF_SOME)))


def _best_first(menu: Menu, units: Integers, credit: Reals) -> Integers:
    prices = menu.prices[units].clip(_FREE)
    # Among units that do no good, the dearest is the worst.
    worth = np.where(credit > 0, credit / prices, credit * prices)
    worth[prices > menu.most_steps + _FREE] = -np.inf
    worth[np.isin(units, menu.required)] = np.inf
    return np.lexsort((prices, -worth))
