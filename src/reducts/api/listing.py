"""Many answers at once: `all_reducts`, `count_reducts` and `tradeoff`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from reducts.analysis.curve import Tradeoff, trace
from reducts.analysis.notes import on_reading
from reducts.api.posing import posed_in_memory
from reducts.exact import enumeration
from reducts.exact.curve import Curve
from reducts.options.calls import ListCall, TradeoffCall
from reducts.options.goal import Goal
from reducts.problem.pricing import with_prices
from reducts.problem.question import Question
from reducts.problem.supported_options import LISTING, approximate
from reducts.support.budget import Meter
from reducts.support.display import Displayed
from reducts.support.errors import Interrupted
from reducts.support.options import part, takes


class ReductStream(Iterator[tuple[str, ...]]):
    """Reducts as tuples of names, found as they are asked for.

    `complete` turns true once the last has been given. `stop_reason` is None until the stream ends.
    `columns` names those to choose from, and `notes` says how the table was read.
    """

    def __init__(self, question: Question, listing: ListCall) -> None:
        self.stop_reason: str | None = None
        self.columns = question.table.names
        self.notes = *on_reading(question.binned), *question.notes
        self._question, self._listing, self._meter = question, listing, Meter(listing)
        self._named = chain.from_iterable(self._as_names(self._batches()))

    @property
    def complete(self) -> bool:
        return self.stop_reason == "finished"

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return self

    def __next__(self) -> tuple[str, ...]:
        return next(self._named)

    def _batches(self) -> Iterator[NDArray[np.bool_]]:
        question, listing = self._question, self._listing
        search = enumeration.shortest if listing.shortest_only else enumeration.reducts
        most = 2 * question.problem.rows.width if listing.max_size is None else listing.max_size
        batches = search(question.problem, self._meter, most)
        left = np.inf if listing.limit is None else listing.limit
        while True:
            try:
                batch = question.attributes(next(batches))
            except StopIteration as stop:
                self.stop_reason = stop.value
                return
            if len(batch) > left:  # Only one more than the limit shows that the listing is cut short.
                yield batch[: int(left)]
                self.stop_reason = "limit"
                return
            left -= len(batch)
            yield batch

    def _as_names(self, batches: Iterator[NDArray[np.bool_]]) -> Iterator[Iterable[tuple[str, ...]]]:
        """Reducts of one length at a time, so that `zip` can build their tuples."""
        names = np.array(list(self.columns), object)
        for batch in batches:
            lengths = _tally(batch, 1)
            for length in sorted(set(lengths.tolist())):
                members = batch[lengths == length].ravel().nonzero()[0] % batch.shape[1]
                yield zip(*names[members.reshape(-1, length).T].tolist(), strict=True) if length else [()]


@dataclass(frozen=True)
class ReductCount(Displayed):
    """How many reducts there are, or at least are if the count is not complete."""

    count: int
    complete: bool
    by_length: Mapping[int, int]
    shares: Mapping[str, float]  # of the counted reducts that hold each column
    stop_reason: str
    constrained: bool = False  # if so, the sets are minimal under `require` and `groups`
    notes: tuple[str, ...] = ()  # on how the table was read


@takes(ListCall)
def all_reducts(call: ListCall) -> ReductStream:
    """Every reduct, lazily. With `require` or `groups`, every set that is minimal under them.

    >>> list(all_reducts("flu"))
    [('Headache', 'Snivel')]
    """
    return ReductStream(posed_in_memory(call, LISTING), call)


@takes(ListCall)
def count_reducts(call: ListCall) -> ReductCount:
    """Count the reducts, and the share of them that holds each column.

    >>> count_reducts("tic-tac-toe").count
    9
    """
    question = posed_in_memory(call, LISTING)
    stream, width = ReductStream(question, call), question.rows.width
    holding, lengths = np.zeros(width, np.int64), np.zeros(width + 1, np.int64)
    try:
        for batch in stream._batches():
            counts = np.bincount(_tally(batch, 1), minlength=width + 1)
            # One statement, so that the two agree after Ctrl-C.
            holding, lengths = holding + _tally(batch, 0), lengths + counts
    except KeyboardInterrupt:
        stream.stop_reason = "interrupted"
    count = int(lengths.sum())
    result = ReductCount(
        count=count,
        complete=stream.complete,
        by_length={length: number for length, number in enumerate(lengths.tolist()) if number},
        shares=dict(zip(question.table.names, (holding / max(count, 1)).tolist(), strict=True)),
        stop_reason=str(stream.stop_reason),
        constrained=question.constrained,
        notes=stream.notes,
    )
    if stream.stop_reason == "interrupted":
        raise Interrupted(result)
    return result


@takes(TradeoffCall)
def tradeoff(call: TradeoffCall) -> Tradeoff:
    """The most that 1, 2, ... columns can keep of the dependency; with `costs`, the most at each cost.

    With `errors=True` it is the fewest errors of a majority vote. `max_errors` also ends that curve early.

    >>> [(point.size, point.dependency) for point in tradeoff("flu").points]
    [(1, 0.4), (2, 1.0)]
    """
    meter, call = Meter(call), with_prices(call)
    if call.errors and call.max_errors is None:
        call = replace(call, max_errors=0)
    question = posed_in_memory(call, approximate(part(Goal, call)))
    return trace(question, Curve(question.problem, meter), call.max_size)


def _tally(batch: NDArray[np.bool_], axis: int) -> NDArray[np.int32]:
    # Unlike sum, einsum is quick along a short axis.
    return np.einsum("ij->" + "ji"[axis], batch.view(np.uint8), dtype=np.int32)
