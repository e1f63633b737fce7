"""What a selection scores when one of its columns fails, and which other column best takes its place."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reducts.predict.blas import one_blas_thread
from reducts.predict.candidates import Candidates
from reducts.predict.models import Fit
from reducts.predict.outcome import Response, metric_score, subset_score
from reducts.predict.sample import Sample
from reducts.support.arrays import Integers

_FEW_KEPT = 12  # up to which the best item that was left out is tried as well as the most alike
_LEAST_GAIN = 0.001  # of the score, for which a replacement is named


@dataclass(frozen=True)
class Failure:
    """The scores without one kept item, by a model that was fitted anew, less that with all kept items."""

    change: float
    replacement: int | None  # an item that was not kept; None if none helps
    change_if_replaced: float | None


@one_blas_thread()
def failures(
    fit: Callable[[Integers], Fit],
    sample: Sample,
    candidates: Candidates,
    kept: Integers,
    ranking: Integers,
    tested: Response | None,
) -> list[Failure]:
    """For each kept item. Scores are of out-of-bag rows, or of the sample's test rows if they are `tested`.

    Test rows never choose the replacement.
    """

    def scores(items: list[int]) -> tuple[float, float]:
        own = fit(candidates.attributes(items))
        shown = metric_score(tested, own.test) if tested else metric_score(sample.outcome, own.out_of_bag)
        return subset_score(sample.outcome, own.out_of_bag), shown

    whole, others = scores(kept.tolist())[1], ranking[~np.isin(ranking, kept)].tolist()
    alike = _most_alike(sample, candidates, kept, others)

    def fail(item: int) -> Failure:
        rest = [each for each in kept.tolist() if each != item]
        compared, shown = scores(rest)
        offers = dict.fromkeys([*alike[item], *others[: len(kept) <= _FEW_KEPT]])
        replaced = {offer: scores([*rest, offer]) for offer in offers}
        best = max(replaced, key=lambda offer: replaced[offer][0], default=None)
        if best is None or replaced[best][0] < compared + _LEAST_GAIN:
            return Failure(shown - whole, None, None)
        return Failure(shown - whole, best, replaced[best][1] - whole)

    return list(map(fail, kept.tolist()))  # A model keeps its ridges between fits, so their order matters.


def _most_alike(
    sample: Sample, candidates: Candidates, kept: Integers, others: list[int]
) -> dict[int, list[int]]:
    """For each kept item, the other that says most of what it alone says: by partial rank correlation."""
    attributes = candidates.attributes(kept)
    pairs = np.flatnonzero(np.isin(candidates.pair_items, others))
    if not len(pairs):
        return {item: [] for item in kept.tolist()}
    own, offered = sample.ranks(attributes), sample.ranks(candidates.pair_attributes[pairs])
    inverse, shared = np.linalg.inv(own @ own.T + 1e-3 * np.eye(len(own))), own @ offered.T
    slopes = inverse @ shared
    explained = slopes**2 / inverse.diagonal()[:, None]  # of each offer, by each kept attribute alone
    partial = explained / (explained + (1 - (slopes * shared).sum(axis=0)).clip(1e-3))
    by_item = {item: partial[np.isin(attributes, candidates.attributes([item]))] for item in kept.tolist()}
    return {
        item: [int(candidates.pair_items[pairs[rows.max(axis=0).argmax()]])] for item, rows in by_item.items()
    }
