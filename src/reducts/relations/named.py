"""Rows that are to be identified, as strains are by their markers."""

import numpy as np

from reducts.relations.rows import Rows
from reducts.support.arrays import Codes, Positions


class NamedRows(Rows):
    """Rows to be identified: any two of different names that some column tells apart must stay so.

    The positive region would let two pairs of twins fall together, since none of the four is decided.
    """

    def __init__(self, codes: Codes, names: Positions) -> None:
        super().__init__(codes, names)
        twins = self.packed.labels < 0
        self.packed.labels[twins] = -1 - np.arange(np.count_nonzero(twins))
