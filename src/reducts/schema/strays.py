"""A column of text that holds numbers or dates, but for units, bounds or some stray cells."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from reducts.schema.dates import looks_like_date
from reducts.schema.identifiers import FEW_VALUES
from reducts.schema.inference import MULTIPLIERS, STRAY_SHARE, Inferred, infer_leniently
from reducts.schema.numbers import any_number, looks_numeric, split_quantity
from reducts.schema.spelling import Marks
from reducts.schema.table import Column, listed, recoded
from reducts.support.arrays import Codes
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword

_OFTEN = 10  # rows
_MOST_REMEMBERED = 20  # stray words of one column
_DIGIT = re.compile(r"\d")
_MARKS = Marks()


def is_too_various(column: Column, rows: int) -> bool:
    """Whether texts would make poor categories. Few such as `5 mg` and `10 mg` make good ones."""
    distinct = len(column.known)
    return distinct > FEW_VALUES or (distinct >= 5 and 2 * distinct > rows)


def as_quantities(codes: Codes, column: Column, demanded: bool) -> tuple[Codes, Column, list[Note]] | None:
    """The column as numbers or dates, with its stray cells missing. None if it stays text."""
    texts, name = column.known.tolist(), column.name
    if not texts or not (demanded or any(map(_DIGIT.search, texts))):
        return None
    counts = np.bincount(codes, minlength=len(texts))[: len(texts)]
    if not (demanded or is_too_various(column, len(codes)) or _has_strays(texts, counts)):
        return None
    if (meaning := infer_leniently(texts, column, demanded=demanded)) is None:
        return None
    strays = list(compress(texts, meaning.unreadable))
    if strays and not _count_as_missing(strays, meaning, counts):
        if demanded:
            raise InputError(
                f"column {name!r} cannot be measured: {strays[0]!r} is not a {meaning.type.kind}"
            )
        return None
    _refuse_other_units(strays, name, meaning.type.unit)
    notes = [Note(kind, f"In {name!r}, {said}.") for kind, said in meaning.remarks]
    if strays:
        otherwise = "is otherwise numeric" if meaning.type.kind == "number" else "otherwise holds dates"
        sentence = f"In {name!r}, which {otherwise}, text counts as missing: {listed(strays)}"
        notes.append(Note("strays", f"{sentence} ({keyword('nominal')} keeps it)."))
    read_as = replace(meaning.type, also_missing=(*column.also_missing, *strays[:_MOST_REMEMBERED]))
    return *recoded((codes, column.but(**vars(read_as))), meaning.known, meaning.lookup), notes


def _has_strays(texts: list[str], counts: NDArray[np.intp]) -> bool:
    """Whether most cells of a column with few values are plain numbers or dates, and some are words.

    A word that often recurs beside a few whole numbers is a value, as in 2, 4, more. So is 4+ or 2b.
    """
    numbers = list(map(any_number, texts))
    is_plain = np.array(
        [n is not None or looks_like_date(text) for n, text in zip(numbers, texts, strict=True)]
    )
    is_odd = ~is_plain & [not _MARKS.covers(text) for text in texts]
    if not 0 < counts[is_odd].sum() < counts[is_plain].sum():
        return False
    if not all(isinstance(number, int) for number in compress(numbers, is_plain)):
        return True
    recurs = counts[is_odd].max() >= _OFTEN or counts[is_odd].sum() > STRAY_SHARE * counts.sum()
    return not recurs and not any(map(looks_numeric, compress(texts, is_odd)))


def _count_as_missing(strays: list[str], meaning: Inferred, counts: NDArray[np.intp]) -> bool:
    """Stray texts merge into one missing value. So there is one, or they fill a tenth of the cells."""
    if len(strays) > len(meaning.known) or any(text.lstrip("-").isdecimal() for text in strays):
        return False  # Digits that are too many to read are a code.
    return len(strays) == 1 or bool(counts[meaning.unreadable].sum() <= STRAY_SHARE * counts.sum())


def _refuse_other_units(strays: list[str], name: str, unit: str | None) -> None:
    """900 g among kg, and 5k among bare numbers, are measurements. 136A among bare numbers is a stray."""
    units = {text: split_quantity(text).unit for text in strays if looks_numeric(text)}
    if measured := [
        text for text, own in units.items() if own and (unit or own.lower() in MULTIPLIERS - {"b"})
    ]:
        usual = f"are in {unit!r}" if unit else "have no unit"
        raise InputError(
            f"column {name!r} holds {listed(measured)}, but its other values {usual}; write them alike, "
            f"count such cells as missing with {keyword('missing_values')}, keep the column as text with "
            f"{keyword('nominal')}, or leave it out with {keyword('ignore')}"
        )
