"""`find_rules`: choosing columns, drawing rules on them, and scoring the whole procedure in folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reducts.options.calls import RulesCall
from reducts.options.prediction import FEW_ROWS, OWN_METHODS, Choosing, Induction, reserved
from reducts.predict.candidates import Candidates
from reducts.predict.choice import choose
from reducts.predict.clocks import idle_clocks
from reducts.predict.evidence import Evidence, evidence_of
from reducts.predict.folds import Fold, make_folds
from reducts.predict.outcome import Response
from reducts.predict.sample import Sample
from reducts.predict.splitting import SplitPlan, split_of
from reducts.published.methods import name_of
from reducts.rules.induction import MOST_ROWS, draw_rules
from reducts.rules.prediction import Prediction
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.budget import Budget, Meter
from reducts.support.display import Displayed
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.support.options import keywords, part, takes
from reducts.support.threads import in_threads
from reducts.tables.loading import load_training
from reducts.tables.measurements import bin_measurements
lazy from reducts.api.find import find_reduct

_MAX_LOSS = 0.003  # of the predictive selection; it keeps more columns, since rules prune for themselves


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
    outcome = Response.of(table, call)
    split = split_of(table, outcome, call)
    table = without_clocks(table, outcome, split, call, meter.seed)
    folds = make_folds(
        table, call, meter.seed, most_rows=MOST_ROWS, split=split, outcome=outcome, reading=call
    )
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


def _probabilities(rules: RuleSet, table: DecisionTable, outcome: Response) -> Reals:
    return over_all_classes(rules, rules.apply(table), outcome.classes)


def _accuracy(probabilities: Reals, outcome: Response) -> float:
    return float(np.average(probabilities.argmax(axis=1) == outcome.values, weights=outcome.weights))


def learn(
    table: DecisionTable, outcome: Response, split: SplitPlan, options: RulesCall, seed: int
) -> tuple[RuleSet, list[int]]:
    """Rules, and the attributes that they could test.

    This is every step that depends on the outcome, so `find_rules` repeats it in each fold.
    """
    budget = replace(part(Budget, options), random_state=seed)
    attributes = _choose_columns(table, outcome, split, options, budget)
    binned = bin_measurements(table, options, on_request=True)
    limits = budget.time_limit, options.max_conditions
    return draw_rules(binned, attributes, options.penalty, seed, outcome, *limits), attributes


def over_all_classes(
    rules: RuleSet, prediction: Prediction, classes: Sequence[Any], *, ranking: bool = False
) -> Reals:
    """Probabilities for `classes`, of which the training rows may have lacked some; or else the `ranking`."""
    scores = prediction.ranking if ranking else prediction.probabilities
    if len(classes) == len(rules.classes):
        return scores
    probabilities = np.full((len(scores), len(classes)), float(scores.min(initial=0)))
    probabilities[:, [classes.index(each) for each in rules.classes]] = scores
    return probabilities


def without_clocks(
    table: DecisionTable, outcome: Response, split: SplitPlan, how: Induction, seed: int
) -> DecisionTable:
    """Set aside the columns that only place a row in time, unless the user named the columns."""
    return table if how.columns is not None else table.without(idle_clocks(table, outcome, split, seed))


def _choose_columns(
    table: DecisionTable, outcome: Response, split: SplitPlan, how: RulesCall, budget: Budget
) -> list[int]:
    """The attributes that rules may test."""
    size, width = how.n_features_to_select, table.codes.shape[1]
    if size is not None and (how.method not in OWN_METHODS or how.columns is not None):
        raise InputError(f"{keyword('n_features_to_select')} applies only to the predictive selection")
    if how.columns is not None:
        if how.method not in OWN_METHODS:
            raise InputError(f"{keyword('columns')} and {keyword('method')} exclude each other")
        return sorted(set(table.locate(how.columns)))
    if size or (how.method == "predictive" and len(table.codes) >= FEW_ROWS):
        return _predictive(table, outcome, split, size, Meter(budget))
    if how.method in OWN_METHODS:
        return list(range(width))
    reduct = find_reduct(bin_measurements(table, how), method=how.method, **keywords(budget))
    return table.locate(reduct.attributes)


def _predictive(
    table: DecisionTable, outcome: Response, split: SplitPlan, size: int | None, meter: Meter
) -> list[int]:
    candidates = Candidates.of(table, Choosing())
    sample = Sample.of(table, outcome, split, np.random.default_rng(meter.seed))
    candidates = candidates.of_size(size) if size else candidates
    choice = choose(sample, candidates, meter, meter.seed, fixed_size=bool(size), max_loss=_MAX_LOSS)
    return sorted(candidates.attributes(choice.items).tolist())
