import compileall
import os
from py_compile import PycInvalidationMode

import pytest
from hypothesis import HealthCheck, settings

from tests.live.office import OFFICE

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    """Where Python is told to write no bytecode, each process that a test starts would compile."""
    if not hasattr(session.config, "workerinput"):
        source_directory = session.config.rootpath / "xlbuild"
        mode = PycInvalidationMode.CHECKED_HASH
        compileall.compile_dir(source_directory, quiet=1, invalidation_mode=mode)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("XLBUILD_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skips are not allowed here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XLBUILD_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def office():
    return OFFICE


@pytest.fixture
def cli(capsys, monkeypatch):
    from xlbuild.cli import run

    monkeypatch.setattr("xlbuild.cli.progress.QUIET_SECONDS", 3_600)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return call
