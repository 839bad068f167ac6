"""Runs that meet in one folder, and runs that are killed there."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlbuild
from tests.samples import refusal, write_lesson
from tests.system.processes import XLBUILD, contents, environment, posix_only, wait_until
from xlbuild.system.output import Output

KILLED_IN_MID_MOVE = """
import os, sys
from pathlib import Path
from xlbuild.system.output import Output

folder, moves, *names = sys.argv[1:]
left, real = iter(range(int(moves))), Path.replace

def replace(path, target):
    if next(left, None) is None:
        os._exit(9)
    return real(path, target)

Path.replace = replace
with Output(Path(folder), names, [], force=True).staging() as stage:
    for name in names:
        (stage / name).write_text("from the killed run")
"""


def write(folder, names, text="first"):
    with Output(Path(folder), names, [], force=False).staging() as stage:
        for name in names:
            (stage / name).write_text(text)


def kill_after(moves, folder, names):
    script = [sys.executable, "-c", KILLED_IN_MID_MOVE, folder, str(moves), *names]
    assert subprocess.run(script, env=environment()).returncode == 9


@pytest.mark.slow
def test_classes_run_at_once_on_one_folder_lose_no_student():
    xlbuild.build_class(write_lesson(""), students=1, seed=1, output="week")
    runs = []
    for late in ("a", "b", "c"):
        Path(f"{late}.csv").write_text(f"id,name\n{late},Student {late}\n")
        arguments = ["class", "--roster", f"{late}.csv", "-o", "week", "--force"]
        runs.append(subprocess.Popen([*XLBUILD, *arguments], env=environment()))
    assert [run.wait(120) for run in runs] == [0, 0, 0]
    students = json.loads(Path("week/class.json").read_bytes())["students"]
    assert {student["id"] for student in students} == {"s001", "a", "b", "c"}
    assert [path.name for path in Path("week").glob(".*")] == [".xlbuild-written.json"]


def test_threads_in_one_folder_keep_each_others_files_and_ledger():
    def work(number):
        for _ in range(10):
            write("out", [f"{number}.txt", "both.txt"], str(number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert len(contents("out")) == 6


def test_a_live_runs_files_are_left_alone():
    with ThreadPoolExecutor(1) as pool:
        with Output(Path("out"), ["a.txt"], [], force=False).staging() as stage:
            (stage / "a.txt").write_text("slow")
            other = pool.submit(write, "out", ["b.txt"])
            with pytest.raises(TimeoutError):
                other.result(0.3)
        other.result(60)
    assert Path("out/a.txt").read_text() == "slow" and Path("out/b.txt").exists()


@pytest.mark.slow
@posix_only
def test_the_next_run_removes_the_keys_that_a_killed_run_left():
    arguments = ["class", write_lesson(""), "--students", "900", "-o", "week"]
    with subprocess.Popen([*XLBUILD, *arguments], env=environment()) as running:
        wait_until(lambda: list(Path().glob("week/.*/keys/*.xlsx")))
        running.kill()
    xlbuild.build_class("lesson.toml", students=1, output="week")
    assert [path.name for path in Path("week").glob(".*")] == [".xlbuild-written.json"]


@pytest.mark.slow
@settings(max_examples=12)
@given(st.sets(st.sampled_from(["a.txt", "b.txt", "sub/c.txt"])), st.integers(0, 3))
def test_a_move_that_was_killed_at_any_point_is_undone(existing, moves):
    folder = tempfile.mkdtemp(dir=".")
    write(folder, ["other.txt", *existing])
    before = contents(folder)
    kill_after(moves, folder, ["a.txt", "sub/c.txt", "b.txt"])
    write(folder, ["other.txt"])
    assert contents(folder) == before


def test_undoing_a_killed_move_keeps_both_later_edits_and_the_spare():
    write("out", ["a.txt", "b.txt"])
    kill_after(2, "out", ["a.txt", "b.txt"])
    Path("out/a.txt").write_text("edited")
    write("out", ["c.txt"])
    assert Path("out/a.txt").read_text() == "edited"
    assert Path("out/a (before an interrupted run).txt").read_text() == "first"


def test_a_refused_class_leaves_no_folder():
    assert "not a built-in" in refusal(xlbuild.build_class, "nosuch", students=1, output="a/b/c")
    assert contents(".") == {}


def test_no_temporary_folder_is_asked_for(monkeypatch):
    """On Windows, mkdtemp all but hangs in a folder that denies writing."""
    monkeypatch.delattr(tempfile, "mkdtemp")
    write("out", ["a.txt"])
