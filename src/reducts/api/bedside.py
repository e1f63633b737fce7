"""The points score on a selection's columns, with held-out figures of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reducts.api.rules import over_all_classes
from reducts.predict.dealing import Fold
from reducts.predict.evidence import evidence_of
from reducts.predict.folds import TableFolds
from reducts.predict.metrics import Roc
from reducts.predict.operating import operating_point
from reducts.predict.outcome import Response
from reducts.predict.task import Task
from reducts.rules.card_fitting import MOST_CONDITIONS
from reducts.rules.induction import draw_rules
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.support.threads import in_threads
from reducts.tables.measurements import bin_measurements


def check_scorable(task: Task) -> None:
    """Refuse an outcome for which no points score can be drawn."""
    if task.outcome.numeric or task.table.parts:
        raise InputError(
            f"a points score needs one column of classes, and {task.table.target.name!r} is not one"
        )
    if task.outcome.metric.fixes_a_rate and not _has_two_classes(task.outcome):
        raise InputError(
            f"only a score for two classes has a cut-off; leave out {keyword('specificity')} and "
            f"{keyword('sensitivity')}"
        )


def rules_on(task: Task, folds: TableFolds, kept: Integers, chosen: Sequence[Integers]) -> RuleSet:
    """Rules on the `kept` attributes. Each fold draws its own on those that it has `chosen`, if any did."""
    check_scorable(task)
    rules = _drawn(task, task.table, task.outcome, kept)
    if not chosen:
        return rules

    def held_out(given: tuple[Fold, Integers]) -> Reals:
        (training, rows), attributes = given
        own = rules
        if folds.kind != "test":
            own = _drawn(task, folds.table.only_rows(training), folds.outcome.rows(training), attributes)
        return over_all_classes(
            own, own.apply(folds.table.only_rows(rows)), folds.outcome.classes, ranking=True
        )

    rankings = in_threads(held_out, list(zip(folds, chosen, strict=True)))
    evidence = evidence_of(folds, rankings)
    if evidence and rules.card:
        called = [each.argmax(axis=1) == folds.outcome.positive for each in rankings]
        evidence = replace(evidence, operating_point=operating_point(folds, called, rules.card.cut_off))
    return replace(rules, evidence=evidence)


def _has_two_classes(outcome: Response) -> bool:
    return np.count_nonzero(outcome.prior) == 2


def _drawn(task: Task, table: DecisionTable, outcome: Response, attributes: Integers) -> RuleSet:
    options, metric = task.options, outcome.metric
    most = options.max_conditions or (MOST_CONDITIONS if _has_two_classes(outcome) else None)
    binned = bin_measurements(table, options, on_request=True)
    rules = draw_rules(binned, attributes.tolist(), 1.0, task.seed, outcome, None, most, metric.positive)
    if rules.card is None or not metric.fixes_a_rate:
        return rules
    totals = np.asarray(rules.apply(table).totals, np.float64)
    threshold = metric.threshold(Roc.of(outcome.values == outcome.positive, totals, outcome.weights))
    return replace(rules, card=replace(rules.card, cut_off=int(np.ceil(threshold))))
