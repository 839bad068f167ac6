"""A running LibreOffice, in which an edit adjusts references and recalculates as for a user."""

import atexit
import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

SYSTEM_PYTHON = "/usr/bin/python3"
DRIVER = Path(__file__).with_name("driver.py")
SECONDS_TO_STOP = 30


class Office:
    def __init__(self, driver):
        self._driver = driver
        self.has_failed = False

    def call(self, method, *arguments):
        """Any method of the driver's `Calc`."""
        print(json.dumps([method, *arguments]), file=self._driver.stdin, flush=True)
        answer = json.loads(self._driver.stdout.readline() or '{"error": "the driver stopped"}')
        self.has_failed |= "error" in answer
        assert "error" not in answer, answer["error"]
        return answer["result"]


@contextmanager
def running_office(profile):
    if not (program := shutil.which("soffice")):
        pytest.skip("soffice is not installed")
    python = [SYSTEM_PYTHON, "-I"]
    if not shutil.which(SYSTEM_PYTHON) or subprocess.call([*python, "-c", "import uno"]):
        pytest.skip("python3-uno is not installed")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [*python, DRIVER, program, profile]
    Path(profile).mkdir(exist_ok=True)
    with subprocess.Popen(command, cwd=profile, start_new_session=True, **pipes) as driver:
        try:
            yield Office(driver)
        finally:
            driver.stdin.close()
            try:
                driver.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                os.killpg(driver.pid, signal.SIGKILL)


class SharedOffice:
    """One LibreOffice for a test process, started on first use and again after a failed call."""

    def __init__(self):
        self._office, self._resources = None, ExitStack()
        atexit.register(self._resources.close)

    def call(self, method, *arguments):
        if self._office is None or self._office.has_failed:
            self._resources.close()
            profile = self._resources.enter_context(tempfile.TemporaryDirectory())
            self._office = self._resources.enter_context(running_office(profile))
        return self._office.call(method, *arguments)


OFFICE = SharedOffice()
