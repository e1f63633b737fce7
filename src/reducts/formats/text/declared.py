"""Text whose header declares the columns' types and roles: ARFF (dense, sparse and KEEL's), Rseslib, Orange.

SciPy's ARFF reader takes neither sparse rows nor strings, and liac-arff neither dates nor KEEL's ranges.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain, islice

import numpy as np

from reducts.formats.layout import Layout
from reducts.formats.likeness import is_number
from reducts.formats.text.delimited import marks_among_numbers, read_body
from reducts.formats.text.dialect import dialect_at, first_lines, outside_quotes, tidied
from reducts.options.reading import Reading
from reducts.schema.source import Block, Cells, Factorized, Source, check_size, distinct_names, without
from reducts.schema.table import locate
from reducts.support.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,'\"%][^,%\t]*+|)(\s*+(?:,|%.*|$)| *\t)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,'\"%]++")
_SPACED = re.compile(rf"(?:(?:{_WORD.pattern}) *+)++")  # a row with spaces in place of commas
_SPARSE_CELL = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|[^,}}'\"]++)\s*+(,|\}}\s*(?:%.*)?$)")
_ARFF_MISSING = {"?", "<null>"}
_ESCAPES = frozendict(n="\n", r="\r", t="\t")
_ARFF_TYPES = frozendict(numeric="numeric", real="numeric", integer="numeric", string=None, date=None)
# From the letters of Java's SimpleDateFormat to those of strptime. Other runs go by their letter.
_DATE_FIELDS = frozendict(
    yy="%y", y="%Y", MMM="%b", MMMM="%B", M="%m", d="%d", D="%j", H="%H", h="%I",
    m="%M", s="%S", S="%f", a="%p", EEEE="%A", E="%a", Z="%z", X="%z", z="%Z",
)  # fmt: skip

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


def read_arff(data: bytes, options: Reading) -> Source:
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
            if not nominal and kind not in _ARFF_TYPES:
                raise InputError(f"line {number}: attributes of the type {match[2]!r} cannot be read")
            if declaration := "nominal" if nominal else _ARFF_TYPES[kind]:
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
    is_spaced = len(names) > 1 and data.find(b",", start) < 0
    if is_spaced or any(data.find(sign, start) >= 0 for sign in (b"'", b'"', b"%", b"{", b"\t")):
        source = Source(names, _read_quoted_or_sparse(lines, defaults), declared)
    else:
        source = _read_body(data, start, ",", names, declared, _ARFF_MISSING, options).as_written(
            date_formats
        )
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
    assert isinstance(cells, Factorized)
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
    return None if cell.strip() in _ARFF_MISSING else cell.strip()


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


def _read_quoted_or_sparse(lines: Iterator[tuple[int, str]], defaults: Sequence[str | None]) -> list[Block]:
    width, rows = len(defaults), list(lines)
    if not rows:
        raise InputError("the table has no rows")
    check_size(len(rows), width)
    places: list[int] = []
    cells: list[str | None] = []
    for row, (number, line) in enumerate(rows):
        if not line.startswith("{"):
            is_spaced = width > 1 and _SPACED.fullmatch(line)
            found = list(map(_unquoted, _WORD.findall(line))) if is_spaced else _cells(line, number)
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
    labels = Factorized.of(chain(defaults, cells))
    ids = np.tile(labels.ids[:width, 0].astype(np.min_scalar_type(len(labels.distinct))), (len(rows), 1))
    ids.ravel()[places] = labels.ids[width:, 0]
    return [(range(width), Factorized(ids, labels.distinct))]


def read_rseslib(data: bytes, options: Reading) -> Source:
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
    source = _read_body(tidied(body, " "), number, " ", names, declared, missing, options)
    return replace(source, targets=targets, decimal=".")


def _read_body(
    data: bytes,
    start: int,
    separator: str,
    names: list[str],
    declared: dict[int, str],
    missing: set[str],
    options: Reading,
) -> Source:
    """The rows from an offset on, with nominal values as written and None for `missing` cells."""
    dialect = dialect_at(data, start, separator, Layout(0, len(names), names))
    # A mark such as -1 would be lost among parsed numbers.
    source = read_body(data, dialect, None if any(map(is_number, missing)) else marks_among_numbers(options))
    source.blocks = _without_marks(source.blocks, missing)
    if reread := source.reread:
        source.reread = lambda positions: _without_marks(reread(positions), missing)
    source = source.as_written(position for position, kind in declared.items() if kind == "nominal")
    return replace(source, names=distinct_names(names), declared=declared)


def _without_marks(blocks: list[Block], missing: set[str]) -> list[Block]:
    def unmarked(cells: Factorized) -> Factorized:
        return Factorized(
            cells.ids, [None if text and text.strip() in missing else text for text in cells.distinct]
        )

    return [(held, unmarked(cells) if isinstance(cells, Factorized) else cells) for held, cells in blocks]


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
    # Letters alone could be data: real flags leave a column bare or say class, and blank ones need types.
    is_plain = len(flags) < len(names) or "" in flags or (separator == "\t" and flags.count("class") == 1)
    is_marked = "class" in flags or (separator == "\t" and any(map(_ORANGE_TYPES.get, types)))
    return typed and all(map(_ORANGE_FLAGS.fullmatch, flags)) and is_plain and is_marked


def read_orange(data: bytes, options: Reading) -> Source:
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
    source = _read_body(data, header.end, header.separator, header.names, declared, {"~"}, options)
    return replace(source, targets=targets)
