"""The predictive selection: a small approximate reduct that holds on rows it was not drawn from.

Rounds of the ensemble drop the attributes with least credit. The answer is the round whose loss on the
held-out rows is lowest, once each attribute has paid a price.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reducts.predict.coded import Coded, Counts
from reducts.predict.old_ensemble import MOST_ROWS, Reals, judge
from reducts.schema.table import DecisionTable
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.threads import in_threads

FEW_ROWS = 30  # Below this, held-out rows cannot tell a pattern from chance.
_PLAIN_EVIDENCE = 2.5
_SHUFFLES = 3


@dataclass(frozen=True, eq=False)
class Selection:
    """Every attribute, best first, and how many of them to keep: none if they predict like chance."""

    order: Counts
    size: int
    importances: Reals  # by attribute; they sum to 1 and fall along `order`


@dataclass(frozen=True, eq=False)
class _Round:
    attributes: Counts  # best first
    credit: Reals
    loss: float  # relative to guessing
    evidence: float


def select(
    table: DecisionTable, meter: Meter, size: int | None = None, price: float = 0.1, caution: float = 0.5
) -> Selection:
    """Rank the attributes, and choose how many to keep unless `size` says so.

    `price` is that of keeping all of them, as a share of the loss of guessing. `caution` weighs the
    optimism of the late rounds, whose few attributes were picked from many on these very rows.
    """
    width, rng = table.codes.shape[1], np.random.default_rng(meter.seed)
    if size and size > width:
        raise InputError(f"n_features_to_select is {size}, but the table has {width:,} usable columns")
    if table.decisions.min() == table.decisions.max():
        return Selection(np.arange(width), size or 0, np.ones(width) / width)
    coded = Coded.of(table, _balanced_sample(table.decisions, rng), np.arange(width))

    spread = partial(in_threads, threads=meter.workers if coded.lines.size > 5000 else 1)
    rounds = list(_eliminate(coded, size or 1, meter, rng, spread))
    if size is None:
        losses, shares = np.transpose([(each.loss, len(each.attributes) / width) for each in rounds])
        optimism = -np.log(shares) * np.sqrt(max(losses.min(), 0) / len(coded.labels))
        totals = losses + price * np.sqrt(shares) + caution * optimism
        chance = _is_chance(coded, rounds, meter, rng, spread)
        rounds = rounds[: np.argmin(totals) + 1]
        size = 0 if chance else len(rounds[-1].attributes)

    order, credit = np.empty(width, np.int64), np.empty(width)
    for each in rounds:  # A round's attributes are the head of the round before.
        order[: len(each.attributes)], credit[: len(each.attributes)] = each.attributes, each.credit
    falling = np.minimum.accumulate(credit).clip(0) + np.linspace(2e-9, 1e-9, width)
    return Selection(order, size, (falling / falling.sum())[order.argsort()])


def _balanced_sample(labels: Any, rng: np.random.Generator) -> Counts:
    """At most `MOST_ROWS` rows. The largest classes give up theirs first, so that rare ones still count."""
    if len(labels) <= MOST_ROWS:
        return np.arange(len(labels))
    counts = np.bincount(labels)
    rising = np.sort(counts)
    cap = ((MOST_ROWS - rising.cumsum() + rising) / np.arange(len(counts), 0, -1)).max()
    return np.flatnonzero(rng.random(len(labels)) < (cap / counts.clip(1))[labels])


def _eliminate(
    coded: Coded, fewest: int, meter: Meter, rng: np.random.Generator, spread: Callable[..., Iterable[Any]]
) -> Iterator[_Round]:
    kept, credit = np.arange(len(coded.lines)), np.zeros(len(coded.lines))
    while True:
        verdict = judge(coded.attributes(kept), rng, spread)
        meter.evaluations += 1
        credit = (2 * verdict.credit + credit) / 3  # Earlier rounds steady the ranking.
        best = np.argsort(-credit, kind="stable")
        yield _Round(kept[best], credit[best], *_scores(verdict.membership, coded.labels))
        if len(kept) <= fewest or meter.stop_reason():
            return
        share = 0.8 if len(kept) < 100 else 0.6
        best = best[: max(fewest, min(len(kept) - 1, round(len(kept) * share)))]
        kept, credit = kept[best], credit[best]


def _scores(membership: Reals, labels: Any) -> tuple[float, float]:
    """The loss, as the mean of the Brier score and the error rate; and the evidence of any pattern, as the
    z-score of the membership that rows have in their own classes."""
    prior = np.bincount(labels) / len(labels)
    own = np.arange(len(labels)), labels
    brier = 1 - 2 * membership[own].mean() + np.square(membership).sum(axis=1).mean()
    errors = np.mean(membership.argmax(axis=1) != labels)
    centred = membership - membership.mean(axis=0)
    variance = (np.square(centred) @ prior - np.square(centred @ prior)).sum()
    return (brier + errors) / 2 / (1 - prior @ prior), centred[own].sum() / np.sqrt(variance + 1e-12)


def _is_chance(
    coded: Coded,
    rounds: list[_Round],
    meter: Meter,
    rng: np.random.Generator,
    spread: Callable[..., Iterable[Any]],
) -> bool:
    """Whether shuffled labels do about as well. Only the first round is free of the bias of choosing."""
    if rounds[0].evidence > _PLAIN_EVIDENCE or len(coded.labels) < FEW_ROWS:
        return False
    found = max(each.evidence for each in rounds)
    for _ in range(_SHUFFLES):
        shuffled = replace(coded, labels=rng.permutation(coded.labels))
        by_luck = max(each.evidence for each in _eliminate(shuffled, 1, meter, rng, spread))
        if found < max(by_luck + 1, _PLAIN_EVIDENCE):
            return True
    return False
