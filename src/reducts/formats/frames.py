"""Frames, arrays and lists to a `Source`."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import polars as pl

from reducts.schema.source import MAX_CELLS, Block, Factorized, Source, check_size, distinct_names
from reducts.schema.table import DefaultNames
from reducts.support.errors import InputError
from reducts.support.forks import require_polars


def _is(data: Any, module: str, *classes: str) -> bool:
    """`isinstance` for a library that need not be installed, let alone imported."""
    library = sys.modules.get(module)
    return library is not None and isinstance(data, tuple(getattr(library, name) for name in classes))


def from_memory(data: Any) -> Source:
    """The columns of any two-dimensional container."""
    if _is(data, "pandas", "DataFrame"):
        return _from_pandas(data)
    if _is(data, "polars", "DataFrame"):
        return from_polars(data)
    if _is(data, "scipy.sparse", "sparray", "spmatrix"):
        return _from_array(_dense(data))
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        data = {name: [row.get(name) for row in data] for name in {key: 0 for row in data for key in row}}
    if isinstance(data, Mapping):
        return _side_by_side([replace(from_column(cells), names=[name]) for name, cells in data.items()])
    if not isinstance(data, np.ndarray | list | tuple):
        frame = nw.from_native(data, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return from_polars(frame.to_polars())
        if isinstance(frame, nw.LazyFrame):
            raise InputError("this needs the table in memory: collect the lazy frame first")
    return _from_array(_as_array(data))


def from_column(cells: Any, name: str = "y") -> Source:
    """A sequence of values as one column, or a two-dimensional container as several."""
    if _is(cells, "pandas", "Series") or _is(cells, "polars", "Series"):
        return from_memory(cells.to_frame(name if cells.name in (None, "") else str(cells.name)))
    if not hasattr(cells, "columns") and not _is(cells, "scipy.sparse", "sparray", "spmatrix"):
        cells = _as_array(cells)
        cells = cells[:, None] if cells.ndim == 1 else cells
    source = from_memory(cells)
    if not source.named:
        count = len(source.names)
        source.names = [f"{name}{i}" for i in range(count)] if count > 1 else [name]
    return source


def _side_by_side(sources: Sequence[Source]) -> Source:
    """Join sources of one column each."""
    if len({source.height for source in sources}) > 1:
        raise InputError("the columns differ in length")
    return Source(
        distinct_names(source.names[0] for source in sources),
        [([i], source.blocks[0][1]) for i, source in enumerate(sources)],
        {i: source.declared[0] for i, source in enumerate(sources) if source.declared},
    )


def _as_array(data: Any) -> np.ndarray:
    if isinstance(data, np.ndarray):
        return np.array(data.tolist(), object) if _is(data, "numpy.ma", "MaskedArray") else np.asarray(data)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("the rows differ in length") from error
    # NumPy would turn numbers beside text into text, and round long integers beside fractions.
    lossy = array.dtype.kind in "US" or (array.dtype.kind == "f" and (np.abs(array) > 2**53).any())
    return np.array(data, object) if lossy else array


def _dense(matrix: Any) -> np.ndarray:
    matrix = matrix.tocsc()
    if ((matrix.data >= 0) & (matrix.data < 256) & (matrix.data % 1 == 0)).all():
        matrix = matrix.astype(np.uint8)
    if matrix.shape[0] * matrix.shape[1] * matrix.dtype.itemsize > MAX_CELLS:
        raise InputError(f"a sparse matrix of shape {matrix.shape} would pass the limit of 4 GiB when dense")
    return matrix.toarray()


def _from_array(array: np.ndarray) -> Source:
    if array.ndim != 2:
        found = f"has the shape {array.shape}" if array.ndim else f"is a {type(array.item()).__name__}"
        raise InputError(
            "the table is empty" if not array.size else f"a table needs rows and columns; this {found}"
        )
    check_size(*array.shape)
    if array.dtype.kind == "c":
        raise InputError("complex numbers cannot be ordered or binned")
    width = array.shape[1]
    blocks: list[Block] = [(range(width), array)]
    if array.dtype.kind == "m":
        blocks = [(range(width), array / np.timedelta64(1, "s"))]
    elif array.dtype.kind in "US" and array.size:
        blocks = [(range(width), Factorized.of(array.astype(str, copy=False).ravel().tolist(), width))]
    elif array.dtype.kind not in "biufM":
        blocks = [([j], Factorized.of(array[:, j].tolist())) for j in range(width)]
    return Source(DefaultNames(width), blocks, named=False)


def _by_type(dtypes: Sequence[Any]) -> dict[Any, list[int]]:
    groups: dict[Any, list[int]] = {}
    for position, dtype in enumerate(dtypes):
        groups.setdefault(dtype, []).append(position)
    return groups


def _from_pandas(frame: Any) -> Source:
    check_size(*frame.shape)
    labels = frame.columns.tolist()
    named = labels != list(range(len(labels)))
    source = Source(distinct_names(labels) if named else DefaultNames(len(labels)), [], named=named)
    for dtype, positions in _by_type(frame.dtypes.tolist()).items():
        group = frame if len(positions) == len(labels) else frame.iloc[:, positions]
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            source.blocks.append((positions, _from_array(group.to_numpy()).blocks[0][1]))
            continue
        for position, (_, cells) in zip(positions, group.items(), strict=True):
            if dtype.name == "category":
                source.declared[position] = "nominal"
            try:
                ids, distinct = cells.array.factorize()
            except TypeError as error:
                raise InputError(f"column {labels[position]!r} must hold single values ({error})") from error
            ids = np.where(ids < 0, len(distinct), ids).astype(np.min_scalar_type(len(distinct)))
            source.blocks.append(([position], Factorized(ids[:, None], [*distinct.tolist(), None])))
    return source


def from_polars(frame: pl.DataFrame) -> Source:
    require_polars()
    check_size(*frame.shape)
    source = Source(distinct_names(frame.columns), [], frame=frame)
    for dtype, positions in _by_type(frame.dtypes).items():
        group = frame if len(positions) == frame.width else frame[:, positions]
        if declaration := declared_by(dtype):
            source.declared |= dict.fromkeys(positions, declaration)
        if declaration == "meta":
            source.blocks.append((positions, np.zeros(group.shape, np.uint8)))
        elif dtype.base_type() in (pl.String, pl.Categorical, pl.Enum):
            source.blocks.append((positions, _polars_text(group)))
        elif (array := _polars_numbers(group, dtype)) is not None:
            source.blocks.append((positions, array))
        else:
            if dtype == pl.Time:  # Python's times would drop the nanoseconds.
                group = group.select(pl.all().dt.to_string("%T%.f"))
            source.blocks += [
                ([p], Factorized.of(c.to_list())) for p, c in zip(positions, group, strict=True)
            ]
    return source


def declared_by(dtype: pl.DataType) -> str | None:
    """The role that a Polars type gives its column: meta if it cannot be an attribute, or nominal."""
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return "meta"
    return "nominal" if isinstance(dtype, pl.Categorical | pl.Enum) else None


def _polars_numbers(group: pl.DataFrame, dtype: pl.DataType) -> np.ndarray | None:
    """The cells as an array with NaN for null, unless that would lose something."""
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        array = np.column_stack([cells.to_numpy() for cells in group])
        return array / np.timedelta64(1, "s") if dtype == pl.Duration else array
    if not (dtype.is_float() or dtype == pl.Boolean or (dtype.is_integer() and "128" not in str(dtype))):
        return None
    array = group.to_numpy()
    rounded = dtype in (pl.Int64, pl.UInt64) and array.dtype.kind == "f" and (np.abs(array) >= 2**53).any()
    return None if rounded or array.dtype.kind == "O" else array


def _polars_text(group: pl.DataFrame) -> Factorized:
    dtype = group.dtypes[0]
    # Categories of our own hold this table's texts and no others.
    if dtype == pl.String or (isinstance(dtype, pl.Categorical) and dtype.categories.is_global()):
        dtype = pl.Categorical(pl.Categories.random())
        group = group.cast(pl.String).cast(dtype)
    assert isinstance(dtype, pl.Categorical | pl.Enum)
    numbers = group.select(pl.all().to_physical())
    highest: list[Any] = [cells.max() for cells in numbers]
    count = max((code + 1 for code in highest if code is not None), default=0)
    distinct = [*(dtype.categories[i] for i in range(count)), None]
    narrowest = pl.UInt8 if len(distinct) <= 256 else pl.UInt32
    return Factorized(numbers.cast(narrowest).fill_null(count).to_numpy(), distinct)
