"""The terms of the additive model: a line and some hinges for a number, and indicators for categories."""

from dataclasses import dataclass

import numpy as np

from reducts.predict.sample import Lines, Sample
from reducts.support.arrays import Flags, Integers, Reals

_QUANTILES = 0.01, 0.25, 0.5, 0.75, 0.99  # the bounds of the hinges, with the knots between them
_SORTED_ROWS = 1000  # that place the quantiles
_MOST_HINGED = 130  # attributes; a wider table gets lines only
_MOST_CATEGORIES, _MOST_CELLS = 30, 20_000_000  # indicators of one attribute, and cells of all indicators


@dataclass(frozen=True, eq=False)
class Terms:
    """Each is centred on the training rows. Lines and hinges have a variance of 1 there."""

    values: Reals  # terms by rows
    owners: Integers  # by term, its attribute
    hinged: Flags  # by term

    @classmethod
    def of(cls, sample: Sample, rows: Integers) -> Terms:
        """`rows` is an order of the sample's rows that has the training rows first."""
        coded, height = sample.coded, sample.height
        lines = coded.lines.take(rows, axis=1)
        parts = [*_of_numbers(sample, lines), _indicators(sample, lines)]
        values = np.vstack([values for values, _ in parts])
        values -= values[:, :height].mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.einsum("ij,ij->i", values[:, :height], values[:, :height]) / height)
        kinds = np.repeat(["line", "hinge", "indicator"], [len(owners) for _, owners in parts])
        # A rare category is not scaled up, so the ridge shrinks it more than a common one.
        values /= np.where(kinds == "indicator", 0.5, np.where(spreads > 1e-14, spreads, np.inf))[:, None]
        return cls(values, np.concatenate([owners for _, owners in parts]), kinds == "hinge")


def _of_numbers(sample: Sample, lines: Lines) -> list[tuple[Reals, Integers]]:
    """The lines and the hinges, each with their attributes. A gap has the median."""
    owners = np.flatnonzero(sample.coded.ordered & (sample.coded.known > 2))
    values = np.empty((len(owners), lines.shape[1]))
    for place, attribute in enumerate(owners.tolist()):
        sample.columns[attribute].numbers.take(lines[attribute], out=values[place], mode="clip")
    gaps = ~np.isfinite(values)
    values[gaps] = np.nan
    ranked = np.sort(values[:, : sample.height : 1 + sample.height // _SORTED_ROWS])  # NaN comes last.
    last = (np.isfinite(ranked).sum(axis=1, keepdims=True) - 1).clip(0)
    places = np.rint(last * np.array([0, *_QUANTILES, 1])).astype(np.intp)
    marks = np.nan_to_num(np.take_along_axis(ranked, places, axis=1))
    scale = np.abs(marks).max(axis=1, keepdims=True).clip(1e-300)  # Squares must not overflow.
    marks /= scale
    least, low, knots, high, most = np.split(marks, [1, 2, 5, 6], axis=1)
    with np.errstate(over="ignore"):
        values /= scale
    np.copyto(values, knots[:, 1:2], where=gaps)
    # A line goes on for a while beyond the usual values, but a wild one must not throw the fit.
    reach = np.where(high > low, (high - low) / 2, most - least)
    values.clip(low - reach, high + reach, out=values)

    inside = (knots > low) & (knots < high) & (np.diff(knots, prepend=low) > 0)
    hinged, knot = np.nonzero(inside & (sample.width <= _MOST_HINGED))
    # The first hinge bends the low end and the others the high end.
    bounds = np.where(knot == 0, marks[hinged, knot + 1], marks[hinged, knot + 2])
    tops = np.where(knot == 0, marks[hinged, 2], marks[hinged, 5])
    return [(values, owners), (values[hinged].clip(bounds[:, None], tops[:, None]), owners[hinged])]


def _indicators(sample: Sample, lines: Lines) -> tuple[Reals, Integers]:
    """Of the commonest categories of each attribute, and of the gaps in each number."""
    coded, height = sample.coded, sample.height
    numeric = coded.ordered & (coded.known > 2)  # Two values are a category, however they are written.
    incomplete = numeric & (lines[:, :height].max(axis=1) == coded.known)
    owners, codes = [np.flatnonzero(incomplete)], [coded.known[incomplete]]
    nominal = np.flatnonzero(~numeric)
    most = np.clip(_MOST_CELLS // max(1, len(nominal) * lines.shape[1]), 2, _MOST_CATEGORIES)
    for attribute in nominal.tolist():
        counts = np.bincount(lines[attribute, :height])
        present = np.count_nonzero(counts)
        codes.append(np.argsort(-counts, kind="stable")[int(present <= 2) : min(present, most)])
        owners.append(np.full(len(codes[-1]), attribute))
    attributes = np.concatenate(owners)
    return (lines[attributes] == np.concatenate(codes)[:, None]).astype(np.float64), attributes
