"""The two selectors, as scikit-learn transformers."""

from dataclasses import replace
from typing import Any, Self

import narwhals as nw
import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from reducts.api import find_reduct
from reducts.estimators.base import IN_MEMORY, ROW_GROUPS, TableEstimator, take_rows
from reducts.options.calls import SelectCall, evidence_option, verify_option
from reducts.options.goal import Goal, Method
from reducts.options.prediction import Choosing, Judging, Splitting, Validation
from reducts.options.reading import Reading
from reducts.options.running import Engine
from reducts.predict.choice import Choice
from reducts.predict.task import Task
from reducts.problem.weights import checked_weights
from reducts.relations.relation import subset_of
from reducts.support.arrays import Flags
from reducts.support.budget import Budget, Meter
from reducts.support.options import all_but, checked, estimator
from reducts.support.threads import with_jobs


class _Selector(SelectorMixin, TableEstimator, Budget):
    __metadata_request__fit = ROW_GROUPS
    support_: Flags

    def _keep(self, positions: Any) -> None:
        self.support_ = subset_of(positions, self.n_features_in_)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def transform(self, X: Any) -> Any:
        """The kept columns of X, in its order. A Polars frame stays a frame, and so does one with dates."""
        # An array would lose the types of the first, and cannot hold the second.
        if nw.dependencies.is_polars_dataframe(X):
            return self._validated(X, reset=False)[:, self.get_support(indices=True).tolist()]
        if nw.dependencies.is_pyarrow_table(X) and self._output != "default":
            frame = nw.from_native(self._validated(X, reset=False), eager_only=True)
            return self._as_asked(frame[:, self.get_support(indices=True).tolist()])
        if nw.dependencies.is_pandas_dataframe(X) and any(dtype.kind in "mM" for dtype in X.dtypes):
            return self._validated(X, reset=False).iloc[:, self.get_support()]
        return super().transform(X)


@estimator(only={Reading: IN_MEMORY})
class MinimumReductSelector(_Selector, Validation, Engine, Goal, Method):
    """Keep the fewest columns that decide the training rows as well as all of them do.

    The shortest reduct describes these rows; for a model, `PredictiveReductSelector` is the better choice.
    The parameters are the keywords of `find_reduct`, without those for files. So `groups` are groups of
    columns here; groups of rows go to `fit`.

    Attributes
    ----------
    result_ : Reduct
        The answer of `find_reduct`. If it is empty, one column is passed on all the same.
    support_ : ndarray of shape (n_features_in_,)
        Which columns are kept.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1], [1, 1, 0]]
    >>> MinimumReductSelector().fit(X, [0, 1, 1, 0, 0]).get_support(indices=True).tolist()
    [0, 1]
    """

    evidence: bool = evidence_option()
    verify: bool = verify_option()

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Find the reduct.

        `groups` has a label for each row, and keeps rows together for the evidence as `split_by` does. The
        constructor's `groups` are groups of columns.
        """
        X, y = self._training(X, y)
        self.result_ = find_reduct(X, y, **self._keywords(groups if self.evidence else None))
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        usable = (i for i, name in enumerate(names) if name not in self.result_.set_aside)
        self._keep(list(self.result_.indices) or [next(usable)])
        return self


@estimator(only={Reading: IN_MEMORY, Choosing: all_but(Choosing, "sample_weight")})
class PredictiveReductSelector(_Selector, Splitting, Judging, Choosing):
    """Keep a small set of columns that predicts new rows about as well as all of them do.

    This is the selection of `select_columns`, without the evidence.
    A model of sums and trees measures each column's importance on held-out rows, and the weakest columns are
    dropped round by round. Columns that matter only together are found; copies and noise are left out.

    Parameters
    ----------
    n_features_to_select : int, optional
        How many columns to keep. By default held-out rows decide.
    metric, positive, specificity, sensitivity
        What the choice serves, as for `select_columns`.
    costs, groups, require, max_size, max_cost, max_loss, estimator, class_weight, split, split_by
        As for `select_columns`. So `groups` are groups of columns here; groups of rows go to `fit`.
    random_state, n_jobs, time_limit, ignore, nominal, numeric, missing_values, ...
        As for `find_reduct`. Numbers are binned only if `binning`, `bins` or `cuts` asks for it.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        They sum to 1, and are highest for the columns that are kept.
    ranking_ : ndarray of shape (n_features_in_,)
        The rank of each column, from 1.
    informative_ : bool
        False if the columns predict no better than chance. One column is then kept.
    set_aside_ : dict
        The columns that were not considered, such as identifiers, each with its reason.

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (300, 20))
    >>> PredictiveReductSelector().fit(X, X[:, 3] ^ X[:, 8]).get_feature_names_out().tolist()
    ['x3', 'x8']
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rank the columns and choose how many to keep. Rows of no weight are left out.

        `groups` has a label for each row, and keeps rows together as `split_by` does. The constructor's
        `groups` are groups of columns.
        """
        X, y = self._training(X, y)
        given = self._keywords(groups) | {"X": X, "y": y, "sample_weight": sample_weight}
        del given["n_features_to_select"]  # `select_columns` has no fixed size.
        call = checked(SelectCall, given)
        if sample_weight is not None and not isinstance(sample_weight, str):
            call = _with_weighted_rows(call)
        meter = Meter(call)
        task, choice = with_jobs(self.n_jobs, self._choose, call, meter)
        candidates, positions = task.candidates, np.array(task.table.positions)
        allowed = (item for item in choice.ranking if candidates.allows([item]))
        self._keep(positions[candidates.attributes(choice.items if len(choice.items) else [next(allowed)])])
        importances = np.zeros(self.n_features_in_)
        np.maximum.at(
            importances, positions[candidates.pair_attributes], choice.importances[candidates.pair_items]
        )
        self.feature_importances_ = importances / importances.sum()
        self.ranking_ = np.argsort(-importances, kind="stable").argsort() + 1
        self.informative_ = choice.informative
        self.set_aside_ = dict(task.table.set_aside)
        return self

    def _choose(self, call: SelectCall, meter: Meter) -> tuple[Task, Choice]:
        task = Task.read(call.X, call.y, call, meter.seed)
        return task, task.choose(task.sample(), meter, self.n_features_to_select)


def _with_weighted_rows(call: SelectCall) -> SelectCall:
    """Without the rows of no weight, which would otherwise still decide what kind each column is."""
    X, y, weights, split_by = call.X, call.y, checked_weights(call.sample_weight), call.split_by
    if weights.all() or weights.shape != X.shape[:1] or len(y) != len(weights):
        return call
    rows = np.flatnonzero(weights)
    if np.shape(split_by) == weights.shape:
        split_by = np.asarray(split_by)[rows]
    X, y = take_rows(X, rows), take_rows(y, rows)
    return replace(call, X=X, y=y, sample_weight=weights[rows], split_by=split_by)
