"""The answer of `find_plan`: a tree of questions in the user's names and values."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.analysis.result import WithOrigin
from reducts.formats.files import as_source
from reducts.options.calls import ApplyCall
from reducts.options.reading import Reading
from reducts.plans.planning import Route
from reducts.schema.table import Column, DecisionTable
from reducts.support.arrays import Integers, Matrix, Reals
from reducts.support.display import Displayed
from reducts.support.notes import Note
from reducts.support.options import method_takes, part
lazy from reducts.predict.evidence import Evidence
lazy from reducts.rules.rule_set import RuleSet

type HeldOut = Evidence | None
_MOST_LISTED = 8  # values in the label of a branch


@dataclass(frozen=True, slots=True)
class Branch:
    """The answers that lead to one node."""

    label: str  # such as "below 0.006" or "red or green"; "otherwise" if it takes all the other values
    values: tuple[Any, ...]  # or intervals, as text. None stands for a missing cell
    node: Node = field(repr=False)


@dataclass(frozen=True, slots=True)
class Node:
    """A question, or a leaf."""

    column: str | None  # None at a leaf
    decision: Any  # the commonest class of its rows
    others: tuple[Any, ...]  # at a leaf, further classes that no column tells from it
    share: float  # of the rows' weight, that comes here
    cost: float  # of the path, with this question
    branches: tuple[Branch, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan(WithOrigin, Displayed):
    """Which question to ask next, what that costs a row, and how far it is proven to be the cheapest."""

    root: Node = field(repr=False)
    mean_cost: float  # of the table's rows, by their weights. Without costs, each column or group costs 1
    max_cost: float  # of the dearest path
    lower_bound: float  # no plan has a lower mean
    optimal: bool
    fixed_cost: float  # of the cheapest set of columns that serves every row, or of the model's columns
    fixed_optimal: bool  # whether no set is cheaper
    attributes: tuple[str, ...]  # the columns that any path asks, in input order
    questions: int  # nodes that are no leaves
    rows: int
    undecided: int  # rows that may end at a leaf of several classes
    target: str
    has_target: bool = field(repr=False)  # if not, a decision is a row's position, from 0
    priced: bool
    wildcards: bool  # whether a missing cell follows every branch
    follows_model: bool
    mixtures: int  # rows that were made from the table's and labelled by the model
    set_aside: Mapping[str, str]
    bins: Mapping[str, Sequence[Any]]
    notes: tuple[str, ...]
    seed: int
    stop_reason: str
    evaluations: int
    seconds: float
    evidence: HeldOut = field(default=None, repr=False)  # beside all columns, or beside the model
    held_out_cost: float | None = None  # the mean that held-out rows paid
    agreement: float | None = None  # the share of held-out rows that got the model's decision

    @method_takes(ApplyCall)
    def follow(self, call: ApplyCall) -> tuple[NDArray[Any], Reals]:
        """The decision for each row of a file, a frame or an array, and what it paid.

        A row that finds no branch gets the commonest class of its node. If there is a model, the row pays
        for all of the model's columns instead, and gets its decision.
        """
        route, model = vars(self)["_route"], vars(self)["_model"]
        X, options = call.X, replace(part(Reading, call), keeps_empty_rows=True)
        if not isinstance(X, DecisionTable):
            # A few rows of text may not show that their first line is a header, but the plan's names do.
            has_names = not all(name[0] == "x" and name[1:].isdecimal() for name in self.attributes)
            if options.header is None and has_names and isinstance(X, str | os.PathLike):
                options = replace(options, header=True)
            X = as_source(X, options)
        codes, notes = route.read(X, options)
        for note in notes:
            if isinstance(note, Note) and note.kind == "unreadable":
                warnings.warn(str(note), stacklevel=3)
        labels, paid = followed(route, model, X, codes)
        classes = np.fromiter(route.classes, object)
        is_uniform = len(set(map(type, classes))) == 1 and isinstance(classes[0], int | float)
        return (np.array(classes.tolist()) if is_uniform else classes)[labels], paid


def followed(route: Route, model: RuleSet | None, X: Any, codes: Matrix[np.uint32]) -> tuple[Integers, Reals]:
    """The class of each row and what it paid, with the model for those that find no branch."""
    labels, paid, strayed = route.follow(codes)
    if model is not None and strayed.any():
        labels[strayed] = model.apply(X).labels[strayed]
        paid[strayed] = route.prices.amounts(route.prices.whole.sum())
    return labels, paid


def root_of(route: Route, codes: Matrix[np.uint32], weights: Reals) -> Node:
    """The tree in the user's terms, with the shares of some rows."""
    tree, classes = route.tree, list(route.classes)
    shares = np.zeros(len(tree.asked))
    for visit in tree.walk(codes):
        np.add.at(shares, visit.nodes, visit.shares * weights[visit.rows])
    branches, nodes = tree.branches(), {}
    answers: dict[int, set[int]] = {}  # by column, the codes that any branch takes
    for j, own in zip(tree.asked.tolist(), branches, strict=True):
        answers.setdefault(j, set()).update(*own.values())
    described = zip(
        tree.asked.tolist(),
        (shares / shares[0]).tolist(),
        route.prices.amounts(tree.spent).tolist(),
        strict=True,
    )
    for node, (j, share, cost) in reversed(list(enumerate(described))):
        labels = iter(route.weights[node])
        decision = classes[next(labels)]
        if j < 0:
            nodes[node] = Node(None, decision, tuple(classes[label] for label in labels), share, cost, ())
            continue
        column, ways = route.columns[j], list(branches[node].items())
        texts = [_label(column, codes) for _, codes in ways]
        is_complete = sum(len(codes) for _, codes in ways) == len(answers[j])
        if is_complete and len(ways[-1][1]) > (0 if column.cuts is not None and len(ways) == 2 else 2):
            texts[-1] = "otherwise"
        own_branches = (
            Branch(text, tuple(column.values[code] for code in codes), nodes.pop(child))
            for text, (child, codes) in zip(texts, ways, strict=True)
        )
        nodes[node] = Node(column.name, decision, (), share, cost, tuple(own_branches))
    return nodes[0]


def _label(column: Column, codes: Sequence[int]) -> str:
    known = sorted(code for code in codes if code != column.missing)
    if column.cuts is None:
        texts = [str(column.values[code]) or "empty" for code in known[:_MOST_LISTED]]
        texts += [f"{len(known) - _MOST_LISTED:,} other values"] * (len(known) > _MOST_LISTED)
    else:
        runs = ([code for _, code in run] for _, run in groupby(enumerate(known), lambda at: at[1] - at[0]))
        texts = [_interval(column.cuts, run[0], run[-1]) for run in runs]
    return " or ".join(texts + ["missing"] * (len(known) < len(codes)))


def _interval(cuts: Sequence[Any], first: int, last: int) -> str:
    """Neighbouring intervals as one. A value on a cut lies above it."""
    if first == 0:
        return "known" if last == len(cuts) else f"below {cuts[last]}"
    return f"from {cuts[first - 1]}" + (f" to below {cuts[last]}" if last < len(cuts) else "")
