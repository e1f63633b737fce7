"""The one door through which a table enters the package.

source -> literal table (every distinct value) -> typed table (what each column is) -> its binned view
"""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from reducts.discretize.binned import Binned
from reducts.formats.files import as_source
from reducts.options.calls import ReadCall
from reducts.options.reading import FILE_OPTIONS, Reading
from reducts.schema.source import Source
from reducts.schema.table import DecisionTable
from reducts.support.errors import InputError
from reducts.support.options import changed, takes
from reducts.tables.literal import from_small_integers, literal_table
from reducts.tables.measurements import bin_measurements
from reducts.tables.named import with_header_names
from reducts.tables.preprocessing import refuse_identifier, with_kinds


@takes(ReadCall)
def read_table(call: ReadCall) -> DecisionTable:
    """Read a file, a folder, a pattern, `-` for standard input, or an embedded table by name.

    The table holds every distinct value. The function that receives it bins continuous columns and sets
    identifiers aside, unless it is told `as_is=True`.

    Parameters
    ----------
    path : str or path
        Delimited text, a workbook, Parquet, ARFF, JSON, SPSS or any other format of docs/input.md.
    target : str, int or list, optional
        The decision: a name, a number from 1, or several. By default the declared one, else the last column.

    Examples
    --------
    >>> read_table("flu")
    <DecisionTable: 5 rows, 3 attributes, decision 'Flu'>
    """
    table = load_literal(call.path, call.target, call)
    return replace(table, nominal=tuple(table.spell_labels(call.nominal)))


def load(X: Any, y: Any, options: Reading) -> Binned:
    """Any input as the exact search sees it: typed, and with its measurements binned."""
    return X if isinstance(X, Binned) else bin_measurements(load_typed(X, y, options), options)


def load_typed(
    X: Any,
    y: Any,
    options: Reading,
    *,
    numeric_target: bool = False,
    take_out: Mapping[str, str] = frozendict(),
    predicting: bool = False,
) -> DecisionTable:
    """Any input with the kind of each column decided.

    `numeric_target` leaves a continuous decision as numbers. `take_out` gives the reason why some columns,
    such as weights, are no attributes; `DecisionTable.cells` still has them.
    """
    plain = _from_arrays(X, y, options)
    if plain and options.changes_nothing and not take_out:
        return plain
    table = plain or _from_any(X, y, options)
    return with_kinds(table, options, numeric_target=numeric_target, take_out=take_out, predicting=predicting)


def load_training(
    X: Any,
    y: Any,
    options: Reading,
    *,
    numeric_target: bool = False,
    take_out: Mapping[str, str] = frozendict(),
) -> DecisionTable:
    """`load_typed` for learning to predict."""
    if options.no_target:
        raise InputError("prediction needs a target")
    table = load_typed(X, y, options, numeric_target=numeric_target, take_out=take_out, predicting=True)
    return for_training(table, options)


def for_training(table: DecisionTable, options: Reading) -> DecisionTable:
    """A typed table, if it has a decision that new rows can share."""
    if not table.has_target:
        raise InputError("prediction needs a target")
    if table.tells_apart and not options.as_is:
        refuse_identifier(table.decisions, table.target)
    return table


def load_literal(X: Any, y: Any, options: Reading) -> DecisionTable:
    """Any input with every column as it is written. A table that is read already stays as it is."""
    return _from_arrays(X, y, options) or _from_any(X, y, options)


def _from_arrays(X: Any, y: Any, options: Reading) -> DecisionTable | None:
    are_arrays = type(X) is np.ndarray and type(y) is np.ndarray
    if not are_arrays or options.missing_values is not None or options.no_target:
        return None
    return from_small_integers(X, y, any_width=options.changes_nothing)


def _from_any(X: Any, y: Any, options: Reading) -> DecisionTable:
    if isinstance(X, DecisionTable):
        _check_settled(X, y, options)
        return X
    is_path = isinstance(X, str | PathLike)
    source = as_source(X, with_header_names(options, y) if is_path else options)
    return literal_table(source, y, options, from_file=is_path or isinstance(X, Source))


def _check_settled(table: DecisionTable, y: Any, options: Reading) -> None:
    """Refuse the options that only reading could have honoured."""
    if y is not None and not (isinstance(y, str) and y == table.target.name):
        raise InputError(f"this table has its decision, {table.target.name!r}; pass another to read_table")
    if options.no_target and table.has_target:
        raise InputError("pass no_target to read_table")
    marks: Any = options.missing_values
    if not (marks is None or marks is table.missing_values or np.array_equal(marks, table.missing_values)):
        raise InputError("pass missing_values to read_table")
    if late := changed(options, Reading).keys() & FILE_OPTIONS:
        raise InputError(f"pass {min(late)} to read_table")
