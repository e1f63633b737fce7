"""How plans do on rows that they were not made from. Each fold gets a plan of its own, by a short search."""

from dataclasses import replace
from typing import Any

import numpy as np

from reducts.discretize.binned import Binned
from reducts.options.calls import PlanCall
from reducts.plans.modelled import model_examples
from reducts.plans.planning import Examples, Route, plan_for
from reducts.plans.result import followed
from reducts.predict.evidence import evidence_of
from reducts.predict.folds import Fold, TableFolds, make_folds
from reducts.predict.outcome import Response
from reducts.predict.verdict import verdict
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Flags, Integers, Reals
from reducts.support.budget import Budget, Meter
from reducts.support.notes import out_of_time
from reducts.support.threads import in_threads
from reducts.tables.measurements import bin_measurements

_EFFORT_A_FOLD = 10_000_000
_MOST_ROWS = 20_000  # on each side of a fold


def of_table(
    binned: Binned, examples: Examples, route: Route, fixed: Flags, call: PlanCall, meter: Meter
) -> dict[str, Any]:
    """The fields of a plan's verdict, beside a model on all columns."""
    totals: dict[int, tuple[Any, Any]] = {}  # by fold, what its rows paid and what they weigh

    def predict(folds: TableFolds, fold: Fold) -> Reals:
        table, weights, own = folds.table, folds.outcome.weights, route
        if folds.kind != "test":
            training = bin_measurements(table.only_rows(fold.training), call)
            fewer = replace(examples, columns=training.columns, codes=training.codes)
            fewer = replace(fewer, decisions=training.table.decisions, weights=weights[fold.training])
            own = plan_for(fewer, Meter(Budget()), _EFFORT_A_FOLD, fixed).route
        codes, _ = own.read(table.only_rows(fold.held_out))
        totals[id(fold)] = own.follow(codes)[1] @ weights[fold.held_out], weights[fold.held_out].sum()
        return own.class_shares(codes) @ _same_classes(own.classes, folds.outcome.classes)

    evidence = verdict(binned, (), call, meter.seed, predict=predict, meter=meter)
    if evidence is None:
        is_late = call.folds and not binned.table.tells_apart and meter.stop_reason() == "time_limit"
        return {"notes": (*binned.table.notes, out_of_time())} if is_late else {}
    paid, weight = np.sum(sorted(totals.values()), axis=0)
    return {"evidence": evidence, "held_out_cost": float(paid / weight)}


def of_model(
    table: DecisionTable, route: Route, model: RuleSet, call: PlanCall, meter: Meter
) -> dict[str, Any]:
    """How often plan and model agree. Only a test table is new to the model, and so gives evidence."""
    outcome = Response.of(table, call)
    most_rows = None if call.test is not None else _MOST_ROWS
    folds = make_folds(table, call, meter.seed, most_rows=most_rows, outcome=outcome, reading=call)
    if not len(folds):
        return {}
    weights = folds.outcome.weights

    def decide(fold: Fold) -> tuple[Integers, Integers, Reals, Reals]:
        own, rows = route, folds.table.only_rows(fold.held_out)
        if folds.kind != "test":
            training = folds.table.only_rows(fold.training)
            examples = model_examples(training, weights[fold.training], model, route.prices, meter.seed)
            own = plan_for(examples, Meter(Budget()), _EFFORT_A_FOLD).route
        labels, paid = followed(own, model, rows, own.read(rows)[0])
        return labels, model.apply(rows).labels, paid, weights[fold.held_out]

    planned, modelled, paid, weights = map(np.concatenate, zip(*in_threads(decide, folds), strict=True))
    fields: dict[str, Any] = {
        "held_out_cost": float(np.average(paid, weights=weights)),
        "agreement": float(np.average(planned == modelled, weights=weights)),
    }
    same = _same_classes(model.classes, folds.outcome.classes)
    if (
        folds.kind == "test"
        and same.any()
        and (evidence := evidence_of(folds, [same[planned]], [same[modelled]]))
    ):
        fields["evidence"] = replace(evidence, notes=folds.table.notes[len(table.notes) :])
    return fields


def _same_classes(own: Any, others: Any) -> Reals:
    """A matrix that takes shares of some classes to shares of others. A test table may add to them."""
    return np.equal.outer(*(np.array(list(map(str, classes))) for classes in (own, others))).astype(float)
