"""The signatures that a kernel's annotations declare.

Arrays are contiguous, and have one dimension unless `Matrix` or `Cube` says otherwise. A union, or an
unsigned integer of unnamed width, declares one signature for each alternative. The alternatives of all the
arguments vary together: the first of each, then the second of each, and so on.
"""

from annotationlib import get_annotations
from collections.abc import Callable
from typing import Any, TypeAliasType, Union, get_args, get_origin

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from reducts.support.arrays import Cube, Matrix, ReadOnly

_SCALARS = frozendict({int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none})
_DIMENSIONS: frozendict[Any, int] = frozendict({NDArray: 1, Matrix: 2, Cube: 3})
_WIDTHS = np.uint8, np.uint16, np.uint32  # of codes


def declared_signatures(function: Callable[..., Any]) -> list[tuple[types.Type, ...]]:
    hints = [hint for name, hint in get_annotations(function).items() if name != "return"]
    versions = (tuple(_numba_type(hint, choice) for hint in hints) for choice in range(len(_WIDTHS)))
    return list(dict.fromkeys(versions))


def _numba_type(hint: Any, choice: int) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, TypeAliasType):
        return _numba_type(hint.__value__, choice)
    if origin is Union or origin is np.unsignedinteger:
        alternatives = arguments if origin is Union else _WIDTHS
        return _numba_type(alternatives[min(choice, len(alternatives) - 1)], choice)
    if origin is ReadOnly:
        return _numba_type(arguments[0], choice).copy(readonly=True)
    if origin in _DIMENSIONS:
        return types.Array(_numba_type(arguments[0], choice), _DIMENSIONS[origin], "C")
    if origin is tuple:
        return types.BaseTuple.from_types([_numba_type(item, choice) for item in arguments])
    if hint in _SCALARS:
        return _SCALARS[hint]
    if isinstance(hint, type) and issubclass(hint, tuple):
        fields = get_annotations(hint).values()
        return types.BaseTuple.from_types([_numba_type(field, choice) for field in fields], hint)
    if isinstance(hint, type) and issubclass(hint, np.generic):
        return numba.from_dtype(np.dtype(hint))
    raise TypeError(f"a kernel's argument cannot be annotated {hint!r}")
