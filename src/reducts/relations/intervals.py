"""Cells as intervals of codes, so that one test serves equality, tolerances and wildcards.

Codes follow the order of the values. A cell reaches from its own code up to that of the largest value
within its tolerance, and a wildcard spans all codes. Two cells are alike when their intervals meet.
Floating point enters only here, once for each distinct value.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reducts.kernels.jit import inlined, kernel, step
from reducts.relations.relation import Conflicts
from reducts.support.arrays import Codes, Matrix, Positions

type Ends = Matrix[np.uint16 | np.uint32]  # of intervals of codes
type Reach = NDArray[np.int32]  # by code, the highest code that is alike

_EPSILON = float(np.finfo(np.float64).eps)
_AMOUNT_ROUNDING = 1e-12  # relative error allowed for in a tolerance, which may itself be computed
_MOST_ROUNDING = 1e-3  # Rounding widens a tolerance by at most this share, however large the values.


@dataclass(frozen=True)
class Likeness:
    """Which different codes tell nothing apart. By default none."""

    reaches: Mapping[int, Reach] = field(default_factory=dict)  # by attribute
    wildcards: Sequence[int | None] = ()  # for each attribute, the code that matches any
    outcome: Reach | None = None


class Intervals(NamedTuple):
    """Rows in order of outcome. Two rows are opposed when their outcomes' intervals do not meet."""

    low: Ends  # rows by attributes
    high: Ends
    outcome_low: Positions
    outcome_high: Positions
    top: int  # the high end of a wildcard, above every code


def intervals_of(codes: Codes, outcomes: Positions, likeness: Likeness) -> Intervals:
    """The intervals of rows whose outcomes ascend."""
    highest = max([int(codes.max()), *(len(reach) for reach in likeness.reaches.values())])
    low: Ends = codes.astype(np.uint16 if highest < np.iinfo(np.uint16).max else np.uint32)
    top, high = int(np.iinfo(low.dtype).max), low
    if likeness.reaches or likeness.wildcards:
        high = low.copy()
    for attribute, reach in likeness.reaches.items():
        high[:, attribute] = reach.take(codes[:, attribute])
    if likeness.wildcards:
        gaps = codes == np.array([-1 if code is None else code for code in likeness.wildcards])
        low[gaps], high[gaps] = 0, top
    outcome_high = outcomes if likeness.outcome is None else likeness.outcome[outcomes]
    return Intervals(low, high, outcomes, outcome_high, top)


@inlined
def _is_within(lower: float, upper: float, amount: float, share: float) -> bool:
    """A difference of exactly the tolerance is within it, however 0.4 − 0.1 is rounded."""
    magnitude = max(abs(lower), abs(upper))
    allowed = amount + share * magnitude
    rounding = min(2 * _EPSILON * magnitude + _AMOUNT_ROUNDING * allowed, _MOST_ROUNDING * allowed)
    return magnitude < np.inf and upper - lower <= allowed + rounding


@kernel
def reach_of(values: NDArray[np.float64], amount: float, share: float) -> Reach:
    """For each of the sorted values, the highest code within `amount` plus `share` of the larger magnitude.

    A NaN comes last, and is alike to no other value.
    With a share below 1 the reach never falls as the value rises, so one pass finds it.
    """
    reach, upper = np.empty(len(values), np.int32), 0
    for code in range(len(values)):
        upper = max(upper, code)
        while upper + 1 < len(values) and _is_within(values[code], values[upper + 1], amount, share):
            upper += 1
        reach[code] = upper
    return reach


@step
def differs(low: Codes, high: Codes, one: int, other: int, attribute: int) -> bool:
    a, b, column = np.uint64(one), np.uint64(other), np.uint64(attribute)
    return (low[a, column] > high[b, column]) | (low[b, column] > high[a, column])


@kernel
def differences(cells: Intervals, pairs: Matrix[np.int32]) -> Conflicts:
    """For each line of two rows, the attributes that tell them apart."""
    low, high, width = cells.low, cells.high, cells.low.shape[1]
    found = np.empty((len(pairs), (width + 63) // 64), np.uint64)
    for index in range(len(pairs)):
        one, other = pairs[index, 0], pairs[index, 1]
        for word in range(found.shape[1]):
            bits = np.uint64(0)
            for bit in range(min(64, width - 64 * word)):
                bits |= np.uint64(differs(low, high, one, other, 64 * word + bit)) << np.uint64(bit)
            found[index, word] = bits
    return found
