"""`reducts plan`: the key, the page and JSON."""

import json

import numpy as np
import polars as pl
import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_key_and_its_page_keep_users_text_as_text(run, tmp_path):
    (tmp_path / "trees.csv").write_text(
        "leaf,<b>cone</b>,species\nneedle,up,fir\nneedle,down,<i>spruce</i>\nbroad,,oak\nscale,up,cedar\n"
    )
    printed = run("plan", "trees.csv", "--target", "species", "--report", "key.html").out
    assert (
        "1. leaf: broad, oak; needle, go to 2; scale, cedar\n2. <b>cone</b>: down, <i>spruce</i>; up, fir\n"
        in printed
    )
    assert "1.5 questions a row on average, and 2 at most. The shortest fixed set takes 2." in printed
    page = (tmp_path / "key.html").read_text()
    assert page.count("<details open>") == 2 and "&lt;i&gt;spruce" in page and "<b>" not in page


def test_a_deep_plan_is_shortened_but_whole_in_json(run, tmp_path):
    X = np.eye(300, dtype=int)
    pl.DataFrame(X).with_columns(fault=pl.Series([f"part {i}" for i in range(300)])).write_csv("faults.csv")
    command = "plan", "faults.csv", "--target", "fault", "--max-evaluations", 0
    printed = run(*command, "--limit", 5, "--report", "faults.html").out
    assert "Shortened to the 5 of 299 questions" in printed and printed.count("(not shown)") == 1
    assert "Shortened to the 40 of 299 questions" in (tmp_path / "faults.html").read_text()
    node, depth = json.loads(run(*command, "--json").out)["root"], 0
    while node["branches"]:
        node, depth = node["branches"][0]["node"], depth + 1
    assert depth == node["cost"] == 299


def test_a_noisy_table_is_sent_through_a_model(run):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (1500, 12))
    state = np.where((X[:, 0] & X[:, 1]) ^ (rng.random(1500) < 0.15), "ill", "well")
    pl.DataFrame(X).with_columns(state=pl.Series(state)).write_csv("noisy.csv")
    printed = run("plan", "noisy.csv", "--max-evaluations", 100).out
    assert (
        printed.startswith("This plan does not hold") and "reducts plan TABLE --model model.json" in printed
    )
    run("rules", "noisy.csv", "--folds", 0, "--save", "model.json")
    assert (
        "Plan and model agree on 100% of the held-out rows"
        in run("plan", "noisy.csv", "--model", "model.json").out
    )


def test_without_a_target_the_key_counts_rows_from_one(run, tmp_path):
    (tmp_path / "parts.csv").write_text("shape,colour\nround,red\nflat,red\n")
    assert "1. shape: flat, row 2; round, row 1" in run("plan", "parts.csv", "--no-target").out
