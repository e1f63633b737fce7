"""The command as a process: its streams, its signals and its cache of kernels."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "reducts"]


def shell(words, folder):
    command = f'"{sys.executable}" -m reducts {words}'
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)


def test_a_closed_stdout_still_gets_the_output_written(tmp_path):
    done = shell("find flu --output reduced.csv >&-", tmp_path)
    assert done.returncode == 0 and "Traceback" not in done.stderr
    assert (tmp_path / "reduced.csv").read_text().startswith("Headache,Snivel,Flu")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("words", ["find flu", "list flu"])
def test_a_full_disk_is_one_line_of_error(words, tmp_path):
    done = shell(f"{words} > /dev/full", tmp_path)
    assert done.returncode == 2 and done.stderr.endswith("No space left on device\n")
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr


def test_files_are_written_after_the_pipe_has_closed(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    words = ["find", "flu", "--output", tmp_path / "reduced.csv", "--report", tmp_path / "page.html"]
    assert subprocess.run([*COMMAND, *words], stdout=writing, stderr=writing).returncode == 141
    os.close(writing)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "reduced.csv"]


def test_redirected_output_is_utf8_under_any_code_page(tmp_path):
    (tmp_path / "t.csv").write_text("体温,y\na,1\nb,2\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "find", tmp_path / "t.csv"], env=environment, capture_output=True)
    assert "体温" in done.stdout.decode()


def test_patterns_are_left_to_the_reader_on_windows_too(run, monkeypatch):
    import typer.core

    asked, main = {}, typer.core.TyperGroup.main
    monkeypatch.setattr(typer.core.TyperGroup, "main", lambda *a, **k: main(*a, **(asked.update(k) or k)))
    assert run("find", "flu").status == 0 and asked["windows_expand_args"] is False


def test_sigterm_leaves_no_draft(tmp_path):
    """The writer is made to wait with its draft open."""
    script = (
        "import time, polars; polars.DataFrame.write_parquet = lambda *_, **__: time.sleep(60)\n"
        "from reducts.__main__ import main; main()"
    )
    words = [sys.executable, "-c", script, "find", "flu", "--output", tmp_path / "reduced.parquet"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 143 and not any(tmp_path.iterdir())


def test_json_has_no_bare_infinity(run, tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n1,inf\n1,0\n2,0\n")
    printed = json.loads(run("find", tmp_path / "t.csv", "--json").out, parse_constant=pytest.fail)
    assert [each["decision"] for each in printed["by_class"]] == [0, "inf"]
