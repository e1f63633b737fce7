"""The whole procedure, which `find_rules`, each of its folds and `RuleClassifier` run alike."""

from dataclasses import replace
from typing import Any

import numpy as np

from reducts.predict.outcome import Outcome
from reducts.predict.splitting import Split
from reducts.rules.choosing import choose_columns
from reducts.rules.induction import draw_rules
from reducts.rules.prediction import Prediction
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.budget import Budget
from reducts.support.options import part
from reducts.tables.measurements import bin_measurements


def learn(
    table: DecisionTable, outcome: Outcome, split: Split, options: Any, seed: int
) -> tuple[RuleSet, list[int]]:
    """Rules, and the attributes that they could test, from a table whose columns are typed and not binned.

    Only what depends on the outcome happens here. `options` joins `Induction`, `Treatment` and `Budget`.
    """
    budget = replace(part(Budget, options), random_state=seed)
    attributes = choose_columns(table, outcome, split, options, budget)
    binned = bin_measurements(table, options, on_request=True)
    return draw_rules(binned, attributes, options.penalty, seed, outcome, budget.time_limit), attributes


def over_all_classes(rules: RuleSet, prediction: Prediction, classes: Any) -> Reals:
    """Probabilities for `classes`, of which the training rows may have lacked some."""
    if len(classes) == len(rules.classes):
        return prediction.probabilities
    probabilities = np.zeros((len(prediction.labels), len(classes)))
    probabilities[:, [classes.index(each) for each in rules.classes]] = prediction.probabilities
    return probabilities
