"""What an answer says about tolerances, spares, wrong labels and rows that cannot be told apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reducts.problem.posing import asks_every_pair
from reducts.problem.question import MOST_COUNTED, Question
from reducts.relations.equality.rows import Rows
from reducts.relations.relation import Subset
from reducts.relations.tolerance.tolerant import DistantRows, TolerantRows, alike_on
from reducts.tables.markers import Marker, markers_among

MOST_LISTED = 1000  # pairs, and groups of names


@dataclass(frozen=True, kw_only=True)
class Margins:
    """The fields that `Reduct` and `Check` share. Rows are numbered from 0."""

    # By column, with the radius in the column's own unit.
    tolerances: Mapping[str, float | str] = field(default_factory=dict, hash=False, repr=False)
    # Pairs of rows that even all columns tell apart fewer than `min_distance` times, and the first of them.
    unprotected: int = field(default=0, repr=False)
    more_unprotected: bool = field(default=False, repr=False)  # whether counting stopped at a million
    unprotected_pairs: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    # Under `max_errors`: the rows that lose their vote; their weight, where an average row weighs 1; the
    # same with all columns; and how much more than that is allowed.
    errors: tuple[int, ...] = field(default=(), repr=False)
    error_weight: float | None = field(default=None, repr=False)
    full_error_weight: float | None = field(default=None, repr=False)
    allowed_errors: float | None = field(default=None, repr=False)
    within_errors: bool = field(default=True, repr=False)  # false if it makes more than are allowed
    # Where the decision names the rows: groups of names of which no column separates any two.
    inseparable: tuple[tuple[Any, ...], ...] = field(default=(), repr=False)
    markers: tuple[Marker, ...] = field(default=(), repr=False)  # the attributes that hold genotypes


def margins_of(question: Question, attributes: Subset) -> dict[str, Any]:
    """The fields of `Margins` that apply."""
    fields: dict[str, Any] = {"tolerances": question.tolerances}
    if isinstance(question.problem.rows, DistantRows):
        fields["unprotected"], fields["unprotected_pairs"] = _unprotected(question, question.problem.rows)
        fields["more_unprotected"] = fields["unprotected"] == MOST_COUNTED
    if vote := question.problem.requirement.vote:
        wrong, numbers = vote.wrong(attributes), np.asarray(question.table.row_numbers)
        fields["errors"] = tuple(numbers[wrong].tolist())
        weight, allowed = vote.weight_of(wrong), question.problem.requirement.allowed_errors
        fields["error_weight"] = question.in_rows(weight)
        fields["within_errors"] = vote.total - weight >= vote.full - allowed
        fields["full_error_weight"] = question.in_rows(vote.total - vote.full)
        fields["allowed_errors"] = question.in_rows(allowed)
    if question.rows.full_positive < question.total and asks_every_pair(question.table, question.goal):
        fields["inseparable"] = _inseparable(question)
    if question.table.markers and type(question) is Question:  # An engine's table is a sample.
        fields["markers"] = tuple(markers_among(question.table, attributes.nonzero()[0].tolist()).values())
    return fields


def _unprotected(question: Question, rows: DistantRows) -> tuple[int, tuple[tuple[int, int], ...]]:
    """How many pairs there are, up to `MOST_COUNTED`, and some. Of equal rows, the first stands for all."""
    weights, numbers = rows.neighbours.weights, np.asarray(question.table.row_numbers)
    count, listed = 0, list[list[int]]()
    for pairs in rows.unprotected():
        count += int(weights[pairs[:, 0]] @ weights[pairs[:, 1]])
        listed += np.sort(numbers[rows.neighbours.first[pairs[: MOST_LISTED - len(listed)]]]).tolist()
        if count >= MOST_COUNTED:
            break
    return min(count, MOST_COUNTED), tuple((one, other) for one, other in sorted(listed))


def _inseparable(question: Question) -> tuple[tuple[Any, ...], ...]:
    """Equal rows form one group. Being alike is not transitive, so other rows come in pairs of groups."""
    rows, table = question.rows, question.table
    equal = rows.equal if isinstance(rows, TolerantRows) else rows
    assert isinstance(equal, Rows)
    joined: list[list[int]] = []
    if isinstance(rows, TolerantRows):
        for pairs in rows.neighbours.pairs(alike_on(np.ones(rows.width, np.bool_)), rows.anchors):
            joined += equal.merged[rows.neighbours.first[pairs[:MOST_LISTED]]].tolist()
            if len(joined) >= MOST_LISTED:
                break
    joined += np.setdiff1d((equal.weights == 0).nonzero()[0], joined)[:MOST_LISTED, None].tolist()
    order = equal.merged.argsort(kind="stable")
    starts = equal.merged[order].searchsorted(np.arange(equal.size + 1))
    groups = []
    for blocks in sorted(map(sorted, joined))[:MOST_LISTED]:
        members = np.sort(np.concatenate([order[starts[block] : starts[block + 1]] for block in blocks]))
        groups.append(
            tuple(table.target.values[code] for code in dict.fromkeys(table.decisions[members].tolist()))
        )
    return tuple(groups)
