"""The one door through which a table enters the package."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from typing import Any

import numpy as np

from reducts.formats.files import read_source
from reducts.formats.frames import from_column, from_memory
from reducts.formats.options import FileOptions
from reducts.schema.coding import encode_columns
from reducts.schema.decisions import Part, combine
from reducts.schema.number_coding import highest_unsigned, own_codes, own_columns
from reducts.schema.source import MAX_COLUMNS, Source
from reducts.schema.spelling import Marks
from reducts.schema.table import Codes, Column, Columns, DecisionTable, DefaultNames, locate
from reducts.support.errors import InputError
from reducts.support.options import arguments, option_group, takes
from reducts.support.words import counted
from reducts.tables.options import Keyed, Reading, Treatment
from reducts.tables.treatment import treat


@arguments
class OnFile:
    """The arguments of reading a file."""

    path: Any
    target: Any = None


@option_group
class ReadCall(Keyed, FileOptions, OnFile):
    """The parameters of `read_table`."""


@takes(ReadCall)
def read_table(call: ReadCall) -> DecisionTable:
    """Read a file, `-` for standard input, or an embedded table by name.

    The table holds every distinct value. The function that receives it bins continuous columns and sets
    identifiers aside, unless it is told `as_is=True`.

    Parameters
    ----------
    path : str or path
        Delimited text, a workbook, Parquet, ARFF, KEEL, Rseslib or Orange, gzipped or not.
    target : str, int or list, optional
        The decision: a name, a number from 1, or several. By default the declared one, else the last column.

    Examples
    --------
    >>> read_table("flu")
    <DecisionTable: 5 rows, 3 attributes, decision 'Flu'>
    """
    return _literal(call.path, call.target, call, call.no_target)


def load(X: Any, y: Any, reading: Treatment) -> DecisionTable:
    """Any input as a table, with the options for its columns applied."""
    no_target = isinstance(reading, Reading) and reading.no_target
    if isinstance(X, DecisionTable):
        _check_settled(X, y, reading, no_target)
        return X if X.treated else treat(X, reading)
    table = None
    if type(X) is np.ndarray and type(y) is np.ndarray and reading.missing_values is None and not no_target:
        table = _from_small_integers(X, y, settled=reading.changes_nothing)
    table = table or _literal(X, y, reading, no_target)
    return table if table.treated else treat(table, reading)


def as_source(X: Any, options: Any, *, verbatim: bool = False) -> Source:
    """The cells of a file or of a container."""
    if not isinstance(X, str | PathLike):
        if isinstance(X, Source):
            return X
        return replace(from_memory(X), decimal=getattr(options, "decimal", None))
    if not isinstance(options, FileOptions):
        options = FileOptions(missing_values=options.missing_values)
    return read_source(X, options, verbatim=verbatim)


def _from_small_integers(X: np.ndarray, y: np.ndarray, *, settled: bool) -> DecisionTable | None:
    """The short way, since the search on a small table takes only microseconds itself."""
    if X.ndim != 2 or y.shape != X.shape[:1] or not X.size or X.shape[1] > MAX_COLUMNS:
        return None
    if y.dtype.kind not in "iu" or not y.dtype.isnative:
        return None
    highest = highest_unsigned(y)
    if highest > 127 or (codes := own_codes(X)) is None:
        return None
    target = _numbered_target(highest)
    columns = own_columns(codes, DefaultNames(X.shape[1]))
    return DecisionTable(codes, y.astype(np.int32), columns, target, range(len(X)), treated=settled)


@cache
def _numbered_target(highest: int) -> Column:
    return Column("y", -1, range(highest + 1), kind="number")


def _check_settled(table: DecisionTable, y: Any, reading: Treatment, no_target: bool) -> None:
    """Refuse the options that only reading could have honoured."""
    if y is not None and not (isinstance(y, str) and y == table.target.name):
        raise InputError(f"this table has its decision, {table.target.name!r}; pass another to read_table")
    if no_target and table.has_target:
        raise InputError("pass no_target to read_table")
    if reading.missing_values is not None and reading.missing_values != table.missing_values:
        raise InputError("pass missing_values to read_table")
    for name in ("sheet", "header", "decimal"):
        if getattr(reading, name, None) is not None and not table.treated:
            raise InputError(f"pass {name} to read_table")


def _literal(X: Any, y: Any, options: Any, no_target: bool) -> DecisionTable:
    """The table with every distinct value."""
    source, marks = as_source(X, options), Marks(options.missing_values)
    if not source.height or not len(source.names):
        raise InputError("the table is empty")
    if no_target and y is not None:
        raise InputError("a target and no_target exclude each other")
    from_file = isinstance(X, str | PathLike | Source)
    targets = [] if no_target else _find_targets(source, y, from_file)
    given = source if targets or no_target else from_column(y)
    if given.height != source.height:
        raise InputError(f"X has {source.height:,} rows, but y has {given.height:,}")
    deciding = targets if given is source else range(len(given.names))
    parts = _parts(given, deciding, marks, from_file and given is source)
    rows: Any = range(source.height)
    notes, unlabelled = list(source.notes), 0
    if gaps := [cells == column.missing for cells, column in parts if column.missing is not None]:
        rows = np.flatnonzero(~np.logical_or.reduce(gaps))
        if not len(rows):
            raise InputError(f"no row has a decision in {parts[0][1].name!r}; choose another with --target")
        unlabelled = source.height - len(rows)
        notes.append(f"Left out {counted(unlabelled, 'row')} without a decision.")
        parts = _parts(given.only(rows), deciding, marks, from_file and given is source)
        source = source.only(rows)
    others = sorted(set(range(len(source.names))) - set(targets))
    meta = [source.names[position] for position in others if source.declared.get(position) == "meta"]
    if len(others) == len(meta):
        raise InputError("the table has no column besides the decision")
    codes, columns, doubts = _attributes(source, others, marks)
    decisions, target = combine(parts, len(codes))
    return DecisionTable(
        codes,
        decisions,
        columns,
        target,
        rows,
        dict.fromkeys(meta, "not an attribute in the input"),
        notes=(*notes, *doubts),
        parts=tuple(parts) if len(parts) > 1 else (),
        header=source.names,
        has_target=not no_target,
        missing_values=options.missing_values,
        unlabelled=unlabelled,
    )


def _attributes(source: Source, others: list[int], marks: Marks) -> tuple[Codes, Columns, list[str]]:
    """Encode the columns besides the decision, but for those that the input marks as meta."""
    array = source.blocks[0][1]
    if isinstance(array, np.ndarray) and array.shape[1] == len(others) == len(source.names):
        codes = None if marks.numbers or source.declared else own_codes(array)
        if codes is not None:
            return codes, own_columns(codes, source.names), []
    kept = [i for i, position in enumerate(others) if source.declared.get(position) != "meta"]
    codes, columns, doubts = encode_columns(source, [others[i] for i in kept], marks)
    columns.positions = kept
    return codes, columns, doubts


def _find_targets(source: Source, y: Any, from_file: bool) -> list[int]:
    """The positions of the decision's columns; none if `y` holds the decisions themselves."""
    names = source.names
    if y is None:
        if not from_file:
            raise InputError("pass the decision as y, its values or a column's name, or else no_target=True")
        usable = [position for position in range(len(names)) if source.declared.get(position) != "meta"]
        return list(source.targets) or usable[-1:]
    if isinstance(y, str):
        y = y.split(",") if "," in y and y.casefold() not in map(str.casefold, names) else [y]
    elif isinstance(y, int | np.integer):
        # Columns with names count from 1, as a file's do, unless a name is that very number.
        y = [len(names) + y if -len(names) <= y < 0 else str(y) if from_file or source.named else y]
    elif isinstance(y, tuple) and len(y) != source.height and str(y) in names:
        y = [str(y)]  # a label of several levels
    elif _are_names(y, source, from_file):
        y = list(map(str, y))
    else:
        return []
    return list(dict.fromkeys(locate(y, names)))


def _are_names(y: Any, source: Source, from_file: bool) -> bool:
    """Whether a list names columns, and is not one label for each row."""
    if not isinstance(y, list | tuple) or not 0 < len(y) < len(source.names):
        return False
    if len(y) == source.height:
        return all(isinstance(name, str) and name in source.names and y.count(name) == 1 for name in y)
    return from_file or (source.named and all(isinstance(name, str) for name in y))


def _parts(source: Source, positions: Sequence[int], marks: Marks, from_file: bool) -> list[Part]:
    if not positions:
        return []
    # Labels given in Python keep their type: "1" must not come back as 1.
    codes, columns, _ = encode_columns(
        source, positions, marks, None if from_file else dict.fromkeys(positions, "text")
    )
    return [(codes[:, j], replace(column, position=-1)) for j, column in enumerate(columns)]
