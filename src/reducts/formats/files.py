"""From any input to a `Source`: files, standard input, the name of an embedded table, or a container."""

import os
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from reducts.formats.databases.reading import file_of, needs_connection, opener_for, read_database
from reducts.formats.embedded import EMBEDDED
from reducts.formats.frames import from_memory
from reducts.formats.genotypes.files import is_genotype_file, read_genotype_file
from reducts.formats.paths import contents, expand, passed_over, reading
from reducts.formats.readers import parse
from reducts.options.reading import Reading
from reducts.schema.source import Cells, Factorized, Source, check_size, distinct_names
from reducts.schema.spelling import as_text
from reducts.schema.table import DefaultNames, one_or_several
from reducts.support.errors import InputError
lazy from reducts.formats.parts import read_parts


def as_source(X: Any, options: Reading) -> Source:
    """The cells of any input."""
    if isinstance(X, Source):
        return X
    if isinstance(X, str | os.PathLike):
        return read_source(X, options)
    if options.table is not None or options.query is not None:
        raise InputError("table and query are for databases, not for a table in memory")
    return _finished(from_memory(X), options)


def read_source(path: str | os.PathLike[str], options: Reading) -> Source:
    """The cells of a file, a folder or a pattern."""
    name = os.fspath(path)
    file = Path(name).expanduser()
    if needs_connection(name, options):
        return _finished(read_database(name, options), options, file_of(name))
    if name == "-":
        with reading("standard input"):
            return _finished(parse(contents(None), options), options)
    if name in EMBEDDED and not file.is_file():
        names, rows = EMBEDDED[name]()
        return _finished(from_memory(dict(zip(names, zip(*rows, strict=True), strict=True))), options)
    if os.path.exists(file) and not file.is_dir():  # noqa: PTH110 - Path.exists raises for a name too long.
        with reading(name):
            if is_genotype_file(file, options):
                return _finished(read_genotype_file(file, options), options, file.absolute())
            if not opener_for(data := contents(file)):
                return _finished(parse(data, options), options, file.absolute())
        return _finished(read_database(name, options), options, file.absolute())
    paths, root = expand(name)
    if not paths:
        hint = "" if file.suffix else f"; the embedded tables are {', '.join(EMBEDDED)}"
        raise InputError(f"there is no file {name!r}{hint}")
    source = read_parts(paths, root, options)
    source.notes += passed_over(name, paths)
    return _finished(source, options, file.absolute())


def _finished(source: Source, options: Reading, path: Path | None = None) -> Source:
    decimal = options.decimal or source.decimal
    if options.transpose and not source.markers:  # The reader of genotypes has turned its file.
        source = replace(_turned(source, one_or_several(options.ignore)), notes=source.notes)
    source.decimal, source.path = decimal, path
    return source


def _turned(source: Source, ignore: list[Any]) -> Source:
    """The source transposed. The file's own columns among `ignore` make no rows, and are set aside."""
    wanted = {str(name).strip().casefold() for name in ignore if source.named}
    gone = [
        j for j, name in enumerate(source.names) if j and name.casefold() in wanted and not name.isdecimal()
    ]
    turned = _transposed(source)
    taken = set(turned.names) if gone else ()
    if not (gone := [j for j in gone if source.names[j] not in taken]):
        return turned
    turned, width = turned.only(np.delete(np.arange(turned.height), np.array(gone) - 1)), len(turned.names)
    added = range(width, width + len(gone))
    return Source(
        [*turned.names, *(source.names[j] for j in gone)],
        [*turned.blocks, (added, Factorized(np.zeros((turned.height, len(gone)), np.uint8), [None]))],
        declared=dict.fromkeys(added, "meta"),
    )


def _transposed(source: Source) -> Source:
    """Rows for columns. The first column gives the names, and the names become the first column."""
    check_size(len(source.names), source.height + 1)
    if len(source.names) < 2:
        raise InputError("a table to be transposed needs a column of names and one of cells")
    names = list(source.names) if source.named else []
    blocks = [(positions, _as_labels(cells)) for positions, cells in source.blocks]
    shared = Factorized.of(chain(names, *(cells.distinct for _, cells in blocks)))
    ids = np.empty((len(source.names), source.height), np.min_scalar_type(len(shared.distinct)))
    offset = len(names)
    for positions, cells in blocks:
        ids[np.asarray(positions)] = shared.ids[offset:, 0][cells.ids.T]
        offset += len(cells.distinct)
    if not source.named:
        cells = Factorized(ids, shared.distinct)
        return Source(DefaultNames(source.height), [(range(source.height), cells)], named=False)
    is_blank = np.array([not as_text(cell).strip() for cell in shared.distinct])
    ids = ids[:, ~is_blank[ids].all(axis=0)]  # With neither a name nor cells, a row makes no column.
    header = [names[0] or "name", *(as_text(shared.distinct[i]) for i in ids[0])]
    cells = Factorized(np.hstack([shared.ids[1 : len(names)].astype(ids.dtype), ids[1:]]), shared.distinct)
    return Source(distinct_names(header), [(range(len(header)), cells)])


def _as_labels(cells: Cells) -> Factorized:
    if isinstance(cells, Factorized):
        return cells
    distinct, ids = np.unique(cells, return_inverse=True)
    return Factorized(
        ids.reshape(cells.shape), list(distinct) if cells.dtype.kind == "M" else distinct.tolist()
    )
