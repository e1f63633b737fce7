"""VCF and HapMap: a header that names the samples, and then a line for each marker."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from reducts.formats.genotypes.gathering import HAPMAP_HEADER, Batch, gathered, text_of
from reducts.formats.genotypes.lines import WrongCount, batches_of_lines, numbered_calls
from reducts.options.reading import Reading
from reducts.schema.genotypes import HETEROZYGOTES, NO_CALLS, Genotype, genotype
from reducts.schema.source import Source
from reducts.schema.spelling import general_marks
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword

type Fields = list[bytes]  # those that describe a marker, and then all its calls as one
type Marks = tuple[str, ...] | None

_VCF_FIELDS, _HAPMAP_FIELDS = 9, 11
_GENOTYPE = re.compile(r"[/|]?(?:\d{1,9}|\.)(?:[/|](?:\d{1,9}|\.))*")
_HAPMAP_CALL = re.compile(r"[A-Z+.?-](?:[/|]?[A-Z+.?-])?")


def read_vcf(stream: IO[bytes], options: Reading) -> Source:
    """Only the field GT of each sample is read."""
    header, batches = _after_header(stream, lambda line: not line.startswith(b"##"))
    fields = header.rstrip().split(b"\t")
    if fields[0].upper() != b"#CHROM":
        raise InputError("a VCF needs a line that starts with #CHROM, and has tabs between its fields")
    if len(fields) <= _VCF_FIELDS:
        raise InputError("the VCF lists only sites, and has no samples")
    samples, filtered, called = list(map(text_of, fields[_VCF_FIELDS:])), 0, 0

    def split(line: bytes) -> Fields:
        nonlocal filtered, called
        fields = line.rstrip().split(b"\t", _VCF_FIELDS)
        if len(fields) <= _VCF_FIELDS:
            raise _wrong_count(b":".join(fields[:2]), len(samples))
        chromosome, position, name, reference, others, _, verdict, _, keys, calls = fields
        filtered += verdict not in (b"PASS", b".")
        if keys.partition(b":")[0] == b"GT":
            called += 1
        elif b"GT" in keys.split(b":"):
            raise InputError(f"at {text_of(chromosome)}:{text_of(position)}, GT is not first in FORMAT")
        else:
            calls = b"\t" * calls.count(b"\t")
        return [name, chromosome, position, reference + b"," + others, calls]

    decode = partial(_vcf_call, general_marks(options.missing_values))
    source = gathered(samples, _batches(batches, split, len(samples)), decode)
    if not called:
        raise InputError("the VCF has no genotypes: no FORMAT holds GT")
    if filtered:
        sentence = f"{counted(filtered, 'marker')} failed the file's own FILTER, which is not applied."
        source.notes = (Note("filtered_sites", sentence),)
    return source


def _vcf_call(marks: Marks, alleles: bytes, call: bytes) -> tuple[Genotype, int]:
    text, known = text_of(call), text_of(alleles).upper().removesuffix(",.").split(",")
    if not text or text in (marks or ()):
        return (), 1
    places = re.findall(r"\d+|\.", text)
    if not _GENOTYPE.fullmatch(text) or any(place != "." and int(place) >= len(known) for place in places):
        raise InputError(f"{text!r} is no genotype of the alleles {', '.join(known)}")
    if "." in places:
        return (), 1
    # Beside a symbolic allele such as <DEL>, N is the reference and no failed call.
    return genotype("<REF>" if known[int(place)] == "N" else known[int(place)] for place in places), len(
        places
    )


def read_hapmap(stream: IO[bytes], options: Reading) -> Source:
    """Tabs, spaces, commas or semicolons separate the fields. A call has two letters, or IUPAC's one."""
    header, batches = _after_header(stream, HAPMAP_HEADER.search)
    separator = next((mark for mark in (b"\t", b",", b";") if mark in header), b" ")

    def with_tabs(line: bytes) -> bytes:
        line = line.replace(b'"', b"")
        return b"\t".join(line.split()) if separator == b" " else line.replace(separator, b"\t")

    fields = with_tabs(header).rstrip().split(b"\t")
    samples, spare = (
        list(map(text_of, fields[_HAPMAP_FIELDS:])),
        with_tabs(header).count(b"\t") + 1 - len(fields),
    )
    if not samples:
        raise InputError("the HapMap file has no samples")

    def split(line: bytes) -> Fields:
        fields = with_tabs(line).removesuffix(b"\t" * spare).split(b"\t", _HAPMAP_FIELDS)
        if len(fields) <= _HAPMAP_FIELDS:
            raise _wrong_count(fields[0], len(samples))
        return [fields[0], fields[2], fields[3], fields[1], fields[-1].replace(b":", b"/")]

    decode = partial(_hapmap_call, general_marks(options.missing_values))
    return gathered(samples, _batches(batches, split, len(samples)), decode)


def _hapmap_call(marks: Marks, alleles: bytes, call: bytes) -> tuple[Genotype, int]:
    text, known = text_of(call).upper(), text_of(alleles)
    if text == "0" and "+" in known:  # TASSEL's letter for an insertion beside a deletion
        text = "+-"
    if text in NO_CALLS or text_of(call) in (marks or ()):
        return (), 2
    if not _HAPMAP_CALL.fullmatch(text):
        raise InputError(f"{text!r} is no genotype; if it is a failed call, say so with {_as_missing(text)}")
    found = genotype(HETEROZYGOTES.get(text) or re.sub("[/|]", "", text), marks or ())
    if marks is None and (odd := set(found).difference("ACGT+", known.upper())):
        raise InputError(
            f"{min(odd)!r} is not among the alleles {known}, and could be a failed call; "
            f"say which with {_as_missing(min(odd))} or {_as_missing('?')}"
        )
    return found, 2


def _as_missing(mark: str) -> str:
    return keyword("missing_values", mark)


def _after_header(
    stream: IO[bytes], is_header: Callable[[bytes], object]
) -> tuple[bytes, Iterator[list[bytes]]]:
    """The first line that passes the test, and the batches after it."""
    batches = batches_of_lines(stream)
    for lines in batches:
        for at, line in enumerate(lines):
            if is_header(line := line.removeprefix(b"\xef\xbb\xbf")):
                return line, chain([lines[at + 1 :]], batches)
    raise InputError("the file ends before the line that names its samples")


def _batches(
    batches: Iterable[list[bytes]], split: Callable[[bytes], Fields], samples: int
) -> Iterator[Batch]:
    """`split` gives a line's ID, chromosome, position, alleles and calls."""
    for lines in filter(None, batches):
        records = list(map(split, lines))
        try:
            calls, texts = numbered_calls([record[-1] for record in records], samples)
        except WrongCount as error:
            name, chromosome, position, *_ = records[error.args[0]]
            raise _wrong_count(chromosome + b":" + position if name == b"." else name, samples) from None
        yield Batch(
            [(name, chromosome, at, alleles) for name, chromosome, at, alleles, _ in records], calls, texts
        )


def _wrong_count(marker: bytes, samples: int) -> InputError:
    return InputError(
        f"marker {text_of(marker)[:60]!r} does not have one call each for {counted(samples, 'sample')}; "
        "the file may be cut short"
    )
