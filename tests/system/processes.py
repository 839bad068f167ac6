"""Runs xlbuild as a user would, in a process of its own."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.samples import ROOT

XLBUILD = [sys.executable, "-m", "xlbuild"]
WITHOUT_DELAY = [
    sys.executable,
    "-c",
    "from xlbuild.cli import main, progress; progress.QUIET_SECONDS = 0; main()",
]
"""The command, showing its progress however quick it is."""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits or locales")


def environment(**changes):
    return os.environ | {"PYTHONPATH": str(ROOT)} | changes


def command(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(
        [*XLBUILD, *arguments], env=env or environment(), encoding="utf-8", timeout=120, **options
    )


def without_progress(stderr):
    """On a busy machine, even small work is long enough to report on."""
    return re.sub(r"(?m)^\w+: (\d+%|\d+ of \d+)\n", "", stderr)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def contents(folder):
    """Every file and folder, hidden or not."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in Path(folder).rglob("*")
    }
