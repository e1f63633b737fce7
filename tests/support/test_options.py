"""Keywords are typed, checked, documented, and named as their reader writes them."""

import inspect
import pickle
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest

import reducts
from reducts.support.notes import Note

FUNCTIONS = [name for name in reducts.__all__ if inspect.isfunction(getattr(reducts, name))]
PROGRAM = """\
import reducts
best = reducts.find_reduct("flu", y="Flu", time_limit=2.5, ignore=["Muscle"], costs={"a": 1})
length: int = len(best.attributes)
reducts.check_reduct("flu", attributes=["Muscle"], as_is=True)
reducts.PredictiveReductSelector(n_jobs=1).set_params(n_jobs=2)
reducts.find_reduct("flu", time_limt=2)
reducts.find_reduct("flu", time_limit="soon")
reducts.find_reduct("flu", goal=None)
reducts.load_rules("model.json").predict("new.csv", shet=2)
reducts.MinimumReductSelector(max_size="three")
best.goal.epsilon = 0.5
"""


def test_mypy_sees_the_keywords(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(Path(__file__).parents[2])  # for the project's settings, and mypy's cache
    (tmp_path / "program.py").write_text(PROGRAM)
    report = api.run([str(tmp_path / "program.py")])[0]
    errors = [line for line in report.splitlines() if "program.py" in line and ": error:" in line]
    assert [int(line.split(":")[1]) for line in errors] == [6, 7, 8, 9, 10, 11], report
    assert 'did you mean "time_limit"' in errors[0]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_keyword_is_documented(name):
    function = getattr(reducts, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.kind is not parameter.KEYWORD_ONLY or f"\n{parameter.name} : " in function.__doc__


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (["flu"], {"time_limt": 1}, "unexpected keyword argument 'time_limt'"),
        ([], {}, "missing a required argument: 'X'"),
        (["flu", "Flu", "exact"], {}, "too many positional"),
        (["flu"], {"X": "flu"}, "multiple values"),
    ],
)
def test_a_wrong_call_is_a_type_error(arguments, keywords, message):
    with pytest.raises(TypeError, match=f"find_reduct.*{message}"):
        reducts.find_reduct(*arguments, **keywords)


def test_a_result_keeps_its_goal_unchangeable_and_without_the_table():
    goal = reducts.find_reduct("flu", epsilon=0.5).goal
    assert goal.epsilon == 0.5 and not hasattr(goal, "X")
    with pytest.raises(FrozenInstanceError):
        goal.epsilon = 0


def test_messages_name_keywords_in_python_and_flags_on_the_command_line(run):
    assert "cannot honour --max-size" in run("find", "flu", "--method", "greedy", "--max-size", 1).err
    with pytest.raises(reducts.InputError, match="cannot honour max_size"):
        reducts.find_reduct("flu", method="greedy", max_size=1)


def test_a_note_is_text_that_keeps_its_kind():
    note = pickle.loads(pickle.dumps(Note("leak", "A sentence.")))
    assert note == "A sentence." and note.kind == "leak"
