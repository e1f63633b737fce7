"""Compiled kernels on disk: those that came in the wheel, and those compiled on this machine.

A file's name is a digest of all that its code depends on, and its content starts with a checksum. So a file
that is stale, foreign or damaged is never loaded, and costs one compilation. Numba's own cache numbers
signatures in a shared index, which two processes can fill in at once, and trusts whatever it reads back.

Every private part of Numba that we use is looked up here, on import. If one is gone, `jit` does without.
"""

import os
import pickle
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
from numba.core.codegen import JITCPUCodegen
from numba.core.compiler import CompileResult
from numba.core.cpu import CPUTargetOptions
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from reducts.kernels.stamp import stamp_of

_X86_64_V2 = {"cx16", "sahf", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"}
_X86_64_V3 = _X86_64_V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_LEVELS = frozendict({"x86-64-v3": _X86_64_V3, "generic": set()})  # LLVM's names, and what each needs

_reduce, _rebuild, _describe = CompileResult._reduce, CompileResult._rebuild, JITCPUCodegen.magic_tuple
_start_runtime, _ = rtsys.initialize, CPUTargetOptions._nrt
_SETTINGS: Any = numba.config  # Its names are made at run time.
WITHOUT_REFERENCE_COUNTS: frozendict[str, Any] = frozendict(_nrt=False)

SHIPPED = Path(__file__).with_name("compiled")
_CHECKSUM_BYTES = 32


def levels_within(features: str) -> list[str]:
    """Those that a processor can run, the best first. LLVM writes its features as `+avx2,-avx512f`."""
    present = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    return [level for level, needed in _LEVELS.items() if needed <= present]


def home_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "reducts")  # noqa: PTH111


class KernelCache:
    """What a dispatcher asks before it compiles one function, and tells afterwards."""

    use_shipped = True

    def __init__(self, function: FunctionType) -> None:
        self._function = function

    @classmethod
    def install(cls, dispatcher: Any) -> bool:
        """False if the dispatcher keeps its cache in a way that we do not know."""
        if not {"load_overload", "save_overload"} <= set(dir(vars(dispatcher).get("_cache"))):
            return False
        dispatcher._cache = cls(dispatcher.py_func)
        return True

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._candidates(signature, *_describe(context.codegen())):
            with suppress(OSError):
                stored = path.read_bytes()
                checksum, pickled = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if checksum == _checksum(path, pickled):
                    # Only Numba's runtime is needed. Loading its compiler would be a third of a short run.
                    _start_runtime(context)
                    return _rebuild(context, *pickle.loads(pickled))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        pickled = dumps(
            _reduce(compiled._replace(type_annotation=""))
        )  # That would hold this machine's paths.
        name = self.file_name(signature, *_describe(compiled.codegen))
        for folder in self._own_folders():
            with suppress(OSError):
                return _write(folder / name, pickled)

    def file_name(self, signature: Any, platform: str, processor: str, features: str) -> str:
        versions = EXTENSION_SUFFIXES[0], numba.__version__, llvmlite.__version__
        settings = _SETTINGS.BOUNDSCHECK, int(_SETTINGS.OPT)
        key = self._stamp, list(map(_spelled, signature)), platform, processor, features, versions, settings
        return f"{self._function.__name__}.{sha256(repr(key).encode()).hexdigest()[:32]}.nbc"

    def _candidates(self, signature: Any, platform: str, processor: str, features: str) -> Iterator[Path]:
        """Code for this very processor first, and then the portable code of the wheel."""
        name = self.file_name(signature, platform, processor, features)
        yield from (folder / name for folder in self._own_folders())
        for level in levels_within(features) if self.use_shipped else ():
            yield SHIPPED / self.file_name(signature, platform, level, "")

    def _own_folders(self) -> list[Path]:
        if _SETTINGS.CACHE_DIR:
            return [Path(_SETTINGS.CACHE_DIR)]
        folders = Path(self._function.__code__.co_filename).with_name("__pycache__"), home_folder()
        return [folder for folder in folders if folder.is_absolute()]  # A user may have no home.

    @cached_property
    def _stamp(self) -> str:
        """Worked out on first use, when the helpers below the kernel have been defined."""
        return f"{self._function.__module__} {stamp_of(self._function)}"


def _spelled(argument: Any) -> object:
    """A type's own name leaves out the fields of a named tuple, which may be declared in another file."""
    if not hasattr(argument, "types"):
        return str(argument)
    return str(argument), vars(argument).get("fields"), list(map(_spelled, argument.types))


def _checksum(path: Path, pickled: bytes) -> bytes:
    return sha256(path.name.encode() + pickled).digest()


def _write(path: Path, pickled: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{secrets.token_hex(8)}.tmp")
    try:
        draft.write_bytes(_checksum(path, pickled) + pickled)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
