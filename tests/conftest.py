import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from reducts.cli.main import invoke
from reducts.kernels import compiling
from reducts.kernels.cache import KernelCache
from reducts.kernels.signatures import declared_signatures

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables and known answers beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return folder


@pytest.fixture(autouse=True)
def only_declared_signatures(monkeypatch):
    """A call that a kernel's annotations do not cover would make users wait for the compiler."""
    load, undeclared = KernelCache.load_overload, []

    def checked(cache, signature, context):
        function = cache._function
        # What another kernel calls is compiled into that kernel, and is shipped with it.
        is_from_python = function.__module__.startswith("reducts.") and not compiling._starts
        if is_from_python and signature not in declared_signatures(function):
            undeclared.append((function.__name__, signature))
        return load(cache, signature, context)

    monkeypatch.setattr(KernelCache, "load_overload", checked)
    yield
    assert not undeclared


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command in this process. Gives its `status`, `out` and `err`."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["reducts", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            invoke()
        return SimpleNamespace(status=ending.value.code, **capsys.readouterr()._asdict())

    return command
