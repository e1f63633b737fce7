"""What the user judges a prediction of classes by, and the curves from which those figures are read."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reducts.options.prediction import Judging
from reducts.support.arrays import Flags, Reals
from reducts.support.errors import InputError, unknown
from reducts.support.notes import keyword


@dataclass(frozen=True)
class Metric:
    """The figure that drives the choice and the verdict, and the rate to hold fixed, if any."""

    name: str | None = None  # None for AUC or R², as suits the outcome
    positive: Any = (
        None  # the class to detect; None for a number, and for many classes of which none is named
    )
    specificity: float | None = None
    sensitivity: float | None = None

    @classmethod
    def of(cls, options: Judging, classes: tuple[Any, ...], totals: Reals) -> Metric:
        """`totals` has the weight of each class. There are no classes if the outcome is a number."""
        name, named = options.metric, options.positive
        rates = {"specificity": options.specificity, "sensitivity": options.sensitivity}
        given = [key for key, rate in rates.items() if rate is not None]
        if len(given) == 2:
            raise InputError(f"{keyword('specificity')} and {keyword('sensitivity')} exclude each other")
        for key in given:
            if rates[key] in (0, 1):
                raise InputError(f"{keyword(key)} must lie between 0 and 1, as in {keyword(key, 0.9)}")
        if not classes:
            for key in given + ["positive"] * (named is not None) + ["metric"] * (name not in (None, "r2")):
                raise InputError(f"{keyword(key)} needs classes here, but the outcome is a number")
            return cls()
        if name == "r2":
            raise InputError(f"{keyword('metric', 'r2')} needs a number, but the outcome has classes")
        present = np.flatnonzero(totals)
        if named is not None:
            positive = _class_named(named, [classes[code] for code in present])
        elif len(present) == 2:
            positive = classes[present[int(totals[present[1]] <= totals[present[0]])]]
        elif given:
            raise InputError(f"name the class to detect with {keyword('positive')}")
        else:
            positive = None
        return cls(None if name == "auc" else name, positive, **rates)

    @property
    def fixes_a_rate(self) -> bool:
        return (self.specificity or self.sensitivity) is not None

    def threshold(self, roc: Roc) -> float:
        """The score from which a row is called positive: the best one that reaches the fixed rate."""
        if self.specificity is not None:
            last = np.flatnonzero(roc.false_alarms <= 1 - self.specificity + 1e-9)[-1]
        else:
            last = np.flatnonzero(roc.found >= (self.sensitivity or 0) - 1e-9)[0]
        return float(roc.thresholds[last])

    def partial_auc(self, roc: Roc) -> float:
        """The AUC of the part of the curve that has the fixed rate in its middle, on the scale of the whole.

        That scale is McClish's, from "Analyzing a Portion of the ROC Curve".
        """
        across, up = roc.false_alarms, roc.found
        if self.specificity is None:
            across, up = 1 - up[::-1], 1 - across[::-1]
        width = min(1, 2 * (1 - (self.specificity or self.sensitivity or 0)))
        inside = across <= width
        area = np.trapezoid([*up[inside], np.interp(width, across, up)], [*across[inside], width])
        return float(1 + (area - width**2 / 2) / (width - width**2 / 2)) / 2


def _class_named(named: Any, classes: list[Any]) -> Any:
    same = [each for each in classes if each == named or str(each) == str(named)]
    same = same or [each for each in classes if str(each).casefold() == str(named).strip().casefold()]
    if not same:
        raise unknown("class", named, list(map(str, classes)))
    return same[0]


class Roc(NamedTuple):
    """At each threshold, from one that no row reaches downwards: the shares of either class that reach it."""

    thresholds: Reals
    false_alarms: Reals
    found: Reals
    prevalence: float

    @classmethod
    def of(cls, wanted: Flags, scores: Reals, weights: Reals) -> Roc:
        """A class without rows has shares of zero."""
        order = np.argsort(-scores)
        ranked, inside = scores[order], (weights * wanted)[order]
        ends = np.append(ranked[1:] != ranked[:-1], True)
        own, others = (np.append(0, each.cumsum()[ends]) for each in (inside, weights[order] - inside))
        thresholds = np.append(np.nextafter(ranked[0], np.inf), ranked[ends])
        prevalence = float(own[-1] / (own[-1] + others[-1]))
        return cls(thresholds, others / (others[-1] or 1), own / (own[-1] or 1), prevalence)

    @property
    def average_precision(self) -> float:
        right, wrong = self.found * self.prevalence, self.false_alarms * (1 - self.prevalence)
        return float(np.diff(self.found) @ (right / (right + wrong).clip(1e-300))[1:])
