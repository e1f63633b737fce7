"""From rows in codes to a plan that knows its decisions, and can follow new rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from reducts.options.reading import Reading
from reducts.plans.memo import GAP
from reducts.plans.search import Task, search
from reducts.plans.tree import Item, Tree, tree_of
from reducts.relations.equality.rows import Rows
from reducts.schema.table import Column
from reducts.support.arrays import Codes, Flags, Integers, Matrix, Positions, Reals
from reducts.support.budget import Meter
from reducts.support.errors import InputError
from reducts.support.notes import keyword
from reducts.tables.new_rows import read_rows


class Prices(NamedTuple):
    """The columns of each item, its price as a whole number, and what 1 stands for."""

    members: Sequence[Sequence[int]]
    whole: Integers
    unit: Fraction | int

    def amounts(self, whole: Any) -> Any:
        """Costs in the user's terms."""
        return whole * float(self.unit.numerator) / float(self.unit.denominator)


@dataclass(frozen=True, eq=False, kw_only=True)
class Examples:
    """The rows that a plan must decide."""

    columns: Sequence[Column]
    codes: Codes
    decisions: Positions
    classes: Sequence[Any]
    weights: Reals
    prices: Prices
    wildcards: bool = False  # whether a missing cell follows every branch
    alike: Sequence[dict[int, list[int]]] | None = None  # by column, all the codes that some stand for


@dataclass(frozen=True, eq=False)
class Route:
    """A tree with what reads new rows for it, and with the classes of the examples at each node."""

    tree: Tree
    columns: Sequence[Column]
    classes: Sequence[Any]
    prices: Prices
    wildcards: bool
    weights: list[dict[int, float]]  # by node, the weight of each class, the commonest first

    def read(self, X: Any, options: Reading | None = None) -> tuple[Matrix[np.uint32], tuple[str, ...]]:
        """New rows in the tree's codes, and the notes on them. Columns that are never asked may be absent."""
        asked = np.unique(self.tree.asked[self.tree.asked >= 0])
        rows = read_rows(X, [self.columns[j] for j in asked.tolist()], options)
        codes = np.zeros((len(rows.is_data), len(self.columns)), np.uint32, order="F")
        codes[:, asked] = (
            np.where(rows.missing | rows.unreadable, GAP, rows.codes) if self.wildcards else rows.codes
        )
        return codes, rows.notes

    def follow(self, codes: Matrix[np.uint32]) -> tuple[Integers, Reals, Flags]:
        """For each row its class, what it paid, and whether it found no branch.

        A row that follows several branches pays their mean, and gets the class that most of them allow.
        """
        rows, nodes, shares = self.tree.ends(codes)
        paid = self.prices.amounts(np.bincount(rows, shares * self.tree.spent[nodes]))
        labels = np.zeros(len(codes), np.int64)
        labels[rows] = np.array([next(iter(weights)) for weights in self.weights])[nodes]
        votes: dict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for row, node, share in zip(
            *(each[shares < 1].tolist() for each in (rows, nodes, shares)), strict=True
        ):
            for label in self.weights[node]:
                votes[row][label] += share
        for row, own in votes.items():
            labels[row] = Counter(own).most_common(1)[0][0]
        return labels, paid, np.bincount(rows, self.tree.asked[nodes] >= 0) > 0

    def class_shares(self, codes: Matrix[np.uint32]) -> Reals:
        """For each row, the share of each class among the examples that end where it does."""
        rows, nodes, shares = self.tree.ends(codes)
        used, place = np.unique(nodes, return_inverse=True)
        by_node, by_row = np.zeros((len(used), len(self.classes))), np.zeros((len(codes), len(self.classes)))
        for line, node in zip(by_node, used.tolist(), strict=True):
            line[list(self.weights[node])] = list(self.weights[node].values())
        np.add.at(
            by_row, rows, shares[:, None] * (by_node / by_node.sum(axis=1, keepdims=True).clip(1e-300))[place]
        )
        return by_row


class Planned(NamedTuple):
    route: Route
    codes: Matrix[np.uint32]  # of the examples, as the route takes them
    lower_bound: float
    stop_reason: str


def plan_for(examples: Examples, meter: Meter, effort: float, fixed: Flags | None = None) -> Planned:
    """The cheapest plan found. `fixed` has the items of a set that decides every row."""
    prices, codes = examples.prices, examples.codes.astype(np.uint32, order="F")
    for j, column in enumerate(examples.columns if examples.wildcards else ()):
        codes[codes[:, j] == column.missing, j] = GAP
    first, labels, weights = _distinct(examples, has_gaps=codes.max(initial=0) == GAP)
    lines, items = np.empty((len(prices.members), len(first)), np.uint32), []
    for line, members, price in zip(lines, prices.members, prices.whole.tolist(), strict=True):
        if len(members) == 1:
            line[:], answers = codes[:, members[0]][first], None
        else:
            answers, line[:] = np.unique(codes[np.ix_(first, members)], axis=0, return_inverse=True)
            _refuse_gaps(answers)
        items.append(Item(members, price, answers))
    fixed = np.zeros(len(items), np.bool_) if fixed is None else fixed
    found = search(
        Task(lines, labels, weights, prices.whole.astype(float), fixed), meter, effort, float(prices.unit)
    )
    tree = tree_of(found.nodes, items, examples.alike or [{}] * codes.shape[1])
    by_class = _class_weights(tree, codes, examples)
    route = Route(tree, examples.columns, examples.classes, prices, examples.wildcards, by_class)
    return Planned(route, codes, found.lower_bound * float(prices.unit), found.stop_reason)


def _refuse_gaps(answers: Matrix[np.uint32]) -> None:
    if answers.max() == GAP:
        raise InputError(
            f"a plan cannot honour {keyword('groups')} of columns whose missing cells follow every branch; "
            f"{keyword('missing', 'category')} makes a missing cell a value of its own"
        )


def labelled_rows(codes: Codes, decisions: Positions) -> Rows:
    """Equal rows of unequal outcomes get a label of their own, so that a leaf is a set with one label."""
    rows = Rows(codes, decisions)
    if rows.full_positive == len(codes):
        return rows
    return Rows(codes, np.where(rows.weights[rows.merged] > 0, decisions, decisions.max() + 1 + rows.merged))


def _distinct(examples: Examples, has_gaps: bool) -> tuple[Positions, Positions, Reals]:
    """One of each set of equal rows, in the order of their labels, with those and the summed weights."""
    labels, weights = examples.decisions, examples.weights
    first = np.arange(len(labels), dtype=np.int32)
    if not has_gaps:
        rows = labelled_rows(examples.codes, labels)
        first, labels, weights = rows.first, rows.packed.labels, np.bincount(rows.merged, weights)
    order = labels.argsort(kind="stable")
    return first[order], labels[order].astype(np.int32), weights[order]


def _class_weights(tree: Tree, codes: Matrix[np.uint32], examples: Examples) -> list[dict[int, float]]:
    found: list[dict[int, float]] = [{} for _ in tree.asked]
    count = len(examples.classes)
    for rows, nodes, shares, _ in tree.walk(codes):
        cells, place = np.unique(nodes * count + examples.decisions[rows], return_inverse=True)
        weights = np.bincount(place, shares * examples.weights[rows])
        order = (-weights).argsort(kind="stable")
        for cell, weight in zip(cells[order].tolist(), weights[order].tolist(), strict=True):
            found[cell // count][cell % count] = weight
    return found
