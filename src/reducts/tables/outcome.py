"""The decision as it is read: which columns hold it, and which of its cells are missing."""

from dataclasses import replace
from typing import Any

import numpy as np

from reducts.schema.declarations import Declared
from reducts.schema.encode_cells import distinct_cells, encode_columns
from reducts.schema.identifiers import SMALL_SPAN
from reducts.schema.source import Source
from reducts.schema.spelling import Marks, tidied
from reducts.schema.table import Column, Part, Values, listed, locate, recoded
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_NO_OUTCOME = {"NA", "N/A", "N/a", "n/a", "#N/A", "<NA>", "NULL", "null", "\\N"}
_NAMES_OF_ZERO = {"none", "-"}  # as in the stages None, 1, 2, 3
_LONGEST_CODE = 5  # letters of a class such as EU or LATAM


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
