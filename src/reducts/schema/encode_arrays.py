"""Arrays of numbers or dates to codes, by the cheapest way that each column allows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.identifiers import FAR_FROM_ZERO
from reducts.schema.inference import Inferred
from reducts.schema.numbers import LONGEST_EXACT, simplest
from reducts.schema.reading import are_marked
from reducts.schema.spelling import Marks
from reducts.schema.table import Column, Columns, Values
from reducts.support.arrays import Codes
from reducts.support.bands import PIECE, by_rows, column_extremes, take_columns

type Task = Callable[[], Iterable[Encoded]]

_SMALL = 255  # numbers closer together than this are coded by subtraction, leaving a code for missing
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_KINDS = frozendict(b="boolean", M="date")


@dataclass(frozen=True, eq=False)
class Encoded:
    """Some encoded columns."""

    places: NDArray[np.intp]  # among the wanted columns
    codes: Codes
    describe: Callable[[int], tuple[Values, str]]  # the values and the kind of each
    stepwise: Any = False  # for all or for each: whether the values are consecutive small integers
    meaning: Inferred | None = None  # of a column of text or of Python values


def highest_unsigned(integers: NDArray[Any]) -> int:
    """The greatest integer, where a negative one counts as greater than any other."""
    unsigned = integers.view(_UNSIGNED[integers.itemsize])
    # `argmax` starts a microsecond sooner, and `max` runs faster.
    return unsigned.item(unsigned.argmax()) if unsigned.size < 10_000 else int(unsigned.max())


def own_codes(array: NDArray[Any]) -> Codes | None:
    """Integers from 0 to 255 as their own codes, in one pass and without a copy where possible."""
    if array.dtype.kind not in "iu" or not array.dtype.isnative:
        return None
    if array.itemsize == 1:
        fits = array.dtype.kind == "u" or highest_unsigned(array) <= 127
        return np.ascontiguousarray(array.view(np.uint8)) if fits else None
    if array.size <= PIECE:
        return array.astype(np.uint8, order="C") if highest_unsigned(array) <= 255 else None
    if highest_unsigned(array[:64]) > 255:
        return None
    codes = np.empty(array.shape, np.uint8)

    def narrow(rows: slice) -> int:
        codes[rows] = array[rows]
        return highest_unsigned(array[rows])

    return codes if max(by_rows(narrow, (len(array), array.size // len(array)))) <= 255 else None


def own_wide_codes(array: NDArray[Any]) -> Codes | None:
    """Integers as their own two-byte codes, if they are below the number of rows, as dense codes are."""
    if array.dtype.kind not in "iu" or array.itemsize == 1 or not array.dtype.isnative:
        return None
    if highest_unsigned(array) >= min(len(array), 2**15):
        return None
    return np.ascontiguousarray(array.view(np.uint16) if array.itemsize == 2 else array, np.uint16)


def own_columns(codes: Codes, names: Sequence[str]) -> Columns:
    """The columns of integers that are their own codes."""
    highest: list[int] = []

    def make(i: int) -> Column:
        if not highest:
            highest[:] = column_extremes(codes, np.maximum).tolist()
        return Column(names[i], i, range(highest[i] + 1), kind="number", unit="")

    return Columns(names, range(codes.shape[1]), make, stepwise=True)


def numeric_tasks(places: NDArray[np.intp], block: NDArray[Any], marks: Marks) -> list[Task]:
    """Jobs for the thread pool that encode a block, each on few enough columns to stay in the cache."""
    step = 1 if len(block) > PIECE // 16 else PIECE // len(block)
    return [
        partial(_numeric, places[i : i + step], block[:, i : i + step], marks)
        for i in range(0, len(places), step)
    ]


def _numeric(places: NDArray[np.intp], block: NDArray[Any], marks: Marks) -> Iterator[Encoded]:
    """Encode close integers by subtraction, a tall column by counting, and the rest by sorting."""
    block = np.asfortranarray(block)
    if marks.numbers and block.dtype.kind in "iuf" and (marked := are_marked(block, marks)).any():
        if block.dtype.kind != "f" and (np.abs(block.astype(float)) >= LONGEST_EXACT).any():
            yield from map(_with_gaps, places, block.T, marked.T, strict=True)
            return
        block = np.where(marked, np.nan, block)
    small = np.zeros(len(places), bool)
    if block.dtype.kind in "iuf":
        low, high = np.fmin.reduce(block), np.fmax.reduce(block)
        with np.errstate(invalid="ignore", over="ignore"):
            span = high.astype(float) - low
        exact = np.abs(low.astype(float)) < 2**52
        small = (span < _SMALL) & exact
        if block.dtype.kind == "f":
            for cells in block[:32], block:
                if small.any():
                    small &= ~(np.floor(cells) < cells).any(axis=0)
        if small.any():
            chosen = np.flatnonzero(small)
            yield _by_subtraction(places[chosen], take_columns(block, chosen), low[chosen], span[chosen])
        elif len(places) == 1 and exact[0] and (part := _by_counting(places, block[:, 0], low[0], span[0])):
            yield part
            return
    if not small.all():
        chosen = np.flatnonzero(~small)
        yield _by_sorting(places[chosen], take_columns(block, chosen))


def _with_gaps(place: int, integers: NDArray[Any], gaps: NDArray[np.bool_]) -> Encoded:
    """Long integers with missing cells. To hold NaN they would have to be floats, and would merge."""
    values = Values(np.unique(integers[~gaps]), bool(gaps.any()))
    codes = np.where(gaps, len(values.known), values.known.searchsorted(integers))
    narrow = codes.astype(np.min_scalar_type(len(values)))
    return Encoded(np.array([place]), narrow[:, None], lambda _: (values, "number"))


def _by_subtraction(places: NDArray[np.intp], block: NDArray[Any], low: Any, span: Any) -> Encoded:
    steps, missing = block - low, np.zeros(len(places), bool)
    if block.dtype.kind == "f":
        missing = np.isnan(steps).any(axis=0)
        np.fmin(steps, span + 1, out=steps, casting="unsafe")

    def describe(j: int) -> tuple[Values, str]:
        return Values(np.arange(int(low[j]), int(low[j]) + int(span[j]) + 1), bool(missing[j])), "number"

    return Encoded(places, steps.astype(np.uint8), describe, stepwise=low < FAR_FROM_ZERO)


def _by_counting(places: NDArray[np.intp], cells: NDArray[Any], low: Any, span: float) -> Encoded | None:
    """Encode a tall column of integers, or of numbers with few decimals, without sorting it."""
    scale, missing = 1, False
    if cells.dtype.kind == "f":
        head = cells[:200][np.abs(cells[:200]) < 2**15].astype(np.float64)
        scale = next((s for s in (1, 10, 100, 1000, 10_000) if (np.rint(head * s) / s == head).all()), 0)
    if not scale or not span < 4 * len(cells) / scale or abs(float(low)) * scale > 2**52:
        return None
    first, count = round(float(low) * scale), round(span * scale) + 1
    steps, seen = [], np.zeros(count + 1, bool)
    for begin in range(0, len(cells), PIECE // 16):
        piece = units = cells[begin : begin + PIECE // 16]
        if cells.dtype.kind == "f":
            units = np.rint(piece * np.float64(scale))
            if (odd := units / scale != piece).any():
                if not np.isnan(piece[odd]).all():
                    return None
                units[odd], missing = first + count, True
        step = units.astype(np.intp) - first
        seen[step] = True
        steps.append(step.astype(np.min_scalar_type(count)))
    known = np.flatnonzero(seen[:-1]) + first
    values = Values(known if scale == 1 else known / scale, missing)
    lookup = (np.cumsum(seen) - 1).astype(np.min_scalar_type(len(values) - 1))
    codes = np.concatenate([lookup.take(step, mode="clip") for step in steps])
    return Encoded(places, codes[:, None], lambda _: (values, "number"))


def _by_sorting(places: NDArray[np.intp], block: NDArray[Any]) -> Encoded:
    cells, kind = block.T, _KINDS.get(block.dtype.kind, "number")
    missing = (cells != cells).any(axis=1).tolist()
    if len(cells) == 1 and cells.dtype == np.float64:
        order = _order_of_floats(cells[0])[None]
    else:
        # NumPy sorts several times faster where there is no NaN.
        without_nan = any(missing) and kind == "number" and not np.isinf(cells).any()
        order = (np.fmin(cells, np.inf) if without_nan else cells).argsort(axis=1)
        order[1:] += np.arange(len(block), cells.size, len(block))[:, None]
    ordered = cells.take(order, mode="clip")
    starts = np.ones(cells.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts[:, 1:])
    if any(missing):
        starts[:, 1:] &= ordered[:, :-1] == ordered[:, :-1]
    distinct, ranks = ordered[starts], np.cumsum(starts, axis=1, dtype=np.uint32) - 1
    codes = np.empty(cells.size, np.min_scalar_type(ranks[:, -1].max()))
    codes[order.ravel()] = ranks.ravel()
    ends = np.cumsum(ranks[:, -1] + 1).tolist()

    def describe(j: int) -> tuple[Values, str]:
        known = distinct[ends[j - 1] if j else 0 : ends[j] - missing[j]]
        if kind == "date":
            moments = known.astype("datetime64[us]")
            if (moments[1:] == moments[:-1]).any():  # Python's dates cannot tell nanoseconds apart.
                return Values(known.astype(np.int64), missing[j]), "number"
            known = moments
        return Values(simplest(known), missing[j]), kind

    return Encoded(places, codes.reshape(cells.shape).T, describe)


def _order_of_floats(cells: NDArray[np.float64]) -> NDArray[np.int64]:
    """`argsort` by a plain sort, which is four times as fast: each float carries its row in its last bits."""
    largest, row_bits = np.finfo(np.float64).max, (1 << len(cells).bit_length()) - 1
    packed = np.fmin(cells, largest).clip(min=-largest).view(np.int64)
    packed &= ~row_bits
    packed |= np.arange(len(cells))
    packed.view(np.float64).sort()
    order = packed & row_bits
    # Neighbours that differed only in those bits are put right by their true values.
    packed |= row_bits
    tied = np.zeros(len(cells) + 1, bool)
    np.equal(packed[1:], packed[:-1], out=tied[1:-1])
    unsure = np.flatnonzero(tied[1:] | tied[:-1])
    order[unsure] = order[unsure][cells[order[unsure]].argsort(kind="stable")]
    return order
