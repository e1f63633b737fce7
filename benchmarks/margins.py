"""Tolerances, spares and wrong labels: margins.py [tall radius distance errors flipped growth]"""

import csv
import resource
import statistics
import time
from functools import partial

import numpy as np
import pandas as pd
from common import SHARED, geometric_mean, heading, line, peer, planted, run_sections, timed

import reducts

NO_PROOF_SECONDS = 20  # The peer is not run again where it is known to give no proof in this time.
FEWEST_MEASURED = 11  # distinct numbers in a column to which the radius applies

with (SHARED / "known" / "robust.csv").open() as file:
    KNOWN = list(csv.DictReader(file))


def path_of(name):
    return next((SHARED / "data").rglob(f"{name}.csv*"))


def arrays(name, kind):
    """X, y and the options for reading, by the definitions of the known answers."""
    frame = pd.read_csv(path_of(name), dtype=object, na_filter=False)
    codes = np.column_stack([pd.factorize(frame[column])[0] for column in frame])
    if name == "chlamydia":
        return codes[:, 1:].astype(np.uint8), codes[:, 0], {"as_is": True}
    if kind != "radius":
        return codes[:, :-1].astype(np.uint8), codes[:, -1], {"as_is": True}
    X, numeric = codes[:, :-1].astype(float), []
    for j, column in enumerate(frame.columns[:-1]):
        numbers = pd.to_numeric(frame[column], errors="coerce")
        if (
            numbers.notna() | frame[column].isin(["?", "NA", ""])
        ).all() and numbers.nunique() >= FEWEST_MEASURED:
            X[:, j] = numbers
            numeric.append(j)
    return X, codes[:, -1], {"as_is": True, "numeric": numeric}


def ours(case):
    X, y, reading = arrays(case["table"], case["kind"])
    value = float(case["value"]) if case["kind"] == "radius" else int(case["value"])
    job = partial(reducts.find_reduct, X, y, **reading, **{case["kind"]: value})
    job()
    seconds, best = timed(job)
    assert best.optimal and len(best.attributes) == int(case["minimum"])
    return seconds


def against_the_peer(kind, title):
    cases, arguments = [case for case in KNOWN if case["kind"] == kind], []
    for case in (case for case in cases if case["baseline_seconds"]):
        source = "rows:" * (case["table"] == "chlamydia") + str(path_of(case["table"]))
        limit = 1 + 2 * float(case["baseline_seconds"])
        arguments += [source, kind.removeprefix("min_"), case["value"], limit]
    theirs, ratios = iter(peer("robust.py", *arguments)), []
    heading(title, "table", kind, "minimum", "ms", "CP-SAT ms", "ratio")
    for case in cases:
        peer_seconds, length = next(theirs) if case["baseline_seconds"] else (NO_PROOF_SECONDS, None)
        assert length == int(case["minimum"]) or not case["baseline_seconds"]
        seconds = ours(case)
        ratios.append(peer_seconds / seconds)
        shown = 1e3 * peer_seconds if length else "no proof"
        line(case["table"], case["value"], case["minimum"], 1e3 * seconds, shown, ratios[-1])
    print(f"\nRatios: geometric mean {geometric_mean(ratios):.3g}, {spread(ratios)}")


def spread(figures):
    return f"median {statistics.median(figures):.3g}, from {min(figures):.3g} to {max(figures):.3g}"


def errors():
    heading("Allowed errors", "table", "max_errors", "minimum", "ms")
    times = []
    for case in (case for case in KNOWN if case["kind"] == "max_errors"):
        times.append(1e3 * ours(case))
        line(case["table"], case["value"], case["minimum"], times[-1])
    print(f"\nMilliseconds: {spread(times)}")


def flipped():
    heading("200,000 rows, 4 of 50 columns planted", "flipped", "seconds", "planted", "proven", "named")
    X, y = planted(200_000, 50, 4, 4, 0)
    truth = reducts.find_reduct(X, y, as_is=True).indices
    for share in (0.01, 0.05, 0.1):
        rows, noisy = np.random.default_rng(1).choice(len(y), int(share * len(y)), replace=False), y.copy()
        noisy[rows] ^= 1
        seconds, best = timed(
            partial(reducts.find_reduct, X, noisy, as_is=True, max_errors=len(rows) * 6 // 5)
        )
        line(f"{share:.0%}", seconds, best.indices == truth, best.optimal, np.isin(rows, best.errors).mean())


def tall():
    """The memory is that of the whole process, so this section comes first."""
    heading(
        "200,000 rows of 30 measurements, radius 0.25", "options", "seconds", "length", "bound", "peak MB"
    )
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 30))
    y = (X[:, :5].sum(axis=1) + rng.normal(scale=0.5, size=len(X)) > 0).astype(int)
    reducts.find_reduct(X[:70_000, :12], y[:70_000], radius=0.25, time_limit=1)
    for options in ({"method": "greedy"}, {"time_limit": 8}, {}):
        seconds, best = timed(partial(reducts.find_reduct, X, y, radius=0.25, **options))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
        line(options, seconds, len(best.attributes), best.lower_bound, megabytes)


def growth():
    heading("Growth, under a time limit of 1 s", "table", "size", "seconds", "length")
    rng = np.random.default_rng(0)

    def measure(name, size, X, y, **options):
        start = time.perf_counter()
        best = reducts.find_reduct(X, y, as_is=True, time_limit=1, **options)
        line(name, size, time.perf_counter() - start - best.compile_seconds, len(best.attributes))

    for width in (2000, 8000, 32_000):
        groups = {f"g{i}": [f"x{i}", f"x{i + 1}"] for i in range(0, width, 2)}
        measure("columns in pairs", width, *planted(100, width, 3, 4, 0), groups=groups)
    for method, height in (("exact", 12_500), ("exact", 50_000), ("exact", 200_000), ("fsce", 50_000)):
        X, y = planted(height, 30, 4, 4, 0)
        X = np.where(rng.random(X.shape) < 0.3, np.nan, X)
        measure(f"30% missing, {method}", height, X, y, missing="wildcard", method=method)


if __name__ == "__main__":
    run_sections(
        tall=tall,
        radius=partial(against_the_peer, "radius", "A radius"),
        distance=partial(against_the_peer, "min_distance", "A distance"),
        errors=errors,
        flipped=flipped,
        growth=growth,
    )
