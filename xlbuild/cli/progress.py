"""Shows how long work is going: a bar on a terminal, and a few lines anywhere else."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from xlbuild.system.progress import Progress

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 1.5
LINES = 4


@contextmanager
def shown(what: str, counts: bool = False) -> Iterator[Progress]:
    """Quick work shows nothing. `counts` shows "3 of 40" in place of a percentage."""
    display = _Display(what, counts)
    timer = threading.Timer(QUIET_SECONDS, display.begin)
    timer.daemon = True
    with suppress(RuntimeError):  # the work can go on where no thread can be had
        timer.start()
    try:
        yield display.report
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        display.end()


class _Display:
    def __init__(self, what: str, counts: bool) -> None:
        self._what, self._counts = what, counts
        self._done, self._total = 0, 0
        self._lock = threading.Lock()
        self._bar: rich.progress.Progress | None = None
        self._lines_printed: int | None = None
        """None until lines are due."""

    def begin(self) -> None:
        bar = _new_bar() if sys.stderr.isatty() else None
        with self._lock:
            if bar and bar.console.is_interactive:
                bar.add_task(self._what, total=None, amount="")
                self._bar = bar
                self._draw()
                bar.start()
            else:
                self._lines_printed = 0

    def report(self, done: int, total: int) -> None:
        with self._lock:
            self._done, self._total = done, total
            self._draw()

    def end(self) -> None:
        if self._bar:
            self._bar.stop()

    def _draw(self) -> None:
        done, total = self._done, self._total
        if not total:
            return
        amount = f"{done:,} of {total:,}" if self._counts else f"{100 * done // total}%"
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, amount=amount)
        elif self._lines_printed is not None and self._lines_printed <= LINES * done // total:
            if self._lines_printed or done < total:  # work that is over needs no first line
                print(f"{self._what}: {amount}", file=sys.stderr, flush=True)
            self._lines_printed = LINES * done // total + 1


def _new_bar() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[amount]}"),
        progress.TimeElapsedColumn(),
        console=Console(file=sys.stderr),
        refresh_per_second=5,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
