"""Which format some bytes are in. The content tells, not the file's name."""

import re

from reducts.formats.paths import PARQUET
from reducts.formats.text.declared import orange_header
from reducts.options.reading import Reading
from reducts.support.errors import InputError

_HEAD = 1 << 16

_BINARY = frozendict(
    {
        "a workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
        "Parquet": PARQUET,
        "Arrow": rb"ARROW1\0\0|\xff\xff\xff\xff",
        "SPSS": rb"\$FL[23]",
        "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
        "SAS": rb"\0{12}\xc2\xea\x81\x60",
        "SAS transport": rb"HEADER RECORD\*{7}LIB",
    }
)
_TEXT = frozendict(
    ARFF=rb"(?i)(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s",
    Rseslib=rb"(?:\s|#[^\r\n]*+)*+\\beginheader",
    JSON=rb'(?:\s|//[^\n]*+)*+(?:\[\s*+[{\[]|\{\s*+")',
    FASTA=rb"\s*+>[^\r\n]*+\s++[A-Za-z*?.-]++[ \t]*+(?:[\r\n]|\Z)",
)
_OTHERS = frozendict(
    {
        rb"SQLite format 3\0|.{8}DUCK.\0": "a database; export the table or a query as CSV or Parquet",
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
        rb"##fileformat=VCF": "a VCF file; export the genotypes as a table, or as aligned FASTA",
        rb"(?:\xef\xbb\xbf)?\s*+(?:<[?!]|<html|<table|```)": "markup, not a table; export the table as CSV",
    }
)
_LABELS_AND_PAIRS = re.compile(rb"[-+.\deE,]++(?:\s++(?:\d++|qid):[-+.\deE]++)*+")
_LABEL_AND_TIMES = re.compile(rb"\S++(?:\s++[012]?\d:[0-5]\d)*+")


def binary_format(data: bytes) -> str | None:
    """The format, unless the bytes may be text. A known one that cannot be read is refused."""
    head = data[:512]
    for start, remedy in _OTHERS.items():
        if re.match(start, head, re.DOTALL):
            raise InputError(f"this is {remedy}")
    return next((name for name, start in _BINARY.items() if re.match(start, head)), None)


def text_format(text: bytes, options: Reading) -> str:
    """The format of text in UTF-8."""
    if options.header_row is None:
        for name, start in _TEXT.items():
            if re.match(start, text):
                return name
        if _is_svmlight(text[:_HEAD]):
            return "svmlight"
        if options.header is not False and orange_header(text):
            return "Orange"
    return "delimited text"


def _is_svmlight(head: bytes) -> bool:
    """Whether the first lines each hold a label and then pairs such as 3:0.5."""
    if len(head) == _HEAD:
        head = head.rpartition(b" ")[0]
    rows = [row for line in head.split(b"\n", 20)[:20] if (row := line.partition(b"#")[0].strip())]
    # Columns with times of day look much the same.
    return all(map(_LABELS_AND_PAIRS.fullmatch, rows)) and not all(map(_LABEL_AND_TIMES.fullmatch, rows))
