"""Shares tasks among all cores.

The workers are fresh interpreters, so nothing depends on fork, and a script that calls xlbuild
needs no `if __name__ == "__main__"`. One that hangs or crashes costs only the task in hand.
"""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from xlbuild.errors import MachineError
from xlbuild.system.progress import Progress
from xlbuild.system.worker_process import WorkerLostError, WorkerProcess

START_SECONDS = 120
_started_early: list[WorkerProcess] = []


def cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


@contextmanager
def head_start(module: str) -> Iterator[None]:
    """Has a worker import `module` on an idle core, while this process gets ready to share out."""
    if cores() > 1:
        with suppress(OSError, RuntimeError):
            _started_early.append(WorkerProcess(None, guarded=False, module=module))
    try:
        yield
    finally:
        while _started_early:
            _started_early.pop().close()


def share_out[Task, Result](
    job: Callable[[Task], Result],
    tasks: Sequence[Task],
    processes: int,
    progress: Progress | None = None,
    seconds: float | None = None,
    if_lost: Callable[[Task, str], Result] | None = None,
) -> list[Result]:
    """Results in the tasks' order, from as many processes as are worth starting and have a core.

    This process is one of them, except with `if_lost`, which is for tasks that may hang or crash.
    It is given such a task, and what became of its worker.
    """
    works_here = if_lost is None
    processes = max(1, min(cores(), processes))
    pool = _Pool(job, tasks, seconds, if_lost)
    results: dict[int, Result] = {}
    try:
        pool.start(processes - 1 if works_here else processes)
        while len(results) < len(tasks):
            if works_here and pool.finished.empty() and (taken := pool.take()):
                number, task = taken
                pool.finished.put((number, job(task)))
            try:
                outcome = pool.finished.get(timeout=0.2)  # waking lets Ctrl+C through on Windows
            except Empty:
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            number, result = outcome
            results[number] = result
            if progress:
                progress(len(results), len(tasks))
    finally:
        pool.stop()
    return [results[number] for number in range(len(tasks))]


class _Pool[Task, Result]:
    """A thread for each worker feeds it tasks, and replaces it if it is lost."""

    def __init__(
        self,
        job: Callable[[Task], Result],
        tasks: Sequence[Task],
        seconds: float | None,
        if_lost: Callable[[Task, str], Result] | None,
    ) -> None:
        self._job, self._seconds, self._if_lost = job, seconds, if_lost
        self._waiting = deque(enumerate(tasks))
        self._workers: list[WorkerProcess] = []
        self.finished: SimpleQueue[tuple[int, Result] | BaseException] = SimpleQueue()

    def start(self, count: int) -> None:
        job = pickle.dumps(self._job) if count else b""
        for _ in range(count):
            try:
                threading.Thread(target=self._feed, args=[job], daemon=True).start()
            except RuntimeError as error:
                self._could_not_start(error)

    def take(self) -> tuple[int, Task] | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def stop(self) -> None:
        self._waiting.clear()
        for worker in self._workers:
            worker.kill()

    def _feed(self, job: bytes) -> None:
        try:
            while self._waiting and (worker := self._start_worker(job)):
                try:
                    self._use(worker)
                finally:
                    worker.close()
        except BaseException as error:  # or the main thread would wait for ever
            self.finished.put(error)

    def _start_worker(self, job: bytes) -> WorkerProcess | None:
        worker = None
        try:
            worker = self._new_worker()
            self._workers.append(worker)
            worker.ask(job, START_SECONDS)
        except (OSError, RuntimeError, WorkerLostError) as error:
            if worker:
                worker.close()
            self._could_not_start(error)
            return None
        return worker

    def _new_worker(self) -> WorkerProcess:
        guarded = self._if_lost is not None
        if not (guarded or self._seconds):
            with suppress(IndexError):
                return _started_early.pop()
        return WorkerProcess(self._seconds, guarded)

    def _could_not_start(self, error: Exception) -> None:
        """No matter if this process is working too: it will do the tasks itself."""
        if self._if_lost:
            failure = MachineError(f"A worker process could not be started: {error}.")
            failure.__cause__ = error
            self.finished.put(failure)

    def _use(self, worker: WorkerProcess) -> None:
        while not worker.ran_late and (taken := self.take()):
            number, task = taken
            try:
                self.finished.put((number, worker.ask(pickle.dumps(task), self._seconds)))
            except WorkerLostError as error:
                if self._if_lost is None:
                    raise MachineError(f"A worker was lost: {error}. Is memory short?") from error
                self.finished.put((number, self._if_lost(task, str(error))))
                return
