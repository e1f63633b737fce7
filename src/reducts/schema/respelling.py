"""Second readings of a column of text: in any case, or as numbers."""

import re
from dataclasses import replace

import numpy as np

from reducts.schema.spelling import TRUTH_WORDS, Marks, any_number, interpret, is_zero_padded
from reducts.schema.table import Codes, Column, Values
from reducts.support.errors import InputError

_BOUND, _UNIT = r"[<>≤≥]=? ?", r"(?:[^\W\d]|[°/])[^\d\s]{0,9}"
_MEASUREMENT = re.compile(rf"(?:{_BOUND})?([-+]?\d[\d.,]*+) ?({_UNIT}|)")
_DEBIT = re.compile(r"\((.+)\)")
_MOST_COMPARED = 10_000  # beyond this a column is no category, and nobody wants a note on its spellings


def folded(text: str, any_case: bool) -> str:
    """What a text is compared by."""
    return text.casefold() if any_case or text.casefold() in TRUTH_WORDS else text


def _likeness(text: str) -> str:
    return text.casefold().rstrip(".")


def merge_cases(codes: Codes, column: Column, any_case: bool) -> tuple[Codes, Column, list[str]]:
    """Give each word its commonest spelling. Also returns some that look alike and stay apart."""
    column = replace(column, any_case=True) if any_case else column
    texts = column.known.tolist()
    if (len(texts) > _MOST_COMPARED and not any_case) or len(set(map(_likeness, texts))) == len(texts):
        return codes, column, []
    counts = np.bincount(codes, minlength=len(texts))[: len(texts)]
    commonest = {folded(texts[code], any_case): texts[code] for code in counts.argsort(kind="stable")}
    known, lookup = np.unique(
        np.array([commonest[folded(t, any_case)] for t in texts], object), return_inverse=True
    )
    alike: dict[str, list[str]] = {}
    for text in known:
        alike.setdefault(_likeness(text), []).append(text)
    apart = max(alike.values(), key=len)
    missing = None if column.missing is None else len(known)
    merged = replace(column, values=Values(known, missing is not None), missing=missing)
    return np.append(lookup, len(known))[codes].astype(codes.dtype), merged, apart if len(apart) > 1 else []


def split_unit(text: str) -> tuple[str, str | None]:
    """The number and the unit of `72 kg`, `<0.5` or an accountant's `(12.50)`. Other text has neither."""
    if (debit := _DEBIT.fullmatch(text)) and any_number(debit[1]) is not None:
        return "-" + debit[1], ""
    match = _MEASUREMENT.fullmatch(text)
    return (match[1], match[2]) if match else (text, None)


def _bare(texts: list[str]) -> list[str]:
    """The numbers alone, unless their units differ."""
    numbers, units = zip(*map(split_unit, texts), strict=True)
    return list(numbers) if len(set(units) - {None}) == 1 else texts


def as_quantities(codes: Codes, column: Column, demanded: bool) -> tuple[Codes, Column, list[str]] | None:
    """The column as numbers, if a few stray texts are all that stands in the way; and those texts."""
    texts, marks = column.known.tolist(), Marks()

    def is_stray(text: str) -> bool:
        return not marks.covers(text) and any_number(text) is None

    if not texts:
        return None
    spread = _bare(texts[:: 1 + len(texts) // 100])
    if not demanded and (sum(map(is_stray, spread)) > len(spread) // 5 or is_zero_padded(texts)):
        return None
    texts = _bare(texts)
    strays = [code for code, text in enumerate(texts) if is_stray(text)]
    if strays and demanded:
        raise InputError(f"column {column.name!r} cannot be binned: {texts[strays[0]]!r} is not a number")
    # One word may be frequent, as "refused" is. Several frequent ones would lose their meanings.
    if len(strays) > 0.1 * len(texts) or (len(strays) > 1 and np.isin(codes, strays).mean() > 0.1):
        return None
    cells = [text.lstrip("0") or "0" if text.isdecimal() else text for text in texts]
    for code in strays:
        cells[code] = ""
    meaning = interpret(cells + [""] * (column.missing is not None), marks)
    if meaning.kind != "number":
        if demanded:
            raise InputError(f"column {column.name!r} cannot be binned: it holds no numbers of one notation")
        return None
    missing = len(meaning.known) if meaning.lookup.max() == len(meaning.known) else None
    values = Values(meaning.known, missing is not None)
    numbers = replace(column, values=values, missing=missing, kind="number", notation=meaning.notation)
    return meaning.lookup[codes].astype(codes.dtype), numbers, [texts[code] for code in strays]
