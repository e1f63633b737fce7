"""The decorators that make a function a kernel, or a helper of kernels."""

from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from types import FunctionType
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import typeof_impl

from reducts.kernels import compiling
from reducts.kernels.stamp import stamp_of_package
from reducts.support.threads import signals_held

try:
    from reducts.kernels.cache import WITHOUT_REFERENCE_COUNTS, KernelCache

    _KNOWS_NUMBA = True
except ImportError, AttributeError:  # This release of Numba has renamed a private part.
    WITHOUT_REFERENCE_COUNTS, _KNOWS_NUMBA = frozendict(), False

_SETTINGS: frozendict[str, Any] = frozendict(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
_INLINED: frozendict[str, Any] = _SETTINGS | {"forceinline": True, "no_cpython_wrapper": True}


class Kernel:
    """A compiled function that Python and other kernels can call.

    It is serial and free of the GIL: `parallel=True` hangs after a fork.
    """

    def __init__(self, function: FunctionType) -> None:
        update_wrapper(self, function)
        self.function = function
        self.dispatcher: Any = numba.njit(**_SETTINGS)(function)
        if not (_KNOWS_NUMBA and KernelCache.install(self.dispatcher)):
            self.dispatcher = _with_public_cache(function) or self.dispatcher
        # An exception inside LLVM aborts the process, or leaves its lock held for ever.
        self.dispatcher.compile = signals_held()(self.dispatcher.compile)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.dispatcher(*arguments)
        except SystemError as error:  # This is how Numba reports a Ctrl-C that arrives as a kernel returns.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise cause if isinstance(cause, KeyboardInterrupt) else error from None


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a `Kernel`. Its annotations declare the signatures that a wheel ships; see `signatures`."""
    return Kernel(cast(FunctionType, function))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper that only kernels call."""
    return numba.njit(**_INLINED)(function)


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """`inlined` for a hot loop. It counts no references, so it may neither make nor return an array."""
    return numba.njit(**_INLINED, **WITHOUT_REFERENCE_COUNTS)(function)


def _with_public_cache(function: FunctionType) -> Any:
    """Numba's own cache looks at one source file only, so a stamp goes into the name that it uses."""
    function.__qualname__ += f"_{stamp_of_package()[:16]}"
    with suppress(RuntimeError):  # No folder is writable.
        return numba.njit(cache=True, **_SETTINGS)(function)
    return None


@typeof_impl.register(Kernel)
def _type_of_kernel(called: Kernel, _: object) -> Any:
    return numba.typeof(called.dispatcher)


class _Stopwatch(event.Listener):
    def on_start(self, _: Any) -> None:
        compiling.begin()

    def on_end(self, _: Any) -> None:
        compiling.end()


event.register("numba:compile", _Stopwatch())
