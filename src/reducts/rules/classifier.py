"""Rules as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from reducts.predict.coded import load_literal
from reducts.predict.estimator import TableEstimator
from reducts.rules.induction import binned_for, choose_columns, draw_rules
from reducts.rules.options import Induction
from reducts.rules.rule import Rule
from reducts.rules.rule_set import Prediction
from reducts.schema.table import Column
from reducts.support.budget import Budget, seed_of
from reducts.support.errors import InputError
from reducts.support.options import estimator
from reducts.tables.treatment import treat


@estimator
class RuleClassifier(ClassifierMixin, TableEstimator, Budget, Induction):
    """Short if-then rules on a selection of the columns, pruned against noise.

    The most reliable rule that a row meets decides it. A row that meets none gets `rules_.fallback`, the
    commonest class among the training rows that met none.

    Parameters
    ----------
    method : str or settings, default "predictive"
        How the columns are selected: "predictive", "all", or any method of `find_reduct`.
    columns : list of str or int, optional
        Use these columns in place of a selection.
    n_features_to_select : int, optional
        The size of the predictive selection.
    penalty : float, default 1
        The price of a condition. More gives fewer and shorter rules; 0 fits the training rows exactly.
    random_state, n_jobs, time_limit, ignore, nominal, numeric, missing_values, ...
        As for `find_reduct`. Rules place their own thresholds, unless `binning`, `bins` or `cuts` is set.

    Attributes
    ----------
    rules_ : RuleSet
        A sequence of `Rule` objects, with `to_text`, `to_frame`, `to_json` and `save`.
    classes_ : ndarray of shape (n_classes,)
    selected_ : tuple of str
        The columns that the rules could use.

    Examples
    --------
    >>> X, y = [["sun"]] * 4 + [["rain"]] * 4, ["go"] * 3 + ["stay"] * 5
    >>> print(RuleClassifier().fit(X, y).rules_)
    1. if x0 = rain then stay (4 of 4)
    2. if x0 = sun then go (3 of 4)
    otherwise stay
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Select the columns and draw the rules."""
        name = getattr(y, "name", None)
        X, _ = self._training(X, y)
        self.classes_, labels = _classes(y)
        target = Column(str(name or "y"), -1, range(len(self.classes_)), kind="number", declared="nominal")
        literal = replace(load_literal(X, labels, self), decisions=labels, target=target)
        # Labels are compared exactly, so the treatment of text must not see them.
        table = treat(literal, self, ordered=True)
        table = replace(table, target=replace(target, values=self.classes_.tolist()))
        attributes = choose_columns(table, binned_for(literal, self, self), self, self)
        self.selected_ = tuple(table.names[attribute] for attribute in attributes)
        self.rules_ = draw_rules(table, attributes, self.penalty, seed_of(self.random_state))
        return self

    def _predicted(self, X: Any) -> Prediction:
        _, cells = self._new_rows(X)
        return self.rules_.apply(cells)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        labels = self._predicted(X).labels
        return self.classes_[labels]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The smoothed class shares of each row's deciding rule, in the order of `classes_`."""
        return self._predicted(X).probabilities

    def fired_rules(self, X: Any) -> list[list[Rule]]:
        """For each row, the rules that it meets. The first decides; an empty list means the fallback."""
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
