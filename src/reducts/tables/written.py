"""From a source to codes that are equal just where the cells are. No cell is read as a number or a mark."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.schema.source import Factorized, Source
from reducts.schema.spelling import as_text, tidied
from reducts.schema.table import locate
from reducts.support.arrays import Codes
from reducts.support.errors import InputError
from reducts.support.notes import Note, listed
from reducts.support.threads import in_threads


class Written(NamedTuple):
    names: tuple[str, ...]
    codes: Codes
    notes: tuple[str, ...]


def as_written(source: Source, ignore: Any, from_file: bool) -> Written:
    """All columns but the ignored ones, a saved index and others that the input marks as no data.

    A missing cell is one more value. Only a file of text loses what a reader cannot see, such as padding.
    """
    is_typed_in, source = from_file and source.frame is None, source.verbatim()
    ignored, numbered = set(locate(ignore, source.names)), dict[int, NDArray[np.integer]]()
    for positions, cells in source.blocks:
        places = {j: position for j, position in enumerate(positions) if position not in ignored}
        if isinstance(cells, Factorized):
            distinct = tidied(cells.distinct) if is_typed_in else map(_one_nan, cells.distinct)
            lookup = Factorized.of(distinct).ids[:, 0]
            found = [_dense(lookup[cells.ids[:, j]]) for j in places]
        else:
            found = in_threads(_inverse, [cells[:, j] for j in places])
        numbered |= zip(places.values(), found, strict=True)
    no_data = [position for position in sorted(numbered) if _is_no_data(source, position, numbered[position])]
    if not (kept := sorted(numbered.keys() - no_data)):
        raise InputError("the table has no column left")
    dtype = np.min_scalar_type(max(numbered[position].max(initial=0) for position in kept))
    codes = np.array([numbered[position] for position in kept], dtype).T
    left_out = listed(source.names[position] for position in no_data)
    notes = [Note("set_aside", f"Left out as a saved index, or as no data: {left_out}.")] if no_data else []
    return Written(tuple(source.names[position] for position in kept), codes, (*source.notes, *notes))


def _one_nan(cell: Any) -> Any:
    return cell if isinstance(cell, str) or as_text(cell) else None


def _inverse(cells: NDArray[Any]) -> NDArray[np.intp]:
    return np.unique(cells, return_inverse=True)[1]


def _dense(ids: NDArray[np.int32]) -> NDArray[np.integer]:
    """The same without gaps, since the columns of a block share one list of cells."""
    if ids.max(initial=0) > 4 * len(ids):
        return _inverse(ids)
    return (np.cumsum(np.bincount(ids) > 0, dtype=np.int32) - 1)[ids]


def _is_no_data(source: Source, position: int, codes: NDArray[np.integer]) -> bool:
    declared = source.declared.get(position)
    return declared == "meta" or (declared == "index" and codes.max(initial=0) + 1 == len(codes))
