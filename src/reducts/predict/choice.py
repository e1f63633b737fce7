"""The predictive selection: the fewest, or cheapest, columns that hold on rows they were not chosen on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from reducts.options.prediction import FEW_ROWS, MAX_LOSS
from reducts.predict.candidates import Candidates
from reducts.predict.elimination import Round, eliminate, inner_scores, losses_by_round
from reducts.predict.ensemble import Ensemble
from reducts.predict.models import Linear, Predictor, Scorer
from reducts.predict.outcome import score
from reducts.predict.sample import Sample
from reducts.predict.subsets import SubsetSearch
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter

_AIM = 0.75  # The share of `max_loss` that is spent. The rest allows for the error in estimating a loss.
_INNER_EFFORT = 0.6  # The inner folds are averaged, so each needs fewer trees.
_LINEAR_ROWS = 3  # for each attribute, at least, if a linear fit is to be tried
_LINEAR_ATTRIBUTES = 300
_SUM = 0.98  # the held-out R² from which the outcome counts as a sum of the columns


@dataclass(frozen=True, eq=False)
class Choice:
    """The items to keep, and what was learnt of the others on the way."""

    items: Integers  # best first; only the required ones if nothing predicts
    ranking: Integers  # all items, from the kept ones down
    importances: Reals  # by item; they sum to 1 and fall along `ranking`
    path: tuple[Integers, ...]  # the items of each round of the elimination
    informative: bool
    linear: bool  # whether a linear fit was the scorer
    capped: bool  # whether a cap ruled out what would have been kept


def choose(
    sample: Sample,
    candidates: Candidates,
    meter: Meter,
    seed: int,
    *,
    fixed_size: bool = False,
    max_loss: float = MAX_LOSS,
    user_model: Callable[[Sample], Predictor] | None = None,
) -> Choice:
    """Rank the items, and choose how many to keep. With `fixed_size`, that is as many as the cap allows.

    `user_model` scores the sizes in place of the scorer.
    """
    scorer = scorer_for(sample, seed)
    linear = isinstance(scorer, Linear)
    # A fixed size takes only the ranking from the rounds.
    rounds = list(eliminate(scorer, candidates, meter, finely=linear and not fixed_size))
    ranking, importance = _ranked(rounds, len(candidates))
    informative, capped = bool(np.ptp(sample.outcome.values)), False
    search = SubsetSearch(scorer, sample.outcome, candidates, meter, ranking)

    if not informative:
        kept = frozenset(
            ranking[: candidates.most_items if fixed_size else len(candidates.required)].tolist()
        )
    elif fixed_size:
        kept = search.best_allowed(fixed_size=True)
    else:
        scorer_of = (lambda part, _: Linear(part)) if linear else partial(Ensemble, effort=_INNER_EFFORT)
        tolerance = _AIM * max_loss
        inner = inner_scores(sample, candidates, meter, seed, scorer_of, user_model)
        losses, informative = losses_by_round(sample.outcome, rounds, inner, by_user_model=bool(user_model))
        informative |= sample.height < FEW_ROWS
        last = np.flatnonzero(losses <= tolerance)[-1]
        kept = frozenset((rounds[last].items if informative else candidates.required).tolist())
        if informative and candidates.priced and not user_model:
            kept = search.cheapest(kept, tolerance - losses[last], tolerance)
        if capped := not candidates.allows(kept):
            kept = search.best_allowed(fixed_size=False)

    ranking = ranking[np.argsort(~np.isin(ranking, list(kept)), kind="stable")]
    # The importances are made to fall strictly along the ranking, so that sorting by them reproduces it.
    falling = np.sort(importance.clip(0))[::-1] + np.linspace(2e-9, 1e-9, len(candidates))
    importances = (falling / falling.sum())[ranking.argsort()]
    path = tuple(each.items for each in rounds)
    return Choice(ranking[: len(kept)], ranking, importances, path, informative, linear, capped)


def scorer_for(sample: Sample, seed: int) -> Scorer:
    """The ensemble, unless the outcome is a sum of the columns, as a questionnaire's total is."""
    outcome = sample.outcome
    if outcome.numeric and sample.width <= min(_LINEAR_ATTRIBUTES, sample.height // _LINEAR_ROWS):
        linear = Linear(sample)
        if score(outcome, linear.fit(np.arange(sample.width)).out_of_bag) >= _SUM:
            return linear
    return Ensemble(sample, seed)


def _ranked(rounds: list[Round], count: int) -> tuple[Integers, Reals]:
    """All items by how long they lasted, and the last importance of each in that order."""
    ranking, importance = np.empty(count, np.int64), np.empty(count)
    for each in rounds:  # A round's items are the head of the round before.
        ranking[: len(each.items)] = each.items
        importance[: len(each.items)] = each.importance
    return ranking, importance
