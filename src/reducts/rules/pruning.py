"""From a rule that was grown too far to the part of it that is worth its price."""

from typing import Any

import numpy as np

from reducts.rules.sample import Sample, Test, enrichment, matching, passing
from reducts.support.arrays import Flags, Reals

MOST_TESTS = 6
_ENRICHED = 1.5  # the least factor by which a rule raises the odds of its class
_SMOOTHING = 0.5  # rows added to either side, so that a handful of rows gains little

# A set of a rule's tests is a number, with a bit for each test.
_SETS = np.arange(1 << MOST_TESTS)
_MEMBERS = _SETS[:, None] >> np.arange(MOST_TESTS) & 1
_WITHOUT = _SETS[:, None] & ~(1 << np.arange(MOST_TESTS))  # each set, without each test in turn
_MEETS = (_SETS[:, None] & _SETS == 0).astype(np.float64)  # whether rows that fail one set pass another


class Pruner:
    """Judges rules for one class. `errors` says, by row, how far the rules so far are from the truth."""

    def __init__(
        self, sample: Sample, wanted: Flags, errors: Reals, penalty: float, proven: set[int]
    ) -> None:
        self._sample, self._wanted, self._errors = sample, wanted, errors
        self._prices, self._chance = sample.prices(penalty), sample.chance(penalty, proven)
        self._whole = np.array(
            [each @ side for each in (errors, sample.weights) for side in (~wanted, wanted)]
        )

    def pruned(self, grown: list[Test]) -> tuple[float, list[Test]]:
        """What the best rule from these tests gains above its price, and its tests."""
        _, tests = self._best_subset(grown, beyond_chance=False)
        for place in range(len(tests)):
            tests[place] = self._moved(tests[place], tests[:place] + tests[place + 1 :])
        return self._best_subset(tests, beyond_chance=True)

    def _best_subset(self, tests: list[Test], *, beyond_chance: bool) -> tuple[float, list[Test]]:
        if not tests:
            return 0.0, []
        failed = np.zeros(len(self._errors), np.uint8)
        for place, test in enumerate(tests):
            failed |= (~passing(self._sample.coded, test)).view(np.uint8) << place
        sets, attributes = 1 << len(tests), [test.attribute for test in tests]
        members = _MEMBERS[:sets, : len(tests)]
        inside = self._tally(failed, sets) @ _MEETS[:sets, :sets]
        worths = _gain(inside, self._whole) - members @ self._prices[attributes]
        if beyond_chance:
            weak = ~_beyond_chance(inside[2:], members * self._chance[attributes])
            worths[weak] = worths[weak].clip(max=0)
        best = 1 + _first_best(worths[1:])
        return worths[best], [test for place, test in enumerate(tests) if best >> place & 1]

    def _moved(self, test: Test, others: list[Test]) -> Test:
        """A bound at its best place given the other tests, since it was placed before most of them."""
        coded = self._sample.coded
        missing = int(coded.known[test.attribute])
        upper, lower = test.low == 0, test.high == missing - 1
        if not coded.ordered[test.attribute] or test.negated or upper == lower:
            return test
        rows = np.flatnonzero(matching(coded, others))
        by_code = self._tally(coded.lines[test.attribute, rows], missing + 1, rows)
        used = np.flatnonzero(by_code[2, :-1] + by_code[3, :-1])
        if len(used) < 2:
            return test
        running = by_code.take(used, axis=1).cumsum(axis=1)
        inside = running[:, :-1] if upper else running[:, -1:] - running[:, :-1]
        last_below = _first_best(_gain(inside, self._whole))
        cut = int(used[last_below] + used[last_below + 1] + 1) // 2
        return test._replace(high=cut - 1) if upper else test._replace(low=cut)

    def _tally(self, groups: Any, count: int, rows: Any = slice(None)) -> Reals:
        """Four lines by group: the errors of the other rows and of the wanted ones, then their weights."""
        sides = groups + count * self._wanted[rows]
        tallies = [np.bincount(sides, each[rows], 2 * count) for each in (self._errors, self._sample.weights)]
        return np.concatenate(tallies, dtype=np.float64).reshape(4, count)


def _beyond_chance(inside: Reals, chance: Reals) -> Flags:
    """Whether each set of tests enriches the class beyond chance, and each test in it does, given the rest.

    `inside` has the weights under each set, and `chance` is sets by tests, with zeros for absent tests.
    The first set is empty, and has all rows.
    """
    sets, tests = chance.shape
    shut_out = inside[:, _WITHOUT[:sets, :tests]] - inside[:, :, None]
    each = (enrichment(inside[:, :, None], shut_out) >= chance).all(axis=1)
    return each & (enrichment(inside, inside[:, :1] - inside) >= chance.sum(axis=1))


def _gain(inside: Reals, whole: Reals) -> Reals:
    """About the log-likelihood gained by raising a class inside each of some rules, and lowering it outside.

    The lines of `inside` are those of a tally. A rule that does not enrich the class gains nothing.
    """
    outside = np.maximum(whole[:2, None] - inside[:2], 0)
    enriched = inside[3] * whole[2] > _ENRICHED * inside[2] * whole[3]
    return np.where(enriched, _lead(inside[:2]) - _lead(outside), 0)


def _lead(errors: Reals) -> Reals:
    """How far the errors of the wanted rows outweigh the others: Cohen and Singer's measure, squared."""
    other, wanted = np.sqrt(errors + _SMOOTHING)
    return 2 * (wanted - other) * np.abs(wanted - other)


def _first_best(worths: Reals) -> int:
    """`argmax`, such that rounding breaks no tie."""
    return int(np.argmax(worths >= worths.max() - 1e-9))
