"""Where to cut continuous columns."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.intervals import cut_below, round_within
from reducts.discretize.options import Binning
from reducts.schema.table import Codes, Column
from reducts.support.bands import by_rows

USUAL_BINS = 3  # of equal frequency or width

_SAMPLE_CELLS = 2_000_000


def sample_rows(rows: int, width: int, cells: int = _SAMPLE_CELLS) -> NDArray[np.intp]:
    """All rows, or as many as a budget of cells allows. The seed is fixed: one table has one binning."""
    size = max(2000, cells // width)
    return (
        np.arange(rows)
        if rows <= size
        else np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    )


def choose_cuts(
    codes: Codes, decisions: NDArray[np.int32], continuous: Mapping[int, Column], options: Binning
) -> dict[int, list[Any]]:
    """The cuts of some columns of `codes`. The other columns are categories."""
    method = options.binning or ("frequency" if options.bins else "discernibility")
    known = {j: column.known for j, column in continuous.items()}
    if method == "width":
        return {j: _equal_width(values, options.bins or USUAL_BINS) for j, values in known.items()}
    sizes = {j: len(values) for j, values in known.items()}
    if method == "frequency":
        starts = equal_frequency(codes, sizes, options.bins or USUAL_BINS)
    elif method == "mdlp":
        rows = sample_rows(len(codes), max(len(known), int(decisions.max())))
        starts = {j: _mdlp(codes[rows, j], decisions[rows], sizes[j], options.bins or 250) for j in known}
    else:
        from reducts.discretize.discernibility import discerning_cuts

        starts = discerning_cuts(codes, decisions, sizes, options.bins)
        # An uncut column would be hidden from the proof and from the alternatives.
        starts |= equal_frequency(codes, {j: size for j, size in sizes.items() if not starts[j]}, 2)
    return {j: [cut_below(known[j], code) for code in sorted(set(starts[j]) - {sizes[j]})] for j in known}


def equal_frequency(codes: Codes, sizes: Mapping[int, int], bins: int) -> dict[int, list[int]]:
    """The first code of each bin but the first. `sizes` has each column's number of known values."""
    if not sizes:
        return {}
    rows = sample_rows(len(codes), len(sizes))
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


def _equal_width(known: NDArray[Any], bins: int) -> list[Any]:
    known = known[np.isfinite(known)]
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


def _information(counts: NDArray[Any]) -> NDArray[np.float64]:
    """Entropy in bits times the number of rows, for class counts along the last axis."""
    total = counts.sum(axis=-1)
    return total * np.log2(np.maximum(total, 1)) - (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1)


def _mdlp(codes: Codes, decisions: NDArray[np.int32], size: int, bins: int) -> list[int]:
    """Fayyad and Irani's rule: split by entropy while the split pays for its own description."""
    present = codes < size
    used, ranks = np.unique(codes[present], return_inverse=True)
    classes = int(decisions.max()) + 1
    counts = np.bincount((ranks + 1) * classes + decisions[present], minlength=(len(used) + 1) * classes)
    before = counts.reshape(-1, classes).cumsum(axis=0)
    starts: list[int] = []
    pending = deque([(0, len(used))])
    while pending and len(starts) < bins - 1:
        begin, end = pending.popleft()
        if end - begin < 2:
            continue
        left, right = before[begin + 1 : end] - before[begin], before[end] - before[begin + 1 : end]
        best = int((_information(left) + _information(right)).argmin())
        sides = np.array([left[best] + right[best], left[best], right[best]])
        bits, rows, kinds = _information(sides), sides.sum(axis=1), np.count_nonzero(sides, axis=1)
        signs = np.array([1, -1, -1])
        price = math.log2(int(rows[0] - 1) * (3 ** int(kinds[0]) - 2)) - signs @ (kinds * bits / rows)
        if signs @ bits > price:
            starts.append(int(used[begin + best + 1]))
            pending += [(begin, begin + best + 1), (begin + best + 1, end)]
    return starts


def apply_cuts(codes: Codes, starts: Mapping[int, list[int]]) -> Codes:
    """Replace each code of some columns by the number of that column's `starts` that it reaches."""
    bounds = np.zeros((max(map(len, starts.values())), codes.shape[1]), codes.dtype)
    counted = np.zeros(bounds.shape, bool)
    for j, firsts in starts.items():
        reachable = [first for first in firsts if first <= np.iinfo(codes.dtype).max]
        bounds[: len(reachable), j], counted[: len(reachable), j] = reachable, True
    kept = np.setdiff1d(np.arange(codes.shape[1]), list(starts))
    result = np.zeros(codes.shape, np.min_scalar_type(max(len(bounds), int(codes[:, kept].max(initial=0)))))

    def fill(rows: slice) -> None:
        for bound, counts in zip(bounds, counted, strict=True):
            result[rows] += (codes[rows] >= bound) & counts
        result[rows, kept] = codes[rows, kept]

    by_rows(fill, codes.shape)
    return result
