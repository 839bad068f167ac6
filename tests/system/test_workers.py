import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import xlbuild
from tests.system.processes import environment, wait_until
from xlbuild.system import workers
from xlbuild.system.workers import head_start, share_out


class AwkwardError(Exception):
    def __init__(self, needs, two):
        super().__init__(f"{needs} {two}")


def act(task):
    if task == "crash":
        os.write(2, b"stack overflow\n")
        os._exit(7)
    if task == "unpicklable":
        raise AwkwardError("cannot", "travel")
    Path("pid.part").write_text(str(os.getpid()))
    Path("pid.part").replace("pid")
    time.sleep(60)


def fate(_, what_happened):
    return what_happened


@pytest.mark.slow
def test_a_lost_task_is_told_what_became_of_its_worker():
    assert share_out(act, ["crash", "hang"], 1, seconds=2, if_lost=fate) == [
        "it crashed with status 7 (stack overflow)",
        "it took more than 2 seconds",
    ]


@pytest.mark.slow
def test_an_error_that_cannot_be_pickled_is_still_reported():
    with pytest.raises(xlbuild.InternalError, match="AwkwardError: cannot travel"):
        share_out(act, ["unpicklable"], 1, if_lost=fate)


def test_a_worker_that_cannot_be_launched(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EAGAIN, "Resource temporarily unavailable")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(xlbuild.MachineError, match=r"could not be started.*unavailable"):
        share_out(abs, [-1], 1, if_lost=fate)
    assert share_out(abs, [-1, -2], 2) == [1, 2]


def test_a_worker_that_dies_as_it_starts_is_quoted(monkeypatch):
    Path("xlbuild.py").write_text("raise ImportError('half installed')")
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(xlbuild.MachineError, match=r"could not be started.*half installed"):
        share_out(abs, [-1], 1, if_lost=fate)


@pytest.mark.slow
def test_a_worker_dies_with_its_parent_in_the_middle_of_a_task():
    script = f"from {__name__} import *; share_out(act, ['hang'], 1, if_lost=fate)"
    with subprocess.Popen([sys.executable, "-c", script], env=environment()) as parent:
        wait_until(Path("pid").exists)
        worker = psutil.Process(int(Path("pid").read_text()))
        parent.kill()

    def is_dead():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(is_dead, seconds=10)


def pid_once_both_have_begun(task):
    Path(f"begun{task}").touch()
    wait_until(lambda: len(list(Path().glob("begun*"))) == 2)
    return os.getpid()


def test_a_worker_that_started_early_is_used_or_ended(monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    others = set(psutil.Process().children())
    with head_start("json"):
        (early,) = set(psutil.Process().children()) - others
        assert set(share_out(pid_once_both_have_begun, [1, 2], 2)) == {os.getpid(), early.pid}
    with head_start("json"):
        (unused,) = set(psutil.Process().children()) - others
    assert not unused.is_running()
