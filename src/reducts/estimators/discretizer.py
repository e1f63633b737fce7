"""The binning of continuous columns, as a scikit-learn transformer."""

from dataclasses import replace
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from reducts.estimators.base import IN_MEMORY, TableEstimator
from reducts.options.reading import Reading
from reducts.schema.table import Column
from reducts.support.options import estimator, option
from reducts.tables.loading import load
from reducts.tables.new_rows import read_rows


@estimator(only={Reading: IN_MEMORY})
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Replace each continuous column by its bins, as `find_reduct` does. Other columns pass unchanged.

    The bins cover the whole line, a value on a cut lies in the bin above, and a missing cell stays missing.
    A measurement that earns no cut has a single bin. A frame comes back as a frame.

    Parameters
    ----------
    binning : {"supported", "discernibility", "frequency", "width", "mdlp"}, optional
        By default "supported"; "frequency" with `bins`, or without y.
    bins, cuts, ignore, nominal, numeric, missing_values, ...
        As for `find_reduct`.
    encode : {"ordinal", "interval"}, default "ordinal"
        Whether a bin is written as its number from 0, or as text such as "[18, 65)".

    Attributes
    ----------
    cuts_ : dict
        The cuts of each binned column, by name.
    intervals_ : dict
        The bins of each binned column as text, by name.

    Examples
    --------
    >>> Discretizer(cuts={"x0": [2]}, encode="interval").fit_transform([[1], [2], [3]]).ravel().tolist()
    ['(-inf, 2)', '[2, inf)', '[2, inf)']
    """

    encode: str = option("ordinal", "How to write a bin.", None, choices=("ordinal", "interval"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.binning in ("supported", "discernibility", "mdlp")
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the cuts."""
        X, y = self._training(X, y)
        if y is None:
            table = load(X, np.zeros(X.shape[0], np.int8), replace(self, binning=self.binning or "frequency"))
        else:
            table = load(X, y, self)
        self._columns = [column for column in table.columns if column.cuts is not None]
        self.cuts_ = {column.name: column.cuts for column in self._columns}
        self.intervals_ = {column.name: tuple(column.values[: column.missing]) for column in self._columns}
        return self

    def transform(self, X: Any) -> Any:
        """X with its continuous columns binned."""
        X, cells = self._new_rows(X)
        codes = read_rows(cells, self._columns, self).codes.T if self._columns else ()
        binned = {c.position: self._written(c, line) for c, line in zip(self._columns, codes, strict=True)}
        if hasattr(X, "columns"):
            frame = nw.from_native(X, eager_only=True)
            names, backend = frame.columns, frame.implementation
            frame = frame.with_columns(
                nw.new_series(
                    names[position], line.tolist() if line.dtype == object else line, backend=backend
                )
                for position, line in binned.items()
            )
            return self._as_asked(frame)
        X = X.toarray() if issparse(X) else X
        kinds = {line.dtype for line in binned.values()}
        if X.dtype.kind in "iu" and self.encode == "ordinal" and not np.isnan(list(binned.values())).any():
            kinds = {np.dtype(np.uint16)}  # Long integers in the other columns must not be rounded.
        result = X.astype(np.result_type(X, *kinds) if X.dtype.kind in "biuf" else object)
        for position, line in binned.items():
            result[:, position] = line
        return result

    def _written(self, column: Column, codes: NDArray[np.uint32]) -> NDArray[Any]:
        intervals = self.intervals_[column.name]
        if self.encode == "interval":
            return np.array([*intervals, None], object)[codes]
        return np.append(np.arange(len(intervals), dtype=np.float32), np.float32("nan"))[codes]
