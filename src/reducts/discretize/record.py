"""The record of how a table's cuts were chosen, from which those of any part of it follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np

type Cuts = Mapping[str, Sequence[Any]]  # by the names of columns

MOST_PAIRED = 1000  # With more measurements than this, none is tried with a partner.


class Earned(NamedTuple):
    """A supported cut, and the partner with which its column earned it, if any."""

    column: str
    partner: str | None
    value: Any
    gain: float


@dataclass(frozen=True, eq=False)
class CutRecord:
    """The cuts of a table's attributes, and where they came from."""

    method: str
    bins: int | None
    given: Cuts  # the user's own
    chosen: Cuts
    earned: Sequence[Earned] = ()  # the origins of `chosen`, for the supported method
    exact: tuple[str, ...] = ()  # columns that decide every row, and got further cuts to do so

    @property
    def cuts(self) -> Cuts:
        return {**self.given, **self.chosen}

    def having_earned(self, earned: Sequence[Earned], names: Iterable[str]) -> CutRecord:
        """With the union of what some measurements earned. Under a cap, a column's own cuts come first."""
        alone: dict[str, list[Any]] = {name: [] for name in names}
        with_partners: dict[str, list[Any]] = {name: [] for name in alone}
        for cut in sorted(earned, key=lambda cut: (cut.column, -cut.gain, _comparable(cut.value))):
            (alone if cut.partner is None else with_partners)[cut.column].append(cut.value)
        chosen = {}
        for name, own in alone.items():
            cuts = list(dict.fromkeys(own + with_partners[name]))
            most = self.bins - 1 if self.bins else len(cuts)
            chosen[name] = in_order(cuts[:most])
        return replace(self, chosen=chosen, earned=earned, exact=())

    def for_new_rows(self) -> CutRecord:
        """Without the cuts of the exact columns, which are fitted to each row's own decision."""
        return replace(
            self, chosen={name: own for name, own in self.chosen.items() if name not in self.exact}
        )

    def of_part(self, names: Iterable[str]) -> CutRecord:
        """The supported cuts of some columns by themselves, if all pairs were tried."""
        present = {None, *names}
        earned = [cut for cut in self.earned if cut.column in present and cut.partner in present]
        return self.having_earned(earned, [name for name in self.chosen if name in present])


def in_order(cuts: Iterable[Any]) -> list[Any]:
    return sorted(set(cuts), key=_comparable)


def _comparable(cut: Any) -> Any:
    """Python does not compare a day with a moment."""
    return np.datetime64(cut, "us") if isinstance(cut, date) else cut
