"""`find_rules`: a table's rules, and how well such rules predict rows that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reducts.options.calls import RulesCall
from reducts.options.prediction import reserved
from reducts.predict.evidence import Evidence, evidence_of
from reducts.predict.folds import Fold, make_folds
from reducts.predict.outcome import Outcome
from reducts.predict.splitting import split_of
from reducts.published.methods import name_of
from reducts.rules.choosing import without_clocks
from reducts.rules.induction import MOST_ROWS
from reducts.rules.learning import learn, over_all_classes
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.budget import Meter
from reducts.support.display import Displayed
from reducts.support.notes import Note, keyword
from reducts.support.options import takes
from reducts.support.threads import in_threads
from reducts.tables.loading import load_training
from reducts.tables.measurements import bin_measurements


@dataclass(frozen=True, kw_only=True)
class RuleReport(Displayed):
    """Rules drawn from all rows, beside what the same procedure achieves on held-out rows."""

    rules: RuleSet
    selected: tuple[str, ...]  # the columns that the rules could use, in input order
    method: str  # that selected them
    columns: int  # attributes to choose from
    rows: int
    evidence: Evidence | None  # None without folds, or if the held-out rows are all of one class
    training_accuracy: float
    accuracy: float | None  # over the held-out rows of all folds; None without folds
    fold_accuracies: tuple[float, ...]
    baseline: float  # the share of the commonest class
    set_aside: Mapping[str, str]
    bins: Mapping[str, Sequence[Any]]
    notes: tuple[str, ...]
    seed: int
    seconds: float = field(compare=False)


@takes(RulesCall)
def find_rules(call: RulesCall) -> RuleReport:
    """Draw short if-then rules from a table, and repeat the whole procedure in folds to see how it predicts.

    X and y are as for `find_reduct`. A continuous y is binned. The limits apply to each fold by itself.

    >>> find_rules("flu").rules.classes
    ('No', 'Yes')
    """
    meter = Meter(call)
    table = load_training(call.X, call.y, call, take_out=reserved(call))
    outcome = Outcome.of(table, call)
    split = split_of(table, outcome, call)
    table = without_clocks(table, outcome, split, call, meter.seed)
    folds = make_folds(table, call, meter.seed, most_rows=MOST_ROWS, split=split)
    drawing = Meter(call)
    rules, attributes = learn(table, outcome, split, call, meter.seed)
    notes = folds.table.notes  # They include those on a test table.
    if call.penalty and drawing.stop_reason() == "time_limit":
        notes += (Note("time_limit", f"{keyword('time_limit')} was reached, so rules may be missing."),)

    def predict(fold: Fold) -> Reals:
        model = rules
        if folds.kind != "test":
            rows = fold.training
            model, _ = learn(table.only_rows(rows), outcome.rows(rows), split.rows(rows), call, meter.seed)
        return _probabilities(model, folds.table.only_rows(fold.held_out), folds.outcome)

    predictions = in_threads(predict, folds)
    held_out = [folds.outcome.rows(fold.held_out) for fold in folds]
    accuracies = list(map(_accuracy, predictions, held_out, strict=True))
    sizes = [each.weights.sum() for each in held_out]
    return RuleReport(
        rules=rules,
        selected=tuple(table.names[attribute] for attribute in attributes),
        method=_method(call),
        columns=table.codes.shape[1],
        rows=len(table.codes),
        evidence=evidence_of(folds, predictions),
        training_accuracy=_accuracy(_probabilities(rules, table, outcome), outcome),
        accuracy=float(np.average(accuracies, weights=sizes)) if accuracies else None,
        fold_accuracies=tuple(accuracies),
        baseline=float(rules.base_rates.max()),
        set_aside=table.set_aside,
        bins=bin_measurements(table, call, on_request=True).bins,
        notes=notes,
        seed=meter.seed,
        seconds=meter.seconds,
    )


def _method(how: RulesCall) -> str:
    if how.columns is not None:
        return "given"
    return "predictive" if how.n_features_to_select else name_of(how.method)


def _probabilities(rules: RuleSet, table: DecisionTable, outcome: Outcome) -> Reals:
    return over_all_classes(rules, rules.apply(table), outcome.classes)


def _accuracy(probabilities: Reals, outcome: Outcome) -> float:
    return float(np.average(probabilities.argmax(axis=1) == outcome.values, weights=outcome.weights))
