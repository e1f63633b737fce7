"""Dates written as text."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from reducts.support.forks import require_polars

type Moments = NDArray[np.datetime64]

MONTH_AND_YEAR = "%B-%y"  # Mar-20, as a spreadsheet shows March 2020

_MONTH = (
    r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?i:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
)
_FORMATS = frozendict(
    {  # by the shape of the text; two where day and month could be swapped
        r"\d{4}-\d\d?-\d\d?": ["%Y-%m-%d"],
        r"\d{4}/\d\d?/\d\d?": ["%Y/%m/%d"],
        r"\d{8}T\d{4,6}Z?": ["%Y%m%d"],
        r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y"],
        r"\d\d?/\d\d?/\d{4}": ["%m/%d/%Y", "%d/%m/%Y"],
        r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
        r"\d\d?/\d\d?/\d\d": ["%m/%d/%y", "%d/%m/%y"],
        r"\d\d? [A-Za-z]{3,9} \d{4}": ["%d %B %Y"],
        r"\d\d?-[A-Za-z]{3}-\d{4}": ["%d-%B-%Y"],
        r"\d\d?-[A-Za-z]{3}-\d\d": ["%d-%B-%y"],
        r"[A-Za-z]{3,9} \d\d?, \d{4}": ["%B %d, %Y"],
        rf"{_MONTH}-\d\d?": [MONTH_AND_YEAR],
        rf"{_MONTH}-\d{{4}}": ["%B-%Y"],
        rf"{_MONTH} \d{{4}}": ["%B %Y"],
    }
)
_SHAPE_OF = {day: shape for shape, formats in _FORMATS.items() for day in formats}
_TIME = r"(?:[T ]\d\d?:\d\d.*)?"
_TIMES = (
    *("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p"),
    *(" %H:%M:%S%.f%#z", " %H:%M%#z", " %H%M", " %H%M%S"),
)
_ANY_DATE = re.compile(f"(?:{'|'.join(f'({shape})' for shape in _FORMATS)}){_TIME}")
_DAYS = 31
_SAMPLED = 200  # texts from which the usual shape is judged


def looks_like_date(text: str) -> bool:
    return _ANY_DATE.fullmatch(text) is not None


def is_swappable(day: str) -> bool:
    """Whether texts in this format could also be read with day and month swapped."""
    return day in _SHAPE_OF and len(_FORMATS[_SHAPE_OF[day]]) > 1


def could_be_days(months: Moments) -> bool:
    """Whether the years of dates such as Mar-20 all lie from 1 to 31, and spread over most of a month."""
    years = (months.astype("datetime64[Y]").astype(np.int64) + 1970) % 100
    return bool(years.min() >= 1 and years.max() <= _DAYS and 2 * np.ptp(years) > _DAYS)


def likely_formats(texts: Sequence[str]) -> list[str]:
    """The formats of the commonest shape of date among the texts, if any is a date."""
    matches = map(_ANY_DATE.fullmatch, texts[:: 1 + len(texts) // _SAMPLED])
    shapes = Counter(match.lastindex or 1 for match in matches if match)
    return list(_FORMATS.values())[shapes.most_common(1)[0][0] - 1] if shapes else []


def find_format(texts: Sequence[str]) -> tuple[str, str | None] | None:
    """The format that reads most of the texts, and a doubt if another reads as many."""
    formats = likely_formats(texts)
    if formats == [MONTH_AND_YEAR]:
        return MONTH_AND_YEAR, "a date such as Mar-20 was read as a month and a year"
    if len(formats) < 2:
        return (formats[0], None) if formats else None
    readings = {day: parse_dates(texts, day) for day in formats}
    readings = {day: moments[~np.isnat(moments)] for day, moments in readings.items()}
    most = max(map(len, readings.values()))
    best = [day for day in formats if len(readings[day]) == most]
    if len(best) == 1 or not most:
        return best[0], None
    # Where no day is past the 12th, the dates lie closer together in the right reading.
    chosen = min(best, key=lambda day: np.ptp(readings[day]))
    return chosen, f"dates were read with the {'day' if chosen.startswith('%d') else 'month'} first"


def parse_dates(texts: Sequence[str], day: str | None, *, lenient: bool = False) -> Moments:
    """The moment of each text in the format `day`, or NaT. `lenient` adds the shapes that leave no doubt."""
    moments = np.full(len(texts), "NaT", "datetime64[us]")
    formats = [day] if day and day in _SHAPE_OF else []
    if lenient:
        order = day[:2] if day and is_swappable(day) else None  # 1/2/20 is in the order of 1/2/2020.
        formats += [each for each in _SHAPE_OF if not is_swappable(each) or each[:2] == order]
    for each in dict.fromkeys(formats):
        shape = re.compile(_SHAPE_OF[each] + _TIME)
        if chosen := [i for i in np.flatnonzero(np.isnat(moments)).tolist() if shape.fullmatch(texts[i])]:
            moments[chosen] = _in_format([texts[i] for i in chosen], each)
    return moments


def _in_format(texts: list[str], day: str) -> Moments:
    require_polars()
    cells = pl.Series(texts).str.replace(r"(\d)T(\d)", "$1 $2").str.replace("( UTC| GMT|Z)$", "")
    if "%d" not in day:
        cells, day = "1 " + cells, f"%d {day}"
    moments = pl.Series([None], dtype=pl.Datetime("us")).new_from_index(0, len(texts))
    for time in _TIMES:
        parsed = cells.str.to_datetime(day + time, time_unit="us", strict=False, cache=False)
        moments = moments.fill_null(parsed.dt.replace_time_zone(None))
        if not moments.has_nulls():
            break
    return moments.to_numpy()
