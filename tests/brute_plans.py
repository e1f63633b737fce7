"""The cheapest plan by its definition, in fractions, and a plain walk through a plan."""

from fractions import Fraction
from functools import cache


def least_mean(X, y, prices, weights, groups=None, gap=None):
    """Ask one column at a time, and pay for its group once. A `gap` is shared among the branches."""
    group_of = groups or list(range(len(X[0])))

    @cache
    def least(rows, paid):
        totals = []
        for column in range(len(X[0])) if len({y[row] for row, _ in rows}) > 1 else ():
            values, group = {X[row][column] for row, _ in rows} - {gap}, group_of[column]
            if len(values) > 1:
                total = 0 if group in paid else prices[group] * sum(weight for _, weight in rows)
                for value in values:
                    part = tuple(
                        (row, weight / len(values) if X[row][column] == gap else weight)
                        for row, weight in rows
                        if X[row][column] in (value, gap)
                    )
                    total += least(part, paid | {group} if groups else paid)
                totals.append(total)
        return min(totals, default=0)

    return least(tuple(enumerate(map(Fraction, weights))), frozenset()) / Fraction(sum(weights))


def leaves(node, cells):
    """The leaves that a row reaches, given its cells by name. "?" follows every branch."""
    if node.column is None:
        return [node]
    cell = cells[node.column]
    taken = [branch for branch in node.branches if cell == "?" or cell in branch.values]
    return [leaf for branch in taken for leaf in leaves(branch.node, cells)]
