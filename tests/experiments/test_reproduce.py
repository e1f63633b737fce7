import json
import shutil
from urllib.error import URLError

import brute
import numpy as np
import pytest
from sklearn.utils import Bunch

import reducts

RNG = np.random.default_rng(1)
X = RNG.integers(0, 3, (60, 6))
Y = (X[:, 0] + X[:, 4]) % 2


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def refuse(**_):
        raise URLError("no network")

    monkeypatch.setattr("reducts.experiments.reproduce.fetch_openml", refuse)


def reproduce(paper, data, runs=1):
    study = reducts.reproduce(paper, data, runs=runs, n_jobs=1)
    json.dumps(study.to_dict(), allow_nan=False)
    return study


def folder_of(tmp_path, *names):
    for name in names:
        table = np.column_stack([X, Y])
        np.savetxt(tmp_path / f"{name}.csv", table, "%d", ",", header="a,b,c,d,e,f,class", comments="")
    return tmp_path


def row_of(study, sheet, table, method):
    return next(row for row in study.tables[sheet].rows if (row["table"], row["method"]) == (table, method))


def test_the_minimum_is_that_of_the_file_and_not_of_its_name(tmp_path):
    study = reproduce("qssoar", folder_of(tmp_path, "zoo"))
    row = row_of(study, "lengths", "zoo", "qssoar")
    assert row["minimum"] == row["shortest"] == len(brute.reducts(X, Y)[0]) == 2
    assert (row["paper_shortest"], row["paper_mean_length"]) == (5, 5.21)
    assert "mushroom.csv" in study.notes[0]
    assert list(study.plots["figure-3"].panels["zoo"]) == ["qssoar", "issoar"]
    caching = {run["method"] for run in study.runs if run["cache_hits"]}
    assert caching == {"qssoar", "no similarity", "no opposition", "no redundancy"}


def test_qssoars_seven_for_tic_tac_toe_is_raw_and_wine_is_binned(shared, tmp_path):
    for name in ("tic-tac-toe", "wine"):
        shutil.copy(shared / "data" / f"{name}.csv", tmp_path)
    study = reproduce("qssoar", tmp_path)
    row = row_of(study, "lengths", "tic-tac-toe", "qssoar")
    assert (row["paper_shortest"], row["raw_shortest"], row["raw_valid_share"]) == (7, 7, 0)
    assert row["shortest"] == row["minimum"] == 8
    fitness = row_of(study, "fitness", "wine", "qssoar")
    assert round(fitness["best_fitness"], 5) == fitness["paper_best_fitness"]
    assert fitness["worst_fitness"] <= fitness["mean_fitness"] + 1e-12


def test_rfsa_times_each_size_up_to_the_minimum(tmp_path):
    study = reproduce("rfsa", folder_of(tmp_path, "spect", "zoo"), runs=2)
    rows = study.tables["sizes"].rows
    assert [(row["table"], row["k"]) for row in rows] == [("spect", 1), ("spect", 2)]
    whole = row_of(study, "lengths", "spect", "rfsa, no core")["seconds"]
    assert 0 < sum(row["rfsa, no core"] for row in rows) < whole


def test_without_a_folder_the_tables_come_from_openml(monkeypatch):
    asked = []

    def fetch(**request):
        asked.append(request.get("data_id") or request["name"])
        names = list("abcdef")
        return Bunch(data=X * 1.0, target=Y.astype(str), feature_names=names, categories={"a": list("xyz")})

    monkeypatch.setattr("reducts.experiments.reproduce.fetch_openml", fetch)
    study = reproduce("rfsa", None)
    assert asked == [336, "sponge", 62, 56, 10]
    assert {row["minimum"] for row in study.tables["tables"].rows} == {2}
    assert any("soybean-small" in note for note in study.notes)


def test_errors_say_what_to_do(tmp_path):
    for paper, data, message in [
        ("qssoar", None, r"could not be downloaded.*name it in data"),
        ("qssoar", tmp_path / "nowhere", "no folder"),
        ("rfsa", tmp_path, r"none of this paper's tables.*spect\.csv"),
        ("eerq", tmp_path, "did you mean 'eerqg'"),
    ]:
        with pytest.raises(reducts.InputError, match=message):
            reducts.reproduce(paper, data)


def test_eerqg_covers_growth_accuracy_and_noise(tmp_path):
    study = reproduce("eerqg", folder_of(tmp_path, "pima", "shuttle"), runs=2)
    assert row_of(study, "lengths", "pima", "fsce")["shortest"] == 2
    rows, seconds = study.plots["figure-5"].panels["seconds"]["dmtrs"]
    assert (len(rows), rows[-1]) == (8, 60) and min(seconds) > 0
    noise, accuracy = study.plots["figure-6"].panels["shuttle"]["eerqg"]
    assert noise == [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
    assert accuracy[0] == row_of(study, "accuracy", "shuttle", "eerqg")["accuracy"]
    lengths = [row["mean_length"] for row in study.tables["noise"].rows if row["method"] == "eerqg"]
    assert lengths[0] == 2 < lengths[-1]
    printed = {
        row["method"]: row["paper_accuracy"] for row in study.tables["noise"].rows if row["paper_accuracy"]
    }
    assert printed == {"eerqg": 0.861, "dmtrs": 0.806, "fsce": 0.828}
