"""Naming and configuring methods, and their quality on tables with known answers."""

import pickle
import sys
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

import reducts
from reducts import InputError
from reducts.published import Eerqg, Issoar, Qssoar
from reducts.published.methods import METHODS, OWN_CRITERION, configure, name_of, resolve
from reducts.support.options import declared


@pytest.mark.parametrize("name", METHODS)
def test_settings_keep_their_method_s_name_through_pickling(name):
    settings = resolve(name)
    assert pickle.loads(pickle.dumps(settings)) == settings
    assert name_of(settings) == name


def test_typed_settings_are_parsed_by_their_kind():
    typed = ["population=50", "opposition=off", "dependency-weight = 0.8"]
    assert configure("qssoar", typed) == Qssoar(population=50, opposition=False, dependency_weight=0.8)
    assert configure("eerqg", ["target_fitness=0.9"]) == Eerqg(target_fitness=0.9)
    assert configure("exact") == "exact"
    assert not Issoar().cache
    with pytest.raises(FrozenInstanceError):
        Qssoar().population = 3


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("qsoar", [], "did you mean 'qssoar'"),
        ("qssoar", ["populaton=5"], "did you mean 'population'"),
        ("qssoar", ["population"], "name=value"),
        ("qssoar", ["population=1"], "population must be a whole number from 2"),
        ("qssoar", ["population=2.5"], "population must be a whole number"),
        ("qssoar", ["repulsion=nan"], "repulsion must be a number from 0 to 1"),
        ("qssoar", ["cache=maybe"], "true or false"),
        ("eerqg", ["pentagons=9"], "from 1 to 8"),
        ("exact", ["population=5"], "has no settings"),
        ("no_such_module:search", [], "cannot load"),
        ("math:no_such_function", [], "cannot load"),
    ],
)
def test_bad_settings_are_refused_by_name(name, typed, message):
    with pytest.raises(InputError, match=message):
        configure(name, typed)


def test_an_own_method_is_found_in_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "own_search.py").write_text("def nothing(evaluator, rng):\n    pass\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    assert name_of(configure("own_search:nothing")) == "nothing"


@pytest.mark.parametrize("name", [name for name in METHODS if name not in OWN_CRITERION])
def test_every_setting_works_at_both_ends_of_its_range(name):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (30, 8)), rng.integers(0, 2, 30)
    every, brief = set(reducts.all_reducts(X, y, as_is=True)), replace(resolve(name), iterations=3)
    for key, item in declared(brief).items():
        limits = item.metadata["declaration"]
        for value in (False, True) if limits.typed_as is bool else (limits.minimum, min(limits.maximum, 41)):
            method = replace(brief, **{key: value})
            assert reducts.find_reduct(X, y, method=method, as_is=True).attributes in every


@pytest.mark.parametrize("name", ["qssoar", "gars", "fsrswoa", "flrsar", "pso"])
def test_a_search_climbs_higher_than_chance(name):
    X = np.random.default_rng(0).integers(0, 2, (300, 40))

    def best(method):
        runs = (reducts.find_reduct(X, X[:, 3] & X[:, 17], method=method, random_state=s) for s in range(5))
        return np.mean([run.raw.fitness for run in runs])

    assert best(name) > best("random") + 0.1 / 40  # the worth of one attribute


@pytest.mark.parametrize(
    ("name", "table", "minimum", "excess"),
    [
        ("qssoar", "zoo", 5, 0.1),
        ("qssoar", "mushroom", 4, 0.25),
        ("rfsa", "sponge", 3, 0.1),
        ("rfsa", "lymphography", 6, 0.2),
        ("rga", "zoo", 5, 0.2),
        ("eerqg", "audiology", 13, 0.5),
        ("eerqg", "soybean-large", 9, 0.5),
    ],
)
def test_mean_length_on_public_tables(shared, name, table, minimum, excess):
    table = reducts.read_table(shared / "data" / f"{table}.csv")
    runs = (reducts.find_reduct(table, method=name, as_is=True, random_state=seed) for seed in range(10))
    lengths = [len(run.indices) for run in runs]
    assert minimum <= np.mean(lengths) <= minimum + excess


@pytest.mark.parametrize(("table", "printed", "fitness"), [("vote", 8, 0.94586), ("tic-tac-toe", 7, 0.91471)])
def test_the_paper_s_shortest_subsets_are_not_reducts(shared, table, printed, fitness):
    result = reducts.find_reduct(shared / "data" / f"{table}.csv", method="qssoar", as_is=True)
    assert (len(result.raw.attributes), round(result.raw.fitness, 5)) == (printed, fitness)
    assert not result.raw.is_valid
    assert (len(result.attributes), result.dependency) == (printed + 1, 1)


def test_ants_prefer_the_attribute_with_the_best_gain_ratio():
    X = np.random.default_rng(0).integers(0, 2, (400, 30))
    X[:, 1] = X[:, 0]  # Two ways to the decision keep either out of the core.
    result = reducts.find_reduct(X, X[:, 0], method=replace(resolve("igraraco"), iterations=2))
    assert result.history[1].mean_fitness > 0.9 + 0.1 * (1 - 2.5 / 30)  # a random start, then the answer
