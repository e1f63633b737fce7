"""Choosing a card's few conditions, and its small whole points.

Conditions enter a ridge logistic regression one at a time, by Rao's score test, and each is then offered
for exchange. The weights are scaled and rounded, and the risks are fitted to the rounded totals.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reducts.options.prediction import FEW_ROWS
from reducts.predict.blas import one_blas_thread
from reducts.predict.sample import Coded
from reducts.rules.training import Premises, Test, TrainingSet, matching
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.budget import Meter
from reducts.support.sampling import class_chances

MOST_CONDITIONS = 40  # on a card, whatever the cap
_MOST_POINTS = 5  # of one line
_MOST_ROWS, _MOST_CELLS = 10_000, 1_000_000  # Beyond these cells, attributes are screened one by one.
_MOST_ATTRIBUTES = 300
_CUTS = 19  # quantiles that are offered as bounds, or categories as values
_SCREENING_LEVELS = 8
_RIDGE = 2.0
_PRICE_SHARE = 0.5  # of a test's price in other rules: a card has few lines, and the cap guards it too
_LEAST_SLOPE = 0.25  # of the fitted one, that the allowance for luck leaves


@dataclass(frozen=True, eq=False)
class FittedCard:
    """Rules whose points count for the positive class, or against it if they are negative."""

    tests: list[list[Test]]
    points: list[int]
    intercept: float
    slope: float


@one_blas_thread()
def fit_card(
    sample: TrainingSet, positive: int, drawn: Premises, most: int, penalty: float, meter: Meter
) -> FittedCard:
    """A card of at most `most` conditions. The rules that were `drawn` without a cap offer interactions."""
    sample = _thinned(sample, meter.seed)
    wanted, weights = sample.coded.labels == positive, sample.learning_weights
    singles = [[test] for attribute in _screened(sample, wanted) for test in _tests(sample.coded, attribute)]
    offered = _distinct(sample.coded, [*singles, *(tests for _, tests in drawn)])
    search = _Search(sample, wanted, offered, min(most, MOST_CONDITIONS), penalty)
    chosen = search.run(meter)
    if chosen and not drawn and sample.size >= FEW_ROWS and not search.beats_chance(chosen):
        chosen = []
    fit = search.fit(chosen)
    lines = [
        _upwards(sample.coded, offered[line], weight)
        for line, weight in zip(chosen, fit.coefficients[1:].tolist(), strict=True)
    ]
    flags = np.array([matching(sample.coded, tests) for tests, _ in lines]).reshape(-1, len(wanted))
    points, line = _rounded(np.array([weight for _, weight in lines]), flags, wanted, weights)
    kept = np.flatnonzero(points).tolist()
    luck = sum(sample.information_of(lines[place][0]) for place in kept)
    gain = search.fit([]).loss - line.loss
    slope = float(line.coefficients[1]) * max(_LEAST_SLOPE, 1 - luck / (2 * gain)) if kept else 0.0
    intercept = _logistic(np.ones((1, len(wanted))), wanted, weights, 0, slope * (points @ flags))
    tests = [lines[place][0] for place in kept]
    return FittedCard(tests, points[kept].tolist(), float(intercept.coefficients[0]), slope)


@dataclass(frozen=True, eq=False)
class _Fit:
    terms: Reals  # a line for each; the first is all ones
    coefficients: Reals
    risks: Reals  # by row
    hessian: Reals
    loss: float  # the negative log-likelihood, with the ridge


def _logistic(terms: Reals, wanted: Flags, weights: Reals, ridge: float, offset: Reals | float = 0) -> _Fit:
    """Newton's method, with a ridge on all terms but the first."""
    ridges = np.append(1e-9, np.full(len(terms) - 1, ridge))
    coefficients = np.zeros(len(terms))
    for _ in range(50):
        odds = coefficients @ terms + offset
        risks = (1 + np.tanh(odds / 2)) / 2
        hessian = (terms * (weights * risks * (1 - risks))) @ terms.T + np.diag(ridges)
        slopes = terms @ (weights * (wanted - risks)) - ridges * coefficients
        step = np.linalg.solve(hessian, slopes)
        if step @ slopes < 1e-4:
            break
        coefficients += step / max(1, np.abs(step).max() / 2)  # A long step overshoots.
    loss = weights @ np.logaddexp(0, np.where(wanted, -odds, odds)) + ridges @ coefficients**2 / 2
    return _Fit(terms, coefficients, risks, hessian, float(loss))


class _Search:
    """Among the lines on offer, those with the least loss and price that stay within the cap."""

    def __init__(
        self, sample: TrainingSet, wanted: Flags, offered: list[list[Test]], most: int, penalty: float
    ) -> None:
        self._wanted, self._weights, self._most = wanted, sample.learning_weights, most
        self._flags = np.zeros((len(offered), len(wanted)), np.float32)
        for line, tests in zip(self._flags, offered, strict=True):
            line[:] = matching(sample.coded, tests)
        attributes = [list({test.attribute for test in tests}) for tests in offered]
        prices, chance = _PRICE_SHARE * sample.prices(penalty), sample.chance(penalty)
        self._sizes = np.array(list(map(len, attributes)), np.int64)
        self._prices = np.array([prices[own].sum() for own in attributes])
        self._chance = np.array([chance[own].sum() for own in attributes])
        # Points off for a normal value would count a gap as abnormal. Such a line may only raise the risk.
        coded = sample.coded
        has_gaps = coded.ordered & (coded.lines == coded.known[:, None]).any(axis=1)
        compares = [tests[0].low < coded.known[tests[0].attribute] for tests in offered]
        self._only_raises = np.array([len(own) == 1 and has_gaps[own[0]] for own in attributes], np.bool_)
        self._only_raises &= np.array(compares, np.bool_)
        self._ridge = min(_RIDGE, float(np.bincount(wanted, self._weights).min()) / 8)

    def fit(self, chosen: list[int]) -> _Fit:
        terms = np.vstack([np.ones(len(self._wanted)), self._flags[chosen]])
        return _logistic(terms, self._wanted, self._weights, self._ridge)

    def beats_chance(self, chosen: list[int]) -> bool:
        """Whether some line, alone, gains more than the best of so many would on shuffled labels."""
        empty = self.fit([]).loss
        return any(empty - self.fit([line]).loss > self._chance[line] for line in chosen)

    def run(self, meter: Meter) -> list[int]:
        chosen, cost = self._filled([])
        for line in list(chosen):
            if meter.stop_reason() == "time_limit":
                break
            other, its_cost = self._filled([each for each in chosen if each != line])
            if its_cost < cost - 1e-6:
                chosen, cost = other, its_cost
        return chosen

    def _filled(self, chosen: list[int]) -> tuple[list[int], float]:
        """Add the line that gains most for each of its conditions, while one fits and pays."""
        while True:
            fit, room = self.fit(chosen), self._most - int(self._sizes[chosen].sum())
            if fit.risks[self._wanted].min() > fit.risks[~self._wanted].max():
                room = 0  # The classes are parted, and a further line would only evade the ridge.
            worths = (self._gains(fit) - self._prices) / self._sizes if room else -self._sizes
            worths[self._sizes > room] = worths[chosen] = 0
            if worths.max(initial=0) <= 1e-3:
                return chosen, fit.loss + float(self._prices[chosen].sum())
            chosen = [*chosen, int(np.argmax(worths >= worths.max() * (1 - 1e-4)))]

    def _gains(self, fit: _Fit) -> Reals:
        """By line, the log-likelihood that one Newton step gains, if the other weights move too."""
        residuals = self._weights * (self._wanted - fit.risks)
        curved = fit.terms * (self._weights * fit.risks * (1 - fit.risks))
        sums = (self._flags @ np.vstack([residuals, curved]).astype(np.float32).T).astype(np.float64)
        slopes, shared = sums[:, 0], sums[:, 1:]
        slopes[self._only_raises & (slopes < 0)] = 0
        explained = ((shared @ np.linalg.inv(fit.hessian)) * shared).sum(axis=1)
        return slopes**2 / (2 * ((shared[:, 0] - explained).clip(0) + self._ridge))


def _distinct(coded: Coded, lines: list[list[Test]]) -> list[list[Test]]:
    """The shortest of the lines that part the rows alike. Copies would share a weight, to evade the ridge."""
    by_rows: dict[bytes, list[Test]] = {}
    for tests in sorted(lines, key=len):
        flags = matching(coded, tests)
        by_rows.setdefault(np.packbits(flags ^ flags[0]).tobytes(), tests)
    return list(by_rows.values())


def _thinned(sample: TrainingSet, seed: int) -> TrainingSet:
    labels = sample.coded.labels
    chances = class_chances(labels.astype(np.intp), _MOST_ROWS)[labels]
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(labels)) < chances)
    # Rows stand in for those left out, but the sums must not claim more rows than were seen.
    factors = len(rows) / len(labels) / chances[rows]
    weights = sample.weights[rows] * factors, sample.learning_weights[rows] * factors
    return TrainingSet(sample.coded.rows(rows), *weights, sample.information)


def _screened(sample: TrainingSet, wanted: Flags) -> list[int]:
    """All attributes, or of too many those whose coarse levels differ most in their share of the class."""
    coded, weights = sample.coded, sample.weights
    most = min(_MOST_ATTRIBUTES, _MOST_CELLS // len(wanted))
    if len(coded.lines) <= most:
        return list(range(len(coded.lines)))
    residuals = weights * (wanted - np.average(wanted, weights=weights))
    statistics = []
    for line, known in zip(coded.lines, coded.known.tolist(), strict=True):
        levels = line.astype(np.int64) * _SCREENING_LEVELS // max(known, _SCREENING_LEVELS)
        statistics.append((np.bincount(levels, residuals) ** 2 / (np.bincount(levels, weights) + 1)).sum())
    return np.sort(np.argsort(statistics, kind="stable")[-most:]).tolist()


def _tests(coded: Coded, attribute: int) -> Iterator[Test]:
    """Without gaps, a test says as much as its opposite, so only one of the two is offered."""
    line, missing = coded.lines[attribute], int(coded.known[attribute])
    codes = np.sort(line[line != missing])
    has_gaps = len(codes) < len(line)
    used, counts = np.unique(codes, return_counts=True)
    if len(used) > 1 and coded.ordered[attribute]:
        places = np.arange(1, len(used))
        if len(places) > _CUTS:
            quantiles = codes[np.arange(1, _CUTS + 1) * len(codes) // (_CUTS + 1)]
            places = np.unique(np.searchsorted(used, quantiles).clip(1))
        for cut in ((used[places - 1] + used[places] + 1) // 2).tolist():
            yield Test(attribute, cut, missing - 1, False)
            yield from [Test(attribute, 0, cut - 1, False)] * has_gaps
    elif len(used) > 1:
        for code in used[np.argsort(-counts, kind="stable")[:_CUTS]].tolist():
            yield Test(attribute, code, code, False)
    if has_gaps and len(codes):
        yield Test(attribute, missing, missing, False)


def _upwards(coded: Coded, tests: list[Test], weight: float) -> tuple[list[Test], float]:
    """The opposite of a line that lowers the risk, if one plain condition says that. Sums are then easier."""
    if weight > 0 or len(tests) > 1:
        return tests, weight
    [test], missing = tests, int(coded.known[tests[0].attribute])
    if test.low == missing:
        return [test._replace(negated=not test.negated)], -weight
    if (coded.lines[test.attribute] == missing).any():
        return tests, weight
    if not coded.ordered[test.attribute]:
        return ([test._replace(negated=not test.negated)], -weight) if missing == 2 else (tests, weight)
    if test.low == 0:
        return [test._replace(low=test.high + 1, high=missing - 1)], -weight
    return (
        ([test._replace(low=0, high=test.low - 1)], -weight) if test.high == missing - 1 else (tests, weight)
    )


def _rounded(coefficients: Reals, flags: Flags, wanted: Flags, weights: Reals) -> tuple[Integers, _Fit]:
    """Of the scales that keep points small, the one whose whole points fit best, and that fit."""
    largest = np.abs(coefficients).max(initial=1e-9)
    scales = np.arange(1, _MOST_POINTS + 0.5, 0.2) / largest
    fits = []
    for rounded in dict.fromkeys(tuple(np.rint(scale * coefficients).tolist()) for scale in scales):
        points = np.array(rounded, np.int64)
        points //= max(1, np.gcd.reduce(points))
        terms = np.vstack([np.ones(len(wanted)), points @ flags])
        # The ridge is the same on every scale, and keeps the slope finite where totals part the classes.
        fits.append((points, _logistic(terms, wanted, weights, 0.02 * max(1, int(points @ points)))))
    return min(fits, key=lambda each: round(each[1].loss, 6))
