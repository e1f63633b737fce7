"""Two ways in which a correct reduct can mislead: it may be chance, or owe its length to a few rows."""

from statistics import mean

import numpy as np

from reducts.api.result import Reduct
from reducts.problem.question import flags_of, names_of
from reducts.relations.relation import Subset, subset_of
from reducts.relations.rows import Rows
from reducts.schema.table import DecisionTable

_SHUFFLES = 5
_ALIKE = 0.85  # of the shuffled length
_SAMPLE_ROWS, _SAMPLE_CELLS = 2000, 200_000
_NAMED = 8
_FEW = 0.05  # of the rows


def caveats(table: DecisionTable, result: Reduct) -> tuple[str, ...]:
    """What a reader should know about a plain reduct of a table with a decision."""
    if (
        not (result.is_reduct and result.attributes and result.criterion == "positive")
        or result.goal.missing != "category"
    ):
        return ()
    rows, answer = Rows(table.codes, table.decisions), flags_of(table, result.attributes)
    found = _chance(table, rows, answer, result.seed), _for_contradictions(table, rows, answer, result)
    return tuple(filter(None, found))


def _chance(table: DecisionTable, rows: Rows, answer: Subset, seed: int) -> str | None:
    if answer.all():
        return None
    rng = np.random.default_rng(seed)
    # Distinct rows only: shuffling among copies of a row would make it contradict itself.
    sample = rng.permutation(rows.size)[: min(_SAMPLE_ROWS, max(200, _SAMPLE_CELLS // rows.width))]
    codes, labels = table.codes[rows.first[sample]], rows.packed.labels[sample] + 1
    sampled = Rows(codes, labels)
    real = min(_greedy_length(sampled), int(sampled.prune(answer, answer.nonzero()[0]).sum()))
    shuffled = sorted(_greedy_length(Rows(codes, rng.permutation(labels))) for _ in range(_SHUFFLES))
    if not real or real < _ALIKE * mean(shuffled):
        return None
    lengths = f"{shuffled[0]}" if shuffled[0] == shuffled[-1] else f"{shuffled[0]} to {shuffled[-1]}"
    where = f" on {len(sample):,} sampled rows" if len(sample) < rows.size else ""
    return (
        f"This length could be chance: with the decisions shuffled, greedy reducts have length {lengths}"
        f"{where}, against {real}. The answer only describes these rows, and may not hold for new ones."
    )


def _greedy_length(rows: Rows) -> int:
    added = rows.grow(np.zeros(rows.width, np.bool_), np.ones(rows.width, np.int64))
    return int(rows.prune(subset_of(added, rows.width), added).sum())


def _for_contradictions(table: DecisionTable, rows: Rows, answer: Subset, result: Reduct) -> str | None:
    if not 0 < result.contradicted <= max(2, _FEW * result.rows) or result.contradicted == result.rows:
        return None
    decided = rows.first[rows.weights > 0]
    needed = Rows(table.codes[decided], table.decisions[decided]).prune(answer, answer.nonzero()[0])
    if not (spare := names_of(table, answer & ~needed)):
        return None
    named = ", ".join(spare) if len(spare) <= _NAMED else f"{len(spare)} columns"
    return (
        f"Kept only to set the {result.contradicted:,} contradicted rows apart: {named}. "
        f"Without those rows, {needed.sum()} of these columns would do."
    )
