"""A plan as arrays, from the nodes that the search traced, and the way of rows through it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.plans.memo import GAP
from reducts.support.arrays import Flags, Indices, Integers, Matrix, Reals

_CODES = 1 << 32  # An edge's key is its node times this, plus its code.


class Item(NamedTuple):
    """A column or a group, which is paid for once on a path."""

    columns: Sequence[int]
    price: float
    answers: Matrix[np.uint32] | None = None  # of a group: its columns' codes, for each value of the item


class Visit(NamedTuple):
    """The rows that are at one depth. A row with gaps may be at several nodes, each with a share."""

    rows: Indices
    nodes: Integers
    shares: Reals
    ends: Flags  # at a leaf, or for want of a branch


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes come after their parents."""

    asked: Integers  # by node, a column, or -1 at a leaf
    spent: Reals  # by node, the cost of the path, with its own question
    keys: Integers  # by edge, in rising order
    children: Integers  # by edge

    @cached_property
    def first_edges(self) -> Indices:
        return self.keys.searchsorted(np.arange(len(self.asked) + 1) * _CODES)

    def branches(self) -> list[dict[int, list[int]]]:
        """For each node, the codes that lead to each of its children."""
        found: list[dict[int, list[int]]] = [{} for _ in self.asked]
        for key, child in zip(self.keys.tolist(), self.children.tolist(), strict=True):
            found[key // _CODES].setdefault(child, []).append(key % _CODES)
        return found

    def walk(self, codes: Matrix[np.uint32]) -> Iterator[Visit]:
        """Take rows from the root down. A gap follows every edge, with an even share."""
        rows, nodes, shares = np.arange(len(codes)), np.zeros(len(codes), np.int64), np.ones(len(codes))
        while len(rows):
            edges, ways = np.zeros(len(rows), np.intp), np.zeros(len(rows), np.intp)
            if len(going := np.flatnonzero(self.asked[nodes] >= 0)):
                at = nodes[going]
                answers, first = codes[rows[going], self.asked[at]], self.first_edges[at]
                keys = at * _CODES + answers
                found = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
                edges[going] = np.where(answers == GAP, first, found)
                ways[going] = np.where(
                    answers == GAP, self.first_edges[at + 1] - first, self.keys[found] == keys
                )
            yield Visit(rows, nodes, shares, ways == 0)
            edges = (edges - ways.cumsum() + ways).repeat(ways) + np.arange(ways.sum())
            rows, nodes, shares = (
                rows.repeat(ways),
                self.children[edges],
                (shares / ways.clip(1)).repeat(ways),
            )

    def ends(self, codes: Matrix[np.uint32]) -> tuple[Indices, Integers, Reals]:
        """The rows in order, the nodes where they end, and their shares. Only gaps make a row repeat."""
        parts = [[each[visit.ends] for each in visit[:3]] for visit in self.walk(codes)]
        rows, nodes, shares = map(np.concatenate, zip(*parts, strict=True))
        order = rows.argsort(kind="stable")
        return rows[order], nodes[order], shares[order]


class _Steps:
    """Subplans, numbered so that equal ones get one number. Answers that lead to the same share a branch."""

    def __init__(self, alike: Sequence[dict[int, list[int]]]) -> None:
        self.alike = alike
        self.numbers: dict[tuple[Any, ...], int] = {}  # of (column, item, branches), or (-1, label, ())

    def leaf(self, label: int) -> int:
        return self.numbers.setdefault((-1, label, ()), len(self.numbers))

    def question(self, item: int, column: int, following: dict[int, int]) -> int:
        """`following` has the step that each code leads to. If that is always the same, nothing is asked."""
        branches: dict[int, list[int]] = defaultdict(list)
        for code in sorted(following):
            branches[following[code]] += self.alike[column].get(code, [code])
        if len(branches) == 1:
            return next(iter(branches))
        own = tuple((step, tuple(codes)) for step, codes in branches.items())
        return self.numbers.setdefault((column, item, own), len(self.numbers))

    def of_group(self, item: int, columns: Sequence[int], answers: Matrix[np.uint32], steps: Integers) -> int:
        """Ask a group's columns one by one, until the lines of `answers` that are left share their step."""
        if (steps == steps[0]).all():
            return int(steps[0])

        def pairs_left(j: int) -> tuple[float, int]:
            sizes = np.unique(answers[:, j], return_counts=True)[1]
            alike = np.unique(steps * _CODES + answers[:, j], return_counts=True)[1]
            return sizes @ sizes - alike @ alike if len(sizes) > 1 else np.inf, len(sizes)

        line = answers[:, best := min(range(len(columns)), key=pairs_left)]
        following = {
            code: self.of_group(item, columns, answers[line == code], steps[line == code])
            for code in np.unique(line).tolist()
        }
        return self.question(item, columns[best], following)


def tree_of(traced: NDArray[Any], items: Sequence[Item], alike: Sequence[dict[int, list[int]]]) -> Tree:
    """The tree of the search's nodes. `alike` has, by column, all the codes that some stand for."""
    steps, step = _Steps(alike), 0
    following: dict[int, dict[int, int]] = defaultdict(dict)
    for node, (parent, value, label, item) in reversed(list(enumerate(traced.tolist()))):
        if item < 0:
            step = steps.leaf(label if label >= 0 else -1 - node)
        elif (answers := items[item].answers) is None:
            step = steps.question(item, items[item].columns[0], following.pop(node))
        else:
            values, below = np.array(list(following.pop(node).items())).T
            step = steps.of_group(item, items[item].columns, answers[values], below)
        following[parent][value] = step

    definitions, asked, spent, edges = list(steps.numbers), [], [], []
    waiting = [(step, 0.0, 0)]  # with what was spent before, and the items that were paid, as bits
    for node, (step, cost, paid) in enumerate(waiting):
        column, item, branches = definitions[step]
        if column >= 0 and not paid >> item & 1:
            cost, paid = cost + items[item].price, paid | 1 << item
        asked.append(column)
        spent.append(cost)
        for child, codes in branches:
            edges += [(node * _CODES + code, len(waiting)) for code in codes]
            waiting.append((child, cost, paid))
    keys, children = np.array(sorted(edges), np.int64).reshape(-1, 2).T.copy()
    return Tree(np.array(asked), np.array(spent), keys, children)
