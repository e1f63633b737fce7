"""How good each marker is, and the options that rule out poor markers and doubtful calls."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reducts.options.reading import Reading
from reducts.schema.genotypes import Genotype, alleles_of
from reducts.schema.table import Column, DecisionTable, Values, chosen_columns
from reducts.support.arrays import Integers, Reals
from reducts.support.errors import InputError
from reducts.support.notes import Note, counted, keyword

_BAND = 1 << 21  # cells
_ROUNDING = 1e-9  # so that 9 calls of 10 reach a rate of 0.9


@dataclass(frozen=True)
class Marker:
    """What a laboratory needs to know of one marker."""

    name: str
    chromosome: str | None
    position: int | None
    alleles: tuple[str, ...]  # those that were called, the commonest first
    call_rate: float  # the share of the samples with a call
    allele_frequency: float  # of the second commonest allele, among the calls
    heterozygosity: float  # the share of the calls with different alleles


class _Tally:
    """The calls of some markers that have the same values."""

    def __init__(self, table: DecisionTable, attributes: list[int]) -> None:
        self.attributes, self.column = attributes, table.columns[attributes[0]]
        self.calls: list[Genotype] = [alleles_of(value) for value in self.column.known.tolist()]
        self.alleles = sorted({allele for call in self.calls for allele in call})
        self.is_mixed = np.array([len(call) > 1 for call in self.calls], np.bool_)
        span = len(self.column.values)
        slots = table.codes[:, attributes] + span * np.arange(len(attributes))
        counts = np.bincount(slots.ravel(), minlength=span * len(attributes)).reshape(-1, span)
        self.counts: Integers = counts[:, : len(self.calls)]  # markers by genotypes
        self.called = self.counts.sum(axis=1)
        self.call_rates: Reals = self.called / len(table.codes)

    def frequencies(self) -> Reals:
        """Markers by alleles, with two more of frequency 0, so that there is always a second commonest."""
        shares = np.zeros((len(self.calls), len(self.alleles) + 2))
        for line, call in zip(shares, self.calls, strict=True):
            line[:-2] = [call.count(allele) / len(call) for allele in self.alleles]
        return self.counts @ shares / np.maximum(self.called, 1)[:, None]


def _tallies(table: DecisionTable, attributes: Sequence[int]) -> Iterator[_Tally]:
    alike, names, step = defaultdict(list), table.names, 1 + _BAND // len(table.codes)
    for j in attributes:
        if names[j] in table.markers:
            alike[id(table.columns[j].values)].append(j)
    for group in alike.values():
        for begin in range(0, len(group), step):
            yield _Tally(table, group[begin : begin + step])


def markers_among(table: DecisionTable, attributes: Sequence[int]) -> dict[int, Marker]:
    """Those of some attributes that are markers, in the table's order."""
    found, names = {}, table.names
    for tally in _tallies(table, attributes):
        mixed = tally.counts @ tally.is_mixed / np.maximum(tally.called, 1)
        figures = tally.frequencies().tolist(), tally.call_rates.tolist(), mixed.tolist()
        for j, shares, call_rate, heterozygosity in zip(tally.attributes, *figures, strict=True):
            order = sorted(range(len(shares)), key=lambda place: -shares[place])
            alleles = tuple(tally.alleles[place] for place in order if shares[place])
            found[j] = Marker(
                names[j], *table.markers[names[j]], alleles, call_rate, shares[order[1]], heterozygosity
            )
    return dict(sorted(found.items()))


def flaws_of(table: DecisionTable, attributes: Sequence[int]) -> dict[int, tuple[int, int]]:
    """For the markers among some attributes, how many of their calls failed and are heterozygous."""
    flaws: dict[int, tuple[int, int]] = {}
    for tally in _tallies(table, attributes):
        failed, mixed = len(table.codes) - tally.called, tally.counts @ tally.is_mixed
        flaws.update(zip(tally.attributes, zip(failed.tolist(), mixed.tolist(), strict=True), strict=True))
    return flaws


def pairs_separated(table: DecisionTable, wildcards: bool) -> Integers:
    """For each attribute, how many pairs of rows it separates. One that is no marker is credited with all."""
    rows, width = table.codes.shape
    pairs = np.full(width, rows * (rows - 1) // 2)
    for tally in _tallies(table, range(width)):
        by_failure = 0 if wildcards else tally.called * (rows - tally.called)
        pairs[tally.attributes] = (tally.called**2 - (tally.counts**2).sum(axis=1)) // 2 + by_failure
    return pairs


def asked_of_markers(options: Reading) -> list[str]:
    """The names of the options for genotypes that are in use."""
    given = [name for name in ("min_call_rate", "min_allele_frequency") if getattr(options, name) is not None]
    return given + ["homozygous_only"] * bool(options.homozygous_only)


def screened(table: DecisionTable, options: Reading) -> tuple[DecisionTable, dict[str, str]]:
    """The table as the options for genotypes leave it, and the reason to set each poor marker aside.

    The filters judge a marker by its calls in the file, heterozygous ones too.
    """
    if not (asked := asked_of_markers(options)):
        return table, {}
    if not table.markers:
        raise InputError(
            f"{keyword(asked[0])} is for genotypes, and no column is read as such; "
            f"in a plain table, {keyword('y')} must name the samples"
        )
    tallies, names = list(_tallies(table, range(len(table.names)))), table.names
    least_rate, least_frequency = options.min_call_rate or 0, options.min_allele_frequency or 0
    reasons: dict[str, str] = {}
    for tally in tallies:
        attributes, second = np.array(tally.attributes), np.sort(tally.frequencies())[:, -2]
        for fails, reason in (
            (second < least_frequency - _ROUNDING, f"allele frequency below {least_frequency:g}"),
            (tally.call_rates < least_rate - _ROUNDING, f"call rate below {least_rate:g}"),
        ):
            reasons |= dict.fromkeys((names[j] for j in attributes[fails].tolist()), reason)
    if len(reasons) == len(names):
        raise InputError(f"no marker passes {' and '.join(map(keyword, asked[:2]))}")
    return _homozygous(table, tallies) if options.homozygous_only else table, reasons


def _homozygous(table: DecisionTable, tallies: list[_Tally]) -> DecisionTable:
    """The table with its heterozygous calls missing."""
    codes, original, failed = table.codes.copy(), table.columns, 0
    values: dict[int, Values] = {}
    for tally in (tally for tally in tallies if tally.is_mixed.any()):
        is_kept = np.append(~tally.is_mixed, False)
        lookup = np.where(is_kept, is_kept.cumsum() - 1, is_kept.sum()).astype(codes.dtype)
        codes[:, tally.attributes] = lookup[codes[:, tally.attributes]]
        values |= dict.fromkeys(tally.attributes, Values(tally.column.known[~tally.is_mixed], missing=True))
        failed += int(tally.counts[:, tally.is_mixed].sum())

    def column_at(j: int) -> Column:
        return original[j].holding(values[j]) if j in values else original[j]

    note = Note("heterozygous", f"Read {counted(failed, 'heterozygous call')} as failed.")
    columns = chosen_columns(table, range(len(original)), column_at)
    return replace(table, codes=codes, columns=columns, notes=(*table.notes, note))
