"""Marker panels from files of genotypes, as whole commands: `python benchmarks/markers.py [real] [large]`.

Each panel is checked on all pairs of samples, from a reading of the file that shares no code with `reducts`.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import SHARED, heading, line, median_and_range, run_sections

JOBS = SHARED / "data" / "jobs"
FILTER = ("--min-call-rate", "0.9", "--min-allele-frequency", "0.1")
FAILED = -1


def find(*arguments):
    """The command's result, its seconds and its peak megabytes."""
    command, start = (
        [sys.executable, "-m", "reducts", "find", "--json", *map(str, arguments)],
        time.perf_counter(),
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - start, round(usage.ru_maxrss * 1.024e-3)


def numbered(calls):
    """A number for each sample's set of alleles."""
    numbers = {}
    return [
        FAILED if {".", "N"} & set(call) else numbers.setdefault(frozenset(call), len(numbers))
        for call in calls
    ]


def markers_of(path):
    """The numbered calls of each marker, by name."""
    if path.suffix == ".bed":
        names = [row.split()[1] for row in path.with_suffix(".bim").read_text().splitlines()]
        samples = len(path.with_suffix(".fam").read_text().splitlines())
        bits = np.unpackbits(
            np.fromfile(path, np.uint8)[3:].reshape(len(names), -1), axis=1, bitorder="little"
        )
        return dict(
            zip(
                names, np.array([0, FAILED, 1, 2])[bits[:, ::2] + 2 * bits[:, 1::2]][:, :samples], strict=True
            )
        )
    with gzip.open(path, "rt") as file:
        rows = [row.split() for row in file if not row.startswith(("#", "rs#"))]
    if ".hmp" in path.name:
        return {row[0]: numbered(row[11:]) for row in rows}
    return {
        f"{row[0]}:{row[1]}": numbered(cell.split(":")[0].replace("|", "/").split("/") for cell in row[9:])
        for row in rows
    }


def together(markers):
    """The number of pairs of samples that none of the markers separates."""
    one, other = np.triu_indices(len(markers[0]), 1)
    for calls in map(np.asarray, markers):
        alike = (calls[one] == calls[other]) | (calls[one] == FAILED) | (calls[other] == FAILED)
        one, other = one[alike], other[alike]
    return len(one)


def real():
    heading(
        "Real files", "file", "filter", "markers", "panel", "bound", "pairs left", "by all markers", "s", "MB"
    )
    for name in ("phytophthora.vcf.gz", "maize.hmp.txt.gz", "maize.bed"):
        markers = markers_of(JOBS / name)
        for options in ((), FILTER):
            runs = [find(JOBS / name, *options)]
            result, _, megabytes = runs[0]
            runs += [find(JOBS / name, *options) for _ in range(4 * result["optimal"])]
            left = (
                together([markers[marker] for marker in result["attributes"]]),
                together(list(markers.values())),
            )
            figures = result["columns"], len(result["attributes"]), result["lower_bound"], *left
            line(name, bool(options), *figures, median_and_range([run[1] for run in runs]), megabytes)


def write_vcf(path, samples, markers):
    """Unrelated diploids, with allele frequencies from 0.01 to 0.5 and 2% failed calls. Gives the calls."""
    rng, cells = np.random.default_rng(0), np.array([b"0/0\t", b"0/1\t", b"1/1\t", b"./.\t"])
    calls = np.empty((markers, samples), np.int8)
    with path.open("wb") as file:
        names = "\t".join(f"s{sample}" for sample in range(samples))
        file.write(
            f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n".encode()
        )
        for marker, own in enumerate(calls):
            own[:] = (rng.random((2, samples)) < rng.uniform(0.01, 0.5)).sum(axis=0)
            own[rng.random(samples) < 0.02] = FAILED
            file.write(b"1\t%d\t.\tA\tG\t.\tPASS\t.\tGT\t%s\n" % (marker, cells[own].tobytes()[:-1]))
    return calls


def large(samples=500, markers=200_000):
    heading("A generated VCF", "samples", "markers", "panel", "bound", "pairs left", "s", "MB")
    with tempfile.TemporaryDirectory() as folder:
        calls = write_vcf(path := Path(folder, "large.vcf"), samples, markers)
        result, seconds, megabytes = find(path)
    left = together([calls[marker["position"]] for marker in result["markers"]])
    line(samples, markers, len(result["attributes"]), result["lower_bound"], left, seconds, megabytes)


if __name__ == "__main__":
    run_sections(real=real, large=large)
