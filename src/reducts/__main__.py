"""The process of the `reducts` command."""

import gc
import os
import signal
import sys
from typing import Any

lazy from reducts.cli.main import invoke
lazy from reducts.kernels import compiling
lazy from reducts.report.terminal import note

_INTERRUPTED, _TERMINATED = 130, 143


def main() -> None:
    gc.set_threshold(200_000)  # Imports allocate much and free nothing.
    _prepare_streams()
    signal.signal(signal.SIGTERM, _terminate)
    try:
        compiling.announce = lambda: note("Compiling for this machine; later runs skip this wait.")
        invoke()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # Spares the exit a walk over all of Numba's objects.
        if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            sys.exit(_TERMINATED)


def _prepare_streams() -> None:
    """A closed stream is the null device, and a redirected one is UTF-8 whatever Windows' code page is."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
    stream: Any
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _terminate(*_: object) -> None:
    """Wind up as after Ctrl-C, which removes drafts and temporary folders. A second signal ends at once."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
