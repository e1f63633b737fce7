"""Whatever state the cache is in, a run gives the right answer at the cost of one compilation."""

import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import llvmlite
import numba
import pytest

from reducts.kernels import cache, compiling, stamp
from reducts.kernels.cache import KernelCache
from reducts.kernels.jit import kernel


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Runs a kernel as a new process would. Gives whether it had to be compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(
        "from reducts.kernels.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )

    def compiles(value=3):
        before, doubled = (
            compiling.seconds,
            runpy.run_module("doubling", run_name="doubling")["double"](value),
        )
        assert doubled == 2 * value and type(doubled) is type(value)
        return compiling.seconds > before

    return compiles


DAMAGES = {
    "empty": lambda stored: b"",
    "cut short": lambda stored: stored[: len(stored) // 2],
    "zeros in the middle": lambda stored: stored[:500] + bytes(200) + stored[700:],
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_file_costs_one_compilation(fresh, tmp_path, damage):
    assert fresh() and not fresh()
    [stored] = tmp_path.rglob("*.nbc")
    stored.write_bytes(damage(stored.read_bytes()))
    assert fresh() and not fresh()


def test_one_signature_never_gets_the_code_of_another(fresh, tmp_path):
    assert fresh(3) and fresh(0.25)
    one, other = tmp_path.rglob("*.nbc")
    swapped = other.read_bytes(), one.read_bytes()
    one.write_bytes(swapped[0]), other.write_bytes(swapped[1])
    assert fresh(3) and fresh(0.25) and not fresh(3) and not fresh(0.25)


def test_a_full_disk_leaves_no_draft_and_ends_no_run(fresh, tmp_path, monkeypatch):
    def fill(path, _):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert fresh() and fresh()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_ctrl_c_waits_until_a_kernel_is_loaded(monkeypatch):
    steps = []

    def load_overload(*_):
        signal.raise_signal(signal.SIGINT)
        steps.append("went on")

    monkeypatch.setattr(KernelCache, "load_overload", load_overload)
    monkeypatch.setattr(KernelCache, "save_overload", lambda *_: steps.append("compiled"))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            kernel(lambda number: number + 1)(1)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert steps == ["went on", "compiled"]


CALLER = """
import helpers
from helpers import FACTOR
from reducts.kernels.jit import kernel
@kernel
def scaled(x):
    return helpers.shifted(x) * FACTOR
"""
HELPERS = """
from reducts.kernels.jit import inlined
from amounts import FACTOR, SHIFT
@inlined
def shifted(x):
    return x {} SHIFT
"""


def test_a_change_in_any_source_of_a_kernel_is_compiled(fresh, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text(CALLER)

    def result(operator, shift, factor):
        (tmp_path / "helpers.py").write_text(HELPERS.format(operator))
        (tmp_path / "amounts.py").write_text(f"SHIFT, FACTOR = {shift}, {factor}")
        stamp._digest_of_file.cache_clear()
        before, scaled = compiling.seconds, runpy.run_module("caller")["scaled"](10)
        del sys.modules["helpers"], sys.modules["amounts"]
        return scaled, compiling.seconds > before

    assert [result("+", 1, 2), result("+", 1, 2)] == [(22, True), (22, False)]
    assert [result("-", 1, 2), result("-", 3, 2), result("-", 3, 5)] == [(18, True), (14, True), (35, True)]


def in_a_process(script, folder, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), **variables}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True)


MISMATCHES = {
    "nothing": lambda patch: None,
    "numba": lambda patch: patch.setattr(numba, "__version__", "9.9"),
    "llvmlite": lambda patch: patch.setattr(llvmlite, "__version__", "9.9"),
    "python": lambda patch: patch.setattr(cache, "EXTENSION_SUFFIXES", [".cpython-399.so"]),
    "checked indexes": lambda patch: patch.setattr(numba.config, "BOUNDSCHECK", 1),
    "platform": lambda patch: patch.setattr(cache, "_describe", lambda _: ("riscv64-linux", "", "")),
    "processor": lambda patch: patch.setattr(cache, "levels_within", lambda _: ["x86-64-v3"]),
}


def test_a_shipped_kernel_is_loaded_only_where_all_matches(fresh, tmp_path, monkeypatch):
    portable = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    in_a_process("import doubling; doubling.double(3)", tmp_path, **portable)
    monkeypatch.setattr(cache, "SHIPPED", (tmp_path / "cache").rename(tmp_path / "shipped"))
    assert str(tmp_path).encode() not in next(cache.SHIPPED.iterdir()).read_bytes()
    for name, mismatch in MISMATCHES.items():
        with monkeypatch.context() as patch:
            mismatch(patch)
            assert fresh() == (name != "nothing"), name
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)


def test_without_a_private_part_of_numba_its_public_cache_serves(fresh, tmp_path):
    """The part is hidden only while we look for it, since Numba itself would know its new name."""
    script = """
from numba.core.compiler import CompileResult
rebuild = vars(CompileResult)["_rebuild"]
del CompileResult._rebuild
from doubling import double
CompileResult._rebuild = rebuild
from reducts.kernels import compiling
print(double(3), compiling.seconds > 0)
"""
    assert [in_a_process(script, tmp_path).stdout for _ in range(2)] == ["6 True\n", "6 False\n"]
    [index] = tmp_path.rglob("*.nbi")
    assert stamp.stamp_of_package()[:16] in index.name
