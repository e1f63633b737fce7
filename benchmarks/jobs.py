"""A clinic's panel and a questionnaire's short form: python benchmarks/jobs.py [clinic] [short_form]"""

import json
import statistics
import subprocess
import sys
import time

from common import SHARED, heading, line, median_and_range, run_sections

import reducts

JOBS = SHARED / "data" / "jobs"


def clinic():
    heading("The clinic at 90% specificity", "seed", "cost", "sensitivity", "specificity")
    options = {"groups": JOBS / "clinic-groups.csv", "costs": JOBS / "clinic-prices.csv", "specificity": 0.9}
    rows = []
    for seed in range(5):
        found = reducts.select_columns(JOBS / "clinic.csv.gz", **options, random_state=seed)
        point = found.evidence.operating_point
        rows.append((found.cost, 100 * point.sensitivity, 100 * point.specificity))
        line(seed, *rows[-1])
    line("median", *map(statistics.median, zip(*rows, strict=True)))


def short_form():
    heading("Two items of each scale of bfi", "scored on", "mean R²", "seconds of the whole command")
    command = [sys.executable, "-m", "reducts", "select", JOBS / "bfi.csv", "--json"]
    command += ["--scales", JOBS / "bfi-scales.csv", "--per-scale", "2"]
    for name, more in ("bfi-test", ["--test", JOBS / "bfi-test.csv"]), ("folds", []):
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            answer = json.loads(subprocess.check_output(command + more))
            seconds.append(time.perf_counter() - start)
        line(name, answer["evidence"]["score"], median_and_range(seconds))


if __name__ == "__main__":
    run_sections(clinic=clinic, short_form=short_form)
