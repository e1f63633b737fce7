"""The formats of Rseslib and Orange: delimited rows below a header that declares types and roles."""

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import islice

from reducts.formats.delimited import read_body
from reducts.formats.dialect import dialect_at, first_lines, outside_quotes, tidied
from reducts.formats.layout import Layout, is_number
from reducts.schema.source import Block, Labels, Source, distinct_names
from reducts.schema.spelling import Marks
from reducts.support.errors import InputError

_RSESLIB_WORDS = {"conditional", "decision", "text", "skip", "numeric", "nominal"}
_ORANGE_TYPES = frozendict(
    {
        **dict.fromkeys(("d", "discrete", "categorical"), "nominal"),
        **dict.fromkeys(("c", "continuous", "numeric"), "numeric"),
        **dict.fromkeys(("s", "string", "text", "basket"), "meta"),
        **dict.fromkeys(("t", "time", ""), ""),
    }
)
_ORANGE_FLAGS = re.compile(
    r"\s*+(?:(?:class|c|meta|m|ignore|i|weight|w|\S+=(?:\\ |\S)*+|-dc \S+)(?:\s++|$))*+"
)
_ORANGE_PREFIX = re.compile(r"(?:([cmiw][CDST]?|[CDST][cmiw]?)#(?=\S))?(.*)", re.DOTALL)  # as in cD#name


def read_rseslib(data: bytes, marks: Marks | None) -> Source:
    stream = io.BytesIO(data)
    names: list[str] = []
    declared, targets, missing = {}, [], set()
    for number, line in enumerate(stream, 1):
        name, *words = line.decode().replace(",", " ").split() or ["#"]
        if name == "\\endheader":
            break
        if name == "missing_value":
            missing.update(words)
        elif not name.startswith(("#", "\\beginheader")):
            if not _RSESLIB_WORDS.intersection(words):
                raise InputError(f"line {number}: expected a name and its type, or \\endheader")
            unused = "text" in words or "skip" in words
            declared[len(names)] = "meta" if unused else "numeric" if "numeric" in words else "nominal"
            targets += [len(names)] * ("decision" in words)
            names.append(name)
    else:
        raise InputError("the header has no \\endheader line")
    if not names:
        raise InputError(f"line {number}: the header names no attribute")
    lines = [b"\n" if line.startswith(b"#") else line for line in stream]
    body = outside_quotes(b"\n" * number + b"".join(lines), ", ", lambda text: text.replace(b",", b" "))
    source = read_declared(tidied(body, " "), number, " ", names, declared, missing, marks)
    return replace(source, targets=targets, decimal=".")


def read_declared(
    data: bytes,
    start: int,
    separator: str,
    names: list[str],
    declared: dict[int, str],
    missing: set[str],
    marks: Marks | None,
) -> Source:
    """The rows from an offset on, with nominal values as written and None for `missing` cells."""
    dialect = dialect_at(data, start, separator, Layout(0, len(names), names))
    parses = marks and not any(is_number(mark) for mark in missing)
    source = read_body(data, dialect, marks if parses else None)
    source.blocks = _without_marks(source.blocks, missing)
    if reread := source.reread:
        source.reread = lambda positions: _without_marks(reread(positions), missing)
    source = source.as_written(position for position, kind in declared.items() if kind == "nominal")
    return replace(source, names=distinct_names(names), declared=declared)


def _without_marks(blocks: list[Block], missing: set[str]) -> list[Block]:
    def unmarked(cells: Labels) -> Labels:
        return Labels(
            cells.ids, [None if text and text.strip() in missing else text for text in cells.distinct]
        )

    return [(held, unmarked(cells) if isinstance(cells, Labels) else cells) for held, cells in blocks]


@dataclass(frozen=True)
class OrangeHeader:
    names: list[str]
    types: list[str]
    flags: list[str]
    separator: str
    end: int  # the offset of the rows


def orange_header(data: bytes) -> OrangeHeader | None:
    """The header, if names, types and flags head the table: in three rows, or as prefixes in one."""
    lines = list(islice(io.BytesIO(first_lines(data)), 3))
    separator = "\t" if lines and b"\t" in lines[0] else ","
    try:
        rows = [
            [cell.strip() for cell in row]
            for row in csv.reader(map(bytes.decode, lines), delimiter=separator)
        ]
    except csv.Error:
        return None
    if len(rows) == 3 and _are_types_and_flags(rows, separator):
        return OrangeHeader(rows[0], rows[1], rows[2], separator, sum(map(len, lines)))
    if not lines or b"#" not in lines[0]:
        return None
    split = [match.groups("") for match in map(_ORANGE_PREFIX.match, rows[0]) if match]
    letters = "".join(prefix for prefix, _ in split)
    if len(letters) < 2 and letters not in ("c", "m"):  # One name such as C#skills is no header of Orange's.
        return None
    types = [prefix.strip("cmiw").lower() for prefix, _ in split]
    flags = [prefix.strip("CDST") for prefix, _ in split]
    return OrangeHeader([name for _, name in split], types, flags, separator, len(lines[0]))


def _are_types_and_flags(rows: list[list[str]], separator: str) -> bool:
    names, types, flags = rows
    typed = all(kind in _ORANGE_TYPES or " " in kind for kind in types) and len(types) == len(names)
    # Letters alone could be data: real flags leave some column bare, and a blank row needs real types.
    flagged = all(map(_ORANGE_FLAGS.fullmatch, flags)) and (len(flags) < len(names) or "" in flags)
    is_marked = "class" in flags or (separator == "\t" and any(map(_ORANGE_TYPES.get, types)))
    return typed and flagged and is_marked


def read_orange(data: bytes, marks: Marks | None) -> Source:
    header = orange_header(data)
    assert header is not None
    # A list of values in place of a type makes a column nominal.
    declared = {
        i: kind for i, word in enumerate(header.types) if (kind := _ORANGE_TYPES.get(word, "nominal"))
    }
    targets = []
    for i, words in enumerate(map(set, map(str.split, header.flags[: len(header.names)]))):
        if words & {"class", "c"}:
            targets.append(i)
        elif words & {"meta", "m", "ignore", "i", "weight", "w"}:
            declared[i] = "meta"
    source = read_declared(data, header.end, header.separator, header.names, declared, {"~"}, marks)
    return replace(source, targets=targets)
