"""How long work reports on itself. A callback may raise, to stop the work."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with the amount done and the amount in all."""

WHOLE = 100


class Stages:
    """Reports, out of 100, on work that is not a number of like tasks."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._done = progress, 0

    def reach(self, done: float) -> None:
        self._done = max(self._done, int(done))
        if self._progress:
            self._progress(self._done, WHOLE)

    def up_to(self, end: float) -> Progress:
        """For a part of the work, which takes it from where it is now to `end`."""
        start = self._done
        return lambda done, total: self.reach(start + (end - start) * done / total)
