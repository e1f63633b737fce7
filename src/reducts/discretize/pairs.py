"""The cuts that a measurement earns with a partner: one other column, a measurement or a category.

Nothing here looks at a third column, or at the number of columns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reducts.discretize.alone import Candidate
from reducts.discretize.splitting import Groups, Measurement, Split, chance, entropy, places_of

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


def _sharp_splits(column: Measurement, groups: Groups) -> list[Split]:
    """The best split within the groups, and further ones where a band or a staircase needs them."""
    first, rows = column.best_split(groups), len(groups.of)
    if first.gain <= _STRONG_SHARE * first.entropy:
        return [first] if first.gain else []

    def is_sharp(split: Split) -> bool:
        return split.gain > max(bar(split.freedom, rows), _FURTHER_SHARE * split.entropy)

    return column.splits(first, groups, is_sharp, _MOST_CUTS)


def _interacts(
    candidate: Candidate, splits: list[Split], leniency: float = 1, share: float = LEAST_SHARE
) -> bool:
    """Whether a column gains far more within its partner's groups than it does alone."""
    if not splits:
        return False
    first, rows = splits[0], len(candidate.column.codes)
    alone = max(candidate.best_gain, sum(split.gain for split in candidate.own))
    synergy = sum(split.gain for split in splits) - alone
    return synergy > max(leniency * bar(first.freedom, rows), share * (first.entropy - alone))


def _shared_places(candidate: Candidate, groups: Groups, splits: list[Split]) -> list[int]:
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
