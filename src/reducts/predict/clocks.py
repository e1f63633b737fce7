"""Columns that only say where a row stands, such as dates and run numbers.

Among neighbouring rows they seem to predict well, and on later rows they have values never seen.
"""

from collections.abc import Collection

import numpy as np

from reducts.predict.ensemble import Ensemble
from reducts.predict.folds import deal, forward_folds
from reducts.predict.outcome import Outcome
from reducts.predict.sample import Sample
from reducts.predict.scores import score, variance_of
from reducts.predict.splitting import Split, clocks_of
from reducts.schema.table import DecisionTable

REASON = "only places a row in time"
_CLEAR_GAIN = 0.02
_FOLDS, _MOST_ROWS = 5, 4000
_FEW_CLOCKS = 6  # up to which each is also tried alone


def idle_clocks(
    table: DecisionTable, outcome: Outcome, split: Split, seed: int, keep: Collection[int] = ()
) -> dict[str, str]:
    """The clocks that do not clearly help on held-out stretches, each with the reason for setting it aside.

    The attributes in `keep` are never among them.
    """
    clocks = [attribute for attribute in clocks_of(table, split) if attribute not in keep]
    others = np.setdiff1d(np.arange(table.codes.shape[1]), clocks)
    if not clocks or not len(others):
        return {}
    rng = np.random.default_rng([seed, 5])
    sample = Sample.of(table, outcome, split, rng, most_rows=_MOST_ROWS)
    rows = np.arange(sample.height)
    if split.kind == "forward":
        folds = forward_folds(rows, _FOLDS)
    else:
        folds = deal(sample.outcome, sample.split, rows, _FOLDS, rng)
    models = [(Ensemble(sample.fold(fold), seed), sample.outcome.rows(fold.held_out)) for fold in folds]
    variance = variance_of(sample.outcome) if outcome.numeric else None

    def scores(added: list[int]) -> np.ndarray:
        attributes = np.append(others, added).astype(np.int64)
        return np.array([score(truth, model.predict(attributes), variance) for model, truth in models])

    without = scores([])

    def gains(added: list[int]) -> bool:
        by_fold = (scores(added) - without)[~np.isnan(without)]
        return bool(len(by_fold) and by_fold.mean() > _CLEAR_GAIN)

    if gains(clocks):
        # A table that is sorted by its best column must keep that one.
        useful = [clock for clock in clocks if gains([clock])] if 1 < len(clocks) <= _FEW_CLOCKS else []
        clocks = [clock for clock in clocks if useful and clock not in useful]
    return {table.names[clock]: REASON for clock in clocks}
