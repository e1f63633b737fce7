"""Certain rules: cover each class in turn, in the manner of LEM2 and MODLEM.

A rule grows until no row of another class meets it. Value reduction then drops each test that keeps no
such row out. Rows that contradict each other go to the class that most of them have.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from reducts.predict.sample import Coded
from reducts.rules.growing import Grower
from reducts.rules.training import Premises, Test, TrainingSet, enrichment, matching, passing, sides
from reducts.support.arrays import Flags, Integers, Reals

_MEASUREMENT = 2  # times the price of another test, since a bound fits a few rows too easily
_LONGEST = 10  # tests that a rule of an exact table may grow to
_LEAST_SHARE = 0.05  # of its class's open rows that it must cover
_SMALL_BLOCK = 2000  # rows; a larger block is divided once a class has had `_RULES_IN_A_BLOCK` in it
_RULES_IN_A_BLOCK = 50
_EVEN = 0.75  # the share of a block that its largest part may have


def explain(sample: TrainingSet, penalty: float) -> Premises | None:
    """A few certain rules that decide every row, if there are such. One class may be left to the fallback."""
    coded, prices = sample.coded, sample.chance(penalty)
    prices[~coded.discrete] *= _MEASUREMENT
    found: Premises = []
    unexplained = 0
    for label in np.unique(coded.labels).tolist():
        covering, rules = _Covering(coded, sample.weights, label), []
        left = covering.wanted.copy()
        for tests in covering.grow(_LONGEST):
            if not covering.pays(tests, sum(prices[test.attribute] for test in tests)):
                break
            rules.append(tests)
            left &= ~matching(coded, tests)
        unexplained += bool(left.any())
        if unexplained > 1:
            return None
        found += [(label, tests) for tests in covering.without_redundant(rules)]
    return found or None


def cover(sample: TrainingSet) -> Premises:
    """As many rules as it takes to fit the rows.

    Noise needs a rule for every few rows, and each rule is a pass over the rows. So a table that needs many
    is divided into blocks, whose rules start with the block's own tests.
    """
    found: Premises = []
    blocks: list[tuple[Integers, list[Test]]] = [(np.arange(len(sample.weights)), [])]
    open_rows = np.ones(len(sample.weights), np.bool_)
    while blocks:
        rows, path = blocks.pop()
        coded, codes = _ranked(sample.coded.rows(rows))
        divisible = len(rows) > _SMALL_BLOCK
        used: Counter[int] = Counter()
        for label in np.unique(coded.labels[open_rows[rows]]).tolist():
            covering = _Covering(coded, sample.weights[rows], label)
            covering.open &= open_rows[rows] | ~covering.wanted
            rules = list(islice(covering.grow(), _RULES_IN_A_BLOCK if divisible else None))
            used.update(test.attribute for tests in rules for test in tests)
            open_rows[rows] &= covering.open
            for tests in covering.without_redundant(rules):
                if path or tests:
                    found.append((label, path + [_in_codes(test, codes, sample.coded) for test in tests]))
        if open_rows[rows].any():
            block = sample.coded.rows(rows)
            parts = [(rows[passing(block, test)], [*path, test]) for test in _division(block, used)]
            blocks += [part for part in parts if open_rows[part[0]].any()]
    return found


class _Covering:
    """The search for one class's rules. Its rows leave as they are covered; those of other classes stay."""

    def __init__(self, coded: Coded, weights: Reals, label: int) -> None:
        self.coded, self.weights, self.label = coded, weights, label
        self.grower = Grower(coded)
        self.wanted = coded.labels == label
        self.open = np.ones_like(self.wanted)

    def grow(self, most_tests: int | None = None) -> Iterator[list[Test]]:
        """The tests of one rule after another. Its rows are closed when the next is asked for."""
        while (self.wanted & self.open).any():
            grown = self.grower.tests(self.wanted, self.weights, np.flatnonzero(self.open))
            tests = self._reduced(self._loosened(self._reduced(list(islice(grown, most_tests)))))
            covered = matching(self.coded, tests)
            if self._leads(covered & self.open):
                yield tests
            self.open &= ~(covered & self.wanted)

    def pays(self, tests: list[Test], price: float) -> bool:
        """Whether a rule is certain, and covers enough open rows to earn a price."""
        rows = np.flatnonzero(self.open)
        weights, wanted, covered = self.weights[rows], self.wanted[rows], matching(self.coded, tests)[rows]
        large = weights[covered].sum() > max(1, _LEAST_SHARE * weights[wanted].sum())
        return bool(large and wanted[covered].all() and enrichment(*sides(weights, wanted, covered)) > price)

    def without_redundant(self, rules: list[list[Test]]) -> list[list[Test]]:
        """Drop the rules, smallest first, whose rows of the class are all covered by others."""
        own = self.coded.rows(np.flatnonzero(self.wanted))
        covers = [np.flatnonzero(matching(own, tests)) for tests in rules]
        times = np.zeros(len(own.labels), np.int64)
        for rows in covers:
            times[rows] += 1
        kept = []
        own_weights = self.weights[self.wanted]
        for tests, rows in sorted(
            zip(rules, covers, strict=True), key=lambda pair: own_weights[pair[1]].sum()
        ):
            if times[rows].min() == 1:
                kept.append(tests)
            else:
                times[rows] -= 1
        return kept

    def _leads(self, rows: Flags) -> bool:
        totals = np.bincount(self.coded.labels[rows], self.weights[rows])
        return np.count_nonzero(totals >= totals[self.label]) == 1

    def _reduced(self, tests: list[Test]) -> list[Test]:
        """Drop each test that is not the only one to keep some row of another class out."""
        failing = [~passing(self.coded, test) & ~self.wanted for test in tests]
        failed, kept = np.sum(failing, axis=0, dtype=np.int16), []
        for test, fails in zip(tests, failing, strict=True):
            if (fails & (failed == 1)).any():
                kept.append(test)
            else:
                failed -= fails
        return kept

    def _loosened(self, tests: list[Test]) -> list[Test]:
        """Choose each test again given the others, since the early ones were chosen without them."""
        covered = matching(self.coded, tests) & self.open
        for place in range(len(tests)):
            others = matching(self.coded, tests[:place] + tests[place + 1 :]) & self.open
            if test := self.grower.best(self.wanted, self.weights, np.flatnonzero(others)):
                wider = others & passing(self.coded, test)
                if self.wanted[wider].all() and self.weights[wider].sum() >= self.weights[covered].sum():
                    tests[place], covered = test, wider
        return tests


def _ranked(block: Coded) -> tuple[Coded, dict[int, Integers]]:
    """A block without the codes that it does not use, which would slow a search; and the codes that stay."""
    lines, known, codes = block.lines.copy(), block.known.copy(), {}
    for attribute in np.flatnonzero(block.ordered & (known > len(block.labels))).tolist():
        with_missing = np.append(lines[attribute], known[attribute])
        codes[attribute], ranks = np.unique(with_missing, return_inverse=True)
        lines[attribute], known[attribute] = ranks[:-1], ranks[-1]
    return replace(block, lines=lines, known=known), codes


def _in_codes(test: Test, codes: dict[int, Integers], whole: Coded) -> Test:
    """A test on the ranks of `_ranked`, as one on the table's codes. A bound goes halfway to the next row."""
    if test.attribute not in codes:
        return test
    used, missing = codes[test.attribute], int(whole.known[test.attribute])
    if used[test.low] == missing:
        return test._replace(low=missing, high=missing)
    low = 0 if test.low == 0 else (used[test.low - 1] + used[test.low] + 1) // 2
    end = missing if used[test.high + 1] == missing else (used[test.high] + used[test.high + 1] + 1) // 2
    return test._replace(low=int(low), high=int(end) - 1)


def _division(block: Coded, used: Counter[int]) -> list[Test]:
    """Tests of which each row passes one, on the most used attribute that divides the rows evenly."""
    divisions = []
    for attribute in sorted(range(len(block.lines)), key=lambda attribute: -used[attribute]):
        missing = int(block.known[attribute])
        middle = min(int(np.median(block.lines[attribute])), missing - 1)
        if block.ordered[attribute]:
            tests = [Test(attribute, 0, middle, False), Test(attribute, middle + 1, missing - 1, False)]
        else:
            tests = [Test(attribute, middle, middle, negated) for negated in (False, True)]
        tests.append(Test(attribute, missing, missing, False))
        largest = max(passing(block, test).mean() for test in tests)
        if largest <= _EVEN:
            return tests
        divisions.append((largest, tests))
    return min(divisions)[1]
