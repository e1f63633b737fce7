"""A points score for two classes: what its totals mean, and where it is cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reducts.rules.rule import Rule
from reducts.support.arrays import Integers, Reals


@dataclass(frozen=True)
class Card:
    """A row's total is the points of the rules for `positive` that it meets, less those of the others."""

    positive: Any  # the class whose risk the total gives
    cut_off: int  # the least total that is decided as `positive`
    intercept: float  # the log-odds of `positive` at a total of 0
    slope: float  # what each point adds to them

    def risk(self, totals: Any) -> Reals:
        """The probability of `positive` at a total, or at each of several."""
        return (1 + np.tanh((self.intercept + self.slope * np.asarray(totals, np.float64)) / 2)) / 2

    def points(self, rule: Rule) -> int:
        """What a rule adds to the total."""
        return (rule.points or 0) * (1 if rule.decision == self.positive else -1)

    def totals(self, rules: Sequence[Rule], meeting: Sequence[Any], height: int) -> Integers:
        """The total of each row. `meeting` has the rows of each rule."""
        totals = np.zeros(height, np.int64)
        for rule, rows in zip(rules, meeting, strict=True):
            totals[rows] += self.points(rule)
        return totals

    def span(self, rules: Sequence[Rule]) -> range:
        """From the least to the greatest total that the points can add up to."""
        points = list(map(self.points, rules))
        return range(sum(min(each, 0) for each in points), sum(max(each, 0) for each in points) + 1)
