"""The classifiers by which papers judge a selection, on the real values of the selected columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.svm import SVC
lazy from sklearn.tree import DecisionTreeClassifier

from reducts.discretize.rows import sample_rows
from reducts.options.running import CLASSIFIERS
from reducts.published.values import real_values
from reducts.schema.source import distinct_names
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Reals
from reducts.support.errors import InputError, unknown

MOST_ROWS = 5000  # to learn from, and to score on; an SVM's time grows with their square
_NEIGHBOURS = 5
_MOST_LEVELS = 50  # of a category; the rarer ones get no indicator


def labelled_classifiers(given: Any) -> dict[str, Any]:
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
    classifiers: Mapping[str, Any],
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


def _estimator(classifier: Any, rows: int, seed: int) -> Any:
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
    """By the first rows. A missing or infinite cell becomes their mean."""
    is_known = np.isfinite(cells)
    known = cells[:learnt][is_known[:learnt]]
    if not len(known):
        return np.zeros(len(cells))
    return np.where(is_known, (cells - known.mean()) / (known.std() or 1), 0)
