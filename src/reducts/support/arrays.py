"""The types of arrays that all packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Flags = NDArray[np.bool_]
type Integers = NDArray[np.int64]
type Reals = NDArray[np.float64]
type Words = NDArray[np.uint64]  # bit sets: item i is bit i % 64 of word i // 64
type Indices = NDArray[np.intp]
type Positions = NDArray[np.int32]  # of rows, in half the memory of `Indices`
type Codes = NDArray[np.unsignedinteger[Any]]  # a column's values numbered from 0, in 8, 16 or 32 bits

# A kernel is compiled for its annotations, so it needs to know the dimensions. Any other array has one.
type Matrix[Item: np.generic] = NDArray[Item]
type Cube[Item: np.generic] = NDArray[Item]
type ReadOnly[Array] = Array
type CodeMatrix = ReadOnly[Matrix[np.unsignedinteger[Any]]]  # rows by attributes
