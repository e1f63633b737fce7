"""Ways in which a correct answer can mislead its reader."""

from statistics import mean

import numpy as np
from numpy.typing import NDArray

from reducts.api.result import Reduct
from reducts.problem.question import flags_of, names_of
from reducts.relations.blocks import Indices
from reducts.relations.relation import Subset, subset_of, without
from reducts.relations.rows import Rows
from reducts.schema.table import DecisionTable
from reducts.support.notes import Note, keyword
from reducts.support.options import changed
from reducts.support.words import listed

_SHUFFLES = 5
_ALIKE = 0.85  # of the shuffled length
_SAMPLE_ROWS, _SAMPLE_CELLS = 2000, 200_000
_MOST_EXAMINED = 64  # columns with missing cells, at one scan each
_PLAIN_GOAL = {"require", "groups", "costs", "epsilon", "max_size"}  # These leave the relation as it is.
_FEW = 0.05  # of the rows


def caveats(table: DecisionTable, result: Reduct) -> tuple[Note, ...]:
    """What a reader should know about an answer, beyond what its fields say."""
    if not (table.has_target and result.attributes):
        return ()
    found = [_gives_the_outcome(result)]
    if result.criterion == "positive" and not changed(result.goal).keys() - _PLAIN_GOAL:
        answer = flags_of(table, result.attributes)
        found.append(_relies_on_missing(table, answer))
        if result.is_reduct:
            rows = Rows(table.codes, table.decisions)
            found += [
                _chance(table, rows, answer, result.seed),
                _for_contradictions(table, rows, answer, result),
            ]
    return tuple(filter(None, found))


def _gives_the_outcome(result: Reduct) -> Note | None:
    if len(result.attributes) > 1 or result.dependency < 1 or result.columns == 1:
        return None
    [name] = result.attributes
    remedy = f"If it is derived from {result.target}, {keyword('ignore')} removes it."
    return Note("leak", f"{name} alone gives {result.target} for every row. {remedy}")


def _relies_on_missing(table: DecisionTable, answer: Subset) -> Note | None:
    """Names the columns in which nothing but a missing cell tells a decided row from one of another class."""
    members = answer.nonzero()[0].tolist()
    incomplete = [at for at, member in enumerate(members) if table.columns[member].missing is not None]
    if not incomplete:
        return None
    codes, everything = table.codes.take(members, axis=1), np.ones(len(members), np.bool_)
    rows, names = Rows(codes, table.decisions), []
    decided = rows.positive_region(everything)
    for at in incomplete[:_MOST_EXAMINED]:
        column, blocks = table.columns[members[at]], rows.blocks(without(everything, at))
        missing = codes[:, at] == column.missing
        sides = (missing, ~missing), (~missing, missing)
        if any((own & decided & _is_opposed(blocks, table.decisions, other)).any() for own, other in sides):
            names.append(column.name)
    if not names:
        return None
    remedy = f"{keyword('missing', 'wildcard')} lets a missing cell match any value."
    return Note(
        "missing", f"Some rows are told apart only because a cell is missing, in {listed(names)}. {remedy}"
    )


def _is_opposed(blocks: Indices, decisions: Indices, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each row, whether one of the flagged rows of its block has another decision."""
    lowest, highest = np.full(len(blocks), decisions.max()), np.zeros(len(blocks), decisions.dtype)
    np.minimum.at(lowest, blocks[among], decisions[among])
    np.maximum.at(highest, blocks[among], decisions[among])
    return (lowest[blocks] < decisions) | (highest[blocks] > decisions)


def _chance(table: DecisionTable, rows: Rows, answer: Subset, seed: int) -> Note | None:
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
    return Note(
        "chance",
        f"This length could be chance: with the decisions shuffled, greedy reducts have length {lengths}"
        f"{where}, against {real}. The answer only describes these rows, and may not hold for new ones.",
    )


def _greedy_length(rows: Rows) -> int:
    added = rows.grow(np.zeros(rows.width, np.bool_), np.ones(rows.width, np.int64))
    return int(rows.prune(subset_of(added, rows.width), added).sum())


def _for_contradictions(table: DecisionTable, rows: Rows, answer: Subset, result: Reduct) -> Note | None:
    undecided = result.contradicted + result.unseparated
    if not 0 < undecided <= max(2, _FEW * result.rows) or undecided == result.rows:
        return None
    decided = rows.first[rows.weights > 0]
    needed = Rows(table.codes[decided], table.decisions[decided]).prune(answer, answer.nonzero()[0])
    if not (spare := names_of(table, answer & ~needed)):
        return None
    kind = "undecided" if result.unseparated else "contradicted"
    return Note(
        "contradicted",
        f"Kept only to set the {undecided:,} {kind} rows apart: {listed(spare)}. "
        f"Without those rows, {needed.sum()} of these columns would do.",
    )
