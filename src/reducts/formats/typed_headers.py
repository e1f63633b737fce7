"""The formats of Rseslib and Orange: delimited rows below a header that declares types and roles."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice

from reducts.formats.delimited import first_lines, read_body, single_spaced
from reducts.formats.layout import Layout
from reducts.schema.source import Labels, Source, distinct_names
from reducts.schema.spelling import Marks
from reducts.support.errors import InputError

RSESLIB_START = re.compile(rb"(?:\s|#[^\n]*+)*+\\beginheader")

_RSESLIB_WORDS = {"conditional", "decision", "text", "skip", "numeric", "nominal"}
_ORANGE_TYPES = {
    **dict.fromkeys(("d", "discrete", "categorical"), "nominal"),
    **dict.fromkeys(("c", "continuous", "numeric"), "numeric"),
    **dict.fromkeys(("s", "string", "text", "basket"), "meta"),
    **dict.fromkeys(("t", "time", ""), ""),
}
_ORANGE_FLAGS = re.compile(
    r"\s*+(?:(?:class|c|meta|m|ignore|i|weight|w|\S+=(?:\\ |\S)*+|-dc \S+)(?:\s++|$))*+"
)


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
    body = single_spaced(re.sub(rb"(?m)^#.*", b"", stream.read()).replace(b",", b" "))
    blocks = read_body(body, 0, " ", Layout(0, len(names), names), None if missing else marks, skipped=number)
    if missing and marks:
        blocks = [
            (positions, replace(cells, distinct=[None if c in missing else c for c in cells.distinct]))
            for positions, cells in blocks
            if isinstance(cells, Labels)
        ]
    return Source(distinct_names(names), blocks, declared, targets, decimal=".")


def read_orange(data: bytes, marks: Marks | None) -> Source | None:
    """The table, if names, types and flags head it."""
    stream = io.BytesIO(first_lines(data))
    lines = [line.decode().rstrip("\r\n") for line in islice(stream, 3)]
    separator = "\t" if lines and "\t" in lines[0] else ","
    try:
        names, types, flags = ([c.strip() for c in row] for row in csv.reader(lines, delimiter=separator))
    except (csv.Error, ValueError):
        return None
    typed = all(kind in _ORANGE_TYPES or " " in kind for kind in types) and len(types) == len(names)
    # Letters alone could be data: real flags leave some column bare, and a blank row needs real types.
    flagged = all(map(_ORANGE_FLAGS.fullmatch, flags)) and (len(flags) < len(names) or "" in flags)
    if not (
        typed and flagged and any(map(_ORANGE_TYPES.get, types)) and (separator == "\t" or "class" in flags)
    ):
        return None
    declared = {i: kind for i, word in enumerate(types) if (kind := _ORANGE_TYPES.get(word, "nominal"))}
    targets = []
    for i, words in enumerate(map(set, map(str.split, flags[: len(names)]))):
        if words & {"class", "c"}:
            targets.append(i)
        elif words & {"meta", "m", "ignore", "i", "weight", "w"}:
            declared[i] = "meta"
    blocks = read_body(data, stream.tell(), separator, Layout(0, len(names), names), marks)
    return Source(distinct_names(names), blocks, declared, targets)
