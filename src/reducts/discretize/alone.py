"""The cuts that a measurement earns by itself."""

import math
from dataclasses import dataclass

import numpy as np

from reducts.discretize.splitting import Groups, Measurement, Split, chance
from reducts.options.reading import USUAL_BINS

FEWEST_ROWS = 30  # for a test

_ODDS_ALONE = 6.0  # A cut must be rarer by chance than one in exp(_ODDS_ALONE) times the number of rows.


@dataclass(frozen=True, eq=False)
class Candidate:
    """A measurement, and what is known of it alone."""

    column: Measurement
    best_gain: float  # of any one cut
    own: list[Split]
    quartiles: list[int]  # the places nearest to them, the median first

    @classmethod
    def of(cls, column: Measurement, everyone: Groups, bins: int) -> Candidate:
        first = column.best_split(everyone)
        return cls(column, first.gain, _own_splits(column, first, everyone, bins), _quartiles(column))


def _own_splits(column: Measurement, first: Split, everyone: Groups, bins: int) -> list[Split]:
    """Fayyad and Irani's cuts, if they stand out from chance. Of very few rows, just the best."""
    rows = len(everyone.of)
    if rows < FEWEST_ROWS:
        return column.splits(first, everyone, lambda _: True, min(bins, USUAL_BINS) - 1) if first.gain else []
    # Their rule alone cuts several in each thousand meaningless columns, however many rows there are.
    freedom, odds = first.freedom, _ODDS_ALONE + math.log(rows)
    if first.gain < chance(freedom, odds / 2):
        return []
    splits = column.splits(first, everyone, column.pays, max(bins, USUAL_BINS) - 1)
    stands_out = first.gain > chance(freedom, odds) and column.pays(first)
    # Where both low and high values are abnormal, one cut shows little of what two do.
    is_band = len(splits) > 1 and first.gain + splits[1].gain > chance(2 * freedom, 1.5 * odds)
    return splits[: bins - 1] if stands_out or is_band else []


def _quartiles(column: Measurement) -> list[int]:
    """Equal values stay together."""
    ordered, places = column.codes[column.order], []
    for share in (0.5, 0.25, 0.75) if len(ordered) else ():
        wanted = share * len(ordered)
        code = ordered[int(wanted)]
        around = ordered.searchsorted(np.array([code, code + 1], ordered.dtype)).tolist()
        places += sorted(
            (place for place in around if 0 < place < len(ordered)), key=lambda p: abs(p - wanted)
        )[:1]
    return list(dict.fromkeys(places))
