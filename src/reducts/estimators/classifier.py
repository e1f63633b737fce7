"""Rules as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from reducts.api.rules import learn, over_all_classes, without_clocks
from reducts.estimators.base import IN_MEMORY, ROW_GROUPS, TableEstimator, take_rows
from reducts.options.calls import RulesCall
from reducts.options.prediction import Choosing, Induction, Splitting, reserved
from reducts.options.reading import Reading
from reducts.predict.outcome import Response
from reducts.predict.splitting import split_of
from reducts.problem.weights import checked_weights
from reducts.rules.model_file import column_of_classes
from reducts.rules.rule import Rule
from reducts.schema.table import Column, DecisionTable
from reducts.support.budget import Budget, seed_of
from reducts.support.errors import InputError
from reducts.support.options import estimator
from reducts.support.threads import with_jobs
from reducts.tables.loading import load_literal, load_training


@estimator(only={Reading: IN_MEMORY, Choosing: ("n_features_to_select", "class_weight")})
class RuleClassifier(ClassifierMixin, TableEstimator, Budget, Induction, Choosing, Splitting):
    """Short if-then rules, each of which adds points to a class that is much commoner under it than overall.

    A row gets the class with most points, and the points give calibrated probabilities. A row without a
    value in any tested column gets the shares of the classes among the training rows.

    Parameters
    ----------
    penalty : float, default 1
        The price of a condition. More gives fewer and shorter rules; 0 fits the training rows exactly.
    class_weight : "balanced" or dict, optional
        How much the rows of each class count. The probabilities are then those of the weighted classes.
    method : str or settings, default "all"
        Which columns rules may test: "all", "predictive", or those of any method of `find_reduct`.
    columns : list of str or int, optional
        Use these columns in place of a selection.
    n_features_to_select : int, optional
        Use this many columns of the predictive selection.
    split : {"auto", "shuffled", "stretches", "forward"}, default "auto"
        Where neighbouring rows are alike, columns that only place a row in time are set aside, unless they
        gain on these folds. "shuffled" keeps them.
    random_state, n_jobs, time_limit, ignore, nominal, numeric, missing_values, ...
        As for `find_reduct`. Rules place their own thresholds, unless `binning`, `bins` or `cuts` is set.

    Attributes
    ----------
    rules_ : RuleSet
        A sequence of `Rule` objects, with `to_text`, `to_frame`, `to_json` and `save`.
    classes_ : ndarray of shape (n_classes,)
    selected_ : tuple of str
        The columns that the rules could use.
    set_aside_ : dict
        The columns that were not considered, with the reasons.

    Examples
    --------
    >>> X, y = [["sun"]] * 4 + [["rain"]] * 4, ["go"] * 3 + ["stay"] * 5
    >>> [(rule.premise, rule.decision) for rule in RuleClassifier().fit(X, y).rules_]
    [('x0 = sun', 'go'), ('x0 = rain', 'stay')]
    """

    __metadata_request__fit = ROW_GROUPS

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Draw the rules. Whole weights that are multiples of the least one count as repeated rows.

        `groups` has a label for each row, and keeps rows together as `split_by` does.
        """
        name = str(getattr(y, "name", None) or "y")
        X, _ = self._training(X, y)
        self.classes_, labels = _classes(y)
        given = self._keywords(groups)
        # Values of `split_by` belong to all the rows that were given, so then none may leave.
        if sample_weight is not None and not np.ndim(given["split_by"]):
            X, labels, sample_weight = _weighted_rows(X, labels, checked_weights(sample_weight))
        with_jobs(self.n_jobs, self._learn, X, labels, name, given | {"sample_weight": sample_weight})
        return self

    def _typed(self, X: Any, labels: NDArray[np.int32], name: str) -> DecisionTable:
        """Labels are compared exactly, so only their numbers pass through the reading of cells."""
        numbered = Column(name, -1, range(len(self.classes_)), kind="number", declared="nominal")
        literal = replace(load_literal(X, labels, self), decisions=labels, target=numbered)
        classes = self.classes_.tolist()
        target = replace(column_of_classes(name, classes), values=classes)
        return replace(load_training(literal, None, self, take_out=reserved(self)), target=target)

    def _learn(self, X: Any, labels: NDArray[np.int32], name: str, given: dict[str, Any]) -> None:
        table, seed = self._typed(X, labels, name), seed_of(self.random_state)
        call = RulesCall(table, **given)
        outcome = Response.of(table, call)
        split = split_of(table, outcome, call)
        table = without_clocks(table, outcome, split, self, seed)
        self.rules_, attributes = learn(table, outcome, split, call, seed)
        self.selected_ = tuple(table.names[attribute] for attribute in attributes)
        self.set_aside_ = dict(table.set_aside)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        labels = self.predict_proba(X).argmax(axis=1)
        return self.classes_[labels]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class for each row, in the order of `classes_`."""
        _, cells = self._new_rows(X)
        return over_all_classes(self.rules_, self.rules_.apply(cells).warn(), self.classes_.tolist())

    def fired_rules(self, X: Any) -> list[list[Rule]]:
        """For each row, the rules that it meets, the strongest first. None at all means the fallback."""
        _, cells = self._new_rows(X)
        return self.rules_.fired(cells)


def _classes(y: Any) -> tuple[NDArray[Any], NDArray[np.int32]]:
    y = column_or_1d(y, warn=True)
    try:
        check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
        classes, labels = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise InputError("y has missing labels, or labels of several types") from error
    return classes, labels.astype(np.int32)


def _weighted_rows(X: Any, labels: NDArray[np.int32], weights: NDArray[np.float64]) -> tuple[Any, Any, Any]:
    """Rows of no weight leave before the columns are read, so that their values place no bound."""
    if weights.shape != labels.shape:
        raise InputError(f"sample_weight needs one value for each of the {len(labels):,} rows")
    if weights.all() or X.shape[0] != len(labels):
        return X, labels, weights
    rows = np.flatnonzero(weights)
    return take_rows(X, rows), labels[rows], weights[rows]
