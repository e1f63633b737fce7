"""The check of a bound, by a plain branch and bound over a few conflicts."""

import numpy as np
from numpy.typing import NDArray

from reducts.verify import TooMuchWork, VerificationError


def confirm_bound(
    conflicts: NDArray[np.bool_], distance: int, costs: list[int], required: list[int], bound: int, work: int
) -> None:
    """Whatever holds the required items and `distance` of each conflict (or all) must cost `bound` or more.

    A set of items is an integer whose lowest bit is the cheapest item. `work` counts conflicts looked at.
    """
    order, prices = np.argsort(costs, kind="stable").tolist(), sorted(costs)
    sets = [int.from_bytes(np.packbits(line[order], bitorder="little"), "little") for line in conflicts]
    demands = [(items, min(distance, items.bit_count())) for items in set(sets)]
    # A node has its parent's unmet demands and cost, and the items that it takes and rules out.
    nodes = [(demands, 0, sum(1 << order.index(item) for item in required), 0)]
    seen: dict[frozenset[tuple[int, int]], int] = {}  # demands searched already, and from what cost
    while nodes:
        demands, cost, taken, ruled_out = nodes.pop()
        if (work := work - len(demands) - 1) < 0:
            raise TooMuchWork
        left, cost = ~(taken | ruled_out), cost + _cheapest(taken, taken.bit_count(), prices)
        demands = [(own & left, n) for own, need in demands if (n := need - (own & taken).bit_count()) > 0]
        demands.sort(key=lambda demand: demand[0].bit_count() - demand[1])
        used, at_least = 0, cost
        for items, need in demands:  # Demands that share no item are each paid for in full.
            if not items & used:
                used, at_least = used | items, at_least + _cheapest(items, need, prices)
        if at_least >= bound or cost >= seen.get(key := frozenset(demands), bound):
            continue
        if not demands:
            raise VerificationError("its lower bound does not follow from its certificate")
        seen[key] = cost
        items, need = demands[0]
        if items.bit_count() == need:
            nodes.append((demands, cost, items, 0))
        elif items.bit_count() > need:
            nodes += [(demands, cost, 0, items & -items), (demands, cost, items & -items, 0)]


def _cheapest(items: int, count: int, prices: list[int]) -> int:
    """The cost of the `count` cheapest of the items, or of all if they are fewer."""
    cost = 0
    while items and count:
        cost, items, count = cost + prices[(items & -items).bit_length() - 1], items & (items - 1), count - 1
    return cost
