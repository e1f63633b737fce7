"""New rows in the codes of columns that were learnt from other rows."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import bins_of
from reducts.schema.coding import encode_columns
from reducts.schema.options import CellOptions
from reducts.schema.respelling import folded, split_unit
from reducts.schema.spelling import Marks, parse_number
from reducts.schema.table import Column, locate
from reducts.support.errors import InputError
from reducts.tables.loading import as_source


def encode_rows(X: Any, columns: Sequence[Column], options: CellOptions | None = None) -> NDArray[np.uint32]:
    """The codes of the rows of a file, a frame or an array: rows by `columns`.

    Columns are found by name where X has names, and else by position. A value that a column never held
    gets the code `len(column.values)`, and so does a missing cell where there was none. `options` is any
    group with `missing_values`, and with the options for files where those matter.
    """
    options = options or CellOptions()
    source = as_source(X, options)
    if not source.height:
        raise InputError("the table is empty")
    names = [column.name for column in columns]
    positions = [column.position for column in columns]
    if source.named:
        positions = locate(names, source.names)
    elif max(positions, default=0) >= len(source.names):
        raise InputError(f"the table has {len(source.names):,} columns, and needs {max(positions) + 1:,}")
    notations = {
        p: "text" if c.kind == "text" else c.notation or source.decimal
        for p, c in zip(positions, columns, strict=True)
    }
    marks = Marks(options.missing_values)
    found, new_columns, _ = encode_columns(source, list(notations), marks, notations)
    place = {position: i for i, position in enumerate(notations)}  # Two columns may read the same cells.
    codes = np.empty((len(found), len(columns)), np.uint32, order="F")
    for j, (column, position) in enumerate(zip(columns, positions, strict=True)):
        codes[:, j] = translation(new_columns[place[position]], column, marks)[found[:, place[position]]]
    return codes


def translation(new: Column, learnt: Column, marks: Marks) -> NDArray[np.uint32]:
    """For each code of a column with every distinct value, the code of that value in a learnt column."""
    unseen = len(learnt.values)
    missing = unseen if learnt.missing is None else learnt.missing
    lookup = np.full(len(new.values), missing, np.uint32)
    if learnt.cuts is not None and new.kind == learnt.kind:
        lookup[: len(new.known)] = bins_of(new.known, learnt.cuts)
        return lookup
    known = [] if learnt.cuts is not None else list(learnt.values[: learnt.missing])
    exact = {value: code for code, value in enumerate(known)}
    loose: dict[Any, int] = {}
    for code, value in enumerate(new.known.tolist()):
        if value in exact:
            lookup[code] = exact[value]
        elif isinstance(value, str) and learnt.kind != "text" and marks.covers(value):
            continue
        elif learnt.cuts is not None:
            number = _key(value, learnt, new.kind)
            if learnt.kind == "number" and isinstance(number, int | float):
                lookup[code] = bins_of(np.array([number]), learnt.cuts)[0]
        else:
            loose = loose or {_key(value, learnt, new.kind): code for code, value in enumerate(known)}
            lookup[code] = loose.get(_key(value, learnt, new.kind), unseen)
    return lookup


def _key(value: Any, learnt: Column, kind: str) -> Any:
    """What a value is compared by where its type or its case differs from that of the learnt ones."""
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, str | bool):
        return value
    digits = split_unit(str(value))[0] if learnt.kind == "number" else str(value)
    number = parse_number(digits, "," if learnt.notation == "," else ".")
    return folded(str(value), learnt.any_case) if number is None or kind == learnt.kind else number
