"""The rows from which rules are drawn, tests on their codes, and those tests in the user's own terms."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any, NamedTuple

import numpy as np

from reducts.discretize.intervals import cut_below
from reducts.predict.outcome import Response
from reducts.predict.sample import Coded
from reducts.rules.rule import Condition
from reducts.schema.table import Column
from reducts.support.arrays import Flags, Reals

_PRICE = 0.06  # a test's price in log-likelihood, per unit of its information and of log(rows)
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
class TrainingSet:
    """Weights are on the scale of rows, so that a log-likelihood on them says what chance could do."""

    coded: Coded
    weights: Reals  # by row
    learning_weights: Reals  # by row, with the weight of its class
    information: Reals  # by attribute: the logarithm of the number of tests on offer

    @classmethod
    def of(cls, coded: Coded, outcome: Response, width: int) -> TrainingSet:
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

        An attribute that earlier rules have `proven` was not just picked by luck from among all. So its
        information is lowered by the logarithm of their number, by a half at most.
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


def conditions_of(tests: list[Test], coded: Coded, columns: Sequence[Column]) -> list[Condition]:
    """One condition for each attribute that is tested. `columns` are those of the attributes of `coded`."""
    by_attribute: dict[int, list[Test]] = {}
    for test in tests:
        by_attribute.setdefault(test.attribute, []).append(test)
    return [
        _condition(columns[attribute], own, int(coded.known[attribute]), bool(coded.discrete[attribute]))
        for attribute, own in by_attribute.items()
    ]


def _condition(column: Column, tests: list[Test], missing: int, discrete: bool) -> Condition:
    """The one condition that passes the same codes as all the tests."""
    if any(test.low == missing and not test.negated for test in tests):
        return Condition(column.name, "missing")
    if column.numeric:  # Its only negated test is that for a known cell.
        spans = [(test.low, test.high + 1) for test in tests if not test.negated]
        lows, highs = zip((0, missing), *spans, strict=True)
        return _interval(column, max(lows), min(highs), missing, discrete)
    allowed = np.all([test.passes(np.arange(missing), missing) for test in tests], axis=0)
    if allowed.all():
        return Condition(column.name, "known")
    operator, listed = ("in", allowed) if 2 * allowed.sum() <= missing else ("not in", ~allowed)
    return Condition(column.name, operator, tuple(column.values[c] for c in np.flatnonzero(listed).tolist()))


def _interval(column: Column, low: int, high: int, missing: int, discrete: bool) -> Condition:
    """The codes from `low` to below `high`."""
    name, raw = column.name, column.cuts is None

    def bound(code: int) -> Any:
        return cut_below(column.known, code) if column.cuts is None else column.cuts[code - 1]

    if (low, high) == (0, missing):
        return Condition(name, "known")
    if raw and discrete and high - low == 1:
        return Condition(name, "in", (column.values[low],))
    if low == 0:
        return Condition(name, "<", (bound(high),))
    if high == missing:
        return Condition(name, ">=", (bound(low),))
    if raw and column.known.dtype.kind in "iu" and bound(high) - bound(low) == 1:
        return Condition(name, "in", (column.values[low],))
    return Condition(name, "between", (bound(low), bound(high)))
