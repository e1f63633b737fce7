"""Blocks of cells to integer codes, with every distinct value kept."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.schema.number_coding import Encoded, numeric_tasks
from reducts.schema.source import Labels, Source
from reducts.schema.spelling import Marks, Meaning, interpret
from reducts.schema.table import Codes, Column, Columns, Values, listed, select
from reducts.support.bands import as_slice, by_rows, take_columns, threads_for
from reducts.support.threads import in_threads


def encode_columns(
    source: Source, wanted: Sequence[int], marks: Marks, notations: Mapping[int, str | None] | None = None
) -> tuple[Codes, Columns, list[str]]:
    """The codes and columns at some positions of a source, and notes on doubtful readings."""
    place_of = np.full(len(source.names), -1)
    place_of[np.asarray(wanted, np.intp)] = np.arange(len(wanted))
    tasks: list[Callable[[], Iterable[Encoded]]] = []
    meanings: dict[Any, Meaning] = {}
    for positions, cells in source.blocks:
        places = place_of[np.asarray(positions)]
        inside = np.flatnonzero(places >= 0)
        if isinstance(cells, Labels):
            for j in inside.tolist():
                notation = (notations or {}).get(positions[j], source.decimal)
                tasks.append(partial(_labelled, places[j : j + 1], cells, j, marks, notation, meanings))
        elif len(inside):
            tasks += numeric_tasks(places[inside], take_columns(cells, inside), marks)
    shape = source.height, len(wanted)
    encoded = in_threads(lambda task: list(task()), tasks, threads_for(shape[0] * shape[1]))
    parts = [part for done in encoded for part in done]
    names = [source.names[position] for position in wanted]
    part_of, index_in, stepwise = np.zeros((3, len(wanted)), np.intp)
    doubts: dict[str, list[str]] = {}
    for number, part in enumerate(parts):
        part_of[part.places], index_in[part.places] = number, np.arange(len(part.places))
        stepwise[part.places] = part.stepwise
        if part.doubt:
            doubts.setdefault(part.doubt, []).append(names[part.places[0]])
    describers, declared = [part.describe for part in parts], source.declared

    def make(i: int) -> Column:
        values, kind, notation = describers[part_of[i]](index_in[i])
        missing = len(values) - 1 if values.missing else None
        return Column(
            names[i], columns.positions[i], values, missing, kind, declared.get(wanted[i]), notation
        )

    columns = Columns(names, range(len(wanted)), make, stepwise.astype(bool))
    return _joined(parts, shape), columns, [f"In {listed(in_)}, {doubt}." for doubt, in_ in doubts.items()]


def _joined(parts: list[Encoded], shape: tuple[int, int]) -> Codes:
    codes = np.empty(shape, np.result_type(np.uint8, *{part.codes.dtype for part in parts}))
    pieces = [(as_slice(part.places), part.codes) for part in parts]

    def fill(rows: slice) -> None:
        band = np.empty(codes[rows].shape, codes.dtype, order="F")
        for places, piece in pieces:
            band[:, places] = piece[rows]
        codes[rows] = band

    by_rows(fill, shape) if shape[0] > 4 * len(parts) else fill(slice(None))
    return codes


def _labelled(
    places: NDArray[np.intp],
    cells: Labels,
    j: int,
    marks: Marks,
    notation: str | None,
    memo: dict[Any, Meaning],
) -> Iterator[Encoded]:
    ids = cells.ids[:, j]
    if ids.itemsize == 1:
        packed = ids.tobytes()  # searching and translating bytes beats any indexing
        used = slots = np.array([i for i in range(min(256, len(cells.distinct))) if i in packed])
    elif len(cells.distinct) > 4 * len(ids):
        used, ids = np.unique(ids, return_inverse=True)
        slots = np.arange(len(used))
    else:
        ids, seen = ids.astype(np.intp), np.zeros(len(cells.distinct), bool)
        seen[ids] = True
        used = slots = np.flatnonzero(seen)
    # The columns of a wide table mostly share their values.
    key = id(cells.distinct), used.tobytes(), notation
    if key not in memo:
        memo[key] = interpret(select(cells.distinct, used.tolist()), marks, notation)
    meaning = memo[key]
    top = meaning.lookup.max()
    lookup = np.zeros(max(256, slots[-1] + 1), np.min_scalar_type(top))
    lookup[slots] = meaning.lookup
    described = Values(meaning.known, bool(top == len(meaning.known))), meaning.kind, meaning.notation
    codes = (
        np.frombuffer(packed.translate(lookup.tobytes()), np.uint8)
        if ids.itemsize == 1
        else lookup.take(ids, mode="clip")
    )
    yield Encoded(places, codes[:, None], lambda _: described, doubt=meaning.doubt)
