"""The effort model. Work is counted, never timed, in units of under a nanosecond."""

import numpy as np
from numpy.typing import NDArray

from reducts.relations.relation import Relation

DEFAULT_EFFORT = 60_000_000_000


def scan_effort(rows: Relation) -> int:
    """Of trying one subset on the rows."""
    return 20_000 + rows.size * (rows.effort_a_row + rows.width // 64)


def next_limit(costs: NDArray[np.int64], bound: int) -> int:
    """The cost to rule out next: the bound, plus half an average price, which unit prices round to 0."""
    return bound + int(costs.sum()) // (2 * len(costs))
