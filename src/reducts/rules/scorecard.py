"""The weights of rules: a multinomial logistic fit with a ridge, in which a rule only adds to its class."""

import numpy as np

from reducts.kernels.jit import kernel
from reducts.rules.sample import Sample
from reducts.support.arrays import Flags, Integers, Reals

# A firm ridge leaves part of the work to the next rule, and several rules err less than one.
_RIDGE = 3.0
_ROWS_TO_A_RIDGE = 8  # A small class gets a looser ridge, or no rule could ever win a row for it.
_LONGEST_STEP = 1.0  # in log-odds; Newton's step overshoots where a class is rare
_SETTLED = 0.01
_OPTIMISM = 0.45  # of a rule, in standard deviations of its rows, for the root of its information
_SCALES = 0.25, 6.0  # the least and the most by which calibration multiplies the weights
_HALVINGS = 8


class Scorecard:
    """A start for each class and a weight for each rule, in log-odds, and their effect on the sample."""

    def __init__(self, sample: Sample) -> None:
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
        """The best of many tests leads by some standard deviations: about the root of their logarithm."""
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
