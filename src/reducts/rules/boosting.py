"""Weighted rules: each is grown for the rows that the rules so far get wrong, and all are weighted anew.

This is boosting with rules, as in Cohen and Singer's "A Simple, Fast, and Effective Rule Learner", under
the logistic loss. A rule needs no majority: it is enough that its class is much commoner under it.
"""

from dataclasses import dataclass
from itertools import islice
from math import log

import numpy as np

from reducts.kernels.jit import kernel
from reducts.options.prediction import FEW_ROWS
from reducts.rules.growing import MOST_TESTS, Grower, Pruner
from reducts.rules.training import Premises, Test, TrainingSet, enrichment, matching, sides
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.budget import Meter

_FAILURES = 2  # rules that do not pay, before a class is given up
_AMPLE = 10  # log-likelihood above its price, from which a rule is not grown again on the shortlist
_DAMPING = 0.1  # the weight left to the rows of a rejected rule, so that the next one looks elsewhere
_ALIKE = 0.9  # the share of their rows in common from which two rules say the same
_CLEAR = 0.5  # the margin over chance that at least one rule must have
_NEGLIGIBLE = 0.15  # log-odds; later rules have taken over the work of one that weighs less
_SWEEPS, _LAST_SWEEPS = 2, 50  # of coordinate descent: after each round, and at the end

# A firm ridge leaves part of the work to the next rule, and several rules err less than one.
_RIDGE = 3.0
_ROWS_TO_A_RIDGE = 8  # A small class gets a looser ridge, or no rule could ever win a row for it.
_LONGEST_STEP = 1.0  # in log-odds; Newton's step overshoots where a class is rare
_SETTLED = 0.01  # a step in log-odds so small that the fit has converged
_OPTIMISM = 0.45  # standard deviations by which a rule overfits, per root of its tests' information
_SCALES = 0.25, 6.0  # the least and the most by which calibration multiplies the weights
_HALVINGS = 8  # of the bisection for that factor


@dataclass(frozen=True, eq=False)
class Weighted:
    """Rules with their weights, and the start of each class, in log-odds."""

    premises: Premises
    weights: list[float]
    start: Reals


def boost(sample: TrainingSet, shortlist: Integers, penalty: float, meter: Meter) -> Weighted | None:
    """Rules on all attributes, or None if shuffled labels would do as well.

    A weak rule is grown again on the `shortlist` of attributes, where noise cannot distract it.
    """
    card = Scorecard(sample)
    premises = _rounds(sample, card, shortlist, penalty, meter)
    if sample.size >= FEW_ROWS and all(_margin(sample, *premise) < _CLEAR for premise in premises):
        return None
    return finished(sample, card, premises)


def finished(sample: TrainingSet, card: Scorecard, premises: Premises) -> Weighted:
    """The rules that still matter after a last fit, with calibrated weights."""
    card.fit(_LAST_SWEEPS)
    kept = [rule for rule, weight in enumerate(card.weights) if weight > _NEGLIGIBLE]
    card.calibrate([sample.information_of(tests) for _, tests in premises])
    return Weighted([premises[rule] for rule in kept], [card.weights[rule] for rule in kept], card.start)


def _rounds(
    sample: TrainingSet, card: Scorecard, shortlist: Integers, penalty: float, meter: Meter
) -> Premises:
    """In each round every class may add a rule to the card, until none finds one that pays."""
    coded = sample.coded
    growers = [Grower(coded)] + [Grower(coded, shortlist)] * (len(shortlist) < len(coded.lines))
    rarest_first = np.bincount(coded.labels, sample.weights).argsort(kind="stable").tolist()
    searches = [_Search(sample, label, growers, penalty) for label in rarest_first]
    premises: Premises = []
    proven: set[int] = set()  # the attributes that they test
    # The commonest class comes last, so that a pattern is stated for the rare class that it enriches.
    for turn in searches[:-1], searches[-1:]:
        while turn := [search for search in turn if search.failures < _FAILURES]:
            for search in turn:
                if tests := search.next_rule(card, proven):
                    proven.update(test.attribute for test in tests)
                    premises.append((search.label, tests))
                    card.add(search.label, np.flatnonzero(matching(coded, tests)))
            card.fit(_SWEEPS)
            if meter.stop_reason() == "time_limit":
                break
    return premises


def _margin(sample: TrainingSet, label: int, tests: list[Test]) -> float:
    """The log-likelihood by which a rule alone beats the best of as many rules on shuffled labels."""
    labels = sample.coded.labels
    found = enrichment(*sides(sample.weights, labels == label, matching(sample.coded, tests)))
    return float(found) - sample.information_of(tests) - log(labels.max() + 1)


class _Search:
    """The search for one class's rules."""

    def __init__(self, sample: TrainingSet, label: int, growers: list[Grower], penalty: float) -> None:
        self.label, self.failures = label, 0
        self._sample, self._growers, self._penalty = sample, growers, penalty
        self._wanted = sample.coded.labels == label
        self._damped = np.zeros_like(self._wanted)
        self._covers: list[Integers] = []

    def next_rule(self, card: Scorecard, proven: set[int]) -> list[Test]:
        """The tests of a rule that pays for them, or none."""
        errors = card.errors(self.label) + 1e-12  # A grower needs weights above zero.
        attention, rows = np.where(self._damped, _DAMPING * errors, errors), np.arange(len(errors))
        pruner = Pruner(self._sample, self._wanted, errors, self._penalty, proven)
        worth, tests = -np.inf, list[Test]()
        for grower in self._growers:
            found = pruner.pruned(list(islice(grower.tests(self._wanted, attention, rows), MOST_TESTS)))
            if found[0] > worth:
                worth, tests = found
            if worth > _AMPLE:
                break
        covered = matching(self._sample.coded, tests)
        if worth > 0 and not any(self._are_alike(covered, old) for old in self._covers):
            self._covers.append(np.flatnonzero(covered))
            return tests
        self.failures += 1
        self._damped |= covered & self._wanted
        return []

    def _are_alike(self, covered: Flags, old: Integers) -> bool:
        weights = self._sample.weights
        both = weights[old] @ covered[old]
        return bool(both >= _ALIKE * (weights @ covered + weights[old].sum() - both))


class Scorecard:
    """An intercept (`start`) for each class and a weight for each rule, in log-odds.

    They are fitted by multinomial logistic regression with a ridge. A rule only adds to its own class.
    """

    def __init__(self, sample: TrainingSet) -> None:
        self._sample, self._weights = sample, sample.learning_weights
        labels = sample.coded.labels
        self._class_totals = np.bincount(labels, self._weights)
        self._wanted = labels == np.arange(len(self._class_totals))[:, None]
        self._all_rows = np.arange(len(labels))
        self.start = np.log(self._class_totals / self._class_totals.sum())
        self.labels: list[int] = []
        self.covers: list[Integers] = []
        self.weights: list[float] = []
        self._odds = np.exp(self.start)[:, None].repeat(len(labels), axis=1)  # classes by rows
        self._totals = self._odds.sum(axis=0)

    def errors(self, label: int) -> Reals:
        """By row, its weight times how far its probability of a class is from the truth."""
        return self._weights * np.abs(self._wanted[label] - self._odds[label] / self._totals)

    def derivatives(self) -> tuple[Reals, Reals]:
        """By class and row, the slope and the curvature of the log-likelihood in that class's log-odds."""
        shares = self._odds / self._totals
        return self._weights * (self._wanted - shares), self._weights * shares * (1 - shares)

    def add(self, label: int, rows: Integers) -> None:
        """Take in a rule, and fit its weight alone."""
        self.labels.append(label)
        self.covers.append(rows)
        self.weights.append(0.0)
        for _ in range(3):
            self._fit_rule(len(self.weights) - 1)
            self._fit_start(label)

    def fit(self, sweeps: int) -> None:
        """Coordinate descent on all starts and weights."""
        for _ in range(sweeps):
            self._totals = self._odds.sum(axis=0)  # The running totals gather rounding errors.
            steps = [
                *map(self._fit_start, range(len(self.start))),
                *map(self._fit_rule, range(len(self.weights))),
            ]
            if max(map(abs, steps)) < _SETTLED:
                break

    def calibrate(self, information: list[float]) -> None:
        """Multiply all weights by the factor that suits new rows. That ends the fit.

        The ridge makes the weights too small where rules are seldom wrong. The search makes them too large,
        as it picks the tests that luck favoured on these rows. So the factor maximises the likelihood less
        an allowance for that luck, which grows with the `information` in each rule's tests.
        """
        sums = np.log(self._odds) - self.start[:, None]
        sums -= sums.max(axis=0)
        own = sums[self._sample.coded.labels, self._all_rows]
        low, high = _SCALES
        for _ in range(_HALVINGS):
            scale = (low * high) ** 0.5
            probabilities = self._balanced(np.exp(scale * sums))
            slope = self._weights @ (own - (probabilities * sums).sum(axis=0))
            low, high = (scale, high) if slope > self._luck(probabilities, information) else (low, scale)
        self.weights = [scale * weight for weight in self.weights]

    def _luck(self, probabilities: Reals, information: list[float]) -> float:
        """The allowance for overfitting: the best of n tests leads by some sqrt(log n) deviations."""
        variances = self._weights * probabilities * (1 - probabilities)
        wholes = variances.sum(axis=1)[self.labels] + 1e-12
        own = np.array(
            [variances[label, rows].sum() for label, rows in zip(self.labels, self.covers, strict=True)]
        )
        spreads = (own * (1 - own / wholes)).clip(0)  # A start takes up what all rows have in common.
        return _OPTIMISM * float(np.dot(self.weights, np.sqrt(spreads * information)))

    def _balanced(self, odds: Reals) -> Reals:
        """Move the starts until each class is expected as often as it occurs, and give the probabilities."""
        for _ in range(50):
            factors = np.exp(self.start)
            expected = factors * (odds @ (self._weights / (factors @ odds)))
            step = np.log(self._class_totals / expected)
            self.start += step
            if np.abs(step).max() < _SETTLED / 10:
                break
        odds *= np.exp(self.start)[:, None]
        return odds / odds.sum(axis=0)

    def _fit_start(self, label: int) -> float:
        step = self._step(label, self._all_rows, 0.0, 0.0, -_LONGEST_STEP)
        self.start[label] += step
        return step

    def _fit_rule(self, rule: int) -> float:
        label, weight = self.labels[rule], self.weights[rule]
        ridge = min(_RIDGE, self._class_totals[label] / _ROWS_TO_A_RIDGE)
        step = self._step(label, self.covers[rule], weight, ridge, -min(weight, _LONGEST_STEP))
        self.weights[rule] += step
        return step

    def _step(self, label: int, rows: Integers, weight: float, ridge: float, least: float) -> float:
        state = self._odds[label], self._totals
        return _newton_step(*state, self._wanted[label], self._weights, rows, ridge * weight, ridge, least)


@kernel
def _newton_step(
    odds: Reals,
    totals: Reals,
    wanted: Flags,
    weights: Reals,
    rows: Integers,
    pull: float,
    ridge: float,
    least: float,
) -> float:
    """Raise one class's log-odds in some rows. `totals` stays the sum of the odds of all classes."""
    slope, curvature = -pull, ridge + 1e-9
    for row in rows:
        probability = odds[row] / totals[row]
        slope += weights[row] * (wanted[row] - probability)
        curvature += weights[row] * probability * (1 - probability)
    step = min(max(slope / curvature, least), _LONGEST_STEP)
    growth = np.exp(step) - 1
    for row in rows:
        totals[row] += odds[row] * growth
        odds[row] += odds[row] * growth
    return step
