"""Weka's ARFF, dense and sparse, and the KEEL format that derives from it.

SciPy's reader takes neither sparse rows nor strings, and liac-arff takes neither dates nor KEEL's ranges.
"""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain

import numpy as np

from reducts.formats.typed_headers import read_declared
from reducts.schema.source import Block, Cells, Labels, Source, check_size, distinct_names, without
from reducts.schema.spelling import Marks
from reducts.schema.table import locate
from reducts.support.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,'\"%][^,%\t]*+|)(\s*+(?:,|%.*|$)| *\t)")
_SPARSE_CELL = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|[^,}}'\"]++)\s*+(,|\}}\s*(?:%.*)?$)")
_MISSING = {"?", "<null>"}
_ESCAPES = frozendict(n="\n", r="\r", t="\t")
_TYPES = frozendict(numeric="numeric", real="numeric", integer="numeric", string=None, date=None)
# From the letters of Java's SimpleDateFormat to those of strptime. Other runs go by their letter.
_DATE_FIELDS = frozendict(
    yy="%y", y="%Y", MMM="%b", MMMM="%B", M="%m", d="%d", D="%j", H="%H", h="%I",
    m="%M", s="%S", S="%f", a="%p", EEEE="%A", E="%a", Z="%z", X="%z", z="%Z",
)  # fmt: skip


def read_arff(data: bytes, marks: Marks | None) -> Source:
    stream = io.BytesIO(data)
    lines = (
        (n, text) for n, line in enumerate(stream, 1) if (text := line.decode().strip()) and text[0] != "%"
    )
    names: list[str] = []
    defaults, declared, roles, date_formats = [], {}, {}, {}
    for number, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data":
            break
        if keyword in ("@inputs", "@input", "@outputs", "@output"):
            roles[keyword.rstrip("s")] = list(filter(None, _cells(line[len(keyword) :], number)))
        elif match := _ATTRIBUTE.match(line):
            kind, nominal = match[2].lower(), match[2].startswith("{")
            if not nominal and kind not in _TYPES:
                raise InputError(f"line {number}: attributes of the type {match[2]!r} cannot be read")
            if declaration := "nominal" if nominal else _TYPES[kind]:
                declared[len(names)] = declaration
            if kind == "date" and (pattern := _cells(match[3], number)[0]):
                date_formats[len(names)] = pattern
            names.append(_unquoted(match[1]) or match[1])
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
    if any(data.find(sign, start) >= 0 for sign in (b"'", b'"', b"%", b"{", b"\t")):
        source = Source(names, _read_rows(lines, defaults), declared)
    else:
        source = read_declared(data, start, ",", names, declared, _MISSING, marks).as_written(date_formats)
    source.blocks = _with_dates(source.blocks, date_formats, names)
    if reread := source.reread:
        source.reread = lambda positions: _with_dates(reread(positions), date_formats, names)
    exact = frozenset(position for position in range(len(names)) if declared.get(position) != "numeric")
    return replace(source, targets=targets, decimal=".", exact=exact)


def _with_dates(blocks: list[Block], patterns: dict[int, str], names: Sequence[str]) -> list[Block]:
    """The blocks with moments in place of the texts of the columns that have a date pattern."""
    dates: list[Block] = [
        ([position], _moments(cells, j, patterns[position], names[position]))
        for positions, cells in blocks
        for j, position in enumerate(positions)
        if position in patterns
    ]
    return [*without(blocks, set(patterns)), *dates]


def _moments(cells: Cells, j: int, pattern: str, name: str) -> np.ndarray:
    assert isinstance(cells, Labels)
    used, ids = np.unique(cells.ids[:, j], return_inverse=True)
    form = re.sub(r"'([^']*)'|([A-Za-z])\2*", _date_field, pattern.replace("%", "%%"))
    moments = np.full(len(used), np.datetime64("NaT", "us"))
    for i, text in enumerate(cells.distinct[i] for i in used):
        try:
            if text:
                moment = datetime.strptime(text.strip(), form)
                moments[i] = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        except (ValueError, re.error) as error:
            raise InputError(f"{text!r} in {name!r} is not a date of the form {pattern!r}") from error
    return moments[ids][:, None]


def _date_field(match: re.Match[str]) -> str:
    if match[2] is None:
        return match[1] or "'"
    return _DATE_FIELDS.get(match[0]) or _DATE_FIELDS.get(match[2], match[0])


def _unquoted(cell: str) -> str | None:
    """A cell's text, or None for a missing one. In quotes, a question mark is a value."""
    if cell.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return None if cell.strip() in _MISSING else cell.strip()


def _matches(pattern: re.Pattern[str], line: str, start: int, number: int) -> Iterator[re.Match[str]]:
    """One cell after another, up to the first that no comma or tab follows."""
    while match := pattern.match(line, start):
        yield match
        if match.groups()[-1].strip() != "," and not match.groups()[-1].endswith("\t"):
            return
        start = match.end()
    raise InputError(f"line {number}: cannot read the cell at {line[start : start + 30]!r}")


def _cells(line: str, number: int) -> list[str | None]:
    return [_unquoted(match[1]) for match in _matches(_CELL, line, 0, number)]


def _read_rows(lines: Iterator[tuple[int, str]], defaults: Sequence[str | None]) -> list[Block]:
    width, rows = len(defaults), list(lines)
    if not rows:
        raise InputError("the table has no rows")
    check_size(len(rows), width)
    places: list[int] = []
    cells: list[str | None] = []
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
