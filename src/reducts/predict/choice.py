"""The predictive selection: the fewest, or cheapest, columns that hold on rows they were not chosen on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from reducts.options.prediction import FEW_ROWS, MAX_LOSS
from reducts.predict.elimination import Round, eliminate
from reducts.predict.ensemble import Ensemble
from reducts.predict.linear import Linear
from reducts.predict.menu import Menu
from reducts.predict.models import Judge, Predictor
from reducts.predict.sample import Sample
from reducts.predict.scores import score
from reducts.predict.sizing import slack_by_round
from reducts.predict.swaps import Panels
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter

_AIM = 0.75  # of `max_loss`, since the loss is only estimated
_INNER_EFFORT = 0.6  # The inner folds are averaged, so each needs fewer members.
_LINEAR_ROWS = 3  # for each attribute, at least, if a linear fit is to be tried
_LINEAR_ATTRIBUTES = 300
_SUM = 0.98  # the held-out R² from which the outcome counts as a sum of the columns


@dataclass(frozen=True, eq=False)
class Choice:
    """The units to keep, and what was learnt of the others on the way."""

    units: Integers  # best first; only the required ones if nothing predicts
    ranking: Integers  # all units, from the kept ones down
    importances: Reals  # by unit; they sum to 1 and fall along `ranking`
    path: tuple[Integers, ...]  # the units of each round of the elimination
    informative: bool
    linear: bool  # whether a linear fit was the judge
    capped: bool  # whether a cap ruled out what would have been kept


def choose(
    sample: Sample,
    menu: Menu,
    meter: Meter,
    seed: int,
    *,
    filled: bool = False,
    max_loss: float = MAX_LOSS,
    own_model: Callable[[Sample], Predictor] | None = None,
) -> Choice:
    """Rank the units, and choose how many to keep, unless the menu is to be `filled` to its cap.

    `own_model` scores the sizes in place of the judge.
    """
    judge = judge_for(sample, seed)
    linear = isinstance(judge, Linear)
    # A fixed size takes only the ranking from the rounds.
    rounds = list(eliminate(judge, menu, meter, finely=linear and not filled))
    ranking, credit = _ranked(rounds, len(menu))
    informative, capped = bool(np.ptp(sample.outcome.values)), False
    panels = Panels(judge, sample.outcome, menu, meter, ranking)

    if not informative:
        kept = frozenset(ranking[: menu.most_units if filled else len(menu.required)].tolist())
    elif filled:
        kept = panels.best_allowed(filled=True)
    else:
        judge_of = (lambda part, _: Linear(part)) if linear else partial(Ensemble, effort=_INNER_EFFORT)
        tolerance = _AIM * max_loss
        slack, informative = slack_by_round(sample, rounds, menu, meter, judge_of, own_model, seed, tolerance)
        informative |= sample.height < FEW_ROWS
        last = np.flatnonzero(slack >= 0)[-1]
        kept = frozenset((rounds[last].units if informative else menu.required).tolist())
        if informative and menu.priced and not own_model:
            kept = panels.cheapest(kept, slack[last], tolerance)
        if capped := not menu.allows(kept):
            kept = panels.best_allowed(filled=False)

    ranking = ranking[np.argsort(~np.isin(ranking, list(kept)), kind="stable")]
    falling = np.sort(credit.clip(0))[::-1] + np.linspace(2e-9, 1e-9, len(menu))
    importances = (falling / falling.sum())[ranking.argsort()]
    path = tuple(each.units for each in rounds)
    return Choice(ranking[: len(kept)], ranking, importances, path, informative, linear, capped)


def judge_for(sample: Sample, seed: int) -> Judge:
    """The ensemble, unless the outcome is a sum of the columns, as a questionnaire's total is."""
    outcome = sample.outcome
    if outcome.numeric and sample.width <= min(_LINEAR_ATTRIBUTES, sample.height // _LINEAR_ROWS):
        linear = Linear(sample)
        if score(outcome, linear.fit(np.arange(sample.width)).held_out) >= _SUM:
            return linear
    return Ensemble(sample, seed)


def _ranked(rounds: list[Round], count: int) -> tuple[Integers, Reals]:
    """All units by how long they lasted, and the last credit of each in that order."""
    ranking, credit = np.empty(count, np.int64), np.empty(count)
    for each in rounds:  # A round's units are the head of the round before.
        ranking[: len(each.units)] = each.units
        credit[: len(each.units)] = each.credit
    return ranking, credit
