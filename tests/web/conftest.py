import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.system.processes import XLBUILD, environment
from tests.web.visiting import LAPTOP, Visit
from xlbuild.web.app import create_app
from xlbuild.web.desk import open_desk

HOMES = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "XLBUILD_CACHE")


class Served:
    """The command itself, keeping its work in `desk`."""

    def __init__(self):
        self.folder = Path("desk").resolve()
        self.home = Path("home").resolve()
        self.home.mkdir()
        self.home_was_made = self.home.stat().st_mtime_ns
        self.start()

    def start(self):
        command = [*XLBUILD, "web", "--no-browser", "--json", "--folder", self.folder]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        env = environment(**dict.fromkeys(HOMES, str(self.home)))
        self.process = subprocess.Popen(command, env=env, text=True, **pipes)
        printed = "".join(self.process.stdout.readline() for _ in range(4))
        self.address = json.loads(printed)["address"]

    def stop(self):
        self.process.terminate()
        return self.process.communicate(timeout=60)[1]


@pytest.fixture
def served():
    server = Served()
    yield server
    assert server.stop() == ""
    assert server.home.stat().st_mtime_ns == server.home_was_made  # not even a temporary file


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, served):
    with browser.new_context(viewport=LAPTOP) as context:
        own = Visit(context.new_page(), served.address)
        yield own
        assert own.mishaps == []


@pytest.fixture
def client():
    """Without a browser, for what a page would never send."""
    with open_desk(Path("desk").resolve()) as desk:
        yield create_app(desk).test_client()
