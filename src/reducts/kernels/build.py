"""Compile every kernel, on all cores. This needs only Numba, and runs no kernel.

`python -m reducts.kernels.build` compiles them for this machine's processor.
`python -m reducts.kernels.build FOLDER` fills a folder with portable ones, for a wheel.
"""

import os
import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

from llvmlite.binding import get_host_cpu_features, get_process_triple

from reducts.kernels.cache import KernelCache, home_folder, levels_within
from reducts.kernels.jit import Kernel
from reducts.kernels.signatures import declared_signatures

_PACKAGE = Path(__file__).parents[1]


def modules_with_kernels() -> list[str]:
    """The longest first, so that the cores finish together."""
    paths = [path for path in _PACKAGE.rglob("*.py") if re.search(rb"(?m)^@kernel\s", path.read_bytes())]
    paths.sort(key=lambda path: -path.stat().st_size)
    return [".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts) for path in paths]


def kernels_of(module: str) -> list[Kernel]:
    members = vars(import_module(module)).values()
    return [member for member in members if isinstance(member, Kernel) and member.__module__ == module]


def compile_all(level: str = "") -> list[str]:
    """Put every declared signature into the cache. Gives the names of their files for a portable `level`."""
    modules = modules_with_kernels()
    cores = min(os.process_cpu_count() or 1, len(modules))
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        return list(chain.from_iterable(pool.map(_compile, modules, [level] * len(modules))))


def ship(folder: Path) -> None:
    """The cache is kept outside the sources and keyed by content, so a second build only copies."""
    level = levels_within(get_host_cpu_features().flatten())[0]
    kept = home_folder() / "wheels"
    try:
        kept.mkdir(parents=True, exist_ok=True)
        kept = kept if os.access(kept, os.W_OK) else folder
    except OSError:
        kept = folder
    # The workers read these as they import Numba. The user's own settings have no place in a wheel.
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[name]
    os.environ.update(NUMBA_CPU_NAME=level, NUMBA_CPU_FEATURES="", NUMBA_CACHE_DIR=str(kept))
    for name in compile_all(level):
        if kept != folder:
            shutil.copy(kept / name, folder)


def _compile(module: str, level: str) -> list[str]:
    KernelCache.use_shipped = False
    names = []
    for kernel in kernels_of(module):
        for signature in declared_signatures(kernel.function):
            kernel.dispatcher.compile(signature)
            names.append(KernelCache(kernel.function).file_name(signature, get_process_triple(), level, ""))
    return names


if __name__ == "__main__":
    if sys.argv[1:]:
        ship(Path(sys.argv[1]))
    else:
        print(f"{len(compile_all())} kernels are compiled for this machine.")
