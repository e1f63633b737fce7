"""Growing one rule for one class, and pruning it to the part that is worth its price.

Growth adds the test with most gain until no other class is left. The gain is that of Quinlan's "Learning
Logical Definitions from Relations" (FOIL), on weighted rows. A test is taken even if it gains nothing,
since the first of two tests that matter only together gains nothing.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reducts.kernels.jit import inlined, kernel
from reducts.predict.sample import Coded, Lines
from reducts.rules.training import Test, TrainingSet, enrichment, matching, passing
from reducts.support.arrays import Flags, Integers, Matrix, Reals

_ROUGH_LEVELS = 32  # into which an ordered attribute is coarsened while attributes are compared
_ROUGH_ROWS = 2048  # sampled from the class, and as many from the rest, for that comparison
_TIE = 1e-9  # A smaller lead is rounding, and the earlier test stays.

MOST_TESTS = 6
_ENRICHED = 1.5  # the least factor by which a rule raises the odds of its class
_SMOOTHING = 0.5  # rows added to either side, so that a handful of rows gains little

# A subset of a rule's tests is a number, with a bit for each test.
_SETS = np.arange(1 << MOST_TESTS)
_HAS_TEST = _SETS[:, None] >> np.arange(MOST_TESTS) & 1
_WITHOUT = _SETS[:, None] & ~(1 << np.arange(MOST_TESTS))  # each set, without each test in turn
_MEETS = (_SETS[:, None] & _SETS == 0).astype(np.float64)  # whether rows that fail one set pass another


class Grower:
    """Finds tests on some attributes. A rough look picks the attribute, and an exact one its bound."""

    def __init__(self, coded: Coded, attributes: Integers | None = None) -> None:
        self._coded = coded
        self._attributes = np.arange(len(coded.lines)) if attributes is None else attributes
        levels = np.where(coded.ordered, coded.known, 0).clip(_ROUGH_LEVELS)
        self._rough = np.ceil(np.log2(levels / _ROUGH_LEVELS)).astype(np.int64)
        self._exact = np.zeros_like(self._rough)
        self._tally = np.zeros((coded.known.max() + 1, 2))

    def tests(self, wanted: Flags, weights: Reals, rows: Integers) -> Iterator[Test]:
        """One test after another, until the rows that pass are all wanted or all alike."""
        while not wanted[rows].all() and (test := self.best(wanted, weights, rows)):
            yield test
            codes = self._coded.lines[test.attribute].take(rows)
            rows = rows.compress(test.passes(codes, int(self._coded.known[test.attribute])))

    def best(self, wanted: Flags, weights: Reals, rows: Integers) -> Test | None:
        """The test with most gain, of those that keep some wanted rows and not all rows."""
        given = rows, weights[rows], wanted[rows]
        rough = self._scan(self._attributes, self._rough, *_thinned(*given))
        attributes = np.array([rough.attribute]) if rough else self._attributes
        return self._scan(attributes, self._exact, *given)

    def _scan(self, attributes: Integers, shifts: Integers, *given: Any) -> Test | None:
        coded = self._coded
        columns = coded.lines, coded.known, coded.ordered, coded.discrete, shifts
        best = Test(*_best_test(columns, attributes, *given, self._tally))
        return best if best.attribute >= 0 else None


def _thinned(rows: Integers, weights: Reals, wanted: Flags) -> tuple[Integers, Reals, Flags]:
    """A systematic sample of many rows, in proportion to their weights, which keeps each side's total."""
    if len(rows) <= 2 * _ROUGH_ROWS:
        return rows, weights, wanted
    thinned = np.zeros(len(rows))
    for side in np.flatnonzero(wanted), np.flatnonzero(~wanted):
        if len(side):
            running = weights[side].cumsum()
            stride = running[-1] / _ROUGH_ROWS
            np.add.at(thinned, side[running.searchsorted((np.arange(_ROUGH_ROWS) + 0.5) * stride)], stride)
    kept = np.flatnonzero(thinned > 0)
    return rows[kept], thinned[kept], wanted[kept]


@kernel
def _best_test(
    columns: tuple[Lines, Integers, Flags, Flags, Integers],
    attributes: Integers,
    rows: Integers,
    weights: Reals,
    wanted: Flags,
    tally: Matrix[np.float64],
) -> Any:
    """The fields of the best `Test`, on codes shifted right. Its attribute is -1 if no test splits the rows.

    Weights are above zero. `tally` has the weight of other and of wanted rows by code, and is all zeros
    before and after each attribute.
    """
    lines, known, ordered, discrete, shifts = columns
    right = size = 0.0
    for place in range(len(rows)):
        right += weights[place] * wanted[place]
        size += weights[place]
    whole = (right, size)
    best = (-np.inf, (-1, 0, 0, False))
    for attribute in attributes:
        line, shift = lines[attribute], np.uint64(shifts[attribute])
        offset = -known[attribute] % (1 << shifts[attribute])  # It gives the missing code a level of its own.
        missing = (known[attribute] + offset) >> shifts[attribute]
        for place in range(len(rows)):
            level = np.uint64(line[np.uint64(rows[place])] + offset) >> shift
            tally[level, np.uint8(wanted[place])] += weights[place]
        gaps = _take(tally, missing)
        present, below, previous = _less(whole, gaps), (0.0, 0.0), -1
        for code in range(missing):
            here = _take(tally, code)
            if not here[1]:
                continue
            if ordered[attribute] and previous >= 0:
                cut = (previous + code + 1) // 2
                best = _better(best, below, whole, (attribute, 0, cut - 1, False))
                best = _better(best, _less(present, below), whole, (attribute, cut, missing - 1, False))
            if discrete[attribute] and not shift:
                best = _better(best, here, whole, (attribute, code, code, False))
            if not ordered[attribute]:
                best = _better(best, _less(present, here), whole, (attribute, code, code, True))
            below, previous = (below[0] + here[0], below[1] + here[1]), code
        best = _better(best, gaps, whole, (attribute, missing, missing, False))
        best = _better(best, present, whole, (attribute, missing, missing, True))
    return best[1]


@inlined
def _take(tally: Reals, code: int) -> tuple[float, float]:
    """Clear a code's tally, and give the weight of its wanted rows and that of all its rows."""
    other, right = tally[code, 0], tally[code, 1]
    tally[code, 0] = tally[code, 1] = 0
    return right, right + other


@inlined
def _less(whole: tuple[float, float], part: tuple[float, float]) -> tuple[float, float]:
    return whole[0] - part[0], whole[1] - part[1]


@inlined
def _better(best: Any, part: tuple[float, float], whole: tuple[float, float], test: Any) -> Any:
    right, size = part
    if right <= _TIE * whole[0] or size >= (1 - _TIE) * whole[1]:
        return best
    lift = right * whole[1] / (size * whole[0])
    if right * (lift - 1) <= best[0]:  # It bounds the gain, and spares most logarithms.
        return best
    gain = right * np.log(lift)
    return (gain, test) if gain > best[0] + _TIE else best


class Pruner:
    """Scores rules for one class. `errors` says, by row, how far the rules so far are from the truth."""

    def __init__(
        self, sample: TrainingSet, wanted: Flags, errors: Reals, penalty: float, proven: set[int]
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
            tests[place] = self._with_best_bound(tests[place], tests[:place] + tests[place + 1 :])
        return self._best_subset(tests, beyond_chance=True)

    def _best_subset(self, tests: list[Test], *, beyond_chance: bool) -> tuple[float, list[Test]]:
        if not tests:
            return 0.0, []
        failed = np.zeros(len(self._errors), np.uint8)
        for place, test in enumerate(tests):
            failed |= (~passing(self._sample.coded, test)).view(np.uint8) << place
        sets, attributes = 1 << len(tests), [test.attribute for test in tests]
        has_test = _HAS_TEST[:sets, : len(tests)]
        inside = self._tally(failed, sets) @ _MEETS[:sets, :sets]
        worths = _gain(inside, self._whole) - has_test @ self._prices[attributes]
        if beyond_chance:
            weak = ~_beyond_chance(inside[2:], has_test * self._chance[attributes])
            worths[weak] = worths[weak].clip(max=0)
        best = 1 + _first_best(worths[1:])
        return worths[best], [test for place, test in enumerate(tests) if best >> place & 1]

    def _with_best_bound(self, test: Test, others: list[Test]) -> Test:
        """The test with its bound at the best place given the other tests.

        In an interaction, the first bound is placed before the tests that give it a meaning.
        """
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
