"""Text that holds one record after another: JSON, svmlight and FASTA."""

import io
import json
import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
lazy from sklearn.datasets import load_svmlight_file

from reducts.formats.frames import from_memory
from reducts.formats.genotypes.gathering import marker_source
from reducts.options.reading import Reading
from reducts.schema.genotypes import Locus, check_marker_count
from reducts.schema.source import MAX_COLUMNS, Factorized, Source, check_filled, check_size, distinct_names
from reducts.support.arrays import Integers
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted

# A title and a line of letters, perhaps in blocks, with comments before either.
FASTA_START = rb"(?:\s|[;#].*+)*+>.*+(?:\s|[;#].*+)++[A-Za-z*?.-][A-Za-z*?. -]*+\t*+(?:[\r\n]|\Z)"

_VALUE_START = re.compile(r"\S")
_UNSURE_BASES, _UNSURE_RESIDUES = b"NRYSWKMBDHVX?.", b"XBZJ?."  # IUPAC's codes for several letters
_BASES, _ONLY_IN_PROTEINS = b"ACGTU", b"EFILPQ"
_COMMENT = re.compile(rb"(?m)^[ \t]*+[;#].*")


def read_json(data: bytes, options: Reading) -> Source:
    """A list of records, or one record on each line. Polars' reader would round long integers."""
    try:
        records = _records_in(data[:].decode())
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is malformed: {error}") from error
    if not records or not all(isinstance(record, dict) for record in records):
        raise InputError('JSON must hold a list of records such as [{"a": 1}]; export with orient="records"')
    names = list(dict.fromkeys(chain.from_iterable(records)))
    check_filled(len(records), len(names), sum(map(len, records)), "give the records the same keys")
    source = Source(distinct_names(names), [])
    for position, name in enumerate(names):
        cells = [record.get(name) for record in records]
        kinds = set(map(type, cells))
        if kinds & {dict, list}:
            source.declared[position] = "meta"
        if kinds & {dict, list} or (bool in kinds and kinds & {int, float}):  # To Python, true is 1.
            cells = [cell if cell is None or isinstance(cell, str) else json.dumps(cell) for cell in cells]
        source.blocks.append(([position], Factorized.of(cells)))
    if len(source.declared) == len(names):
        raise InputError('the JSON has no column of single values; export with orient="records"')
    first = [position for position in range(len(records[0])) if position not in source.declared]
    # A key that only later records have is not the default decision.
    return replace(source, decimal=".", targets=first[-1:] if len(records[0]) < len(names) else ())


def _records_in(text: str) -> Any:
    decoder, values, at = json.JSONDecoder(), [], 0
    while start := _VALUE_START.search(text, at):
        value, at = decoder.raw_decode(text, start.start())
        values.append(value)
    if len(values) > 1:
        return values
    if isinstance(values[0], list):
        return values[0]
    # A service wraps its records in an object.
    lists = [inner for inner in values[0].values() if isinstance(inner, list) and inner]
    return lists[0] if len(lists) == 1 and isinstance(lists[0][0], dict) else values


def read_svmlight(data: bytes, options: Reading) -> Source:
    """The features are x0, x1, ... from the lowest index that the format allows, and the label is y."""
    try:
        features, labels = load_svmlight_file(io.BytesIO(data))
    except (ValueError, OverflowError) as error:
        raise InputError(f"this is not svmlight with one label in each row ({error})") from error
    check_size(*features.shape)
    source, width = from_memory(features), features.shape[1]
    return Source([*source.names, "y"], [*source.blocks, ([width], labels[:, None])])


def read_fasta(data: bytes, options: Reading) -> Source:
    """Aligned sequences: a column for each position, from 1, and the names as the decision."""
    titles, sequences = [], []
    for record in re.split(rb"[\r\n][ \t]*+>", _COMMENT.sub(b"", data[:]).strip()[1:]):
        title, *lines = record.splitlines() or [b""]
        titles.append(title.decode().strip())
        sequences.append(b"".join(b"".join(lines).split()).upper())
    length = Counter(map(len, sequences)).most_common(1)[0][0]
    for title, sequence in zip(titles, sequences, strict=True):
        if len(sequence) != length:
            found = f"{title!r} has {counted(len(sequence), 'position')} and others have {length:,}"
            raise InputError(f"the sequences are not aligned: {found}")
    (check_size if length <= MAX_COLUMNS else check_marker_count)(len(titles), length)
    letters = np.frombuffer(b"".join(sequences), np.uint8).reshape(len(titles), length)
    counts = np.zeros(256, np.int64)
    for row in letters:
        counts += np.bincount(row, minlength=256)
    unsure = _UNSURE_RESIDUES if _is_protein(counts) else _UNSURE_BASES
    if unsure is _UNSURE_BASES and counts[ord("T")]:
        letters = np.where(letters == ord("U"), np.uint8(ord("T")), letters)
    cells = Factorized(letters, [None if letter in unsure else chr(letter) for letter in range(256)])
    positions = range(1, length + 1)
    names = ["name", *(f"pos{position}" for position in positions)]
    source = marker_source(names, titles, cells, (Locus(None, position) for position in positions))
    if calls := int(counts[list(unsure)].sum()):
        codes = ", ".join(chr(letter) for letter in unsure if counts[letter])
        source.notes = (Note("unsure_calls", f"Read {counted(calls, 'unsure call')} ({codes}) as missing."),)
    return source


def _is_protein(counts: Integers) -> bool:
    """From the count of each letter. A short peptide may lack those that only proteins have.

    Its letters then pass for ambiguity codes, but those never make up a third of real DNA.
    """
    bases, own, doubtful = (counts[list(some)].sum() for some in (_BASES, _ONLY_IN_PROTEINS, b"RYSWKMDHV"))
    return bool(own > 0.01 * (bases + own + doubtful) or doubtful > bases / 2)
