"""What the selection needs of a model."""

from dataclasses import dataclass
from typing import Protocol

lazy from reducts.support.arrays import Integers, Reals


@dataclass(frozen=True, eq=False)
class Fit:
    """A model's account of some attributes. Predictions have a line for each row."""

    credit: Reals  # for each of the attributes: how much it helps on rows that were not learnt from
    held_out: Reals  # predictions for the rows to learn from, each made without that row
    asked: Reals  # predictions for the other rows of the sample


class Predictor(Protocol):
    """A model of one `Sample`."""

    def predict(self, attributes: Integers) -> Reals:
        """Its best predictions from these attributes, for the rows that are asked about."""
        ...


class Judge(Predictor, Protocol):
    """A model that is quick enough to compare hundreds of subsets."""

    def fit(self, attributes: Integers) -> Fit: ...

    def novelty(self, attributes: Integers) -> Reals:
        """For each attribute, the share of its credit that those before it could not earn in its place."""
        ...

    def affordable(self, size: int) -> int:
        """How many subsets of this size a search may fit."""
        ...

    def closer(self) -> Judge:
        """The same model, with less left to chance."""
        ...
