"""No command ends in a traceback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import write_lesson
from tests.system.processes import WITHOUT_DELAY, command, environment, posix_only, without_progress

C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_reader_that_leaves_costs_no_file(closed_pipe, unbuffered):
    env = environment(PYTHONUNBUFFERED=unbuffered)
    done = command("build", write_lesson(""), stdout=closed_pipe, env=env)
    assert (done.returncode, without_progress(done.stderr)) == (0, "")
    assert len(list(Path("output").iterdir())) == 2


@pytest.mark.slow
def test_nor_does_one_that_leaves_while_progress_is_shown(closed_pipe):
    arguments = [*WITHOUT_DELAY, "class", write_lesson(""), "--students", "3", "-o", "week"]
    done = subprocess.run(arguments, stdout=closed_pipe, stderr=closed_pipe, env=environment())
    assert done.returncode == 0
    assert len(list(Path("week/students").iterdir())) == 3


@posix_only
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_result_that_cannot_be_printed_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = command("list", stdout=full)
    assert done.returncode == 2
    assert done.stderr == "Error: Cannot print the result: No space left on device.\n"


@pytest.mark.slow
@posix_only
def test_ids_in_any_script_work_in_a_c_locale():
    ids = [f"学生{number}" for number in range(16)]  # enough for a second process
    Path("roster.csv").write_text("id,name\n" + "".join(f"{one},{one}\n" for one in ids), "utf-8")
    env = environment(**C_LOCALE)
    made = command("class", write_lesson(""), "--roster", "roster.csv", "-o", "week", env=env)
    assert made.returncode == 0, made.stderr
    graded = command("grade", "week", "week/students", "-o", "out", "--json", env=env)
    assert [(one["status"], one["file"]) for one in json.loads(graded.stdout)["grades"]] == [
        ("graded", f"lesson-{one}.xlsx") for one in ids
    ]
    assert Path("out/feedback/lesson-学生0.txt").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_a_script_in_a_c_locale_is_told_what_to_set():
    Path("roster.csv").write_text("id,name\n学生,Student A\n", "utf-8")
    script = "import xlbuild; xlbuild.build_class('penguins', roster='roster.csv', output='week')"
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment(**C_LOCALE), capture_output=True
    )
    assert b"Set PYTHONUTF8=1" in done.stderr and not Path("week").exists()


def test_a_bug_is_called_a_fault_in_xlbuild_and_placed(cli, monkeypatch):
    monkeypatch.setattr("xlbuild.commands.build.built_in_lessons", lambda: {}["gone"])
    status, printed = cli("list")
    assert status == 3 and len(printed.splitlines()) == 1
    assert "a fault in xlbuild, at xlbuild.commands.build.lessons, line " in printed
    assert "KeyError: 'gone'" in printed
