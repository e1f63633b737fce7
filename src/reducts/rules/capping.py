"""Rules for three classes or more, within a cap on the conditions of all of them together."""

import numpy as np

from reducts.rules.boosting import Scorecard, Weighted, finished
from reducts.rules.training import Premises, Test, TrainingSet, matching

_DAMPING = 3.0  # rows' worth of curvature, so that a handful of rows gains little


def size_of(tests: list[Test]) -> int:
    """The conditions of a rule: two bounds on one column are one."""
    return len({test.attribute for test in tests})


def capped(sample: TrainingSet, drawn: Premises, most: int) -> Weighted:
    """Of the drawn rules, their beginnings and their single tests, those that gain most for their size."""
    parts = dict.fromkeys(
        (label, tuple(part))
        for label, tests in drawn
        for place, test in enumerate(tests)
        for part in ([test], tests[: place + 1])
    )
    offered = [(label, list(tests)) for label, tests in parts]
    covers = {n: np.flatnonzero(matching(sample.coded, tests)) for n, (_, tests) in enumerate(offered)}
    card, premises = Scorecard(sample), []
    while covers := {n: rows for n, rows in covers.items() if size_of(offered[n][1]) <= most}:
        slopes, curvatures = card.derivatives()
        totals, worths = curvatures.sum(axis=1) + 1e-12, {}
        for n, rows in covers.items():
            label, tests = offered[n]
            inside = curvatures[label, rows].sum()
            spread = inside * (1 - inside / totals[label])  # The start takes up what all rows share.
            worths[n] = max(0, slopes[label, rows].sum()) ** 2 / (spread + _DAMPING) / size_of(tests)
        best = max(worths, key=worths.__getitem__)
        if not worths[best]:
            break
        premises.append(offered[best])
        most -= size_of(offered[best][1])
        card.add(offered[best][0], covers.pop(best))
        card.fit(2)
    return finished(sample, card, premises)
