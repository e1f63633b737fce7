"""What the estimators share: scikit-learn's contract for input, with frames left as they are."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from reducts.formats.frames import from_memory
from reducts.options.reading import FILE_OPTIONS, Reading
from reducts.schema.source import Source
from reducts.support.arrays import Integers
from reducts.support.errors import InputError
from reducts.support.options import all_but, declared, keywords

IN_MEMORY = all_but(Reading, *FILE_OPTIONS, "no_target")  # the options for reading that an estimator offers
ROW_GROUPS = {"groups": True}  # A routed pipeline passes them to `fit` unasked, as it does to a splitter.


class TableEstimator(BaseEstimator, Reading):
    """An estimator that takes text columns and missing cells. Its parameters are its option groups."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
            X = np.array(X, object)  # NumPy would turn the numbers beside text into text.
        return validate_data(self, X, reset=reset, dtype=None, accept_sparse="csc", ensure_all_finite=False)

    def _training(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Check the parameters, and learn the names and the number of the columns."""
        for name, item in declared(self).items():
            if (value := getattr(self, name)) is not item.default:
                item.metadata["declaration"].check(name, value)
        X = self._validated(X, reset=True)
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if isinstance(y, str | int):
            raise InputError("y must hold the decision of each row, and X must be without it")
        # A short list could be taken for the names of columns.
        return X, np.array(y, object) if isinstance(y, list | tuple) else y

    def _keywords(self, groups: Any) -> dict[str, Any]:
        """The parameters, with the row groups that `fit` was given as `split_by`."""
        given = keywords(self)
        if groups is None:
            return given
        if given["split_by"] is not None:
            raise InputError("give the groups of the rows as groups to fit, or as split_by, and not both")
        if np.ndim(groups) != 1:
            raise InputError(
                "groups in fit needs a label for each row; groups of columns go to the constructor"
            )
        # The rows may be those of an outer fold, with a single group: there is then nothing to keep apart.
        several = len(set(np.asarray(groups).tolist())) > 1
        return given | {"split_by": groups} if several and given["split"] == "auto" else given

    @property
    def _output(self) -> str:
        """The container that `set_output` or the global configuration asks for."""
        return getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])

    def _as_asked(self, frame: nw.DataFrame[Any]) -> Any:
        """scikit-learn cannot convert every kind of frame, and loses the types of some."""
        if self._output == "pandas":
            return frame.to_pandas()
        return frame.to_polars() if self._output == "polars" else frame.to_native()

    def _new_rows(self, X: Any) -> tuple[Any, Source]:
        """X, and its cells. scikit-learn has compared the names, so columns go by position."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        return X, replace(from_memory(X), named=False)


def take_rows(data: Any, rows: Integers) -> Any:
    """Some rows of a frame, a series, an array or a sparse matrix, in a container of the same kind."""
    if nw.dependencies.is_pandas_dataframe(data) or nw.dependencies.is_pandas_series(data):
        return data.iloc[rows]
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        return wrapped[rows].to_native()
    return data[rows] if issparse(data) else np.asarray(data)[rows]
