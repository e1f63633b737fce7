"""One elimination without folds: a hint at the columns that matter, those that only do together included."""

import numpy as np

from reducts.predict.coded import Coded, Counts
from reducts.predict.elimination import eliminate
from reducts.predict.ensemble import Ensemble
from reducts.predict.menu import Menu
from reducts.predict.outcome import Outcome
from reducts.predict.sample import MOST_ROWS, Sample, drawn
from reducts.predict.scores import merit
from reducts.predict.splitting import Split
from reducts.support.budget import Meter

_TOLERANCE = 0.0025


def quick_selection(coded: Coded, meter: Meter, most_rows: int = MOST_ROWS) -> Counts:
    """The attributes of the smallest round that is about the best, the most useful first.

    The rounds are scored on the rows that picked them, so even noise yields some attributes.
    """
    if not np.ptp(coded.labels):
        return np.zeros(0, np.int64)
    classes = tuple(range(coded.labels.max() + 1))
    outcome = Outcome(
        coded.labels.astype(np.intp), classes, np.ones(len(coded.labels)), np.ones(len(classes))
    )
    rows, outcome = drawn(outcome, most_rows, np.random.default_rng(meter.seed))
    sample = Sample((), coded.rows(rows), outcome, Split("shuffled"))
    rounds = list(eliminate(Ensemble(sample, meter.seed), Menu.plain(sample.width), meter))
    merits = np.array([merit(outcome, each.fit.held_out) for each in rounds])
    return rounds[np.flatnonzero(merits >= merits.max() - _TOLERANCE)[-1]].units
