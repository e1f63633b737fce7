"""How files of genotypes are recognised. One on disk is streamed, since most of a VCF is not needed."""

import io
import re
from pathlib import Path

from reducts.formats.genotypes.gathering import HAPMAP_HEADER
from reducts.formats.paths import unpacking
from reducts.options.reading import Reading
from reducts.schema.source import Source
from reducts.schema.table import one_or_several
lazy from reducts.formats.genotypes.plink import read_bed
lazy from reducts.formats.genotypes.text import read_hapmap, read_vcf

_HEAD = 2048  # bytes
_VCF = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:##fileformat=VCF|(?:##.*+\s++)*+#CHROM\tPOS\tID\t)")
PLINK_START = rb"\x6c\x1b[\0-\x11]"


def holds_genotypes(head: bytes, options: Reading) -> bool:
    """Whether text is VCF or HapMap. A user who ignores HapMap's own columns means it as a plain table."""
    as_table = options.transpose and "alleles" in one_or_several(options.ignore)
    return options.header_row is None and bool(
        _VCF.match(head) or (HAPMAP_HEADER.search(head, 0, _HEAD) and not as_table)
    )


def read_genotypes(text: bytes, options: Reading) -> Source:
    return (read_vcf if _VCF.match(text) else read_hapmap)(io.BytesIO(text), options)


def is_genotype_file(path: Path, options: Reading) -> bool:
    """A pipe cannot be looked into, and a named encoding has to be undone first."""
    if not path.is_file() or options.encoding or options.sheet is not None:
        return False
    if path.stat().st_size <= _HEAD and ".bed" not in path.name.lower():  # Small text is simply read whole.
        return False
    head = _head(path)
    return bool(re.match(PLINK_START, head)) or holds_genotypes(head, options)


def read_genotype_file(path: Path, options: Reading) -> Source:
    head = _head(path)
    with path.open("rb") as file, unpacking(file) as stream:
        if re.match(PLINK_START, head):
            return read_bed(stream, path)
        return (read_vcf if _VCF.match(head) else read_hapmap)(stream, options)


def _head(path: Path) -> bytes:
    with path.open("rb") as file, unpacking(file) as stream:
        return stream.read(_HEAD)
