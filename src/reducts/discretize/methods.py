"""The methods that cut one column at a time, and cuts applied to codes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import cut_below, round_within, sample_rows
from reducts.options.reading import MOST_BINS, USUAL_BINS, Reading
from reducts.schema.table import Column
from reducts.support.arrays import Codes
from reducts.support.bands import by_rows
lazy from reducts.discretize.discernibility import discerning_cuts
lazy from reducts.discretize.splitting import Groups, Measurement, places_of, ungrouped

_SAMPLE_ROWS = 50_000
_FEW_CUTS = 6  # Up to so many, comparing whole rows with each cut beats looking up a column's codes.


def method_of(options: Reading) -> str:
    return options.binning or ("frequency" if options.bins else "supported")


def choose_cuts(
    codes: Codes, decisions: NDArray[np.int32], continuous: Mapping[int, Column], options: Reading
) -> dict[int, list[Any]]:
    """The cuts of some columns of `codes`, by any method but the supported. The others are categories."""
    method = method_of(options)
    known = {j: column.known for j, column in continuous.items()}
    if method == "width":
        return {j: _equal_width(codes[:, j], known[j], options.bins or USUAL_BINS) for j in known}
    if method == "mdlp":
        return _mdlp(codes, decisions, known, options.bins or MOST_BINS)
    sizes = {j: len(values) for j, values in known.items()}
    if method == "frequency":
        starts = equal_frequency(codes, sizes, options.bins or USUAL_BINS)
    else:
        starts = discerning_cuts(codes, decisions, sizes, options.bins or MOST_BINS)
    return {j: [cut_below(known[j], code) for code in sorted(set(starts[j]) - {sizes[j]})] for j in known}


def equal_frequency(codes: Codes, sizes: Mapping[int, int], bins: int) -> dict[int, list[int]]:
    """The first code of each bin but the first. `sizes` has each column's number of known values."""
    if not sizes:
        return {}
    rows = sample_rows(len(codes), _SAMPLE_ROWS)
    ordered = np.sort(codes[rows].T[list(sizes)].astype(np.uint32), axis=1)
    size = np.array(list(sizes.values()))
    present = (ordered < size[:, None]).sum(axis=1)
    starts = []
    for share in np.arange(1, bins) / bins:
        wanted = present * share
        code = np.take_along_axis(ordered, wanted.astype(np.intp)[:, None], axis=1)
        below, through = (ordered < code).sum(axis=1), (ordered <= code).sum(axis=1)
        # Equal values stay together, on the side that comes nearer to the share.
        after = ((through - wanted < wanted - below) & (through < present)) | (below == 0)
        starts.append(code[:, 0] + after)
    return {
        j: [code for code in found if 0 < code < sizes[j]]
        for j, found in zip(sizes, np.transpose(starts).tolist(), strict=True)
    }


def _equal_width(codes: Codes, known: NDArray[Any], bins: int) -> list[Any]:
    occurs = np.bincount(codes, minlength=len(known))[: len(known)] > 0  # A fold lacks some values.
    known = known[occurs & np.isfinite(known)]
    if len(known) < 2:
        return []
    low, high = known[[0, -1]].astype(np.float64).tolist()
    step = high / bins - low / bins
    cuts = [
        round_within(low + (i - 0.002) * step, low + (i + 0.002) * step)
        for i in range(1, bins)
        if step > 1e-12 * abs(low)
    ]
    return (
        np.unique(np.array(cuts).astype(np.int64).astype(known.dtype)).tolist()
        if known.dtype.kind == "M"
        else cuts
    )


def _mdlp(
    codes: Codes, decisions: NDArray[np.int32], known: Mapping[int, NDArray[Any]], bins: int
) -> dict[int, list[Any]]:
    """Fayyad and Irani's rule: split by entropy while the split pays for its own description."""
    rows = sample_rows(len(codes), _SAMPLE_ROWS)
    classes, everyone = (
        Groups(decisions[rows].astype(np.intp), int(decisions.max()) + 1),
        ungrouped(len(rows)),
    )
    cuts = {}
    for j, values in known.items():
        column = Measurement.of(codes[rows, j], values, classes)
        first = column.best_split(everyone)
        splits = column.splits(first, everyone, column.pays, bins - 1) if column.pays(first) else []
        cuts[j] = [column.cut(place) for place in places_of(splits)]
    return cuts


def apply_cuts(codes: Codes, starts: Mapping[int, list[int]]) -> Codes:
    """Replace each code of some columns by the number of that column's `starts` that it reaches."""
    few = {j: firsts for j, firsts in starts.items() if len(firsts) <= _FEW_CUTS}
    bounds = np.zeros((max(map(len, few.values()), default=0), codes.shape[1]), codes.dtype)
    counted = np.zeros(bounds.shape, bool)
    for j, firsts in few.items():
        reachable = [first for first in firsts if first <= np.iinfo(codes.dtype).max]
        bounds[: len(reachable), j], counted[: len(reachable), j] = reachable, True
    kept = np.setdiff1d(np.arange(codes.shape[1]), list(starts))
    highest = max(*map(len, starts.values()), int(codes[:, kept].max(initial=0)))
    result = np.zeros(codes.shape, np.min_scalar_type(highest))
    # A lookup ends with its last start. Higher codes are clipped to that.
    lookups = {
        j: np.bincount(firsts).cumsum(dtype=result.dtype) for j, firsts in starts.items() if j not in few
    }

    def fill(rows: slice) -> None:
        for bound, counts in zip(bounds, counted, strict=True):
            result[rows] += (codes[rows] >= bound) & counts
        for j, lookup in lookups.items():
            result[rows, j] = lookup.take(codes[rows, j], mode="clip")
        result[rows, kept] = codes[rows, kept]

    by_rows(fill, codes.shape)
    return result
