"""Large tables: scaling.py [memory] [parquet] [text] [inconsistent] [spark] [spark-greedy] [cluster]

Each figure comes from a process of its own, and times run to the first reduct verified on the whole table.
The files are generated in a temporary folder, which needs 3 GB. ROWS=0.1 runs at a tenth of the size, and
KEEP=FOLDER keeps the files there for the next run.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from common import heading, line, peer, planted, timed

import reducts

MILLION = int(1_000_000 * float(os.environ.get("ROWS", 1)))
WIDTH, VALUES, RELEVANT, CAP = 50, 4, 8, 4
PLANTED = [1, 7, 15, 19, 22, 28, 37, 42]
LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}


def parquet(folder, millions, duplicated=0.0):
    """A folder of pieces that share one planted function. Some rows may recur under the other class."""
    path = Path(folder) / f"planted-{millions * MILLION}-{duplicated}"
    if not path.exists():
        if shutil.disk_usage(folder).free < 30 * millions * MILLION:
            sys.exit(f"{folder} has too little free space")
        path.mkdir()
        rng = np.random.default_rng(0)
        function = rng.integers(0, 2, VALUES**RELEVANT, dtype=np.int8)
        for piece in range(millions):
            X = rng.integers(0, VALUES, (WIDTH, MILLION), dtype=np.int8)
            frame = pl.DataFrame({f"x{i}": column for i, column in enumerate(X)})
            frame = frame.with_columns(y=function[VALUES ** np.arange(RELEVANT) @ X[PLANTED]])
            again = frame.head(int(duplicated * MILLION)).with_columns(y=1 - pl.col("y"))
            pl.concat([frame, again]).write_parquet(path / f"{piece:03}.parquet")
    return str(path)


def alone(job, *arguments):
    """Run one of the functions below in a new process. Adds its peak resident memory in GB."""
    command = [sys.executable, __file__, "--job", job.__name__, json.dumps(arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | LOOPBACK)
    return json.loads(done.stdout)


def peak_gigabytes():
    """Of this process alone: `ru_maxrss` would start from its parent's."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def summary(result):
    fields = "indices", "passes", "lower_bound", "optimal", "contradicted", "seconds"
    return {name: getattr(result, name) for name in fields}


def warm_up():
    reducts.find_reduct(*planted(5000, WIDTH, VALUES, 3, 0))


def in_memory(*shape):
    X, y = planted(*shape, 0)
    seconds, result = timed(lambda: reducts.find_reduct(X, y, method="greedy"))
    seconds = min(seconds, timed(lambda: reducts.find_reduct(X, y, method="greedy"))[0])
    rng = np.random.default_rng(0)
    rng.integers(0, shape[2], shape[:2], dtype=np.uint8)
    found = set(result.indices) == set(rng.choice(shape[1], shape[3], replace=False))
    tracemalloc.start()  # It sees the arrays of NumPy and of Numba.
    reducts.find_reduct(X, y, method="greedy")
    return {"seconds": seconds, "found": found, "extra": tracemalloc.get_traced_memory()[1] / X.nbytes}


def full_scan(path):
    import duckdb

    table = duckdb.connect(config={"memory_limit": f"{CAP}GB"}).read_parquet(f"{path}/*.parquet")
    return {"seconds": timed(table.aggregate("sum(columns(*))").fetchall)[0]}


def from_files(path, options):
    warm_up()
    return summary(reducts.find_reduct(path, **options))


def on_spark(path, master="local[*]", victim=None):
    """With the id of a worker process, it is killed with its executor during the second pass."""
    from reducts.engines.adapters import spark_session

    def kill():
        worker = psutil.Process(victim)
        for process in [worker, *worker.children(recursive=True)]:
            process.kill()
        killed.append(True)

    def progress(now):
        if victim and now.passes == 2 and not timer.is_alive() and not killed:
            timer.start()

    killed, timer = [], threading.Timer(1, kill)
    warm_up()
    with spark_session(master) as spark:
        table = spark.read.parquet(path)
        result = reducts.find_reduct(table, "y", method="greedy", progress=progress)
        return summary(result) | {"killed": bool(killed)}


def memory(_):
    heading("In memory", "table", "seconds", "planted columns", "extra memory / table", "peak GB")
    runs = []
    for shape in (MILLION, WIDTH, 4, 8), (10 * MILLION, WIDTH, 4, 8), (20_000, 10_000, 4, 4):
        runs.append(run := alone(in_memory, *shape))
        line(f"{shape[0]:,} x {shape[1]:,}", run["seconds"], run["found"], run["extra"], run["peak"])
    print(f"\nTen times the rows take {runs[1]['seconds'] / runs[0]['seconds']:.1f} times as long.")


def parquet_files(folder):
    names = "rows", "engine", "seconds", "DuckDB scan", "ratio", "passes", "planted columns", "peak GB"
    heading(f"Parquet, with {CAP} GB of memory", *names)
    for millions in 10, 100:
        path = parquet(folder, millions)
        scan = alone(full_scan, path)["seconds"]
        for engine in "duckdb", "polars":
            run = alone(from_files, path, {"method": "greedy", "engine": engine, "memory_limit": CAP})
            figures = run["seconds"], scan, run["seconds"] / scan, run["passes"], run["indices"] == PLANTED
            line(f"{millions * MILLION:,}", engine, *figures, run["peak"])


def as_text(folder, millions):
    """The planted table with words for values, as Parquet and as CSV."""
    paths = [Path(folder) / f"words-{millions * MILLION}.{suffix}" for suffix in ("parquet", "csv")]
    if not paths[1].exists():
        words = pl.all().replace_strict(range(VALUES), ["red", "green", "blue", "grey"])
        table = pl.scan_parquet(parquet(folder, 10)).head(millions * MILLION).select(words)
        table.sink_parquet(paths[0])
        table.sink_csv(paths[1])
    return paths


def text(folder):
    heading(f"{4 * MILLION:,} rows of words", "file", "engine", "seconds", "passes", "planted", "peak GB")
    for path in as_text(folder, 4):
        for engine in "duckdb", "polars":
            run = alone(from_files, str(path), {"method": "greedy", "engine": engine, "memory_limit": CAP})
            line(path.suffix, engine, run["seconds"], run["passes"], run["indices"] == PLANTED, run["peak"])


def inconsistent(folder):
    names = "search", "seconds", "passes", "length", "lower bound", "contradicted", "is a reduct", "peak GB"
    heading(f"{10 * MILLION:,} rows and 1% again under the other class, on DuckDB", *names)
    path = parquet(folder, 10, 0.01)
    for name, options in ("first reduct", {"method": "greedy"}), ("30 s of proof", {"time_limit": 30}):
        run = alone(from_files, path, options | {"engine": "duckdb", "memory_limit": CAP})
        figures = run["seconds"], run["passes"], len(run["indices"]), run["lower_bound"], run["contradicted"]
        line(name, *figures, is_reduct(path, run["indices"]), run["peak"])


def is_reduct(path, indices):
    """By the definition, on the rows in memory."""
    from reducts.relations.equality.rows import Rows

    cells = pl.read_parquet(path).to_numpy().view(np.uint8)
    rows, subset = Rows(cells[:, :-1], cells[:, -1]), np.isin(np.arange(WIDTH), indices)
    return rows.is_valid(subset) and bool((rows.prune(subset, np.array(indices)) == subset).all())


def spark(folder):
    heading(
        "Spark in local mode, without its start-up",
        "reducer",
        "rows",
        "seconds",
        "passes",
        "answer",
        "driver GB",
    )
    for millions in 10, 100:
        run = alone(on_spark, parquet(folder, millions))
        answer = "planted" if run["indices"] == PLANTED else "WRONG"
        line("reducts", f"{millions * MILLION:,}", run["seconds"], run["passes"], answer, run["peak"])


def spark_greedy(folder):
    heading(
        "A greedy reducer in plain PySpark, with no step begun after 90 s",
        "rows",
        "seconds",
        "steps",
        "finished",
    )
    os.environ.update(LOOPBACK)
    if run := peer("spark_greedy.py", parquet(folder, 10), 90):
        line(f"{10 * MILLION:,}", run["seconds"], len(run["reduct"]), run["finished"])


@contextmanager
def daemon(folder, kind, *arguments):
    """A Spark master or worker on loopback. Their web pages cannot be turned off, so those are on it too."""
    import pyspark

    launcher = Path(pyspark.__file__).parent / "bin" / "spark-class"
    command = [launcher, f"org.apache.spark.deploy.{kind}", "--host", "127.0.0.1", "--webui-port", "0"]
    settings = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false", "SPARK_LOCAL_DIRS": folder}
    settings["SPARK_HOME"] = str(launcher.parents[1])
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*command, *arguments], env=os.environ | LOOPBACK | settings, **quiet)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                member.kill()
        process.wait()


def cluster(folder):
    heading("A standalone cluster of two workers", "rows", "a worker killed", "seconds", "passes", "answer")
    path = parquet(folder, 10)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    url = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        master = stack.enter_context(daemon(scratch, "master.Master", "--port", str(port)))
        while master.poll() is None and not any(c.laddr.port == port for c in master.net_connections()):
            time.sleep(0.2)
        worker = "worker.Worker", "--cores", "1", "--memory", "2g", "--work-dir"
        workers = [stack.enter_context(daemon(scratch, *worker, f"{scratch}/{i}", url)) for i in range(2)]
        run = alone(on_spark, path, url, workers[0].pid)
    answer = "planted" if run["indices"] == PLANTED else "WRONG"
    line(f"{10 * MILLION:,}", run["killed"], run["seconds"], run["passes"], answer)


SECTIONS = {
    "memory": memory,
    "parquet": parquet_files,
    "text": text,
    "inconsistent": inconsistent,
    "spark": spark,
    "spark-greedy": spark_greedy,
    "cluster": cluster,
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        figures = globals()[sys.argv[2]](*json.loads(sys.argv[3]))
        print(json.dumps(figures | {"peak": peak_gigabytes()}))
    else:
        with tempfile.TemporaryDirectory() as temporary:
            for section in sys.argv[1:] or SECTIONS:
                SECTIONS[section](os.environ.get("KEEP", temporary))
