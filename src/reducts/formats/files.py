"""The one door: files, standard input, an embedded name or a container to a `Source`."""

import os
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from reducts.formats.binary.typed import read_arrow, read_parquet, read_statistical
from reducts.formats.binary.workbook import read_workbook
from reducts.formats.embedded import EMBEDDED
from reducts.formats.frames import from_memory
from reducts.formats.paths import as_utf8, contents, expand, passed_over, reading
from reducts.formats.readers import binary_format, text_format
from reducts.formats.text.declared import read_arff, read_orange, read_rseslib
from reducts.formats.text.delimited import read_delimited
from reducts.formats.text.dialect import with_line_feeds
from reducts.formats.text.records import read_fasta, read_json, read_svmlight
from reducts.options.reading import Reading
from reducts.schema.source import Cells, Labels, Source, check_size, distinct_names
from reducts.schema.spelling import Marks, as_text
from reducts.schema.table import DefaultNames
from reducts.support.errors import InputError
from reducts.support.notes import keyword
lazy from reducts.formats.parts import read_parts

_WITH_HEADERS = frozendict(ARFF=read_arff, Rseslib=read_rseslib, Orange=read_orange)
_OF_RECORDS = frozendict(JSON=read_json, FASTA=read_fasta, svmlight=read_svmlight)


def as_source(X: Any, options: Any) -> Source:
    """The cells of any input. `options` is a group with `missing_values`, and perhaps those for files."""
    if isinstance(X, Source):
        return X
    if not isinstance(options, Reading):
        options = Reading(missing_values=options.missing_values)
    if isinstance(X, str | os.PathLike):
        return read_source(X, options)
    return _finished(from_memory(X), options)


def read_source(path: Any, options: Reading) -> Source:
    """The cells of a file, a folder or a pattern."""
    name = os.fspath(path)
    file = Path(name).expanduser()
    marks = None if options.transpose else Marks(options.missing_values)
    if name == "-":
        with reading("standard input"):
            return _finished(_parse(contents(None), options, marks), options)
    if name in EMBEDDED and not file.is_file():
        names, rows = EMBEDDED[name]()
        return _finished(from_memory(dict(zip(names, zip(*rows, strict=True), strict=True))), options)
    if os.path.exists(file) and not file.is_dir():  # noqa: PTH110 - Path.exists raises for a name too long.
        with reading(name):
            return _finished(_parse(contents(file), options, marks), options, file.absolute())
    paths, root = expand(name)
    if not paths:
        hint = "" if file.suffix else f"; the embedded tables are {', '.join(EMBEDDED)}"
        raise InputError(f"there is no file {name!r}{hint}")
    source = read_parts(paths, root, options, marks)
    source.notes += passed_over(name, paths)
    return _finished(source, options, file.absolute())


def _finished(source: Source, options: Reading, path: Path | None = None) -> Source:
    decimal = options.decimal or source.decimal
    if options.transpose:
        source = replace(_transposed(source), notes=source.notes)
    source.decimal, source.path = decimal, path
    return source


def _parse(data: bytes, options: Reading, marks: Marks | None) -> Source:
    found = binary_format(data)
    if found == "a workbook":
        return read_workbook(data, options)
    if options.sheet is not None:
        raise InputError("only a workbook has sheets")
    if found is None:
        return _parse_text(data, options, marks)
    if options.header_row is not None:
        raise InputError(f"{keyword('header_row')} applies to text files and workbooks, not to {found}")
    if found in ("Parquet", "Arrow"):
        return read_parquet(data) if found == "Parquet" else read_arrow(data)
    return read_statistical(data, found, options.encoding)


def _parse_text(data: bytes, options: Reading, marks: Marks | None) -> Source:
    data, _, notes = as_utf8(data, options.encoding)
    data = with_line_feeds(data)
    found = text_format(data, options)
    if found in _WITH_HEADERS:
        source = _WITH_HEADERS[found](data, marks)
    elif found in _OF_RECORDS:
        source = _OF_RECORDS[found](data[:])
    else:
        source = read_delimited(data, options, marks)
    source.notes = (*notes, *source.notes)
    return source


def _transposed(source: Source) -> Source:
    """Rows for columns. The first column gives the names, and the names become the first column."""
    check_size(len(source.names), source.height + 1)
    if len(source.names) < 2:
        raise InputError("a table to be transposed needs a column of names and one of cells")
    names = list(source.names) if source.named else []
    blocks = [(positions, _as_labels(cells)) for positions, cells in source.blocks]
    shared = Labels.of(chain(names, *(cells.distinct for _, cells in blocks)))
    ids = np.empty((len(source.names), source.height), np.min_scalar_type(len(shared.distinct)))
    offset = len(names)
    for positions, cells in blocks:
        ids[np.asarray(positions)] = shared.ids[offset:, 0][cells.ids.T]
        offset += len(cells.distinct)
    if not source.named:
        cells = Labels(ids, shared.distinct)
        return Source(DefaultNames(source.height), [(range(source.height), cells)], named=False)
    is_blank = np.array([not as_text(cell).strip() for cell in shared.distinct])
    ids = ids[:, ~is_blank[ids].all(axis=0)]  # With neither a name nor cells, a row makes no column.
    header = [names[0] or "name", *(as_text(shared.distinct[i]) for i in ids[0])]
    cells = Labels(np.hstack([shared.ids[1 : len(names)].astype(ids.dtype), ids[1:]]), shared.distinct)
    return Source(distinct_names(header), [(range(len(header)), cells)])


def _as_labels(cells: Cells) -> Labels:
    if isinstance(cells, Labels):
        return cells
    distinct, ids = np.unique(cells, return_inverse=True)
    return Labels(ids.reshape(cells.shape), list(distinct) if cells.dtype.kind == "M" else distinct.tolist())
