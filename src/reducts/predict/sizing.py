"""Which round of an elimination to stop at, and whether any predicts at all.

A late round's own held-out score flatters it, since its few units were picked from many on those very rows.
So the elimination is repeated inside folds, and each size is scored on rows that had no part in it.
"""

from collections.abc import Callable, Sequence
from math import lgamma

import numpy as np

from reducts.predict.elimination import Round, eliminate
from reducts.predict.folds import Fold, deal
from reducts.predict.linear import Linear
from reducts.predict.menu import Menu
from reducts.predict.models import Judge, Predictor
from reducts.predict.outcome import Outcome
from reducts.predict.sample import Sample
from reducts.predict.scores import as_correlation, chance_deviation, merit, score
from reducts.support.arrays import Reals
from reducts.support.budget import Meter
from reducts.support.threads import in_threads

_INNER_FOLDS = 3
_SURE = 2.0  # standard deviations above guessing, from which a score is not put down to chance
_SLIGHT = 0.02  # a deviation by chance so small that picking among columns hardly flatters


def slack_by_round(
    sample: Sample,
    rounds: Sequence[Round],
    menu: Menu,
    meter: Meter,
    judge_of: Callable[[Sample, int], Judge],
    own_model: Callable[[Sample], Predictor] | None,
    seed: int,
    tolerance: float,
) -> tuple[Reals, bool]:
    """By how much each round is better on new rows than it need be, and whether any beats chance.

    A round need be no better than `tolerance` below the best.
    """
    outcome, deviation = sample.outcome, chance_deviation(sample.outcome)
    own = np.array([_scores(outcome, each.fit.held_out) for each in rounds])
    rng = np.random.default_rng([seed, 4])
    folds = deal(outcome, sample.split, np.arange(sample.height), _INNER_FOLDS, rng)

    def repeat(numbered: tuple[int, Fold]) -> list[tuple[float, float]]:
        number, fold = numbered
        part, held_out = sample.fold(fold), outcome.rows(fold.held_out)
        model = own_model(part) if own_model else None
        judge = judge_of(part, seed + number)
        return [
            _scores(held_out, model.predict(menu.attributes(each.units)) if model else each.fit.asked)
            for each in eliminate(judge, menu, meter, finely=isinstance(judge, Linear))
        ]

    curves = in_threads(repeat, enumerate(folds, 1)) if deviation > _SLIGHT or own_model else []
    # A fold is of no use if a limit cut it short, or if its rows all have one outcome.
    curves = [curve for curve in curves if len(curve) == len(rounds) and not np.isnan(curve).any()]
    scores, merits = np.transpose(np.mean(curves, axis=0) if curves else own)

    # Folds may be too small to show what all rows do, as with a parity. The rounds' own scores then count,
    # less the most that the best of so many subsets could owe to luck.
    luck = deviation * np.sqrt([2 * _log_choose(len(menu), len(each.units)) for each in rounds])
    beyond_luck = as_correlation(outcome, own[:, 0]) - luck - _SURE * deviation
    if not own_model:
        least_score = np.square(beyond_luck.clip(0)) if outcome.numeric else (1 + beyond_luck) / 2
        merits = np.maximum(merits, own[:, 1] - 2 * (own[:, 0] - least_score).clip(0))
    predicts = _smoothed(as_correlation(outcome, scores)).max() > _SURE * deviation or beyond_luck.max() > 0
    slack = merits - min(_smoothed(merits).max(), merits.max()) + tolerance
    if not own_model:  # The folds may have kept other units. A loss that even the own scores show is real.
        slack = np.minimum(slack, own[:, 1] - own[merits.argmax(), 1] + tolerance)
    return slack, bool(predicts)


def _scores(outcome: Outcome, predictions: Reals) -> tuple[float, float]:
    return score(outcome, predictions), merit(outcome, predictions)


def _log_choose(count: int, chosen: int) -> float:
    return max(0.0, lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1))


def _smoothed(values: Reals) -> Reals:
    padded = np.pad(values, 1, mode="edge")
    return (padded[:-2] + values + padded[2:]) / 3
