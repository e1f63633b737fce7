"""The effort model: what each kind of work is charged, and how much of it a search may do.

Work is counted and never timed, so that a seed gives one answer on any machine. A unit is about one
operation on a word, half a nanosecond. Kernels add up their own loops in that unit.
"""

import numpy as np
from numpy.typing import NDArray

from reducts.relations.relation import Conflicts, Relation

DEFAULT_EFFORT = 60_000_000_000  # of a whole search that has no time limit
CERTIFYING = DEFAULT_EFFORT // 2  # to find the conflicts of a certificate
THINNING = DEFAULT_EFFORT // 50  # to drop the conflicts that a certificate can spare

# What each kind of work is charged
CALL = 10_000  # going from Python into a kernel and back
SETTING_UP = 50 * CALL  # starting a separate search
LOOP_START = 30  # starting a loop over conflicts or rows
NARROW_NODE, WIDE_NODE, WIDE_NODE_PER_WORD = 8, 300, 40  # a node of the tree: up to 64 attributes, and more
SWAP, SWAP_PER_CONFLICT, SUMMING_PER_WORD = 300, 8, 5  # a step of the local search
SWEEP_PER_CONFLICT, SWEEP_PER_ENTRY = 25, 2  # a pass over the relaxation's multipliers
SPLIT, SPLIT_PER_ROW = 1500, 20  # splitting the blocks in the counting tree
SEARCHING_PER_WORD, RENUMBERING_PER_WORD = 3, 20  # a pass over the pool
FETCH_PER_CELL = 8  # scanning the whole table behind a working set
LISTING_PER_PAIR = 6  # comparing two rows while reducts are listed, for each word of their conflict
LISTING_PER_ROW = 6  # splitting a partition while reducts are listed
HIGHS_STEP_PER_ENTRY = 5_000  # HiGHS's work between two callbacks, for each entry of its matrix

# The opening, in which the branching tree works alone
DIRECT_PROOF = 1_000_000  # Up to this effort, the tree tries to rule out all lower costs in one pass.
OPENING = 4_000_000  # After this effort, the other stages join in.

# Rounds
SLOTS = 8  # A round is shared out in this many equal parts, whatever the number of threads.
LEAST_SLOT, MOST_SLOT = 300_000, 24_000_000  # effort of one such part
SINGLE_STAGE_ROUND = 10_000_000  # effort of a round that is not shared
WORTH_SHARING = 1000  # If fewer evaluations are left, the branching tree gets them all.
LISTING_SLICE = 10_000_000  # effort between returns to Python, while reducts are listed

# Sampling more conflicts for the pool
FIRST_SAMPLE = 24  # The pool is first enlarged when the search has cost this many scans of the rows.
SAMPLE_GROWTH = 6  # Each later sample waits until the effort has grown this many times.
EFFORT_PER_CONFLICT = 2000  # The pool may hold one conflict for each 2,000 units spent.


def scan_effort(rows: Relation) -> int:
    """The effort of trying one subset on the rows."""
    return 2 * CALL + rows.size * (rows.effort_per_row + rows.width // 64)


def pair_effort(rows: Relation) -> int:
    """The effort of comparing two rows."""
    return rows.effort_per_pair + rows.width // 32


def simplifying_effort(conflicts: Conflicts) -> int:
    return 3 * CALL + 100 * conflicts.size + 2000 * conflicts.shape[1]


def slot_effort(spent: int) -> int:
    """Rounds grow with the search, so that neither their overhead nor their overshoot matters."""
    return min(max(spent // (3 * SLOTS), LEAST_SLOT), MOST_SLOT)


def horizon(spent: int) -> int:
    """If the branching tree expects to finish within this effort, it gets nearly all the work."""
    return 1_500_000_000 + 4 * spent


def next_limit(costs: NDArray[np.int64], bound: int) -> int:
    """The cost to rule out next: the bound, plus half an average price, which unit prices round to 0."""
    return bound + int(costs.sum()) // (2 * len(costs) or 1)
