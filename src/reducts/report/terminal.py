"""Printing. Users' text stays text: no markup is read in it, and its control characters are shown."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from itertools import zip_longest
from math import isfinite, isnan
from typing import TextIO

lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.table import Column, Table
lazy from rich.text import Text

from reducts.support.budget import Progress

_VISIBLE = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}
_ON_ONE_LINE = str.maketrans("\n\t", "  ")
_MOST_WRAPPED = 1000  # rows; Rich takes seconds over more
abandoned: set[TextIO] = set()  # the streams whose reader has gone


def plain(value: object) -> str:
    return str(value).translate(_VISIBLE)


def say(text: str = "") -> None:
    """A line of the result, on stdout."""
    _write(sys.stdout, plain(text))


def note(text: str) -> None:
    """A line beside the result, on stderr."""
    _write(sys.stderr, plain(text))


def _write(stream: TextIO, line: str) -> None:
    """The command goes on after a pipe has closed, since it may have files to write."""
    try:
        print(line, file=stream, flush=True)
    except BrokenPipeError:
        abandon(stream)


def abandon(stream: TextIO) -> None:
    """Discard what is left for a stream that takes no more."""
    abandoned.add(stream)
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(result: object) -> None:
    _write(sys.stdout, json.dumps(_jsonable(result), allow_nan=False))


def _jsonable(value: object) -> object:
    """JSON has no infinity, and only text for keys."""
    if isinstance(value, float):
        return value if isfinite(value) else None if isnan(value) else str(value)
    if isinstance(value, str | int | None):
        return value
    if is_dataclass(value):
        return {item.name: _jsonable(getattr(value, item.name)) for item in fields(value)}
    if isinstance(value, Mapping):
        return {key if isinstance(key, int) else str(key): _jsonable(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _jsonable(value.tolist())
    return list(map(_jsonable, value)) if isinstance(value, Sequence) else str(value)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. In a terminal long cells wrap; in a pipe each row stays on one line."""
    cells = [list(map(plain, row)) for row in (headers, *rows)]
    lines = _wrapped(cells) if sys.stdout.isatty() and len(cells) <= _MOST_WRAPPED else _padded(cells)
    _write(sys.stdout, "\n".join(line.rstrip() for line in lines))


def _padded(cells: Sequence[Sequence[str]]) -> list[str]:
    columns = []
    for column in zip_longest(*cells, fillvalue=""):
        texts = [cell.translate(_ON_ONE_LINE) for cell in column]
        width = max(map(cell_len, texts))
        columns.append([text + " " * (width - cell_len(text)) for text in texts])
    return ["  ".join(row) for row in zip(*columns, strict=True)]


def _wrapped(cells: Sequence[Sequence[str]]) -> list[str]:
    table = Table(*(Column(name, overflow="fold") for name in cells[0]), box=None, pad_edge=False)
    for row in cells[1:]:
        table.add_row(*row)
    console = _console()
    with console.capture() as captured:
        console.print(table)
    return captured.get().splitlines()


def _console(stderr: bool = False) -> Console:
    return Console(markup=False, emoji=False, highlight=False, stderr=stderr)


@contextmanager
def status(text: str) -> Iterator[Callable[[str], None]]:
    """A live line on stderr, if that is a terminal. Yields the function that changes its text."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    with _console(stderr=True).status(Text(text)) as line:
        yield lambda changed: line.update(Text(changed))


@contextmanager
def search_progress() -> Iterator[Callable[[Progress], None]]:
    """A live line with the best answer and the bound. Yields the `progress` of a `Budget`."""
    with status("Searching") as show:

        def update(now: Progress) -> None:
            passes = f"Pass {now.passes} over the data. " if now.passes else ""
            best = f"Best so far {now.best:g}, lower bound {now.lower_bound:g} (Ctrl-C stops here)"
            show(passes + best * (now.best < float("inf")))

        yield update
