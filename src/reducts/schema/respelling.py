"""Second readings of a column of text: in any case, or as quantities or dates."""

from dataclasses import replace
from itertools import compress

import numpy as np

from reducts.schema.inference import STRAY_SHARE, infer_leniently
from reducts.schema.numbers import looks_numeric, split_quantity
from reducts.schema.spelling import folded
from reducts.schema.table import Column, listed, recoded
from reducts.support.arrays import Codes
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword

_MOST_COMPARED = 10_000  # beyond this a column is no category, and nobody wants a note on its spellings
_MOST_REMEMBERED = 20  # stray words of one column


def _likeness(text: str) -> str:
    return text.casefold().rstrip(".")


def merge_cases(codes: Codes, column: Column, any_case: bool) -> tuple[Codes, Column, list[str]]:
    """Give each word its commonest spelling. Also returns some that look alike and stay apart."""
    column = column.but(any_case=any_case, lenient=True)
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
    return *recoded((codes, column), known, lookup), apart if len(apart) > 1 else []


def as_quantities(codes: Codes, column: Column, demanded: bool) -> tuple[Codes, Column, list[Note]] | None:
    """The column as numbers or dates, if only units, bounds or a few stray texts stand in the way."""
    texts, name = column.known.tolist(), column.name
    meaning = infer_leniently(texts, column, demanded=demanded) if texts else None
    if meaning is None:
        return None
    strays = list(compress(texts, meaning.unreadable))
    if strays and demanded:
        raise InputError(f"column {name!r} cannot be measured: {strays[0]!r} is not a {meaning.type.kind}")
    if strays and not _are_few(strays, len(texts), np.append(meaning.unreadable, False)[codes].mean()):
        return None
    if measured := [text for text in strays if looks_numeric(text) and split_quantity(text).unit]:
        usual = f"are in {meaning.type.unit!r}" if meaning.type.unit else "have no unit"
        raise InputError(
            f"column {name!r} holds {listed(measured)}, but its other values {usual}; write them alike, "
            f"count such cells as missing with {keyword('missing_values')}, keep the column as text with "
            f"{keyword('nominal')}, or leave it out with {keyword('ignore')}"
        )
    notes = [Note("notation", f"In {name!r}, {meaning.doubt}.")] if meaning.doubt else []
    if strays:
        otherwise = "is otherwise numeric" if meaning.type.kind == "number" else "otherwise holds dates"
        notes.append(
            Note("strays", f"In {name!r}, which {otherwise}, text counts as missing: {listed(strays)}.")
        )
    read_as = replace(meaning.type, also_missing=(*column.also_missing, *strays[:_MOST_REMEMBERED]))
    return *recoded((codes, column.but(**vars(read_as))), meaning.known, meaning.lookup), notes


def _are_few(strays: list[str], values: int, share_of_rows: float) -> bool:
    """One word may be frequent, as "refused" is. Several frequent ones would lose their meanings."""
    if len(strays) > STRAY_SHARE * values or (len(strays) > 1 and share_of_rows > STRAY_SHARE):
        return False
    return not any(text.lstrip("-").isdecimal() for text in strays)  # too long to read, and not missing
