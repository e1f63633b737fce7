"""Dates written as text."""

import re
from typing import Any

from numpy.typing import NDArray

_SHAPES = {
    r"\d{4}-\d\d?-\d\d?": ["%Y-%m-%d"],
    r"\d{4}/\d\d?/\d\d?": ["%Y/%m/%d"],
    r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y"],
    r"\d\d?/\d\d?/\d{4}": ["%m/%d/%Y", "%d/%m/%Y"],
    r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d?/\d\d?/\d\d": ["%m/%d/%y", "%d/%m/%y"],
    r"\d\d? [A-Za-z]{3,9} \d{4}": ["%d %B %Y"],
    r"\d\d?-[A-Za-z]{3}-\d{4}": ["%d-%B-%Y"],
    r"\d\d?-[A-Za-z]{3}-\d\d": ["%d-%B-%y"],
    r"[A-Za-z]{3,9} \d\d?, \d{4}": ["%B %d, %Y"],
}
_TIME = r"(?:[T ]\d\d?:\d\d.*)?"
_TIMES = ("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S%.f%#z", " %H:%M%#z")
_ANY_DATE = re.compile(f"(?:{'|'.join(f'({shape})' for shape in _SHAPES)}){_TIME}")


def parse_dates(texts: list[str], known_format: str | None) -> tuple[NDArray[Any], str, str | None] | None:
    """The moments, their format and any doubt about it; None unless all the texts are dates."""
    if not (match := _ANY_DATE.fullmatch(texts[0])):
        return None
    import polars as pl

    formats = list(_SHAPES.values())[(match.lastindex or 1) - 1]
    cells = pl.Series(texts).str.replace(r"(\d)T(\d)", "$1 $2").str.replace(" (UTC|GMT)$", "")
    readings = {}
    for day in [known_format] if known_format in formats else formats:
        moments = pl.Series([None], dtype=pl.Datetime("us")).new_from_index(0, len(texts))
        for time in _TIMES:
            parsed = cells.str.to_datetime(f"{day}{time}", time_unit="us", strict=False, cache=False)
            moments = moments.fill_null(parsed.dt.replace_time_zone(None))
            if not moments.has_nulls():
                readings[str(day)] = moments.to_numpy()
                break
    if not readings:
        return None
    # Where no day is past the 12th, the dates lie closer together in the right reading.
    chosen = min(readings, key=lambda day: readings[day].max() - readings[day].min())
    doubt = f"dates were read with the {'day' if chosen.startswith('%d') else 'month'} first"
    return readings[chosen], chosen, doubt if len(readings) > 1 else None
