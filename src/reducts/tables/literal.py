"""From a source to the table with every distinct value: nothing is binned, merged or set aside yet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.formats.frames import from_column
from reducts.options.reading import Reading
from reducts.schema.declarations import Declared, positions_among
from reducts.schema.encode_arrays import highest_unsigned, own_codes, own_columns, own_wide_codes
from reducts.schema.encode_cells import distinct_cells, encode_columns
from reducts.schema.encode_markers import are_all_markers, encode_markers
from reducts.schema.identifiers import SMALL_SPAN
from reducts.schema.source import MAX_COLUMNS, Factorized, Source
from reducts.schema.spelling import Marks, tidied
from reducts.schema.strays import as_quantities
from reducts.schema.table import (
    Column,
    Columns,
    DecisionTable,
    DefaultNames,
    Part,
    Values,
    listed,
    locate,
    one_or_several,
    recoded,
)
from reducts.support.arrays import Codes
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword
from reducts.tables.named import kept_columns

_NO_OUTCOME = {"NA", "N/A", "N/a", "n/a", "#N/A", "<NA>", "NULL", "null", "\\N"}
_NAMES_OF_ZERO = {"none", "-"}  # as in the stages None, 1, 2, 3
_LONGEST_CODE = 5  # letters of a class such as EU or LATAM

_MOST_OWN_CLASSES = 127


def find_targets(source: Source, y: Any, from_file: bool) -> list[int]:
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


def read_outcome(
    source: Source, position: int, declared: Declared, keep_text: bool
) -> tuple[Part, list[str]]:
    """One column of the decision, and the words in it that were taken for missing.

    With `keep_text`, the label "1" does not come back as 1.
    """
    codes, column = _encoded(source, position, declared, keep_text)
    if column.marks is not None:
        return (codes, column), []
    if _has_few_grades(column) and column.missing is not None:
        written = source.as_written([position])
        texts = _distinct_texts(written, position)
        if _NAMES_OF_ZERO.intersection(map(str.lower, texts)):
            gaps = {text for text in texts if Marks().covers(text) and text.lower() not in _NAMES_OF_ZERO}
            return _with_missing(*_encoded(written, position, declared, keep_text=True), gaps | _NO_OUTCOME)
    if column.kind != "text":
        return (codes, column), []
    classes = [text for text in column.known if text not in _NO_OUTCOME]
    are_truths = {"TRUE", "FALSE"}.issuperset(classes)  # R writes NA beside these.
    are_codes = not are_truths and all(text.isupper() and len(text) <= _LONGEST_CODE for text in classes)
    if are_codes and "NA" in column.known:
        raise InputError(
            f"'NA' in the decision {column.name!r} could be a class like {listed(classes, 2)}, or missing; "
            f"say which with {keyword('missing_values', 'NA')} or {keyword('missing_values', '?')}"
        )
    return _with_missing(codes, column, _NO_OUTCOME - {"NA"} if are_codes else _NO_OUTCOME)


def without_unused(codes: Any, column: Column) -> Part:
    """The column with only the values that occur, where none is missing."""
    used, codes = np.unique(codes, return_inverse=True)
    return codes.astype(np.min_scalar_type(len(used))), column.holding(Values(column.known[used]))


def _encoded(source: Source, position: int, declared: Declared, keep_text: bool) -> Part:
    codes, columns, _ = encode_columns(source, [position], declared, keep_text=keep_text)
    return codes[:, 0], replace(columns[0], position=-1)


def _has_few_grades(column: Column) -> bool:
    known = column.known
    return known.dtype.kind in "iu" and len(known) > 0 and max(-int(known[0]), known[-1]) <= SMALL_SPAN


def _distinct_texts(source: Source, position: int) -> list[str]:
    cells, _ = next(distinct_cells(source, [position]))
    return [] if isinstance(cells, np.ndarray) else tidied(cells)


def _with_missing(codes: Any, column: Column, words: set[str]) -> tuple[Part, list[str]]:
    """The column of text with these words as missing cells, in new rows too; and those that it holds."""
    column = replace(column, also_missing=tuple(sorted(words - {""})))
    is_class = np.array([text not in words for text in column.known], bool)
    lookup = np.where(is_class, np.cumsum(is_class) - 1, is_class.sum())
    return recoded((codes, column), column.known[is_class], lookup), column.known[~is_class].tolist()


def combine(parts: Sequence[Part], rows: int) -> tuple[NDArray[np.int32], Column]:
    """The code of each row's decision, and what the codes stand for."""
    if not parts:
        return np.arange(rows, dtype=np.int32), Column(
            "row", -1, range(rows), kind="number", declared="nominal"
        )
    if len(parts) == 1:
        return parts[0][0].astype(np.int32), parts[0][1]
    decisions = np.zeros(rows, np.int64)
    for codes, column in parts:
        _, first, decisions = np.unique(
            decisions * len(column.values) + codes, return_index=True, return_inverse=True
        )
    values = zip(
        *([column.values[code] for code in codes[first].tolist()] for codes, column in parts), strict=True
    )
    name = ", ".join(column.name for _, column in parts)
    are_numbers = all(column.continuous and column.cuts is None for _, column in parts)
    return decisions.astype(np.int32), Column(
        name, -1, list(values), continuous=are_numbers, declared="nominal"
    )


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
    source = _with_wanted_meta(source, options, targets)
    declared = Declared(source, marks, nominal)
    source = source.as_written(declared.spelling_matters)
    if outside:
        about_y = Declared(outside, outside_marks)
        outcomes = [read_outcome(outside, j, about_y, keep_text=True) for j in range(len(outside.names))]
    else:
        outcomes = [read_outcome(source, j, declared, keep_text=not from_file) for j in targets]
    height, notes = source.height, list(source.notes)
    parts = [_without_strays(part, source.names, options, notes) for part, _ in outcomes]
    rows = _labelled_rows(parts, height)
    if len(rows) < height:
        notes.append(_unlabelled_note(height - len(rows), [word for _, words in outcomes for word in words]))
        source, parts = source.only(rows), [without_unused(codes[rows], column) for codes, column in parts]
    others = sorted(set(range(len(source.names))) - set(targets))
    meta = [source.names[position] for position in others if source.declared.get(position) == "meta"]
    if len(others) == len(meta):
        but = f", but for {listed(meta)}, set aside as meta or nested" if meta else ""
        raise InputError(f"the table has no column besides the decision{but}")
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
        markers=source.markers,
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


def _with_wanted_meta(source: Source, options: Reading, targets: list[int]) -> Source:
    """A column that the file marks as meta is an attribute if an option asks for it, unless it is nested."""
    if "meta" not in source.declared.values():
        return source
    wanted = [*kept_columns(options), *one_or_several(options.nominal), *one_or_several(options.numeric)]
    readable = {p for held, cells in source.blocks if isinstance(cells, Factorized) for p in held}
    freed = readable.intersection(positions_among(wanted, source.names, targets))
    return replace(
        source, declared={p: role for p, role in source.declared.items() if role != "meta" or p not in freed}
    )


def _divided(missing_values: Any, outside: Source | None) -> tuple[Any, Any]:
    """The marks for X, and those for a y that is given apart from it."""
    if outside is None or not isinstance(missing_values, Mapping):
        return missing_values, missing_values
    return (
        {name: marks for name, marks in missing_values.items() if name not in outside.names},
        {name: marks for name, marks in missing_values.items() if name is None or name in outside.names},
    )


def _without_strays(part: Part, names: Sequence[str], options: Reading, notes: list[str]) -> Part:
    """A column of the decision with the words among its numbers missing, so that their rows are left out."""
    codes, column = part
    if column.kind != "text" or column.declared == "nominal":
        return part
    names = names if column.name in names else [*names, column.name]
    nominal, numeric = (
        names.index(column.name) in positions_among(named, names, [names.index(column.name)])
        for named in (options.nominal, [*one_or_several(options.numeric), *one_or_several(options.cuts)])
    )
    found = None if nominal or (options.as_is and not numeric) else as_quantities(codes, column, numeric)
    if not found or (found[0] == found[1].missing).sum() == (codes == column.missing).sum():
        return part
    notes += found[2]
    return found[:2]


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
    if are_all_markers(source, others, declared):
        return *encode_markers(source, declared), []
    array = source.blocks[0][1]
    is_one_array = isinstance(array, np.ndarray) and array.shape[1] == len(others) == len(source.names)
    if is_one_array and declared.says_nothing and (codes := own_codes(np.asarray(array))) is not None:
        return codes, own_columns(codes, source.names), []
    kept = [i for i, position in enumerate(others) if source.declared.get(position) != "meta"]
    codes, columns, doubts = encode_columns(source, [others[i] for i in kept], declared)
    columns.positions = kept
    return codes, columns, doubts
