"""`find` and `check` say whether their columns hold on new rows."""

import json

import numpy as np
import polars as pl
import pytest

import reducts
from reducts.api import find


@pytest.fixture
def memorised(tmp_path):
    """Two codes tell all rows apart by luck, while `signal` gives nine outcomes in ten."""
    rng = np.random.default_rng(0)
    signal, pairs = rng.integers(2, size=400), rng.permutation(400)
    columns = {"signal": signal, "left": pairs // 20, "right": pairs % 20, "site": np.arange(400) % 8}
    frame = pl.DataFrame(columns | {"y": signal ^ (rng.random(400) < 0.1)})
    frame.write_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def test_an_answer_that_memorises_its_rows_leads_with_that(run, memorised, tmp_path):
    first, second = run("find", memorised, "--report", tmp_path / "page.html").out.splitlines()[:2]
    assert "do not hold on new rows" in first and "select keeps signal" in second
    page = (tmp_path / "page.html").read_text()
    assert page.index(first) < page.index("2 of 4 columns decide")
    printed = json.loads(run("find", memorised, "--json").out)
    assert printed["attributes"] == ["left", "right"] and "signal" in printed["evidence"]["better"]


def test_evidence_is_the_default_of_the_command_only(run, memorised):
    assert reducts.find_reduct("led").evidence is None
    assert reducts.find_reduct("led", evidence=True).evidence.holds
    assert "hold on new rows" in run("find", "led").out
    assert "new rows" not in run("find", memorised, "--no-evidence").out


def test_check_scores_the_columns_that_it_is_given(run, memorised):
    assert reducts.check_reduct(memorised, attributes=["signal"], evidence=True).evidence.score > 0.85
    assert "do not hold on new rows" in run("check", memorised, "--attributes", "left,right").out


def test_keys_and_panels_get_no_verdict(memorised):
    assert reducts.find_reduct(memorised, no_target=True, evidence=True).evidence is None
    rows = [{"strain": f"s{i}", "a": i % 7, "b": i // 7} for i in range(40)]
    assert reducts.find_reduct(rows, "strain", evidence=True).evidence is None


def test_the_column_that_divides_the_folds_is_no_attribute(memorised, tmp_path):
    best = reducts.find_reduct(memorised, evidence=True, split_by="site")
    assert (best.evidence.split, best.columns) == ("by", 3)
    reducts.write_report(best, tmp_path / "page.html", memorised)
    assert "divides the folds" in (tmp_path / "page.html").read_text()


def test_options_for_folds_are_never_ignored(memorised):
    with pytest.raises(reducts.InputError, match="split applies only with evidence=True"):
        reducts.find_reduct(memorised, split="forward")
    with pytest.raises(reducts.InputError, match="split_by needs the table in memory"):
        reducts.find_reduct(pl.scan_csv(memorised), "y", evidence=True, split_by="site")


def test_ctrl_c_during_the_evidence_keeps_the_answer(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(find, "evidence_for", interrupt)
    done = run("find", "led")
    assert done.status == 130 and "Proven" in done.out
