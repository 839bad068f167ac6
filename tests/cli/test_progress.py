"""Long work reports its progress to a callback, a terminal or a log, and quick work does not."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import xlbuild
from tests.samples import write_lesson
from tests.system.processes import WITHOUT_DELAY, contents, environment, posix_only

CALLS = {
    "build": lambda **more: xlbuild.build("lesson.toml", output="out", **more),
    "verify": lambda **more: xlbuild.verify("week/keys/lesson-s001-key.xlsx", **more),
    "check": lambda **more: xlbuild.check("week/students/lesson-s001.xlsx", **more),
    "class": lambda **more: xlbuild.build_class("lesson.toml", students=3, output="out", **more),
    "grade": lambda **more: xlbuild.grade("week", "week/students", output="out", **more),
}
CLASS = ["class", "lesson.toml", "--students", "12", "-o", "week"]


class CancelledError(Exception):
    pass


def cancel(done, total):
    raise CancelledError


@pytest.mark.parametrize("name", CALLS)
def test_a_function_is_silent_reports_to_a_callback_and_stops_if_that_raises(name, capfd):
    xlbuild.build_class(write_lesson(""), students=3, seed=1, output="week")
    with pytest.raises(CancelledError):
        CALLS[name](progress=cancel)
    assert contents("out") == {}
    reports = []
    CALLS[name](progress=lambda done, total: reports.append(done / total))
    assert len(set(reports)) > 1 and reports == sorted(reports) and reports[-1] == 1
    CALLS[name]()
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_log_gets_a_few_lines_and_the_result_stays_apart():
    write_lesson("")
    done = subprocess.run(
        [*WITHOUT_DELAY, *CLASS], env=environment(), capture_output=True, text=True
    )
    assert done.stderr.splitlines() == [f"Students: {n} of 12" for n in (1, 3, 6, 9, 12)]
    assert " of 12" not in done.stdout


@pytest.mark.slow
@posix_only
def test_a_terminal_gets_a_bar_and_its_cursor_back():
    write_lesson("")
    ours, theirs = os.openpty()
    env = environment(TERM="xterm", PYTHONIOENCODING="utf-8")
    process = subprocess.Popen([*WITHOUT_DELAY, *CLASS], env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error
        while chunk := os.read(ours, 65_536):
            screen += chunk
    os.close(ours)
    bar, cursor_shown, result = screen.decode().rpartition("\x1b[?25h")
    assert process.wait() == 0 and "━" in bar and "12 of 12" in bar
    assert cursor_shown and "Hand out:" in result


def test_quick_work_shows_nothing_and_does_not_import_the_bar():
    script = (
        "import sys; from xlbuild.cli import progress, run; progress.QUIET_SECONDS = 600;"
        "sys.stderr.isatty = lambda: True; sys.exit(run(sys.argv[1:]) or 'rich' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "build", write_lesson("")]
    done = subprocess.run(command, env=environment(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"") and Path("output").exists()
