"""The process of the `reducts` command."""

import gc
import sys


def main() -> None:
    gc.set_threshold(200_000)  # Imports allocate much and free nothing.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from reducts.cli.main import invoke
        from reducts.report.terminal import note
        from reducts.support import compiling

        compiling.announce = lambda: note("Compiling for this machine; later runs skip this wait.")
        invoke()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Spares the exit a walk over all of Numba's objects.


if __name__ == "__main__":
    main()
