"""The rows from which rules are drawn, what each counts for, and what a test on them costs."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any, NamedTuple

import numpy as np

from reducts.predict.coded import Coded
from reducts.predict.outcome import Outcome
from reducts.support.arrays import Flags, Reals

_PRICE = 0.06  # times the logarithm of the rows: the share of a test's information that it must earn
_TINY = 12  # A test never costs more than the rows over this, or a tiny table could pay for nothing.


class Test(NamedTuple):
    """The codes from `low` to `high`; or, negated, the known codes other than `low`."""

    attribute: int
    low: int
    high: int
    negated: bool

    def passes(self, codes: Any, known: int) -> Flags:
        if self.negated:
            return (codes != self.low) & (codes != known)
        return (codes >= self.low) & (codes <= self.high)


type Premises = list[tuple[int, list[Test]]]  # the class and the tests of each rule


def passing(coded: Coded, test: Test) -> Flags:
    return test.passes(coded.lines[test.attribute], int(coded.known[test.attribute]))


def matching(coded: Coded, tests: list[Test]) -> Flags:
    """The rows that pass every test."""
    flags = np.ones(len(coded.labels), np.bool_)
    for test in tests:
        flags &= passing(coded, test)
    return flags


@dataclass(frozen=True, eq=False)
class Sample:
    """Weights are on the scale of rows, so that a log-likelihood on them says what chance could do."""

    coded: Coded
    weights: Reals  # by row
    learning_weights: Reals  # by row, with the weight of its class
    information: Reals  # by attribute: the logarithm of the number of tests on offer

    @classmethod
    def of(cls, coded: Coded, outcome: Outcome, width: int) -> Sample:
        """The attributes of `coded` were chosen among `width`. No row of `outcome` has a weight of zero."""
        shares = outcome.weights / outcome.weights.min()
        # Whole multiples of a whole weight are repeated rows. Others, such as a survey's, add no rows.
        are_counts = not (outcome.weights % 1).any() and not (shares % 1).any()
        repeats = shares if are_counts else np.ones(len(shares))
        weights = _as_rows(shares, repeats)
        learning_weights = _as_rows(shares * outcome.class_weights[outcome.values], repeats)
        tests = width * np.minimum(coded.known, np.sqrt(weights.sum())).clip(2)
        return cls(coded, weights, learning_weights, np.log(tests))

    @cached_property
    def size(self) -> float:
        return float(self.weights.sum())

    def information_of(self, tests: list[Test]) -> float:
        return float(sum(self.information[test.attribute] for test in tests))

    def chance(self, penalty: float, proven: Collection[int] = ()) -> Reals:
        """By attribute, about the log-likelihood ratio that the best of so many tests has by chance.

        An attribute that earlier rules have `proven` is no lucky pick among all. It is spared that part of
        its information, up to a half.
        """
        information, spared = self.information.copy(), list(proven)
        if spared:
            information[spared] -= np.minimum(log(len(information)), information[spared] / 2)
        return penalty * information.clip(max=self.size / _TINY)

    def prices(self, penalty: float) -> Reals:
        """By attribute, the log-likelihood that a test must gain. As in the BIC, it rises with the rows."""
        return penalty * (_PRICE * log(self.size) * self.information).clip(max=self.size / _TINY)


def _as_rows(weights: Reals, repeats: Reals) -> Reals:
    """Scale weights so that they sum to Kish's effective number of rows."""
    return weights * (weights.sum() / (weights @ (weights / repeats)))


def sides(weights: Reals, wanted: Flags, inside: Flags) -> Reals:
    """The weight of the other rows and of the wanted ones: first inside, and then outside."""
    return np.bincount(2 * ~inside + wanted, weights, 4).astype(np.float64).reshape(2, 2)


def enrichment(inside: Reals, outside: Reals) -> Reals:
    """The log-likelihood ratio that wanted rows are commoner inside than outside: half the G statistic.

    Along its first axis, each has the weight of the other rows and that of the wanted ones.
    """
    commoner = inside[1] * outside[0] > inside[0] * outside[1]
    return np.where(commoner, _entropy(inside + outside) - _entropy(inside) - _entropy(outside), 0)


def _entropy(counts: Reals) -> Reals:
    counts = np.maximum(counts, 1e-300)
    return -(counts * np.log(counts / counts.sum(axis=0))).sum(axis=0)
