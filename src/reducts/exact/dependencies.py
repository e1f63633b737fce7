"""All minimal keys and functional dependencies of some distinct rows.

The left sides that decide a column are its reducts among the other columns, so one listing serves for both.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from reducts.exact.enumeration import Listing
from reducts.relations.equality.rows import Rows
from reducts.support.budget import Meter

# Every column gets its sets of these sizes first, so a search that is stopped has the ones that people want.
_FIRST_SIZES = 1, 2, 3


@dataclass
class Found:
    """The minimal sets so far, by the column that they decide. The keys are under None."""

    sets: dict[int | None, list[tuple[int, ...]]] = field(default_factory=dict)
    complete_up_to: int | None = None  # No set of so many columns, or fewer, is absent.
    stop_reason: str = "finished"


def dependencies(rows: Rows, meter: Meter, max_size: int, limit: int) -> Found:
    """Search rows that each have a label of their own. Ctrl-C ends the search, and keeps what it has."""
    found = Found()
    try:
        found.stop_reason = _search(found, rows, meter, max_size, limit)
    except KeyboardInterrupt:
        found.stop_reason = "interrupted"
    return found


def _search(found: Found, rows: Rows, meter: Meter, max_size: int, limit: int) -> str:
    nothing, listings = np.zeros(rows.width, np.bool_), dict[int | None, Listing]()
    for size in (*(size for size in _FIRST_SIZES if size < max_size), max_size):
        shortest = 0 if found.complete_up_to is None else found.complete_up_to + 1
        for column in None, *range(rows.width):
            if reason := meter.stop_reason():
                return reason
            if column not in listings:
                listings[column] = Listing(
                    rows if column is None else rows.labelled_by(column), nothing, column
                )
            batches, sets = listings[column].reducts(meter, size), found.sets.setdefault(column, [])
            try:
                while True:
                    new = list(_as_tuples(next(batches), shortest))
                    sets += new[:limit]
                    if (limit := limit - len(new)) < 0:
                        return "limit"
            except StopIteration as stop:
                if stop.value != "finished":
                    return str(stop.value)
        found.complete_up_to = size
    return "finished"


def _as_tuples(batch: NDArray[np.bool_], shortest: int) -> Iterator[tuple[int, ...]]:
    lengths = batch.sum(axis=1)
    for length in set(lengths[lengths >= shortest].tolist()):
        members = batch[lengths == length].nonzero()[1]
        yield from map(tuple, members.reshape(-1, length).tolist()) if length else [()]
