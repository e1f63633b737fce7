"""A digest of everything that goes into a kernel's machine code, so that stale code is never loaded."""

import inspect
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_DECORATORS = Path(__file__).with_name("jit.py")  # They hold the compiler's settings.
_LIBRARIES = {"builtins", "math", "numpy", "numba", "llvmlite"}


def stamp_of(kernel: FunctionType) -> str:
    """Of the files of the kernel and of all that it calls, and of the constants that any of those read."""
    digests = {_digest_of_file(str(_DECORATORS))}
    waiting, seen = [kernel], {kernel}
    while waiting:
        function = waiting.pop()
        digests.add(_digest_of_file(function.__code__.co_filename))
        for name, value in _globals_read_by(function):
            if not isinstance(helper := inspect.unwrap(value), FunctionType):
                digests.add(f"{function.__module__}.{name}={_spelled(value)}")
            elif helper not in seen and not _is_of_a_library(helper.__module__):
                seen.add(helper)
                waiting.append(helper)
    return sha256("\n".join(sorted(digests)).encode()).hexdigest()


@cache
def stamp_of_package() -> str:
    """Of all our sources. Unlike `stamp_of`, it can be known before a kernel's helpers are defined."""
    paths = sorted(map(str, Path(__file__).parents[1].rglob("*.py")))
    return sha256("".join(map(_digest_of_file, paths)).encode()).hexdigest()


def _globals_read_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Numba freezes them into the code. Those of another module are read as `module.name`."""
    names = set(_names_in(function.__code__))
    for name in names & function.__globals__.keys():
        value = function.__globals__[name]
        if not isinstance(value, ModuleType):
            yield name, value
        elif not _is_of_a_library(value.__name__):
            yield from ((f"{name}.{inner}", getattr(value, inner)) for inner in names & vars(value).keys())


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _spelled(constant: object) -> str:
    if isinstance(constant, np.ndarray):  # Its repr leaves out items and digits.
        return repr((constant.dtype, constant.shape, constant.tobytes()))
    if isinstance(constant, type):
        return repr((constant, vars(constant).get("_fields")))
    # An attribute may share its name with an uncompiled object, whose repr would hold an address.
    return repr(constant) if isinstance(constant, int | float | complex | str | tuple | np.generic) else ""


def _is_of_a_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


@cache
def _digest_of_file(path: str) -> str:
    return sha256(Path(path).read_bytes()).hexdigest()
