"""The cuts that a measurement earns: by itself, and with one other column, its partner.

Nothing here looks at a third column, or at the number of columns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reducts.discretize.splitting import BestCut, Groups, Measurement, chance, entropy, places_of
from reducts.options.reading import USUAL_BINS

FEWEST_ROWS = 30  # for a test

_ODDS_ALONE = 6.0  # A cut must be rarer by chance than one in exp(_ODDS_ALONE) times the number of rows.

# Of the entropy that two columns would leave if their effects just added up, a true interaction explains:
LEAST_SHARE = 0.03
LENIENCY = 0.5  # the part of the bar that a pair must meet before its cuts are moved

_ODDS = 14.0  # 1,000 columns make about exp(14) ordered pairs
_STRONG_SHARE = 0.15  # Below this, no search is made for exact places or for further cuts.
_FURTHER_SHARE = 0.25  # of the entropy in an interval, for another cut with the same partner
_MOST_CUTS = 15  # with one partner
_CLEARLY_MORE = 0.15  # of the rows that a usual place leaves undecided, those that a better one must decide
_TURNS = 3


@dataclass(frozen=True, eq=False)
class Candidate:
    """A measurement, and what is known of it alone."""

    column: Measurement
    best_gain: float  # of any one cut
    own: list[BestCut]
    quartiles: list[int]  # the places nearest to them, the median first

    @classmethod
    def of(cls, column: Measurement, everyone: Groups, bins: int) -> Candidate:
        first = column.best_split(everyone)
        return cls(column, first.gain, _own_splits(column, first, everyone, bins), _quartiles(column))


def _own_splits(column: Measurement, first: BestCut, everyone: Groups, bins: int) -> list[BestCut]:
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


@dataclass(frozen=True, eq=False)
class Interaction:
    """The places of the cuts that a column earns, given its partner's groups of rows."""

    places: Sequence[int]
    groups: Groups
    gain: float
    partner_places: Sequence[int] = ()  # of the cuts that make a measurement's groups


def bar(freedom: int, rows: int) -> float:
    """What a cut must gain through its partner. More rows offer chance more places to cut."""
    return chance(freedom, _ODDS + math.log(rows) / 2)


def with_category(candidate: Candidate, levels: Groups) -> Interaction | None:
    splits = _sharp_splits(candidate.column, levels)
    if not _interacts(candidate, splits):
        return None
    return Interaction(_shared_places(candidate, levels, splits), levels, splits[0].gain)


def with_measurement(candidate: Candidate, partner: Measurement, start: int) -> Interaction | None:
    """Cut the two in turn, each at its best given the other, starting from a place of the partner's."""
    column, partner_places = candidate.column, [start]
    splits = _sharp_splits(column, groups := partner.intervals(partner_places))
    if not _interacts(candidate, splits, leniency=LENIENCY):
        return None
    # An interaction that is certain but weak will get a usual place anyway.
    is_weak = _interacts(candidate, splits) and not _interacts(candidate, splits, share=_STRONG_SHARE)
    for _ in range(0 if is_weak else _TURNS):
        reply = places_of(_sharp_splits(partner, column.intervals(places_of(splits))))
        if reply == partner_places:
            break
        partner_places = reply
        splits = _sharp_splits(column, groups := partner.intervals(partner_places))
    if not _interacts(candidate, splits):
        return None
    return Interaction(_shared_places(candidate, groups, splits), groups, splits[0].gain, partner_places)


def _sharp_splits(column: Measurement, groups: Groups) -> list[BestCut]:
    """The best split within the groups, and further ones where a band or a staircase needs them."""
    first, rows = column.best_split(groups), len(groups.of)
    if first.gain <= _STRONG_SHARE * first.entropy:
        return [first] if first.gain else []

    def is_sharp(split: BestCut) -> bool:
        return split.gain > max(bar(split.freedom, rows), _FURTHER_SHARE * split.entropy)

    return column.splits(first, groups, is_sharp, _MOST_CUTS)


def _interacts(
    candidate: Candidate, splits: list[BestCut], leniency: float = 1, share: float = LEAST_SHARE
) -> bool:
    """Whether a column gains far more within its partner's groups than it does alone."""
    if not splits:
        return False
    first, rows = splits[0], len(candidate.column.codes)
    alone = max(candidate.best_gain, sum(split.gain for split in candidate.own))
    synergy = sum(split.gain for split in splits) - alone
    return synergy > max(leniency * bar(first.freedom, rows), share * (first.entropy - alone))


def _shared_places(candidate: Candidate, groups: Groups, splits: list[BestCut]) -> list[int]:
    """The column's own cuts, or a quartile, unless the best places are clearly better.

    Each partner would put its cut in a slightly different place, and a column with all of those would tell
    rows apart by accident.
    """
    column, own, best = candidate.column, places_of(candidate.own), places_of(splits)
    least_entropy, fewest_undecided = _left_by(column, groups, best)
    slack = bar(splits[0].freedom, len(groups.of))
    for usual in [own, *([place] for place in candidate.quartiles)]:
        left, undecided = _left_by(column, groups, [*own, *usual])
        if left < least_entropy + slack and fewest_undecided >= (1 - _CLEARLY_MORE) * undecided:
            return usual
    return best


def _left_by(column: Measurement, groups: Groups, places: list[int]) -> tuple[float, int]:
    """The entropy that some cuts leave within the groups, and the rows that they leave undecided."""
    edges = sorted({0, *places, len(column.order)})
    cells = np.concatenate([column.counts(groups, begin, end) for begin, end in pairwise(edges)])
    return entropy(cells).sum(), cells[np.count_nonzero(cells, axis=1) > 1].sum()
