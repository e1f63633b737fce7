"""Weka's ARFF, dense and sparse, and the KEEL format that derives from it.

SciPy's reader takes neither sparse rows nor strings, and liac-arff takes neither dates nor KEEL's ranges.
"""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from reducts.formats.delimited import read_body
from reducts.formats.layout import Layout
from reducts.schema.source import Block, Labels, Source, check_size, distinct_names
from reducts.schema.spelling import Marks
from reducts.schema.table import locate
from reducts.support.errors import InputError

ARFF_START = re.compile(rb"(?:\s|%[^\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,'\"%][^,%]*+|)\s*+(,|%.*|$)")
_SPARSE_CELL = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|[^,}}'\"]++)\s*+(,|\}}\s*(?:%.*)?$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": None, "date": None}


def read_arff(data: bytes, marks: Marks | None) -> Source:
    stream = io.BytesIO(data)
    lines = (
        (n, text) for n, line in enumerate(stream, 1) if (text := line.decode().strip()) and text[0] != "%"
    )
    names: list[str] = []
    defaults, declared, roles = [], {}, {}
    for number, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data":
            break
        if keyword in ("@inputs", "@input", "@outputs", "@output"):
            roles[keyword.rstrip("s")] = _cells(line[len(keyword) :], number)
        elif match := _ATTRIBUTE.match(line):
            kind, nominal = match[2].lower(), match[2].startswith("{")
            if not nominal and kind not in _TYPES:
                raise InputError(f"line {number}: attributes of the type {match[2]!r} cannot be read")
            if declaration := "nominal" if nominal else _TYPES[kind]:
                declared[len(names)] = declaration
            names.append(_unquoted(match[1]))
            defaults.append(_cells(match[2][1:-1], number)[0] if nominal else "0")
        elif keyword != "@relation":
            raise InputError(f"line {number}: expected @attribute NAME TYPE or @data, not {line[:40]!r}")
    else:
        raise InputError("the header has no @data line")
    if not names:
        raise InputError(f"line {number}: no @attribute comes before @data")
    check_size(0, len(names))
    names, start = distinct_names(names), stream.tell()
    targets = locate(roles.get("@output", []), names)
    if "@input" in roles:
        declared |= dict.fromkeys(
            set(range(len(names))) - {*locate(roles["@input"], names), *targets}, "meta"
        )
    if any(data.find(sign, start) >= 0 for sign in (b"'", b'"', b"%", b"{", b"<null>")):
        blocks = _read_rows(lines, defaults)
    else:
        blocks = read_body(data, start, ",", Layout(0, len(names), names), marks)
    return Source(names, blocks, declared, targets, decimal=".")


def _unquoted(cell: str) -> str:
    if cell.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return "?" if cell.strip() == "<null>" else cell.strip()


def _matches(pattern: re.Pattern[str], line: str, start: int, number: int) -> Iterator[re.Match[str]]:
    """One cell after another, up to the first that no comma follows."""
    while match := pattern.match(line, start):
        yield match
        if match.groups()[-1] != ",":
            return
        start = match.end()
    raise InputError(f"line {number}: cannot read the cell at {line[start : start + 30]!r}")


def _cells(line: str, number: int) -> list[str]:
    return [_unquoted(match[1]) for match in _matches(_CELL, line, 0, number)]


def _read_rows(lines: Iterator[tuple[int, str]], defaults: Sequence[str]) -> list[Block]:
    width, rows = len(defaults), list(lines)
    if not rows:
        raise InputError("the table has no rows")
    check_size(len(rows), width)
    places: list[int] = []
    cells: list[str] = []
    for row, (number, line) in enumerate(rows):
        if not line.startswith("{"):
            found = _cells(line, number)
            if len(found) != width:
                raise InputError(
                    f"line {number} has {len(found):,} cells, but the table has {width:,} columns"
                )
            places += range(row * width, (row + 1) * width)
            cells += found
        elif not re.match(r"\{\s*\}", line):
            for match in _matches(_SPARSE_CELL, line, 1, number):
                if int(match[1]) >= width:
                    raise InputError(f"line {number}: there is no attribute {match[1]}")
                places.append(row * width + int(match[1]))
                cells.append(_unquoted(match[2]))
    # A sparse row leaves out zeros, and the first value of a nominal attribute.
    labels = Labels.of(chain(defaults, cells))
    ids = np.tile(labels.ids[:width, 0].astype(np.min_scalar_type(len(labels.distinct))), (len(rows), 1))
    ids.ravel()[places] = labels.ids[width:, 0]
    return [(range(width), Labels(ids, labels.distinct))]
