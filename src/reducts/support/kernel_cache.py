"""Compiled kernels on disk. A file that is damaged, or cannot be written, costs one compilation.

Numba numbers a function's signatures in a shared index, which two processes can fill in at once, and it
trusts whatever it reads back. Here each signature has a file of its own, which starts with its checksum.
"""

import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_CHECKSUM_BYTES = 32


class KernelCache(FunctionCache):
    """Raises `RuntimeError` where no folder is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = numba.__version__, self._impl.locator.get_source_stamp()
        self._cache_file: Any = _Files(Path(self.cache_path), self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Compiled code needs only Numba's runtime. Loading its whole compiler is a third of a short run."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Files:
    """One function's compiled versions. The checksum covers the source's stamp, so stale code fails it."""

    def __init__(self, folder: Path, stem: str, stamp: object) -> None:
        self._folder, self._stem, self._stamp = folder, stem, stamp

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, pickled = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(pickled) if checksum == self._checksum(key, pickled) else None

    def save(self, key: Any, compiled: Any) -> None:
        pickled, draft = dumps(compiled), self._folder / f"{secrets.token_hex(8)}.tmp"
        try:
            draft.write_bytes(self._checksum(key, pickled) + pickled)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        return (
            self._folder
            / f"{self._stem}.{sha256(repr((signature, processor)).encode()).hexdigest()[:12]}.nbc"
        )

    def _checksum(self, key: Any, pickled: bytes) -> bytes:
        return sha256(repr((self._stamp, key)).encode() + pickled).digest()
