"""Genotypes: what a call means, and the one spelling that each gets.

A genotype is an unordered collection of alleles. A homozygote is its one allele, whatever its ploidy.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from reducts.support.errors import InputError

type Genotype = tuple[str, ...]  # sorted alleles; none for a failed call

# A search then stays within 2 GB. A marker's name and place take as much memory as so many calls.
MAX_CALLS, CALLS_A_MARKER = 200_000_000, 150

NO_CALLS = frozenset({"", "N", "NA", "NC", "NAN", "?", ".", "0", "00"})  # in capitals
# TASSEL and most tables write a heterozygote as its IUPAC code.
HETEROZYGOTES = frozendict(R="AG", Y="CT", S="CG", W="AT", K="GT", M="AC")

_UNKNOWN_ALLELE = re.compile(r"N|NA|[?.]|-\d+")
_SEQUENCE, _NUMBER = r"(?:[ACGTN]++|NA|[BDI?.*+-]|<[\w:]++>)", r"(?:-?\d{1,4}(?:\.\d)?|NA|[N?.-])"
_SEPARATED = re.compile(rf"{_SEQUENCE}(?:[/|:]{_SEQUENCE})++|{_NUMBER}(?:[/|]{_NUMBER})++")
_PAIRED = re.compile(r"[ACGTN-] ?[ACGTN-]|[AB-] ?[AB-]|[DI]{2}")
_DOSAGES = frozendict({0: ("0",), 1: ("0", "1"), 2: ("1",)})


class Locus(NamedTuple):
    """Where a marker lies, as far as its file says."""

    chromosome: str | None = None
    position: int | None = None


def check_marker_count(samples: int, markers: int) -> None:
    if markers > (most := MAX_CALLS // (samples + CALLS_A_MARKER)):
        raise InputError(
            f"the file has more than {most:,} markers, the limit for {samples:,} samples; "
            "thin it first, as plink --maf and --indep-pairwise do"
        )


def genotype(alleles: Iterable[str], marks: Collection[str] = ()) -> Genotype:
    """A half call has failed, and so has one with an allele among the user's `marks`."""
    ordered = tuple(sorted(alleles))
    if any(allele in marks or _UNKNOWN_ALLELE.fullmatch(allele) for allele in ordered):
        return ()
    return ordered[:1] if len(set(ordered)) == 1 else ordered


def spelled(call: Genotype, ploidy: int) -> str:
    """As in A/G and A/A, or A where nothing has two alleles."""
    return "/".join(call * ploidy if len(call) == 1 else call)


def alleles_of(value: Any) -> Genotype:
    """Of a marker's value, which `spelled` gave, or which counts the copies of one allele."""
    if not isinstance(value, str):
        return _DOSAGES[value]
    alleles = tuple(value.split("/"))
    return alleles[:1] if len(set(alleles)) == 1 else alleles


def written_alleles(text: str) -> list[str] | None:
    """Those of a call in capitals that writes out two or more, as A/G, AG, 0|1 and 132/144 do."""
    if _SEPARATED.fullmatch(text):
        return re.findall(r"<[^>]+>|[^/|:]+", text)
    return list(text.replace(" ", "")) if _PAIRED.fullmatch(text) else None
