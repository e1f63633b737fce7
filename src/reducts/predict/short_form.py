"""A questionnaire's short form: the items from which least squares best gives every scale's total."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reducts.predict.blas import one_blas_thread
from reducts.predict.candidates import Candidates
from reducts.predict.choice import Choice
from reducts.predict.elimination import Round
from reducts.predict.models import Fit
from reducts.predict.outcome import score
from reducts.predict.sample import Sample
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.budget import Meter
from reducts.tables.scales import Scales, answers_in

_RIDGE = 1e-6  # of each item's variance; it lets copies of an item share their weight
_GAIN = 1e-9  # A smaller one is rounding.


@dataclass(frozen=True)
class ScaleKey:
    """How to estimate one scale's total from the answers to the short form, as they were given."""

    items: tuple[str, ...]  # the kept items of this scale
    alpha: float | None  # Cronbach's, of those; None for fewer than two
    weights: Mapping[str, float] = field(hash=False)  # of every kept item, of any scale
    intercept: float
    if_skipped: Mapping[str, float] = field(hash=False)  # the answer that stands in: each item's median


class LeastSquares:
    """Weighted least squares of the totals on some items. A row's leverage gives its fit without that row."""

    @one_blas_thread()
    def __init__(self, sample: Sample) -> None:
        outcome = self.outcome = sample.outcome
        self._height = sample.height
        self._shares = outcome.weights / outcome.weights.sum()
        answers = np.hstack([sample.numbers(attribute) for attribute in range(sample.width)])
        totals = outcome.values.reshape(self._height, -1)
        self._answers, self._means, self._spreads = self._standardised(answers)
        self._totals, self._total_means, self._total_spreads = self._standardised(totals)
        weighted = self._answers[: self._height].T * self._shares
        self._gram = weighted @ self._answers[: self._height] + _RIDGE * np.eye(sample.width)
        self._moments = weighted @ self._totals

    def _standardised(self, numbers: Reals) -> tuple[Reals, Reals, Reals]:
        means = self._shares @ numbers[: self._height]
        spreads = np.sqrt(self._shares @ np.square(numbers[: self._height] - means))
        spreads[spreads < 1e-12] = 1
        return (numbers - means) / spreads, means, spreads

    def _solved(self, items: Sequence[int] | Integers) -> tuple[Reals, Reals]:
        inverse = np.linalg.inv(self._gram[np.ix_(items, items)])
        return inverse, inverse @ self._moments[items]

    @one_blas_thread()
    def fit(self, attributes: Integers) -> Fit:
        inverse, slopes = self._solved(attributes)
        fitted, learnt = self._answers[:, attributes] @ slopes, self._answers[: self._height, attributes]
        leverage = self._shares * (1 + ((learnt @ inverse) * learnt).sum(axis=1))
        errors = (self._totals - fitted[: self._height]) / (1 - leverage).clip(1e-6)[:, None]
        both = (self._totals - errors, fitted[self._height :])
        importance = np.square(slopes).mean(axis=1) / inverse.diagonal()
        return Fit(importance, *(each * self._total_spreads + self._total_means for each in both))

    def predict(self, attributes: Integers) -> Reals:
        return self.fit(attributes).test

    def explained(self, items: list[int]) -> float:
        """The mean R² on the training rows."""
        return float((self._solved(items)[1] * self._moments[items]).sum(axis=0).mean())

    def gains(self, items: list[int]) -> Reals:
        """For every item, what adding it to these would raise that by."""
        inverse, slopes = self._solved(items)
        shared = self._gram[:, items]
        variances = self._gram.diagonal() - ((shared @ inverse) * shared).sum(axis=1)
        return np.square(self._moments - shared @ slopes).mean(axis=1) / variances.clip(_RIDGE)

    def key(self, attributes: Integers) -> tuple[Reals, Reals]:
        """In the units of the answers and totals: the weights, items by scales, and the intercepts."""
        weights = self._solved(attributes)[1] * self._total_spreads / self._spreads[attributes, None]
        return weights, self._total_means - self._means[attributes] @ weights


class _Search:
    """Forward selection and swaps. `members` is scales by items, and each scale needs its `quota` of them."""

    def __init__(self, model: LeastSquares, candidates: Candidates, members: Flags, quotas: Integers) -> None:
        self._model, self._candidates, self._members, self._quotas = model, candidates, members, quotas

    def _offers(self, items: list[int], *, swapping: bool) -> Reals:
        """The gain of each item that may join these, and -inf for the others."""
        candidates, lacking = self._candidates, self._members[:, items].sum(axis=1) < self._quotas
        allowed = candidates.prices <= candidates.most_steps - candidates.steps(items)
        if self._quotas.any():
            allowed &= self._members[lacking].all(axis=0) if swapping else self._members[lacking].any(axis=0)
        allowed[items] = False
        return np.where(allowed & (len(items) < candidates.most_items), self._model.gains(items), -np.inf)

    def grown(self, items: list[int]) -> list[int] | None:
        """With the item that gains most for its price, if any is allowed."""
        worths = self._offers(items, swapping=False) / self._candidates.prices.clip(1e-3)
        return [*items, int(worths.argmax())] if np.isfinite(worths).any() else None

    def swapped(self, items: list[int]) -> list[int]:
        """Put the best item that costs no more in each place in turn, until none gains."""
        items, before, prices = list(items), None, self._candidates.prices
        while items != before:
            before = list(items)
            for place in range(len(self._candidates.required), len(items)):
                gains = self._offers(items[:place] + items[place + 1 :], swapping=True)
                gains[prices > prices[items[place]]] = -np.inf
                if gains.max() > gains[items[place]] + _GAIN:
                    items[place] = int(gains.argmax())
        return items


@one_blas_thread()
def choose_form(
    model: LeastSquares,
    candidates: Candidates,
    members: Flags,
    per_scale: int | None,
    max_loss: float,
    meter: Meter,
) -> Choice:
    """So many items of each scale, or the fewest within `max_loss` of all. No candidate is a group."""
    quotas = np.minimum(members.sum(axis=1), per_scale or 0)
    search, items = _Search(model, candidates, members, quotas), candidates.required.tolist()
    floor = model.explained(list(range(len(candidates)))) - max_loss
    while (per_scale or not items or model.explained(items) < floor) and (more := search.grown(items)):
        # Swaps pay only near the end, and so a long form is not swapped at each size.
        near = not per_scale and model.explained(more) > floor - max_loss and not meter.stop_reason()
        items = search.swapped(more) if near else more
    items = search.swapped(items)
    order = np.array(items, np.int64)[
        np.argsort(-model.fit(np.array(items, np.int64)).importance, kind="stable")
    ]
    ranking = order.tolist()
    while len(ranking) < len(candidates):
        gains = model.gains(ranking)
        gains[ranking] = -np.inf
        ranking.append(int(gains.argmax()))
    ranked = np.array(ranking, np.int64)
    sizes = np.unique(np.geomspace(1, len(ranked), 14).round().astype(int))[::-1]
    fits = ((ranked[:size], model.fit(ranked[:size])) for size in sizes)
    rounds = tuple(Round(own, fit.importance, fit) for own, fit in fits)
    importances = np.linspace(2, 1, len(ranked))[ranked.argsort()]
    capped = model.explained(items) < floor
    scores = np.array([score(model.outcome, each.fit.out_of_bag) for each in rounds])
    return Choice(order, order, ranked, importances / importances.sum(), rounds, scores, True, capped)


def scoring_key(
    model: LeastSquares, table: DecisionTable, scales: Scales, kept: Integers
) -> dict[str, ScaleKey]:
    names = [table.names[attribute] for attribute in kept]
    answers, (weights, intercepts) = answers_in(table, names), model.key(kept)
    medians = {name: float(np.nanmedian(answers[name])) for name in names}
    keys = {}
    for (name, scale), own, intercept in zip(scales.items(), weights.T, intercepts, strict=True):
        items = tuple(item for item in names if item in scale.signs)
        alpha = _alpha(scale.scored(answers, items)) if len(items) > 1 else None
        keys[name] = ScaleKey(
            items, alpha, dict(zip(names, own.tolist(), strict=True)), float(intercept), medians
        )
    return keys


def _alpha(scored: Reals) -> float | None:
    """Cronbach's alpha, on the rows that answered all of these items."""
    scored, count = scored[np.isfinite(scored).all(axis=1)], scored.shape[1]
    if len(scored) < 2 or not (variance := scored.sum(axis=1).var()):
        return None
    return float(count / (count - 1) * (1 - scored.var(axis=0).sum() / variance))
