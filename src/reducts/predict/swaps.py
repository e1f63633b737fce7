"""Comparing whole subsets, where dropping the weakest unit is not enough: under a cap, and at a price.

The best three columns are seldom the best three of the best five, and a dear column may have a cheap
stand-in that elimination dropped long before.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from reducts.predict.menu import Menu
from reducts.predict.models import Judge
from reducts.predict.outcome import Outcome
from reducts.predict.scores import merit
from reducts.support.arrays import Integers
from reducts.support.budget import Meter

type Panel = frozenset[int]  # units

# Candidates besides as many as a panel holds. On few rows, more of them only find more luck.
_FEWEST_SPARE, _MOST_SPARE, _ROWS_FOR_A_SPARE = 7, 16, 25
_FINALISTS = 6


class Panels:
    """A local search among panels of units, judged on the same held-out rows within a fixed effort."""

    def __init__(self, judge: Judge, outcome: Outcome, menu: Menu, meter: Meter, ranking: Integers) -> None:
        self._judge, self._outcome, self._menu, self._meter = judge, outcome, menu, meter
        self._ranking = [unit for unit in ranking.tolist() if menu.allows([unit])]
        self._rank = dict(zip(ranking.tolist(), range(len(ranking)), strict=True))
        self._required = frozenset(menu.required.tolist())
        self._merits: dict[Panel, float] = {}
        self._allowance = 0

    def best_allowed(self, *, filled: bool) -> Panel:
        """The best panel under the caps. If `filled`, it has as many units as they allow."""
        start = self._filled(self._required)
        if filled and len(start) < self._menu.most_units:  # The best units are too dear to be enough.
            cheap = sorted(set(self._ranking) - self._required, key=self._menu.prices.__getitem__)
            start = self._required.union(cheap[: self._menu.most_units - len(self._required)])
        self._allowance = len(self._merits) + self._judge.affordable(len(start))
        if every := self._all_allowed():
            self._best_of(panel for panel in every if panel and (len(panel) == len(start) or not filled))
        else:
            pool = self._pool(start)
            starts = [start]
            if 3 * len(start) * len(pool) <= 2 * self._allowance:
                starts.append(self._grown(pool))
            for panel in sorted(starts, key=self._merit, reverse=True):
                self._climb(panel, pool)
        tried = [panel for panel in self._merits if self._menu.allows(panel)]
        tried = [panel for panel in tried if len(panel) == len(start) or not filled]
        return self._rejudged(sorted(tried, key=self._merit, reverse=True)[:_FINALISTS] or [start])

    def cheapest(self, panel: Panel, slack: float, tolerance: float) -> Panel:
        """The cheapest panel found whose merit is at most `slack` below that of the one given.

        A small saving is worth only a small loss: it takes a quarter off the price to spend all `tolerance`.
        """
        self._allowance = len(self._merits) + self._judge.affordable(len(panel))
        floor, pool = self._merit(panel) - slack, self._pool(panel)
        while True:
            for other in self._within_effort(sorted(set(self._cheaper(panel, pool)), key=self._by_price)):
                saving = 1 - self._menu.steps(other) / max(1, self._menu.steps(panel))
                if self._merit(other) >= max(floor, self._merit(panel) - 2 * tolerance * np.sqrt(saving)):
                    panel = other
                    break
            else:
                return panel

    def _merit(self, panel: Panel) -> float:
        if panel not in self._merits:
            self._meter.evaluations += 1
            fit = self._judge.fit(self._menu.attributes(list(panel)))
            self._merits[panel] = merit(self._outcome, fit.held_out)
        return self._merits[panel]

    def _rejudged(self, finalists: list[Panel]) -> Panel:
        """The best of many noisy scores is partly luck, so the leaders are scored again, and more closely."""
        if len(finalists) == 1 or self._meter.stop_reason():
            return finalists[0]
        closer = self._judge.closer()
        fits = (closer.fit(self._menu.attributes(list(panel))) for panel in finalists)
        return finalists[np.argmax([merit(self._outcome, fit.held_out) for fit in fits])]

    def _within_effort(self, panels: Iterable[Panel]) -> Iterator[Panel]:
        for panel in panels:
            if len(self._merits) >= self._allowance or self._meter.stop_reason():
                return
            yield panel

    def _best_of(self, panels: Iterable[Panel]) -> Panel | None:
        return max(self._within_effort(panels), key=self._merit, default=None)

    def _by_price(self, panel: Panel) -> tuple[int, list[int]]:
        return self._menu.steps(panel), sorted(map(self._rank.__getitem__, panel))

    def _pool(self, panel: Panel) -> list[int]:
        spare = np.clip(len(self._outcome.values) // _ROWS_FOR_A_SPARE, _FEWEST_SPARE, _MOST_SPARE)
        return self._ranking[: len(panel) + spare * (1 + self._menu.priced)]

    def _weakest_first(self, panel: Panel) -> list[int]:
        return sorted(panel - self._required, key=self._rank.__getitem__, reverse=True)

    def _filled(self, panel: Panel, without: int = -1) -> Panel:
        """The panel with the best of the other units, as far as the caps allow."""
        units, steps = set(panel), self._menu.steps(panel)
        for unit in self._ranking:
            if len(units) >= self._menu.most_units:
                break
            price = self._menu.prices[unit]
            if unit not in units and unit != without and steps + price <= self._menu.most_steps:
                units.add(unit)
                steps += price
        return frozenset(units)

    def _all_allowed(self) -> list[Panel] | None:
        """Every panel that the caps allow, or None if they are too many to try."""
        panels = [self._required]
        for unit in self._ranking:
            larger = [panel | {unit} for panel in panels if unit not in panel]
            panels += filter(self._menu.allows, larger)
            if len(panels) > self._allowance:
                return None
        return panels

    def _grown(self, pool: list[int]) -> Panel:
        """Forward selection."""
        panel = self._required
        while larger := self._best_of(
            panel | {unit} for unit in pool if unit not in panel and self._menu.allows(panel | {unit})
        ):
            panel = larger
        return self._filled(panel)

    def _climb(self, panel: Panel, pool: list[int]) -> None:
        """Put the best stand-in in each place in turn, until none gains."""
        before = None
        while panel != before:
            before = panel
            for leaving in self._weakest_first(before):
                if leaving in panel:
                    swaps = (self._swapped(panel, leaving, unit) for unit in pool if unit not in panel)
                    best = self._best_of(filter(self._menu.allows, swaps)) or panel
                    panel = max(panel, best, key=self._merit)

    def _swapped(self, panel: Panel, leaving: int, entering: int) -> Panel:
        """A dear unit may push out more than one, and a cheap one may leave room for others."""
        panel -= {leaving}
        for unit in self._weakest_first(panel):
            if self._menu.allows(panel | {entering}):
                break
            panel -= {unit}
        return self._filled(panel | {entering}, without=leaving)

    def _cheaper(self, panel: Panel, pool: list[int]) -> Iterator[Panel]:
        """The panel with one unit dropped, or replaced by one or several that cost less."""
        prices = self._menu.prices
        for leaving in panel - self._required:
            rest, room = panel - {leaving}, prices[leaving]
            if rest:
                yield rest
            stand_ins = [unit for unit in pool if unit not in panel and prices[unit] < room]
            yield from (rest | {unit} for unit in stand_ins)
            for unit in stand_ins:
                if prices[unit] < room:
                    rest, room = rest | {unit}, room - prices[unit]
            if rest:
                yield rest
