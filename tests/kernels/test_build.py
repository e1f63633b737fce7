"""What a wheel's build relies on. `.ci/run` tests the built wheel itself."""

import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from reducts.kernels.build import kernels_of, modules_with_kernels
from reducts.kernels.cache import levels_within
from reducts.kernels.signatures import declared_signatures
from reducts.support.arrays import CodeMatrix, Cube, Reals

HASWELL = [
    "cx16",
    "sahf",
    "popcnt",
    "sse3",
    "ssse3",
    "sse4.1",
    "sse4.2",
    "avx",
    "avx2",
    "bmi",
    "bmi2",
    "f16c",
    "fma",
    "lzcnt",
    "movbe",
    "xsave",
]


def test_a_level_needs_every_feature():
    features = ",".join(f"+{name}" for name in HASWELL)
    assert levels_within(features) == ["x86-64-v3", "generic"]
    assert all(levels_within(features.replace(f"+{name}", f"-{name}")) == ["generic"] for name in HASWELL)


class Pair(NamedTuple):
    codes: CodeMatrix
    count: int


def test_annotations_give_the_types_that_a_call_has():
    def annotated(pair: Pair, both: tuple[Reals, Cube[np.bool_]], limit: int | None) -> None: ...

    calls = []
    for width, limit in (np.uint8, 1), (np.uint16, None), (np.uint32, None):
        codes = np.zeros((2, 2), width)
        codes.flags.writeable = False
        calls.append((Pair(codes, 1), (np.zeros(2), np.zeros((2, 2, 2), np.bool_)), limit))
    assert declared_signatures(annotated) == [tuple(map(numba.typeof, call)) for call in calls]


def test_a_vague_annotation_is_refused():
    def annotated(cells: np.ndarray) -> None: ...

    with pytest.raises(TypeError, match="cannot be annotated"):
        declared_signatures(annotated)


def test_every_kernel_declares_its_signatures():
    kernels = [kernel for module in modules_with_kernels() for kernel in kernels_of(module)]
    assert kernels and all(declared_signatures(kernel.function) for kernel in kernels)


def test_the_modules_of_kernels_need_only_numba():
    script = f"""
import importlib.metadata, sys
needed = {{"numba", "llvmlite", "numpy", "reducts"}}
others = importlib.metadata.packages_distributions().keys() - needed - sys.modules.keys()
sys.modules.update(dict.fromkeys(others))
import {", ".join(modules_with_kernels())}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert not done.returncode, done.stderr
