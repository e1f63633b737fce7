"""The effort model: what each kind of work is charged, and how much of it a search may do.

Work is counted and never timed, so that a seed gives one answer on any machine. A unit is about one
operation on a word, half a nanosecond. Kernels add up their own loops in that unit, and are
compiled with these charges: after changing one, delete their cached files.
"""

import numpy as np
from numpy.typing import NDArray

from reducts.relations.relation import Conflicts, Relation

DEFAULT_EFFORT = 60_000_000_000  # of a whole search that has no time limit
CERTIFYING = DEFAULT_EFFORT // 2  # to find the conflicts of a certificate
THINNING = DEFAULT_EFFORT // 50  # and then to drop those that it can spare

# Charges
CALL = 10_000  # of going from Python into a kernel and back
SETTING_UP = 50 * CALL  # a search of its own
A_LIST = 30  # of starting a loop over conflicts or rows
NARROW_NODE, WIDE_NODE, WIDE_NODE_A_WORD = 8, 300, 40  # of the branching tree, with one word and with more
SWAP, SWAP_A_CONFLICT, SUMMING_A_WORD = 300, 8, 5  # in the local search
SWEEP_A_CONFLICT, SWEEP_AN_ENTRY = 25, 2  # in the relaxation
SPLIT, SPLIT_A_ROW = 1500, 20  # in the counting tree
SEARCHING_A_WORD, RENUMBERING_A_WORD = 3, 20  # of the pool
LOOK_A_CELL = 8  # of a table behind a working set
LISTING_A_PAIR = 6  # of rows, for each word of their conflict
HIGHS_STEP_AN_ENTRY = 5_000  # of the matrix, from one of HiGHS's callbacks to the next

# The opening, in which the branching tree works alone
BOLD = 1_000_000  # So long it goes straight for the proof.
ALONE = 4_000_000  # After so long the other stages join in.

# Rounds
SLOTS = 8  # A round is dealt out in this many equal parts, whatever the number of threads.
LEAST_SLOT, MOST_SLOT = 300_000, 24_000_000
SINGLE_STAGE_ROUND = 10_000_000  # effort of a round that is not shared
WORTH_SHARING = 1000  # evaluations left; fewer all go to the branching tree
LISTING_SLICE = 10_000_000  # between returns to Python, while reducts are listed

# Gathering conflicts
FIRST_HARVEST = 24  # scans of the rows that a search costs before it gathers more conflicts
HARVEST_GROWTH = 6  # Each later harvest waits until the effort has grown this many times.
EFFORT_A_CONFLICT = 2000  # The pool may hold one conflict for so much effort spent.


def scan_effort(rows: Relation) -> int:
    """Of trying one subset on the rows."""
    return 2 * CALL + rows.size * (rows.effort_a_row + rows.width // 64)


def pair_effort(rows: Relation) -> int:
    """Of comparing two rows."""
    return rows.effort_a_pair + rows.width // 32


def simplifying_effort(conflicts: Conflicts) -> int:
    return 3 * CALL + 100 * conflicts.size + 2000 * conflicts.shape[1]


def slot_effort(spent: int) -> int:
    """Rounds grow with the search, so that neither their overhead nor their overshoot matters."""
    return min(max(spent // (3 * SLOTS), LEAST_SLOT), MOST_SLOT)


def horizon(spent: int) -> int:
    """A proof that is forecast to take less than this is in sight."""
    return 1_500_000_000 + 4 * spent


def next_limit(costs: NDArray[np.int64], bound: int) -> int:
    """The cost to rule out next: the bound, plus half an average price, which unit prices round to 0."""
    return bound + int(costs.sum()) // (2 * len(costs) or 1)
