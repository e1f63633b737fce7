"""A source's columns to integer codes, with every distinct value kept. `encode_arrays` does the arrays."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.declarations import Declared
from reducts.schema.encode_arrays import Encoded, Task, numeric_tasks
from reducts.schema.inference import Inferred, infer
from reducts.schema.source import Factorized, Source
from reducts.schema.spelling import Marks
from reducts.schema.table import Column, Columns, Values, listed, select
from reducts.support.arrays import Codes
from reducts.support.bands import as_slice, by_rows, take_columns, threads_for
from reducts.support.notes import Note
from reducts.support.threads import in_threads


def encode_columns(
    source: Source, wanted: Sequence[int], declared: Declared, *, keep_text: bool = False
) -> tuple[Codes, Columns, list[Note]]:
    """The codes and columns at some positions of a source, and notes on doubtful readings."""
    shape = source.height, len(wanted)
    tasks = _tasks(source, wanted, declared, keep_text)
    encoded = in_threads(lambda task: list(task()), tasks, threads_for(shape[0] * shape[1]))
    parts = [part for done in encoded for part in done]
    names = [source.names[position] for position in wanted]
    part_of, index_in, stepwise = np.zeros((3, len(wanted)), np.intp)
    remarks: dict[tuple[str, str], list[str]] = {}
    for number, part in enumerate(parts):
        part_of[part.places], index_in[part.places] = number, np.arange(len(part.places))
        stepwise[part.places] = part.stepwise
        for remark in part.meaning.remarks if part.meaning else ():
            remarks.setdefault(remark, []).append(names[part.places[0]])
    describers = [(part.describe, part.meaning and part.meaning.type) for part in parts]

    def make(i: int) -> Column:
        describe, inferred = describers[part_of[i]]
        values, kind = describe(index_in[i])
        fields = vars(inferred) if inferred else vars(declared[wanted[i]]) | {"kind": kind, "unit": ""}
        missing = len(values) - 1 if values.missing else None
        return Column(names[i], columns.positions[i], values, missing, **fields)

    columns = Columns(names, range(len(wanted)), make, stepwise.astype(bool))
    notes = [Note(kind, f"In {listed(where)}, {said}.") for (kind, said), where in remarks.items()]
    return _joined(parts, shape), columns, notes


def _tasks(source: Source, wanted: Sequence[int], declared: Declared, keep_text: bool) -> Iterator[Task]:
    place_of = np.full(len(source.names), -1)
    place_of[np.asarray(wanted, np.intp)] = np.arange(len(wanted))
    meanings: dict[Any, Inferred] = {}  # The columns of a wide table mostly share their values.

    def labelled(places: NDArray[np.intp], cells: Factorized, j: int, position: int) -> Iterator[Encoded]:
        used, ids = _used_labels(cells, j)
        key = id(cells.distinct), used.tobytes(), declared[position]
        if key not in meanings:
            distinct = select(cells.distinct, used.tolist())
            meanings[key] = infer(distinct, declared[position], keep_text=keep_text)
        meaning = meanings[key]
        described = Values(meaning.known, meaning.has_missing), meaning.type.kind
        lookup = meaning.lookup.astype(np.min_scalar_type(len(described[0]) - 1))
        yield Encoded(places, lookup.take(ids, mode="clip")[:, None], lambda _: described, meaning=meaning)

    for positions, cells in source.blocks:
        places = place_of[np.asarray(positions)]
        inside = np.flatnonzero(places >= 0)
        if isinstance(cells, Factorized):
            yield from (partial(labelled, places[j : j + 1], cells, j, positions[j]) for j in inside.tolist())
            continue
        for marks, chosen in declared.by_marks(np.asarray(positions)[inside]):
            yield from numeric_tasks(
                places[inside[chosen]], take_columns(cells, inside[chosen]), Marks(marks)
            )


def _used_labels(cells: Factorized, j: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Which of the distinct cells column `j` holds, and for each row the index among those."""
    ids = cells.ids[:, j]
    if len(cells.distinct) > 4 * len(ids):
        return np.unique(ids, return_inverse=True)
    ids = ids.astype(np.intp)
    seen = np.zeros(len(cells.distinct), bool)
    seen[ids] = True
    return np.flatnonzero(seen), ids if seen.all() else (np.cumsum(seen) - 1).take(ids, mode="clip")


def _joined(parts: list[Encoded], shape: tuple[int, int]) -> Codes:
    codes = np.empty(shape, np.result_type(np.uint8, *{part.codes.dtype for part in parts}))
    pieces = [(as_slice(part.places), part.codes) for part in parts]

    def fill(rows: slice) -> None:
        """Columns are written into a band that stays in the cache while it is turned into rows."""
        band = np.empty(codes[rows].shape, codes.dtype, order="F")
        for places, piece in pieces:
            band[:, places] = piece[rows]
        codes[rows] = band

    if shape[0] > 4 * len(parts):
        by_rows(fill, shape)
    else:
        fill(slice(None))
    return codes


def distinct_cells(source: Source, positions: Sequence[int]) -> Iterator[tuple[Any, Any]]:
    """For each position, a list of the distinct cells or an array of all, and each row's index there."""
    places = {position: (cells, j) for held, cells in source.blocks for j, position in enumerate(held)}
    for cells, j in map(places.__getitem__, positions):
        if isinstance(cells, Factorized):
            used, ids = _used_labels(cells, j)
            yield select(cells.distinct, used.tolist()), ids
        else:
            yield cells[:, j], np.arange(len(cells))
