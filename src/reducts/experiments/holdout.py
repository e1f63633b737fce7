"""Judging a selection by the rules drawn from it, on rows that neither has seen."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reducts.experiments.study import Record
from reducts.predict.coded import Counts
from reducts.rules.finding import hits_of, some_rows
from reducts.rules.induction import draw_rules
from reducts.rules.options import Induction
from reducts.rules.rule_set import RuleSet
from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError
from reducts.tables.options import Treatment
from reducts.tables.treatment import treat

_PENALTIES = (Induction.penalty, Induction.penalty / 2, Induction.penalty * 2)


@dataclass(frozen=True, eq=False)
class Holdout:
    """How to divide a table. `literal` is that table before its treatment, which each split learns anew."""

    literal: DecisionTable
    treatment: Treatment
    test: float
    validation: float = 0  # These rows choose how hard the rules are pruned.
    noise: float = 0  # the share of the other rows whose decision is drawn again at random


class Split:
    """One division of a table's rows. It depends on the seed alone, so all methods get the same."""

    def __init__(self, holdout: Holdout, table: DecisionTable, seed: int) -> None:
        rng, height = np.random.default_rng([seed, 1]), len(table.decisions)
        ends = (np.cumsum([holdout.test, holdout.validation]) * height).round().astype(int).clip(1)
        self._test, self._validation, self._training = map(np.sort, np.split(rng.permutation(height), ends))
        if not len(self._training):
            raise InputError(f"a table of {height:,} rows leaves none to train on")
        decisions, learnt = table.decisions.copy(), np.append(self._validation, self._training)
        redrawn = rng.choice(learnt, round(holdout.noise * len(learnt)), replace=False)
        decisions[redrawn] = rng.choice(np.unique(table.decisions), len(redrawn))
        self._holdout, self._table, self._seed = holdout, replace(table, decisions=decisions), seed

    def training(self, ordered: bool = False) -> DecisionTable:
        part = some_rows(self._holdout.literal, self._training)
        return self._labelled(treat(part, self._holdout.treatment, ordered=ordered))

    def score(self, attributes: Sequence[str] | None) -> Record:
        """The accuracy of `RuleClassifier`'s rules on these attributes, or on all."""
        started, table = time.perf_counter(), self.training(ordered=True)
        columns = table.locate(table.names if attributes is None else attributes)
        penalties = _PENALTIES if self._validation.size else _PENALTIES[:1]
        models = [draw_rules(table, columns, penalty, self._seed) for penalty in penalties]
        rules = max(models, key=lambda m: self._accuracy(m, self._validation)) if models[1:] else models[0]
        accuracy = self._accuracy(rules, self._test)
        return {"accuracy": accuracy, "rules": len(rules), "rules_seconds": time.perf_counter() - started}

    def _accuracy(self, rules: RuleSet, rows: Counts) -> float:
        return float(hits_of(rules, some_rows(self._holdout.literal, rows), self._table, rows).mean())

    def _labelled(self, part: DecisionTable) -> DecisionTable:
        """The classes stay those of the whole table, even where they are bins."""
        decisions, target = self._table.decisions[self._training], self._table.target
        unbinned = part.unbinned and self._labelled(part.unbinned)
        return replace(part, decisions=decisions, target=target, parts=(), unbinned=unbinned, unignored=None)
