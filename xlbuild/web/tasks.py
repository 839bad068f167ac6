"""The worker's side of a job."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from xlbuild.commands import previewing
from xlbuild.system.progress import WHOLE


class Task(NamedTuple):
    call: Callable[..., Any]
    reports_progress: bool = False


def perform(order: tuple[Task, Path]) -> Any:
    task, meter = order

    def progress(done: int, total: int) -> None:
        with meter.open("ab") as file:
            file.truncate(WHOLE * done // max(1, total))

    return task.call(progress=progress) if task.reports_progress else task.call()


def read_meter(meter: Path) -> int:
    """A file's length is the percentage, since a length is never seen half written."""
    with suppress(OSError):
        return meter.stat().st_size
    return 0


def warm_up() -> None:
    """So that the first preview waits for no import."""
    previewing.unsuited_sheets("penguins")
