"""The predictive selection: the fewest, or cheapest, columns that hold on rows they were not chosen on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reducts.options.prediction import FEW_ROWS, MAX_LOSS
from reducts.predict.candidates import Candidates
from reducts.predict.elimination import Round, eliminate, inner_scores, losses_by_round
from reducts.predict.joint import Joint
from reducts.predict.models import Predictor
from reducts.predict.outcome import score
from reducts.predict.sample import Sample
from reducts.predict.several import model_of
from reducts.predict.subsets import SubsetSearch
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter

_AIM = 0.9  # The share of `max_loss` that is spent. The rest allows for the error in estimating a loss.


@dataclass(frozen=True, eq=False)
class Choice:
    """The items to keep, and what was learnt of the others on the way."""

    best: Integers  # the items to keep if anything predicts, best first
    otherwise: Integers  # those to keep if nothing does
    ranking: Integers  # all items, from the kept ones down
    importances: Reals  # by item; they sum to 1 and fall along `ranking`
    rounds: tuple[Round, ...]  # of the elimination
    out_of_bag: Reals  # their scores
    informative: bool
    capped: bool  # whether a cap ruled out what would have been kept

    @property
    def items(self) -> Integers:
        return self.best if self.informative else self.otherwise


def choose(
    sample: Sample,
    candidates: Candidates,
    meter: Meter,
    seed: int,
    *,
    fixed_size: bool = False,
    max_loss: float = MAX_LOSS,
    user_model: Callable[[Sample], Predictor] | None = None,
    model: Joint | None = None,
) -> Choice:
    """Rank the items, and choose how many to keep. With `fixed_size`, that is as many as the cap allows.

    `user_model` scores the sizes in place of our own `model`, which a caller may give to use it again.
    """
    model = model or model_of(sample, seed)
    rounds = list(eliminate(model, candidates, meter))
    ranking, importance = _ranked(rounds, len(candidates))
    informative, capped = bool(np.ptp(sample.outcome.values)), False
    search = SubsetSearch(model, sample.outcome, candidates, meter, ranking)

    if not informative:
        kept = frozenset(
            ranking[: candidates.most_items if fixed_size else len(candidates.required)].tolist()
        )
    elif fixed_size:
        kept = search.best_allowed(fixed_size=True)
    else:
        tolerance = _AIM * max_loss
        inner = inner_scores(sample, candidates, meter, seed, user_model)
        losses, informative = losses_by_round(sample, rounds, inner, by_user_model=bool(user_model))
        informative |= sample.height < FEW_ROWS
        last = np.flatnonzero(losses <= tolerance)[-1]
        kept = frozenset(rounds[last].items.tolist())
        if candidates.priced and not user_model:
            kept = search.cheapest(kept, tolerance - losses[last], tolerance)
        elif last + 1 < len(rounds) and not (user_model or meter.stop_reason()):
            kept = search.trimmed(rounds[last], len(rounds[last + 1].items) + 1, tolerance - losses[last])
        if capped := not candidates.allows(kept):
            kept = search.best_allowed(fixed_size=False)

    ranking = ranking[np.argsort(~np.isin(ranking, list(kept)), kind="stable")]
    # The importances are made to fall strictly along the ranking, so that sorting by them reproduces it.
    falling = np.sort(importance.clip(0))[::-1] + np.linspace(2e-9, 1e-9, len(candidates))
    importances = (falling / falling.sum())[ranking.argsort()]
    out_of_bag = np.array([score(sample.outcome, each.fit.out_of_bag) for each in rounds])
    best = ranking[: len(kept)]
    otherwise = best if fixed_size else candidates.required
    return Choice(best, otherwise, ranking, importances, tuple(rounds), out_of_bag, informative, capped)


def _ranked(rounds: list[Round], count: int) -> tuple[Integers, Reals]:
    """All items by how long they lasted, and the last importance of each in that order."""
    ranking, importance = np.empty(count, np.int64), np.empty(count)
    for each in rounds:  # A round's items are the head of the round before.
        ranking[: len(each.items)] = each.items
        importance[: len(each.items)] = each.importance
    return ranking, importance
