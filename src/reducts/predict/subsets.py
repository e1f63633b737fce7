"""Comparing whole subsets, where dropping the weakest item is not enough: under a cap, and at a price.

The best three columns are seldom the best three of the best five, and an expensive column may have a cheap
substitute that the elimination dropped long before.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np

from reducts.predict.candidates import Candidates
from reducts.predict.elimination import Round
from reducts.predict.joint import Joint
from reducts.predict.models import Scorer
from reducts.predict.outcome import Response, subset_score
from reducts.support.arrays import Integers
from reducts.support.budget import Meter

type Items = frozenset[int]

# Swaps draw on the best items: as many as a subset holds, and some spares. On few rows, more spares would
# only find more luck.
_FEWEST_SPARE, _MOST_SPARE, _ROWS_FOR_A_SPARE = 7, 16, 25
_FINALISTS = 6


class SubsetSearch:
    """A local search among subsets of items, scored on the same held-out rows within a fixed effort."""

    def __init__(
        self, model: Joint, outcome: Response, candidates: Candidates, meter: Meter, ranking: Integers
    ) -> None:
        self._model, self._outcome, self._candidates, self._meter = model, outcome, candidates, meter
        self._scorer: Scorer = model
        self._ranking = [item for item in ranking.tolist() if candidates.allows([item])]
        self._rank = dict(zip(ranking.tolist(), range(len(ranking)), strict=True))
        self._required = frozenset(candidates.required.tolist())
        self._scores: dict[Items, float] = {}
        self._most_fits = 0

    def best_allowed(self, *, fixed_size: bool) -> Items:
        """The best subset under the caps. With `fixed_size`, it has as many items as they allow."""
        start = self._filled(self._required)
        if fixed_size and len(start) < self._candidates.most_items:
            # The best items are too expensive to fill the subset, so start from the cheapest.
            cheap = sorted(set(self._ranking) - self._required, key=self._candidates.prices.__getitem__)
            start = self._required.union(cheap[: self._candidates.most_items - len(self._required)])
        self._begin_at(start)
        if every := self._all_allowed():
            self._best_of(
                subset for subset in every if subset and (len(subset) == len(start) or not fixed_size)
            )
        else:
            pool = self._pool(start)
            starts = [start]
            # Forward selection gives a second start, if it leaves a third of the fits for swapping.
            if 3 * len(start) * len(pool) <= 2 * self._most_fits:
                starts.append(self._grown(pool))
            for subset in sorted(starts, key=self._score, reverse=True):
                self._climb(subset, pool)
        tried = [subset for subset in self._scores if self._candidates.allows(subset)]
        tried = [subset for subset in tried if len(subset) == len(start) or not fixed_size]
        return self._rescored(sorted(tried, key=self._score, reverse=True)[:_FINALISTS] or [start])

    def trimmed(self, last: Round, fewest: int, slack: float) -> Items:
        """The shortest head of a round's items, down to `fewest`, that loses at most `slack`."""
        floor, items = subset_score(self._outcome, last.fit.out_of_bag) - slack, last.items.tolist()
        sizes = range(fewest, len(items))
        failing = bisect_left(sizes, True, key=lambda size: self._score(frozenset(items[:size])) >= floor)
        return frozenset(items[: fewest + failing])

    def cheapest(self, subset: Items, slack: float, tolerance: float) -> Items:
        """The cheapest subset found whose score is at most `slack` below that of the one given.

        A small saving is worth only a small loss: it takes a quarter off the price to spend all `tolerance`.
        """
        self._begin_at(subset)
        floor, pool = self._score(subset) - slack, self._pool(subset)
        while True:
            for other in self._within_effort(sorted(set(self._cheaper(subset, pool)), key=self._by_price)):
                saving = 1 - self._candidates.steps(other) / max(1, self._candidates.steps(subset))
                if self._score(other) >= max(floor, self._score(subset) - 2 * tolerance * np.sqrt(saving)):
                    subset = other
                    break
            else:
                return subset

    def _begin_at(self, subset: Items) -> None:
        """Settle the scorer, by the items that the search will draw on, and the effort."""
        if not self._most_fits:
            self._scores.clear()
            self._scorer = self._model.quickest(
                self._candidates.attributes(self._pool(subset)), self._candidates.attributes(subset)
            )
        self._most_fits = len(self._scores) + self._scorer.max_fits(len(subset))

    def _score(self, subset: Items) -> float:
        if subset not in self._scores:
            self._meter.evaluations += 1
            fit = self._scorer.fit(self._candidates.attributes(list(subset)))
            self._scores[subset] = subset_score(self._outcome, fit.out_of_bag)
        return self._scores[subset]

    def _rescored(self, finalists: list[Items]) -> Items:
        """The best of many noisy scores is partly luck, so trees give the leaders a second, precise score."""
        if len(finalists) == 1 or self._scorer is not self._model or self._meter.stop_reason():
            return finalists[0]
        precise = self._model.precise()
        fits = (precise.fit(self._candidates.attributes(list(subset))) for subset in finalists)
        return finalists[np.argmax([subset_score(self._outcome, fit.out_of_bag) for fit in fits])]

    def _within_effort(self, subsets: Iterable[Items]) -> Iterator[Items]:
        for subset in subsets:
            if len(self._scores) >= self._most_fits or self._meter.stop_reason():
                return
            yield subset

    def _best_of(self, subsets: Iterable[Items]) -> Items | None:
        return max(self._within_effort(subsets), key=self._score, default=None)

    def _by_price(self, subset: Items) -> tuple[int, list[int]]:
        return self._candidates.steps(subset), sorted(map(self._rank.__getitem__, subset))

    def _pool(self, subset: Items) -> list[int]:
        """The items that may be swapped in."""
        spare = np.clip(len(self._outcome.values) // _ROWS_FOR_A_SPARE, _FEWEST_SPARE, _MOST_SPARE)
        return self._ranking[: len(subset) + spare * (1 + self._candidates.priced)]

    def _weakest_first(self, subset: Items) -> list[int]:
        return sorted(subset - self._required, key=self._rank.__getitem__, reverse=True)

    def _filled(self, subset: Items, without: int = -1) -> Items:
        """The subset with the best of the other items, as far as the caps allow."""
        items, steps = set(subset), self._candidates.steps(subset)
        for item in self._ranking:
            if len(items) >= self._candidates.most_items:
                break
            price = self._candidates.prices[item]
            if item not in items and item != without and steps + price <= self._candidates.most_steps:
                items.add(item)
                steps += price
        return frozenset(items)

    def _all_allowed(self) -> list[Items] | None:
        """Every subset that the caps allow, or None if they are too many to try."""
        subsets = [self._required]
        for item in self._ranking:
            larger = [subset | {item} for subset in subsets if item not in subset]
            subsets += filter(self._candidates.allows, larger)
            if len(subsets) > self._most_fits:
                return None
        return subsets

    def _grown(self, pool: list[int]) -> Items:
        """Forward selection."""
        subset = self._required
        while larger := self._best_of(
            subset | {item}
            for item in pool
            if item not in subset and self._candidates.allows(subset | {item})
        ):
            subset = larger
        return self._filled(subset)

    def _climb(self, subset: Items, pool: list[int]) -> None:
        """Put the best substitute in each place in turn, until none gains."""
        before = None
        while subset != before:
            before = subset
            for leaving in self._weakest_first(before):
                if leaving in subset:
                    swaps = (self._swapped(subset, leaving, item) for item in pool if item not in subset)
                    best = self._best_of(filter(self._candidates.allows, swaps)) or subset
                    subset = max(subset, best, key=self._score)

    def _swapped(self, subset: Items, leaving: int, entering: int) -> Items:
        """An expensive item may push out more than one, and a cheap one may leave room for others."""
        subset -= {leaving}
        for item in self._weakest_first(subset):
            if self._candidates.allows(subset | {entering}):
                break
            subset -= {item}
        return self._filled(subset | {entering}, without=leaving)

    def _cheaper(self, subset: Items, pool: list[int]) -> Iterator[Items]:
        """The subset with one item dropped, or replaced by one or several that cost less."""
        prices = self._candidates.prices
        for leaving in subset - self._required:
            rest, room = subset - {leaving}, prices[leaving]
            if rest:
                yield rest
            substitutes = [item for item in pool if item not in subset and prices[item] < room]
            yield from (rest | {item} for item in substitutes)
            for item in substitutes:
                if prices[item] < room:
                    rest, room = rest | {item}, room - prices[item]
            if rest:
                yield rest
