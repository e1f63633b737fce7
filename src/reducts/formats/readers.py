"""The formats that can be read, and how each is recognised: by its content, never by the file's name.

A new format needs a function from bytes and options to a `Source`, and a line in `_BINARY` or `_TEXT`.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from reducts.formats.binary.typed import read_arrow, read_parquet, read_statistical
from reducts.formats.binary.workbook import read_workbook
from reducts.formats.genotypes.files import PLINK_START, holds_genotypes, read_genotypes
from reducts.formats.paths import PARQUET, as_utf8
from reducts.formats.text.declared import orange_header, read_arff, read_orange, read_rseslib
from reducts.formats.text.delimited import read_delimited
from reducts.formats.text.dialect import with_line_feeds
from reducts.formats.text.records import FASTA_START, read_fasta, read_json, read_svmlight
from reducts.options.reading import Reading
from reducts.schema.source import Source
from reducts.support.errors import InputError
from reducts.support.notes import keyword

_HEAD = 1 << 16  # bytes by which svmlight is recognised

_REFUSED = frozendict(  # how a file starts -> what it is, and what to do
    {
        rb"SQLite format 3\0|.{8}DUCK.\0": "a database, which must be named by its own path",
        rb"\x89HDF\r\n|CDF[\x01\x02]": "an HDF5 or NetCDF file; export the table as CSV or Parquet",
        rb"MATLAB \d\.\d MAT-file": "a MATLAB file; export the table with writetable",
        rb"RD[XA][23]\n|X\n\0\0\0": "a file of R; export the table with write.csv",
        rb"\x93NUMPY": "a NumPy array; pass numpy.load(path) in Python, or export it with numpy.savetxt",
        rb"\x80[\x02-\x05]": "a pickle, which could run code; export the table as CSV or Parquet",
        rb"FEA1\0": "a Feather file of version 1; save it as version 2",
        rb"ORC[\0-\x08\x0e-\x1f]|Obj\x01": "an ORC or Avro file; export the table as Parquet",
        rb".{4}Standard (?:Jet|ACE) DB": "an Access database; export the table as CSV",
        rb"%PDF-|\{\\rtf": "a document; export its table as CSV",
        rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar *\0": "an archive; unpack it",
        rb"BCF\x02": "a BCF file; convert it to VCF with bcftools view",
        PLINK_START: "a PLINK .bed, which must be named by its own path",
        rb"(?:\xef\xbb\xbf)?\s*+(?:<[?!]|<html|<table|```)": "markup, not a table; export the table as CSV",
    }
)
_LABELS_AND_PAIRS = re.compile(rb"[-+.\deE,]++(?:\s++(?:\d++|qid):[-+.\deE]++)*+")
_NUMBER_AND_TIMES = re.compile(rb"\S++|(?!\+|-1\s)\S++(?:\s++[012]?\d:[0-5]\d)++")


class Format(NamedTuple):
    name: str  # as messages call it
    read: Callable[[bytes, Reading], Source]
    sign: bytes | Callable[[bytes, Reading], bool] = b""  # a pattern for the file's start, or a test

    def matches(self, data: bytes, options: Reading) -> bool:
        return bool(re.match(self.sign, data)) if isinstance(self.sign, bytes) else self.sign(data, options)


def _statistical(name: str, sign: bytes) -> Format:
    return Format(name, partial(read_statistical, name), sign)


def _is_orange(text: bytes, options: Reading) -> bool:
    return options.header is not False and orange_header(text) is not None


def _is_svmlight(text: bytes, options: Reading) -> bool:
    """Whether the first lines each hold a label and then pairs such as 3:0.5."""
    head = text[:_HEAD]
    if len(head) == _HEAD:
        head = head.rpartition(b" ")[0]
    rows = [row for line in head.split(b"\n", 20)[:20] if (row := line.partition(b"#")[0].strip())]
    if not all(map(_LABELS_AND_PAIRS.fullmatch, rows)):
        return False
    # Columns with times of day look much the same, but every row has as many, and no sign before them.
    return not all(map(_NUMBER_AND_TIMES.fullmatch, rows)) or len({row.count(b":") for row in rows}) > 1


DELIMITED = Format("delimited text", read_delimited)
_WORKBOOK = Format("a workbook", read_workbook, rb"PK\x03\x04|\xd0\xcf\x11\xe0")
_BINARY = (
    _WORKBOOK,
    Format("Parquet", read_parquet, PARQUET),
    Format("Arrow", read_arrow, rb"ARROW1\0\0|\xff\xff\xff\xff"),
    _statistical("SPSS", rb"\$FL[23]"),
    _statistical("Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0"),
    _statistical("SAS", rb"\0{12}\xc2\xea\x81\x60"),
    _statistical("SAS transport", rb"HEADER RECORD\*{7}LIB"),
)
_TEXT = (  # The first that matches is taken. Its reader gets UTF-8.
    Format("VCF or HapMap", read_genotypes, holds_genotypes),
    Format("ARFF", read_arff, rb"(?i)(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s"),
    Format("Rseslib", read_rseslib, rb"(?:\s|#[^\r\n]*+)*+\\beginheader"),
    Format("JSON", read_json, rb'(?:\s|//[^\n]*+)*+(?:\[\s*+[{\[]|\{\s*+")'),
    Format("FASTA", read_fasta, FASTA_START),
    Format("svmlight", read_svmlight, _is_svmlight),
    Format("Orange", read_orange, _is_orange),
)


def binary_format(data: bytes, options: Reading) -> Format | None:
    """The format, unless the bytes may be text. A known one that cannot be read is refused."""
    head = data[:512]
    for start, remedy in _REFUSED.items():
        if re.match(start, head, re.DOTALL):
            raise InputError(f"this is {remedy}")
    return next((format_ for format_ in _BINARY if format_.matches(head, options)), None)


def text_format(text: bytes, options: Reading) -> Format:
    """The format of text in UTF-8. Only delimited text has a `header_row`."""
    candidates = _TEXT if options.header_row is None else ()
    return next((format_ for format_ in candidates if format_.matches(text, options)), DELIMITED)


def parse(data: bytes, options: Reading) -> Source:
    """The cells of a file in any format, from its unpacked bytes."""
    binary = binary_format(data, options)
    if binary is not _WORKBOOK and options.sheet is not None:
        raise InputError("only a workbook has sheets")
    if binary is None:
        text, _, notes = as_utf8(data, options.encoding)
        text = with_line_feeds(text)
        source = text_format(text, options).read(text, options)
        source.notes = (*notes, *source.notes)
        return source
    if binary is not _WORKBOOK and options.header_row is not None:
        raise InputError(f"{keyword('header_row')} applies to text files and workbooks, not to {binary.name}")
    return binary.read(data, options)
