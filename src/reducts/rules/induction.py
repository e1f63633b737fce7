"""From a table to a `RuleSet`: find the rules on codes, and state them in the user's terms with figures."""

from collections.abc import Iterator
from dataclasses import replace
from math import floor, log
from typing import Any

import numpy as np

from reducts.discretize.binned import Binned
from reducts.predict.ensemble import Ensemble
from reducts.predict.outcome import Response
from reducts.predict.sample import Coded, Sample, subsample
from reducts.predict.splitting import SplitPlan
from reducts.rules.boosting import Weighted, boost
from reducts.rules.capping import capped, size_of
from reducts.rules.card import Card
from reducts.rules.card_fitting import FittedCard, fit_card
from reducts.rules.covering import cover, explain
from reducts.rules.matching import Matcher
from reducts.rules.prediction import unmatched
from reducts.rules.rule import DOUBLING, Rule
from reducts.rules.rule_set import RuleSet
from reducts.rules.training import Premises, TrainingSet, conditions_of
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Flags, Integers
from reducts.support.budget import Budget, Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.sampling import class_chances
from reducts.support.threads import workers

MOST_ROWS = 100_000  # from which rules are drawn; their figures count every row
_MOST_ODDS = 20_000_000  # rows times classes, for which the fit holds a number each
_FEWEST_OF_A_CLASS = 1000  # rows that a class keeps in a sample

_SHORTLIST = 6  # attributes at least; among so few, growing a rule stumbles on an interaction by itself
_SHARES_KEPT = 0.5, 0.8  # in each round towards a quick shortlist, and towards a careful one
_FEWEST_ROWS = 50  # in which an interaction stands out
_SHORTLIST_ROWS = 4000  # from which the shortlist is subsample


def draw_rules(
    binned: Binned,
    attributes: list[int],
    penalty: float,
    seed: int,
    outcome: Response | None = None,
    time_limit: float | None = None,
    max_conditions: int | None = None,
    positive: Any = None,
) -> RuleSet:
    """Rules on some attributes of a table. `outcome` has the weights of its rows and classes.

    Rules place their own thresholds, except in the columns that `binned` has cut. With `max_conditions`, two
    classes get a card for the class `positive`, by default the rarer.
    """
    table = binned.table
    if table.parts:
        raise InputError(f"rules predict one column; name just one with {keyword('y')}")
    meter = Meter(Budget(random_state=seed, time_limit=time_limit, n_jobs=workers()))
    outcome = _in_rows(_present_classes(outcome or Response.of(table)))
    columns = [binned.columns[attribute] for attribute in attributes]
    sample = _sample(binned.as_table(), attributes, outcome, seed)
    premises, fitted = _search(sample, penalty, meter)
    scored = None
    if max_conditions and len(outcome.classes) == 2:
        label = _positive(outcome, positive)
        scored = fit_card(sample, label, premises, max_conditions, penalty, meter)
        lines = zip(scored.tests, scored.points, strict=True)
        premises = [(label if points > 0 else 1 - label, tests) for tests, points in lines]
    elif max_conditions and sum(size_of(tests) for _, tests in premises) > max_conditions:
        fitted = capped(sample, premises, max_conditions)
        premises = fitted.premises

    drawn = [conditions_of(tests, sample.coded, columns) for _, tests in premises]
    tested = {condition.column for conditions in drawn for condition in conditions}
    readers = {column.name: _bare(column) for column in columns if column.name in tested}
    matcher = Matcher.of(table, drawn, readers)
    meeting = [matcher.rows_meeting(conditions) for conditions in drawn]
    counts = [_counts(outcome, rows) for rows in meeting]
    sizes, labels = _counts(outcome, slice(None)), [label for label, _ in premises]
    start, card = np.zeros(len(sizes)), None
    if scored:
        points, card = list(map(abs, scored.points)), _card(scored, outcome.classes[label])
    elif fitted:
        start, points = fitted.start, list(map(_points, fitted.weights))
    else:
        row = max(1, outcome.weights[outcome.weights > 0].min())
        points = [_points(_certainty(own, label, row)) for own, label in zip(counts, labels, strict=True)]

    rules = [
        Rule.of(conditions, own, outcome.classes, sizes, label, max(1, worth))
        for conditions, own, label, worth in zip(drawn, counts, labels, points, strict=True)
    ]
    header = list(table.header or table.names)
    inside = table.target.name in header and len(header) > len(table.names) + len(table.set_aside)
    return RuleSet(
        rules=tuple(sorted(rules, key=lambda rule: (-(rule.points or 0), -rule.correct))),
        target=table.target.name,
        classes=outcome.classes,
        class_counts=sizes,
        unmatched_counts=_counts(outcome, unmatched(meeting, len(table.codes))),
        class_weights=tuple(outcome.class_weights.tolist()),
        start=tuple(map(_points, (start - start.min()).tolist())),
        card=card,
        columns=readers,
        outcome=replace(_bare(table.target), cuts=table.target.cuts),
        width=len(header) - inside,
        target_position=header.index(table.target.name) if inside else None,
    )


def _positive(outcome: Response, named: Any) -> int:
    """Of two classes, the one that is named, or else the rarer."""
    if named in outcome.classes:
        return outcome.classes.index(named)
    sizes = _counts(outcome, slice(None))
    return int(sizes[1] <= sizes[0])


def _card(scored: FittedCard, positive: Any) -> Card:
    """Cut where the positive class becomes the likelier."""
    intercept, slope = round(scored.intercept, 6), round(scored.slope, 6)
    cut_off = floor(-intercept / slope) + 1 if slope > 0 else int(intercept <= 0)
    return Card(positive, cut_off, intercept, max(slope, 0.0))


def _search(sample: TrainingSet, penalty: float, meter: Meter) -> tuple[Premises, Weighted | None]:
    """Rules with fitted weights; or certain rules, which need no fit."""
    if not len(sample.coded.lines) or not sample.coded.labels.any():
        return [], None
    if not penalty:
        return cover(sample), None
    if premises := explain(sample, penalty):
        return premises, None
    for shortlist in _shortlists(sample.coded, meter.seed):
        if fitted := boost(sample, shortlist, penalty, meter):
            return fitted.premises, fitted
    return [], None


def _shortlists(coded: Coded, seed: int) -> Iterator[Integers]:
    """A few attributes with most importance in an ensemble: a quick choice, and then a careful one.

    A rule grows one test at a time, and among many columns it would miss two that matter only together.
    Without the rows to see such a pair, the only list has all attributes.
    """
    width, height = coded.lines.shape
    size = max(_SHORTLIST, round(width**0.5))
    if width <= size or height < max(width, _FEWEST_ROWS):
        yield np.arange(width)
        return
    classes = tuple(range(coded.labels.max() + 1))
    outcome = Response(coded.labels.astype(np.intp), classes, np.ones(height), np.ones(len(classes)))
    rows, outcome = subsample(outcome, _SHORTLIST_ROWS, np.random.default_rng(seed))
    sample = Sample((), coded.rows(rows), outcome, SplitPlan("shuffled"))
    for share in _SHARES_KEPT:
        attributes, importance = np.arange(width), np.zeros(width)
        while len(attributes) > size:
            # Each round holds out other rows, and the earlier rounds steady the ranking.
            importance = importance / 2 + Ensemble(sample, seed + len(attributes)).fit(attributes).importance
            best = np.argsort(-importance, kind="stable")[: max(size, int(share * len(attributes)))]
            attributes, importance = attributes[best], importance[best]
        yield np.sort(attributes)


def _present_classes(outcome: Response) -> Response:
    """The outcome without the classes that no row of any weight has."""
    present = np.bincount(outcome.values, outcome.weights, len(outcome.classes)) > 0
    return Response(
        (present.cumsum() - 1).clip(0)[outcome.values],
        tuple(outcome.classes[code] for code in np.flatnonzero(present).tolist()),
        outcome.weights,
        outcome.class_weights[present],
    )


def _in_rows(outcome: Response) -> Response:
    """Whole weights count rows. Others are scaled to a mean of 1, so that figures still read as rows."""
    weights = outcome.weights
    if not (weights % 1).any():
        return outcome
    return replace(outcome, weights=weights / weights[weights > 0].mean())


def _sample(table: DecisionTable, attributes: list[int], outcome: Response, seed: int) -> TrainingSet:
    """The rows of any weight. Of too many, the large classes give up a part, and the rest stand in for it."""
    rows = np.flatnonzero(outcome.weights)
    most = min(MOST_ROWS, _MOST_ODDS // len(outcome.classes))
    # The classes keep their proportions, but for the rare ones: an even sample would yield fewer rules.
    evenly = class_chances(outcome.values[rows], min(most, _FEWEST_OF_A_CLASS * len(outcome.classes)))
    chances = evenly.clip(min(1, most / len(rows)))
    rows = rows[np.random.default_rng(seed).random(len(rows)) < chances[outcome.values[rows]]]
    own = replace(outcome.rows(rows), class_weights=outcome.class_weights / chances)
    coded = replace(Coded.of(table, rows, attributes), labels=own.values.astype(np.uint32))
    return TrainingSet.of(coded, own, table.codes.shape[1])


def _counts(outcome: Response, rows: Integers | Flags | slice) -> tuple[float, ...]:
    totals = np.bincount(outcome.values[rows], outcome.weights[rows], len(outcome.classes))
    return tuple(int(total) if total.is_integer() else total for total in totals.astype(float).tolist())


def _certainty(counts: tuple[float, ...], label: int, row: float) -> float:
    """The log-odds of a rule that needs no fit, as if each class had one more `row` under it."""
    others = (sum(counts) - counts[label]) / (len(counts) - 1)
    return log((counts[label] + row) / (others + row))


def _points(log_odds: float) -> int:
    return round(DOUBLING * log_odds / log(2))


def _bare(column: Column) -> Column:
    """How to find and read a column, without its values."""
    return Column(column.name, column.position, (), **vars(column.type))
