"""The lines that show the keys and dependencies of a table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from reducts.report.sentences import STOPS
from reducts.support.notes import counted, keyword
lazy from reducts.api.dependencies import Dependencies


def lines(result: Dependencies, most: int | None = None) -> Iterator[str]:
    """A summary, then the keys, then what decides each column. `most` caps the sets under one heading."""
    yield summary(result)
    if result.keys and result.distinct_rows > 1:
        yield from _group("Keys", result.keys, most)
    constant = [one.decides for one in result.dependencies if not one.attributes]
    if constant:
        yield from ("", f"Constant: {_joined(constant)}")
    for column, group in groupby(result.dependencies, attrgetter("decides")):
        if column not in constant:
            yield from _group(f"{_joined([column])} is decided by", [one.attributes for one in group], most)


def summary(result: Dependencies) -> str:
    if result.stop_reason == "unreadable":
        return "It could not be read."
    if not result.rows:
        return "It has no rows." if result.complete else f"Not searched. {STOPS[result.stop_reason]}"
    count = len(result.dependencies)
    found = (
        f"{count:,} {'dependency' if count == 1 else 'dependencies'} and {counted(len(result.keys), 'key')}"
    )
    found += f" in {counted(result.rows, 'row')}."
    if result.complete and result.complete_up_to == len(result.columns):
        return f"{found} The list is complete."
    size = result.complete_up_to
    extent = "" if size is None else f" up to {counted(size, 'column')}"
    if result.complete:
        return f"{found} The list is complete{extent}."
    why = (
        f"There are more; {keyword('limit')} sets how many."
        if result.stop_reason == "limit"
        else STOPS[result.stop_reason]
    )
    return f"{found} The list is {f'complete only{extent}' if extent else 'not complete'}. {why}"


def _group(heading: str, sets: Sequence[tuple[str, ...]], most: int | None) -> Iterator[str]:
    yield from ("", f"{heading}:")
    yield from (f"  {_joined(names)}" for names in sets[:most])
    if most is not None and len(sets) > most:
        yield f"  and {len(sets) - most:,} more; a pipe, a file or --json gets them all"


def _joined(names: Iterable[str]) -> str:
    return ", ".join([repr(name) if "," in name or "\n" in name else name for name in names])
