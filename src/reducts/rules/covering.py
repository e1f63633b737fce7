"""Rule induction on codes: cover each class with short rules, in the manner of LEM2 and MODLEM.

A rule grows until it is certain. Value reduction then drops each test that does not pay for itself in
log-likelihood, and the rule must pay for the tests that remain. That is the pruning against noise.
"""

from collections.abc import Iterator
from math import log
from typing import Any, NamedTuple

import numpy as np

from reducts.predict.coded import Coded, Counts, Flags, Lines
from reducts.support.jit import inlined, kernel

_PRICE = 0.5  # of a test, as a share of the information that it takes to name one
_FAILURES = 3  # rules that do not pay, before a class is given up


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


def matching(coded: Coded, tests: list[Test]) -> Flags:
    """The rows that pass every test."""
    flags = np.ones(len(coded.labels), np.bool_)
    for test in tests:
        flags &= test.passes(coded.lines[test.attribute], int(coded.known[test.attribute]))
    return flags


def induce(coded: Coded, width: int, penalty: float) -> Iterator[list[Test]]:
    """The tests of each rule. The attributes of `coded` were chosen among `width`, which raises the price."""
    prices = _PRICE * np.log(width * np.minimum(coded.known, np.sqrt(len(coded.labels))).clip(2))
    prices = penalty * prices.clip(max=len(coded.labels) / 12)  # A tiny table could pay for nothing.
    for label in np.unique(coded.labels):
        yield from _Covering(coded, label, prices).rules()


class _Covering:
    """The search for one class's rules. Its rows leave as they are covered; those of other classes stay."""

    def __init__(self, coded: Coded, label: int, prices: Any) -> None:
        self.coded, self.label, self.prices = coded, label, prices
        self.wanted = coded.labels == label
        self.open = np.ones_like(self.wanted)

    def rules(self) -> list[list[Test]]:
        found, failures = [], 0
        while failures < _FAILURES and (self.wanted & self.open).any():
            tests = self._reduce(self._loosen(self._reduce(self._grow())))
            if not tests:
                break
            covered = self._covered(tests)
            if self._pays(tests, covered):
                found.append(tests)
            elif self.prices.any():
                failures += 1
            self.open &= ~(covered & self.wanted)
        return self._without_redundant(found)

    def _covered(self, tests: list[Test]) -> Flags:
        return matching(self.coded, tests) & self.open

    def _count(self, rows: Flags) -> tuple[int, int]:
        """How many of the rows are of the class, and how many there are."""
        return int(np.count_nonzero(rows & self.wanted)), int(np.count_nonzero(rows))

    def _best(self, rows: Flags) -> Test | None:
        coded = self.coded
        best = _best_test(coded.lines, coded.known, coded.ordered, coded.discrete, rows, self.wanted)
        return Test(*best) if best[0] >= 0 else None

    def _grow(self) -> list[Test]:
        tests, rows = [], self.open.copy()
        while (rows & ~self.wanted).any() and (test := self._best(rows)):
            tests.append(test)
            rows &= matching(self.coded, [test])
        return tests

    def _reduce(self, tests: list[Test]) -> list[Test]:
        """Drop the test that is worth least, until each is worth its price given the others.

        Covered rows count here too: no test is needed just to keep clear of an earlier rule.
        """
        failing = [~matching(self.coded, [test]) for test in tests]
        failed = np.sum(failing, axis=0, dtype=np.int16)
        while tests:
            inside, barely = self._count(failed == 0), failed == 1
            worths = [
                _evidence(inside, self._count(fails & barely)) - self.prices[test.attribute]
                for test, fails in zip(tests, failing, strict=True)
            ]
            if min(worths) > 1e-9:
                break
            weakest = worths.index(min(worths))
            failed -= failing.pop(weakest)
            del tests[weakest]
        return tests

    def _loosen(self, tests: list[Test]) -> list[Test]:
        """Choose each test again given the others, since the early ones were chosen blind."""
        for place in range(len(tests)):
            if test := self._best(self._covered(tests[:place] + tests[place + 1 :])):
                other = [*tests[:place], test, *tests[place + 1 :]]
                (right, size), (was_right, was_size) = (self._count(self._covered(t)) for t in (other, tests))
                bar = min(0.5, 0.8 * was_right / was_size) if self.prices.any() else 1
                if right - was_right >= bar * (size - was_size):  # The rows that it gains are worth having.
                    tests = other
        return tests

    def _pays(self, tests: list[Test], covered: Flags) -> bool:
        counts = np.bincount(self.coded.labels[covered])
        price = sum(self.prices[test.attribute] for test in tests)
        leads = np.count_nonzero(counts >= counts[self.label]) == 1
        evidence = _evidence(self._count(covered), self._count(self.open & ~covered))
        return bool(leads and evidence > price and (counts[self.label] > 1 or not price))

    def _without_redundant(self, rules: list[list[Test]]) -> list[list[Test]]:
        """Drop the rules, smallest first, whose rows of the class are all covered by others."""
        own = self.coded.rows(np.flatnonzero(self.wanted))
        covers = [np.flatnonzero(matching(own, tests)) for tests in rules]
        times = np.zeros(len(own.labels), np.int64)
        for rows in covers:
            times[rows] += 1
        kept = []
        for tests, rows in sorted(zip(rules, covers, strict=True), key=lambda pair: len(pair[1])):
            if times[rows].min() == 1:
                kept.append(tests)
            else:
                times[rows] -= 1
        return kept


def _evidence(inside: tuple[int, int], outside: tuple[int, int]) -> float:
    """The log-likelihood ratio that the class is commoner inside than outside: half the G statistic."""
    if inside[0] * outside[1] <= outside[0] * inside[1]:
        return 0.0
    return _entropy(inside[0] + outside[0], inside[1] + outside[1]) - _entropy(*inside) - _entropy(*outside)


def _entropy(right: int, size: int) -> float:
    return -sum(count * log(count / size) for count in (right, size - right) if count)


@kernel
def _best_test(
    lines: Lines, known: Counts, ordered: Flags, discrete: Flags, among: Flags, wanted: Flags
) -> Any:
    """The test with most FOIL gain on the rows, even if that is none; its attribute is -1 if none splits."""
    rows, right, size, most = np.empty(len(among) + 1, np.uint32), 0, 0, 0
    for row in range(len(among)):
        rows[size] = row
        size += among[row]
        right += among[row] & wanted[row]
    for count in known:
        most = max(most, count)
    tally = np.zeros(most + 1, np.int64)  # by code: the rows in the low half, the wanted ones in the high
    best = (-np.inf, (-1, 0, 0, False))
    for attribute in range(len(lines)):
        line, missing = lines[attribute], known[attribute]
        for place in range(size):
            row = rows[np.uint64(place)]
            tally[line[row]] += 1 + (np.int64(wanted[row]) << 32)
        whole = size + (right << 32)
        present, below, previous = whole - tally[missing], 0, -1
        for code in range(missing):
            here, tally[code] = tally[code], 0
            if not here:
                continue
            if ordered[attribute] and below:
                cut = (previous + code + 1) // 2
                best = _better(best, below, whole, (attribute, 0, cut - 1, False))
                best = _better(best, present - below, whole, (attribute, cut, missing - 1, False))
            if discrete[attribute]:
                best = _better(best, here, whole, (attribute, code, code, False))
            if not ordered[attribute]:
                best = _better(best, present - here, whole, (attribute, code, code, True))
            below, previous = below + here, code
        best = _better(best, tally[missing], whole, (attribute, missing, missing, False))
        best = _better(best, present, whole, (attribute, missing, missing, True))
        tally[missing] = 0
    return best[1]


@inlined
def _better(best: Any, part: int, whole: int, test: Any) -> Any:
    right, size = part >> 32, part & 0xFFFFFFFF
    if not right or part == whole:
        return best
    lift = right * (whole & 0xFFFFFFFF) / (size * (whole >> 32))
    if right * (lift - 1) <= best[0]:  # It bounds the gain, and spares most logarithms.
        return best
    gain = right * np.log(lift)
    return (gain, test) if gain > best[0] + 1e-9 else best
