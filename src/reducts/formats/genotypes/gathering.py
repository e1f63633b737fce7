"""Batches of markers to a `Source`, with a row for each sample and one spelling for each genotype."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import count
from sys import intern
from typing import NamedTuple

import numpy as np

from reducts.schema.genotypes import Genotype, Locus, check_marker_count, spelled
from reducts.schema.source import Factorized, Source, distinct_names
from reducts.support.arrays import Codes
from reducts.support.errors import InputError

# Titles may stand above it, and tools differ in what they call its first field, `rs#`.
HAPMAP_HEADER = re.compile(rb"(?i)\Walleles\W++chr\w*+\W++pos\w*+\W++strand\W++assembly")

# From a marker's alleles and a call, both as the file writes them, to the genotype and its ploidy.
type Decoder = Callable[[bytes, bytes], tuple[Genotype, int]]


class Batch(NamedTuple):
    sites: list[tuple[bytes, bytes, bytes, bytes]]  # of each marker: its ID, chromosome, position and alleles
    calls: Codes  # markers by samples, as places in `texts`
    texts: Sequence[bytes]


def gathered(samples: Sequence[str], batches: Iterable[Batch], decode: Decoder) -> Source:
    """The column `sample` comes first, and is the decision."""
    numbers: dict[Genotype, int] = defaultdict(count().__next__)
    ploidies = {1}

    @cache
    def number_of(alleles: bytes, text: bytes) -> int:
        call, ploidy = decode(alleles, text)
        ploidies.add(ploidy)
        return numbers[call]

    names, loci, parts = ["sample"], list[Locus](), []
    for batch in batches:
        check_marker_count(len(samples), len(loci) + len(batch.sites))
        for name, locus in map(_named, batch.sites):
            names.append(name)
            loci.append(locus)
        parts.append(_numbered(batch, number_of))
    if not loci:
        raise InputError("the file has no markers")
    cells = [spelled(call, max(ploidies)) or None for call in numbers]
    ids = np.concatenate(parts).T
    return marker_source(distinct_names(names), distinct_names(samples), Factorized(ids, cells), loci)


def marker_source(names: list[str], samples: list[str], calls: Factorized, loci: Iterable[Locus]) -> Source:
    """`names` are those of the samples' column and then of the markers. A failed call is None."""
    everything = range(len(names))
    return Source(
        names,
        [([0], Factorized.of(samples)), (everything[1:], calls)],
        declared=dict.fromkeys(everything, "nominal"),
        targets=[0],
        exact=frozenset(everything),
        missing="wildcard",
        markers=dict(zip(names[1:], loci, strict=True)),
    )


def text_of(field: bytes) -> str:
    return field.decode(errors="replace").strip()


def _named(site: tuple[bytes, bytes, bytes, bytes]) -> tuple[str, Locus]:
    """A marker without an ID goes by its chromosome and position."""
    name, chromosome, position = text_of(site[0]), intern(text_of(site[1])), text_of(site[2])
    if name in ("", "."):
        name = f"{chromosome}:{position}"
    is_placed = position.isdecimal() and len(position) < 19
    return name, Locus(chromosome or None, int(position) if is_placed else None)


def _numbered(batch: Batch, number_of: Callable[[bytes, bytes], int]) -> Codes:
    """Markers by samples. A text is decoded once for all the markers that have the same alleles."""
    alleles = Factorized.of(site[3] for site in batch.sites)
    width = len(batch.texts)
    pairs = alleles.ids.astype(np.intp) * width + batch.calls
    lookup = np.zeros(len(alleles.distinct) * width, np.uint32)
    lookup[pairs] = 1
    for pair in lookup.nonzero()[0].tolist():
        try:
            lookup[pair] = number_of(alleles.distinct[pair // width], batch.texts[pair % width])
        except InputError as error:
            name, _ = _named(batch.sites[int((pairs == pair).any(axis=1).argmax())])
            raise InputError(f"marker {name!r}: {error}") from None
    return lookup.astype(np.min_scalar_type(lookup.max()))[pairs]
