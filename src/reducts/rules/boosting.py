"""Weighted rules: each is grown for the rows that the rules so far get wrong, and all are weighted anew.

This is boosting with rules, as in Cohen and Singer's "A Simple, Fast, and Effective Rule Learner", under
the logistic loss. A rule needs no majority: it is enough that its class is much commoner under it.
"""

from dataclasses import dataclass
from itertools import islice
from math import log

import numpy as np

from reducts.options.prediction import FEW_ROWS
from reducts.rules.growing import Grower
from reducts.rules.pruning import MOST_TESTS, Pruner
from reducts.rules.sample import Premises, Sample, Test, enrichment, matching, sides
from reducts.rules.scorecard import Scorecard
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.budget import Meter

_FAILURES = 2  # rules that do not pay, before a class is given up
_AMPLE = 10  # log-likelihood above its price, from which a rule is not grown again on the shortlist
_DAMPING = 0.1  # of the rows of a rule that did not pay, so that the next one looks elsewhere
_ALIKE = 0.9  # the share of their rows in common from which two rules say the same
_CLEAR = 0.5  # the margin over chance that at least one rule must have
_NEGLIGIBLE = 0.15  # log-odds; later rules have taken over the work of one that weighs less
_SWEEPS, _LAST_SWEEPS = 2, 50


@dataclass(frozen=True, eq=False)
class Weighted:
    """Rules with their weights, and the start of each class, in log-odds."""

    premises: Premises
    weights: list[float]
    start: Reals


def boost(sample: Sample, shortlist: Integers, penalty: float, meter: Meter) -> Weighted | None:
    """Rules on all attributes, or None if shuffled labels would do as well.

    A weak rule is grown again on the `shortlist` of attributes, where noise cannot distract it.
    """
    card = Scorecard(sample)
    premises = _rounds(sample, card, shortlist, penalty, meter)
    if sample.size >= FEW_ROWS and all(_margin(sample, *premise) < _CLEAR for premise in premises):
        return None
    card.fit(_LAST_SWEEPS)
    kept = [rule for rule, weight in enumerate(card.weights) if weight > _NEGLIGIBLE]
    card.calibrate([sample.information_of(tests) for _, tests in premises])
    return Weighted([premises[rule] for rule in kept], [card.weights[rule] for rule in kept], card.start)


def _rounds(sample: Sample, card: Scorecard, shortlist: Integers, penalty: float, meter: Meter) -> Premises:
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


def _margin(sample: Sample, label: int, tests: list[Test]) -> float:
    """The log-likelihood by which a rule alone beats the best of as many rules on shuffled labels."""
    labels = sample.coded.labels
    found = enrichment(*sides(sample.weights, labels == label, matching(sample.coded, tests)))
    return float(found) - sample.information_of(tests) - log(labels.max() + 1)


class _Search:
    """The search for one class's rules."""

    def __init__(self, sample: Sample, label: int, growers: list[Grower], penalty: float) -> None:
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
