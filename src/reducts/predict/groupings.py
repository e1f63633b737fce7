"""How rows may be related: as neighbours in the file, by the value of a column, and as copies.

Each looks at a few thousand rows, in whole blocks, so a long table costs little more than a short one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.predict.dealing import SplitPlan
from reducts.predict.kinship import Points
from reducts.predict.outcome import Response
from reducts.predict.sample import MOST_ROWS, subsample
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Integers

_MOST = 0.5  # the kinship, or the correlation between neighbours, from which rows are related
_STRETCHES, _STRETCHES_OF_A_CLASS = 30, 10
_BREAK = 3  # A break is this many usual steps from row to row, and a third of the way to any other row.
_FEWEST_OF_A_CLASS = 3  # stretches
_IN_ORDER = 0.9  # the correlation of a date with the row number
_EPOCH = 9e8  # the seconds from 1970 to 1998
_REPEATING = 0.1  # the share of the rows that must repeat the value of a column
COPIED = 0.01  # the share of the rows from which copies matter
# These only bound the work.
_EXCERPT, _PAIRS, _COLUMNS, _FINALISTS, _WINDOW = 3000, 200, 200, 2, 50
_MOST_HASHED = 200_000


def runs(table: DecisionTable, outcome: Response) -> SplitPlan | None:
    """Stretches, if the order of the rows may matter. They are `ordered` if neighbours are surely alike."""
    blocks = _even_stretches(outcome)
    rows = excerpt(outcome, blocks)
    points = Points(table, outcome, rows)
    points.unsort()
    alike = points.wanders() > _MOST or points.kinship(blocks[rows]) > _MOST
    if not (alike or _in_time_order(table, rows)):
        return None
    if outcome.numeric and _drifts(outcome, blocks):
        return SplitPlan("forward", blocks, ordered=alike, reason="the outcome drifts along the rows")
    return SplitPlan(
        "stretches", stretches(table, outcome), ordered=alike, reason="neighbouring rows are alike"
    )


def stretches(table: DecisionTable, outcome: Response) -> Integers:
    """Runs of neighbouring rows. Each ends where the rows differ most, so as not to part a subject's."""
    blocks = _even_stretches(outcome)
    edges = _at_breaks(table, outcome, np.flatnonzero(np.diff(blocks)) + 1)
    reach = min(_WINDOW, np.diff(edges, prepend=0, append=len(blocks)).min() // 3)
    if reach and len(edges):
        windows = edges[:, None] + np.arange(-reach - 1, reach + 1).clip(-edges.min())
        places = np.arange(windows.size).reshape(windows.shape)
        jumps = Points(table, outcome, windows.ravel()).distances(places[:, :-1], places[:, 1:])
        moved = windows[np.arange(len(edges)), jumps.argmax(axis=1) + 1]
        edges = np.where(np.isin(edges, class_runs(outcome)), edges, moved)
    return np.searchsorted(edges, np.arange(len(blocks)), "right")


def _at_breaks(table: DecisionTable, outcome: Response, edges: Integers) -> Integers:
    """Each edge at the nearest break in the readings, so that a few long subjects are a stretch each.

    The edges stay if that would leave too few stretches, in all or for a class.
    """
    rows = np.arange(0, len(table.codes), 1 + len(table.codes) // _EXCERPT)
    places = np.arange(len(rows))
    points = Points(table, outcome, rows)
    jumps, apart = points.distances(places[:-1], places[1:]), points.distances(places, places[::-1]).mean()
    # A break lasts: one stray reading is none.
    lasting = np.minimum(
        jumps, points.distances((places[:-1] - 1).clip(0), (places[1:] + 1).clip(max=places[-1]))
    )
    breaks = rows[1:][lasting > max(_BREAK * np.median(jumps), apart / _BREAK)] if len(jumps) else rows[:0]
    if not len(breaks) or not len(edges):
        return edges
    moved = np.union1d(breaks[np.abs(breaks - edges[:, None]).argmin(axis=1)], class_runs(outcome)[1:])
    labels = 0 * rows if outcome.numeric else outcome.values[rows].astype(np.int64)

    def stretches_by_class(cuts: Integers) -> Integers:
        pairs = np.unique(labels * len(table.codes) + np.searchsorted(cuts, rows, "right"))
        return np.bincount(pairs // len(table.codes)).clip(max=_FEWEST_OF_A_CLASS)

    longest = np.diff(moved, prepend=0, append=len(table.codes)).max()
    enough = (
        4 * longest <= len(table.codes) and (stretches_by_class(moved) >= stretches_by_class(edges)).all()
    )
    return moved if enough else edges


def _even_stretches(outcome: Response) -> Integers:
    """Where the classes come one after another, each is cut by itself."""
    height, starts = len(outcome.values), class_runs(outcome)
    if len(starts) == 1:
        return np.arange(height) * _STRETCHES // height
    sizes = np.diff(starts, append=height)
    run = np.repeat(np.arange(len(starts)), sizes)
    return (
        run * _STRETCHES_OF_A_CLASS + (np.arange(height) - starts[run]) * _STRETCHES_OF_A_CLASS // sizes[run]
    )


def class_runs(outcome: Response) -> Integers:
    """Where each run of one class starts, if the classes come one after another; or else just 0."""
    starts = np.append(0, np.flatnonzero(outcome.values[1:] != outcome.values[:-1]) + 1)
    return starts if len(starts) < 2 * len(outcome.classes) else starts[:1]


def _in_time_order(table: DecisionTable, rows: Integers) -> bool:
    """Whether a column that could be a time only rises or only falls."""
    codes = table.codes[rows[:: 1 + len(rows) // _PAIRS]]
    rises, falls = (codes[1:] > codes[:-1]).any(axis=0), (codes[1:] < codes[:-1]).any(axis=0)
    return any(_is_time(table.columns[j], len(table.codes)) for j in np.flatnonzero(rises != falls).tolist())


def _is_time(column: Column, height: int) -> bool:
    """A date, seconds since 1970, or a number that ticks evenly from row to row, as no measurement does."""
    if not column.numeric or len(column.known) <= _STRETCHES:
        return False
    if column.kind == "date" or column.known[0] > _EPOCH:
        return True
    steps = np.diff(column.known.astype(np.float64))
    return 2 * len(steps) > height and bool(np.isclose(steps, np.median(steps), rtol=0.1).mean() > _IN_ORDER)


def _drifts(outcome: Response, blocks: Integers) -> bool:
    """Whether a stretch's mean is like that of the next, without the rows being sorted by the outcome."""
    steps, means = np.diff(outcome.values), np.bincount(blocks, outcome.values) / np.bincount(blocks)
    means -= means.mean()
    return bool(steps.min() < 0 < steps.max() and means[1:] @ means[:-1] > _MOST * (means @ means))


def in_date_order(table: DecisionTable) -> bool:
    """Then clocks must be tested on later rows, whether or not neighbours are alike."""
    codes = table.codes[:: 1 + len(table.codes) // _PAIRS].astype(np.float64)
    codes -= codes.mean(axis=0)
    places = np.linspace(-1, 1, len(codes))
    follows = np.abs(places @ codes) > _IN_ORDER * np.linalg.norm(places) * np.linalg.norm(codes, axis=0)
    return any(table.columns[j].kind == "date" for j in np.flatnonzero(follows).tolist())


def by_a_column(table: DecisionTable, outcome: Response) -> SplitPlan | None:
    """Blocks by the column whose equal values most surely mark related rows, if any does."""
    # Rows that do not meet in a sample of the size that a model learns from cannot flatter it.
    rows = subsample(outcome, MOST_ROWS, np.random.default_rng(0))[0]
    part, pairs = table.only_rows(rows) if len(rows) < len(table.codes) else table, {}
    lines = {name: codes for name, (codes, _) in part.aside_cells.items()}
    lines |= zip(table.names[:_COLUMNS], part.codes[:, :_COLUMNS].T.copy(), strict=False)
    for name, codes in lines.items():
        counts = np.bincount(codes)
        # A subject's name repeats, but there are more subjects than rows of each.
        if counts @ counts < len(codes) ** 1.5 and np.count_nonzero(counts) < (1 - _REPEATING) * len(codes):
            order = codes.argsort(kind="stable")
            equal = np.flatnonzero(np.diff(codes[order]) == 0)
            pairs[name] = order[equal[:: 1 + len(equal) // _PAIRS, None] + np.arange(2)]
    if not pairs:
        return None
    used, places = np.unique(np.concatenate(list(pairs.values())), return_inverse=True)
    distances = Points(table, outcome, rows[used]).distances(*places.T)
    means = map(np.mean, np.split(distances, np.cumsum([len(each) for each in pairs.values()])[:-1]))
    best, most = None, _MOST
    for _, _, name in sorted(zip(means, range(len(pairs)), pairs, strict=True))[:_FINALISTS]:
        codes, column = table.cells(name)
        blocks = blocks_of(codes, column.missing)
        some = rows[excerpt(outcome.rows(rows), blocks[rows])]
        if (kinship := Points(table, outcome, some).kinship(blocks[some], name)) > most:
            best, most = SplitPlan("by", blocks, name, reason=f"rows with the same {name} are alike"), kinship
    return best


def blocks_of(codes: NDArray[Any], missing: int | None) -> Integers:
    """Rows with equal codes are a block, and each row without a value is its own."""
    blocks = codes.astype(np.int64)
    if missing is not None:
        gaps = blocks == missing
        blocks[gaps] += np.arange(gaps.sum())
    return blocks


def copies(table: DecisionTable) -> tuple[float, float]:
    """The share of the rows that repeat another, and what it would be with each column shuffled by itself.

    The second is 0 if the first is too small to matter.
    """
    rng, height = np.random.default_rng(0), len(table.codes)
    some = table.codes[rng.random(height) < _MOST_HASHED / height] if height > _MOST_HASHED else table.codes

    def repeating(codes: NDArray[Any]) -> float:
        return float(np.count_nonzero(np.diff(np.sort(row_keys(codes))) == 0) / len(codes))

    found = repeating(some)
    return found, repeating(rng.permuted(some, axis=0)) if found >= COPIED else 0


def row_keys(codes: NDArray[Any]) -> NDArray[np.uint64]:
    """A hash of each row."""
    factors = np.random.default_rng(0).integers(1 << 63, size=codes.shape[1], dtype=np.uint64)
    return np.einsum("ij,j->i", codes, factors, dtype=np.uint64)


def excerpt(outcome: Response, blocks: Integers) -> Integers:
    """A few thousand rows that keep their company: random blocks, each whole or from its beginning."""
    rows = np.flatnonzero(outcome.weights)
    if len(rows) <= _EXCERPT:
        return rows
    sizes = np.bincount(blocks[rows])
    order = np.random.default_rng(0).permutation(len(sizes))
    taken = np.minimum(sizes, _EXCERPT // min(_STRETCHES, int(np.count_nonzero(sizes))))
    taken[order[taken[order].cumsum() > _EXCERPT]] = 0
    rows = rows[taken[blocks[rows]] > 0]
    rows = rows[blocks[rows].argsort(kind="stable")]
    own = blocks[rows]
    starts = (sizes * (taken > 0)).cumsum() - sizes
    return np.sort(rows[np.arange(len(rows)) - starts[own] < taken[own]])
