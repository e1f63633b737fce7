"""Ways in which a correct answer can mislead its reader."""

import numpy as np
from numpy.typing import NDArray

from reducts.discretize.binned import Binned
from reducts.problem.abilities import EQUAL_CELLS
from reducts.problem.question import flags_of, names_of
from reducts.problem.result import Reduct
from reducts.relations.relation import Subset, without
from reducts.relations.rows import Rows
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Positions
from reducts.support.notes import Note, keyword
from reducts.support.words import listed

_MOST_EXAMINED = 64  # columns with missing cells, at one scan each
_FEW = 0.05  # of the rows


def caveats(binned: Binned, result: Reduct) -> tuple[Note, ...]:
    """What a reader should know about an answer, beyond what its fields say."""
    table = binned.as_table()
    if not (table.has_target and result.attributes) or table.tells_apart:
        return ()
    found = [_gives_the_outcome(result)]
    if result.criterion == "positive" and EQUAL_CELLS.allows(result.goal):
        answer = flags_of(table, result.attributes)
        found.append(_relies_on_missing(table, answer))
        if result.is_reduct:
            found.append(_for_contradictions(table, answer, result))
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


def _is_opposed(blocks: Positions, decisions: Positions, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each row, whether one of the flagged rows of its block has another decision."""
    lowest, highest = np.full(len(blocks), decisions.max()), np.zeros(len(blocks), decisions.dtype)
    np.minimum.at(lowest, blocks[among], decisions[among])
    np.maximum.at(highest, blocks[among], decisions[among])
    return (lowest[blocks] < decisions) | (highest[blocks] > decisions)


def _for_contradictions(table: DecisionTable, answer: Subset, result: Reduct) -> Note | None:
    undecided = result.contradicted + result.unseparated
    if not 0 < undecided <= max(2, _FEW * result.rows) or undecided == result.rows:
        return None
    rows = Rows(table.codes, table.decisions)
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
