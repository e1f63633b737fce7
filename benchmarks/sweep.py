"""Every interface on four shapes of table, at two sizes: sweep.py [tiny wide tall distinct]

The decision is a function of three columns.
Searches are held to a number of evaluations, so that a cell shows the cost of the table's size and not
the hardness of its proof. frfs and nrs, whose evaluations compare pairs of rows, get a second.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from common import heading, line, run_sections, timed

import reducts

FEW = {"max_evaluations": 2000}
FEW_FLAGS = "--max-evaluations", "2000"
COLUMNS = "c1", "c2", "c3"
RADIUS = {"radius": 0.25, "numeric": COLUMNS}


def graded(rows, columns):
    cells = np.random.default_rng(7).integers(0, 3, (rows, columns))
    frame = pl.DataFrame(cells, [f"c{i}" for i in range(columns)])
    return frame.with_columns(y=(pl.col("c1") * pl.col("c2") + pl.col("c3")) % 3)


def distinct(rows):
    """Measurements, a code with a tenth as many values as rows, and an identifier."""
    rng = np.random.default_rng(7)
    frame = pl.DataFrame(rng.normal(size=(rows, 10)).round(5), [f"c{i}" for i in range(10)]).with_columns(
        code="k" + pl.Series(rng.integers(0, rows // 10, rows)).cast(pl.String),
        name="n" + pl.Series(rng.permutation(rows)).cast(pl.String),
    )
    return frame.with_columns(y=((pl.col("c1") > 0) & (pl.col("c2") > -1) | (pl.col("c3") > 1)).cast(pl.Int8))


def jobs(frame, folder):
    X, y, path, model = frame.drop("y"), frame["y"].to_numpy(), folder / "table.csv", folder / "model.json"
    frame.write_csv(path)
    classifier = reducts.RuleClassifier().fit(X, y)
    classifier.rules_.save(model)
    gaps = X.with_columns(pl.when(pl.int_range(pl.len()) % 100 != i).then(f"c{i}") for i in (0, 1, 4))
    costs = {name: 1 + place % 7 for place, name in enumerate(X.columns)}
    best = reducts.find_reduct(X, y, **FEW)

    def command(*arguments):
        return partial(run, *arguments)

    return {
        "`read_table`": lambda: reducts.read_table(path),
        "`find_reduct`": lambda: reducts.find_reduct(X, y, **FEW),
        "`find_reduct`, qssoar": lambda: reducts.find_reduct(X, y, method="qssoar", **FEW),
        "`find_reduct`, wildcards": lambda: reducts.find_reduct(gaps, y, missing="wildcard", **FEW),
        "`find_reduct`, costs": lambda: reducts.find_reduct(X, y, costs=costs, **FEW),
        "`find_reduct`, groups": lambda: reducts.find_reduct(X, y, groups={"pair": ["c1", "c4"]}, **FEW),
        "`find_reduct`, epsilon": lambda: reducts.find_reduct(X, y, epsilon=0.01, **FEW),
        "`find_reduct`, a key": lambda: reducts.find_reduct(X, no_target=True, **FEW),
        "`find_reduct`, tolerance": lambda: reducts.find_reduct(X, y, tolerance={"c4": "10%"}, **FEW),
        "`find_reduct`, radius": lambda: reducts.find_reduct(X, y, **RADIUS, **FEW),
        "`find_reduct`, nrs": lambda: reducts.find_reduct(X, y, method="nrs", **RADIUS, time_limit=1),
        "`find_reduct`, frfs": lambda: reducts.find_reduct(X, y, method="frfs", time_limit=1),
        "`find_reduct`, evidence": lambda: reducts.find_reduct(X, y, evidence=True, **FEW),
        "`find_reduct`, spares": lambda: reducts.find_reduct(X, y, min_distance=2, **FEW),
        "`find_reduct`, wrong labels": lambda: reducts.find_reduct(X, y, max_errors="1%", **FEW),
        "`select_columns`": lambda: reducts.select_columns(X, y),
        "`select_columns`, costs": lambda: reducts.select_columns(X, y, costs=costs),
        "`find_rules`": lambda: reducts.find_rules(X, y),
        "`write_certificate`": lambda: reducts.write_certificate(best, folder / "proof.lp", X, y),
        "`all_reducts`": lambda: list(reducts.all_reducts(X, y, limit=20, **FEW)),
        "`count_reducts`": lambda: reducts.count_reducts(X, y, limit=20, **FEW),
        "`tradeoff`": lambda: reducts.tradeoff(X, y, **FEW),
        "`check_reduct`": lambda: reducts.check_reduct(X, y, COLUMNS),
        "`approximations`": lambda: reducts.approximations(X, y, COLUMNS),
        "`MinimumReductSelector`": lambda: reducts.MinimumReductSelector(**FEW).fit_transform(X, y),
        "`PredictiveReductSelector`": lambda: reducts.PredictiveReductSelector().fit_transform(X, y),
        "`Discretizer`": lambda: reducts.Discretizer().fit_transform(X, y),
        "`RuleClassifier.fit`": lambda: reducts.RuleClassifier().fit(X, y),
        "`RuleClassifier.predict`": lambda: classifier.predict(X),
        "`reducts find`": command("find", path, *FEW_FLAGS),
        "`reducts find --output`": command("find", path, *FEW_FLAGS, "--output", folder / "reduced.csv"),
        "`reducts find --report`": command("find", path, *FEW_FLAGS, "--report", folder / "page.html"),
        "`reducts find --certificate`": command(
            "find", path, *FEW_FLAGS, "--certificate", folder / "proof.lp"
        ),
        "`reducts select`": command("select", path),
        "`reducts select --report`": command(
            "select", path, "--max-size", "3", "--report", folder / "page.html"
        ),
        "`reducts columns`": command("columns", path),
        "`reducts list`": command("list", path, "--limit", "20", *FEW_FLAGS),
        "`reducts check`": command("check", path, "--attributes", ",".join(COLUMNS)),
        "`reducts tradeoff`": command("tradeoff", path, *FEW_FLAGS),
        "`reducts rules`": command("rules", path),
        "`reducts predict`": command("predict", model, path),
        "`reducts compare`": command("compare", path, "--methods", "gars,random", "--runs", "2", *FEW_FLAGS),
        "`reducts compare --folds`": command(
            "compare", path, "--methods", "greedy", "--runs", "1", "--folds", "3"
        ),
    }


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", "reducts", *arguments], capture_output=True, text=True)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr


def sweep(title, make):
    heading(title, "interface", "seconds", "at ten times the size", "growth")
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        small, large = jobs(make(1), Path(one)), jobs(make(10), Path(other))
        for name, job in small.items():
            job()  # compiles
            before, after = timed(job)[0], timed(large[name])[0]
            line(name, before, after, after / before)


if __name__ == "__main__":
    run_sections(
        tiny=partial(sweep, "Tiny: 40 rows, 6 columns", lambda scale: graded(40 * scale, 6)),
        wide=partial(sweep, "Wide: 300 rows, 1,000 columns", lambda scale: graded(300, 1000 * scale)),
        tall=partial(sweep, "Tall: 50,000 rows, 20 columns", lambda scale: graded(50_000 * scale, 20)),
        distinct=partial(
            sweep, "Many values: 10,000 rows, 12 columns", lambda scale: distinct(10_000 * scale)
        ),
    )
