"""From a source to the table with every distinct value: nothing is binned, merged or set aside yet."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from reducts.formats.frames import from_column
from reducts.options.reading import Reading
from reducts.schema.decisions import combine
from reducts.schema.declarations import Declared, positions_among
from reducts.schema.encode_arrays import highest_unsigned, own_codes, own_columns, own_wide_codes
from reducts.schema.encode_cells import encode_columns
from reducts.schema.source import MAX_COLUMNS, Source
from reducts.schema.table import Column, Columns, DecisionTable, DefaultNames, Part, listed
from reducts.support.arrays import Codes
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.support.words import counted
from reducts.tables.outcome import find_targets, read_outcome, without_unused

_MOST_OWN_CLASSES = 127


def literal_table(source: Source, y: Any, options: Reading, *, from_file: bool) -> DecisionTable:
    no_target, whole = options.no_target, source
    if not source.height or not len(source.names):
        raise InputError("the table is empty")
    if no_target and y is not None:
        raise InputError(f"a target and {keyword('no_target')} exclude each other")
    targets = [] if no_target else find_targets(source, y, from_file)
    outside = None if targets or no_target else from_column(y)
    if outside and outside.height != source.height:
        raise InputError(f"X has {source.height:,} rows, but y has {outside.height:,}")
    marks, outside_marks = _divided(options.missing_values, outside)
    nominal = positions_among(options.nominal, source.names, targets)
    declared = Declared(source, marks, nominal)
    source = source.as_written(declared.spelling_matters)
    if outside:
        about_y = Declared(outside, outside_marks)
        outcomes = [read_outcome(outside, j, about_y, keep_text=True) for j in range(len(outside.names))]
    else:
        outcomes = [read_outcome(source, j, declared, keep_text=not from_file) for j in targets]
    parts = [part for part, _ in outcomes]

    height, notes = source.height, list(source.notes)
    rows = _labelled_rows(parts, height)
    if len(rows) < height:
        notes.append(_unlabelled_note(height - len(rows), [word for _, words in outcomes for word in words]))
        source, parts = source.only(rows), [without_unused(codes[rows], column) for codes, column in parts]
    others = sorted(set(range(len(source.names))) - set(targets))
    meta = [source.names[position] for position in others if source.declared.get(position) == "meta"]
    if len(others) == len(meta):
        raise InputError("the table has no column besides the decision")
    codes, columns, doubts = _attributes(source, others, declared)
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
        target_chosen=y is not None or bool(source.targets),
        missing=source.missing,
        missing_values=options.missing_values,
        unlabelled=height - len(rows),
        source=whole.for_writing(),
    )


def from_small_integers(X: np.ndarray, y: np.ndarray, *, any_width: bool) -> DecisionTable | None:
    """The short way, since the search on a small table takes only microseconds itself."""
    if X.ndim != 2 or y.shape != X.shape[:1] or not X.size or X.shape[1] > MAX_COLUMNS:
        return None
    if y.dtype.kind not in "iu" or not y.dtype.isnative:
        return None
    highest = highest_unsigned(y)
    if highest > _MOST_OWN_CLASSES:
        return None
    codes = own_codes(X)
    if codes is None and any_width:  # Judging what a column is needs the values that it really holds.
        codes = own_wide_codes(X)
    if codes is None:
        return None
    table = object.__new__(DecisionTable)  # Defaults stand on the class, and setting them all takes as long.
    vars(table).update(
        codes=codes,
        decisions=y.astype(np.int32),
        columns=own_columns(codes, DefaultNames(X.shape[1])),
        target=_numbered_target(highest),
        row_numbers=range(len(X)),
        set_aside={},
        aside_cells={},
    )
    return table


@cache
def _numbered_target(highest: int) -> Column:
    return Column("y", -1, range(highest + 1), kind="number", unit="")


def _divided(missing_values: Any, outside: Source | None) -> tuple[Any, Any]:
    """The marks for X, and those for a y that is given apart from it."""
    if outside is None or not isinstance(missing_values, Mapping):
        return missing_values, missing_values
    return (
        {name: marks for name, marks in missing_values.items() if name not in outside.names},
        {name: marks for name, marks in missing_values.items() if name is None or name in outside.names},
    )


def _labelled_rows(parts: list[Part], height: int) -> Any:
    gaps = [codes == column.missing for codes, column in parts if column.missing is not None]
    rows = np.flatnonzero(~np.logical_or.reduce(gaps)) if gaps else range(height)
    if not len(rows):
        raise InputError(f"no row has a decision in {parts[0][1].name!r}; choose another with {keyword('y')}")
    return rows


def _unlabelled_note(count: int, words: list[str]) -> Note:
    reason = f", taking {listed(words)} for missing ({keyword('missing_values')} overrides)" if words else ""
    return Note("unlabelled", f"Left out {counted(count, 'row')} without a decision{reason}.")


def _attributes(source: Source, others: list[int], declared: Declared) -> tuple[Codes, Columns, list[Note]]:
    """Encode the columns besides the decision, but for those that the input marks as meta."""
    array = source.blocks[0][1]
    is_one_array = isinstance(array, np.ndarray) and array.shape[1] == len(others) == len(source.names)
    if is_one_array and declared.says_nothing and (codes := own_codes(np.asarray(array))) is not None:
        return codes, own_columns(codes, source.names), []
    kept = [i for i, position in enumerate(others) if source.declared.get(position) != "meta"]
    codes, columns, doubts = encode_columns(source, [others[i] for i in kept], declared)
    columns.positions = kept
    return codes, columns, doubts
