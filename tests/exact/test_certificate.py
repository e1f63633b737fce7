"""Certificates, checked as a sceptic would: with the table, a text parser and another solver's interface."""

import json
import pickle
import re
import shutil
import subprocess

import brute
import highspy
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, milp

import reducts
from reducts.api.certificate import write_certificate
from reducts.exact import witnesses


def read(path):
    """The names and prices of the variables, and each constraint's name and variables."""
    text = path.read_text()
    comments = "".join(line[2:] for line in text.splitlines() if line.startswith("\\"))
    names = {x: json.loads(name) for x, name in re.findall(r'(x\d+) = ("(?:[^"\\]|\\.)*")', comments)}
    unit = float(found[1]) if (found := re.search(r"in units of ([\d.]+)\.", comments)) else 1
    body = " ".join(line for line in text.splitlines() if not line.startswith("\\"))
    objective, constraints = re.fullmatch(r"Minimize(.*)Subject To(.*)Binary.*End", body).groups()
    prices = {x: int(price) * unit for price, x in re.findall(r"([\d.]+)\s+(x\d+)", objective)}
    listed = re.findall(r"(\w+):([^:]*)>=\s+1", constraints)
    return names, prices, {name: re.findall(r"x\d+", members) for name, members in listed}


def optimum(prices, constraints):
    if not constraints:
        return 0
    matrix = [[x in members for x in prices] for members in constraints.values()]
    return milp(list(prices.values()), constraints=LinearConstraint(matrix, lb=1), integrality=1).fun


def confirm(path, frame, y, groups=None, spared=0):
    """Check every constraint against the table, and return the programme's optimum."""
    names, prices, constraints = read(path)
    seen = brute.outcomes(frame, y, range(frame.shape[1]))
    for name, members in constraints.items():
        if name.startswith("rows"):
            first, second = (int(row) - 1 for row in name.split("_")[1:3])
            assert set(seen[first]) != set(seen[second]) and 1 in (len(seen[first]), len(seen[second]))
            listed = {column for x in members for column in (groups or {}).get(names[x], [names[x]])}
            differing = set(frame.columns[frame.iloc[first] != frame.iloc[second]])
            assert len(differing - listed) <= min(spared, len(differing) - 1)
    return optimum(prices, constraints)


def framed(X):
    return pd.DataFrame(X).add_prefix("c")


@pytest.mark.parametrize("kind", ["plain", "priced", "grouped", "spares"])
def test_the_programme_is_true_of_the_table_and_gives_the_bound(tmp_path, kind):
    for seed in range(20):
        X, y = brute.random_table(seed)
        frame, rng, options = framed(X), np.random.default_rng(seed), {}
        if kind == "priced":
            options = {
                "costs": (rng.integers(0, 40, X.shape[1]) / 10).tolist(),
                "require": ["c0"][: seed % 2],
            }
        if kind == "grouped":
            options = {"groups": {"pair": list(frame.columns[:2])}}
        if kind == "spares":
            options = {"min_distance": 2}
        best = reducts.find_reduct(frame, y, as_is=True, **options)
        written = write_certificate(best, tmp_path / "proof.lp", frame, y, as_is=True)
        confirmed = confirm(tmp_path / "proof.lp", frame, y, options.get("groups"), int(kind == "spares"))
        assert written.is_complete and written.lower_bound == best.cost == pytest.approx(confirmed)


def test_a_dozen_conflicts_prove_mushroom_to_a_reader_of_the_format(tmp_path, shared):
    path = next((shared / "data").glob("mushroom.csv*"))
    frame = pd.read_csv(path, dtype=str, na_filter=False)
    written = write_certificate(reducts.find_reduct(path), tmp_path / "proof.lp", path)
    assert (
        written.conflicts <= 12 and confirm(tmp_path / "proof.lp", frame.iloc[:, :-1], frame.iloc[:, -1]) == 4
    )
    assert solved_by("highs", tmp_path / "proof.lp") == 4


def test_a_programme_that_falls_short_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(witnesses, "_MOST_ENTRIES", 20)
    frame, y = framed(np.random.default_rng(0).integers(0, 2, (16, 30))), np.arange(16)
    best = reducts.find_reduct(frame, y, as_is=True)
    written = write_certificate(best, tmp_path / "proof.lp", frame, y, as_is=True)
    assert (
        not written.is_complete
        and written.lower_bound == confirm(tmp_path / "proof.lp", frame, y) < best.cost
    )
    assert "shown to give a bound of" in (tmp_path / "proof.lp").read_text().splitlines()[0]


def test_a_name_cannot_break_out_of_its_comment(tmp_path):
    X, y = brute.xor_table()
    frame = pd.DataFrame(X, columns=["a\nEnd", "x1 >= 5 \\", "é"])
    write_certificate(reducts.find_reduct(frame, y), tmp_path / "proof.lp", frame, y)
    assert confirm(tmp_path / "proof.lp", frame, y) == 2


AWKWARD = {
    "a long name": (["é  x" * 2000, "b", "c"], {}, 2),
    "tiny prices": (["a", "b", "c"], {"costs": [3e-9, 4e-9, 1e-9]}, 7),
    "no conflicts": (["a", "b", "c"], {}, 0),
}


def solved_by(solver, path):
    if solver == "highs":
        highs = highspy.Highs()
        highs.silent()
        assert highs.readModel(str(path)) == highs.run() == highspy.HighsStatus.kOk
        return highs.getInfo().objective_function_value
    if not shutil.which(solver):
        pytest.skip(f"{solver} is not installed")
    answer = path.with_suffix(".txt")
    words = [path, "solve", "solution", answer] if solver == "cbc" else ["--lp", path, "--output", answer]
    subprocess.run([solver, *words], check=True, capture_output=True)
    return float(re.search(r"(?:Optimal - objective value|cost =) +([\d.]+)", answer.read_text())[1])


@pytest.mark.parametrize("solver", ["highs", "cbc", "glpsol"])
@pytest.mark.parametrize("case", AWKWARD)
def test_other_solvers_reach_the_bound(tmp_path, case, solver):
    (columns, options, bound), (X, y), path = AWKWARD[case], brute.xor_table(), tmp_path / "proof.lp"
    best = reducts.find_reduct(pd.DataFrame(X, columns=columns), np.asarray(y) * bool(bound), **options)
    assert f"programme is {bound} " in write_certificate(best, path).note
    assert max(map(len, path.read_text().splitlines())) <= 100 and columns[0] in read(path)[0].values()
    assert solved_by(solver, path) == bound


@pytest.mark.parametrize("option", [{"epsilon": 0.1}, {"max_size": 1}, {"max_errors": 1}])
def test_approximate_goals_are_refused(tmp_path, option):
    with pytest.raises(reducts.InputError, match=f"no certificate with {next(iter(option))}"):
        write_certificate(reducts.find_reduct("flu", **option), tmp_path / "proof.lp", "flu")
    assert not list(tmp_path.iterdir())


def test_only_a_result_that_has_lost_its_table_needs_it_again(tmp_path):
    best, path = reducts.find_reduct("flu"), tmp_path / "proof.lp"
    restored = pickle.loads(pickle.dumps(best))
    assert write_certificate(best, path) == write_certificate(restored, path, "flu")
    with pytest.raises(reducts.InputError, match="the table that gave the result"):
        write_certificate(restored, path)


def test_the_wrong_table_or_file_is_refused(tmp_path):
    best = reducts.find_reduct("flu")
    for arguments, message in [
        ((tmp_path / "proof.lp", *brute.xor_table()), "not of this table"),
        ((tmp_path / "proof.csv", "flu"), r"must end in \.lp"),
    ]:
        with pytest.raises(reducts.InputError, match=message):
            write_certificate(best, *arguments)
