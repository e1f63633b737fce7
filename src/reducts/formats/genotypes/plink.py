"""PLINK's binary genotypes: a .bed, with its markers in a .bim and its samples in a .fam."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import IO

import numpy as np

from reducts.formats.genotypes.gathering import Batch, gathered, text_of
from reducts.formats.paths import contents, is_compressed
from reducts.schema.genotypes import Genotype, check_marker_count, genotype
from reducts.schema.source import Source
from reducts.support.errors import InputError
from reducts.support.notes import counted

_BY_MARKER = b"\x6c\x1b\x01"
_CALLS = (b"00", b"", b"01", b"11")  # what each two bits stand for, as places among the alleles
_FOUR_CALLS = (np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3).astype(np.uint8)  # by byte
_BATCH = 1 << 21  # calls


def read_bed(stream: IO[bytes], path: Path) -> Source:
    if stream.read(3) != _BY_MARKER:
        raise InputError("only the usual .bed of PLINK is read; convert this with plink --make-bed")
    people, lines = [_fields(line, ".fam") for line in _lines(path, ".fam")], _lines(path, ".bim")
    check_marker_count(len(people), len(lines))
    samples = [text_of(fields[1]) for fields in people]
    if len(set(samples)) < len(samples):  # An ID need only be unique within its family.
        samples = [f"{text_of(fields[0])}_{text_of(fields[1])}" for fields in people]
    width = (len(samples) + 3) // 4
    sizes = f"its .bim of {counted(len(lines), 'marker')} and .fam of {counted(len(samples), 'sample')}"

    def batches() -> Iterator[Batch]:
        for some in batched(lines, 1 + _BATCH // len(samples), strict=False):
            if len(packed := stream.read(width * len(some))) < width * len(some):
                raise InputError(f"the file is too short for {sizes}")
            calls = _FOUR_CALLS[np.frombuffer(packed, np.uint8)].reshape(len(some), -1)[:, : len(samples)]
            markers = (_fields(line, ".bim") for line in some)
            yield Batch([(m[1], m[0], m[3], m[4] + b" " + m[5]) for m in markers], calls, _CALLS)
        if stream.read(1):
            raise InputError(f"the file is too long for {sizes}")

    return gathered(samples, batches(), _call)


def _call(alleles: bytes, call: bytes) -> tuple[Genotype, int]:
    known = text_of(alleles).split()
    return genotype((known[int(place)] for place in call.decode()), marks={"0"}), 2


def _lines(bed: Path, suffix: str) -> list[bytes]:
    """Of the file beside the .bed, which may be compressed like it."""
    plain = (bed.with_suffix("") if is_compressed(bed) else bed).with_suffix(suffix)
    for path in (plain, plain.with_name(plain.name + bed.suffix)):
        if path.is_file():
            if lines := [line for line in contents(path)[:].splitlines() if line.strip()]:
                return lines
            raise InputError(f"{path.name} is empty")
    raise InputError(f"PLINK's .bed needs the file {plain.name} beside it")


def _fields(line: bytes, suffix: str) -> list[bytes]:
    if len(fields := line.removeprefix(b"\xef\xbb\xbf").split()) < 6:
        raise InputError(f"a line of the {suffix} file lacks some of its six fields: {text_of(line)[:60]!r}")
    return fields
