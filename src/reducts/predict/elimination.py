"""Backward elimination: rounds that each drop the least important items, and the round to stop at.

A late round's out-of-bag score flatters it, since its few items were picked from many on those very rows.
So the elimination is repeated inside folds, and each size is scored on rows that had no part in it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import lgamma

import numpy as np

from reducts.predict.candidates import Candidates
from reducts.predict.dealing import Fold, deal
from reducts.predict.models import Fit, Predictor, Scorer
from reducts.predict.outcome import Response, as_correlation, score, subset_score
from reducts.predict.sample import Sample
from reducts.predict.several import model_of
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Meter
from reducts.support.threads import in_threads

# A round drops one item if there are few. Above that it keeps a share, which is smaller for many.
_FEW, _MANY = 12, 60
_KEPT_OF_MANY, _KEPT_OF_SOME = 0.55, 0.8
_FREE = 1e-3  # the price by which an item that costs nothing is ranked

_INNER_FOLDS = 3
_INNER_EFFORT = 0.6  # The inner folds are averaged, so each needs fewer trees.
_SURE = 2.0  # standard deviations above guessing, from which a score is not put down to chance
SLIGHT = 0.02  # With less noise than this in a score, picking among columns hardly flatters it.


@dataclass(frozen=True, eq=False)
class Round:
    """The items that are left in one round, and the model's fit to them."""

    items: Integers  # the required ones, then the best first
    importance: Reals  # of each of them
    fit: Fit


def eliminate(scorer: Scorer, candidates: Candidates, meter: Meter) -> Iterator[Round]:
    """Rounds from all items down to one, or to the required. Their sizes do not depend on the rows."""
    items, importance = np.arange(len(candidates)), np.zeros(len(candidates))
    fewest = max(len(candidates.required), 1)
    while True:
        fit = scorer.fit(candidates.attributes(items))
        meter.evaluations += 1
        importance = (
            2 * candidates.importance(items, fit.importance) + importance
        ) / 3  # Earlier rounds steady the ranking.
        best = _best_first(candidates, items, importance)
        yield Round(items[best], importance[best], fit)
        if len(items) <= fewest or meter.stop_reason():
            return
        best = best[: _next_size(len(items), fewest)]
        items, importance = items[best], importance[best]


def _next_size(size: int, fewest: int) -> int:
    if size <= _FEW:
        return size - 1
    return max(fewest, _FEW, round(size * (_KEPT_OF_MANY if size >= _MANY else _KEPT_OF_SOME)))


def _best_first(candidates: Candidates, items: Integers, importance: Reals) -> Integers:
    prices = candidates.prices[items].clip(_FREE)
    # Among items that do no good, the most expensive is the worst.
    worth = np.where(importance > 0, importance / prices, importance * prices)
    worth[prices > candidates.most_steps + _FREE] = -np.inf
    worth[np.isin(items, candidates.required)] = np.inf
    return np.lexsort((prices, -worth))


def inner_scores(
    sample: Sample,
    candidates: Candidates,
    meter: Meter,
    seed: int,
    user_model: Callable[[Sample], Predictor] | None,
) -> list[Reals]:
    """For each inner fold, the `score` and `subset_score` of each round of an elimination without it.

    A long sample needs no inner folds, unless the user's model is to score the rounds.
    """
    outcome = sample.outcome
    if sample.chance_deviation <= SLIGHT and not user_model:
        return []
    rng = np.random.default_rng([seed, 4])
    folds = deal(outcome, sample.split, np.arange(sample.height), _INNER_FOLDS, rng)

    def repeat(numbered: tuple[int, Fold]) -> Reals:
        number, fold = numbered
        part, held_out = sample.fold(fold), outcome.rows(fold.held_out)
        model = user_model(part) if user_model else None
        rounds = eliminate(model_of(part, seed + number, _INNER_EFFORT), candidates, meter)
        predictions = (
            model.predict(candidates.attributes(each.items)) if model else each.fit.test for each in rounds
        )
        return np.array([_scores(held_out, each) for each in predictions])

    return in_threads(repeat, enumerate(folds, 1))


def losses_by_round(
    sample: Sample, rounds: Sequence[Round], inner: list[Reals], *, by_user_model: bool
) -> tuple[Reals, bool]:
    """How much each round loses on new rows against the best round, and whether any beats chance.

    The `inner` scores are unbiased, but come from fewer rows and other items. The rounds' own out-of-bag
    scores flatter the late rounds. The mean of the two counts, if they are of the same model.
    """
    outcome, deviation = sample.outcome, sample.chance_deviation
    out_of_bag = np.array([_scores(outcome, each.fit.out_of_bag) for each in rounds])
    # A fold is of no use if a limit cut it short, or if its rows all have one outcome.
    inner = [fold for fold in inner if len(fold) == len(rounds) and not np.isnan(fold).any()]
    scores, compared = np.transpose(np.mean(inner, axis=0) if inner else out_of_bag)
    beyond_luck = _beyond_luck(outcome, rounds, out_of_bag[:, 0], deviation)
    beats_chance = _smoothed(as_correlation(outcome, scores)).max() > _SURE * deviation

    if not by_user_model:
        compared = (compared + out_of_bag[:, 1]) / 2
    # One lucky round must not set the bar for all, so the best is taken from the smoothed scores.
    losses = min(_smoothed(compared).max(), compared.max()) - compared
    return losses, bool(beats_chance or beyond_luck.max() > 0)


def _beyond_luck(outcome: Response, rounds: Sequence[Round], scores: Reals, deviation: float) -> Reals:
    """Each round's score as a correlation, less what the best subset of its size could owe to chance."""
    count = len(rounds[0].items)
    # The largest of n normal variables is about sqrt(2 log n) deviations above their mean.
    luck = deviation * np.sqrt([2 * _log_choose(count, len(each.items)) for each in rounds])
    return as_correlation(outcome, scores) - luck - _SURE * deviation


def _scores(outcome: Response, predictions: Reals) -> tuple[float, float]:
    return score(outcome, predictions), subset_score(outcome, predictions)


def _log_choose(count: int, chosen: int) -> float:
    return max(0.0, lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1))


def _smoothed(values: Reals) -> Reals:
    padded = np.pad(values, 1, mode="edge")
    return (padded[:-2] + values + padded[2:]) / 3
