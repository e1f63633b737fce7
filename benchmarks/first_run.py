"""What a newcomer meets: building the wheel, and each first run from it with an empty home."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import HERE, SHARED, TWELVE, heading, line, median_and_range

WARM = f"""
import json, common, reducts
tables = [common.load(common.source(name)) for name in {TWELVE}]
def seconds(X, y):
    return min(common.timed(lambda: reducts.find_reduct(X, y, as_is=True))[0] for _ in range(3))
print(json.dumps([seconds(*table) for table in tables]))
"""
EVERY_TABLE = """
import pathlib, sys, numpy, reducts
from reducts.kernels import compiling
data = pathlib.Path(sys.argv[1])
for path in data.glob("*.csv*"):
    reducts.find_reduct(path, time_limit=1)
for path in data.glob("hard/*.npz"):
    table = numpy.load(path)
    costs = table["costs"].tolist() if "costs" in table else None
    reducts.find_reduct(table["X"], table["y"], as_is=True, costs=costs, time_limit=1)
print(compiling.seconds)
"""


def main(folder):
    (folder / "home").mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_CACHE"))}
    python, fresh = folder / "venv" / "bin" / "python", kept | {"HOME": str(folder / "home")}

    def run(*command, environment=fresh):
        start = time.perf_counter()
        done = subprocess.run(command, cwd=HERE, env=environment, check=True, capture_output=True, text=True)
        return time.perf_counter() - start, done.stdout

    building = kept | {"XDG_CACHE_HOME": str(folder / "build")}
    run(sys.executable, "-m", "venv", folder / "venv")
    build = python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, HERE.parent
    heading("From the wheel, with an empty home", "what", "seconds")
    for label in "building the wheel", "building it again":
        line(label, run(*build, environment=building)[0])
    run(python, "-m", "pip", "install", *folder.glob("*.whl"), "pandas", environment=kept)
    for command in "find led", "select wine", f"find {SHARED / 'data' / 'mushroom.csv'}":
        for label in "first", "second":
            line(
                f"{label} `{command.replace(str(SHARED), '')}`",
                run(python, "-m", "reducts", *command.split())[0],
            )
    line('`python -c "import numba"`', run(python, "-c", "import numba")[0])
    line("compiling, over all shared tables", float(run(python, "-c", EVERY_TABLE, SHARED / "data")[1]))

    portable = json.loads(run(python, "-c", WARM)[1])
    line("compiling for this processor", run(python, "-m", "reducts.kernels.build")[0])
    native = json.loads(run(python, "-c", WARM)[1])
    ratios = [one / other for one, other in zip(portable, native, strict=True)]
    line("the twelve proofs, warm: portable time over native", median_and_range(ratios))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
