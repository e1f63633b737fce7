"""What the benchmarks share: tables, the clock, the peers' processes and the printed table."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
SHARED = HERE.parents[1] / "shared"
sys.path.insert(0, str(HERE / "peers"))

from harness import load, planted  # noqa: E402, F401

TWELVE = [
    *("zoo", "vote", "tic-tac-toe", "mushroom", "kr-vs-kp", "soybean-large", "audiology"),
    *("dermatology", "promoters", "letter", "connect-4", "internet-ads"),
]


def source(name):
    """The path of a shared table; a `planted:` description or a path stays as it is."""
    if name.startswith("planted:") or Path(name).is_absolute():
        return name
    return str(next((SHARED / "data").glob(f"{name}.csv*")))


def timed(job):
    """The best time of up to five runs, as many as fit in a second, and the result: the peers' rule."""
    times = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes(function, table, **options):
    """The most memory that a fresh process holds while it loads a table and calls a function of `reducts`."""
    script = f"""import common, reducts
reducts.{function}(*common.load({table!r}), as_is=True, **{options!r})
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
    return round(int(subprocess.check_output([sys.executable, "-c", script], cwd=HERE)) * 1.024e-3)


def peer(script, *arguments, timeout=None):
    """Run a script of `peers/` in its own environment. Returns its JSON line, or None if it gave up."""
    command = ["uv", "run", "--quiet", "--no-project", str(HERE / "peers" / script), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # uv passes this on to the script; killing uv would leave that running.
            return None
    if process.returncode:
        print(f"{script} {arguments}: {errors.strip()[-200:]}", file=sys.stderr)
        return None
    return json.loads(output.splitlines()[-1])


def faster_cpsat(name, costs=()):
    """The quicker of CP-SAT's two forms. Each is stopped once it has clearly lost."""
    lazy = peer("cpsat.py", source(name), "lazy", *costs, timeout=20)
    matrix = peer(
        "cpsat.py", source(name), "matrix", *costs, timeout=4 + 2 * lazy["seconds"] if lazy else None
    )
    return min(filter(None, (lazy, matrix)), key=lambda form: form["seconds"])


geometric_mean = statistics.geometric_mean


def median_and_range(ratios):
    return f"{statistics.median(ratios):.3g} ({min(ratios):.3g} to {max(ratios):.3g})"


def line(*cells):
    """Print one row of a Markdown table."""
    print("| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def heading(title, *names):
    print(f"\n## {title}\n")
    line(*names)
    line(*["---"] * len(names))


def run_sections(**sections):
    """Run the sections named on the command line, or all of them."""
    for name in sys.argv[1:] or sections:
        sections[name]()
