"""Whatever state the cache is in, a run gives the right answer at the cost of one compilation."""

import runpy
import signal
from pathlib import Path

import numba
import pytest

from reducts.support import compiling
from reducts.support.jit import kernel
from reducts.support.kernel_cache import KernelCache


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Runs a kernel as a new process would. Gives whether it had to be compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(
        "from reducts.support.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )

    def compiles(value=3):
        before, doubled = compiling.seconds, runpy.run_module("doubling")["double"](value)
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
