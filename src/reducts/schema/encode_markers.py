"""The markers of a file of genotypes to codes. They are too many to be typed one by one, and need not be."""

from functools import cache
from itertools import pairwise

import numpy as np

from reducts.schema.declarations import Declared
from reducts.schema.source import Factorized, Source
from reducts.schema.table import Column, Columns, Values
from reducts.support.arrays import Codes

_BAND = 1 << 21  # cells


def are_all_markers(source: Source, positions: list[int], declared: Declared) -> bool:
    """Whether these are just the markers, as their reader gave them, and none has options of its own."""
    is_whole = len(source.blocks) == 2 and len(positions) == len(source.markers) and positions[0] == 1
    return is_whole and not declared.spelling_matters


def encode_markers(source: Source, declared: Declared) -> tuple[Codes, Columns]:
    cells, given = source.blocks[1][1], declared[1]
    assert isinstance(cells, Factorized)
    known = np.array(sorted(set(cells.distinct) - {None, *(given.marks or ())}), object)
    places = {text: place for place, text in enumerate(known)}
    ranks, span = np.array([places.get(text, len(known)) for text in cells.distinct]), len(known) + 1
    (height, width), step = cells.ids.shape, 1 + _BAND // max(span, len(cells))
    codes: Codes = np.empty((height, width), np.uint8)
    held: list[bytes] = []  # for each marker, the ranks of its values
    for begin in range(0, width, step):
        # Each marker has a stretch of `span` slots, of which its values fill some.
        slots = ranks[cells.ids[:, begin : begin + step].T]
        slots += span * np.arange(len(slots))[:, None]
        is_filled = np.zeros(span * len(slots), np.bool_)
        is_filled[slots] = True
        filled = is_filled.nonzero()[0]
        starts = filled.searchsorted(span * np.arange(len(slots) + 1))
        codes = codes.astype(np.result_type(codes, np.min_scalar_type(np.diff(starts).max() - 1)), copy=False)
        lookup = np.empty(len(is_filled), codes.dtype)
        lookup[filled] = np.arange(len(filled)) - starts[filled // span]
        codes[:, begin : begin + step] = lookup[slots].T
        used, ends = (filled % span).astype(np.uint32).tobytes(), (4 * starts).tolist()
        held += [used[start:end] for start, end in pairwise(ends)]

    @cache
    def example(used: bytes) -> Column:
        """Markers with the same genotypes share their values."""
        own = np.frombuffer(used, np.uint32)
        values = Values(known[own[own < len(known)]], bool(own[-1] == len(known)))
        return Column("", 0, (), **vars(given)).holding(values)

    names = source.names[1:]
    return codes, Columns(names, range(width), lambda j: example(held[j]).but(name=names[j], position=j))
