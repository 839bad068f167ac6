"""A fault of ours, or of the computer's, never costs a student marks."""

import errno
import os
import shutil
import sys
import time
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from ironcalc import WorkbookError

import xlbuild
from tests.samples import write_lesson
from tests.system.processes import command, posix_only
from xlbuild import limits
from xlbuild.workbook.engine import Engine

grading = import_module("xlbuild.commands.grade")


class PanicException(BaseException):
    """As the engine's bindings raise it."""


TROUBLES = {
    "bug": lambda: {}["renamed"],
    "memory": lambda: bytearray(2**60),
    "panic": lambda: throw(PanicException("index out of bounds")),
    "refusal": lambda: throw(WorkbookError("cannot write there")),
    "crash": lambda: os._exit(7),
    "hang": lambda: time.sleep(60),
}


def throw(error):
    raise error


class TroubledMarker(grading.SubmissionMarker):
    """In its worker, the engine meets whatever trouble a file's name holds."""

    def __call__(self, submission):
        method = "__init__" if "loading" in submission.label else "evaluate"
        with pytest.MonkeyPatch.context() as patch:
            for name, trouble in TROUBLES.items():
                if name in submission.label:
                    patch.setattr(Engine, method, lambda *_, trouble=trouble: trouble())
            return super().__call__(submission)


@pytest.fixture(autouse=True)
def week(in_scratch_folder, monkeypatch):
    xlbuild.build_class(write_lesson(""), students=3, seed=1, output="week")
    shutil.copytree("week/students", "in")
    monkeypatch.setattr(grading, "SubmissionMarker", TroubledMarker)


def rename(number, name):
    Path(f"in/lesson-s00{number}.xlsx").rename(f"in/{name}.xlsx")


def stopped(kind, source="in"):
    with pytest.raises(kind) as caught:
        xlbuild.grade("week", source, output="out")
    assert not Path("out").exists()
    return caught.value


@pytest.mark.slow
@posix_only
def test_no_room_for_temporary_files():
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    done = command("grade", "week", "in", "-o", "out", preexec_fn=limit)
    assert done.returncode == 2 and not Path("out").exists()
    assert "lesson-s001.xlsx" in done.stderr and "File too large" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_bug_in_marking_stops_the_grading_and_is_placed(cli):
    rename(2, "bug")
    error = stopped(xlbuild.InternalError)
    assert isinstance(error.__cause__, KeyError) and "test_faults" in error.__cause__.__notes__[0]
    status, printed = cli("grade", "week", "in", "-o", "out")
    assert status == 3 and "Traceback" not in printed
    for words in ("bug.xlsx", "a fault in xlbuild, at xlbuild.", ", line ", "KeyError: 'renamed'"):
        assert words in printed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["memory", "memory loading"])
def test_memory_running_out(name):
    rename(2, name)
    message = str(stopped(xlbuild.MachineError))
    assert f"{name}.xlsx" in message and "Memory ran out" in message


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege there")
def test_a_file_that_cannot_be_read():
    Path("in/lesson-s002.xlsx").unlink()
    Path("in/lesson-s002.xlsx").symlink_to("on a drive that is gone")
    assert "Cannot read in/lesson-s002.xlsx" in str(stopped(xlbuild.MachineError))


def test_a_folder_that_cannot_be_listed(monkeypatch):
    Path("in/private").mkdir()
    rename(2, "private/work")
    real = os.scandir

    def scandir(path):
        if Path(path).name == "private":
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert "private: Permission denied" in str(stopped(xlbuild.MachineError))


@pytest.mark.slow
def test_an_export_that_was_damaged_on_its_way():
    with zipfile.ZipFile("export.zip", "w") as export:
        export.write("in/lesson-s001.xlsx")
    content = bytearray(Path("export.zip").read_bytes())
    content[2_000] ^= 0xFF
    Path("export.zip").write_bytes(content)
    assert "download it again" in str(stopped(xlbuild.MachineError, "export.zip"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("panic", "index out of bounds"),
        ("panic loading", "index out of bounds"),
        ("refusal", "cannot write there"),
        ("crash", "crashed with status 7"),
        ("hang", "more than 4 seconds"),
    ],
)
def test_one_odd_workbook_goes_to_review_under_its_owner(cli, monkeypatch, name, reason):
    if name == "hang":
        monkeypatch.setattr(limits, "SUBMISSION_SECONDS", 4)
    rename(2, name)
    status, printed = cli("grade", "week", "in", "-o", "out")
    assert status == 0 and f"for s002: {name}.xlsx" in printed and reason in printed
    rows = [line.split(",")[2:4] for line in Path("out/grades.csv").read_text().splitlines()]
    assert rows[1:] == [["0", "graded"], ["", "review"], ["0", "graded"]]
    assert reason in Path("out/feedback/lesson-s002.txt").read_text()


@pytest.mark.slow
def test_a_draft_does_not_stand_in_for_work_that_could_not_be_marked():
    shutil.copy("in/lesson-s002.xlsx", "in/panic.xlsx")
    grade = xlbuild.grade("week", "in", output="out").grades[1]
    assert (grade.score, grade.status) == (None, "review")


@pytest.mark.slow
def test_nobody_is_missing_while_a_failed_workbook_has_no_known_owner(monkeypatch):
    monkeypatch.setattr(grading, "OwnerFinder", TroubledMarker)
    rename(2, "crash loading")
    done = xlbuild.grade("week", "in", output="out")
    assert [one.score for one in done.grades] == [0, None, 0]
    assert "crashed" in done.unmatched["crash loading.xlsx"]


@pytest.mark.slow
def test_an_engine_that_fails_on_everything_stops_the_grading():
    for number in (1, 2, 3):
        rename(number, f"crash {number}")
    assert "No workbook could be marked" in str(stopped(xlbuild.MachineError))
