"""Judging a selection on rows that it has not seen.

A trial is one division of a table's rows. It depends on the seed alone, so all methods get the same. What
each column is has been settled on the whole table, and only cuts are learnt anew from a trial's `training`.
Its `score` says how well some attributes, or all, predict the other rows, by rules or by the classifiers
that papers use, which see the real values of the selected columns.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy from sklearn.base import BaseEstimator, clone
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.svm import SVC
lazy from sklearn.tree import DecisionTreeClassifier

from reducts.discretize.binned import Binned
from reducts.discretize.intervals import sample_rows
from reducts.experiments.study import Record
from reducts.options.prediction import Induction, Validation
from reducts.options.running import CLASSIFIERS
from reducts.predict.dealing import deal
from reducts.predict.folds import make_folds
from reducts.predict.outcome import Response
from reducts.predict.splitting import SplitPlan
from reducts.published.values import real_values
from reducts.rules.induction import draw_rules
from reducts.rules.rule_set import RuleSet
from reducts.schema.source import distinct_names
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError, unknown

type Classifier = str | BaseEstimator

_PENALTIES = (Induction.penalty, Induction.penalty / 2, Induction.penalty * 2)
_PARTS = 100  # into which rows are dealt, so that a share of them can be held out

MOST_ROWS = 5000  # to learn from, and to score on; an SVM's time grows with their square
_NEIGHBOURS = 5
_MOST_LEVELS = 50  # of a category; the rarer ones get no indicator


@dataclass(frozen=True, eq=False)
class Holdout:
    """Rules, scored on a share of the rows of a table that is not binned."""

    table: DecisionTable
    split: SplitPlan
    test: float
    validation: float = 0  # These rows choose how hard the rules are pruned.
    noise: float = 0  # the share of the other rows whose decision is drawn again at random

    def trial(self, seed: int) -> RulesTrial:
        table, rng = self.table, np.random.default_rng([seed, 1])
        learnt, test = self._divided(np.arange(len(table.codes)), self.test, rng)
        training, validation = self._divided(learnt, self.validation / (1 - self.test), rng)
        decisions = table.decisions.copy()
        redrawn = rng.choice(learnt, round(self.noise * len(learnt)), replace=False)
        decisions[redrawn] = rng.choice(np.unique(table.decisions), len(redrawn))
        noisy = replace(table, decisions=decisions)
        return RulesTrial(noisy.only_rows(training), noisy.only_rows(validation), table.only_rows(test), seed)

    def _divided(self, rows: Integers, share: float, rng: np.random.Generator) -> tuple[Integers, Integers]:
        """The rows that stay, and about a share of them that are held out."""
        if not share:
            return rows, rows[:0]
        if self.split.kind == "forward":
            parts = np.array_split(rows, min(_PARTS, len(rows)))
        else:
            parts = [fold.held_out for fold in deal(Response.of(self.table), self.split, rows, _PARTS, rng)]
        count = max(1, round(share * len(parts)))
        if count >= len(parts):
            raise InputError(f"a table of {len(self.table.codes):,} rows leaves none to train on")
        if self.split.kind == "forward":
            taken = np.arange(len(parts) - count, len(parts))
        else:  # Each class is dealt round the parts in turn, so the parts taken must be spread evenly.
            taken = np.arange(count) * len(parts) // count
        held_out = np.sort(np.concatenate([parts[part] for part in taken]))
        return np.setdiff1d(rows, held_out, assume_unique=True), held_out


@dataclass(frozen=True, eq=False)
class RulesTrial:
    training: DecisionTable
    validation: DecisionTable
    test: DecisionTable
    seed: int

    def score(self, attributes: Sequence[str] | None) -> Record:
        started, table = time.perf_counter(), self.training
        columns = table.locate(table.names if attributes is None else attributes)
        if len(self.validation.codes):
            models = [draw_rules(Binned.uncut(table), columns, penalty, self.seed) for penalty in _PENALTIES]
            rules = max(models, key=lambda model: _accuracy(model, self.validation))
        else:
            rules = draw_rules(Binned.uncut(table), columns, Induction.penalty, self.seed)
        accuracy = _accuracy(rules, self.test)
        return {"accuracy": accuracy, "rules": len(rules), "rules_seconds": time.perf_counter() - started}


def _accuracy(rules: RuleSet, table: DecisionTable) -> float:
    code_of = {value: code for code, value in enumerate(table.target.values)}
    codes = np.array([code_of[value] for value in rules.classes])
    return float(np.mean(codes[rules.apply(table).labels] == table.decisions))


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Classifiers, scored on one of the folds of a table that is not binned."""

    table: DecisionTable
    split: SplitPlan
    classifiers: Mapping[str, Classifier]
    folds: int
    fold: int = 0

    def all_folds(self) -> list[CrossValidation]:
        count = len(make_folds(self.table, Validation(folds=self.folds), 0, split=self.split))
        if not count:
            raise InputError(f"a table of {len(self.table.codes):,} rows cannot be cross-validated")
        return [replace(self, fold=fold) for fold in range(count)]

    def trial(self, seed: int) -> ClassifiersTrial:
        folds = make_folds(self.table, Validation(folds=self.folds), seed, split=self.split)
        training, test = map(self.table.only_rows, folds.parts[self.fold])
        return ClassifiersTrial(training, test, self.classifiers, seed)


@dataclass(frozen=True, eq=False)
class ClassifiersTrial:
    training: DecisionTable
    test: DecisionTable
    classifiers: Mapping[str, Classifier]
    seed: int

    def score(self, attributes: Sequence[str] | None) -> Record:
        columns = self.training.locate(self.training.names if attributes is None else attributes)
        scores = accuracies(self.classifiers, self.training, self.test, columns, self.seed)
        return {f"{name}_accuracy": score for name, score in scores.items()}


def labelled_classifiers(
    given: Classifier | Sequence[Classifier] | Mapping[str, Classifier],
) -> dict[str, Classifier]:
    """Names and estimators, one or several or in a mapping, by their labels."""
    if not isinstance(given, Mapping):
        listed = [given] if isinstance(given, str) or hasattr(given, "fit") else list(given)
        names = [one if isinstance(one, str) else type(one).__name__ for one in listed]
        given = dict(zip(distinct_names(names), listed, strict=True))
    for one in given.values():
        if isinstance(one, str) and one not in CLASSIFIERS:
            raise unknown("classifier", one, CLASSIFIERS)
        if not isinstance(one, str) and (isinstance(one, type) or not hasattr(one, "predict")):
            raise InputError(f"a classifier is {', '.join(CLASSIFIERS)} or an estimator, not {one!r}")
    return {str(label): one for label, one in given.items()}


def accuracies(
    classifiers: Mapping[str, Classifier],
    training: DecisionTable,
    test: DecisionTable,
    attributes: Sequence[int],
    seed: int,
) -> dict[str, float]:
    """The share of the test rows that each classifier gets right."""
    training, test = (table.only_rows(sample_rows(len(table.codes), MOST_ROWS)) for table in (training, test))
    if not attributes or not np.ptp(training.decisions):
        commonest = np.bincount(training.decisions).argmax()
        return dict.fromkeys(classifiers, float(np.mean(test.decisions == commonest)))
    learnt, unseen = _features(training, test, attributes)
    scores = {}
    for label, classifier in classifiers.items():
        model = _estimator(classifier, len(learnt), seed).fit(learnt, training.decisions)
        scores[label] = float(np.mean(model.predict(unseen) == test.decisions))
    return scores


def _estimator(classifier: Classifier, rows: int, seed: int) -> BaseEstimator:
    if isinstance(classifier, str):
        knn = KNeighborsClassifier(min(_NEIGHBOURS, rows))
        return {"knn": knn, "svm": SVC(), "cart": DecisionTreeClassifier(random_state=seed)}[classifier]
    model = clone(classifier)
    unseeded = [
        key for key, value in model.get_params().items() if key.endswith("random_state") and value is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed))


def _features(training: DecisionTable, test: DecisionTable, attributes: Sequence[int]) -> list[Reals]:
    """Both tables as matrices: numbers standardised by the training rows, and categories as indicators."""
    height = len(training.codes)
    values = np.concatenate([real_values(training, attributes), real_values(test, attributes)])
    features = []
    for attribute, cells in zip(attributes, values.T, strict=True):
        if training.columns[attribute].numeric:
            features.append(_standardised(cells, height)[:, None])
        else:
            codes = np.append(training.codes[:, attribute], test.codes[:, attribute])
            levels, counts = np.unique(codes[:height], return_counts=True)
            features.append(codes[:, None] == levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
    return np.split(np.hstack(features, dtype=np.float64), [height])


def _standardised(cells: Reals, learnt: int) -> Reals:
    """Scaled by the first `learnt` cells. A missing or infinite cell becomes their mean."""
    is_known = np.isfinite(cells)
    known = cells[:learnt][is_known[:learnt]]
    if not len(known):
        return np.zeros(len(cells))
    return np.where(is_known, (cells - known.mean()) / (known.std() or 1), 0)
